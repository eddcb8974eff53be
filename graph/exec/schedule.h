/* A planned graph as a list of launches, with every address worked out. No device is involved. */
#pragma once

#include "base/hash_table.h"
#include "graph/exec/binaries.h"
#include "graph/exec/layers.h"
#include "measure/candidate/plan.h"

enum memory_region {
	REGION_ARENA,	/* the graph's, and after it scratch space and flags */
	REGION_WEIGHTS, /* read-only once it is loaded */
	REGION_FILE,	/* a constant that is used where it lies */
	REGION_NONE,	/* weights that are packed once have memory only while that lasts */
};

/* What an operand points at: @skipped bytes into a buffer of its region. */
struct binding {
	enum memory_region region;
	size_t address, bytes, skipped;
	const void *data; /* in a file */
	bool is_written;
};

struct step {
	const struct node *node;
	size_t binary;
	const struct call *calls; /* they share their operands, and each of those has a binding */
	size_t call_count;	  /* 0 for a function on the host, which has no binary either */
	struct binding *bindings;

	/* If the task prepares an input: in every run, unless that is constant. */
	const struct call *packing;
	const struct tensor *packed_input;
	struct binding unpacked, packed;
	const struct binding *fault; /* not 0 after a bad index; NULL if the step has none */
};

struct resident_constant {
	const struct tensor *tensor; /* NULL for an id that is none, or that no kernel reads */
	size_t address;
};

/* Start from a zeroed one. */
struct schedule {
	struct arena arena;
	const struct graph *graph;
	struct runtime *runtime;
	bool maps_weights;

	struct step *steps;
	size_t step_count;
	struct binaries binaries;
	struct hash_table kernels; /* by key: which of those it is */
	struct plan *plans;	   /* for each layer */
	size_t plan_count;
	struct hash_table bodies; /* of generated kernels, by name */
	json_t *options;	  /* for compiling those */

	struct resident_constant *constants; /* by id */
	size_t arena_bytes, weight_bytes;
};

/* Every layer must have its config. All arguments must outlive the schedule. */
int schedule_make(struct schedule *schedule, const struct graph *graph, const struct layers *layers,
		  struct runtime *runtime, bool maps_weights, struct error *err);
void schedule_free(struct schedule *schedule);
#define autoschedule CLEANUP(schedule_free) struct schedule

static inline bool step_packs_once(const struct step *step)
{
	return step->packing && step->packed_input->role == CONSTANT;
}
