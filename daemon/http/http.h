/*
 * The HTTP server. Each connection has its own thread, so a handler may block, and neither a slow
 * client nor a slow request delays any other.
 */
#pragma once

#include "daemon/http/request.h"

struct http;

/*
 * @routes ends with a zeroed one. @listener stays the caller's, and may be -1. If the settings ask
 * for it, the routes for monitoring are served on a TCP port too.
 */
int http_start(struct engine *engine, const struct route *routes, int listener, struct http **out,
	       struct error *err);
void http_stop(struct http *http);
/* Takes over a connected socket. */
void http_add_client(struct http *http, int fd);
bool http_has_lost_client(const struct http *http);
