#include "base/process.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define MAX_CAPTURED_BYTES (16 << 20)
#define USUAL_PATH "/bin:/usr/bin"

/* Copies above every source first, so that no descriptor is overwritten before it is used. */
static int plan_descriptors(posix_spawn_file_actions_t *actions, const struct spawn *spawn)
{
	int spare = SPAWN_MAX_FDS, code = 0;

	for (int i = 0; i < spawn->fd_count; i++)
		spare = MAX(spare, spawn->fds[i] + 1);
	for (int i = 0; i < spawn->fd_count && code == 0; i++)
		if (spawn->fds[i] >= 0)
			code = posix_spawn_file_actions_adddup2(actions, spawn->fds[i], spare + i);
	for (int i = 0; i < spawn->fd_count && code == 0; i++)
		code = spawn->fds[i] >= 0 ? posix_spawn_file_actions_adddup2(actions, spare + i, i)
					  : posix_spawn_file_actions_addopen(
						    actions, i, "/dev/null", O_RDWR, 0);
	return code ? code : posix_spawn_file_actions_addclosefrom_np(actions, spawn->fd_count);
}

int process_spawn_with(const struct spawn *spawn, const char *const *environment, pid_t *pid,
		       struct error *err)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int code;

	posix_spawnattr_init(&attributes);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      (spawn->own_group ? POSIX_SPAWN_SETSID : 0));
	posix_spawn_file_actions_init(&actions);
	code = plan_descriptors(&actions, spawn);
	if (code == 0)
		code = posix_spawnp(pid, spawn->argv[0], &actions, &attributes,
				    (char *const *)spawn->argv, (char *const *)environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	errno = code;
	return code ? fail_errno(err, "cannot run %s", spawn->argv[0]) : 0;
}

int process_spawn(const struct spawn *spawn, pid_t *pid, struct error *err)
{
	return process_spawn_with(spawn, (const char *const *)environ, pid, err);
}

static bool is_runnable(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return false;
	errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
	return S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *process_find(const char *program)
{
	const char *at = getenv("PATH");

	if (strchr(program, '/'))
		return is_runnable(program) ? strdup(program) : NULL;
	for (at = at ? at : USUAL_PATH; at; at = strchr(at, ':') ? strchr(at, ':') + 1 : NULL) {
		int length = (int)strcspn(at, ":");
		autofree char *path =
			format_string("%.*s%s%s", length, at, length ? "/" : "", program);

		if (!path || is_runnable(path))
			return STEAL(path);
	}
	errno = ENOENT;
	return NULL;
}

int process_wait(pid_t pid)
{
	int status = 0;

	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return status;
}

int process_capture(const char *const *argv, struct text *output, int *wait_status,
		    struct error *err)
{
	autoclose int reader = -1;
	char chunk[4096];
	ssize_t count;
	int ends[2], status;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "cannot run %s", argv[0]);
	reader = ends[0];
	status = process_spawn(&(struct spawn){ argv, { -1, ends[1], ends[1] }, 3, false }, &pid,
			       err);
	close(ends[1]);
	if (status < 0)
		return status;
	while ((count = TEMP_FAILURE_RETRY(read(reader, chunk, sizeof(chunk)))) > 0)
		if (output->length < MAX_CAPTURED_BYTES)
			text_add_bytes(output, chunk, (size_t)count);
	*wait_status = process_wait(pid);
	return text_check(output, err);
}

struct ending process_ending(int wait_status)
{
	int signal = WTERMSIG(wait_status);
	struct ending ending;

	if (WIFEXITED(wait_status))
		snprintf(ending.string, sizeof(ending.string), "exited with status %d",
			 WEXITSTATUS(wait_status));
	else if (sigabbrev_np(signal))
		snprintf(ending.string, sizeof(ending.string), "was killed by SIG%s (%s)",
			 sigabbrev_np(signal), sigdescr_np(signal));
	else
		snprintf(ending.string, sizeof(ending.string), "was killed by signal %d", signal);
	return ending;
}

bool process_was_told_to_end(int wait_status)
{
	int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;

	return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}
