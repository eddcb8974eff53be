#include "store/lookup/nearest.h"

#include <math.h>

#include "store/lookup/candidate.h"

#define LAST_CELL 124

/* To the first entry of the next shape. */
static int skip_shape(struct scan *scan)
{
	struct key after = key_of(scan->key.mv_data, scan->key.mv_size - INDEX_TAIL_BYTES);

	for (size_t i = 0; i <= INDEX_TAIL_BYTES; i++)
		key_add(&after, &(uint8_t){ UINT8_MAX }, 1);
	return scan_seek(scan, &after);
}

static bool have_same_shape(const MDB_val *a, const MDB_val *b)
{
	return a->mv_size == b->mv_size && a->mv_size > INDEX_TAIL_BYTES &&
	       memcmp(a->mv_data, b->mv_data, a->mv_size - INDEX_TAIL_BYTES) == 0;
}

/* @run counts the entries of the shape that the scan is at. */
static int next_entry(const struct lookup *lookup, struct scan *scan, size_t *run)
{
	bool is_bounded = !lookup->query->tvm && lookup->level->match != MATCH_MODEL;
	const MDB_val last = scan->key;
	int more = scan_next(scan);

	*run = more > 0 && is_bounded && have_same_shape(&last, &scan->key) ? *run + 1 : 0;
	if (*run < MAX_SERIES_PER_SHAPE)
		return more;
	*run = 0;
	return skip_shape(scan);
}

/* The scan stands at the first entry under @prefix, if there is one. */
static int take_entries(struct lookup *lookup, struct scan *scan, const struct key *prefix,
			int more)
{
	size_t tail = INDEX_TAIL_BYTES + lookup->shape_key.size_count * sizeof(uint64_t), run = 0;

	for (; more > 0 && key_starts_with(&scan->key, prefix);
	     more = next_entry(lookup, scan, &run)) {
		double distance =
			distance_to(&lookup->shape_key, &scan->key, scan->key.mv_size - tail);

		if (isfinite(distance) && distance > lookup->passed * RATIO_SLACK &&
		    distance <= lookup->reach * RATIO_SLACK &&
		    candidate_consider(lookup, scan, distance) < 0)
			return failure(lookup->txn->err);
	}
	return MIN(more, 0);
}

static double ratio_to_cell(uint64_t size, unsigned cell)
{
	if (cell == cell_of(size))
		return 1;
	return size_ratio(size, cell > cell_of(size) ? cell_start(cell) : cell_start(cell + 1) - 1);
}

/* The first cell at or after @from that has entries under @prefix; past LAST_CELL if none has. */
static int first_cell(struct scan *scan, struct key *prefix, int from)
{
	int found;

	key_add(prefix, &(uint8_t){ (uint8_t)MAX(from, 0) }, 1);
	found = scan_seek(scan, prefix);
	prefix->length--;
	if (found > 0 && scan->key.mv_size > prefix->length && key_starts_with(&scan->key, prefix))
		return ((const uint8_t *)scan->key.mv_data)[prefix->length];
	return found < 0 ? found : LAST_CELL + 1;
}

/* @prefix ends in the cells of the first @dim sizes, which are at least @bound away. */
static int visit(struct lookup *lookup, struct scan *scan, struct key *prefix, size_t dim,
		 double bound)
{
	static const int steps[] = { 0, -1, 1, -2, 2 };
	uint64_t size;
	int own, first;

	if (dim == lookup->shape_key.size_count)
		return take_entries(lookup, scan, prefix, scan_seek(scan, prefix));
	size = lookup->shape_key.sizes[dim];
	own = cell_of(size);
	first = first_cell(scan, prefix, own - 2);
	if (first < 0)
		return first;
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		int cell = own + steps[i];
		double least = cell < first || cell > LAST_CELL
				       ? INFINITY
				       : ratio_to_cell(size, (unsigned)cell);

		if (least > FURTHEST_RATIO || bound * least > lookup->reach * RATIO_SLACK)
			continue;
		key_add(prefix, &(uint8_t){ (uint8_t)cell }, 1);
		if (visit(lookup, scan, prefix, dim + 1, bound * least) < 0)
			return failure(lookup->txn->err);
		prefix->length--;
	}
	return 0;
}

static void drop_those_beyond_reach(struct lookup *lookup)
{
	size_t kept = 0;

	for (size_t i = 0; i < lookup->count; i++)
		if (lookup->candidates[i].distance <= lookup->reach * RATIO_SLACK)
			lookup->candidates[kept++] = lookup->candidates[i];
	lookup->count = kept;
}

static struct scan start_gathering(struct lookup *lookup, bool narrows)
{
	struct key prefix =
		index_prefix(&lookup->shape_key.family, lookup->query->tvm ? NULL : lookup->level);

	lookup->count = 0;
	lookup->reach = INFINITY;
	lookup->narrows = narrows;
	return scan_of(lookup->txn, TABLE_INDEX, &prefix);
}

int gather_nearest(struct lookup *lookup)
{
	autoscan scan = start_gathering(lookup, true);
	struct key prefix = scan.prefix, exact = scan.prefix;

	index_add_sizes(&exact, &lookup->shape_key);
	lookup->passed = 0;
	if (take_entries(lookup, &scan, &exact, scan_seek(&scan, &exact)) < 0)
		return failure(lookup->txn->err);
	lookup->passed = 1;
	if (lookup->count > 0 || lookup->shape_key.size_count == 0)
		return 0;
	if (visit(lookup, &scan, &prefix, 0, 1) < 0)
		return failure(lookup->txn->err);
	drop_those_beyond_reach(lookup);
	lookup->passed = lookup->reach;
	return 0;
}

int gather_rest(struct lookup *lookup)
{
	autoscan scan = start_gathering(lookup, false);
	struct key prefix = scan.prefix;

	return lookup->shape_key.size_count > 0 ? visit(lookup, &scan, &prefix, 0, 1) : 0;
}
