/* The operators that become a formula of one term. */
#include <float.h>

#include "graph/onnx/tensor.h"
#include "graph/operators/lowering.h"

static int become_function(struct lowering *lowering, enum function function, enum element type,
			   struct error *err)
{
	struct node *node = lowering->node;
	struct extent extent = { 0 };

	for (size_t i = 0; i < node->input_count; i++)
		if (!extent_broadcast(&extent, &node->inputs[i]->array.extent))
			return fail_input(err, "'%s' is %s, which does not broadcast with %s",
					  node->inputs[i]->name,
					  extent_format(&node->inputs[i]->array.extent).string,
					  extent_format(&extent).string);
	node_set_function(node, function, type);
	return become(lowering, &map_op, node->input_count, type, &extent, err);
}

/* Adds axes of size 1 to an input, so that its first lines up with @axis of the first input. */
static int align_input(struct lowering *lowering, size_t index, size_t axis, struct error *err)
{
	struct extent extent = lowering->node->inputs[index]->array.extent;

	while (axis + extent.rank < lowering->x->extent.rank)
		extent.dims[extent.rank++] = 1;
	return reshape_input(lowering, index, &extent, err);
}

static int become_binary(struct lowering *lowering, enum element type, struct error *err)
{
	int64_t axis = -1;

	if (read_integer(lowering, "axis", &axis, err) < 0 ||
	    (axis >= 0 && align_input(lowering, 1, (size_t)axis, err) < 0))
		return failure(err);
	return become_function(lowering, lowering->known->function, type, err);
}

int lower_arithmetic(struct lowering *lowering, struct error *err)
{
	if (need_numbers(lowering->node->inputs[0], err) < 0 ||
	    need_one_type(lowering->node, 0, err) < 0)
		return failure(err);
	return become_binary(lowering, lowering->x->type, err);
}

int lower_equal(struct lowering *lowering, struct error *err)
{
	return need_one_type(lowering->node, 0, err) < 0 ? failure(err)
							 : become_binary(lowering, BOOLEAN, err);
}

int lower_pow(struct lowering *lowering, struct error *err)
{
	if (need_numbers(lowering->node->inputs[0], err) < 0 ||
	    need_numbers(lowering->node->inputs[1], err) < 0)
		return failure(err);
	return become_binary(lowering, lowering->x->type, err);
}

int lower_mod(struct lowering *lowering, struct error *err)
{
	bool as_in_c = false;

	if (need_numbers(lowering->node->inputs[0], err) < 0 ||
	    need_one_type(lowering->node, 0, err) < 0 ||
	    read_flag(lowering, "fmod", &as_in_c, err) < 0)
		return failure(err);
	if (!as_in_c && lowering->x->type == FLOAT32)
		return fail_input(err, "floats need fmod=1");
	return become_function(lowering, as_in_c ? FN_REMAINDER : FN_MODULO, lowering->x->type,
			       err);
}

int lower_real_function(struct lowering *lowering, struct error *err)
{
	if (need_type(lowering->node->inputs[0], FLOAT32, err) < 0)
		return failure(err);
	return become_function(lowering, lowering->known->function, FLOAT32, err);
}

int lower_gelu(struct lowering *lowering, struct error *err)
{
	static const char *const ways[] = { "none", "tanh" };
	int way = 0;

	if (need_type(lowering->node->inputs[0], FLOAT32, err) < 0 ||
	    read_choice(lowering, "approximate", ways, ARRAY_SIZE(ways), &way, err) < 0)
		return failure(err);
	return become_function(lowering, way ? FN_GELU_TANH : FN_GELU, FLOAT32, err);
}

int lower_where(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;

	if (need_type(node->inputs[0], BOOLEAN, err) < 0 || need_one_type(node, 1, err) < 0)
		return failure(err);
	return become_function(lowering, FN_WHERE, node->inputs[1]->array.type, err);
}

int lower_cast(struct lowering *lowering, struct error *err)
{
	enum element type;
	int64_t code = 0;

	if (read_integer(lowering, "to", &code, err) < 0)
		return failure(err);
	if (!onnx_element(code, &type))
		return fail_input(err, "it names no type to cast to");
	if (type == lowering->x->type)
		return lower_identity(lowering, err);
	return become_function(lowering, FN_CAST, type, err);
}

int lower_sum(struct lowering *lowering, struct error *err)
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
		if (move_work_ahead(lowering, err) < 0 ||
		    node_set_inputs(lowering->graph, node,
				    (struct tensor *[]){ node->inputs[0], addends[next] }, 2,
				    err) < 0)
			break;
	}
	return failure(err);
}

/* From an input, from an attribute, or else the end of the type's range. */
static int read_bound(struct lowering *lowering, size_t index, const char *name, int sign,
		      struct tensor **out, struct error *err)
{
	struct array bound = { .type = lowering->x->type };
	int64_t largest = bound.type == INT32 ? INT32_MAX : INT64_MAX;
	float real = (float)sign * FLT_MAX;
	void *data;

	if (node_input(lowering->node, index)) {
		if (tensor_elements(lowering->node->inputs[index]) != 1)
			return fail_input(err, "its %s must be one number", name);
		if (reshape_input(lowering, index, &bound.extent, err) < 0)
			return failure(err);
		*out = lowering->node->inputs[index];
		return 0;
	}
	if (read_float(lowering, name, &real, err) < 0)
		return failure(err);
	data = array_allocate(&bound, &lowering->graph->arena);
	if (data && bound.type == FLOAT32)
		*(float *)data = real;
	else if (data)
		store_integer(bound.type, data, 0, sign > 0 ? largest : -largest - 1);
	*out = constant_new(lowering->graph, name, &bound);
	return *out ? 0 : fail_memory(err);
}

int lower_clip(struct lowering *lowering, struct error *err)
{
	struct tensor *inputs[3] = { lowering->node->inputs[0] };

	if (read_bound(lowering, 1, "min", -1, &inputs[1], err) < 0 ||
	    read_bound(lowering, 2, "max", 1, &inputs[2], err) < 0 ||
	    node_set_inputs(lowering->graph, lowering->node, inputs, 3, err) < 0)
		return failure(err);
	return lower_arithmetic(lowering, err);
}

int lower_batch_norm(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	struct tensor *inputs[6];
	float epsilon = 1e-5F;

	if (need_type(node->inputs[0], FLOAT32, err) < 0 || need_one_type(node, 0, err) < 0 ||
	    read_float(lowering, "epsilon", &epsilon, err) < 0)
		return failure(err);
	for (size_t i = 1; i < 5; i++) {
		if (align_input(lowering, i, 1, err) < 0)
			return failure(err);
		if (!extent_broadcasts_to(&node->inputs[i]->array.extent, &lowering->x->extent))
			return fail_input(err, "'%s' does not have a number for each channel of %s",
					  node->inputs[i]->name,
					  extent_format(&lowering->x->extent).string);
	}
	memcpy(inputs, node->inputs, 5 * sizeof(void *));
	inputs[5] = constant_of_real(lowering->graph, "epsilon", epsilon);
	if (!inputs[5])
		return fail_memory(err);
	if (node_set_inputs(lowering->graph, node, inputs, 6, err) < 0)
		return failure(err);
	return become_function(lowering, FN_BATCH_NORM, FLOAT32, err);
}
