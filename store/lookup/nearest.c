/* Finds the nearest shape by branch and bound over the index's cells, nearest cell first. */
#include <math.h>

#include "store/lookup/state.h"

#define LAST_CELL 124

/* The scan stands at the first entry under @prefix, if there is one. */
static int take_entries(struct search *search, struct scan *scan, const struct key *prefix,
			int more)
{
	size_t tail = INDEX_TAIL_BYTES + search->place.size_count * sizeof(uint64_t);

	for (; more > 0 && key_starts_with(&scan->key, prefix); more = scan_next(scan)) {
		double distance = distance_to(&search->place, &scan->key, scan->key.mv_size - tail);

		if (isfinite(distance) && distance > search->passed * RATIO_SLACK &&
		    distance <= search->reach * RATIO_SLACK &&
		    candidate_consider(search, scan, distance) < 0)
			return failure(search->txn->err);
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
static int visit(struct search *search, struct scan *scan, struct key *prefix, size_t dim,
		 double bound)
{
	static const int steps[] = { 0, -1, 1, -2, 2 };
	uint64_t size;
	int own, first;

	if (dim == search->place.size_count)
		return take_entries(search, scan, prefix, scan_seek(scan, prefix));
	size = search->place.sizes[dim];
	own = cell_of(size);
	first = first_cell(scan, prefix, own - 2);
	if (first < 0)
		return first;
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		int cell = own + steps[i];
		double least = cell < first || cell > LAST_CELL
				       ? INFINITY
				       : ratio_to_cell(size, (unsigned)cell);

		if (least > FURTHEST_RATIO || bound * least > search->reach * RATIO_SLACK)
			continue;
		key_add(prefix, &(uint8_t){ (uint8_t)cell }, 1);
		if (visit(search, scan, prefix, dim + 1, bound * least) < 0)
			return failure(search->txn->err);
		prefix->length--;
	}
	return 0;
}

static void drop_those_beyond_reach(struct search *search)
{
	size_t kept = 0;

	for (size_t i = 0; i < search->count; i++)
		if (search->candidates[i].distance <= search->reach * RATIO_SLACK)
			search->candidates[kept++] = search->candidates[i];
	search->count = kept;
}

static int start_gathering(struct search *search, bool narrows, struct scan *scan)
{
	struct key prefix =
		index_prefix(&search->place.family, search->query->tvm ? NULL : search->level);

	search->count = 0;
	search->reach = INFINITY;
	search->narrows = narrows;
	return scan_start(scan, search->txn, TABLE_INDEX, &prefix);
}

int gather_nearest(struct search *search)
{
	autoscan scan = { 0 };
	struct key prefix, exact;

	if (start_gathering(search, true, &scan) < 0)
		return failure(search->txn->err);
	prefix = exact = scan.prefix;
	index_add_sizes(&exact, &search->place);
	search->passed = 0;
	if (take_entries(search, &scan, &exact, scan_seek(&scan, &exact)) < 0)
		return failure(search->txn->err);
	search->passed = 1;
	if (search->count > 0 || search->place.size_count == 0)
		return 0;
	if (visit(search, &scan, &prefix, 0, 1) < 0)
		return failure(search->txn->err);
	drop_those_beyond_reach(search);
	search->passed = search->reach;
	return 0;
}

int gather_rest(struct search *search)
{
	autoscan scan = { 0 };
	struct key prefix;

	if (start_gathering(search, false, &scan) < 0)
		return failure(search->txn->err);
	prefix = scan.prefix;
	return search->place.size_count > 0 ? visit(search, &scan, &prefix, 0, 1) : 0;
}
