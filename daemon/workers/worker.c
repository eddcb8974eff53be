#include "daemon/workers/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/cores.h"
#include "base/paths.h"
#include "base/process.h"
#include "daemon/workers/confinement.h"
#include "protocol/channel.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/compilers.h"

#define WATCH_MILLISECONDS 25
#define KEPT_ERROR_BYTES 2048
#define OPEN_SECONDS 120

/* What is known when a worker, or the child that it forked, gives no reply. */
struct no_reply {
	bool timed_out, in_kernel;
	int wait_status;
	unsigned config;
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

static int spawn(struct worker *worker, struct error *err)
{
	autoclose int heartbeat_fd = fixed_file("heartbeat", sizeof(struct heartbeat));
	autoclose int errors = fixed_file("errors", KEPT_ERROR_BYTES);
	autoclose int ours = -1;
	autoclose int theirs = -1;
	const struct worker_config *config = worker->config;
	bool is_confined = config && config->settings->confine.mode != CONFINE_OFF;
	autofree const char **environment = is_confined ? confinement_environment() : NULL;
	autofree char *program = NULL;
	const char *argv[] = { NULL, config ? config->scratch : NULL, NULL };
	int ends[2];

	if (path_of_own(OWN_WORKER, &program, err) < 0)
		return failure(err);
	argv[0] = program;
	if (heartbeat_fd < 0 || errors < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot start a worker");
	ours = ends[0];
	theirs = ends[1];
	/* Half a message from a worker that then hangs must not block us for ever. */
	setsockopt(ours, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = 5 },
		   sizeof(struct timeval));
	worker->heartbeat =
		mmap(NULL, sizeof(struct heartbeat), PROT_READ, MAP_SHARED, heartbeat_fd, 0);
	if (worker->heartbeat == MAP_FAILED)
		return fail_errno(err, "cannot start a worker");
	if (process_spawn_with(
		    &(struct spawn){ argv, { -1, -1, errors, theirs, heartbeat_fd }, 5, true },
		    environment ? environment : (const char **)environ, &worker->pid, err) < 0) {
		munmap(worker->heartbeat, sizeof(struct heartbeat));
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
	munmap(worker->heartbeat, sizeof(struct heartbeat));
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
	unsigned beats = worker->heartbeat->beats;
	double since = clock_now();

	while (poll(&(struct pollfd){ worker->channel, POLLIN, 0 }, 1, WATCH_MILLISECONDS) <= 0) {
		double limit = worker->heartbeat->in_kernel ? limits->kernel_seconds
							    : limits->other_seconds;

		if (worker->heartbeat->beats != beats) {
			beats = worker->heartbeat->beats;
			since = clock_now();
		} else if (clock_now() - since > limit) {
			return 0;
		}
		if (cancel_check(limits->cancel, err) < 0)
			return failure(err);
	}
	return 1;
}

static void note_no_reply(const struct worker *worker, struct no_reply *out)
{
	off_t written = lseek(worker->errors, 0, SEEK_CUR);
	ssize_t count = pread(worker->errors, out->errors,
			      (size_t)MIN(MAX(written, 0), KEPT_ERROR_BYTES), 0);

	out->errors[MAX(count, 0)] = '\0';
	out->config = worker->heartbeat->config;
	out->in_kernel = worker->heartbeat->in_kernel;
}

/* 1 with a @reply to @request, or 0 with @last. The worker's own error is returned. */
static int exchange(struct worker *worker, const json_t *request, const struct call_limits *limits,
		    struct worker_reply *reply, struct no_reply *last, struct error *err)
{
	autojson *message = NULL;
	int status;

	worker_reply_free(reply);
	lseek(worker->errors, 0, SEEK_SET);
	status = channel_send(worker->channel, request, err);
	if (status == 0 || status == ERR_UNREACHABLE)
		status = watch(worker, limits, err);
	*last = (struct no_reply){ .timed_out = status == 0 };
	if (status > 0)
		status = channel_receive(worker->channel, &message, err);
	if (status < 0 || (message && worker_reply_from_json(message, reply, err) < 0)) {
		worker_stop(worker);
		return failure(err);
	}
	if (!message || reply->child_died) {
		note_no_reply(worker, last);
		last->wait_status = message ? reply->wait_status : end_process(worker);
	}
	if (reply->must_restart)
		worker_stop(worker);
	if (reply->error.kind == 0)
		return message && !reply->child_died;
	*err = reply->error;
	return failure(err);
}

/* A client cannot know the engine's compiler, and must know all those of a task that is not plain.
 */
const char *worker_config_compiler(const struct worker_config *config,
				   const struct language *language)
{
	const struct task_compilers compilers = task_compilers_of(config->workload->task);

	if (config->compilers[language->id])
		return config->compilers[language->id];
	return language == C_LANGUAGE && task_compilers_are_plain(&compilers)
		       ? config->settings->compiler
		       : language->compiler;
}

static int encode_open(const struct worker *worker, json_t **out, struct error *err)
{
	const struct worker_config *config = worker->config;
	const struct settings *settings = config->settings;
	const struct confine_settings *confine = &settings->confine;
	autojson *shape = shape_to_json(&config->workload->shape);
	autojson *hidden = confinement_hidden_paths(settings, config->store, config->scratch);
	autojson *own_environment = NULL;
	autojson *environment = NULL;
	autotext reserved = { 0 };
	struct worker_request request = { .action = WORKER_DO_OPEN };

	if (build_environment_read(NULL, &own_environment, err) < 0 ||
	    build_environment_read(config->environment, &environment, err) < 0)
		return failure(err);
	for (size_t i = 0; i < LANGUAGE_COUNT; i++)
		json_object_set_new(environment, languages[i].variable,
				    json_text(worker_config_compiler(config, &languages[i])));
	text_add_cores(&reserved, &settings->reserved_cores);
	request.open = (struct open_request){
		.role = worker->role,
		.task = config->workload->task->definition,
		.shape = shape,
		.device = config->device->json,
		.cache = config->cache,
		.seed = config->seed,
		.reserved_cores = text_string(&reserved),
		.is_confined = confine->mode != CONFINE_OFF,
		.confinement.readable = confine->readable ? confine->readable : "",
		.confinement.writable = confine->writable ? confine->writable : "",
		.confinement.hidden = hidden,
		.confinement.memory_bytes = (size_t)MIN(confine->memory_mebibytes, INT32_MAX) << 20,
		.trusted = { settings->compiler, own_environment },
		.toolchain = { worker_config_compiler(config, C_LANGUAGE), environment },
	};
	if (config->trusts_caller)
		request.open.trusted = request.open.toolchain;
	*out = worker_request_to_json(&request);
	return 0;
}

int worker_start(struct worker *worker, const struct cancel_token *cancel, struct error *err)
{
	const struct call_limits limits = { cancel, OPEN_SECONDS, OPEN_SECONDS };
	CLEANUP(worker_reply_free) struct worker_reply reply = { 0 };
	autojson *request = NULL;
	struct no_reply last;
	int status;

	if (worker->pid != 0)
		return 0;
	if ((worker->config && encode_open(worker, &request, err) < 0) || spawn(worker, err) < 0)
		return failure(err);
	status = request ? exchange(worker, request, &limits, &reply, &last, err) : 1;
	if (status > 0)
		return 0;
	worker_stop(worker);
	if (status < 0)
		return status;
	return fail(err, ERR_FAILED, "the worker %s as it opened the device\n%s",
		    last.timed_out ? "hung" : process_ending(last.wait_status).string, last.errors);
}

static void describe_death(const struct no_reply *last, const struct call_limits *limits,
			   struct worker_death *out)
{
	double limit = last->in_kernel ? limits->kernel_seconds : limits->other_seconds;

	out->config = last->config;
	if (last->timed_out)
		outcome_fail(&out->outcome, TRIAL_TIMEOUT, "took longer than %s",
			     duration_format(limit).string);
	else
		outcome_fail(&out->outcome, TRIAL_CRASH, "%s%s%s",
			     process_ending(last->wait_status).string, last->errors[0] ? "\n" : "",
			     last->errors);
}

int worker_ask(struct worker *worker, const struct worker_request *request,
	       const struct call_limits *limits, struct worker_reply *reply,
	       struct worker_death *death, struct error *err)
{
	autojson *message = worker_request_to_json(request);
	struct no_reply last;

	for (int attempt = 1;; attempt++) {
		int status;

		if (cancel_check(limits->cancel, err) < 0 ||
		    worker_start(worker, limits->cancel, err) < 0)
			return failure(err);
		status = exchange(worker, message, limits, reply, &last, err);
		if (status != 0)
			return status;
		if (last.timed_out || attempt == 2 || !process_was_told_to_end(last.wait_status))
			break;
	}
	describe_death(&last, limits, death);
	return 0;
}
