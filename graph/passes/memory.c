/* Gives each root an address in one arena. Those that are never alive together share memory. */
#include "base/memory.h"
#include "graph/passes/pass.h"

#define FOREVER SIZE_MAX

enum figure {
	ARENA_BYTES,
	BYTES_SAVED,
	IN_PLACE,
};

/* A buffer, and the nodes from the first that writes it to the last that reads it. */
struct slot {
	struct tensor *root; /* NULL for a tensor that is none */
	size_t first, last, bytes, address;
	struct slot *owner; /* the one whose memory it took over, or NULL */
};

static void touch(struct slot *slots, const struct tensor *tensor, size_t moment)
{
	struct tensor *root = tensor ? tensor->layout.root : NULL;
	struct slot *slot = root && root->role != CONSTANT ? &slots[root->id] : NULL;

	if (slot && !slot->root)
		*slot = (struct slot){ .root = root, .first = moment };
	if (slot)
		slot->last = MAX(slot->last, moment);
}

/* Inputs are kept, since every iteration reads them. */
static void find_lifetimes(const struct graph *graph, struct slot *slots)
{
	size_t moment = 0;

	for (size_t i = 0; i < graph->input_count; i++) {
		touch(slots, graph->inputs[i].tensor, 0);
		touch(slots, graph->inputs[i].tensor, FOREVER);
	}
	FOR_EACH_NODE(node, graph) {
		moment++;
		for (size_t i = 0; i < node->input_count; i++)
			touch(slots, node->inputs[i], moment);
		for (size_t i = 0; i < MAX_OUTPUTS; i++)
			touch(slots, node->outputs[i], moment);
	}
	for (size_t i = 0; i < graph->output_count; i++)
		touch(slots, graph->outputs[i].tensor, FOREVER);
}

/* Every input in @root must have each element just where its result goes. */
static bool lies_like_result(const struct node *node, const struct tensor *root)
{
	const struct tensor *result = node->outputs[0];

	for (size_t i = 0; i < node->input_count; i++) {
		const struct tensor *input = node->inputs[i];

		if (input && input->layout.root == root &&
		    (!extent_equal(&input->array.extent, &result->array.extent) ||
		     input->layout.offset != 0 ||
		     !strides_equal(&result->array.extent, &input->layout.strides,
				    &result->layout.strides)))
			return false;
	}
	return root->array.type == result->array.type &&
	       tensor_elements(root) == tensor_elements(result);
}

static void work_in_place(struct pass_run *run, struct slot *slots)
{
	size_t moment = 0;

	FOR_EACH_NODE(node, run->graph) {
		struct tensor *result = node->outputs[0];
		struct slot *own = &slots[result->id];

		moment++;
		for (size_t i = 0;
		     node->op->works_in_place && own->root && !own->owner && i < node->input_count;
		     i++) {
			struct slot *taken =
				node->inputs[i] ? &slots[node->inputs[i]->layout.root->id] : NULL;

			if (!taken || !taken->root || taken->last != moment ||
			    !lies_like_result(node, taken->root))
				continue;
			result->overwrites = taken->root;
			own->owner = taken->owner ? taken->owner : taken;
			own->owner->last = own->last;
			run->figures[IN_PLACE]++;
		}
	}
}

static int larger_first(const void *left, const void *right)
{
	const struct slot *a = *(struct slot *const *)left, *b = *(struct slot *const *)right;

	if (a->bytes != b->bytes)
		return a->bytes > b->bytes ? -1 : 1;
	return a->root->id < b->root->id ? -1 : 1;
}

/* Takes the lowest gap among the @count slots before it, and keeps all sorted by address. */
static void find_address(struct slot **slots, size_t count, bool may_share)
{
	struct slot *slot = slots[count];
	size_t at = count;

	for (size_t i = 0; i < count && slots[i]->address < slot->address + slot->bytes; i++)
		if (!may_share || (slots[i]->first <= slot->last && slot->first <= slots[i]->last))
			slot->address = MAX(slot->address, slots[i]->address + slots[i]->bytes);
	for (; at > 0 && slots[at - 1]->address > slot->address; at--)
		slots[at] = slots[at - 1];
	slots[at] = slot;
}

static int plan_memory(struct pass_run *run, struct error *err)
{
	struct graph *graph = run->graph;
	autofree struct slot *slots = xcalloc(graph->tensor_count, sizeof(*slots));
	autofree struct slot **order = xcalloc(graph->tensor_count, sizeof(void *));
	size_t count = 0, unshared = 0;

	(void)err;
	find_lifetimes(graph, slots);
	if (run->is_enabled)
		work_in_place(run, slots);
	for (struct slot *slot = slots; slot < slots + graph->tensor_count; slot++) {
		if (slot->root)
			slot->bytes = roundup(tensor_bytes(slot->root) + SLOT_GUARD_BYTES,
					      run->options->alignment);
		if (slot->root && !slot->owner)
			order[count++] = slot;
		unshared += slot->bytes;
	}
	qsort(order, count, sizeof(void *), larger_first);
	for (size_t i = 0; i < count; i++)
		find_address(order, i, run->is_enabled);
	for (const struct slot *slot = slots; slot < slots + graph->tensor_count; slot++) {
		if (!slot->root)
			continue;
		slot->root->address = (slot->owner ? slot->owner : slot)->address;
		graph->arena_bytes = MAX(graph->arena_bytes, slot->root->address + slot->bytes);
	}
	run->figures[ARENA_BYTES] = (int64_t)graph->arena_bytes;
	run->figures[BYTES_SAVED] = (int64_t)(unshared - graph->arena_bytes);
	return 0;
}

const struct pass memory_pass = {
	.name = "memory",
	.run = plan_memory,
	.is_needed = true,
	.figures = { "bytes_in_the_arena", "bytes_saved", "nodes_in_place" },
};
