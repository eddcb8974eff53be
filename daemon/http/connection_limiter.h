/*
 * Minds a server's connections. It lets in as many as the limits allow, tells the others why not,
 * and cuts off those that outstay their deadline. The sockets stay the server's to close.
 */
#pragma once

#include <stdatomic.h>

#include "daemon/engine/engine.h"
#include "daemon/http/access.h"

struct door;

struct client {
	struct caller caller; /* from the network, "uid" stands for the address */
	int fd;
	_Atomic double deadline; /* the server's to move */
	struct client *next, **link;
};

/* A private engine's door keeps no deadlines. Free the door even after an error. */
int door_new(struct engine *engine, bool faces_network, struct door **out, struct error *err);
/* After the last client has left. */
void door_free(struct door *door);

/* NULL if it was turned away. @fd then seems to be a connection that has ended. */
struct client *door_let_in(struct door *door, int fd, double deadline);
/* Call it before closing the client's socket. */
void door_see_out(struct door *door, struct client *client);
/* A whole HTTP reply, for a socket that no server will answer on. It never waits. */
void door_send_error(int fd, const struct error *cause);
/* Replies with @cause without waiting for the rest of a request. The caller must then close @fd. */
void door_turn_away(struct door *door, int fd, const struct error *cause);
