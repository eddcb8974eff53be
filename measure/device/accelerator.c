#include "measure/device/accelerator.h"

#include <inttypes.h>

#include "measure/device/topology.h"

/*
 * GPU drivers report an inner cache level as the last: 16 KB on cards with 128 MB. The real one has
 * so far been under 1/128 of the memory, and at most 256 MB.
 */
#define MEMORY_PER_CACHE_BYTE 128
#define LARGEST_GPU_CACHE ((uint64_t)256 << 20)
#define FLUSH_GRAIN ((size_t)1 << 20)

/* TopHub's names for families of GPUs. */
static const char *family_of(const struct accelerator *a)
{
	if (strcasestr(a->name, "mali") || strcasestr(a->name, "immortalis"))
		return "mali";
	if (strcasestr(a->name, "adreno"))
		return "adreno";
	return a->is_gpu && !a->uses_host_cores && strcasestr(a->vendor, "intel") ? "intel_graphics"
										  : NULL;
}

static void add_fact(struct text *target, const char *attribute, uint64_t value)
{
	if (value > 0)
		text_printf(target, " -%s=%" PRIu64, attribute, MIN(value, INT32_MAX));
}

static void add_target(struct text *target, const struct accelerator *a, const char *model)
{
	const char *family = family_of(a);

	text_printf(target, "%s -model=%s", a->backend, model);
	if (family)
		text_printf(target, " -device=%s", family);
	else if (!a->is_gpu)
		text_printf(target, " -keys=%s%s", a->backend, a->uses_host_cores ? ",cpu" : "");
	if (a->architecture)
		text_printf(target, " -arch=%s", a->architecture);
	add_fact(target, "num-cores", a->compute_units);
	add_fact(target, "vector_bytes", a->vector_bytes);
	add_fact(target, "max_threads_per_block", a->max_threads);
	add_fact(target, "max_block_size_x", a->max_block_sizes[0]);
	add_fact(target, "max_block_size_y", a->max_block_sizes[1]);
	add_fact(target, "max_block_size_z", a->max_block_sizes[2]);
	add_fact(target, "max_shared_memory_per_block", a->max_shared_bytes);
}

static ssize_t position_of(const json_t *devices, const char *id)
{
	for (size_t i = 0; i < json_array_size(devices); i++)
		if (streq(json_get_string(json_array_get(devices, i), "id"), id))
			return (ssize_t)i;
	return -1;
}

int accelerator_find(const json_t *devices, const struct device *device, struct error *err)
{
	ssize_t position = position_of(devices, device->id);

	return position < 0 ? fail(err, ERR_FAILED, "the device %s has gone", device->id)
			    : (int)position;
}

/* Only devices that the driver cannot tell apart are numbered, and either then serves as well. */
static void add_id(struct text *id, const struct accelerator *a, const char *model,
		   const json_t *devices)
{
	const char *parts[] = { a->platform, a->address };
	size_t length;

	text_printf(id, "%s:%s", a->backend, model);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (parts[i]) {
			text_add(id, ".");
			text_add_model(id, parts[i]);
		}
	}
	length = id->length;
	for (int number = 2; position_of(devices, id->data) >= 0; number++) {
		id->length = length;
		text_printf(id, ".%d", number);
	}
}

void accelerator_describe(const struct accelerator *a, json_t *devices)
{
	autofree char *alias = format_string("%s:%zu", a->backend, json_array_size(devices));
	autotext model = { 0 };
	autotext target = { 0 };
	autotext id = { 0 };

	text_add_model(&model, a->name);
	text_add(&model, model.length > 0 ? "" : "generic");
	add_target(&target, a, text_string(&model));
	add_id(&id, a, text_string(&model), devices);
	json_array_append_new(
		devices, json_pack("{s:s, s:s, s:s, s:o, s:s, s:o, s:o, s:s, s:b, s:I, s:I, s:I}",
				   "id", id.data, "alias", alias, "backend", a->backend, "name",
				   json_text(a->name), "target", target.data, "compiler",
				   json_text(a->compiler), "driver", json_text(a->driver), "flush",
				   a->has_no_cache ? "none" : "evict", "uses_host_cores",
				   a->uses_host_cores, "memory_bytes", (json_int_t)a->memory_bytes,
				   "max_buffer_bytes", (json_int_t)a->max_buffer_bytes,
				   "cache_bytes", (json_int_t)a->cache_bytes));
}

size_t accelerator_flush_bytes(const struct device *device)
{
	uint64_t memory = (uint64_t)json_get_integer(device->json, "memory_bytes");
	uint64_t largest = (uint64_t)json_get_integer(device->json, "max_buffer_bytes");
	uint64_t reported = (uint64_t)json_get_integer(device->json, "cache_bytes");
	uint64_t suspected = device->uses_host_cores
				     ? topology_eviction_bytes()
				     : 2 * MIN(memory / MEMORY_PER_CACHE_BYTE, LARGEST_GPU_CACHE);

	if (streq(device->flush, "none"))
		return 0;
	return MIN(roundup(MAX(2 * reported, suspected), FLUSH_GRAIN),
		   largest / FLUSH_GRAIN * FLUSH_GRAIN);
}

int accelerator_check_launch(const struct device *device, const struct launch *launch,
			     size_t kernel_max_threads, size_t kernel_shared_bytes,
			     struct error *err)
{
	int64_t shared_limit = device->target->facts[FACT_MAX_SHARED_BYTES];
	size_t threads = 1;

	for (size_t i = 0; i < launch->dims && launch->local[i] > 0; i++)
		threads *= launch->local[i];
	if (threads > kernel_max_threads)
		return fail(err, ERR_CANDIDATE,
			    "%s: it needs %zu threads per block, and as compiled the limit is %zu",
			    launch->entry, threads, kernel_max_threads);
	if (kernel_shared_bytes > (size_t)shared_limit)
		return fail(err, ERR_CANDIDATE,
			    "%s: it needs %zu bytes of shared memory, and the limit is %" PRId64,
			    launch->entry, kernel_shared_bytes, shared_limit);
	return 0;
}
