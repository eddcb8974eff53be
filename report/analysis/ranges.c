#include "report/analysis/ranges.h"

#include "report/codec.h"
#include "store/db/walk.h"
#include "store/records/ranges.h"
#include "task/target/parse.h"

#define MAX_RANGES 12

struct listing {
	const struct series_filter *filter;
	json_t *wanted;
	json_t *ranges[MAX_RANGES]; /* the latest first */
	size_t count;
};

static void listing_free(struct listing *listing)
{
	json_decref(listing->wanted);
	for (size_t i = 0; i < listing->count; i++)
		json_decref(listing->ranges[i]);
}

static void keep_if_recent(struct listing *listing, json_t *json)
{
	size_t at = 0;

	while (at < listing->count &&
	       json_get_integer(listing->ranges[at], "time") >= json_get_integer(json, "time"))
		at++;
	if (at == MAX_RANGES)
		return;
	if (listing->count == MAX_RANGES)
		json_decref(listing->ranges[--listing->count]);
	memmove(&listing->ranges[at + 1], &listing->ranges[at],
		(listing->count++ - at) * sizeof(void *));
	listing->ranges[at] = json_incref(json);
}

static int consider(const struct scan *entry, void *context)
{
	struct listing *listing = context;
	const struct series_filter *filter = listing->filter;
	autotunedrange range = { 0 };
	autotarget *target = NULL;
	autojson *json = NULL;
	int is_range = ranges_decode(entry, &json, &range);

	if (is_range <= 0 || (filter->task && !streq(filter->task, range.task)) ||
	    !shape_has_wanted(range.shape, listing->wanted))
		return MIN(is_range, 0);
	if (target_parse(range.setup.target, &target, entry->txn->err) < 0)
		return failure(entry->txn->err);
	if (series_filter_has_target(filter, target))
		keep_if_recent(listing, json);
	return 0;
}

int report_add_ranges(struct store *store, const struct series_filter *filter,
		      const struct cancel_token *cancel, struct report *report, struct error *err)
{
	CLEANUP(listing_free) struct listing listing = { filter, .wanted = json_object() };
	const struct walk walk = { TABLE_VERDICTS, NULL, consider, &listing };

	if (!store_has_table(store, TABLE_VERDICTS))
		return 0;
	if ((filter->shape && pairs_read(filter->shape, listing.wanted, err) < 0) ||
	    walk_table(store, &walk, cancel, err) < 0)
		return failure(err);
	report->ranges = report_alloc(report, listing.count, sizeof(*report->ranges));
	for (; report->range_count < listing.count; report->range_count++) {
		json_t *json = listing.ranges[report->range_count];

		range_summary_from_json(report, json, &report->ranges[report->range_count]);
	}
	return 0;
}
