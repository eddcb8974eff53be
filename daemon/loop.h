/* The main thread: signals, and a tick for what other engines changed. */
#pragma once

#include "daemon/http.h"

/* A socket that anyone may connect to. One left by a dead daemon is replaced, and nothing else is.
 */
int loop_listen(const char *path, int *fd, struct error *err);
/* Returns on SIGTERM or SIGINT, or when a private engine is done. */
int loop_run(struct engine *engine, struct http *http, struct error *err);
/* Before any thread starts, so that signals reach only the loop. */
void loop_block_signals(void);
