/* The operators that work on each element by itself. */
#include <float.h>

#include "base/memory.h"
#include "graph/onnx/lower/build.h"

/* Adds axes of size 1 to an input, so that its first lines up with @axis of the first input. */
static void align_input(struct lowering *lowering, size_t index, size_t axis)
{
	struct extent extent = lowering->node->inputs[index]->array.extent;

	while (axis + extent.rank < lowering->x->extent.rank)
		extent.dims[extent.rank++] = 1;
	reshape_input(lowering, index, &extent);
}

static int become_binary(struct lowering *lowering, const struct dtype *type, struct error *err)
{
	int64_t axis = read_integer(lowering, "axis", -1);

	if (axis >= 0)
		align_input(lowering, 1, (size_t)axis);
	return become_function(lowering, lowering->known->function, type, err);
}

static int lower_arithmetic(struct lowering *lowering, struct error *err)
{
	if (need_numbers(lowering->node->inputs[0], err) < 0 ||
	    need_one_type(lowering->node, 0, err) < 0)
		return failure(err);
	return become_binary(lowering, lowering->x->type, err);
}

static int lower_comparison(struct lowering *lowering, struct error *err)
{
	return need_one_type(lowering->node, 0, err) < 0 ? failure(err)
							 : become_binary(lowering, BOOLEAN, err);
}

static int lower_logic(struct lowering *lowering, struct error *err)
{
	return need_type(lowering->node->inputs[0], BOOLEAN, err) < 0
		       ? failure(err)
		       : lower_comparison(lowering, err);
}

static int lower_bitwise(struct lowering *lowering, struct error *err)
{
	return need_integer_type(lowering->node->inputs[0], err) < 0
		       ? failure(err)
		       : lower_arithmetic(lowering, err);
}

static int lower_bit_shift(struct lowering *l, struct error *err)
{
	static const char *const directions[] = { "LEFT", "RIGHT" };
	int is_right = read_choice(l, "direction", directions, ARRAY_SIZE(directions), err);

	if (is_right < 0 || need_integer_type(input_of(l, 0), err) < 0)
		return failure(err);
	return become(l,
		      applied(l, is_right ? &fn_shift_right : &fn_shift_left, l->node->inputs, 2),
		      err);
}

/* The function takes the attributes too, in the order of the row, which also has their defaults. */
static struct tensor *activated(struct lowering *l, struct tensor *x)
{
	struct tensor *operands[MAX_ARITY] = { x };
	size_t count = 1;

	for (const char *at = l->known->attributes; *at; at += 1 + strcspn(at + 1, " ")) {
		autofree char *name = xstrndup(at + 1, strcspn(at + 1, "="));
		float usual = (float)read_real(strchr(at, '=') + 1, NULL);

		operands[count++] = number(l, x->array.type, read_float(l, name, usual));
	}
	return applied(l, l->known->function, operands, count);
}

static int lower_activation(struct lowering *l, struct error *err)
{
	return need_floats(l->node, err) < 0 ? failure(err)
					     : become(l, activated(l, input_of(l, 0)), err);
}

static int lower_swiglu(struct lowering *l, struct error *err)
{
	return become(l, apply(l, &fn_mul, activated(l, input_of(l, 0)), input_of(l, 1)), err);
}

static int lower_shrink(struct lowering *l, struct error *err)
{
	struct tensor *x = converted(l, input_of(l, 0), is_real(l->x->type) ? l->x->type : FLOAT64);

	return become(l, converted(l, activated(l, x), l->x->type), err);
}

/* Before opset 7, a list of slopes has one for each channel. */
static int lower_prelu(struct lowering *l, struct error *err)
{
	if (l->graph->opset < 7 && rank_of(input_of(l, 1)) == 1)
		align_input(l, 1, 1);
	return lower_arithmetic(l, err);
}

