#include "graph/exec/layers.h"

#include "task/load/builtin.h"

struct size {
	const char *name;
	int64_t value;
};

static int put_sizes(json_t *shape, const struct size *sizes, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (json_put(shape, sizes[i].name, json_integer(sizes[i].value), err) < 0)
			return failure(err);
	return 0;
}

static int describe_conv(const struct node *node, json_t *shape, struct error *err)
{
	const int64_t *x = node->inputs[PRODUCT_DATA]->array.extent.dims;
	const struct window *window = &node->settings.window;
	const struct size sizes[] = {
		{ "n", x[0] },
		{ "h", x[2] },
		{ "w", x[3] },
		{ "c", x[1] },
		{ "k", node->outputs[0]->array.extent.dims[1] },
		{ "r", window->size[1] },
		{ "s", window->size[2] },
		{ "groups", node->settings.groups },
		{ "stride_h", window->stride[1] },
		{ "stride_w", window->stride[2] },
		{ "dilation_h", window->dilation[1] },
		{ "dilation_w", window->dilation[2] },
		{ "pad_top", window->before[1] },
		{ "pad_left", window->before[2] },
		{ "pad_bottom", window->after[1] },
		{ "pad_right", window->after[2] },
	};

	return put_sizes(shape, sizes, ARRAY_SIZE(sizes), err);
}

/* With one B for all, the matrices of A are just more rows. */
static int describe_matmul(const struct node *node, const struct task *task, json_t *shape,
			   struct error *err)
{
	const struct settings *settings = &node->settings;
	const struct tensor *b = node->inputs[PRODUCT_WEIGHTS];
	const struct extent *c = &node->outputs[0]->array.extent;
	int64_t batch = extent_span(&b->array.extent, 0, b->array.extent.rank - 2),
		n = c->dims[c->rank - 1];
	const struct size sizes[] = {
		{ "m", extent_count(c) / n / batch },
		{ "n", n },
		{ "k", tensor_elements(b) / n / batch },
		{ "batch", batch },
	};

	if (put_sizes(shape, sizes, ARRAY_SIZE(sizes), err) < 0 ||
	    json_put(shape, "trans_a", json_boolean(settings->transposes_a), err) < 0 ||
	    json_put(shape, "trans_b", json_boolean(settings->transposes_b), err) < 0)
		return failure(err);
	return task_find_dim(task, "const_b") < 0
		       ? 0
		       : json_put(shape, "const_b", json_boolean(b->role == CONSTANT), err);
}

static int describe_rest(const struct node *node, const struct machine *machine, json_t *shape,
			 struct error *err)
{
	static const char *const activations[] = { "none", "relu", "clip" };
	const struct settings *settings = &node->settings;
	int status = json_object_update_new(
		shape, json_pack("{s:b, s:b, s:s}", "bias", node->inputs[PRODUCT_BIAS] != NULL,
				 "residual", node->inputs[PRODUCT_RESIDUAL] != NULL, "activation",
				 activations[settings->activation]));

	if (settings->activation == ACTIVATION_CLIP)
		status |= json_object_update_new(shape,
						 json_pack("{s:f, s:f}", "clip_min", settings->low,
							   "clip_max", settings->high));
	if (machine->backend->is_host)
		status |= json_object_update_new(shape, json_pack("{s:I, s:b}", "threads",
								  (json_int_t)machine->threads,
								  "pool", machine->threads > 1));
	return status < 0 ? fail_memory(err) : 0;
}

static int add_layer(struct layers *layers, const struct task *task, json_t *json,
		     const struct machine *machine, struct error *err)
{
	autotext pairs = { 0 };
	struct layer *layer;
	struct shape shape;

	if (!array_reserve(&layers->items, &layers->capacity, layers->count, sizeof(*layer)))
		return fail_memory(err);
	layer = &layers->items[layers->count++];
	text_add_pairs(&pairs, json);
	*layer = (struct layer){ .shape = json_incref(json),
				 .words = format_string("%s %s", task->name, text_string(&pairs)) };
	if (!layer->words || pairs.failed)
		return fail_memory(err);
	shape_init(&shape, task);
	if (shape_read_json(&shape, json, err) < 0)
		return failure(err);
	return workload_new(&shape, machine->device->target, &layer->workload, err);
}

static bool offers_winograd(const struct node *conv)
{
	const struct window *window = &conv->settings.window;

	for (size_t axis = 1; axis < SPATIAL_AXES; axis++)
		if (window->size[axis] != 3 || window->stride[axis] != 1 ||
		    window->dilation[axis] != 1)
			return false;
	return true;
}

static int add_node(struct layers *layers, const struct node *node, const struct machine *machine,
		    struct error *err)
{
	bool is_conv = node->op == &conv_op;
	struct task **task = is_conv ? &layers->conv2d : &layers->gemm;
	size_t *number = &layers->numbers[node->outputs[0]->id];
	autojson *shape = json_object();

	if ((!*task &&
	     builtin_load(is_conv ? "conv2d" : "gemm", machine->backend->name, task, err) < 0) ||
	    (is_conv ? describe_conv(node, shape, err) : describe_matmul(node, *task, shape, err)) <
		    0 ||
	    describe_rest(node, machine, shape, err) < 0)
		return failure(err);
	while (*number < layers->count && !json_equal(layers->items[*number].shape, shape))
		(*number)++;
	if (*number == layers->count && add_layer(layers, *task, shape, machine, err) < 0)
		return failure(err);
	layers->items[*number].node_count++;
	layers->items[*number].avoids_winograd |=
		node->settings.sums_as_written && offers_winograd(node);
	return 0;
}

int layers_find(struct layers *layers, const struct graph *graph, const struct machine *machine,
		struct error *err)
{
	layers->numbers = calloc(graph->tensor_count, sizeof(*layers->numbers));
	if (!layers->numbers ||
	    !array_reserve(&layers->items, &layers->capacity, 0, sizeof(*layers->items)))
		return fail_memory(err);
	FOR_EACH_NODE(node, graph)
		if (node_is_heavy(node) && add_node(layers, node, machine, err) < 0)
			return fail_in_node(err, node);
	return 0;
}

void layers_free(struct layers *layers)
{
	for (size_t i = 0; i < layers->count; i++) {
		workload_free(layers->items[i].workload);
		json_decref(layers->items[i].shape);
		free(layers->items[i].words);
	}
	free(layers->items);
	free(layers->numbers);
	task_free(layers->conv2d);
	task_free(layers->gemm);
}
