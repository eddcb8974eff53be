#include "graph/operators/lowering.h"

#define MANY SIZE_MAX
/* Before opset 7, broadcasting had to be asked for. */
#define BINARY " axis broadcast"
#define WINDOW " auto_pad dilations kernel_shape pads strides"

static const struct onnx_operator operators[] = {
	{ "Add", lower_arithmetic, 2, 2, 1, BINARY, FN_ADD },
	{ "AveragePool", lower_average_pool, 1, 1, 1, WINDOW " ceil_mode count_include_pad", 0 },
	{ "BatchNormalization", lower_batch_norm, 5, 5, 1,
	  " epsilon is_test momentum spatial training_mode", FN_BATCH_NORM },
	{ "Cast", lower_cast, 1, 1, 1, " round_mode saturate to", FN_CAST },
	{ "Clip", lower_clip, 1, 3, 1, " max min", FN_CLIP },
	{ "Concat", lower_concat, 1, MANY, 1, " axis", 0 },
	/* The loader makes a tensor of it. */
	{ "Constant", NULL, 0, 0, 1, " value value_float value_floats value_int value_ints", 0 },
	{ "ConstantOfShape", lower_constant_of_shape, 1, 1, 1, " value", 0 },
	{ "Conv", lower_conv, 2, 3, 1, WINDOW " group", 0 },
	{ "Div", lower_arithmetic, 2, 2, 1, BINARY, FN_DIV },
	{ "Dropout", lower_dropout, 1, 3, 2, " is_test ratio seed", 0 },
	{ "Equal", lower_equal, 2, 2, 1, BINARY, FN_EQUAL },
	{ "Erf", lower_real_function, 1, 1, 1, "", FN_ERF },
	{ "Expand", lower_expand, 2, 2, 1, "", 0 },
	{ "Flatten", lower_flatten, 1, 1, 1, " axis", 0 },
	{ "Gather", lower_gather, 2, 2, 1, " axis", 0 },
	{ "Gelu", lower_gelu, 1, 1, 1, " approximate", FN_GELU },
	{ "Gemm", lower_gemm, 2, 3, 1, " alpha beta broadcast transA transB", 0 },
	{ "GlobalAveragePool", lower_global_average_pool, 1, 1, 1, "", 0 },
	{ "Identity", lower_identity, 1, 1, 1, "", 0 },
	{ "LRN", lower_lrn, 1, 1, 1, " alpha beta bias size", 0 },
	{ "LayerNormalization", lower_layer_norm, 2, 3, 3, " axis epsilon stash_type", 0 },
	{ "MatMul", lower_matmul, 2, 2, 1, "", 0 },
	{ "MaxPool", lower_max_pool, 1, 1, 2, WINDOW " ceil_mode storage_order", 0 },
	/* PyTorch's attention is exported with one. */
	{ "Mod", lower_mod, 2, 2, 1, " fmod", FN_MODULO },
	{ "Mul", lower_arithmetic, 2, 2, 1, BINARY, FN_MUL },
	{ "Pad", lower_pad, 1, 4, 1, " mode pads value", 0 },
	{ "Pow", lower_pow, 2, 2, 1, BINARY, FN_POW },
	{ "ReduceMean", lower_reduce_mean, 1, 2, 1, " axes keepdims noop_with_empty_axes", 0 },
	{ "Relu", lower_arithmetic, 1, 1, 1, "", FN_RELU },
	{ "Reshape", lower_reshape, 1, 2, 1, " allowzero shape", 0 },
	{ "Shape", lower_shape, 1, 1, 1, " end start", 0 },
	{ "Sigmoid", lower_real_function, 1, 1, 1, "", FN_SIGMOID },
	{ "Slice", lower_slice, 1, 5, 1, " axes ends starts", 0 },
	{ "Softmax", lower_softmax, 1, 1, 1, " axis", 0 },
	{ "Sqrt", lower_real_function, 1, 1, 1, "", FN_SQRT },
	{ "Squeeze", lower_squeeze, 1, 2, 1, " axes", 0 },
	{ "Sub", lower_arithmetic, 2, 2, 1, BINARY, FN_SUB },
	{ "Sum", lower_sum, 1, MANY, 1, "", FN_ADD },
	{ "Tanh", lower_real_function, 1, 1, 1, "", FN_TANH },
	{ "Transpose", lower_transpose, 1, 1, 1, " perm", 0 },
	{ "Unsqueeze", lower_unsqueeze, 1, 2, 1, " axes", 0 },
	{ "Where", lower_where, 3, 3, 1, "", FN_WHERE },
};

const struct onnx_operator *operator_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (streq(operators[i].name, name))
			return &operators[i];
	return NULL;
}

bool operator_takes_attribute(const struct onnx_operator *known, const char *name)
{
	for (const char *at = known->attributes; (at = strchr(at, ' '));) {
		const char *rest = after_prefix(++at, name);

		if (rest && (!*rest || *rest == ' '))
			return true;
	}
	/* A hint of opset 1, which never changed a result. */
	return streq(name, "consumed_inputs");
}

static int check_counts(const struct onnx_operator *known, const struct node *node,
			struct error *err)
{
	size_t needed = known->max_inputs == MANY ? MAX(node->input_count, 1) : known->min_inputs;

	if (node->input_count > known->max_inputs)
		return fail_input(err, "it has %zu inputs, and takes at most %zu",
				  node->input_count, known->max_inputs);
	for (size_t i = 0; i < needed; i++)
		if (!node_input(node, i))
			return fail_input(err, "its input %zu is missing", i);
	if (!node->outputs[0])
		return fail_input(err, "it has no output");
	for (size_t i = known->max_outputs; i < MAX_OUTPUTS; i++)
		if (node->outputs[i])
			return fail_input(err, "it has too many outputs");
	return 0;
}

int operator_lower(struct graph *graph, struct node *node, struct error *err)
{
	struct lowering lowering = { graph, node, operator_find(node->type), NULL };

	if (check_counts(lowering.known, node, err) < 0)
		return failure(err);
	lowering.x = &node->inputs[0]->array;
	return lowering.known->lower(&lowering, err);
}
