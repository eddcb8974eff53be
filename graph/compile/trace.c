#include "graph/compile/trace.h"

#include "base/memory.h"
#include "graph/compile/numerals.h"
#include "graph/ops/product.h"

static size_t add_number(struct trace *trace, int64_t value)
{
	array_grow(&trace->numbers, &trace->number_capacity, trace->number_count, sizeof(value));
	trace->numbers[trace->number_count] = value;
	return trace->number_count++;
}

static void add_macros(struct trace *trace, const char *macros)
{
	static const char *const stand_ins[] = { "\1", "\2", "\3" };

	for (struct numeral numeral; numeral_find(macros, &numeral); macros = numeral.end) {
		text_add_bytes(&trace->outline, macros, (size_t)(numeral.start - macros));
		text_add(&trace->outline, stand_ins[numeral.kind]);
		add_number(trace, numeral.bits);
	}
	text_add(&trace->outline, macros);
}

static struct traced_operand *add_operand(struct trace *trace, struct traced_step *step,
					  const char *name, const struct dtype *type,
					  enum operand_place place)
{
	text_printf(&trace->outline, " %s %s %d", name ? name : "", type->name, place);
	step->operands[step->operand_count] = (struct traced_operand){ name, type, place, 0 };
	return &step->operands[step->operand_count++];
}

static int add_buffer(struct trace *trace, const struct tracer *tracer, struct traced_step *step,
		      const char *name, const struct dtype *type, const struct layout *layout,
		      struct error *err)
{
	const struct tensor *root = layout->root;
	size_t address = root->address;

	if (root->role == CONSTANT &&
	    weights_add_constant(tracer->weights, &trace->graph, root, &address, err) < 0)
		return failure(err);
	add_operand(trace, step, name, type, root->role == CONSTANT ? IN_WEIGHTS : IN_ARENA)
		->address = add_number(
		trace,
		(int64_t)address + layout->offset * (int64_t)element_bytes(root->array.type));
	return 0;
}

static struct traced_step *add_step(struct trace *trace, const struct node *node, const char *title,
				    size_t most_operands)
{
	struct traced_step *step = &trace->steps[trace->step_count++];

	step->node = node;
	step->operands = graph_alloc(&trace->graph, most_operands, sizeof(*step->operands));
	text_printf(&trace->outline, "\n%s", title);
	return step;
}

static int add_kernel(struct trace *trace, const struct tracer *tracer, const struct node *node,
		      struct kernel *kernel, struct error *err)
{
	size_t own_count = kernel->operand_count;
	struct traced_step *step = add_step(trace, node, kernel->body, own_count + 1);
	autotext macros = { 0 };
	struct launch launch;

	for (const struct kernel_operand *operand = kernel->operands;
	     operand < kernel->operands + own_count; operand++) {
		const struct layout layout = { .root = (struct tensor *)operand->root,
					       .offset = operand->offset };

		if (!operand->root)
			add_operand(trace, step, NULL, operand->type, FAULT_FLAG);
		else if (add_buffer(trace, tracer, step, NULL, operand->type, &layout, err) < 0)
			return failure(err);
	}
	if (kernel->has_open_sizes) {
		kernel_add_operand(kernel, OPEN_SIZES, INT64, &(struct layout){ 0 }, false);
		add_operand(trace, step, NULL, INT64, VARYING_NUMBERS);
	}
	kernel_finish(kernel, &macros, &launch);
	step->body = kernel->body;
	step->macros = xarena_strdup(&trace->graph.arena, macros.data);
	step->first_number = trace->number_count;
	add_macros(trace, macros.data);
	step->outline_end = trace->outline.length;
	return 0;
}

static int add_kernels(struct trace *trace, const struct tracer *tracer, const struct node *node,
		       struct error *err)
{
	for (size_t piece = 0; !node_is_idle(node) && piece < node_launch_count(node); piece++) {
		autokernel kernel = { .is_for_host = true,
				      .threads = tracer->threads,
				      .piece = piece,
				      .has_open_sizes = trace->graph.has_open_sizes,
				      .keeps_one_body = tracer->keeps_one_body };

		node->op->emit(node, &kernel);
		if (kernel.body && add_kernel(trace, tracer, node, &kernel, err) < 0)
			return failure(err);
	}
	return 0;
}

static void name_number(struct trace *trace, struct traced_step *step, const char *name,
			int64_t value)
{
	json_object_set_new(step->numbers, name,
			    json_integer((json_int_t)add_number(trace, value)));
}

