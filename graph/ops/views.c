/* Operations that only move elements, and cost nothing where strides can stand for them. */
#include "graph/ops/kernel.h"

struct selection selection_of_broadcast(const struct extent *from, const struct extent *to)
{
	struct selection selection = { 0 };

	for (size_t axis = 0; axis < from->rank; axis++) {
		if (from->dims[axis] != 1) {
			selection.axis[to->rank - from->rank + axis] = axis;
			selection.step[to->rank - from->rank + axis] = 1;
		}
	}
	return selection;
}

static struct place select_place(const struct node *node, const struct place *from)
{
	const struct selection *selection = &node->settings.selection;
	struct place place = { from->root, from->offset, { { 0 } } };

	place.offset +=
		index_offset(selection->start, node->inputs[0]->array.extent.rank, &from->strides);
	for (size_t axis = 0; axis < node->outputs[0]->array.extent.rank; axis++)
		place.strides.of[axis] =
			selection->step[axis] * from->strides.of[selection->axis[axis]];
	return place;
}

/* From the inside out, each new axis is cut from a run of old ones that lie evenly in memory. */
bool strides_reshape(const struct extent *from, const struct strides *strides,
		     const struct extent *to, struct strides *out)
{
	int64_t left = 1, stride = 1;
	size_t next = from->rank;

	*out = strides_row_major(to);
	for (size_t axis = to->rank; extent_count(to) > 0 && axis-- > 0;) {
		while (left % to->dims[axis] != 0) {
			if (from->dims[--next] == 1)
				continue;
			if (left == 1)
				stride = strides->of[next];
			else if (strides->of[next] != left * stride)
				return false;
			left *= from->dims[next];
		}
		out->of[axis] = stride;
		stride *= to->dims[axis];
		left /= to->dims[axis];
	}
	return true;
}

bool place_of_view(const struct node *node, struct place *out)
{
	const struct tensor *input = node_input(node, 0);

	if (node->op == &select_op) {
		*out = select_place(node, &input->place);
		return true;
	}
	if (node->op != &reshape_op)
		return false;
	*out = input->place;
	return strides_reshape(&input->array.extent, &input->place.strides,
			       &node->outputs[0]->array.extent, &out->strides);
}

struct place place_of_piece(const struct node *concat, size_t piece)
{
	struct place place = concat->outputs[0]->place;
	size_t axis = concat->settings.axis;

	for (size_t i = 0; i < piece; i++)
		place.offset += concat->inputs[i]->array.extent.dims[axis] * place.strides.of[axis];
	return place;
}

bool place_equal(const struct extent *extent, const struct place *a, const struct place *b)
{
	return a->root == b->root && a->offset == b->offset &&
	       strides_equal(extent, &a->strides, &b->strides);
}

static void emit_transfer(const struct array *like, const struct place *from,
			  const struct place *to, struct kernel *kernel)
{
	kernel_start(kernel, "map.h", &like->extent,
		     (struct strides[]){ to->strides, from->strides }, 2);
	kernel->lanes = MAP_LANES;
	kernel->cost =
		llabs(from->strides.of[kernel_column_axis(kernel) % MAX_RANK]) > 1 ? 1 : 0.25;
	kernel_add_operand(kernel, "y", like->type, to, true);
	kernel_add_operand(kernel, "x", like->type, from, false);
	kernel_define(kernel, "STATEMENTS(lane) y[Y_AT(lane)] = x[X_AT(lane)]");
}

static int evaluate_copy(const struct node *node, const struct array *inputs, void *const *outputs,
			 struct error *err)
{
	(void)node, (void)err;
	memcpy(outputs[0], inputs->data, array_bytes(inputs));
	return 0;
}

/* The layout pass sees to it that the result can be seen in the input's shape. */
static void emit_copy(const struct node *node, size_t part, struct kernel *kernel)
{
	const struct tensor *input = node->inputs[0], *result = node->outputs[0];
	struct place to = result->place;

	(void)part;
	strides_reshape(&result->array.extent, &result->place.strides, &input->array.extent,
			&to.strides);
	emit_transfer(&input->array, &input->place, &to, kernel);
}

static int evaluate_select(const struct node *node, const struct array *inputs,
			   void *const *outputs, struct error *err)
{
	struct place place = select_place(
		node, &(struct place){ .strides = strides_row_major(&inputs->extent) });

	(void)err;
	gather_elements(inputs->type, &node->outputs[0]->array.extent,
			(const char *)inputs->data +
				place.offset * (int64_t)element_bytes(inputs->type),
			&place.strides, outputs[0]);
	return 0;
}

static void emit_select(const struct node *node, size_t part, struct kernel *kernel)
{
	struct place from = select_place(node, &node->inputs[0]->place);

	(void)part;
	emit_transfer(&node->outputs[0]->array, &from, &node->outputs[0]->place, kernel);
}

static int evaluate_concat(const struct node *node, const struct array *inputs,
			   void *const *outputs, struct error *err)
{
	size_t stretches = (size_t)extent_span(&inputs->extent, 0, node->settings.axis);
	char *to = outputs[0];

	(void)err;
	for (size_t stretch = 0; stretch < stretches; stretch++) {
		for (size_t i = 0; i < node->input_count; i++) {
			size_t bytes = array_bytes(&inputs[i]) / stretches;

			if (bytes > 0)
				to = mempcpy(to, (const char *)inputs[i].data + stretch * bytes,
					     bytes);
		}
	}
	return 0;
}

/* The result is never filled first, and a piece that was made in its place is left there. */
static void emit_concat(const struct node *node, size_t part, struct kernel *kernel)
{
	const struct tensor *piece = node->inputs[part];
	struct place to = place_of_piece(node, part);

	if (tensor_elements(piece) > 0 && !place_equal(&piece->array.extent, &piece->place, &to))
		emit_transfer(&piece->array, &piece->place, &to, kernel);
}

const struct op copy_op = { "Copy", false, evaluate_copy, emit_copy };
const struct op reshape_op = { "Reshape", true, evaluate_copy, emit_copy };
const struct op select_op = { "Select", true, evaluate_select, emit_select };
const struct op concat_op = { "Concat", true, evaluate_concat, emit_concat };
