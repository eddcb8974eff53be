/*
 * Attention for a panel of queries, one in each lane. It goes through the keys KB at a time, and
 * keeps each query's largest score so far, with the sums that are relative to it. So no more than
 * one block of scores exists, and no sum ever runs across lanes.
 */
#pragma once

#include "../common/exponential.h"
#include "../common/transpose.h"
#include "masks.h"
#include "product.h"

#define MASKS_EACH_QUERY (MASK_IS(pairs) || MASK_IS(heads))

/* In rows of NR elements. Transposing and multiplying both write a few rows too many. */
#define ROOM_FOR(rows) ((offset)(rows) + 16)
#define PANEL_SIZE(depth, value_depth) \
	ROUND_UP((ROOM_FOR(depth) + ROOM_FOR(value_depth) + 2 * ROOM_FOR(KB)) * NR, LINE)

struct panel {
	int vectors;
	/* For each lane. Those beyond the last query repeat it. */
	const real *q[NR], *mask[NR];
	real *out[NR];
	_Alignas(VEC) int last_key[NR];

	real *queries, *scores, *masks, *sums; /* each with a row of NR for a feature or a key */
	vector largest[NV], totals[NV];
};

/* From element @first up to @end of LANES @rows, with @pitch between the vectors that it writes. */
__attribute__((noinline)) static void turn(const real *const *rows, offset first, offset end,
					   real *to, offset pitch)
{
	for (; first < end; first += LANES) {
		int lanes = (int)SMALLER(end - first, LANES);
		vector squares[2][LANES];
		const vector *columns;

		if (lanes == LANES) {
			UNROLLED
			for (int i = 0; i < LANES; i++)
				squares[0][i] = *(const vector *)(rows[i] + first);
		} else {
			UNROLLED
			for (int i = 0; i < LANES; i++)
				squares[0][i] = load_lanes(rows[i] + first, lanes % LANES);
		}
		columns = transposed(squares);
		UNROLLED
		for (int i = 0; i < LANES; i++, to += pitch)
			*(vector *)to = columns[i];
	}
}

static void start_panel(struct panel *panel, const struct layer *layer, const struct head *head,
			offset first, offset end)
{
	offset query = first / layer->group, member = first % layer->group;

	for (offset lane = 0; lane < panel->vectors * LANES; lane++) {
		offset number = head->number * layer->group + member;

		panel->q[lane] = rows_of(&layer->q, head->sequence, number).start +
				 query * layer->q.row_step;
		if (!MASK_IS(none))
			panel->mask[lane] = rows_of(&layer->mask, head->sequence, number).start +
					    query * layer->mask.row_step;
		panel->out[lane] =
			layer->out +
			((head->sequence * layer->queries + query) * layer->heads + number) *
				layer->value_depth;
		panel->last_key[lane] = (int)(query + layer->keys - layer->queries);
		if (first + lane + 1 < end && ++member == layer->group)
			member = 0, query++;
	}
	for (int j = 0; j < panel->vectors; j++) {
		turn(panel->q + j * LANES, 0, layer->depth, panel->queries + j * LANES, NR);
		for (offset p = 0; p < layer->depth; p++)
			((vector *)(panel->queries + p * NR))[j] *= layer->scale;
		/* Finite, so that a block whose keys are all hidden adds zeros, and not NaN. */
		panel->largest[j] = in_each_lane(-__FLT_MAX__);
		panel->totals[j] = (vector){ 0 };
	}
}

/* No query of the panel sees a later key. */
static offset visible_keys(const struct panel *panel, offset keys)
{
	offset end = SHAPE_CAUSAL ? panel->last_key[panel->vectors * LANES - 1] + 1 : keys;

	for (offset key = end; MASK_IS(keys) && key > 0; key--)
		if (!(panel->mask[0][key - 1] <= HIDING_MASK))
			return key;
	return end;
}

/* Of the vector @j of a block's row @i, which is for @key. */
INLINE vector masked(const struct panel *panel, vector scores, offset key, offset i, int j)
{
#if MASKS_EACH_QUERY
	vector mask = ((const vector *)(panel->masks + i * NR))[j];

	scores = chosen(mask <= HIDING_MASK, mask, scores + mask);
#elif MASK_IS(keys)
	real mask = panel->mask[0][key];

	if (mask <= HIDING_MASK)
		scores = in_each_lane(mask);
	else
		scores += mask;
#endif
	(void)i;
	if (SHAPE_CAUSAL && key > panel->last_key[0])
		scores = chosen(((const vector_of_integers *)panel->last_key)[j] < (int)key,
				in_each_lane(-__builtin_inff()), scores);
	return scores;
}

