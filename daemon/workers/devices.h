/* The host's devices, as workers last described them. A device stays valid until devices_free(). */
#pragma once

#include "daemon/engine/settings.h"
#include "task/device.h"

struct devices;

struct devices *devices_new(const struct settings *_Atomic *settings);
void devices_free(struct devices *devices);

/* Asks again, as a compiler or driver may have changed. Meanwhile the old answer serves. */
int devices_probe(struct devices *devices, const char *backend, struct error *err);

/*
 * @name is an id, an alias, or a back end for its first device. This probes only a back end that
 * has never been probed. ERR_NOT_FOUND says why there is no such device.
 */
int devices_find(struct devices *devices, const char *name, const struct device **out,
		 struct error *err);
/* A device of the target's model, or NULL. */
const struct device *devices_find_model(struct devices *devices, const struct target *target);
/* True from when the C compiler's file changes until the next probe. */
bool devices_compiler_has_changed(const struct devices *devices);
/* Rises with each probe, since new settings may choose anew among the same devices. */
uint64_t devices_version(const struct devices *devices);
/* False if the settings keep jobs off it. */
bool devices_offers(const struct devices *devices, const struct device *device);
/* Of the back ends that have been probed, so it never waits. Returns the count. */
size_t devices_list_offered(struct devices *devices, const struct device **out, size_t capacity);
/* {"devices": [...], "unavailable": {BACKEND: REASON}} */
int devices_to_json(struct devices *devices, json_t **out, struct error *err);
