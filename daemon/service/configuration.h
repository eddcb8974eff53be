/* An engine's settings: the first, and one more for each reload. For the main thread. */
#pragma once

#include <pthread.h>

#include "daemon/engine/engine.h"

/* From the command line. Each may be NULL. */
struct overrides {
	const char *store, *socket, *config, *devices, *fleet;
};

/* Start with only @engine and @given set. */
struct configuration {
	struct engine *engine;
	struct overrides given;
	struct settings_version *newest;
	pthread_t prober;
	bool has_prober, wants_probe;
	atomic_bool is_probing;
};

/* Gives the engine its settings, or replaces them. On failure it changes nothing. */
int configuration_load(struct configuration *configuration, struct error *err);
/* Once nothing reads the engine's settings any more. */
void configuration_free(struct configuration *configuration);

/* Has every back end look for its devices, and waits. */
int configuration_probe_devices(struct engine *engine, struct error *err);

/*
 * Call it after a reload until it is true. Devices are probed again meanwhile, on a thread that
 * wakes the main loop when it is done.
 */
bool configuration_has_settled(struct configuration *configuration);
/* Has the devices probed again, on that thread, if the compiler was replaced. */
void configuration_watch_compiler(struct configuration *configuration);
/* Before the engine is taken apart. */
void configuration_await_probe(struct configuration *configuration);
