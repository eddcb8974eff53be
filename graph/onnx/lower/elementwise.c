/* The operators that become a formula of one term. */
#include <float.h>
#include <math.h>

#include "graph/onnx/lower/lowering.h"
#include "graph/ops/functions.h"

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

static int lower_equal(struct lowering *lowering, struct error *err)
{
	return need_one_type(lowering->node, 0, err) < 0 ? failure(err)
							 : become_binary(lowering, BOOLEAN, err);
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
	if (!as_in_c && is_real(lowering->x->type))
		return fail_input(err, "floats need fmod=1");
	return become_function(lowering, as_in_c ? &fn_remainder : &fn_modulo, lowering->x->type,
			       err);
}

static int lower_gelu(struct lowering *lowering, struct error *err)
{
	static const char *const ways[] = { "none", "tanh" };
	int way = read_choice(lowering, "approximate", ways, ARRAY_SIZE(ways), err);

	if (way < 0 || need_floats(lowering->node, err) < 0)
		return failure(err);
	return become_function(lowering, way ? &fn_gelu_tanh : &fn_gelu, FLOAT32, err);
}

static int lower_where(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;

	if (need_type(node->inputs[0], BOOLEAN, err) < 0 || need_one_type(node, 1, err) < 0)
		return failure(err);
	return become_function(lowering, &fn_where, node->inputs[1]->array.type, err);
}

static int lower_cast(struct lowering *lowering, struct error *err)
{
	const struct dtype *type = dtype_of_onnx(read_integer(lowering, "to", 0));

	if (!type || !type->device_type)
		return fail_input(err, "it names no type to cast to");
	if (type == lowering->x->type)
		return lower_identity(lowering, err);
	if (type == BOOLEAN)
		return become_function(lowering, &fn_nonzero, type, err);
	if (is_real(lowering->x->type) && !is_real(type))
		return become_function(lowering, &fn_truncate, type, err);
	return become_function(lowering, &fn_cast, type, err);
}

static int lower_sum(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	struct tensor **addends = node->inputs;
	size_t count = node->input_count;

	if (count == 1)
		return lower_identity(lowering, err);
	node->input_count = 2;
	for (size_t next = 2; lower_arithmetic(lowering, err) == 0; next++) {
		if (next == count)
			return 0;
		move_work_ahead(lowering);
		node_set_inputs(lowering->graph, node,
				(struct tensor *[]){ node->inputs[0], addends[next] }, 2);
	}
	return failure(err);
}

/* From an input, from an attribute, or else the end of the type's range. */
static int read_bound(struct lowering *lowering, size_t index, const char *name, int sign,
		      struct tensor **out, struct error *err)
{
	const struct dtype *type = lowering->x->type;
	double limit = ldexp(1, (int)type->digits);
	double integer = sign > 0 ? limit - 1 : type->class == DTYPE_SIGNED ? -limit : 0;
	float real;

	if (node_input(lowering->node, index)) {
		if (tensor_elements(lowering->node->inputs[index]) != 1)
			return fail_input(err, "its %s must be one number", name);
		reshape_input(lowering, index, &(struct extent){ 0 });
		*out = lowering->node->inputs[index];
		return 0;
	}
	real = read_float(lowering, name, (float)sign * FLT_MAX);
	*out = constant_scalar(lowering->graph, name, type, is_real(type) ? real : integer);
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
	inputs[5] = constant_scalar(lowering->graph, "epsilon", FLOAT32, epsilon);
	node_set_inputs(lowering->graph, node, inputs, 6);
	return become_function(lowering, &fn_batch_norm, FLOAT32, err);
}

/* Before opset 7, broadcasting had to be asked for. */
#define BINARY " axis broadcast"

const struct onnx_operator elementwise_operators[] = {
	{ "Add", lower_arithmetic, 2, 2, 1, BINARY, &fn_add },
	{ "BatchNormalization", lower_batch_norm, 5, 5, 1,
	  " epsilon is_test momentum spatial training_mode", &fn_batch_norm },
	{ "Cast", lower_cast, 1, 1, 1, " round_mode saturate to", &fn_cast },
	{ "Clip", lower_clip, 1, 3, 1, " max min", &fn_clip },
	{ "Div", lower_arithmetic, 2, 2, 1, BINARY, &fn_div },
	{ "Equal", lower_equal, 2, 2, 1, BINARY, &fn_equal },
	{ "Erf", lower_real_function, 1, 1, 1, "", &fn_erf },
	{ "Gelu", lower_gelu, 1, 1, 1, " approximate", &fn_gelu },
	{ "Mod", lower_mod, 2, 2, 1, " fmod", &fn_modulo },
	{ "Mul", lower_arithmetic, 2, 2, 1, BINARY, &fn_mul },
	{ "Pow", lower_pow, 2, 2, 1, BINARY, &fn_pow },
	{ "Relu", lower_arithmetic, 1, 1, 1, "", &fn_relu },
	{ "Sigmoid", lower_real_function, 1, 1, 1, "", &fn_sigmoid },
	{ "Sqrt", lower_real_function, 1, 1, 1, "", &fn_sqrt },
	{ "Sub", lower_arithmetic, 2, 2, 1, BINARY, &fn_sub },
	{ "Sum", lower_sum, 1, MANY, 1, "", &fn_add },
	{ "Tanh", lower_real_function, 1, 1, 1, "", &fn_tanh },
	{ "Where", lower_where, 3, 3, 1, "", &fn_where },
	{ 0 },
};
