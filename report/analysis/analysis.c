#include "report/analysis/analysis.h"

#include "base/digest.h"
#include "base/hash_table.h"
#include "report/analysis/ranges.h"
#include "report/analysis/series.h"
#include "report/codec.h"
#include "store/records/tuned_range.h"

#define MAX_ANALYSED 12
#define FEWEST_TRIALS_IN_RANGE 8 /* most of a range's sizes have too few to draw */
#define MAX_COVERED 400
#define MAX_TARGETS 100

struct target_item {
	struct digest key;		/* of its text */
	struct target_summary *summary; /* NULL if the report has no room for it */
};

static int latest_first(const void *first, const void *second)
{
	const struct listed_series *a = first, *b = second;

	if (a->latest != b->latest)
		return a->latest > b->latest ? -1 : 1;
	if (a->trials != b->trials)
		return a->trials > b->trials ? -1 : 1;
	return memcmp(&a->id, &b->id, sizeof(a->id));
}

/* A short name, for where a whole target would not fit. */
static const char *machine_name(const struct target *target)
{
	if (!streq(target->model, UNKNOWN_MODEL))
		return target->model;
	return target->device ? target->device : target->kind;
}

static void count_for_target(struct report *report, struct hash_table *targets,
			     const struct listed_series *series)
{
	const char *text = series->target->text;
	struct digest key = digest_of(text, strlen(text));
	struct target_item *item = hash_table_add(targets, &key);

	if (!item->summary && report->target_count < MAX_TARGETS) {
		item->summary = &report->targets[report->target_count++];
		item->summary->target = report_string(report, text);
		item->summary->machine = report_string(report, machine_name(series->target));
	}
	if (!item->summary)
		return;
	item->summary->series += !series->is_autotvm;
	item->summary->autotvm_series += series->is_autotvm;
	item->summary->trials += series->trials;
}

static int add_series(const struct report_source *source, struct report *report,
		      const struct listed_series *series, struct error *err)
{
	struct series_summary *summary = &report->coverage[report->coverage_count];
	autoplayoff playoff = { 0 };
	autojson *description = NULL;
	autojson *default_config = NULL;
	struct series_analysis *analysis;
	int found = listed_series_describe(source->store, series, &description, &playoff, err);

	if (found <= 0)
		return found;
	series_summary_from_json(report, description, summary);
	summary->machine = report_string(report, machine_name(series->target));
	summary->trials = series->trials;
	report->coverage_count++;
	if (report->series_count == MAX_ANALYSED ||
	    (after_prefix(summary->method, RANGE_METHOD_PREFIX) &&
	     series->trials < FEWEST_TRIALS_IN_RANGE))
		return 0;
	analysis = &report->series[report->series_count++];
	analysis->summary = *summary;
	default_config = source->default_config(summary, series->target, source->context);
	return series_analyse(&(struct series_input){ source->store, series, source->cancel,
						      &playoff, default_config },
			      report, analysis, err);
}

int report_analyse(const struct report_source *source, const struct series_filter *filter,
		   struct report *out, struct error *err)
{
	CLEANUP(hash_table_free)
	struct hash_table targets = HASH_TABLE(struct digest, struct target_item);
	CLEANUP(series_list_free) struct series_list list = { 0 };

	if (series_list_read(source->store, filter, source->cancel, &list, err) < 0 ||
	    report_add_ranges(source->store, filter, source->cancel, out, err) < 0)
		return failure(err);
	if (list.why_empty.kind && out->range_count == 0) {
		*err = list.why_empty;
		return failure(err);
	}
	out->task = report_string(out, filter->task);
	out->shape = report_string(out, filter->shape);
	out->target = report_string(out, filter->target ? filter->target->text : NULL);
	out->series = report_alloc(out, MAX_ANALYSED, sizeof(*out->series));
	out->coverage = report_alloc(out, MAX_COVERED, sizeof(*out->coverage));
	out->targets = report_alloc(out, MAX_TARGETS, sizeof(*out->targets));
	if (list.count > 0)
		qsort(list.items, list.count, sizeof(*list.items), latest_first);
	for (size_t i = 0; i < list.count; i++) {
		const struct listed_series *series = &list.items[i];

		out->total_series += !series->is_autotvm;
		out->total_trials += series->trials;
		count_for_target(out, &targets, series);
		if (!series->is_autotvm && out->coverage_count < MAX_COVERED &&
		    add_series(source, out, series, err) < 0)
			return failure(err);
	}
	out->total_targets = targets.count;
	return 0;
}
