#include "graph/operators/lowering.h"

#include <inttypes.h>

/* 1 if it is there, and 0 if not. */
static int find_attribute(const struct lowering *lowering, const char *name,
			  enum attribute_kind kind, const struct node_attribute **out,
			  struct error *err)
{
	static const char *const kinds[] = { "an integer", "a list of integers", "a float",
					     "a string", "a tensor" };

	for (size_t i = 0; i < lowering->node->attribute_count; i++) {
		*out = &lowering->node->attributes[i];
		if (!streq((*out)->name, name))
			continue;
		return (*out)->kind == kind
			       ? 1
			       : fail_input(err, "its attribute %s must be %s", name, kinds[kind]);
	}
	return 0;
}

int read_integer(const struct lowering *lowering, const char *name, int64_t *out, struct error *err)
{
	const struct node_attribute *attribute;
	int found = find_attribute(lowering, name, ATTRIBUTE_INTEGER, &attribute, err);

	if (found > 0)
		*out = array_integer(&attribute->array, 0);
	return MIN(found, 0);
}

int read_flag(const struct lowering *lowering, const char *name, bool *out, struct error *err)
{
	int64_t value = *out;
	int status = read_integer(lowering, name, &value, err);

	*out = value != 0;
	return status;
}

int read_float(const struct lowering *lowering, const char *name, float *out, struct error *err)
{
	const struct node_attribute *attribute;
	int found = find_attribute(lowering, name, ATTRIBUTE_REAL, &attribute, err);

	if (found > 0)
		*out = array_float(&attribute->array, 0);
	return MIN(found, 0);
}

int read_array(const struct lowering *lowering, const char *name, struct array *out,
	       struct error *err)
{
	const struct node_attribute *attribute;
	int found = find_attribute(lowering, name, ATTRIBUTE_TENSOR, &attribute, err);

	if (found > 0)
		*out = attribute->array;
	return MIN(found, 0);
}

int read_choice(const struct lowering *lowering, const char *name, const char *const *choices,
		size_t count, int *out, struct error *err)
{
	const struct node_attribute *attribute;
	int found = find_attribute(lowering, name, ATTRIBUTE_STRING, &attribute, err);

	if (found <= 0 || !*attribute->string)
		return MIN(found, 0);
	*out = name_index(choices, count, attribute->string);
	return *out < 0 ? fail_input(err, "there is no %s '%s'", name, attribute->string) : 0;
}

int read_integers(const struct lowering *lowering, const char *name, size_t input,
		  struct integers *out, struct error *err)
{
	struct tensor *tensor = node_input(lowering->node, input);
	const struct node_attribute *attribute;
	const struct array *array;
	int found;

	*out = (struct integers){ 0 };
	if (tensor) {
		if (tensor->array.type != INT32 && need_type(tensor, INT64, err) < 0)
			return failure(err);
		if (tensor_evaluate(lowering->graph, tensor, err) < 0)
			return fail_at(err, "its %s must be known beforehand", name);
		array = &tensor->array;
	} else {
		found = find_attribute(lowering, name, ATTRIBUTE_INTEGERS, &attribute, err);
		if (found <= 0)
			return found;
		array = &attribute->array;
	}
	out->is_given = true;
	if (extent_count(&array->extent) > (int64_t)ARRAY_SIZE(out->items))
		return fail_input(err, "its %s has too many numbers: a tensor has at most %d axes",
				  name, MAX_RANK);
	for (; (int64_t)out->count < extent_count(&array->extent); out->count++)
		out->items[out->count] = array_integer(array, (int64_t)out->count);
	return 0;
}

int need_integers(const struct lowering *lowering, const char *name, size_t input,
		  struct integers *out, struct error *err)
{
	if (read_integers(lowering, name, input, out, err) < 0)
		return failure(err);
	return out->is_given ? 0 : fail_input(err, "it has no %s", name);
}

int resolve_axis(int64_t axis, size_t rank, size_t *out, struct error *err)
{
	if (axis < -(int64_t)rank || axis >= (int64_t)rank)
		return fail_input(err, "there is no axis %" PRId64 " among %zu", axis, rank);
	*out = (size_t)(axis < 0 ? axis + (int64_t)rank : axis);
	return 0;
}

