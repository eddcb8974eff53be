/*
 * Gives every tensor its strides. Shapes stay as ONNX has them, but images lie with their channels
 * innermost, as convolutions want them. Reshapes, transposes and slices become views where strides
 * can express them. Light kernels take any strides, and heavy ones get a copy where they must.
 */
#include "graph/passes/passes.h"

enum figure {
	CHANNELS_LAST,
	VIEWS,
	COPIES,
};

struct layout {
	struct pass_run *run;
	bool *feeds_convolution; /* by id, for the tensors that were there at the start */
	size_t known_count;
};

bool tensor_is_row_major(const struct tensor *tensor)
{
	struct strides dense = strides_row_major(&tensor->array.extent);

	return strides_equal(&tensor->array.extent, &tensor->place.strides, &dense);
}

int64_t pixel_pitch(const struct tensor *image)
{
	const int64_t *dims = image->array.extent.dims, *strides = image->place.strides.of;
	int64_t pitch = dims[3] > 1   ? strides[3]
			: dims[2] > 1 ? strides[2]
			: dims[0] > 1 ? strides[0]
				      : dims[1];
	struct strides even = { { dims[2] * dims[3] * pitch, 1, dims[3] * pitch, pitch } };

	return pitch >= dims[1] && strides_equal(&image->array.extent, &image->place.strides, &even)
		       ? pitch
		       : 0;
}

static bool has_channels_innermost(const struct tensor *tensor)
{
	const struct extent *extent = &tensor->array.extent;

	return extent->rank > 2 && extent->dims[1] > 1 &&
	       extent_span(extent, 2, extent->rank) > 1 && tensor->place.strides.of[1] == 1;
}

static bool is_image(const struct node *node, size_t input)
{
	return node->op == &conv_op && (input == PRODUCT_DATA || input == PRODUCT_RESIDUAL);
}

static bool starts_a_buffer(const struct tensor *tensor, const struct pass_options *options)
{
	return options->has_pointers || tensor->place.offset == 0;
}

static bool input_fits(const struct node *node, size_t index, const struct pass_options *options)
{
	const struct tensor *input = node->inputs[index];

	if (!input)
		return true;
	if (!is_image(node, index))
		return tensor_is_row_major(input) && starts_a_buffer(input, options);
	if (index == PRODUCT_DATA)
		return pixel_pitch(input) > 0;
	return pixel_pitch(input) == pixel_pitch(node->outputs[0]) &&
	       starts_a_buffer(input, options);
}

static bool can_copy_into_result(const struct node *node)
{
	const struct tensor *result = node->outputs[0];
	struct strides unused;

	return strides_reshape(&result->array.extent, &result->place.strides,
			       &node->inputs[0]->array.extent, &unused);
}

bool node_fits_layout(const struct node *node, const struct pass_options *options)
{
	const struct tensor *result = node->outputs[0];

	if (node->op == &reshape_op && !node->is_view)
		return can_copy_into_result(node);
	if (!node_is_heavy(node))
		return true;
	for (size_t i = 0; i < node->input_count; i++)
		if (!input_fits(node, i, options))
			return false;
	if (node->op == &conv_op && pixel_pitch(result) == 0)
		return false;
	if (node->op == &conv_op)
		return !node->inputs[PRODUCT_RESIDUAL] || starts_a_buffer(result, options);
	return tensor_is_row_major(result) && starts_a_buffer(result, options);
}

static void own_storage(struct tensor *tensor, bool channels_last)
{
	const struct extent *extent = &tensor->array.extent;

	tensor->place =
		(struct place){ tensor, 0,
				channels_last && extent->rank > 2 ? strides_channels_last(extent)
								  : strides_row_major(extent) };
}

static int copy_before(struct layout *layout, struct node *next, struct tensor **tensor,
		       bool channels_last, struct error *err)
{
	*tensor = op_add(layout->run->graph, next, &copy_op, tensor, 1, (*tensor)->array.type,
			 &(*tensor)->array.extent, channels_last ? "channels_last" : "dense", err);
	if (!*tensor)
		return failure(err);
	own_storage(*tensor, channels_last);
	layout->run->figures[COPIES]++;
	return 0;
}

/* The task transposes far quicker than a copy does. */
static int turn_weights(struct layout *layout, struct node *node, struct error *err)
{
	struct tensor **b = &node->inputs[PRODUCT_WEIGHTS];
	struct extent extent = (*b)->array.extent;
	struct selection selection = selection_of_broadcast(&extent, &extent);
	size_t rows = extent.rank - 2, columns = extent.rank - 1;

	if (extent.dims[rows] == 1 || extent.dims[columns] == 1 ||
	    (*b)->place.strides.of[rows] != 1)
		return 0;
	selection.axis[rows] = columns;
	selection.axis[columns] = rows;
	extent.dims[rows] = (*b)->array.extent.dims[columns];
	extent.dims[columns] = (*b)->array.extent.dims[rows];
	*b = op_add_selection(layout->run->graph, node, *b, &selection, &extent, err);
	if (!*b)
		return failure(err);
	(*b)->producer->is_view = place_of_view((*b)->producer, &(*b)->place);
	node->settings.transposes_b = !node->settings.transposes_b;
	return 0;
}

