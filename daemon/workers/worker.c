#include "daemon/workers/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/paths.h"
#include "base/process.h"
#include "daemon/workers/confinement.h"

#define WATCH_MILLISECONDS 25
#define KEPT_ERROR_BYTES 2048
#define OPENING_SECONDS 120

struct exchange {
	json_t *reply; /* NULL if the worker, or the child that it raced in, is gone */
	int wait_status;
	bool timed_out, in_kernel;
	unsigned entrant;
	char errors[KEPT_ERROR_BYTES + 1];
};

/* A file in memory that cannot grow, so a kernel may print without end. */
static int fixed_file(const char *name, size_t bytes)
{
	autoclose int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || ftruncate(fd, (off_t)bytes) < 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK) < 0)
		return -1;
	return steal_descriptor(&fd);
}

static int start(struct worker *worker, struct error *err)
{
	autoclose int pulse_fd = fixed_file("pulse", sizeof(struct pulse));
	autoclose int errors = fixed_file("errors", KEPT_ERROR_BYTES);
	autoclose int ours = -1;
	autoclose int theirs = -1;
	bool is_confined = json_is_object(json_object_get(worker->opening, "confinement"));
	autofree const char **environment = is_confined ? confinement_environment() : NULL;
	autofree char *program = NULL;
	int ends[2];

	if (is_confined && !environment)
		return fail_memory(err);
	if (path_of_own(OWN_WORKER, &program, err) < 0)
		return failure(err);
	if (pulse_fd < 0 || errors < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot start a worker");
	ours = ends[0];
	theirs = ends[1];
	/* Half a message from a worker that then hangs must not hold us for good. */
	setsockopt(ours, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = 5 },
		   sizeof(struct timeval));
	worker->pulse = mmap(NULL, sizeof(struct pulse), PROT_READ, MAP_SHARED, pulse_fd, 0);
	if (worker->pulse == MAP_FAILED)
		return fail_errno(err, "cannot start a worker");
	if (process_spawn_with(&(struct spawn){ (const char *[]){ program, worker->scratch, NULL },
						{ -1, -1, errors, theirs, pulse_fd },
						5,
						true },
			       environment ? environment : (const char **)environ, &worker->pid,
			       err) < 0) {
		munmap(worker->pulse, sizeof(struct pulse));
		worker->pid = 0;
		return failure(err);
	}
	worker->channel = steal_descriptor(&ours);
	worker->errors = steal_descriptor(&errors);
	return 0;
}

/* A process that is already dying keeps the status that it was dying with. */
static int end_process(struct worker *worker)
{
	int wait_status;

	kill(-worker->pid, SIGKILL);
	wait_status = process_wait(worker->pid);
	munmap(worker->pulse, sizeof(struct pulse));
	close(worker->channel);
	close(worker->errors);
	worker->pid = 0;
	return wait_status;
}

void worker_stop(struct worker *worker)
{
	if (worker->pid > 0)
		end_process(worker);
}

/* 1 when there is something to read, 0 when a limit has passed. */
static int watch(const struct worker *worker, const struct call_limits *limits, struct error *err)
{
	unsigned beats = worker->pulse->beats;
	double since = clock_now();

	while (poll(&(struct pollfd){ worker->channel, POLLIN, 0 }, 1, WATCH_MILLISECONDS) <= 0) {
		double limit =
			worker->pulse->in_kernel ? limits->kernel_seconds : limits->other_seconds;

		if (worker->pulse->beats != beats) {
			beats = worker->pulse->beats;
			since = clock_now();
		} else if (clock_now() - since > limit) {
			return 0;
		}
		if (cancel_check(limits->cancel, err) < 0)
			return failure(err);
	}
	return 1;
}

static void note_death(const struct worker *worker, struct exchange *exchange)
{
	off_t written = lseek(worker->errors, 0, SEEK_CUR);
	ssize_t count = pread(worker->errors, exchange->errors,
			      (size_t)MIN(MAX(written, 0), KEPT_ERROR_BYTES), 0);

	exchange->errors[MAX(count, 0)] = '\0';
	exchange->entrant = worker->pulse->entrant;
	exchange->in_kernel = worker->pulse->in_kernel;
}

static int exchange_messages(struct worker *worker, const json_t *request,
			     const struct call_limits *limits, struct exchange *out,
			     struct error *err)
{
	autojson *reply = NULL;
	int status;

	*out = (struct exchange){ 0 };
	lseek(worker->errors, 0, SEEK_SET);
	status = channel_send(worker->channel, request, err);
	if (status == 0 || status == ERR_UNREACHABLE)
		status = watch(worker, limits, err);
	out->timed_out = status == 0;
	if (status > 0)
		status = channel_receive(worker->channel, &reply, err);
	if (status < 0) {
		worker_stop(worker);
		return status;
	}
	if (!reply || json_object_get(reply, "ended")) {
		note_death(worker, out);
		out->wait_status =
			reply ? (int)json_get_integer(reply, "ended") : end_process(worker);
	} else {
		out->reply = json_incref(reply);
	}
	if (json_get_bool(reply, "spent"))
		worker_stop(worker);
	return 0;
}

int worker_ready(struct worker *worker, const struct cancel_token *cancel, struct error *err)
{
	const struct call_limits limits = { cancel, OPENING_SECONDS, OPENING_SECONDS };
	struct exchange exchange;
	int status;

	if (worker->pid != 0)
		return 0;
	if (start(worker, err) < 0)
		return failure(err);
	if (!worker->opening)
		return 0;
	if (exchange_messages(worker, worker->opening, &limits, &exchange, err) < 0)
		return failure(err);
	if (!exchange.reply)
		return fail(err, ERR_FAILED, "the worker %s as it opened the device\n%s",
			    exchange.timed_out ? "hung"
					       : process_ending(exchange.wait_status).string,
			    exchange.errors);
	status = error_from_json(exchange.reply, err);
	json_decref(exchange.reply);
	if (status < 0)
		worker_stop(worker);
	return status;
}

static void describe_casualty(const struct exchange *exchange, const struct call_limits *limits,
			      struct casualty *out)
{
	out->entrant = exchange->entrant;
	if (exchange->timed_out)
		outcome_fail(&out->outcome, TRIAL_TIMEOUT, "took longer than %s",
			     duration_format(exchange->in_kernel ? limits->kernel_seconds
								 : limits->other_seconds)
				     .string);
	else
		outcome_fail(&out->outcome, TRIAL_CRASH, "%s%s%s",
			     process_ending(exchange->wait_status).string,
			     exchange->errors[0] ? "\n" : "", exchange->errors);
}

int worker_call(struct worker *worker, const json_t *request, const struct call_limits *limits,
		json_t **reply, struct casualty *casualty, struct error *err)
{
	struct exchange exchange;

	for (int attempt = 1;; attempt++) {
		if (cancel_check(limits->cancel, err) < 0 ||
		    worker_ready(worker, limits->cancel, err) < 0 ||
		    exchange_messages(worker, request, limits, &exchange, err) < 0)
			return failure(err);
		if (exchange.reply || exchange.timed_out || attempt == 2 ||
		    !process_was_told_to_end(exchange.wait_status))
			break;
	}
	if (!exchange.reply) {
		describe_casualty(&exchange, limits, casualty);
		return 0;
	}
	*reply = exchange.reply;
	return error_from_json(*reply, err) < 0 ? failure(err) : 1;
}
