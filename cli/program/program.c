#include "cli/program/program.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/process.h"
#include "cli/program/tail.h"

#define WATCH_SECONDS 0.1

struct run {
	const struct program *program;
	char **argv;
	pid_t pid;
	int endings; /* readable when a child has ended */
	struct tail output, errors;
	double seconds;
	bool timed_out;
};

static void run_free(struct run *run)
{
	for (size_t i = 0; run->argv && run->argv[i]; i++)
		free(run->argv[i]);
	free(run->argv);
	close_descriptor(&run->endings);
	close_descriptor(&run->output.fd);
	close_descriptor(&run->errors.fd);
}

/* The value that the text at @at stands for, or NULL. */
static json_t *placeholder_at(const char *at, json_t *values)
{
	const char *end = *at == '{' ? strchr(at, '}') : NULL;

	return end ? json_object_getn(values, at + 1, (size_t)(end - at - 1)) : NULL;
}

static bool has_placeholder(const char *word, json_t *values)
{
	for (; *word; word++)
		if (placeholder_at(word, values))
			return true;
	return false;
}

int program_check(const struct program *program, json_t *names, struct error *err)
{
	const char *first = program->words[0];
	autofree char *path = process_find(first);

	if (path || has_placeholder(first, names))
		return 0;
	if (!strchr(first, ' '))
		return fail_errno_as(err, ERR_INPUT, "cannot run '%s'", first);
	return fail_input(err,
			  "cannot run '%s': no shell reads it, so give its words one by one, or "
			  "put sh -c before it",
			  first);
}

bool program_mentions(const struct program *program, const char *name)
{
	autojson *names = json_pack("{s:n}", name);
	autofree char *variable = format_string(PARAM_VARIABLE_PREFIX "%s", name);

	for (size_t i = 0; i < program->word_count; i++)
		if (has_placeholder(program->words[i], names) ||
		    (variable && strstr(program->words[i], variable)))
			return true;
	return false;
}

static void add_json_value(struct text *text, const json_t *json)
{
	struct value value;

	if (value_from_json(json, &value))
		text_add_value(text, value);
}

static char *fill_in(const char *word, json_t *values)
{
	autotext text = { 0 };

	for (const char *at = word; *at; at++) {
		json_t *value = placeholder_at(at, values);

		if (value) {
			add_json_value(&text, value);
			at += strcspn(at, "}");
		} else {
			text_add_bytes(&text, at, 1);
		}
	}
	return text.failed ? NULL : strdup(text_string(&text));
}

static int expand_from(const char *word, json_t *lists, json_t *chosen, size_t most, json_t *words,
		       struct error *err)
{
	const char *at = word;
	autofree char *text = NULL;
	json_t *value;
	size_t i;

	while (*at && (!placeholder_at(at, lists) || placeholder_at(at, chosen)))
		at++;
	text = *at ? strndup(at + 1, strcspn(at + 1, "}")) : fill_in(word, chosen);
	if (!text)
		return fail_memory(err);
	if (!*at)
		return json_push(words, json_string_nocheck(text), err);
	json_array_foreach(json_object_get(lists, text), i, value)
		if (json_array_size(words) < most &&
		    (json_put(chosen, text, json_incref(value), err) < 0 ||
		     expand_from(word, lists, chosen, most, words, err) < 0))
			return failure(err);
	json_object_del(chosen, text);
	return 0;
}

int word_expand(const char *word, json_t *lists, size_t most, json_t *words, struct error *err)
{
	autojson *chosen = json_object();

	return expand_from(word, lists, chosen, most, words, err);
}

static int prepare(struct run *run, json_t *values, struct error *err)
{
	const struct program *program = run->program;
	const char *name;
	json_t *json;

	run->argv = calloc(program->word_count + 1, sizeof(*run->argv));
	if (!run->argv)
		return fail_memory(err);
	for (size_t i = 0; i < program->word_count; i++)
		if (!(run->argv[i] = fill_in(program->words[i], values)))
			return fail_memory(err);
	json_object_foreach(values, name, json) {
		autofree char *variable = format_string(PARAM_VARIABLE_PREFIX "%s", name);
		autotext value = { 0 };

		add_json_value(&value, json);
		if (!variable || value.failed || setenv(variable, text_string(&value), true) < 0)
			return fail_memory(err);
	}
	return 0;
}