static int lower_is_inf(struct lowering *l, struct error *err)
{
	struct tensor *above = number(l, l->x->type, read_flag(l, "detect_positive", true));
	struct tensor *below = number(l, l->x->type, read_flag(l, "detect_negative", true));

	return become(l, apply(l, &fn_is_inf, input_of(l, 0), above, below), err);
}

static int lower_pow(struct lowering *lowering, struct error *err)
{
	if (need_numbers(lowering->node->inputs[0], err) < 0 ||
	    need_numbers(lowering->node->inputs[1], err) < 0)
		return failure(err);
	return become_binary(lowering, lowering->x->type, err);
}

static int lower_mod(struct lowering *lowering, struct error *err)
{
	bool as_in_c = read_flag(lowering, "fmod", false);

	if (need_numbers(lowering->node->inputs[0], err) < 0 ||
	    need_one_type(lowering->node, 0, err) < 0)
		return failure(err);
	return become_function(lowering, as_in_c ? &fn_remainder : &fn_modulo, lowering->x->type,
			       err);
}

static int lower_gelu(struct lowering *lowering, struct error *err)
{
	static const char *const ways[] = { "none", "tanh" };
	int way = read_choice(lowering, "approximate", ways, ARRAY_SIZE(ways), err);
	struct tensor *gate = input_of(lowering, 1), *y;

	if (way < 0 || need_floats(lowering->node, err) < 0)
		return failure(err);
	y = apply(lowering, way ? &fn_gelu_tanh : &fn_gelu, input_of(lowering, 0));
	return become(lowering, gate ? apply(lowering, &fn_mul, y, gate) : y, err);
}

static int lower_where(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;

	if (need_type(node->inputs[0], BOOLEAN, err) < 0 || need_one_type(node, 1, err) < 0)
		return failure(err);
	return become_function(lowering, &fn_where, node->inputs[1]->array.type, err);
}

static struct tensor *combined(struct lowering *l)
{
	struct tensor *y = input_of(l, 0);

	for (size_t i = 1; i < l->node->input_count; i++)
		y = apply(l, l->known->function, y, input_of(l, i));
	return y;
}

static int lower_variadic(struct lowering *l, struct error *err)
{
	return need_numbers(input_of(l, 0), err) < 0 ? failure(err) : become(l, combined(l), err);
}

static int lower_mean(struct lowering *l, struct error *err)
{
	return become(l, with_number(l, &fn_div, combined(l), (double)l->node->input_count), err);
}

/* From an input, from an attribute, or else the end of the type's range. */
static int read_bound(struct lowering *lowering, size_t index, const char *name, int sign,
		      struct tensor **out, struct error *err)
{
	const struct dtype *type = lowering->x->type;
	double limit = sign * (type == FLOAT64 ? DBL_MAX : FLT_MAX);

	if (node_input(lowering->node, index)) {
		if (tensor_elements(lowering->node->inputs[index]) != 1)
			return fail_input(err, "its %s must be one number", name);
		reshape_input(lowering, index, &(struct extent){ 0 });
		*out = lowering->node->inputs[index];
		return 0;
	}
	if (find_attribute(lowering, name, ATTRIBUTE_REAL))
		limit = read_float(lowering, name, 0);
	*out = number(lowering, type, limit);
	if (!is_real(type))
		store_integer(type, (void *)(*out)->array.data, 0, integer_extreme(type, sign > 0));
	return 0;
}

static int lower_clip(struct lowering *lowering, struct error *err)
{
	struct tensor *inputs[3] = { lowering->node->inputs[0] };

	if (read_bound(lowering, 1, "min", -1, &inputs[1], err) < 0 ||
	    read_bound(lowering, 2, "max", 1, &inputs[2], err) < 0)
		return failure(err);
	node_set_inputs(lowering->graph, lowering->node, inputs, 3);
	return lower_arithmetic(lowering, err);
}

