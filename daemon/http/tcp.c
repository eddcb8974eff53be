#include "daemon/http/tcp.h"

#include <netdb.h>
#include <stdio.h>

#include "base/memory.h"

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
