/* The daemon's side of confining workers: what it tells them, and what it tells people. */
#pragma once

#include "base/json.h"
#include "daemon/engine/settings.h"

/* A sentence on what jobs can do that they should not, or NULL if they are wholly confined. */
const char *confinement_gap(const struct settings *settings);
/* Fails if the settings require what the kernel cannot do. */
int confinement_check(const struct settings *settings, struct error *err);
/* Fails for the code of anyone but an admin, if there is a gap that the settings did not choose. */
int confinement_check_owner(const struct settings *settings, uint32_t owner, struct error *err);

/* A hash of the settings by which a config might fail; 0 for the defaults. */
uint32_t confinement_hash(const struct settings *settings);

/* A new list of what a worker in @scratch must not read, wherever it lies. */
json_t *confinement_hidden_paths(const struct settings *settings, const char *store,
				 const char *scratch);
/* The variables of ours that toolchains and drivers read. Free the array alone. */
const char **confinement_environment(void);
