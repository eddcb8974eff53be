#include "report/analysis/report.h"

#include "daemon/query/catalog.h"
#include "report/analysis/series.h"

#define MAX_ANALYSED 12
#define MAX_COVERED 400
#define MAX_TARGETS 100

struct report {
	struct engine *engine;
	const struct cancel_token *cancel;
	struct selected_list list;
	json_t *analysed, *coverage;
	json_t *targets; /* by their text */
	json_int_t series_count, trial_count;
};

static void report_free(struct report *report)
{
	selected_list_free(&report->list);
	json_decref(report->analysed);
	json_decref(report->coverage);
	json_decref(report->targets);
}

static int latest_first(const void *first, const void *second)
{
	const struct selected *a = first, *b = second;

	if (a->latest != b->latest)
		return a->latest > b->latest ? -1 : 1;
	if (a->trials != b->trials)
		return a->trials > b->trials ? -1 : 1;
	return memcmp(&a->id, &b->id, sizeof(a->id));
}

/* NULL if the task is not here, has changed beyond this shape, or has no default. */
static json_t *default_config(struct engine *engine, json_t *series, const struct target *target)
{
	autoshared *shared = NULL;
	autoworkload *workload = NULL;
	struct error ignored;
	struct config config;
	struct shape shape;

	if (catalog_by_name(engine->catalog, json_get_string(series, "task"),
			    json_get_string(series, "backend"), &shared, &ignored) < 0)
		return NULL;
	shape_init(&shape, shared->task);
	if (shape_read_json(&shape, json_object_get(series, "shape"), &ignored) < 0 ||
	    workload_new(&shape, target, &workload, &ignored) < 0 ||
	    workload_default(workload, &config, &ignored) < 0)
		return NULL;
	return config_to_json(workload, &config);
}

/* A short name, for where a whole target would not fit. */
static const char *machine_name(const struct target *target)
{
	if (!streq(target->model, UNKNOWN_MODEL))
		return target->model;
	return target->device ? target->device : target->kind;
}

static int add_to(json_t *object, const char *key, size_t count, struct error *err)
{
	return json_put(object, key, json_integer(json_get_integer(object, key) + (int64_t)count),
			err);
}

static int count_for_target(struct report *report, const struct selected *series, struct error *err)
{
	const char *text = series->target->text;
	json_t *entry = json_object_get(report->targets, text);

	if (!entry) {
		entry = json_pack("{s:o, s:o, s:i, s:i, s:i}", "target", json_text(text), "machine",
				  json_text(machine_name(series->target)), "series", 0, "trials", 0,
				  "autotvm_series", 0);
		if (json_object_set_new_nocheck(report->targets, text, entry) < 0)
			return fail_memory(err);
	}
	if (add_to(entry, series->is_autotvm ? "autotvm_series" : "series", 1, err) < 0)
		return failure(err);
	return add_to(entry, "trials", series->trials, err);
}

static int add_series(struct report *report, const struct selected *selected, struct error *err)
{
	struct store *store = report->engine->store;
	autojson *places = json_array();
	autojson *preset = NULL;
	autojson *series = NULL;
	int found = selected_describe(store, selected, &series, places, err);

	if (found <= 0)
		return found;
	if (json_put(series, "machine", json_text(machine_name(selected->target)), err) < 0 ||
	    json_put(series, "trials", json_integer((json_int_t)selected->trials), err) < 0 ||
	    json_push(report->coverage, json_copy(series), err) < 0)
		return failure(err);
	if (json_array_size(report->analysed) == MAX_ANALYSED)
		return 0;
	preset = default_config(report->engine, series, selected->target);
	if (series_analyse(
		    &(struct analysis_input){ store, selected, report->cancel, places, preset },
		    series, err) < 0)
		return failure(err);
	return json_push(report->analysed, STEAL(series), err);
}

static json_t *first_targets(json_t *targets)
{
	autojson *list = json_array();
	const char *text;
	json_t *entry;

	json_object_foreach(targets, text, entry)
		if (json_array_size(list) < MAX_TARGETS && json_array_append(list, entry) < 0)
			return NULL;
	return STEAL(list);
}

static json_t *report_to_json(const struct report *report, const struct selection *selection)
{
	json_int_t targets = (json_int_t)json_object_size(report->targets);

	return json_pack(
		"{s:{s:o?, s:o?, s:o?}, s:{s:I, s:I, s:I}, s:{s:I, s:I, s:I}, s:O, s:O, s:o}",
		"selection", "task", selection->task ? json_text(selection->task) : NULL, "shape",
		selection->shape ? json_text(selection->shape) : NULL, "target",
		selection->target ? json_text(selection->target->text) : NULL, "totals", "series",
		report->series_count, "trials", report->trial_count, "targets", targets, "left_out",
		"series", report->series_count - (json_int_t)json_array_size(report->analysed),
		"coverage", report->series_count - (json_int_t)json_array_size(report->coverage),
		"targets", MAX(targets - MAX_TARGETS, 0), "series", report->analysed, "coverage",
		report->coverage, "targets", first_targets(report->targets));
}

int report_make(struct engine *engine, const struct selection *selection,
		const struct cancel_token *cancel, json_t **out, struct error *err)
{
	CLEANUP(report_free) struct report report = { .engine = engine, .cancel = cancel };
	struct selected_list *list = &report.list;

	if (json_give(&report.analysed, json_array(), err) < 0 ||
	    json_give(&report.coverage, json_array(), err) < 0 ||
	    json_give(&report.targets, json_object(), err) < 0 ||
	    selection_list(engine->store, selection, cancel, list, err) < 0)
		return failure(err);
	if (list->why_empty.kind) {
		*err = list->why_empty;
		return failure(err);
	}
	if (list->count > 0)
		qsort(list->items, list->count, sizeof(*list->items), latest_first);
	for (size_t i = 0; i < list->count; i++) {
		const struct selected *series = &list->items[i];

		report.series_count += !series->is_autotvm;
		report.trial_count += (json_int_t)series->trials;
		if (count_for_target(&report, series, err) < 0 ||
		    (!series->is_autotvm && json_array_size(report.coverage) < MAX_COVERED &&
		     add_series(&report, series, err) < 0))
			return failure(err);
	}
	return json_give(out, report_to_json(&report, selection), err);
}
