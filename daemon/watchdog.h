/*
 * Feeds the service manager's watchdog only while the daemon answers a request of its own. The main
 * loop reads the store and locks the scheduler before each tick, so a hang in either starves it
 * too.
 */
#pragma once

#include "daemon/http.h"
#include "daemon/manager.h"

/* Start from { .probe = -1 }. */
struct watchdog {
	int probe; /* a connection that awaits its reply */
	double next_probe;
};

/* Never waits. */
void watchdog_tick(struct watchdog *watchdog, struct http *http, const struct manager *manager);
void watchdog_free(struct watchdog *watchdog);