static int lay_out_heavy(struct layout *layout, struct node *node, struct error *err)
{
	own_storage(node->outputs[0], node->op == &conv_op);
	if (node->op == &matmul_op && turn_weights(layout, node, err) < 0)
		return failure(err);
	for (size_t i = 0; i < node->input_count; i++)
		if (!input_fits(node, i, layout->run->options) &&
		    copy_before(layout, node, &node->inputs[i], is_image(node, i), err) < 0)
			return failure(err);
	return 0;
}

static bool keeps_axes(const struct node *node)
{
	return node->op != &reshape_op && node->op != &select_op && node->op != &gather_op &&
	       node->op != &matmul_op;
}

static bool feeds_convolution(const struct layout *layout, const struct tensor *tensor)
{
	return tensor->id < layout->known_count && layout->feeds_convolution[tensor->id];
}

static void find_images(struct layout *layout)
{
	FOR_EACH_NODE_BACKWARDS(node, layout->run->graph) {
		for (size_t i = 0; i < node->input_count; i++)
			if (node->inputs[i] &&
			    (node_is_heavy(node)
				     ? is_image(node, i)
				     : keeps_axes(node) &&
					       feeds_convolution(layout, node->outputs[0])))
				layout->feeds_convolution[node->inputs[i]->id] = true;
	}
}

static bool prefers_channels_last(const struct layout *layout, const struct node *node)
{
	const struct tensor *result = node->outputs[0];

	if (!layout->run->is_enabled)
		return false;
	if (feeds_convolution(layout, result))
		return true;
	if (!keeps_axes(node) || node->op == &copy_op ||
	    graph_has_output(layout->run->graph, result))
		return false;
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] && has_channels_innermost(node->inputs[i]))
			return true;
	return false;
}

static int lay_out_node(struct layout *layout, struct node *node, struct error *err)
{
	struct tensor *result = node->outputs[0];
	bool channels_last;

	if (node_is_heavy(node))
		return lay_out_heavy(layout, node, err);
	if (layout->run->is_enabled && !graph_has_output(layout->run->graph, result) &&
	    place_of_view(node, &result->place)) {
		node->is_view = true;
		layout->run->figures[VIEWS]++;
		return 0;
	}
	channels_last = prefers_channels_last(layout, node);
	own_storage(result, channels_last);
	for (size_t i = 1; i < MAX_OUTPUTS; i++)
		if (node->outputs[i])
			own_storage(node->outputs[i], channels_last);
	if (!node_fits_layout(node, layout->run->options))
		own_storage(result, false);
	return 0;
}

/* The caller gets each output dense, in row-major order, and in storage of its own. */
static int lay_out_output(struct layout *layout, struct graph_output *output, struct error *err)
{
	if (output->tensor->role == COMPUTED && tensor_is_row_major(output->tensor))
		return 0;
	if (copy_before(layout, NULL, &output->tensor, false, err) < 0)
		return failure(err);
	output->tensor->name = output->tensor->producer->name = output->name;
	return 0;
}

/* Inputs and constants are row-major. */
static void lay_out_sources(struct graph *graph)
{
	for (size_t i = 0; i < graph->input_count; i++)
		own_storage(graph->inputs[i].tensor, false);
	FOR_EACH_NODE(node, graph)
		for (size_t i = 0; i < node->input_count; i++)
			if (node->inputs[i] && node->inputs[i]->role == CONSTANT)
				own_storage(node->inputs[i], false);
	for (size_t i = 0; i < graph->output_count; i++)
		if (graph->outputs[i].tensor->role == CONSTANT)
			own_storage(graph->outputs[i].tensor, false);
}

static int choose_layouts(struct pass_run *run, struct error *err)
{
	struct graph *graph = run->graph;
	autofree bool *marks = NULL;
	struct layout layout;

	if (graph_separate_padding(graph, err) < 0)
		return failure(err);
	marks = calloc(graph->tensor_count, sizeof(*marks));
	layout = (struct layout){ run, marks, graph->tensor_count };
	if (!marks)
		return fail_memory(err);
	if (graph_separate_outputs(graph, err) < 0)
		return failure(err);
	find_images(&layout);
	lay_out_sources(graph);
	FOR_EACH_NODE(node, graph) {
		if (lay_out_node(&layout, node, err) < 0)
			return failure(err);
		run->figures[CHANNELS_LAST] += has_channels_innermost(node->outputs[0]);
	}
	for (size_t i = 0; i < graph->output_count; i++)
		if (lay_out_output(&layout, &graph->outputs[i], err) < 0)
			return failure(err);
	return 0;
}

const struct pass layout_pass = {
	"layout", choose_layouts, true, { "images", "views", "copies_added" }
};
