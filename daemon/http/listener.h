/* The daemon's Unix socket: one that systemd passed in, or else its own. */
#pragma once

#include "protocol/unix_socket.h"

/* Start from { .fd = -1 }. */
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
