#include "graph/exec/layers.h"

#include "base/memory.h"
#include "task/load/builtin.h"

int layers_load_task(struct layers *layers, const char *name, const struct runtime *runtime,
		     const struct task **out, struct error *err)
{
	struct task *task;

	for (size_t i = 0; i < layers->task_count; i++) {
		*out = layers->tasks[i];
		if (streq((*out)->name, name))
			return 0;
	}
	if (builtin_load(name, runtime->backend->name, &task, err) < 0)
		return failure(err);
	array_grow(&layers->tasks, &layers->task_capacity, layers->task_count, sizeof(void *));
	layers->tasks[layers->task_count++] = task;
	*out = task;
	return 0;
}

static int add_layer(struct layers *layers, const struct task *task, json_t *json,
		     const struct target *target, struct error *err)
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
	return workload_new(&shape, target, &layer->workload, err);
}

void shape_set_threads(json_t *shape, size_t threads)
{
	json_object_set_new(shape, "threads", json_integer((json_int_t)threads));
	json_object_set_new(shape, "pool", json_boolean(threads > 1));
}

int layers_add(struct layers *layers, const struct node *node, const struct task *task,
	       json_t *shape, const struct target *target, size_t *number, struct error *err)
{
	const struct op_task *op_task = node_task(node);

	for (*number = 0; *number < layers->count; (*number)++)
		if (layers->items[*number].workload->task == task &&
		    json_equal(layers->items[*number].shape, shape))
			break;
	if (*number == layers->count && add_layer(layers, task, shape, target, err) < 0)
		return failure(err);
	layers->items[*number].node_count++;
	if (node->sums_as_written && op_task->workspace_changes_rounding)
		layers->items[*number].forbids_workspace |=
			op_task->workspace_changes_rounding(node);
	return 0;
}

static int add_node(struct layers *layers, const struct node *node, const struct runtime *runtime,
		    struct error *err)
{
	autojson *shape = NULL;
	const struct task *task;

	if (layers_load_task(layers, node_task(node)->name, runtime, &task, err) < 0)
		return failure(err);
	shape = node_task(node)->shape(node, task);
	if (runtime->backend->is_host)
		shape_set_threads(shape, runtime->threads);
	return layers_add(layers, node, task, shape, runtime->device->target,
			  &layers->numbers[node->outputs[0]->id], err);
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
