#include "daemon/http/listener.h"

#include <netdb.h>
#include <stdio.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "base/memory.h"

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

static int resolve(const char *address, struct addrinfo **out, struct error *err)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(address, ':');
	size_t brackets = address[0] == '[';
	autofree char *host =
		xstrndup(address + brackets, (size_t)(colon - address) - 2 * brackets);
	int code = getaddrinfo(host, colon + 1, &hints, out);

	return code == 0 ? 0 : fail_input(err, "cannot find '%s': %s", host, gai_strerror(code));
}

static int listen_at(const struct addrinfo *found)
{
	autoclose int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, found->ai_addr, found->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
		return -1;
	return steal_descriptor(&fd);
}

static void name_socket(int fd, struct tcp_name *out)
{
	struct sockaddr_storage bound;
	socklen_t size = sizeof(bound);
	char host[64] = "?", port[8] = "?";

	if (getsockname(fd, (struct sockaddr *)&bound, &size) == 0)
		getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
			    NI_NUMERICHOST | NI_NUMERICSERV);
	snprintf(out->string, sizeof(out->string), strchr(host, ':') ? "[%s]:%s" : "%s:%s", host,
		 port);
}

int tcp_listen(const char *address, int *fd, struct tcp_name *name, struct error *err)
{
	struct addrinfo *results;
	int status = 0;

	if (resolve(address, &results, err) < 0)
		return failure(err);
	*fd = -1;
	for (const struct addrinfo *found = results; found && *fd < 0; found = found->ai_next)
		*fd = listen_at(found);
	if (*fd < 0)
		status = fail_errno(err, "cannot listen on %s", address);
	else
		name_socket(*fd, name);
	freeaddrinfo(results);
	return status;
}
