#include "graph/ops/op.h"

#include <ctype.h>

#include "base/json.h"

bool node_keeps_type(const struct node *node)
{
	return node->outputs[0]->array.type == node->inputs[0]->array.type;
}

bool node_keeps_shape(const struct node *node)
{
	return array_same_form(&node->outputs[0]->array, &node->inputs[0]->array);
}

enum rounding always_rounds_a_sum(const struct node *node)
{
	(void)node;
	return ROUNDS_A_SUM;
}

enum rounding always_jumps(const struct node *node)
{
	(void)node;
	return JUMPS;
}

void *node_set_op(struct graph *graph, struct node *node, const struct op *op)
{
	node->op = op;
	node->params = graph_alloc(graph, 1, op->params_size);
	return node->params;
}

struct tensor *op_add(struct graph *graph, struct node *next, const struct op *op,
		      struct tensor *const *inputs, size_t input_count, const struct dtype *type,
		      const struct extent *extent, const char *suffix)
{
	const struct tensor *namesake = next ? next->outputs[0] : inputs[0];
	struct tensor *output = tensor_new(graph, name_derive(graph, namesake->name, suffix));
	struct node *node = node_new(graph, next, output->name, op->name);

	output->array = (struct array){ type, *extent, NULL };
	output->has_extent = true;
	node_set_op(graph, node, op);
	node_set_inputs(graph, node, inputs, input_count);
	node_set_output(node, 0, output);
	return output;
}

bool node_is_idle(const struct node *node)
{
	return node->is_view || tensor_elements(node->outputs[0]) == 0;
}

/* A task's sizes are at least 1. */
const struct op_task *node_task(const struct node *node)
{
	if (!node->op->task || node_is_idle(node) || tensor_elements(node->inputs[0]) == 0)
		return NULL;
	return node->op->task(node);
}

void text_add_layout_macros(struct text *source, const struct node *node, bool is_host)
{
	const struct op_task *task = node_task(node);
	autojson *steps = task->steps ? task->steps(node) : NULL;
	const char *name;
	json_t *value;

	if (task->add_macros)
		task->add_macros(node, is_host, source);
	json_object_foreach(steps, name, value) {
		text_add(source, "#define ");
		for (const char *letter = name; *letter; letter++)
			text_printf(source, "%c", toupper(*letter));
		text_printf(source, " %lld\n", json_integer_value(value));
	}
}

bool node_view(const struct node *node, struct layout *out)
{
	return node->op->view && node->op->view(node, out);
}
