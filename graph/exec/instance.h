/* One copy of a model on its device. Copies share nothing that is written. */
#pragma once

#include "graph/exec/schedule.h"

/* A step's calls, with this copy's memory for their operands. */
struct bound_step {
	struct call *calls, packing;
};

struct view {
	struct binding binding;
	struct memory *memory;
};

/* Start from a zeroed one. */
struct instance {
	struct arena arena;
	struct schedule *schedule;
	const struct backend *backend;
	struct context *context;
	struct program **programs; /* for each binary */
	struct memory *memories[REGION_FILE];
	struct view *views;
	size_t view_count, view_capacity;
	struct bound_step *steps;
	bool has_run;
	bool is_recorded; /* its runs then replay that */
};

/* Compiles what the cache lacks, and sets up the memory. instance_load() comes next. */
int instance_open(struct instance *instance, struct schedule *schedule, struct error *err);
void instance_free(struct instance *instance);
#define autoinstance CLEANUP(instance_free) struct instance
