/*
 * Has the producers of a Concat's pieces write straight into its result. The outermost Concat goes
 * first, so that nested ones end up in one buffer.
 */
#include "graph/passes/pass.h"

enum figure {
	PIECES_IN_PLACE,
	BYTES_NOT_COPIED,
	BYTES_COPIED,
};

/* Another order would change that of some sums, and so the last bits of the results. */
static bool same_order(const struct extent *extent, const struct strides *a,
		       const struct strides *b)
{
	size_t of_a[MAX_RANK], of_b[MAX_RANK], count = axes_in_memory_order(extent, a, of_a);

	axes_in_memory_order(extent, b, of_b);
	return memcmp(of_a, of_b, count * sizeof(*of_a)) == 0;
}

static bool reads_from(const struct node *node, const struct tensor *root)
{
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] && node->inputs[i]->layout.root == root)
			return true;
	return false;
}

/* Moves the piece and its views. False if some node can no longer reach them. */
static bool move(struct tensor *piece, struct layout layout, const struct pass_options *options)
{
	piece->layout = layout;
	if (!node_fits_layout(piece->producer, options))
		return false;
	for (struct node *node = piece->producer->next; node; node = node->next) {
		if (!reads_from(node, layout.root))
			continue;
		if (node->is_view ? !node_view(node, &node->outputs[0]->layout)
				  : !node_fits_layout(node, options))
			return false;
	}
	return true;
}

static void move_back(struct tensor *piece, struct layout layout)
{
	piece->layout = layout;
	for (struct node *node = piece->producer->next; node; node = node->next)
		if (node->is_view)
			node_view(node, &node->outputs[0]->layout);
}

static bool try_to_move(const struct pass_run *run, struct tensor *piece, struct layout layout)
{
	const struct layout own = piece->layout;

	if (piece->role != COMPUTED || own.root != piece || graph_has_output(run->graph, piece) ||
	    !same_order(&piece->array.extent, &own.strides, &layout.strides))
		return false;
	if (move(piece, layout, run->options))
		return true;
	move_back(piece, own);
	return false;
}

static int move_pieces(struct pass_run *run, struct error *err)
{
	(void)err;
	FOR_EACH_NODE_BACKWARDS(node, run->graph) {
		for (size_t i = 0; node->op->piece && i < node->input_count; i++) {
			struct tensor *piece = node->inputs[i];
			bool is_moved = run->is_enabled && tensor_elements(piece) > 0 &&
					try_to_move(run, piece, node->op->piece(node, i));

			run->figures[PIECES_IN_PLACE] += is_moved;
			run->figures[is_moved ? BYTES_NOT_COPIED : BYTES_COPIED] +=
				(int64_t)tensor_bytes(piece);
		}
	}
	return 0;
}

const struct pass concat_pass = {
	.name = "concat",
	.run = move_pieces,
	.is_needed = true,
	.figures = { "pieces_in_place", "bytes_not_copied", "bytes_copied" },
};
