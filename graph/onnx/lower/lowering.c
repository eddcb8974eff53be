#include "graph/onnx/lower/lowering.h"

#include <inttypes.h>

#include "graph/ops/copy.h"
#include "graph/ops/evaluate.h"
#include "graph/ops/map.h"

int lower_node(struct graph *graph, struct node *node, const struct onnx_operator *known,
	       lower_function *lower, struct error *err)
{
	struct lowering lowering = { graph, node, known, .first_tensor = graph->tensor_count };
	int status;

	lowering.x = node_input(node, 0) ? &node->inputs[0]->array : NULL;
	status = lower(&lowering, err);
	if (!lowering.has_failed)
		return status;
	*err = lowering.problem;
	return failure(err);
}

const struct node_attribute *find_attribute(struct lowering *lowering, const char *name,
					    enum attribute_kind kind)
{
	static const char *const kinds[] = { "an integer",	  "a list of integers",
					     "a float",		  "a string",
					     "a tensor",	  "a list of floats",
					     "a list of strings", "a graph" };

	for (size_t i = 0; i < lowering->node->attribute_count; i++) {
		const struct node_attribute *attribute = &lowering->node->attributes[i];

		if (!streq(attribute->name, name))
			continue;
		if (attribute->kind == kind)
			return attribute;
		if (!lowering->has_failed)
			error_set(&lowering->problem, ERR_INPUT, "its attribute %s must be %s",
				  name, kinds[kind]);
		lowering->has_failed = true;
	}
	return NULL;
}

const struct dtype *read_type(struct lowering *lowering, const char *name,
			      const struct dtype *usual)
{
	const struct dtype *type = dtype_of_onnx(read_integer(lowering, name, 0));

	return type && type->device_type ? type : usual;
}

int64_t read_integer(struct lowering *lowering, const char *name, int64_t usual)
{
	const struct node_attribute *attribute = find_attribute(lowering, name, ATTRIBUTE_INTEGER);

	return attribute ? array_integer(&attribute->array, 0) : usual;
}

bool read_flag(struct lowering *lowering, const char *name, bool usual)
{
	return read_integer(lowering, name, usual) != 0;
}

float read_float(struct lowering *lowering, const char *name, float usual)
{
	const struct node_attribute *attribute = find_attribute(lowering, name, ATTRIBUTE_REAL);

	return attribute ? array_float(&attribute->array, 0) : usual;
}

struct array read_array(struct lowering *lowering, const char *name, struct array usual)
{
	const struct node_attribute *attribute = find_attribute(lowering, name, ATTRIBUTE_TENSOR);

	return attribute ? attribute->array : usual;
}

int read_choice(struct lowering *lowering, const char *name, const char *const *choices,
		size_t count, struct error *err)
{
	const struct node_attribute *attribute = find_attribute(lowering, name, ATTRIBUTE_STRING);
	int choice =
		attribute && *attribute->string ? name_index(choices, count, attribute->string) : 0;

	return choice < 0 ? fail_input(err, "there is no %s '%s'", name, attribute->string)
			  : choice;
}

int need_value(struct lowering *lowering, const char *name, size_t input, struct error *err)
{
	if (tensor_evaluate(lowering->graph, lowering->node->inputs[input], err) == 0)
		return 0;
	err->kind = err->kind == ERR_INPUT ? ERR_NOT_FOUND : err->kind;
	return fail_at(err, "its %s must be known beforehand", name);
}

int need_scalar(struct lowering *lowering, const char *name, size_t input, struct scalar *out,
		struct error *err)
{
	const struct tensor *tensor = lowering->node->inputs[input];

	if (tensor_elements(tensor) != 1)
		return fail_input(err, "its %s must be one number", name);
	if (need_value(lowering, name, input, err) < 0)
		return failure(err);
	*out = scalar_at(&tensor->array, 0);
	return 0;
}

