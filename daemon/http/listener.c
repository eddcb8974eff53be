#include "daemon/http/listener.h"

#include <sys/stat.h>
#include <systemd/sd-daemon.h>

int listener_inherit(struct listener *listener, struct error *err)
{
	int count = sd_listen_fds(true);
	socklen_t size = sizeof(listener->address) - 1;

	errno = -count;
	if (count <= 0)
		return count < 0 ? fail_errno(err, "cannot take the sockets in LISTEN_FDS") : 0;
	if (count > 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, true, NULL, 0) <= 0 ||
	    getsockname(SD_LISTEN_FDS_START, (struct sockaddr *)&listener->address, &size) < 0 ||
	    !listener->address.sun_path[0])
		return fail_input(err, "the socket unit must have one ListenStream=, with a path, "
				       "and Accept=no; for TCP, set metrics_listen");
	listener->fd = SD_LISTEN_FDS_START;
	listener->is_inherited = true;
	return 0;
}

static int remove_dead_socket(const struct sockaddr_un *address, struct error *err)
{
	autoclose int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct stat status;

	if (lstat(address->sun_path, &status) < 0)
		return 0;
	if (!S_ISSOCK(status.st_mode))
		return fail_input(err, "%s exists and is no socket", address->sun_path);
	if (probe < 0 || connect(probe, (const struct sockaddr *)address, sizeof(*address)) == 0 ||
	    errno != ECONNREFUSED)
		return fail(err, ERR_FAILED, "another daemon is listening on %s",
			    address->sun_path);
	unlink(address->sun_path);
	return 0;
}

int listener_open(struct listener *listener, const char *path, struct error *err)
{
	autoclose int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un *address = &listener->address;

	if (unix_address(path, address, err) < 0 || remove_dead_socket(address, err) < 0)
		return failure(err);
	if (fd < 0 || bind(fd, (const struct sockaddr *)address, sizeof(*address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0 || chmod(path, 0666) < 0)
		return fail_errno(err, "cannot listen on %s", path);
	listener->fd = steal_descriptor(&fd);
	return 0;
}

void listener_withdraw(const struct listener *listener)
{
	if (listener->fd >= 0 && !listener->is_inherited)
		unlink(listener->address.sun_path);
}
