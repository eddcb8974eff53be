/* autotune-worker: the only process that loads drivers and candidates. The daemon starts it. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/log.h"
#include "base/memory.h"
#include "measure/runner/requests.h"
#include "protocol/channel.h"

static void end_group(int number)
{
	(void)number;
	kill(0, SIGKILL);
}

/* If the daemon is killed, no compiler or kernel of ours may run on and disturb the next one. */
static void end_with_daemon(void)
{
	signal(SIGPWR, end_group);
	prctl(PR_SET_PDEATHSIG, SIGPWR);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* The worker is a subreaper, so whatever a job's code left running is the worker's own child. */
static bool has_living_children(void)
{
	pid_t reaped;

	while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
		continue;
	return reaped == 0;
}

static int enter_scratch(const char *dir, struct error *err)
{
	if (chdir(dir) < 0 || setenv("TMPDIR", dir, 1) < 0)
		return fail_errno(err, "cannot work in %s", dir);
	return 0;
}

static json_t *answer(struct session *session, const json_t *message)
{
	CLEANUP(worker_reply_free) struct worker_reply reply = { 0 };
	const char *scratch = session->buffers.scratch;
	struct worker_request request;
	struct error err;

	if ((scratch && enter_scratch(scratch, &err) < 0) ||
	    worker_request_from_json(message, &request, &err) < 0 ||
	    request_serve(session, &request, &reply, &err) < 0)
		reply.error = err;
	/* Ending the worker also ends whatever the job's code left running. */
	reply.must_restart =
		session->buffers.is_corrupt || (session->compiler && has_living_children());
	return worker_reply_to_json(&reply);
}

static int serve(struct session *session, struct error *err)
{
	for (;;) {
		autojson *request = NULL;
		autojson *reply = NULL;
		int more = channel_receive(WORKER_CHANNEL_FD, &request, err);

		if (more <= 0)
			return more;
		reply = answer(session, request);
		if (channel_send(WORKER_CHANNEL_FD, reply, err) < 0)
			return failure(err);
	}
}

int main(int argc, char **argv)
{
	static struct session session;
	struct error err;
	int status;

	memory_exit_on_failure();
	session.buffers.heartbeat = mmap(NULL, sizeof(struct heartbeat), PROT_READ | PROT_WRITE,
					 MAP_SHARED, WORKER_HEARTBEAT_FD, 0);
	if (session.buffers.heartbeat == MAP_FAILED ||
	    fcntl(WORKER_CHANNEL_FD, F_SETFD, FD_CLOEXEC) < 0) {
		log_error("this program is for autotuned to start; use autotune instead");
		return 2;
	}
	close(WORKER_HEARTBEAT_FD);
	end_with_daemon();
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	/* The compiler's messages are read by us as well as by people. */
	setenv("LC_ALL", "C", 1);

	session.buffers.scratch = argc > 1 ? argv[1] : NULL;
	status = serve(&session, &err);
	if (status < 0)
		log_error("%s", err.message);
	session_free(&session);
	/* Exit handlers, a driver's or a leak checker's, may need rights that are gone. */
	_exit(status < 0);
}
