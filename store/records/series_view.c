#include "store/records/series_view.h"

#include "store/records/index.h"
#include "store/records/trials.h"

int series_view_get(struct txn *txn, const struct digest *id, struct series_view *out)
{
	const struct machine *machine;
	struct series_info info;
	struct batch batch;
	int found = series_find(txn, id, &info);

	if (found <= 0)
		return found;
	if (batch_get(txn, info.batch, &batch) < 0 || machine_get(txn, &info.setup, &machine) < 0)
		return failure(txn->err);
	*out = (struct series_view){
		.id = *id,
		.task = info.task,
		.backend = info.backend,
		.shape = info.shape,
		.setup = &machine->setup,
		.target = machine->target,
		.is_imported = info.batch != NO_BATCH,
		.package = batch.is_package ? batch.name : NULL,
	};
	return batch.is_live;
}

int series_view_decode(const struct scan *entry, const char *task, struct series_view *out)
{
	struct digest id;
	int found;

	if (entry->key.mv_size != sizeof(uint64_t) + sizeof(id))
		return fail_damaged(entry->txn, "a task's list of series");
	memcpy(&id, (const char *)entry->key.mv_data + sizeof(uint64_t), sizeof(id));
	found = series_view_get(entry->txn, &id, out);
	return found <= 0 ? found : !task || streq(out->task, task);
}

int series_view_each(struct txn *txn, const char *task,
		     int (*visit)(const struct series_view *series, void *context), void *context)
{
	struct key prefix = task ? names_prefix(task) : key_of("", 0);
	autoscan scan = scan_of(txn, TABLE_NAMES, &prefix);
	int more;

	while ((more = scan_next(&scan)) > 0) {
		struct series_view series;
		int wanted = series_view_decode(&scan, task, &series);

		if (wanted < 0 || (wanted && *series.backend && visit(&series, context) < 0))
			return failure(txn->err);
	}
	return more;
}

int series_view_each_trial(struct txn *txn, const struct series_view *series, trial_visitor *visit,
			   void *context)
{
	int found = trials_each_latest(txn, &series->id, visit, context);

	return found == 0 ? trials_each_ranked(txn, &series->id, TIER_TRIAL, visit, context)
			  : MIN(found, 0);
}

static const char *origin_of(const struct series_view *series)
{
	if (series->is_imported)
		return series->package ? "package" : "imported";
	return backend_is_external(series->backend) ? "reported" : "measured";
}

json_t *series_view_to_json(const struct series_view *series)
{
	const struct setup *setup = series->setup;
	json_t *shape = *series->backend
				? json_parse_leniently(series->shape, strlen(series->shape))
				: json_text(series->shape);

	return json_pack(
		"{s:o, s:o, s:o?, s:o, s:o, s:o, s:o, s:s, s:o*}", "task", json_text(series->task),
		"backend", json_text(*series->backend ? series->backend : "autotvm"), "shape",
		shape, "target", json_text(setup->target), "compiler", json_text(setup->compiler),
		"driver", json_text(setup->driver), "method", json_text(setup->method), "origin",
		origin_of(series), "package", series->package ? json_text(series->package) : NULL);
}
