/* Branches and sequences. Both are resolved here, so neither is left when the model runs. */
#include "graph/onnx/lower/blocks.h"

#define MAX_SEQUENCE 4096

/* The loader has put the nodes of both branches before it, and their results among its inputs. */
static int lower_if(struct lowering *l, struct error *err)
{
	const struct node_attribute *branch;
	struct scalar condition;
	struct tensor **results;

	if (need_scalar(l, "condition", 0, &condition, err) < 0)
		return failure(err);
	branch = find_attribute(l, condition.real != 0 ? "then_branch" : "else_branch",
				ATTRIBUTE_GRAPH);
	if (!branch || branch->count != l->node->named_output_count)
		return fail_input(err, "it has no branch with a result for each output");
	results = l->node->inputs + branch->first_input;
	/* Copies, which are lowered next, or else wait for what the branch lacks. */
	for (size_t i = 0; i < branch->count; i++) {
		struct node *copy;

		if (!wants_output(l, i))
			continue;
		copy = node_new(l->graph, l->node->next, l->node->name, "Identity");
		node_set_inputs(l->graph, copy, &results[i], 1);
		node_name_outputs(l->graph, copy, &l->node->named_outputs[i], 1);
	}
	node_remove(l->graph, l->node);
	return 0;
}

static int become_sequence(struct lowering *l, struct tensor **items, size_t count,
			   struct error *err)
{
	struct tensor *output = l->node->outputs[0];

	for (size_t i = 0; i < count; i++)
		if (!items[i]->has_extent)
			return fail_input(err, "'%s' must be a tensor", items[i]->name);
	if (count > MAX_SEQUENCE)
		return fail_unsupported(err, "a sequence has at most %d tensors", MAX_SEQUENCE);
	output->sequence = graph_alloc(l->graph, 1, sizeof(*output->sequence));
	*output->sequence = (struct sequence){ items, count };
	output->producer = NULL;
	node_remove(l->graph, l->node);
	return 0;
}

static int lower_sequence_construct(struct lowering *l, struct error *err)
{
	return become_sequence(l, l->node->inputs, l->node->input_count, err);
}

static int lower_split_to_sequence(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), **pieces;
	const struct array *sizes;
	int64_t usual = 1, count;
	size_t axis;

	if (need_rank(x, 1, MAX_RANK, err) < 0 || read_axis(l, 0, &axis, err) < 0 ||
	    read_list(l, "split", 1, ATTRIBUTE_INTEGERS, &sizes, err) < 0)
		return failure(err);
	if (sizes && sizes->extent.rank == 0)
		usual = array_integer(STEAL(sizes), 0);
	if (usual < 1)
		return fail_input(err, "its split must be at least 1");
	usual = MIN(usual, MAX_COUNT);
	count = sizes ? extent_count(&sizes->extent) : howmany(size_of(x, axis), usual);
	if (count > MAX_SEQUENCE)
		return fail_unsupported(err, "a sequence has at most %d tensors", MAX_SEQUENCE);
	pieces = split(l, x, axis, (size_t)count, sizes, usual);
	for (int64_t i = 0; !input_of(l, 1) && !read_flag(l, "keepdims", true) && i < count; i++)
		pieces[i] = squeezed(l, pieces[i], 1U << axis);
	return become_sequence(l, pieces, (size_t)count, err);
}

static const struct sequence *need_sequence(struct lowering *l, struct error *err)
{
	if (!input_of(l, 0)->sequence)
		error_set(err, ERR_INPUT, "'%s' must be a sequence", input_of(l, 0)->name);
	return input_of(l, 0)->sequence;
}

/* Among the sequence's tensors and @extra more places. Without that input, it is the last. */
static int read_position(struct lowering *l, size_t input, size_t extra, size_t *out,
			 struct error *err)
{
	const struct sequence *sequence = need_sequence(l, err);
	int64_t count = sequence ? (int64_t)sequence->count : 0,
		position = count + (int64_t)extra - 1;

	if (!sequence ||
	    (input_of(l, input) && need_integer(l, "position", input, &position, err) < 0))
		return failure(err);
	position += position < 0 ? count : 0;
	if (position < 0 || position >= count + (int64_t)extra)
		return fail_input(err, "its position is outside a sequence of %zu",
				  sequence->count);
	*out = (size_t)position;
	return 0;
}

static int lower_sequence_at(struct lowering *l, struct error *err)
{
	size_t position;

	if (read_position(l, 1, 0, &position, err) < 0)
		return failure(err);
	return become(l, input_of(l, 0)->sequence->items[position], err);
}

/* Inserts @item, or if that is NULL erases one. */
static int edit_sequence(struct lowering *l, struct tensor *item, struct error *err)
{
	const struct sequence *old = input_of(l, 0)->sequence;
	size_t position, count = 0;
	struct tensor **items;

	if (read_position(l, item ? 2 : 1, item != NULL, &position, err) < 0)
		return failure(err);
	items = graph_alloc(l->graph, old->count + 1, sizeof(void *));
	for (size_t i = 0; i <= old->count; i++) {
		if (item && i == position)
			items[count++] = item;
		if (i < old->count && (item || i != position))
			items[count++] = old->items[i];
	}
	return become_sequence(l, items, count, err);
}

static int lower_sequence_insert(struct lowering *l, struct error *err)
{
	return edit_sequence(l, input_of(l, 1), err);
}

static int lower_sequence_erase(struct lowering *l, struct error *err)
{
	return edit_sequence(l, NULL, err);
}

static int lower_sequence_length(struct lowering *l, struct error *err)
{
	const struct sequence *sequence = need_sequence(l, err);

	return sequence ? become(l, integer(l, (int64_t)sequence->count), err) : failure(err);
}

static int lower_concat_from_sequence(struct lowering *l, struct error *err)
{
	const struct sequence *sequence = need_sequence(l, err);
	bool stacks = read_flag(l, "new_axis", false);
	struct tensor **pieces;
	size_t axis;

	if (!sequence)
		return failure(err);
	if (sequence->count == 0)
		return fail_input(err, "its sequence is empty");
	if (resolve_axis(read_integer(l, "axis", 0), rank_of(sequence->items[0]) + stacks, &axis,
			 err) < 0)
		return failure(err);
	pieces = graph_alloc(l->graph, sequence->count, sizeof(void *));
	for (size_t i = 0; i < sequence->count; i++)
		pieces[i] = stacks ? merged(l, sequence->items[i], axis, 0) : sequence->items[i];
	return become(l, joined(l, axis, pieces, sequence->count), err);
}

const struct onnx_operator control_operators[] = {
	{ "ConcatFromSequence", lower_concat_from_sequence, 1, 1, 1, " axis new_axis", NULL },
	{ "If", lower_if, 1, MANY, MANY, " else_branch then_branch", NULL },
	{ "SequenceAt", lower_sequence_at, 2, 2, 1, "", NULL },
	{ "SequenceConstruct", lower_sequence_construct, 1, MANY, 1, "", NULL },
	{ "SequenceEmpty", lower_sequence_construct, 0, 0, 1, " dtype", NULL },
	{ "SequenceErase", lower_sequence_erase, 1, 2, 1, "", NULL },
	{ "SequenceInsert", lower_sequence_insert, 2, 3, 1, "", NULL },
	{ "SequenceLength", lower_sequence_length, 1, 1, 1, "", NULL },
	{ "SplitToSequence", lower_split_to_sequence, 1, 2, 1, " axis keepdims", NULL },
	{ 0 },
};