int resolve_axes(struct integers *axes, size_t rank, unsigned *mask, struct error *err)
{
	*mask = 0;
	for (size_t i = 0, axis; i < axes->count; i++) {
		if (resolve_axis(axes->items[i], rank, &axis, err) < 0)
			return failure(err);
		if (*mask >> axis & 1)
			return fail_input(err, "it names axis %zu twice", axis);
		*mask |= 1U << axis;
		axes->items[i] = (int64_t)axis;
	}
	return 0;
}

int read_axis(const struct lowering *lowering, int64_t usual, size_t *out, struct error *err)
{
	if (read_integer(lowering, "axis", &usual, err) < 0)
		return failure(err);
	return resolve_axis(usual, lowering->x->extent.rank, out, err);
}

int extent_of_integers(const struct integers *sizes, struct extent *out, struct error *err)
{
	if (sizes->count > MAX_RANK)
		return fail_input(err, "it asks for %zu axes, and the most is %d", sizes->count,
				  MAX_RANK);
	*out = (struct extent){ .rank = sizes->count };
	memcpy(out->dims, sizes->items, sizes->count * sizeof(*out->dims));
	return 0;
}

int need_type(const struct tensor *tensor, enum element type, struct error *err)
{
	if (tensor->array.type != type)
		return fail_input(err, "'%s' is %s, and must be %s", tensor->name,
				  element_name(tensor->array.type), element_name(type));
	return 0;
}

int need_numbers(const struct tensor *tensor, struct error *err)
{
	return tensor->array.type == BOOLEAN
		       ? fail_input(err, "'%s' is bool, and must be numbers", tensor->name)
		       : 0;
}

int need_rank(const struct tensor *tensor, size_t least, size_t most, struct error *err)
{
	size_t rank = tensor->array.extent.rank;

	if (rank >= least && rank <= most)
		return 0;
	return fail_input(err, "'%s' is %s, and must have %s%zu axes", tensor->name,
			  tensor_format(tensor).string,
			  least == most	 ? ""
			  : rank < least ? "at least "
					 : "at most ",
			  rank < least ? least : most);
}

int need_one_type(const struct node *node, size_t first, struct error *err)
{
	for (size_t i = first + 1; i < node->input_count; i++)
		if (node->inputs[i] &&
		    need_type(node->inputs[i], node->inputs[first]->array.type, err) < 0)
			return failure(err);
	return 0;
}

int set_output(struct node *node, size_t index, enum element type, const struct extent *extent,
	       struct error *err)
{
	struct tensor *output = node->outputs[index];

	if (!output)
		return 0;
	output->array.type = type;
	output->array.extent = *extent;
	output->has_extent = true;
	return extent_check(extent, err);
}

int become(struct lowering *lowering, const struct op *op, size_t input_count, enum element type,
	   const struct extent *extent, struct error *err)
{
	lowering->node->op = op;
	lowering->node->input_count = input_count;
	return set_output(lowering->node, 0, type, extent, err);
}

int move_work_ahead(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	const struct array *result = &node->outputs[0]->array;
	struct tensor *so_far =
		op_add(lowering->graph, node, node->op, node->inputs, node->input_count,
		       result->type, &result->extent, "part", err);

	if (!so_far)
		return failure(err);
	so_far->producer->name = node->name;
	so_far->producer->type = node->type;
	memcpy(&so_far->producer->settings, &node->settings, sizeof(node->settings));
	memset(&node->settings, 0, sizeof(node->settings));
	node->op = NULL;
	lowering->x = &so_far->array;
	return node_set_inputs(lowering->graph, node, &so_far, 1, err);
}

int reshape_input(struct lowering *lowering, size_t index, const struct extent *extent,
		  struct error *err)
{
	struct tensor **input = &lowering->node->inputs[index];
	struct array array = { (*input)->array.type, *extent, (*input)->array.data };

	if (extent_equal(&(*input)->array.extent, extent))
		return 0;
	if ((*input)->role == CONSTANT) {
		*input = constant_new(lowering->graph, (*input)->name, &array);
		return *input ? 0 : fail_memory(err);
	}
	*input = op_add(lowering->graph, lowering->node, &reshape_op, input, 1, array.type, extent,
			"reshaped", err);
	return *input ? 0 : failure(err);
}

int reshape_result(struct lowering *lowering, const struct extent *extent, struct error *err)
{
	if (extent_equal(&lowering->node->outputs[0]->array.extent, extent))
		return 0;
	if (move_work_ahead(lowering, err) < 0)
		return failure(err);
	lowering->node->type = reshape_op.name;
	return become(lowering, &reshape_op, 1, lowering->x->type, extent, err);
}
