/*
 * Gives every tensor its strides. Shapes stay as ONNX has them, but images lie with their channels
 * innermost, as convolutions want them. Reshapes, transposes and slices become views where strides
 * can express them. Light kernels take any strides, and built-in tasks get a copy where they must.
 */
#include "base/memory.h"
#include "graph/ops/copy.h"
#include "graph/passes/pass.h"

enum figure {
	IMAGES,
	VIEWS,
	COPIES,
};

struct planner {
	struct pass_run *run;
	/* By id, for the tensors that were there at the start. */
	bool *feeds_image_task, *grows_into_output;
};

static bool has_channels_innermost(const struct tensor *tensor)
{
	const struct extent *extent = &tensor->array.extent;

	return extent->rank > 2 && extent->dims[1] > 1 &&
	       extent_span(extent, 2, extent->rank) > 1 && tensor->layout.strides.of[1] == 1;
}

static bool takes_image(const struct op_task *task, size_t input)
{
	enum arrangement own = task->inputs[input].arrangement;

	return (own == LIKE_RESULT ? task->result.arrangement : own) == CHANNELS_LAST;
}

static bool starts_a_buffer(const struct tensor *tensor, const struct pass_options *options)
{
	return options->is_host || tensor->layout.offset == 0;
}

static bool is_arranged(const struct node *node, const struct tensor *tensor,
			enum arrangement arrangement, const struct pass_options *options)
{
	const struct tensor *result = node->outputs[0];
	size_t last;

	if (!tensor)
		return true;
	last = tensor->array.extent.rank - 1;
	switch (arrangement) {
	case DENSE_ROWS:
		return tensor->array.extent.dims[last] == 1 || tensor->layout.strides.of[last] == 1;
	case CHANNELS_LAST:
		return pixel_pitch(tensor) > 0;
	case LIKE_RESULT:
		return strides_equal(&result->array.extent, &tensor->layout.strides,
				     &result->layout.strides) &&
		       starts_a_buffer(tensor, options) && starts_a_buffer(result, options);
	default:
		return tensor_is_row_major(tensor) && starts_a_buffer(tensor, options);
	}
}

static bool can_copy_into_result(const struct node *node)
{
	const struct tensor *result = node->outputs[0];
	struct strides unused;

	return strides_reshape(&result->array.extent, &result->layout.strides,
			       &node->inputs[0]->array.extent, &unused);
}

bool node_fits_layout(const struct node *node, const struct pass_options *options)
{
	const struct op_task *task = node_task(node);

	if (node->op->keeps_order && !node->is_view)
		return can_copy_into_result(node);
	for (size_t i = 0; node->op->call && i < MAX_OUTPUTS; i++)
		if (node->outputs[i] && node->outputs[i]->layout.root != node->outputs[i])
			return false;
	if (!task)
		return true;
	for (size_t i = 0; i < node->input_count; i++)
		if (!is_arranged(node, node->inputs[i], task->inputs[i].arrangement, options))
			return false;
	return is_arranged(node, node->outputs[0], task->result.arrangement, options);
}

static void own_storage(struct tensor *tensor, bool channels_last)
{
	const struct extent *extent = &tensor->array.extent;

	tensor->layout =
		(struct layout){ tensor, 0,
				 channels_last && extent->rank > 2 ? strides_channels_last(extent)
								   : strides_row_major(extent) };
}

static void copy_before(struct planner *planner, struct node *next, struct tensor **tensor,
			bool channels_last)
{
	*tensor = op_add(planner->run->graph, next, &copy_op, tensor, 1, (*tensor)->array.type,
			 &(*tensor)->array.extent, channels_last ? "channels_last" : "dense");
	own_storage(*tensor, channels_last);
	planner->run->figures[COPIES]++;
}

static void lay_out_task(struct planner *planner, struct node *node, const struct op_task *task)
{
	own_storage(node->outputs[0], task->result.arrangement == CHANNELS_LAST);
	if (task->adapt_to_layout)
		task->adapt_to_layout(planner->run->graph, node);
	for (size_t i = 0; i < node->input_count; i++)
		if (!is_arranged(node, node->inputs[i], task->inputs[i].arrangement,
				 planner->run->options))
			copy_before(planner, node, &node->inputs[i], takes_image(task, i));
}

