/* AutoTVM's workloads and configs, and TopHub's packages of them. */
#pragma once

#include "base/digest.h"
#include "base/pyjson.h"
#include "task/target/target.h"

#define TOPHUB_LOCATION "https://raw.githubusercontent.com/tlc-pack/tophub/main/tophub"
#define TOPHUB_REPOSITORY "tophub"

/* [task, argument...] */
struct tvm_workload {
	struct text text; /* canonical */
	struct text task;
	struct digest family;
};

void tvm_workload_free(struct tvm_workload *workload);
/* Takes JSON, or the tuple that TVM's messages print. Start from a zeroed workload. */
int tvm_workload_parse(const char *text, struct tvm_workload *out, struct error *err);
/* From a task's name and @count arguments that follow each other. It replaces what @out held. */
int tvm_workload_set(struct tvm_workload *out, const struct py_node *task,
		     const struct py_node *arguments, size_t count, struct error *err);

/* The list of [name, type, value] in a config of either version, or NULL. */
const struct py_node *tvm_knobs(const struct py_node *config);
/* Threads per block, or 0 for a task whose launch we cannot tell from its knobs. */
double tvm_threads(const char *task, const struct py_node *config);

struct tophub_package {
	const char *name, *version;
};

/* Both give NULL if there is none. */
const struct tophub_package *tophub_find(const char *name);
const struct tophub_package *tophub_select(const struct target *target);
/* Splits "cuda_v0.10", with any directory and extension, into new strings. False for others. */
bool tophub_split_name(const char *file, char **name, char **version);
