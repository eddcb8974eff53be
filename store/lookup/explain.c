#include "store/lookup/explain.h"

#include "store/lookup/choose.h"
#include "store/lookup/trace.h"

#define MAX_SERIES_SEEN 50000
#define MAX_NEAR 5
#define MAX_DIFFERENCES 3

static size_t count_differences(const json_t *record)
{
	return json_array_size(json_object_get(record, "differences"));
}

/* Keeps the few with the fewest differences, in that order. Takes over @record. */
static void keep_if_near(json_t *near, json_t *record)
{
	size_t count = count_differences(record), at = json_array_size(near);

	while (at > 0 && count_differences(json_array_get(near, at - 1)) > count)
		at--;
	json_array_insert_new(near, at, record);
	json_array_remove(near, MAX_NEAR);
}

static int consider_near(const struct lookup *lookup, const struct series_info *info, json_t *near)
{
	const struct query *query = lookup->query;
	struct txn *txn = lookup->txn;
	const struct machine *machine;
	autojson *differences = json_array();
	struct batch batch;

	if (machine_get(txn, &info->setup, &machine) < 0 || batch_get(txn, info->batch, &batch) < 0)
		return failure(txn->err);
	if (!batch.is_live || !streq(info->backend, query->tvm ? "" : query->shape->task->backend))
		return 0;
	if (add_differences(differences, query, machine, info->shape, txn->err) < 0)
		return failure(txn->err);
	if (json_array_size(differences) == 0 && query->shape &&
	    !digest_equal(&lookup->shape_key.family, &info->shape_key.family))
		add_difference(differences, "arguments or sizes", "the present ones", "others");
	if (json_array_size(differences) > 0 && json_array_size(differences) <= MAX_DIFFERENCES)
		keep_if_near(near, describe_record(machine, &batch, info->shape, differences));
	return 0;
}

static int find_near(const struct lookup *lookup, json_t *near)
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
		    (streq(info.task, task) && consider_near(lookup, &info, near) < 0))
			return failure(txn->err);
	}
	return MIN(more, 0);
}

int lookup_explain(struct txn *txn, const struct query *query, json_t **out)
{
	autojson *trace = json_array();
	autojson *near = json_array();
	autolookup lookup = { .txn = txn, .query = query, .trace = trace };
	const struct candidate *winner;

	if (lookup_choose(&lookup, &winner) < 0 ||
	    ((!winner || winner->distance != 1) && find_near(&lookup, near) < 0))
		return failure(txn->err);
	*out = json_pack("{s:o, s:O, s:O}", "target", json_text(query->target->text), "levels",
			 trace, "near", near);
	return 0;
}