static void add_shape(struct trace *trace, struct traced_step *step)
{
	const struct tensor *x = step->node->inputs[PRODUCT_DATA], *y = step->node->outputs[0];
	const struct op_task *task = node_task(step->node);
	autojson *steps = task->steps ? task->steps(step->node) : NULL;
	const char *name;
	json_t *value;

	step->shape = task->shape(step->node, step->task);
	step->numbers = json_object();
	json_object_foreach(step->shape, name, value) {
		text_printf(&trace->outline, " %s=", name);
		if (json_is_integer(value))
			name_number(trace, step, name, json_integer_value(value));
		else
			text_add_json(&trace->outline, value, JSON_ENCODE_ANY);
	}
	json_object_foreach(steps, name, value)
		name_number(trace, step, name, json_integer_value(value));
	if (task->result.arrangement != CHANNELS_LAST)
		return;
	name_number(trace, step, "x_pitch", pixel_pitch(x));
	name_number(trace, step, "y_pitch", pixel_pitch(y));
	name_number(trace, step, "y_h", y->array.extent.dims[2]);
	name_number(trace, step, "y_w", y->array.extent.dims[3]);
}

static int add_task(struct trace *trace, const struct tracer *tracer, const struct node *node,
		    struct error *err)
{
	const struct op_task *task = node_task(node);
	struct traced_step *step = add_step(trace, node, task->name, node->input_count + 1);

	if (layers_load_task(tracer->layers, task->name, tracer->runtime, &step->task, err) < 0)
		return failure(err);
	add_shape(trace, step);
	for (size_t i = 0; i < node->input_count; i++) {
		const struct tensor *input = node->inputs[i];

		if (i == PRODUCT_WEIGHTS && input->role == CONSTANT) {
			const struct digest key = constant_key(&trace->graph, input);

			add_operand(trace, step, task->inputs[i].name, input->array.type,
				    YET_TO_PACK);
			text_add(&trace->outline, digest_hex(&key).string);
		} else if (input && add_buffer(trace, tracer, step, task->inputs[i].name,
					       input->array.type, &input->layout, err) < 0) {
			return failure(err);
		}
	}
	step->outline_end = trace->outline.length;
	return add_buffer(trace, tracer, step, task->result.name, node->outputs[0]->array.type,
			  &node->outputs[0]->layout, err);
}

static void add_port(struct trace *trace, const char *name, const struct tensor *tensor)
{
	const struct array *array = &tensor->array;
	int64_t address = (int64_t)tensor->layout.root->address +
			  tensor->layout.offset * (int64_t)element_bytes(array->type);

	trace->ports[trace->port_count++] =
		(struct port){ name, array, add_number(trace, address) };
	for (size_t axis = 0; axis < array->extent.rank; axis++)
		add_number(trace, array->extent.dims[axis]);
	text_printf(&trace->outline, "\n%s %zu", array->type->name, array->extent.rank);
}

int trace_make(struct trace *trace, const struct tracer *tracer, struct error *err)
{
	struct graph *graph = &trace->graph;
	size_t most_steps = 0;

	FOR_EACH_NODE(node, graph)
		most_steps += node_launch_count(node);
	trace->steps = graph_alloc(graph, most_steps, sizeof(*trace->steps));
	FOR_EACH_NODE(node, graph)
		if ((node_task(node) ? add_task : add_kernels)(trace, tracer, node, err) < 0)
			return fail_in_node(err, node);
	trace->ports =
		graph_alloc(graph, graph->input_count + graph->output_count, sizeof(*trace->ports));
	for (size_t i = 0; i < graph->input_count; i++)
		if (graph->inputs[i].tensor->role == INPUT)
			add_port(trace, graph->inputs[i].tensor->name, graph->inputs[i].tensor);
	trace->input_count = trace->port_count;
	for (size_t i = 0; i < graph->output_count; i++)
		add_port(trace, graph->outputs[i].name, graph->outputs[i].tensor);
	return 0;
}

void trace_free(struct trace *trace)
{
	if (!trace)
		return;
	for (size_t i = 0; i < trace->step_count; i++) {
		json_decref(trace->steps[i].shape);
		json_decref(trace->steps[i].numbers);
	}
	graph_free(&trace->graph);
	text_free(&trace->outline);
	free(trace->numbers);
	free(trace);
}