/* An output is row-major, and an image is best turned round while it is still small. */
static void find_outputs(struct planner *planner)
{
	const struct graph *graph = planner->run->graph;

	for (size_t i = 0; i < graph->output_count; i++)
		planner->grows_into_output[graph->outputs[i].tensor->id] = true;
	FOR_EACH_NODE_BACKWARDS(node, graph)
		if (planner->grows_into_output[node->outputs[0]->id] && node->op->keeps_axes &&
		    !node_task(node) &&
		    tensor_elements(node->inputs[0]) < tensor_elements(node->outputs[0]))
			planner->grows_into_output[node->inputs[0]->id] = true;
}

static void find_images(struct planner *planner)
{
	FOR_EACH_NODE_BACKWARDS(node, planner->run->graph) {
		const struct op_task *task = node_task(node);
		bool passes_on =
			node->op->keeps_axes && planner->feeds_image_task[node->outputs[0]->id];

		for (size_t i = 0; i < node->input_count; i++)
			if (node->inputs[i] && (task ? takes_image(task, i) : passes_on))
				planner->feeds_image_task[node->inputs[i]->id] = true;
	}
}

static bool prefers_channels_last(const struct planner *planner, const struct node *node)
{
	const struct tensor *result = node->outputs[0];

	if (!planner->run->is_enabled || node->op->call)
		return false;
	if (planner->feeds_image_task[result->id])
		return true;
	if (!node->op->keeps_axes || planner->grows_into_output[result->id])
		return false;
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] && has_channels_innermost(node->inputs[i]))
			return true;
	return false;
}

static void lay_out_light(struct planner *planner, struct node *node)
{
	struct tensor *result = node->outputs[0];
	bool channels_last;

	if (planner->run->is_enabled && !graph_has_output(planner->run->graph, result) &&
	    node_view(node, &result->layout)) {
		node->is_view = true;
		planner->run->figures[VIEWS]++;
		return;
	}
	channels_last = prefers_channels_last(planner, node);
	own_storage(result, channels_last);
	for (size_t i = 1; i < MAX_OUTPUTS; i++)
		if (node->outputs[i])
			own_storage(node->outputs[i], channels_last);
	if (!node_fits_layout(node, planner->run->options))
		own_storage(result, false);
}

/* The caller gets each output dense, in row-major order, and in storage of its own. */
static void lay_out_output(struct planner *planner, struct graph_output *output)
{
	if (output->tensor->role == COMPUTED && tensor_is_row_major(output->tensor))
		return;
	copy_before(planner, NULL, &output->tensor, false);
	output->tensor->name = output->tensor->producer->name = output->name;
}

static int choose_layouts(struct pass_run *run, struct error *err)
{
	struct graph *graph = run->graph;
	struct planner planner = { .run = run };

	(void)err;
	graph_separate_outputs(graph);
	planner.feeds_image_task = xcalloc(graph->tensor_count, sizeof(bool));
	planner.grows_into_output = xcalloc(graph->tensor_count, sizeof(bool));
	find_images(&planner);
	find_outputs(&planner);
	for (struct tensor *tensor = graph->newest_tensor; tensor; tensor = tensor->older)
		if (tensor->role != COMPUTED)
			own_storage(tensor, false);
	FOR_EACH_NODE(node, graph) {
		if (node_task(node))
			lay_out_task(&planner, node, node_task(node));
		else
			lay_out_light(&planner, node);
		run->figures[IMAGES] += has_channels_innermost(node->outputs[0]);
	}
	for (size_t i = 0; i < graph->output_count; i++)
		lay_out_output(&planner, &graph->outputs[i]);
	free(planner.feeds_image_task);
	free(planner.grows_into_output);
	return 0;
}

const struct pass layout_pass = {
	.name = "layout",
	.run = choose_layouts,
	.is_needed = true,
	.figures = { "images", "views", "copies_added" },
};
