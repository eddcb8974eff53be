#include "measure/device/topology.h"

#define ASSUMED_CACHE_BYTES ((size_t)64 << 20)

static const hwloc_obj_type_t cache_levels[] = {
	HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE,
	HWLOC_OBJ_L4CACHE, HWLOC_OBJ_L5CACHE,
};

hwloc_topology_t topology_load(unsigned long flags)
{
	autotopology topology = NULL;

	/* Its plugins are for finding GPUs, and would load their drivers. */
	setenv("HWLOC_PLUGINS_PATH", "", 1);
	if (hwloc_topology_init(&topology) < 0)
		return NULL;
	hwloc_topology_set_flags(topology, flags);
	return hwloc_topology_load(topology) < 0 ? NULL : STEAL(topology);
}

/* Where cores differ, only the fastest kind is wanted. */
static void keep_fastest_kind(hwloc_topology_t topology, hwloc_bitmap_t usable,
			      hwloc_bitmap_t spare)
{
	int kinds = hwloc_cpukinds_get_nr(topology, 0);

	if (kinds > 1 &&
	    hwloc_cpukinds_get_info(topology, (unsigned)kinds - 1, spare, NULL, NULL, NULL, 0) ==
		    0 &&
	    hwloc_bitmap_intersects(usable, spare))
		hwloc_bitmap_and(usable, usable, spare);
}

cpu_set_t topology_timing_cores(void)
{
	autotopology topology = topology_load(0);
	hwloc_bitmap_t usable = hwloc_bitmap_alloc(), spare = hwloc_bitmap_alloc();
	cpu_set_t cores;

	CPU_ZERO(&cores);
	if (topology && usable && spare &&
	    hwloc_get_cpubind(topology, usable, HWLOC_CPUBIND_PROCESS) == 0) {
		keep_fastest_kind(topology, usable, spare);
		hwloc_bitmap_singlify_per_core(topology, usable, 0);
		for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (hwloc_bitmap_isset(usable, cpu))
				CPU_SET(cpu, &cores);
	}
	hwloc_bitmap_free(usable);
	hwloc_bitmap_free(spare);
	return cores;
}

/* Twice their sum, since levels may exclude each other and none evicts strictly the oldest. */
size_t topology_eviction_bytes(void)
{
	autotopology topology = topology_load(0);
	size_t total = 0;

	for (size_t i = 0; topology && i < ARRAY_SIZE(cache_levels); i++) {
		hwloc_obj_t cache = NULL;

		while ((cache = hwloc_get_next_obj_by_type(topology, cache_levels[i], cache)))
			total += cache->attr->cache.size;
	}
	return 2 * (total > 0 ? total : ASSUMED_CACHE_BYTES);
}
