/* The host's cores and caches, as hwloc knows them. */
#pragma once

#include <hwloc.h>
#include <sched.h>

#include "base/util.h"

/* NULL on failure. */
hwloc_topology_t topology_load(unsigned long flags);

static inline void topology_free(hwloc_topology_t *topology)
{
	if (*topology)
		hwloc_topology_destroy(*topology);
}

#define autotopology CLEANUP(topology_free) hwloc_topology_t

/* One CPU of each core that this process may use, of the fastest kind. None on failure. */
cpu_set_t topology_timing_cores(void);
/* Enough to push everything else out of all the caches together. */
size_t topology_eviction_bytes(void);
