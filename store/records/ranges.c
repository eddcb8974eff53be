#include "store/records/ranges.h"

#include "store/records/series_view.h"
#include "store/records/verdict_writer.h"

struct shape_key shape_key_at(struct ranged_shape shapes, struct range_point point)
{
	const struct shape shape = range_shape_at(shapes.range, shapes.shape, point);

	return shape_key_of(&shape);
}

struct scan ranges_scan(struct txn *txn, const struct digest *family)
{
	const struct key prefix = ranges_prefix(family);

	return scan_of(txn, TABLE_VERDICTS, &prefix);
}

static int decode(const struct scan *entry, json_t **json, struct tuned_range *out)
{
	struct txn *txn = entry->txn;

	if (json_parse(entry->value.mv_data, entry->value.mv_size, json, txn->err) < 0 ||
	    tuned_range_from_json(*json, out, txn->err) < 0)
		return fail_damaged(txn, "a range");
	return 1;
}

int ranges_next(struct scan *scan, const struct shape_key *from, const struct shape_key *to,
		json_t **json, struct tuned_range *out)
{
	int more;

	while ((more = verdict_next(scan)) > 0)
		if (key_may_overlap(&scan->key, scan->prefix.length, from, to))
			return decode(scan, json, out);
	return more;
}

int ranges_decode(const struct scan *entry, json_t **json, struct tuned_range *out)
{
	int counts = verdict_kind_of(entry) == VERDICT_RANGE ? verdict_counts(entry, false) : 0;

	return counts > 0 ? decode(entry, json, out) : counts;
}

/* Clocks differ and go back, and the latest job must count all the same. */
static int outdate_others(struct txn *txn, struct tuned_range *range)
{
	autoscan scan = ranges_scan(txn, &range->from.family);

	for (;;) {
		autotunedrange other = { 0 };
		autojson *json = NULL;
		int more = ranges_next(&scan, &range->from, &range->to, &json, &other);

		if (more <= 0)
			return more;
		if (other.time >= range->time && other.time < INT64_MAX)
			range->time = other.time + 1;
	}
}

int ranges_add(struct txn *txn, const struct tuned_range *range)
{
	struct tuned_range latest = *range;
	autojson *json = NULL;

	if (outdate_others(txn, &latest) < 0)
		return failure(txn->err);
	json = tuned_range_to_json(&latest);
	return verdict_add(txn, &(struct verdict){ .kind = VERDICT_RANGE, .range = json }, true);
}

struct listing {
	const struct task *task;
	const struct setup *setup;
	json_t *shapes;
};

static int list_if_alike(const struct series_view *series, void *context)
{
	const struct listing *listing = context;
	const struct setup *own = listing->setup, *other = series->setup;

	if (!series->is_imported && streq(series->backend, listing->task->backend) &&
	    digest_equal(&own->source, &other->source) && streq(own->target, other->target) &&
	    streq(own->method, other->method) && streq(own->compiler, other->compiler) &&
	    streq(own->driver, other->driver))
		json_array_append_new(listing->shapes, json_loads(series->shape, 0, NULL));
	return 0;
}

int ranges_list_shapes(struct txn *txn, const struct task *task, const struct setup *setup,
		       json_t *shapes)
{
	return series_view_each(txn, task->name, list_if_alike,
				&(struct listing){ task, setup, shapes });
}
