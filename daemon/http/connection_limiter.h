/*
 * Admits as many of a server's connections as the limits allow, tells the others why not, and cuts
 * off those that pass their deadline. The sockets stay the server's to close.
 */
#pragma once

#include <stdatomic.h>
#include <sys/queue.h>

#include "daemon/engine/engine.h"
#include "daemon/http/access.h"

struct connection_limiter;

struct client {
	struct caller caller; /* from the network, "uid" stands for the address */
	int fd;
	_Atomic double deadline; /* the server's to move */
	LIST_ENTRY(client) link;
};

/* A private engine's keeps no deadlines. Free it even after an error. */
int limiter_new(struct engine *engine, bool faces_network, struct connection_limiter **out,
		struct error *err);
/* After the last client has left. */
void limiter_free(struct connection_limiter *limiter);

/* NULL if it was refused. @fd then seems to be a connection that has ended. */
struct client *limiter_admit(struct connection_limiter *limiter, int fd, double deadline);
/* Call it before closing the client's socket. */
void limiter_release(struct connection_limiter *limiter, struct client *client);
/* A whole HTTP reply, for a socket that no server will answer on. It never waits. */
void connection_send_error(int fd, const struct error *cause);
/* Replies with @cause without waiting for the rest of a request. The caller must then close @fd. */
void limiter_refuse(struct connection_limiter *limiter, int fd, const struct error *cause);