static int lower_batch_norm(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	struct tensor *inputs[6];
	float epsilon = read_float(lowering, "epsilon", 1e-5F);

	if (need_floats(node, err) < 0)
		return failure(err);
	for (size_t i = 1; i < 5; i++) {
		align_input(lowering, i, 1);
		if (!extent_broadcasts_to(&node->inputs[i]->array.extent, &lowering->x->extent))
			return fail_input(err, "'%s' does not have a number for each channel of %s",
					  node->inputs[i]->name,
					  extent_format(&lowering->x->extent).string);
	}
	memcpy(inputs, node->inputs, 5 * sizeof(void *));
	inputs[5] = constant_scalar(lowering->graph, "epsilon", lowering->x->type, epsilon);
	node_set_inputs(lowering->graph, node, inputs, 6);
	return become_function(lowering, &fn_batch_norm, lowering->x->type, err);
}

/* Before opset 7, broadcasting had to be asked for. */
#define BINARY " axis broadcast"

const struct onnx_operator elementwise_operators[] = {
	{ "Abs", lower_arithmetic, 1, 1, 1, "", &fn_abs },
	{ "Acos", lower_real_function, 1, 1, 1, "", &fn_acos },
	{ "Acosh", lower_real_function, 1, 1, 1, "", &fn_acosh },
	{ "Add", lower_arithmetic, 2, 2, 1, BINARY, &fn_add },
	{ "And", lower_logic, 2, 2, 1, BINARY, &fn_and },
	{ "Asin", lower_real_function, 1, 1, 1, "", &fn_asin },
	{ "Asinh", lower_real_function, 1, 1, 1, "", &fn_asinh },
	{ "Atan", lower_real_function, 1, 1, 1, "", &fn_atan },
	{ "Atanh", lower_real_function, 1, 1, 1, "", &fn_atanh },
	{ "BatchNormalization", lower_batch_norm, 5, 5, 1,
	  " epsilon is_test momentum spatial training_mode", &fn_batch_norm },
	{ "BitShift", lower_bit_shift, 2, 2, 1, " direction", NULL },
	{ "BitwiseAnd", lower_bitwise, 2, 2, 1, "", &fn_bit_and },
	{ "BitwiseNot", lower_bitwise, 1, 1, 1, "", &fn_bit_not },
	{ "BitwiseOr", lower_bitwise, 2, 2, 1, "", &fn_bit_or },
	{ "BitwiseXor", lower_bitwise, 2, 2, 1, "", &fn_bit_xor },
	{ "Ceil", lower_real_function, 1, 1, 1, "", &fn_ceil },
	{ "Celu", lower_activation, 1, 1, 1, " alpha=1", &fn_celu },
	{ "Clip", lower_clip, 1, 3, 1, " max min", &fn_clip },
	{ "Cos", lower_real_function, 1, 1, 1, "", &fn_cos },
	{ "Cosh", lower_real_function, 1, 1, 1, "", &fn_cosh },
	{ "Div", lower_arithmetic, 2, 2, 1, BINARY, &fn_div },
	{ "Elu", lower_activation, 1, 1, 1, " alpha=1", &fn_elu },
	{ "Equal", lower_comparison, 2, 2, 1, BINARY, &fn_equal },
	{ "Erf", lower_real_function, 1, 1, 1, "", &fn_erf },
	{ "Exp", lower_real_function, 1, 1, 1, "", &fn_exp },
	{ "Expm1", lower_real_function, 1, 1, 1, "", &fn_expm1 },
	{ "Floor", lower_real_function, 1, 1, 1, "", &fn_floor },
	{ "GeGLU", lower_gelu, 2, 2, 1, " approximate", NULL },
	{ "Gelu", lower_gelu, 1, 1, 1, " approximate", NULL },
	{ "Greater", lower_comparison, 2, 2, 1, BINARY, &fn_greater },
	{ "GreaterOrEqual", lower_comparison, 2, 2, 1, "", &fn_at_least },
	{ "HardSigmoid", lower_activation, 1, 1, 1, " alpha=0.2 beta=0.5", &fn_hard_sigmoid },
	{ "HardSwish", lower_activation, 1, 1, 1, "", &fn_hard_swish },
	{ "IsInf", lower_is_inf, 1, 1, 1, " detect_negative detect_positive", NULL },
	{ "IsNaN", lower_comparison, 1, 1, 1, "", &fn_is_nan },
	{ "LeakyRelu", lower_activation, 1, 1, 1, " alpha=0.01", &fn_leaky_relu },
	{ "Less", lower_comparison, 2, 2, 1, BINARY, &fn_less },
	{ "LessOrEqual", lower_comparison, 2, 2, 1, "", &fn_at_most },
	{ "Log", lower_real_function, 1, 1, 1, "", &fn_log },
	{ "Log1p", lower_real_function, 1, 1, 1, "", &fn_log1p },
	{ "Max", lower_variadic, 1, MANY, 1, "", &fn_max },
	{ "Mean", lower_mean, 1, MANY, 1, "", &fn_add },
	{ "Min", lower_variadic, 1, MANY, 1, "", &fn_min },
	{ "Mish", lower_activation, 1, 1, 1, "", &fn_mish },
	{ "Mod", lower_mod, 2, 2, 1, " fmod", NULL },
	{ "Mul", lower_arithmetic, 2, 2, 1, BINARY, &fn_mul },
	{ "Neg", lower_arithmetic, 1, 1, 1, "", &fn_neg },
	{ "Not", lower_logic, 1, 1, 1, "", &fn_not },
	{ "Or", lower_logic, 2, 2, 1, BINARY, &fn_or },
	{ "PRelu", lower_prelu, 2, 2, 1, "", &fn_leaky_relu },
	{ "Pow", lower_pow, 2, 2, 1, BINARY, &fn_pow },
	{ "Reciprocal", lower_real_function, 1, 1, 1, "", &fn_reciprocal },
	{ "Relu", lower_arithmetic, 1, 1, 1, "", &fn_relu },
	{ "Round", lower_real_function, 1, 1, 1, "", &fn_rint },
	{ "Selu", lower_activation, 1, 1, 1, " alpha=1.67326319 gamma=1.05070102", &fn_selu },
	{ "Shrink", lower_shrink, 1, 1, 1, " bias=0 lambd=0.5", &fn_shrink },
	{ "Sigmoid", lower_real_function, 1, 1, 1, "", &fn_sigmoid },
	{ "Sign", lower_arithmetic, 1, 1, 1, "", &fn_sign },
	{ "Sin", lower_real_function, 1, 1, 1, "", &fn_sin },
	{ "Sinh", lower_real_function, 1, 1, 1, "", &fn_sinh },
	{ "Softplus", lower_activation, 1, 1, 1, "", &fn_softplus },
	{ "Softsign", lower_activation, 1, 1, 1, "", &fn_softsign },
	{ "Sqrt", lower_real_function, 1, 1, 1, "", &fn_sqrt },
	{ "Sub", lower_arithmetic, 2, 2, 1, BINARY, &fn_sub },
	{ "Sum", lower_variadic, 1, MANY, 1, "", &fn_add },
	{ "SwiGLU", lower_swiglu, 2, 2, 1, " alpha=1", &fn_swish },
	{ "Swish", lower_activation, 1, 1, 1, " alpha=1", &fn_swish },
	{ "Tan", lower_real_function, 1, 1, 1, "", &fn_tan },
	{ "Tanh", lower_real_function, 1, 1, 1, "", &fn_tanh },
	{ "ThresholdedRelu", lower_activation, 1, 1, 1, " alpha=1", &fn_thresholded_relu },
	{ "Where", lower_where, 3, 3, 1, "", &fn_where },
	{ "Xor", lower_logic, 2, 2, 1, BINARY, &fn_xor },
	{ 0 },
};
