/*
 * Feeds the service manager's watchdog only while the daemon answers a request of its own. The main
 * loop reads the store and locks the scheduler before each tick, so a hang in either starves it
 * too.
 */
#pragma once

#include "daemon/http/http.h"
#include "daemon/service/manager.h"

struct watchdog {
	struct http *http;
	const char *socket;
	int probe; /* a connection that awaits its reply; start from -1 */
	double next_probe;
};

/* Never waits. */
void watchdog_tick(struct watchdog *watchdog, const struct manager *manager);
void watchdog_free(struct watchdog *watchdog);
