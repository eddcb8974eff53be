/* One `autotune run` or `autotune compile`, and the stages that it goes through. */
#pragma once

#include "graph/exec/launch.h"
#include "graph/exec/transfer.h"
#include "graph/passes/pass.h"
#include "graph/run/options.h"

struct run {
	struct invocation *invocation;
	struct run_options options;
	json_t *report; /* what --json prints */

	struct graph graph;
	struct array *expected; /* for each output; no data where there is nothing to compare */
	struct runtime runtime;
	struct target *target; /* if the configs are for another machine */
	struct layers layers;
	struct schedule schedule;
	struct instance *copies;
	size_t failed_checks;
};

void run_free(struct run *run);
/* Once the device and any target are known. */
struct pass_options run_pass_options(const struct run *run);

static inline const char *given(const struct run *run, enum run_option option)
{
	return run_option(run->invocation, option);
}

/* inputs.c. Gives each input its shape, and those that the user gave their values. */
int run_bind_inputs(struct run *run, struct error *err);
/* Only the shapes, from words as --shape takes them. */
int graph_bind_shapes(struct graph *graph, const char *words, struct error *err);
/* What follows the name, if @word is "@name=..." or "@name:...". Else NULL. */
const char *value_after_name(const char *word, const char *name);

/* outputs.c */
double run_tolerance(const struct run *run, const struct dtype *type);
int run_read_expected(struct run *run, struct error *err);
/* Prints, dumps and compares them. */
int run_finish_outputs(struct run *run, struct error *err);
/* The error in @err is a warning under --disable-assert-throw, and is otherwise returned. */
int run_fail_check(struct run *run, struct error *err);

/* choose.c. Gives each layer its config: from the lock file, the store or the task's default. */
int run_choose_configs(struct run *run, struct error *err);
/* After tuning, the same for the layers that are not locked. */
int run_choose_again(struct run *run, struct error *err);
int run_update_lock(struct run *run, struct error *err);
int run_take_default(const struct run *run, struct layer *layer, struct error *err);
/* Later runs on this machine pass over a config that has lost. */
void run_remember_verdict(const struct layer *layer);
/* Which configs a layer may use. */
struct filter run_filter(const struct run *run, const struct layer *layer);
/* The compiler that the user chose for the layers, which a daemon must then use too; or NULL. */
const char *run_named_compiler(const struct run *run);
/* tune.c */
int run_tune(struct run *run, struct error *err);
/* confirm.c. Adds the gain of the whole model to @tuning. */
int run_confirm(struct run *run, json_t *tuning, struct error *err);

/* inspect.c. Whether the first run has anything to look at, and that run, node by node. */
bool run_needs_inspection(const struct run *run);
bool run_looks_at_values(const struct run *run);
int run_inspect(struct run *run, struct error *err);

/* timing.c and profile.c */
int run_time(struct run *run, struct error *err);
int run_profile(struct run *run, struct error *err);