int need_integer(struct lowering *lowering, const char *name, size_t input, int64_t *out,
		 struct error *err)
{
	struct scalar scalar;

	if (need_scalar(lowering, name, input, &scalar, err) < 0)
		return failure(err);
	*out = scalar.integer;
	return 0;
}

int read_list(struct lowering *lowering, const char *name, size_t input, enum attribute_kind kind,
	      const struct array **out, struct error *err)
{
	struct tensor *tensor = node_input(lowering->node, input);
	const struct node_attribute *attribute =
		tensor ? NULL : find_attribute(lowering, name, kind);

	*out = tensor ? &tensor->array : attribute ? &attribute->array : NULL;
	if (tensor && kind == ATTRIBUTE_INTEGERS && tensor->array.type != INT32 &&
	    need_type(tensor, INT64, err) < 0)
		return failure(err);
	return tensor ? need_value(lowering, name, input, err) : 0;
}

int read_integers(struct lowering *lowering, const char *name, size_t input, struct integers *out,
		  struct error *err)
{
	const struct array *array;

	if (read_list(lowering, name, input, ATTRIBUTE_INTEGERS, &array, err) < 0)
		return failure(err);
	*out = (struct integers){ .is_given = array != NULL };
	if (!array)
		return 0;
	if (extent_count(&array->extent) > (int64_t)ARRAY_SIZE(out->items))
		return fail_input(err, "its %s has too many numbers: a tensor has at most %d axes",
				  name, MAX_RANK);
	for (; (int64_t)out->count < extent_count(&array->extent); out->count++)
		out->items[out->count] = array_integer(array, (int64_t)out->count);
	return 0;
}

int need_integers(struct lowering *lowering, const char *name, size_t input, struct integers *out,
		  struct error *err)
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

int resolve_axes(struct integers *axes, size_t rank, struct error *err)
{
	for (size_t i = 0, axis; i < axes->count; i++) {
		if (resolve_axis(axes->items[i], rank, &axis, err) < 0)
			return failure(err);
		if (axes->mask >> axis & 1)
			return fail_input(err, "it names axis %zu twice", axis);
		axes->mask |= 1U << axis;
		axes->items[i] = (int64_t)axis;
	}
	return 0;
}

int read_axis(struct lowering *lowering, int64_t usual, size_t *out, struct error *err)
{
	return resolve_axis(read_integer(lowering, "axis", usual), lowering->x->extent.rank, out,
			    err);
}

int read_axes(struct lowering *lowering, const char *name, size_t input, struct integers *out,
	      struct error *err)
{
	if (read_integers(lowering, name, input, out, err) < 0)
		return failure(err);
	return resolve_axes(out, lowering->x->extent.rank, err);
}

