/* The parts of a running daemon, which is the same whether it is a service or a command's own. */
#pragma once

#include <stdatomic.h>

#include "daemon/engine/fleet_hooks.h"
#include "daemon/engine/settings.h"
#include "store/store.h"

struct engine {
	/* Replaced whole by a reload. Old ones stay valid, for the jobs that began with them. */
	const struct settings *_Atomic settings;
	bool is_private; /* it serves one client, and runs only that client's jobs */
	int wake_fd;	 /* an eventfd that wakes the main loop */
	struct store *store;
	struct catalog *catalog;
	struct devices *devices;
	struct scheduler *scheduler;
	struct job_changes *job_changes;
	struct ask_tell_registry *ask_tell;
	struct answer_cache *answers;
	struct misses *misses;
	/* These two are NULL unless it is a member of a fleet. */
	struct fleet *fleet;
	const struct fleet_hooks *fleet_hooks;
	atomic_int stop; /* STOP_NOW once it is shutting down */
};
