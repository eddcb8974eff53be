/* The positions of the largest or the smallest elements along an axis. NaN is the largest. */
#include <math.h>

#include "base/memory.h"
#include "graph/ops/runs.h"

struct contest {
	const struct reduction_params *params;
	const struct array *x;
	const struct element_run *run;
};

static bool is_larger(struct scalar a, struct scalar b)
{
	return scalar_is_less(b, a) || (isnan(a.real) && !isnan(b.real));
}

static int better_first(const void *left, const void *right, void *context)
{
	const struct contest *contest = context;
	int64_t i = *(const int64_t *)left, j = *(const int64_t *)right;
	struct scalar a = scalar_at(contest->x, run_index(contest->run, contest->x, i));
	struct scalar b = scalar_at(contest->x, run_index(contest->run, contest->x, j));

	if (is_larger(a, b) || is_larger(b, a))
		return is_larger(a, b) != contest->params->wants_smallest ? -1 : 1;
	return (i < j) != contest->params->last_wins ? -1 : 1;
}

static int64_t kept_count(const struct node *node)
{
	const struct reduction_params *params = node->params;

	return node->outputs[0]->array.extent.dims[__builtin_ctz(params->axes)];
}

static void rank_run(const struct node *node, const struct array *x, const struct element_run *run,
		     void *const *outputs)
{
	autofree int64_t *order = xcalloc((size_t)run->length, sizeof(*order));

	for (int64_t i = 0; i < run->length; i++)
		order[i] = i;
	qsort_r(order, (size_t)run->length, sizeof(*order), better_first,
		&(struct contest){ node->params, x, run });
	for (int64_t i = 0; i < kept_count(node); i++)
		store_integer(INT64, outputs[0], run_index(run, &node->outputs[0]->array, i),
			      order[i]);
}

static void evaluate_top(const struct node *node, const struct array *inputs, void *const *outputs)
{
	runs_evaluate(node, inputs, outputs, rank_run);
}

static void emit_top(const struct node *node, struct kernel *kernel)
{
	const struct reduction_params *params = node->params;

	kernel_start_runs(kernel, "top.h", node, (const char *[]){ "x" }, 3);
	kernel_define_size(kernel, kept_count(node), "KEPT");
	kernel_define(kernel, "WANTS_SMALLEST %d", params->wants_smallest);
	kernel_define(kernel, "LAST_WINS %d", params->last_wins);
}

const struct op top_op = {
	.name = "Top",
	.params_size = sizeof(struct reduction_params),
	.evaluate = evaluate_top,
	.emit = emit_top,
	.is_pure = true,
	.rounding = always_jumps,
};
