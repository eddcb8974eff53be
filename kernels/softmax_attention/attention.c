/*
 * out = softmax(scale * q * k' + mask) * v, for each sequence and head. q, k, v and out are
 * batch x positions x heads x depth. k and v have one head for each group of q's.
 *
 * Each call needs attention_workspace_size() elements of its own. No two arrays may overlap.
 */
#define REAL float32

#include "../common/parallel.h"
#include "panel.h"

/* An input may lie in any way that keeps its last axis dense. No config depends on that. */
#ifndef Q_ROW_STEP
#define Q_HEAD_STEP SHAPE_DEPTH
#define Q_ROW_STEP (Q_HEAD_STEP * (offset)SHAPE_HEADS)
#define Q_BATCH_STEP (Q_ROW_STEP * SHAPE_QUERIES)
#define K_HEAD_STEP SHAPE_DEPTH
#define K_ROW_STEP (K_HEAD_STEP * (offset)(SHAPE_HEADS / SHAPE_GROUP))
#define K_BATCH_STEP (K_ROW_STEP * SHAPE_KEYS)
#define V_HEAD_STEP SHAPE_VALUE_DEPTH
#define V_ROW_STEP (V_HEAD_STEP * (offset)(SHAPE_HEADS / SHAPE_GROUP))
#define V_BATCH_STEP (V_ROW_STEP * SHAPE_KEYS)
#define MASK_ROWS (MASK_IS(keys) ? 1 : (offset)SHAPE_QUERIES)
#define MASK_ROW_STEP (MASK_IS(keys) ? 0 : SHAPE_KEYS)
#define MASK_HEAD_STEP (MASK_IS(heads) ? MASK_ROWS * SHAPE_KEYS : 0)
#define MASK_BATCH_STEP ((MASK_IS(heads) ? SHAPE_HEADS : 1) * MASK_ROWS * SHAPE_KEYS)
#endif

#define INPUT(start, name)                                                  \
	{                                                                   \
		start, name##_BATCH_STEP, name##_HEAD_STEP, name##_ROW_STEP \
	}

#if MASK_IS(none)
#define MASK_PARAMETER
#define MASK_INPUT            \
	{                     \
		NULL, 0, 0, 0 \
	}
#else
#define MASK_PARAMETER const real *mask,
#define MASK_INPUT INPUT(mask, MASK)
#endif

#define COPIES_SIZE(keys, depth, value_depth) \
	(PACK ? ROUND_UP((offset)(keys) * ((depth) + (value_depth)), LINE) : 0)
#define PART_SIZE(keys, depth, value_depth) \
	(PANEL_SIZE(depth, value_depth) + COPIES_SIZE(keys, depth, value_depth))

/* Rows that lie far apart would share too few cache sets. */
static struct rows copy_rows(struct rows from, offset count, offset depth, real *to)
{
	for (offset i = 0; i < count; i++)
		for (offset j = 0; j < depth; j += LANES) {
			int lanes = (int)SMALLER(depth - j, LANES);

			store_lanes(to + i * depth + j,
				    load_lanes(from.start + i * from.step + j, lanes), lanes);
		}
	return (struct rows){ to, depth };
}

static struct head head_of(const struct layer *layer, offset number, real *copies)
{
	offset heads = layer->heads / layer->group;
	struct head head = { .sequence = number / heads, .number = number % heads };

	head.k = rows_of(&layer->k, head.sequence, head.number);
	head.v = rows_of(&layer->v, head.sequence, head.number);
	if (PACK) {
		head.k = copy_rows(head.k, layer->keys, layer->depth, copies);
		head.v = copy_rows(head.v, layer->keys, layer->value_depth,
				   copies + layer->keys * layer->depth);
	}
	return head;
}

/* Threads share out the panels of all heads. */
static void attend_part(void *context, int part)
{
	const struct layer *layer = context;
	real *workspace =
		layer->workspace + part * PART_SIZE(layer->keys, layer->depth, layer->value_depth);
	offset rows = layer->queries * layer->group, panels = DIVIDE_UP(rows, NR);
	offset count = layer->batch * layer->heads / layer->group * panels;
	offset first = count * part / THREADS, end = count * (part + 1) / THREADS;
	struct head head = { 0 };

	for (offset i = first; i < end; i++) {
		offset row = i % panels * NR;

		if (i == first || row == 0)
			head = head_of(layer, i / panels,
				       workspace + PANEL_SIZE(layer->depth, layer->value_depth));
		attend_rows(layer, &head, row, SMALLER(row + NR, rows), workspace);
	}
}

void attention(SIZES_PARAMETER const real *q, const real *k, const real *v,
	       MASK_PARAMETER real *out, real *workspace)
{
	struct layer layer = {
		.q = INPUT(q, Q),
		.k = INPUT(k, K),
		.v = INPUT(v, V),
		.mask = MASK_INPUT,
		.out = out,
		.workspace = workspace,
		.batch = SHAPE_BATCH,
		.heads = SHAPE_HEADS,
		.group = SHAPE_GROUP,
		.queries = SHAPE_QUERIES,
		.keys = SHAPE_KEYS,
		.depth = SHAPE_DEPTH,
		.value_depth = SHAPE_VALUE_DEPTH,
		.scale = (real)SHAPE_SCALE,
	};

	run_parts(attend_part, &layer);
}

#ifndef HAS_OPEN_SIZES
size_t attention_workspace_size(void)
{
	return THREADS * PART_SIZE(SHAPE_KEYS, SHAPE_DEPTH, SHAPE_VALUE_DEPTH);
}
#endif
