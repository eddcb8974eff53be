/* Combines the elements along some axes: all of them, or for each element those up to it. */
#include <math.h>

#include "graph/ops/map.h"
#include "graph/ops/runs.h"

/* What changes nothing when it is combined with another. Its data is @bits. */
static struct array identity_of(const struct function *combine, const struct dtype *type,
				uint64_t *bits)
{
	*bits = 0;
	if (combine == &fn_add || combine == &fn_mul)
		store_integer(type, bits, 0, combine == &fn_mul);
	else if (is_real(type))
		store_real(type, bits, 0, combine == &fn_min ? INFINITY : -INFINITY);
	else
		store_integer(type, bits, 0, integer_extreme(type, combine == &fn_min));
	return (struct array){ .type = type, .data = bits };
}

/* A mean of integers does not wrap around. */
static const struct dtype *total_type(const struct node *node)
{
	const struct reduction_params *params = node->params;
	const struct dtype *type = node->inputs[0]->array.type;

	return params->averages && !is_real(type) ? INT64 : type;
}

static int64_t divisor_of(const struct node *node)
{
	const struct reduction_params *params = node->params;
	const struct array *x = &node->inputs[0]->array;
	int64_t length = 1;

	for (size_t axis = 0; params->averages && axis < x->extent.rank; axis++)
		length *= params->axes >> axis & 1 ? x->extent.dims[axis] : 1;
	return is_real(x->type) ? length : MAX(length, 1);
}

static void combine_run(const struct node *node, const struct array *x,
			const struct element_run *run, void *const *outputs)
{
	const struct reduction_params *params = node->params;
	const struct dtype *type = is_real(x->type) ? FLOAT64 : total_type(node);
	uint64_t bits;
	const struct array identity = identity_of(params->combine, type, &bits);
	struct scalar pair[2] = { scalar_at(&identity, 0) };

	for (int64_t i = 0; i < run->length; i++) {
		pair[1] = scalar_at(x, run_index(run, x, i));
		if (node_input(node, 1))
			pair[1].real -= run_element(run, &x[1], i);
		if (params->squares)
			pair[1].real *= pair[1].real;
		pair[0] = function_value(params->combine, type, pair);
		if (node->op == &scan_op)
			scalar_store(x->type, outputs[0], run_index(run, x, i), pair[0]);
	}
	if (node->op == &scan_op)
		return;
	if (is_real(type))
		pair[0].real /= (double)divisor_of(node);
	else
		pair[0].integer /= divisor_of(node);
	scalar_store(x->type, outputs[0], run->number, pair[0]);
}

static void evaluate_combination(const struct node *node, const struct array *inputs,
				 void *const *outputs)
{
	runs_evaluate(node, inputs, outputs, combine_run);
}

static void start_kernel(const struct node *node, struct kernel *kernel, const char *body)
{
	const struct reduction_params *params = node->params;
	uint64_t bits;
	const struct array identity = identity_of(params->combine, total_type(node), &bits);

	kernel_start_runs(kernel, body, node, (const char *[]){ "x", "centre" }, 0.25);
	kernel_define_function(kernel, "COMBINE", 2, params->combine, identity.type);
	kernel_define(kernel, "IDENTITY %s", literal_of_array(&identity).string);
}

static void emit_reduce(const struct node *node, struct kernel *kernel)
{
	const struct tensor *x = node->inputs[0];
	size_t axes[MAX_RANK];
	size_t count = axes_in_memory_order(&x->array.extent, &x->layout.strides, axes);

	start_kernel(node, kernel, "reduce.h");
	/* Vectors go across the runs if that is how memory lies, and otherwise along each. */
	if (count > 0 && axes[count - 1] == kernel_column_axis(kernel))
		kernel->lanes = SUM_LANES;
	kernel_define(kernel, "TOTAL_TYPE %s", total_type(node)->device_type);
	kernel_define(kernel, "SQUARES %d",
		      ((const struct reduction_params *)node->params)->squares);
	kernel_define_size(kernel, divisor_of(node), "DIVISOR");
}

static void emit_scan(const struct node *node, struct kernel *kernel)
{
	start_kernel(node, kernel, "scan.h");
}

static enum rounding rounding_of(const struct node *node)
{
	const struct reduction_params *params = node->params;

	return params->combine == &fn_add ? ROUNDS_A_SUM : PASSES_CHANGE_ON;
}

const struct op reduce_op = {
	.name = "Reduce",
	.params_size = sizeof(struct reduction_params),
	.evaluate = evaluate_combination,
	.emit = emit_reduce,
	.is_pure = true,
	.keeps_axes = true,
	.is_sound = node_keeps_type,
	.rounding = rounding_of,
};

const struct op scan_op = {
	.name = "Scan",
	.params_size = sizeof(struct reduction_params),
	.evaluate = evaluate_combination,
	.emit = emit_scan,
	.is_pure = true,
	.keeps_axes = true,
	.is_sound = node_keeps_shape,
};
