#include "store/lookup/explain.h"

#include "store/lookup/choose.h"
#include "store/lookup/lookup.h"
#include "store/lookup/regions.h"
#include "store/lookup/trace.h"

#define MAX_SERIES_SEEN 50000
#define MAX_NEAR 5
#define MAX_DIFFERENCES 3

/* Where a record with @count differences belongs, among the few with the fewest. */
static size_t place_among(const struct explained_records *near, size_t count)
{
	size_t at = near->count;

	if (count == 0 || count > MAX_DIFFERENCES)
		return MAX_NEAR;
	while (at > 0 && near->items[at - 1]->difference_count > count)
		at--;
	return at;
}

static void insert_near(struct explained_records *near, size_t at, struct explained_record *record)
{
	for (size_t i = near->count; i > at; i--)
		near->items[i] = near->items[i - 1];
	near->items[at] = record;
	near->count = MIN(near->count + 1, MAX_NEAR);
}

static int consider_near(const struct lookup *lookup, const struct series_info *info)
{
	const struct query *query = lookup->query;
	struct explanation *trace = lookup->trace;
	const struct arena_mark mark = arena_mark(&trace->arena);
	struct explained_record draft = { 0 };
	struct txn *txn = lookup->txn;
	const struct machine *machine;
	struct batch batch;
	size_t at;

	if (machine_get(txn, &info->setup, &machine) < 0 || batch_get(txn, info->batch, &batch) < 0)
		return failure(txn->err);
	if (!batch.is_live || !streq(info->backend, query->tvm ? "" : query->shape->task->backend))
		return 0;
	if (add_differences(lookup, &draft, machine, info->shape) < 0)
		return failure(txn->err);
	if (draft.difference_count == 0 && query->shape &&
	    !digest_equal(&lookup->shape_key.family, &info->shape_key.family))
		add_difference(lookup, &draft, "arguments or sizes", "the present ones", "others");
	at = place_among(&trace->near, draft.difference_count);
	if (at < MAX_NEAR)
		insert_near(&trace->near, at,
			    describe_record(lookup, &draft, machine, &batch, info->shape));
	else
		arena_rewind(&trace->arena, mark);
	return 0;
}

static int find_near(const struct lookup *lookup)
{
	const struct query *query = lookup->query;
	struct txn *txn = lookup->txn;
	const char *task = query->tvm ? query->tvm->task.data : query->shape->task->name;
	struct key prefix = names_prefix(task);
	autoscan scan = scan_of(txn, TABLE_NAMES, &prefix);
	int more = 0;

	for (size_t seen = 0; seen < MAX_SERIES_SEEN && (more = scan_next(&scan)) > 0; seen++) {
		struct series_info info;
		struct digest id;

		if (scan.key.mv_size != prefix.length + sizeof(id))
			return fail_damaged(txn, "a task's list of series");
		memcpy(&id, (const char *)scan.key.mv_data + prefix.length, sizeof(id));
		if (series_get(txn, &id, &info) < 0 ||
		    (streq(info.task, task) && consider_near(lookup, &info) < 0))
			return failure(txn->err);
	}
	return MIN(more, 0);
}

int lookup_explain(struct txn *txn, const struct query *query, struct explanation *out)
{
	autolookup lookup = { .txn = txn, .query = query, .trace = out };
	const struct candidate *winner;
	autoanswer answer = { 0 };
	int is_from_range;

	out->target = explanation_keep(out, query->target->text);
	if (lookup_choose(&lookup, &winner) < 0)
		return failure(txn->err);
	is_from_range = regions_answer(&lookup, winner, lookup_best, &answer);
	if (is_from_range < 0 && is_from_range != ERR_NO_ANSWER)
		return is_from_range;
	return query->range || is_from_range > 0 || (winner && winner->distance == 1)
		       ? 0
		       : find_near(&lookup);
}
