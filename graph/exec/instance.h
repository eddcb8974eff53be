/* One copy of a model on its device, ready to run. Copies share nothing that is written. */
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

/* Compiles what the cache lacks, and loads weights and inputs. Inputs with no value get @seed's. */
int instance_open(struct instance *instance, struct schedule *schedule, uint64_t seed,
		  struct error *err);
void instance_free(struct instance *instance);
#define autoinstance CLEANUP(instance_free) struct instance

/* launch.c. Each returns once its work is done. */
int instance_record(struct instance *instance, struct error *err);
int instance_run(struct instance *instance, struct error *err);
/* With @guards, it fails if the step writes past the end of a buffer. */
int instance_run_step(struct instance *instance, size_t index, bool guards, struct error *err);
int instance_time_step(struct instance *instance, size_t index, double *seconds, struct error *err);
/* ERR_INPUT if some kernel has met a bad index. */
int instance_check_faults(struct instance *instance, struct error *err);

/* transfer.c. A dense copy of any tensor that is alive. */
int instance_read(struct instance *instance, const struct tensor *tensor, struct arena *arena,
		  struct array *out, struct error *err);
int instance_load_weights(struct instance *instance, struct error *err);
int instance_load_inputs(struct instance *instance, uint64_t seed, struct error *err);