int read_axes_or_all(struct lowering *lowering, size_t input, struct integers *out,
		     struct error *err)
{
	if (read_axes(lowering, "axes", input, out, err) < 0)
		return failure(err);
	for (; !out->is_given && out->count < lowering->x->extent.rank; out->count++)
		out->items[out->count] = (int64_t)out->count;
	return 0;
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

int need_type(const struct tensor *tensor, const struct dtype *type, struct error *err)
{
	if (tensor->array.type != type)
		return fail_input(err, "'%s' is %s, and must be %s", tensor->name,
				  tensor->array.type->name, type->name);
	return 0;
}

int need_numbers(const struct tensor *tensor, struct error *err)
{
	return tensor->array.type == BOOLEAN
		       ? fail_input(err, "'%s' is bool, and must be numbers", tensor->name)
		       : 0;
}

int need_real(const struct tensor *tensor, struct error *err)
{
	return tensor->array.type == FLOAT64 ? 0 : need_type(tensor, FLOAT32, err);
}

int need_integer_type(const struct tensor *tensor, struct error *err)
{
	if (is_real(tensor->array.type) || tensor->array.type == BOOLEAN)
		return fail_input(err, "'%s' is %s, and must be integers", tensor->name,
				  tensor->array.type->name);
	return 0;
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

int need_floats(const struct node *node, struct error *err)
{
	return need_real(node->inputs[0], err) < 0 ? failure(err) : need_one_type(node, 0, err);
}

int need_broadcast_to(const struct tensor *tensor, const struct extent *whole, struct error *err)
{
	if (!extent_broadcasts_to(&tensor->array.extent, whole))
		return fail_input(err, "'%s' is %s, which does not broadcast to %s", tensor->name,
				  extent_format(&tensor->array.extent).string,
				  extent_format(whole).string);
	return 0;
}

int set_output(struct node *node, size_t index, const struct dtype *type,
	       const struct extent *extent, struct error *err)
{
	struct tensor *output = node->outputs[index];

	if (!output)
		return 0;
	output->array.type = type;
	output->array.extent = *extent;
	output->has_extent = true;
	return extent_check(extent, err);
}

void *set_op(struct lowering *lowering, const struct op *op)
{
	return node_set_op(lowering->graph, lowering->node, op);
}

int set_result(struct lowering *lowering, size_t input_count, const struct dtype *type,
	       const struct extent *extent, struct error *err)
{
	lowering->node->input_count = input_count;
	return set_output(lowering->node, 0, type, extent, err);
}

int become_function(struct lowering *lowering, const struct function *function,
		    const struct dtype *type, struct error *err)
{
	struct node *node = lowering->node;
	struct extent extent = { 0 };

	for (size_t i = 0; i < node->input_count; i++)
		if (!extent_broadcast(&extent, &node->inputs[i]->array.extent))
			return fail_input(err, "'%s' is %s, which does not broadcast with %s",
					  node->inputs[i]->name,
					  extent_format(&node->inputs[i]->array.extent).string,
					  extent_format(&extent).string);
	node_set_function(lowering->graph, node, function, type);
	return set_result(lowering, node->input_count, type, &extent, err);
}

int become_reshape(struct lowering *lowering, const struct extent *extent, struct error *err)
{
	set_op(lowering, &reshape_op);
	return set_result(lowering, 1, lowering->x->type, extent, err);
}

int lower_identity(struct lowering *lowering, struct error *err)
{
	return become_reshape(lowering, &lowering->x->extent, err);
}

int lower_real_function(struct lowering *lowering, struct error *err)
{
	if (need_floats(lowering->node, err) < 0)
		return failure(err);
	return become_function(lowering, lowering->known->function, lowering->x->type, err);
}

void move_work_ahead(struct lowering *lowering)
{
	struct node *node = lowering->node;
	const struct array *result = &node->outputs[0]->array;
	struct tensor *so_far = op_add(lowering->graph, node, node->op, node->inputs,
				       node->input_count, result->type, &result->extent, "part");

	so_far->producer->name = node->name;
	so_far->producer->type = node->type;
	so_far->producer->params = node->params;
	node->op = NULL;
	lowering->x = &so_far->array;
	node_set_inputs(lowering->graph, node, &so_far, 1);
}

void reshape_input(struct lowering *lowering, size_t index, const struct extent *extent)
{
	struct tensor **input = &lowering->node->inputs[index];
	struct array array = { (*input)->array.type, *extent, (*input)->array.data };

	if (extent_equal(&(*input)->array.extent, extent))
		return;
	if ((*input)->role == CONSTANT)
		*input = constant_new(lowering->graph, (*input)->name, &array);
	else
		*input = op_add(lowering->graph, lowering->node, &reshape_op, input, 1, array.type,
				extent, "reshaped");
}

int reshape_result(struct lowering *lowering, const struct extent *extent, struct error *err)
{
	if (extent_equal(&lowering->node->outputs[0]->array.extent, extent))
		return 0;
	move_work_ahead(lowering);
	lowering->node->type = reshape_op.name;
	return become_reshape(lowering, extent, err);
}
