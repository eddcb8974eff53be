#include "cli/jobs/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "cli/output/summary.h"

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
static int64_t trials_planned(const struct job *job)
{
	int64_t limit = job->limits.trials, untried = job->space_size - job->reused;

	if (!job->is_search || job->space_size == SPACE_UNCOUNTED)
		return limit;
	return limit == 0 || untried < limit ? MAX(untried, 0) : limit;
}

/* Of whichever budget is closer to its end; 0 if there is none. */
static double share_done(const struct job *job, double elapsed)
{
	double trials = (double)trials_planned(job), budget = job->limits.budget;

	if (job->state == JOB_DONE)
		return 1;
	if (job->download.total > 0)
		return fmin(1, (double)job->download.bytes / (double)job->download.total);
	return fmin(1, fmax(trials > 0 ? (double)job->tried / trials : 0,
			    budget > 0 ? elapsed / budget : 0));
}

static void add_trials(struct text *line, const struct job *job, double elapsed, double share)
{
	const struct job_leader *leader = &job->leader;
	int64_t limit = trials_planned(job);
	bool running = job->state == JOB_RUNNING;

	text_printf(line, "%" PRId64, job->tried);
	if (limit > 0)
		text_printf(line, "/%" PRId64, limit);
	text_add(line, " trials");
	if (job->failed > 0)
		text_printf(line, ", %" PRId64 " failed", job->failed);
	if (leader->config)
		text_printf(line, ", best %s", timing_format(leader->timing).string);
	if (leader->timing.speedup > 0)
		text_printf(line, " (%.2fx)%s", leader->timing.speedup,
			    leader->timing.speedup == 1 ? "" : " unconfirmed");
	else if (leader->gain_over_first > 0)
		text_printf(line, " (%.2fx the first) unconfirmed", leader->gain_over_first);
	if (job->state == JOB_QUEUED)
		text_add(line, ", queued");
	else if (running && share >= 1 && job->method != METHOD_RECORDED)
		text_add(line, ", play-off");
	else if (running && share > 0.02 && share < 1)
		text_printf(line, ", %.0f s left", elapsed * (1 - share) / share);
}

static void add_line(struct text *line, const struct job *job, double elapsed, double share)
{
	text_add(line, "[");
	for (int i = 0; i < BAR_WIDTH; i++)
		text_add(line, i < (int)(share * BAR_WIDTH) ? "#" : ".");
	text_add(line, "] ");
	if (!job->download.file)
		add_trials(line, job, elapsed, share);
	else if (share < 1)
		text_printf(line, "%s, %.0f kB", job->download.file,
			    (double)job->download.bytes / 1000);
	else
		text_add(line, job->download.file);
}

void progress_show(struct progress *progress, const struct job *job)
{
	bool running = job->state == JOB_RUNNING;
	double now = clock_now(), elapsed, share;
	autotext line = { 0 };

	if (!job->task && !job->download.file)
		return;
	if (!running || progress->seen_at == 0 || progress->elapsed != job->elapsed)
		progress->seen_at = now;
	progress->elapsed = job->elapsed;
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
