/*
 * A listening socket and the thread that minds it. It lets in as many connections as the limits
 * allow, tells the others why not, and cuts off those that outstay their deadline.
 */
#pragma once

#include <stdatomic.h>

#include "daemon/access.h"
#include "daemon/engine.h"

struct door;

struct guest {
	struct caller caller; /* from the network, "uid" stands for the address */
	int fd;
	_Atomic double deadline; /* the server's to move */

	bool is_seated;
	struct guest *next, **link;
};

struct door_plan {
	struct engine *engine;
	int listener; /* stays the caller's; with -1, only door_let_in() brings guests */
	bool faces_network;
	double patience; /* seconds until a new guest's deadline */
	/* Takes over the socket, even if it fails. */
	bool (*serve)(void *server, int fd);
	void *server;
};

int door_new(const struct door_plan *plan, struct door **out, struct error *err);
int door_open(struct door *door, struct error *err);
/* Lets nobody more in. */
void door_shut(struct door *door);
/* After the last guest has left. */
void door_free(struct door *door);

/* Takes over a connected socket. False if it was turned away. */
bool door_let_in(struct door *door, int fd);
/* The server calls these when it begins with a socket, which may give NULL, and before it closes
 * it. */
struct guest *door_seat(struct door *door, int fd);
void door_see_out(struct door *door, struct guest *guest);
/* Replies with @cause without waiting for the rest of a request. The caller must then close @fd. */
void door_turn_away(struct door *door, int fd, const struct error *cause);
