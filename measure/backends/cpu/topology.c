/* What hwloc knows of the CPU. */
#include <hwloc.h>

#include "base/isa.h"
#include "measure/backends/cpu/cpu.h"
#include "measure/backends/cpu/flush.h"
#include "task/toolchain/compiler.h"

#define ASSUMED_CACHE_BYTES ((size_t)64 << 20)

static const hwloc_obj_type_t cache_levels[] = {
	HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE,
	HWLOC_OBJ_L4CACHE, HWLOC_OBJ_L5CACHE,
};

static void unload(hwloc_topology_t *topology)
{
	if (*topology)
		hwloc_topology_destroy(*topology);
}

#define autotopology CLEANUP(unload) hwloc_topology_t

/* NULL on failure. */
static hwloc_topology_t load(unsigned long flags)
{
	autotopology topology = NULL;

	/* Its plugins are for finding GPUs, and would load their drivers. */
	setenv("HWLOC_PLUGINS_PATH", "", 1);
	if (hwloc_topology_init(&topology) < 0)
		return NULL;
	hwloc_topology_set_flags(topology, flags);
	return hwloc_topology_load(topology) < 0 ? NULL : STEAL(topology);
}

static const char *package_info(hwloc_topology_t topology, const char *name)
{
	hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
	const char *info =
		hwloc_obj_get_info_by_name(package ? package : hwloc_get_root_obj(topology), name);

	return info ? info : "";
}

/* Hypervisors give whole generations one name, such as "AMD EPYC", so the numbers belong to it. */
static void add_model(struct text *target, hwloc_topology_t topology)
{
	static const char *const parts[] = { "CPUModel", "CPUFamilyNumber", "CPUModelNumber",
					     "CPUImplementer", "CPUPart" };
	autotext words = { 0 };
	autotext model = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		text_printf(&words, "%s ", package_info(topology, parts[i]));
	text_add_model(&model, text_string(&words));
	text_printf(target, " -model=%s", model.length > 0 ? model.data : "generic");
	target->failed |= words.failed || model.failed;
}

static void add_sizes(struct text *target, hwloc_topology_t topology)
{
	text_printf(target, " -num-cores=%d",
		    MAX(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE), 1));
	for (size_t level = 1; level <= 3; level++) {
		hwloc_obj_t cache = hwloc_get_obj_by_type(topology, cache_levels[level - 1], 0);

		if (cache && cache->attr->cache.size > 0)
			text_printf(target, " -l%zu_cache_size_bytes=%zu", level,
				    (size_t)MIN(cache->attr->cache.size, INT32_MAX));
	}
}

int cpu_describe(const char *host_compiler, json_t *devices, struct error *err)
{
	/* All of the machine, so that its target is the same inside a cpuset and outside. */
	autotopology topology = load(HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
	autotext target = { 0 };
	autotext compiler = { 0 };
	autotext name = { 0 };

	if (!topology)
		return fail_errno(err, "cannot read the CPU's topology");
	text_add_host_isa(&target);
	add_model(&target, topology);
	add_sizes(&target, topology);
	text_add_compiler_version(&compiler, host_compiler);
	text_add(&name, package_info(topology, "CPUModel"));
	if (target.failed || compiler.failed || name.failed)
		return fail_memory(err);
	return json_push(devices,
			 json_pack("{s:s, s:s, s:s, s:o, s:s, s:o, s:s, s:s, s:b}", "id",
				   CPU_DEVICE, "alias", "cpu:0", "backend", "cpu", "name",
				   json_text(name.length > 0 ? name.data : "CPU"), "target",
				   target.data, "compiler", json_text(text_string(&compiler)),
				   "driver", "", "flush", flush_method(), "uses_host_cores", true),
			 err);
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
void cpu_pin(size_t threads)
{
	autotopology topology = load(0);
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
size_t cpu_eviction_bytes(void)
{
	autotopology topology = load(0);
	size_t total = 0;

	for (size_t i = 0; topology && i < ARRAY_SIZE(cache_levels); i++) {
		hwloc_obj_t cache = NULL;

		while ((cache = hwloc_get_next_obj_by_type(topology, cache_levels[i], cache)))
			total += cache->attr->cache.size;
	}
	return 2 * (total > 0 ? total : ASSUMED_CACHE_BYTES);
}
