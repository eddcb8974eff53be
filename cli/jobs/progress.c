#include "cli/jobs/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "cli/output/format.h"

#define BAR_WIDTH 20
#define LOG_INTERVAL_SECONDS 30

static bool on_terminal(void)
{
	const char *terminal = env_value("TERM");

	return isatty(STDERR_FILENO) && !(terminal && streq(terminal, "dumb"));
}

static int terminal_width(void)
{
	struct winsize size;

	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/* The budget of trials, or fewer if the space is known to end before it; 0 for no limit. */
static int64_t trials_planned(const json_t *job)
{
	int64_t limit = json_get_integer(json_object_get(job, "limits"), "trials");
	int64_t untried = json_get_integer(job, "space_size") - json_get_integer(job, "reused");

	if (!json_is_integer(json_object_get(job, "space_size")))
		return limit;
	return limit == 0 || untried < limit ? MAX(untried, 0) : limit;
}

/* Of whichever budget is closer to its end; 0 if there is none. */
static double share_done(const json_t *job, double elapsed)
{
	const json_t *limits = json_object_get(job, "limits"),
		     *download = json_object_get(job, "download");
	double trials = (double)trials_planned(job), budget = json_get_number(limits, "budget");

	if (streq(json_get_string(job, "state"), "done"))
		return 1;
	if (json_get_number(download, "total") > 0)
		return fmin(1, json_get_number(download, "bytes") /
				       json_get_number(download, "total"));
	return fmin(1, fmax(trials > 0 ? json_get_number(job, "tried") / trials : 0,
			    budget > 0 ? elapsed / budget : 0));
}

static void add_trials(struct text *line, const json_t *job, double elapsed, double share)
{
	const json_t *leader = json_object_get(job, "leader");
	int64_t limit = trials_planned(job);
	bool running = streq(json_get_string(job, "state"), "running");

	text_printf(line, "%" PRId64, json_get_integer(job, "tried"));
	if (limit > 0)
		text_printf(line, "/%" PRId64, limit);
	text_add(line, " trials");
	if (json_get_integer(job, "failed") > 0)
		text_printf(line, ", %" PRId64 " failed", json_get_integer(job, "failed"));
	if (json_is_object(leader))
		text_printf(line, ", best %s", result_format(leader).string);
	if (json_get_number(leader, "speedup") > 0)
		text_printf(line, " (%.2fx)", json_get_number(leader, "speedup"));
	else if (json_get_number(leader, "gain_over_first") > 0)
		text_printf(line, " (%.2fx the first)", json_get_number(leader, "gain_over_first"));
	if (streq(json_get_string(job, "state"), "queued"))
		text_add(line, ", queued");
	else if (running && share >= 1 && !streq(json_get_string(job, "backend"), EXTERNAL_BACKEND))
		text_add(line, ", play-off");
	else if (running && share > 0.02 && share < 1)
		text_printf(line, ", %.0f s left", elapsed * (1 - share) / share);
}

static void add_line(struct text *line, const json_t *job, double elapsed, double share)
{
	const json_t *download = json_object_get(job, "download");

	text_add(line, "[");
	for (int i = 0; i < BAR_WIDTH; i++)
		text_add(line, i < (int)(share * BAR_WIDTH) ? "#" : ".");
	text_add(line, "] ");
	if (!download)
		add_trials(line, job, elapsed, share);
	else if (share < 1)
		text_printf(line, "%s, %.0f kB", json_get_string(download, "file"),
			    json_get_number(download, "bytes") / 1000);
	else
		text_add(line, json_get_string(download, "file"));
}

void progress_show(struct progress *progress, const json_t *job)
{
	bool running = streq(json_get_string(job, "state"), "running");
	double now = clock_now(), elapsed, share;
	autotext line = { 0 };

	if (streq(json_get_string(job, "kind"), "pull") && !json_object_get(job, "download"))
		return;
	if (!running || progress->seen_at == 0 ||
	    progress->elapsed != json_get_number(job, "elapsed"))
		progress->seen_at = now;
	progress->elapsed = json_get_number(job, "elapsed");
	elapsed = progress->elapsed + now - progress->seen_at;
	share = share_done(job, elapsed);
	add_line(&line, job, elapsed, share);
	if (on_terminal()) {
		fprintf(stderr, "\r%.*s\033[K", terminal_width() - 1, text_string(&line));
		progress->is_shown = true;
	} else if ((int)(share * 10) > progress->printed_tenths ||
		   now - progress->printed_at > LOG_INTERVAL_SECONDS) {
		fprintf(stderr, "%s\n", text_string(&line));
		progress->printed_tenths = (int)(share * 10);
		progress->printed_at = now;
	}
}

void progress_end(struct progress *progress)
{
	if (progress->is_shown)
		fputc('\n', stderr);
	progress->is_shown = false;
}
