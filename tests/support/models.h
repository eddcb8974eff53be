/* Models in the notation of tests/support/notation.h. Results live until the test ends. */
#pragma once

#include "tests/support/harness.h"
#include "tests/support/simulation.h"

/* Also has the test use the cache of kernels that all tests share. */
int sandbox_enter_with_kernels(void **state);
#define MODEL_TEST(function) \
	cmocka_unit_test_setup_teardown(function, sandbox_enter_with_kernels, sandbox_leave)

/* Skips the test unless `autotune run --device opencl` can run. */
void need_pocl(void);

extern const struct pass_options host_options;

/* To m.onnx. */
void write_model(const char *notation);
/* Fills a zeroed graph, with seeded inputs and the shapes inferred. */
int model_read(const char *notation, struct graph *graph, struct error *err);
/* The same, after the passes before @end. */
struct graph *model_before(const char *notation, enum pass_id end);
struct tensor *tensor_named(const struct graph *graph, const char *name);

/* What a model gives when no pass has touched it. */
struct truth {
	const char *notation;
	struct graph graph;
	double tolerance; /* for floats, from the largest that any node gives */
};

void truth_find(struct truth *truth, const char *notation);
/* Fails the test, showing the model and @how it ran, unless @outputs are those of @truth. */
void truth_check(const struct truth *truth, const struct array *outputs, const char *how);
const struct truth *truth_of(const char *notation);

struct optimised {
	struct graph *graph;
	struct pass_result results[PASS_COUNT];
	const char *types; /* of the nodes that are left, such as "Conv+Relu Concat" */
};

/* Applies all passes that are not @disabled, and checks a simulated run against the truth. */
struct optimised optimise(const char *notation, unsigned disabled);
int64_t figure_of(const struct optimised *optimised, enum pass_id pass, const char *name);

/*
 * Runs the command on the truth's inputs, has it write the outputs to @dir, and checks them.
 * Returns its report.
 */
json_t *run_against(const struct truth *truth, const char *dir, const char *options);