/* Turns the scores into weights. Gives the share of the earlier sums that is @kept. */
INLINE void weigh(struct panel *restrict panel, int vectors, offset first, offset count,
		  vector *kept)
{
	vector largest[NV], totals[NV];
	real *scores = panel->scores;

	UNROLLED
	for (int j = 0; j < vectors; j++)
		largest[j] = panel->largest[j];
	for (offset i = 0; i < count; i++) {
		UNROLLED
		for (int j = 0; j < vectors; j++) {
			vector *score = (vector *)(scores + i * NR) + j;

			if (!MASK_IS(none) || SHAPE_CAUSAL)
				*score = masked(panel, *score, first + i, i, j);
			largest[j] = at_least(largest[j], *score);
		}
	}
	UNROLLED_BY(1)
	for (int j = 0; j < vectors; j++) {
		kept[j] = exponential(panel->largest[j] - largest[j]);
		panel->largest[j] = largest[j];
		totals[j] = (vector){ 0 };
		for (offset i = 0; i < count; i++) {
			vector *score = (vector *)(scores + i * NR) + j;

			*score = exponential(*score - largest[j]);
			totals[j] += *score;
		}
		panel->totals[j] = panel->totals[j] * kept[j] + totals[j];
	}
}

static void add_block(struct panel *panel, const struct layer *layer, const struct head *head,
		      offset first, offset count)
{
	const struct factor k = { head->k.start + first * head->k.step, head->k.step, 1, count,
				  layer->depth };
	const struct factor v = { head->v.start + first * head->v.step, 1, head->v.step,
				  layer->value_depth, count };
	int is_wide = panel->vectors == NV;
	vector kept[NV];

	(is_wide ? multiply_wide : multiply_narrow)(k, panel->queries, NULL, panel->scores);
	for (int j = 0; MASKS_EACH_QUERY && j < panel->vectors; j++)
		turn(panel->mask + j * LANES, first, first + count, panel->masks + j * LANES, NR);
	if (is_wide)
		weigh(panel, NV, first, count, kept);
	else
		weigh(panel, 1, first, count, kept);
	(is_wide ? multiply_wide : multiply_narrow)(v, panel->scores, first > 0 ? kept : NULL,
						    panel->sums);
}

/* The first @count lanes of vector @j. */
static void write_queries(const struct panel *panel, offset depth, int j, offset count)
{
	const vector factors = 1 / panel->totals[j];

	for (offset p = 0; p < depth; p += LANES) {
		int lanes = (int)SMALLER(depth - p, LANES);
		const real *features[LANES];
		vector square[LANES];

		for (int i = 0; i < LANES; i++)
			features[i] = panel->sums + SMALLER(p + i, depth - 1) * NR + j * LANES;
		turn(features, 0, LANES, (real *)square, LANES);
		for (offset i = 0; i < count; i++) {
			vector result = square[i] * factors[i];

			if (SHAPE_GUARDED && !(panel->totals[j][i] > 0))
				result = (vector){ 0 };
			store_lanes(panel->out[j * LANES + i] + p, result, lanes);
		}
	}
}

/* At most NR of the head's rows. If that would leave too many lanes idle, a vector at a time. */
static void attend_rows(const struct layer *layer, const struct head *head, offset first,
			offset end, real *workspace)
{
	struct panel panel;

	panel.vectors = 3 * DIVIDE_UP(end - first, LANES) > 2 * NV ? NV : 1;
	panel.queries = workspace;
	panel.sums = panel.queries + ROOM_FOR(layer->depth) * NR;
	panel.scores = panel.sums + ROOM_FOR(layer->value_depth) * NR;
	panel.masks = panel.scores + ROOM_FOR(KB) * NR;
	for (; first < end; first += panel.vectors * LANES) {
		offset keys;

		start_panel(&panel, layer, head, first, end);
		keys = visible_keys(&panel, layer->keys);
		for (offset key = 0; key < keys; key += KB)
			add_block(&panel, layer, head, key, SMALLER(keys - key, KB));
		for (int j = 0; j < panel.vectors && first + j * LANES < end; j++)
			write_queries(&panel, layer->value_depth, j,
				      SMALLER(end - first - j * LANES, LANES));
	}
}
