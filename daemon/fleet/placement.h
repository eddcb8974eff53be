/* Where a new job runs: on a device of this host, or on one of the fleet's. */
#pragma once

#include "base/json.h"
#include "daemon/engine/engine.h"
#include "daemon/fleet/selector.h"

struct demand {
	struct selector selector; /* a target or a device */
	bool spreads;		  /* any device with the same setup as this host's will do */
	bool waits;		  /* for a host, if there is none yet */
	bool may_leave;		  /* this host, which must be in a fleet */
};

struct placement {
	const struct device *home; /* this host's device for it, or NULL */
	json_t *route;		   /* its status's "fleet" if it is sent out, or else NULL */
	struct target *target;	   /* of the fleet's device, if one is known and there is no home */
};

/* Start from a zeroed one. The route and the target are the caller's, even after an error. */
int placement_choose(struct engine *engine, const struct demand *demand, struct placement *out,
		     struct error *err);
/* How many devices of other hosts a job for @device spreads over. */
size_t placement_count_peers(struct engine *engine, const struct device *device);
