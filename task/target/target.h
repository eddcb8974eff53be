/* A device, described as TVM describes one: kind, keys, device, model and attributes. */
#pragma once

#include "expr/value.h"

#define TARGET_MAX_BYTES 8192
#define TARGET_MAX_KEYS 16
#define TARGET_MAX_ATTRIBUTES 64
#define UNKNOWN_MODEL "unknown"

/* What expressions know of a device, as device.NAME. */
enum fact {
	FACT_CORES,
	FACT_VECTOR_BYTES,
	FACT_VECTOR_REGISTERS,
	FACT_L1_BYTES,
	FACT_L2_BYTES,
	FACT_L3_BYTES,
	FACT_GPU,
	FACT_COMPUTE_CAPABILITY,
	FACT_MAX_THREADS,
	FACT_MAX_SHARED_BYTES,
	FACT_MAX_BLOCK_X,
	FACT_MAX_BLOCK_Y,
	FACT_MAX_BLOCK_Z,
	FACT_COUNT,
};

/* A limit that a target does not state. */
#define NO_LIMIT INT32_MAX

struct attribute {
	const char *name;
	const char *value;
};

struct target {
	struct arena arena;
	const char *text; /* one canonical spelling, which parses back to the same */
	const char *kind;
	const char *device; /* or NULL */
	const char *model;
	const char *architecture; /* of a CPU, such as "x86_64"; NULL if the target does not tell */
	const char *keys[TARGET_MAX_KEYS]; /* from specific to general */
	size_t key_count;
	struct attribute attributes[TARGET_MAX_ATTRIBUTES]; /* by name */
	size_t attribute_count;
	int64_t facts[FACT_COUNT];
	unsigned known_facts;  /* a bit for each that the target itself tells */
	unsigned listed_facts; /* and for each other that the table of GPUs has for its model */
};

json_t *target_to_json(const struct target *target);
void target_free(struct target *target);
DEFINE_CLEANUP(struct target, target_free)
#define autotarget CLEANUP(target_freep) struct target

/* NULL if the target lacks it. */
const char *target_attribute(const struct target *target, const char *name);
bool target_has_key(const struct target *target, const char *key);
/* Adds @name as a model's name: lower case, with a dash for each run of other characters. */
void text_add_model(struct text *text, const char *name);
