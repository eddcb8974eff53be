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

/* One thread of each of the last cores: the first ones tend to serve the interrupts. */
void topology_pin(size_t threads)
{
	autotopology topology = topology_load(0);
	hwloc_bitmap_t usable = hwloc_bitmap_alloc(), chosen = hwloc_bitmap_alloc();

	if (topology && usable && chosen &&
	    hwloc_get_cpubind(topology, usable, HWLOC_CPUBIND_PROCESS) == 0) {
		keep_fastest_kind(topology, usable, chosen);
		hwloc_bitmap_singlify_per_core(topology, usable, 0);
		while ((size_t)hwloc_bitmap_weight(usable) > threads)
			hwloc_bitmap_clr(usable, (unsigned)hwloc_bitmap_first(usable));
		if ((size_t)hwloc_bitmap_weight(usable) == threads)
			hwloc_set_cpubind(topology, usable, HWLOC_CPUBIND_PROCESS);
	}
	hwloc_bitmap_free(usable);
	hwloc_bitmap_free(chosen);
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
