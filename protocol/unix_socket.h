/* Addresses of Unix sockets. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.h"

/* A private engine finds its one client's connection here. */
#define PRIVATE_ENGINE_FD 3

static inline int unix_address(const char *path, struct sockaddr_un *out, struct error *err)
{
	*out = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (!*path || strlen(path) >= sizeof(out->sun_path))
		return fail_input(err, "a socket's path is 1 to %zu bytes long, and '%s' is not",
				  sizeof(out->sun_path) - 1, path);
	memcpy(out->sun_path, path, strlen(path));
	return 0;
}
