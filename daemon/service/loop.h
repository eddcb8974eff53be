/* The main thread: signals, and a tick for the watchdog and for what other engines changed. */
#pragma once

#include "daemon/http/http.h"
#include "daemon/service/configuration.h"
#include "daemon/service/manager.h"

/* Reloads on SIGHUP. Returns on SIGTERM or SIGINT, or when a private engine is done. */
int loop_run(struct engine *engine, struct http *http, struct configuration *configuration,
	     struct manager *manager, struct error *err);
/* Before any thread starts, so that signals reach only the loop. */
void loop_block_signals(void);
