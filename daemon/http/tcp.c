#include "daemon/http/tcp.h"

#include <netdb.h>
#include <stdio.h>

static int resolve(const char *address, struct addrinfo **out, struct error *err)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(address, ':');
	size_t brackets = address[0] == '[';
	autofree char *host = strndup(address + brackets, (size_t)(colon - address) - 2 * brackets);
	int code;

	if (!host)
		return fail_memory(err);
	code = getaddrinfo(host, colon + 1, &hints, out);
	return code == 0 ? 0 : fail_input(err, "cannot find '%s': %s", host, gai_strerror(code));
}

static int listen_at(const struct addrinfo *place)
{
	autoclose int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, place->ai_addr, place->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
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
	struct addrinfo *places;
	int status = 0;

	if (resolve(address, &places, err) < 0)
		return failure(err);
	*fd = -1;
	for (const struct addrinfo *place = places; place && *fd < 0; place = place->ai_next)
		*fd = listen_at(place);
	if (*fd < 0)
		status = fail_errno(err, "cannot listen on %s", address);
	else
		name_socket(*fd, name);
	freeaddrinfo(places);
	return status;
}
