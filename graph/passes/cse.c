/* Common-subexpression elimination: one walk in order, so that merges cascade. */
#include "base/digest.h"
#include "base/hash_table.h"
#include "base/memory.h"
#include "graph/ops/copy.h"
#include "graph/passes/pass.h"

/* Weights differ within their first bytes, and the rest need not be read from the disk. */
#define HASHED_BYTES 256

enum figure {
	MERGED_NODES,
	MERGED_CONSTANTS,
};

struct entry {
	uint64_t hash;
	struct tensor *tensor; /* a constant, or a node's first output */
};

struct merger {
	struct pass_run *run;
	struct hash_table entries;
	struct tensor **survivors; /* by id; NULL until a tensor has been looked at */
};

static bool same_constant(const struct tensor *a, const struct tensor *b)
{
	return a->scales == b->scales &&
	       (a->array.data == b->array.data ||
		memcmp(a->array.data, b->array.data, tensor_bytes(a)) == 0);
}

static bool same_work(const struct node *a, const struct node *b)
{
	return a->op == b->op && a->input_count == b->input_count &&
	       memcmp(a->inputs, b->inputs, a->input_count * sizeof(void *)) == 0 &&
	       memcmp(a->params, b->params, a->op->params_size) == 0;
}

/* The first tensor that has the same value, which may be this one. */
static struct tensor *intern(struct merger *merger, struct tensor *tensor, uint64_t hash)
{
	const struct extent *extent = &tensor->array.extent;
	struct entry *entry;

	hash = quick_hash(hash, extent->dims, extent->rank * sizeof(*extent->dims));
	/* Different tensors can have one hash, and then the later takes the next. */
	for (; (entry = hash_table_add(&merger->entries, &hash))->tensor; hash++)
		if (entry->tensor->role == tensor->role &&
		    array_same_form(&entry->tensor->array, &tensor->array) &&
		    (tensor->role == CONSTANT
			     ? same_constant(entry->tensor, tensor)
			     : same_work(entry->tensor->producer, tensor->producer)))
			return entry->tensor;
	entry->tensor = tensor;
	return tensor;
}

static struct tensor *survivor_of(struct merger *merger, struct tensor *tensor)
{
	struct tensor **survivor = tensor ? &merger->survivors[tensor->id] : NULL;

	if (survivor && !*survivor && tensor->role == CONSTANT) {
		*survivor = intern(merger, tensor,
				   quick_hash(QUICK_HASH_START, tensor->array.data,
					      MIN(tensor_bytes(tensor), HASHED_BYTES)));
		merger->run->figures[MERGED_CONSTANTS] += *survivor != tensor;
		graph_forget_pages(merger->run->graph, tensor->array.data, tensor_bytes(tensor));
	}
	return survivor && *survivor ? *survivor : tensor;
}

static void merge_node(struct merger *merger, struct node *node)
{
	uint64_t hash = quick_hash(QUICK_HASH_START, node->params, node->op->params_size);
	struct node *first;

	for (size_t i = 0; i < node->input_count; i++)
		node->inputs[i] = survivor_of(merger, node->inputs[i]);
	if (!node->op->is_pure)
		return;
	hash = quick_hash(hash, node->inputs, node->input_count * sizeof(void *));
	first = intern(merger, node->outputs[0], hash)->producer;
	if (first == node)
		return;
	for (size_t i = 0; i < MAX_OUTPUTS; i++) {
		if (node->outputs[i] && !first->outputs[i])
			node_set_output(first, i, node->outputs[i]);
		else if (node->outputs[i])
			merger->survivors[node->outputs[i]->id] = first->outputs[i];
	}
	node_remove(merger->run->graph, node);
	merger->run->figures[MERGED_NODES]++;
}

void graph_separate_outputs(struct graph *graph)
{
	autofree bool *is_taken = xcalloc(graph->tensor_count, sizeof(*is_taken));

	for (size_t i = 0; i < graph->output_count; i++) {
		struct tensor **tensor = &graph->outputs[i].tensor;

		if (!is_taken[(*tensor)->id]) {
			is_taken[(*tensor)->id] = true;
			continue;
		}
		*tensor = op_add(graph, NULL, &copy_op, tensor, 1, (*tensor)->array.type,
				 &(*tensor)->array.extent, "copy");
		(*tensor)->name = (*tensor)->producer->name = graph->outputs[i].name;
	}
}

static int eliminate_common_subexpressions(struct pass_run *run, struct error *err)
{
	struct graph *graph = run->graph;
	autofree struct tensor **survivors = xcalloc(graph->tensor_count, sizeof(void *));
	struct merger merger = { run, HASH_TABLE(uint64_t, struct entry), survivors };

	(void)err;
	FOR_EACH_NODE(node, graph)
		merge_node(&merger, node);
	for (size_t i = 0; i < graph->output_count; i++)
		graph->outputs[i].tensor = survivor_of(&merger, graph->outputs[i].tensor);
	hash_table_free(&merger.entries);
	graph_separate_outputs(graph);
	return 0;
}

const struct pass cse_pass = {
	.name = "cse",
	.run = eliminate_common_subexpressions,
	.figures = { "nodes_merged", "constants_merged" },
};