/* If our parent ignored SIGCHLD, we could not learn how the command ends. */
static int watch_for_endings(struct run *run, struct error *err)
{
	sigset_t signals;

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	run->endings = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return run->endings < 0 ? fail_errno(err, "cannot watch the command") : 0;
}

/* ERR_INPUT if the fault is the program's, and not the host's. */
static int start(struct run *run, double *started, struct error *err)
{
	autoclose int output = -1;
	autoclose int errors = -1;

	if (watch_for_endings(run, err) < 0 || tail_open(&run->errors, &errors, err) < 0 ||
	    (run->program->prints_figure && tail_open(&run->output, &output, err) < 0))
		return failure(err);
	*started = clock_now();
	if (process_spawn(
		    &(struct spawn){
			    (const char *const *)run->argv, { -1, output, errors }, 3, true },
		    &run->pid, err) == 0)
		return 0;
	if (errno != EAGAIN && errno != ENOMEM && errno != EMFILE && errno != ENFILE)
		err->kind = ERR_INPUT;
	return failure(err);
}

/* It is not reaped yet, so that no other group can take its number before we kill it. */
static bool has_ended(const struct run *run)
{
	struct signalfd_siginfo signal;
	siginfo_t info = { 0 };

	return read(run->endings, &signal, sizeof(signal)) > 0 &&
	       waitid(P_PID, (id_t)run->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       info.si_pid != 0;
}

static int await_end(struct run *run, double started, struct error *err)
{
	const struct program *program = run->program;

	for (run->seconds = 0; run->seconds < program->timeout;) {
		struct pollfd fds[] = { { run->endings, POLLIN, 0 },
					{ run->output.fd, POLLIN, 0 },
					{ run->errors.fd, POLLIN, 0 } };
		struct timespec span =
			clock_timespec(fmin(program->timeout - run->seconds, WATCH_SECONDS));

		ppoll(fds, ARRAY_SIZE(fds), &span, NULL);
		run->seconds = clock_now() - started;
		if (has_ended(run))
			return 0;
		tail_read(&run->output);
		tail_read(&run->errors);
		if (program->watch(program->context, err) < 0)
			return failure(err);
	}
	run->timed_out = true;
	return 0;
}

/* A program that prints "900 ms" for one config may print "1.2 s" for the next. */
static void take_figure(const struct run *run, const char *log, struct outcome *out)
{
	double *unit = run->program->unit;
	struct figure figure;
	struct error fault;

	if (tail_figure(&run->output, &figure, &fault) < 0) {
		outcome_fail(out, TRIAL_WRONG,
			     "the command's last line of output %.100s: '%.200s'%s", fault.message,
			     tail_last_line(&run->output), log);
		return;
	}
	if (*unit == 0)
		*unit = figure.scale;
	out->figure = figure.scale == 0 ? figure.value : figure.value * (figure.scale / *unit);
}

static void judge(struct run *run, int wait_status, struct outcome *out)
{
	const char *log = tail_for_log(&run->errors);

	*out = (struct outcome){ .has_figure = run->program->prints_figure };
	if (run->timed_out)
		outcome_fail(out, TRIAL_TIMEOUT, "the command was killed after %s%s",
			     duration_format(run->program->timeout).string, log);
	else if (wait_status != 0)
		outcome_fail(out, TRIAL_CRASH, "the command %s%s",
			     process_ending(wait_status).string, log);
	else if (!out->has_figure)
		out->seconds = run->seconds;
	else
		take_figure(run, log, out);
}

int program_run(const struct program *program, json_t *values, struct outcome *out,
		struct error *err)
{
	CLEANUP(run_free)
	struct run run = { .program = program, .endings = -1, .output.fd = -1, .errors.fd = -1 };
	double started = 0;
	int status, wait_status;

	if (prepare(&run, values, err) < 0)
		return failure(err);
	status = start(&run, &started, err);
	if (status == ERR_INPUT && has_placeholder(program->words[0], values)) {
		outcome_fail(out, TRIAL_LAUNCH, "%s", err->message);
		return 0;
	}
	if (status < 0)
		return status;
	status = await_end(&run, started, err);
	kill(-run.pid, SIGKILL);
	wait_status = process_wait(run.pid);
	tail_drain(&run.output);
	tail_drain(&run.errors);
	judge(&run, wait_status, out);
	return status;
}
