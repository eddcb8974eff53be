#include "measure/backends/cpu/describe.h"

#include "measure/backends/cpu/flush.h"
#include "measure/device/topology.h"
#include "task/target/host.h"
#include "task/toolchain/compiler.h"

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
}

static void add_sizes(struct text *target, hwloc_topology_t topology)
{
	static const hwloc_obj_type_t cache_levels[] = { HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE,
							 HWLOC_OBJ_L3CACHE };

	text_printf(target, " -num-cores=%d",
		    MAX(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE), 1));
	for (size_t level = 1; level <= ARRAY_SIZE(cache_levels); level++) {
		hwloc_obj_t cache = hwloc_get_obj_by_type(topology, cache_levels[level - 1], 0);

		if (cache && cache->attr->cache.size > 0)
			text_printf(target, " -l%zu_cache_size_bytes=%zu", level,
				    (size_t)MIN(cache->attr->cache.size, INT32_MAX));
	}
}

int cpu_describe(const char *host_compiler, json_t *devices, struct error *err)
{
	/* All of the host, so that its target is the same inside a cpuset and outside. */
	autotopology topology = topology_load(HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
	autotext target = { 0 };
	autotext compiler = { 0 };
	const char *name;

	if (!topology)
		return fail_errno(err, "cannot read the CPU's topology");
	text_add_host_isa(&target);
	add_model(&target, topology);
	add_sizes(&target, topology);
	text_add_compiler_version(&compiler, host_compiler);
	name = package_info(topology, "CPUModel");
	json_array_append_new(devices,
			      json_pack("{s:s, s:s, s:s, s:o, s:s, s:o, s:s, s:s, s:b}", "id",
					CPU_DEVICE, "alias", "cpu:0", "backend", "cpu", "name",
					json_text(*name ? name : "CPU"), "target", target.data,
					"compiler", json_text(text_string(&compiler)), "driver", "",
					"flush", flush_method(), "uses_host_cores", true));
	return 0;
}
