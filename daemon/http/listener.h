/* The sockets on which the daemon listens. */
#pragma once

#include "protocol/unix_socket.h"

/* A Unix socket that systemd passed in, or else the daemon's own. Start from { .fd = -1 }. */
struct listener {
	int fd;
	bool is_inherited;
	struct sockaddr_un address;
};

/* Takes the activated socket, if there is one. It changes the environment, so no thread may run. */
int listener_inherit(struct listener *listener, struct error *err);
/* Anyone may connect. A socket left by a dead daemon is replaced, and nothing else is. */
int listener_open(struct listener *listener, const char *path, struct error *err);
/* Removes our own socket's file. An inherited one goes on queueing clients for the next daemon. */
void listener_withdraw(const struct listener *listener);

struct tcp_name {
	char string[96];
};

/* @address is a HOST:PORT from the settings. @name gets it in numbers, as it is bound. */
int tcp_listen(const char *address, int *fd, struct tcp_name *name, struct error *err);
