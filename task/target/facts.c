#include "task/target/facts.h"

#include "task/target/cpu.h"
#include "task/target/gpu.h"

#define NVIDIA_MAX_BLOCK_Z 64
/* Only CUDA lets a kernel ask for more. */
#define NVIDIA_PLAIN_SHARED_KIB 48

static const struct {
	const char *name;
	const char *attribute;
	const char *other_attribute; /* the smaller holds where both are given */
	int64_t assumed;
} facts[FACT_COUNT] = {
	[FACT_CORES] = { "device.cores", "num-cores", NULL, 1 },
	[FACT_VECTOR_BYTES] = { "device.vector_bytes", "vector_bytes", NULL, 16 },
	[FACT_VECTOR_REGISTERS] = { "device.vector_registers", "vector_registers", NULL, 16 },
	[FACT_L1_BYTES] = { "device.l1_bytes", "l1_cache_size_bytes", NULL, 32 << 10 },
	[FACT_L2_BYTES] = { "device.l2_bytes", "l2_cache_size_bytes", NULL, 512 << 10 },
	[FACT_L3_BYTES] = { "device.l3_bytes", "l3_cache_size_bytes", NULL, 0 },
	[FACT_GPU] = { "device.gpu", NULL, NULL, 0 },
	[FACT_COMPUTE_CAPABILITY] = { "device.compute_capability", NULL, NULL, 0 },
	[FACT_MAX_THREADS] = { "device.max_threads_per_block", "max_threads_per_block",
			       "max_num_threads", NO_LIMIT },
	[FACT_MAX_SHARED_BYTES] = { "device.max_shared_memory_per_block",
				    "max_shared_memory_per_block", NULL, NO_LIMIT },
	[FACT_MAX_BLOCK_X] = { "device.max_block_size_x", "max_block_size_x", NULL, NO_LIMIT },
	[FACT_MAX_BLOCK_Y] = { "device.max_block_size_y", "max_block_size_y", NULL, NO_LIMIT },
	[FACT_MAX_BLOCK_Z] = { "device.max_block_size_z", "max_block_size_z", NULL, NO_LIMIT },
};

const char *fact_name(enum fact fact)
{
	return facts[fact].name;
}

static int read_fact(const struct target *target, const char *attribute, int64_t *least,
		     struct error *err)
{
	const char *value = attribute ? target_attribute(target, attribute) : NULL;
	int64_t integer;

	if (!value)
		return 0;
	if (!parse_integer(value, &integer) || integer < -1 || integer > INT32_MAX)
		return fail_input(err, "-%s must be a count that fits 32 bits, not '%s'", attribute,
				  value);
	/* TVM writes 0 or -1 for what it does not know. */
	if (integer > 0)
		*least = MIN(*least, integer);
	return 0;
}

/* Of "sm_90" or "sm_90a". 0 for any other name, or for NULL. */
static long compute_capability_of(const char *name)
{
	const char *digits = name ? after_prefix(name, "sm_") : NULL;

	return digits ? strtol(digits, NULL, 10) : 0;
}

/* The kind nvptx has it as -mcpu. */
static void read_compute_capability(struct target *target)
{
	const char *arch = target_attribute(target, "arch");
	long capability = compute_capability_of(arch ? arch : target_attribute(target, "mcpu"));

	if (capability <= 0 || capability > INT32_MAX)
		return;
	target->facts[FACT_COMPUTE_CAPABILITY] = capability;
	target->known_facts |= 1U << FACT_COMPUTE_CAPABILITY;
}

static void list_fact(struct target *target, enum fact fact, int64_t value)
{
	if (value <= 0 || target->known_facts & 1U << fact)
		return;
	target->facts[fact] = value;
	target->listed_facts |= 1U << fact;
}

static void list_gpu_facts(struct target *target)
{
	const struct gpu gpu = gpu_of_model(target);
	const struct gpu_architecture *architecture = gpu.architecture;
	bool is_nvidia = gpu.vendor == GPU_NVIDIA;
	bool is_cuda = is_nvidia && gpu_vendor_of_kind(target->kind) == GPU_NVIDIA;

	if (!architecture)
		return;
	list_fact(target, FACT_MAX_THREADS, architecture->max_threads);
	list_fact(target, FACT_MAX_BLOCK_X, architecture->max_threads);
	list_fact(target, FACT_MAX_BLOCK_Y, architecture->max_threads);
	list_fact(target, FACT_MAX_BLOCK_Z,
		  is_nvidia ? NVIDIA_MAX_BLOCK_Z : architecture->max_threads);
	list_fact(target, FACT_MAX_SHARED_BYTES,
		  (is_nvidia && !is_cuda ? NVIDIA_PLAIN_SHARED_KIB : architecture->max_shared_kib)
			  << 10);
	if (is_cuda)
		list_fact(target, FACT_COMPUTE_CAPABILITY,
			  compute_capability_of(architecture->name));
	/* The drivers of the others count different units, by API and by generation. */
	if (is_nvidia && gpu.card)
		list_fact(target, FACT_CORES, gpu.card->units);
}

int target_derive_facts(struct target *target, struct error *err)
{
	struct vector_unit unit = target_vector_unit(target);

	for (size_t i = 0; i < FACT_COUNT; i++)
		target->facts[i] = facts[i].assumed;
	if (unit.bytes > 0) {
		target->facts[FACT_VECTOR_BYTES] = unit.bytes;
		target->facts[FACT_VECTOR_REGISTERS] = unit.registers;
		target->known_facts |= 1U << FACT_VECTOR_BYTES | 1U << FACT_VECTOR_REGISTERS;
	}
	target->facts[FACT_GPU] = target_has_key(target, "gpu");
	target->known_facts |= 1U << FACT_GPU;
	read_compute_capability(target);
	for (size_t i = 0; i < FACT_COUNT; i++) {
		int64_t stated = INT64_MAX;

		if (read_fact(target, facts[i].attribute, &stated, err) < 0 ||
		    read_fact(target, facts[i].other_attribute, &stated, err) < 0)
			return failure(err);
		if (stated != INT64_MAX) {
			target->facts[i] = stated;
			target->known_facts |= 1U << i;
		}
	}
	/* A real device states them all, and saves its queries the search. */
	if (!(target->known_facts & 1U << FACT_MAX_BLOCK_Z &&
	      target->known_facts & 1U << FACT_MAX_SHARED_BYTES))
		list_gpu_facts(target);
	return 0;
}
