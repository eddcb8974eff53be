/* A daemon in this process, with a new store, no device and no built-in task, and its client. */
#pragma once

#include "daemon/http/http.h"
#include "lib/connection.h"

struct served {
	struct settings settings;
	struct engine engine;
	struct http *http;
	struct connection connection;
};

void served_start(struct served *served);
void served_stop(struct served *served);
/* Reports to fuzz_error. *@reply, unless that is NULL, is NULL for a reply that is no JSON. */
int served_call(struct served *served, const char *method, const char *path, const char *body,
		json_t **reply);
