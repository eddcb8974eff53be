#include "graph/exec/layers.h"

#include "base/memory.h"
#include "task/load/builtin.h"

static int find_task(struct layers *layers, const char *name, const struct runtime *runtime,
		     struct task **out, struct error *err)
{
	for (size_t i = 0; i < layers->task_count; i++) {
		*out = layers->tasks[i];
		if (streq((*out)->name, name))
			return 0;
	}
	if (builtin_load(name, runtime->backend->name, out, err) < 0)
		return failure(err);
	array_grow(&layers->tasks, &layers->task_capacity, layers->task_count, sizeof(void *));
	layers->tasks[layers->task_count++] = *out;
	return 0;
}

static int add_layer(struct layers *layers, const struct task *task, json_t *json,
		     const struct runtime *runtime, struct error *err)
{
	autotext words = { 0 };
	struct layer *layer;
	struct shape shape;

	array_grow(&layers->items, &layers->capacity, layers->count, sizeof(*layer));
	layer = &layers->items[layers->count++];
	text_add_pairs(&words, json);
	*layer = (struct layer){ .shape = json_incref(json),
				 .words = format_string("%s %s", task->name, text_string(&words)) };
	shape_init(&shape, task);
	if (shape_read_json(&shape, json, err) < 0)
		return failure(err);
	return workload_new(&shape, runtime->device->target, &layer->workload, err);
}

static int add_node(struct layers *layers, const struct node *node, const struct runtime *runtime,
		    struct error *err)
{
	const struct op_task *op_task = node_task(node);
	size_t *number = &layers->numbers[node->outputs[0]->id];
	autojson *shape = NULL;
	struct task *task;

	if (find_task(layers, op_task->name, runtime, &task, err) < 0)
		return failure(err);
	shape = op_task->shape(node, task);
	if (runtime->backend->is_host) {
		json_object_set_new(shape, "threads", json_integer((json_int_t)runtime->threads));
		json_object_set_new(shape, "pool", json_boolean(runtime->threads > 1));
	}
	for (; *number < layers->count; (*number)++)
		if (layers->items[*number].workload->task == task &&
		    json_equal(layers->items[*number].shape, shape))
			break;
	if (*number == layers->count && add_layer(layers, task, shape, runtime, err) < 0)
		return failure(err);
	layers->items[*number].node_count++;
	if (node->sums_as_written && op_task->workspace_changes_rounding)
		layers->items[*number].forbids_workspace |=
			op_task->workspace_changes_rounding(node);
	return 0;
}

int layers_find(struct layers *layers, const struct graph *graph, const struct runtime *runtime,
		struct error *err)
{
	layers->numbers = xcalloc(graph->tensor_count, sizeof(*layers->numbers));
	array_grow(&layers->items, &layers->capacity, 0, sizeof(*layers->items));
	FOR_EACH_NODE(node, graph)
		if (node_task(node) && add_node(layers, node, runtime, err) < 0)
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
	for (size_t i = 0; i < layers->task_count; i++)
		task_free(layers->tasks[i]);
	free(layers->tasks);
	free(layers->items);
	free(layers->numbers);
}
