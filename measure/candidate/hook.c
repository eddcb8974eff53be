#include "measure/candidate/hook.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/process.h"
#include "measure/backends/cpu/caller.h"

#define BEAT_MILLISECONDS 100
#define KEPT_OUTPUT_BYTES 400

/* What the child leaves in shared memory. */
struct child_result {
	int value;
	bool has_returned, cannot_start;
};

struct invocation {
	void (*entry)(void **arguments);
	void *arguments[TASK_MAX_ARGS + 1]; /* and then where the result goes */
};

int hook_argument_make(struct hook_arguments *arguments, const struct plan *plan, size_t index,
		       bool is_shared, struct error *err)
{
	const struct argument *argument = &plan->arguments[index];
	size_t bytes = dtype_bytes(argument->type, argument->count);
	struct mapping *copy = &arguments->copies[index];

	if (mapping_create(copy, bytes) < 0 ||
	    (is_shared && mmap(copy->start, copy->bytes, PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED))
		return fail_errno(err, "cannot copy %s to the host", argument->spec->name);
	arguments->addresses[index] = copy->start;
	return 0;
}

void hook_arguments_free(struct hook_arguments *arguments)
{
	for (size_t i = 0; i < TASK_MAX_ARGS; i++)
		if (arguments->copies[i].start)
			mapping_free(&arguments->copies[i]);
}

static void *invoke(void *context)
{
	struct invocation *invocation = context;

	invocation->entry(invocation->arguments);
	return NULL;
}

/* For a hook that calls exit(). A driver's exit handlers are not for this process. */
static _Noreturn void skip_exit_handlers(int status, void *unused)
{
	(void)unused;
	fflush(stdout);
	_exit(status);
}

static _Noreturn void run_child(const struct hook *hook, int output, struct child_result *result)
{
	const struct plan *plan = hook->plan;
	struct invocation invocation = { 0 };
	void (*const *entries)(void **);
	size_t count = 0;
	pthread_t thread;
	void *library;

	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	for (int number = 1; number < SIGSYS; number++)
		signal(number, SIG_DFL);
	on_exit(skip_exit_handlers, NULL);
	alarm((unsigned)ceil(hook->timeout));
	for (size_t i = 0; i < plan->workload->task->arg_count; i++)
		if (plan->operand_of[i])
			invocation.arguments[count++] = plan->operand_of[i]->is_buffer
								? hook->arguments->addresses[i]
								: &plan->operand_of[i]->scalar;
	invocation.arguments[count] = &result->value;
	library = dlopen(hook->path, RTLD_NOW | RTLD_LOCAL);
	entries = library ? dlsym(library, CPU_ENTRIES) : NULL;
	invocation.entry = entries ? entries[0] : NULL;
	/* In a new thread, since OpenMP would wait for this one's team, which a fork leaves out. */
	result->cannot_start = !entries || pthread_create(&thread, NULL, invoke, &invocation) != 0;
	if (result->cannot_start)
		fputs(entries ? "no thread could be started" : dlerror(), stderr);
	else
		result->has_returned = pthread_join(thread, NULL) == 0;
	skip_exit_handlers(0, NULL);
}

/* Until the child ends. Its own alarm limits that, so the daemon is told that all is well. */
static void read_output(int fd, struct heartbeat *heartbeat, struct text *output)
{
	char piece[4096];
	ssize_t count = 1;

	while (count > 0) {
		heartbeat->beats++;
		if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, BEAT_MILLISECONDS) <= 0)
			continue;
		count = read(fd, piece, sizeof(piece));
		if (count > 0)
			text_add_bytes(output, piece,
				       MIN((size_t)count, KEPT_OUTPUT_BYTES - output->length));
	}
}

static void give_account(const struct hook *hook, int wait_status, const char *output,
			 struct hook_result *out)
{
	int length = (int)strlen(output);
	autotext ending = { 0 };

	out->timed_out = WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGALRM;
	if (out->has_returned)
		text_printf(&ending, "returned %d", out->value);
	else if (out->timed_out)
		text_printf(&ending, "took over %s", duration_format(hook->timeout).string);
	else
		text_add(&ending, process_ending(wait_status).string);
	while (length > 0 && output[length - 1] == '\n')
		length--;
	snprintf(out->account, sizeof(out->account), "%s%s%.*s", text_string(&ending),
		 length > 0 ? ": " : "", length, output);
}

static int call_in_child(const struct hook *hook, struct child_result *result,
			 struct hook_result *out, struct error *err)
{
	double start = clock_now();
	autotext output = { 0 };
	int ends[2], wait_status;
	autoclose int reader = -1;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "cannot make a pipe");
	reader = ends[0];
	/* Or the child would print again what a kernel left in the buffer. */
	fflush(stdout);
	child = fork();
	if (child == 0)
		run_child(hook, ends[1], result);
	close(ends[1]);
	if (child < 0)
		return fail_errno(err, "cannot fork");
	read_output(reader, hook->heartbeat, &output);
	wait_status = process_wait(child);
	if (result->cannot_start)
		return fail(err, ERR_FAILED, "cannot start the task's init or verify: %s",
			    text_string(&output));
	*out = (struct hook_result){ .value = result->value,
				     .has_returned = result->has_returned,
				     .seconds = clock_now() - start };
	give_account(hook, wait_status, text_string(&output), out);
	/* As when the host runs out of memory. That says nothing of any config. */
	if (process_was_told_to_end(wait_status) && !out->timed_out)
		return fail(err, ERR_FAILED, "the task's init or verify %s", out->account);
	return 0;
}

int hook_call(const struct hook *hook, struct hook_result *out, struct error *err)
{
	struct child_result *result = mmap(NULL, sizeof(*result), PROT_READ | PROT_WRITE,
					   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status;

	if (result == MAP_FAILED)
		return fail_errno(err, "cannot share memory with a child");
	status = call_in_child(hook, result, out, err);
	munmap(result, sizeof(*result));
	return status;
}
