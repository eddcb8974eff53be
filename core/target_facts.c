/* What can be told of a machine from its target's attributes. */
#include <fnmatch.h>

#include "core/target_build.h"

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

/* Signs of a CPU's family, the most telling first. Zero leaves the vector unit open. */
static const struct sign {
	const char *attribute; /* NULL for a key */
	const char *pattern;
	const char *architecture;
	int vector_bytes, vector_registers;
} signs[] = {
	{ "mtriple", "aarch64*", "aarch64", 16, 32 },
	{ "mtriple", "arm64*", "aarch64", 16, 32 },
	{ "mtriple", "arm*", "arm", 16, 16 },
	{ "mtriple", "thumb*", "arm", 16, 16 },
	{ "mtriple", "i[3-6]86*", "x86", 16, 8 },
	{ "mtriple", "riscv64*", "riscv64", 0, 0 },
	{ "mtriple", "p*pc64*", "ppc64", 16, 32 },
	{ "mtriple", "s390x*", "s390x", 16, 32 },
	{ "mcpu", "cortex-@(m*|r*|a[5789]|a1[257])", "arm", 16, 16 },
	{ "mcpu", "@(cortex-|neoverse-|apple-)*", "aarch64", 16, 32 },
	{ "mattr", "*+avx512f*", "x86_64", 64, 32 },
	{ "mcpu", "@(*avx512|x86-64-v4|cascadelake|cooperlake|icelake*|*rapids|znver[4-9])",
	  "x86_64", 64, 32 },
	{ NULL, "avx512", "x86_64", 64, 32 },
	{ "mattr", "*+avx*", "x86_64", 32, 16 },
	{ "mcpu", "@(*avx*|x86-64-v3|haswell|broadwell|skylake|alderlake|znver[1-3])", "x86_64", 32,
	  16 },
	{ NULL, "avx2", "x86_64", 32, 16 },
	{ "mtriple", "@(x86_64|amd64)*", "x86_64", 0, 0 },
	{ NULL, "x86_64", "x86_64", 0, 0 },
	{ NULL, "x86", "x86_64", 0, 0 },
	{ NULL, "arm_cpu", "aarch64", 0, 0 },
	{ "mattr", "*+@(vfp|thumb)*", "arm", 0, 0 },
	{ "mattr", "*+@(neon|sve|dotprod|i8mm)*", "aarch64", 0, 0 },
	{ "mattr", "*+@(sse|ssse3)*", "x86_64", 0, 0 },
};

const char *fact_name(enum fact fact)
{
	return facts[fact].name;
}

static const struct sign *find_sign(const struct target *target)
{
	if (!streq(target->kind, "llvm") && !streq(target->kind, "c"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		const struct sign *sign = &signs[i];
		const char *value =
			sign->attribute ? target_attribute(target, sign->attribute) : NULL;

		if (value ? fnmatch(sign->pattern, value, FNM_EXTMATCH) == 0
			  : !sign->attribute && target_has_key(target, sign->pattern))
			return sign;
	}
	return NULL;
}

const char *target_derive_architecture(const struct target *target)
{
	const struct sign *sign = find_sign(target);

	return sign ? sign->architecture : NULL;
}

/* As in TVM, a feature such as +neon adds no key. */
bool target_implies_arm_keys(const struct target *target)
{
	const struct sign *sign = find_sign(target);

	return sign && sign->attribute && !streq(sign->attribute, "mattr") &&
	       (streq(sign->architecture, "aarch64") || streq(sign->architecture, "arm"));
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

/* From -arch=sm_90, or sm_90a. */
static void read_compute_capability(struct target *target)
{
	const char *arch = target_attribute(target, "arch");
	const char *digits = arch ? after_prefix(arch, "sm_") : NULL;
	long capability = digits ? strtol(digits, NULL, 10) : 0;

	if (capability <= 0 || capability > INT32_MAX)
		return;
	target->facts[FACT_COMPUTE_CAPABILITY] = capability;
	target->known_facts |= 1U << FACT_COMPUTE_CAPABILITY;
}

int target_derive_facts(struct target *target, struct error *err)
{
	const struct sign *sign = find_sign(target);

	for (size_t i = 0; i < FACT_COUNT; i++)
		target->facts[i] = facts[i].assumed;
	if (sign && sign->vector_bytes) {
		target->facts[FACT_VECTOR_BYTES] = sign->vector_bytes;
		target->facts[FACT_VECTOR_REGISTERS] = sign->vector_registers;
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
	return 0;
}

bool target_borrow_facts(struct target *target, const struct target *other)
{
	bool changed = false;

	for (size_t i = 0; i < FACT_COUNT; i++) {
		if (!(target->known_facts & 1U << i) && target->facts[i] != other->facts[i]) {
			target->facts[i] = other->facts[i];
			changed = true;
		}
	}
	return changed;
}
