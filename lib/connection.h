/* HTTP to an engine: a daemon on a socket, or a private one that is started for a store. */
#pragma once

#include <sys/types.h>

#include "base/json.h"

/* Set the socket or the store, or neither for the environment's choice. */
struct connection {
	const char *socket_path;
	const char *store;
	bool is_throwaway; /* the store, which will be deleted under its engine */

	bool is_open;
	int fd;
	pid_t engine;	   /* a private one, or 0 */
	bool engine_stays; /* to finish a detached job */
};

/* Applies the environment and the defaults. Then "socket_path" is NULL for a private engine. */
void connection_choose(struct connection *connection);
void connection_close(struct connection *connection);

struct http_call {
	const char *method;
	const char *path;
	const json_t *body; /* may be NULL */
	double timeout;
	const int *upload;   /* a file to send instead of a body; may be NULL, as may the rest */
	const int *download; /* a file for a successful reply, which is then not JSON */
	struct text *text;   /* gets the reply as it came */
};

/*
 * Connects if need be. Returns the error that the engine sent, or ERR_UNREACHABLE if there was no
 * valid reply in time.
 */
int connection_call(struct connection *connection, const struct http_call *call, json_t **reply,
		    struct error *err);
/* Adds @string, escaped for a URL. */
void text_add_url_part(struct text *text, const char *string);
