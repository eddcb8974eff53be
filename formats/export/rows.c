#include "formats/export/rows.h"

#include <time.h>

#include "formats/logs/line_reader.h"
#include "formats/vllm/table.h"
#include "store/bulk/batch_removal.h"
#include "store/db/walk.h"
#include "store/records/series_list.h"

#define END_OF_YEAR_9999 253402300799.0

struct rows {
	struct series_filter filter;
	row_writer *write;
	void *context;
	struct error *err;
	uint64_t count;
	bool has_one_series;

	struct line_reader reader;
	json_t *series;
	struct playoff playoff;
};

static void end_series(struct rows *rows)
{
	json_decref(STEAL(rows->series));
	playoff_free(&rows->playoff);
}

static void rows_free(struct rows *rows)
{
	end_series(rows);
	line_reader_free(&rows->reader);
}

static int write_row(struct rows *rows, const struct stored_trial *trial, double time)
{
	struct row row = { .series = rows->series,
			   .trial = trial,
			   .is_only_series = rows->has_one_series };
	char timestamp[32];
	struct tm utc;

	for (size_t i = 0; i < rows->playoff.count && trial->outcome.status == TRIAL_OK; i++)
		if (json_equal(rows->playoff.places[i].config, trial->config))
			row.playoff_place = i + 1;
	if (time > 0 && time < END_OF_YEAR_9999) {
		gmtime_r(&(time_t){ (time_t)time }, &utc);
		strftime(timestamp, sizeof(timestamp), "%Y-%m-%dT%H:%M:%SZ", &utc);
		row.timestamp = timestamp;
	}
	rows->count++;
	return rows->write(&row, rows->context, rows->err);
}

static int write_tvm_record(struct rows *rows, const struct record *record,
			    const struct batch *batch)
{
	const struct series_view view = {
		.task = record->series.task,
		.backend = "",
		.shape = record->series.shape,
		.setup = &record->setup,
		.is_imported = true,
		.package = batch->is_package ? batch->name : NULL,
	};
	autostored_trial trial = { 0 };
	double time;

	end_series(rows);
	rows->series = series_view_to_json(&view);
	tvm_line_to_trial(rows->reader.json.nodes, record, &trial, &time);
	return write_row(rows, &trial, time);
}

/* A log's failures have no rank, so its lines are read again. */
static int visit_line(const struct scan *entry, void *context)
{
	struct rows *rows = context;
	autofree char *line = xstrndup(entry->value.mv_data, entry->value.mv_size);
	struct record record;
	struct batch batch;

	if (batch_get(entry->txn, key_number_at(&entry->key, 0), &batch) < 0)
		return failure(rows->err);
	if (!batch.is_live || is_table_line(&entry->value))
		return 0;
	record_reader_empty(&rows->reader.records);
	if (pyjson_parse(&rows->reader.json, line, rows->err) < 0 ||
	    line_reader_read(&rows->reader, line, &record, rows->err) < 0)
		return rows->err->kind == ERR_INPUT ? fail_damaged(entry->txn, "a log's line")
						    : failure(rows->err);
	if ((rows->filter.task && !streq(rows->filter.task, record.series.task)) ||
	    !series_filter_has_target(&rows->filter, record.target))
		return 0;
	return write_tvm_record(rows, &record, &batch);
}

static int write_trial(const struct stored_trial *trial, void *rows)
{
	return write_row(rows, trial, (double)trial->time);
}

static int write_series(struct store *store, const struct listed_series *series,
			const struct cancel_token *cancel, struct rows *rows)
{
	int found;

	end_series(rows);
	found = listed_series_describe(store, series, &rows->series, &rows->playoff, rows->err);
	return found <= 0 ? found
			  : listed_series_each_trial(store, series, cancel, write_trial, rows,
						     rows->err);
}

int export_rows(struct store *store, const struct export *export, row_writer *write, void *context,
		struct error *err)
{
	CLEANUP(rows_free)
	struct rows rows = { .filter = { export->task, export->shape, export->target,
					 export->viewer },
			     .write = write,
			     .context = context,
			     .err = err };
	CLEANUP(series_list_free) struct series_list list = { 0 };
	autoclose int lock = -1;

	/* Under the imports' lock, no batch comes or goes between two reads. */
	if (batches_lock(store, export->cancel, &lock, err) < 0 ||
	    series_list_read(store, &rows.filter, export->cancel, &list, err) < 0 ||
	    (!export->shape &&
	     walk_table(store, &(struct walk){ TABLE_LINES, NULL, visit_line, &rows },
			export->cancel, err) < 0))
		return failure(err);
	rows.has_one_series = rows.count == 0 && list.count == 1;
	for (size_t i = 0; i < list.count; i++)
		if (!list.items[i].is_autotvm &&
		    write_series(store, &list.items[i], export->cancel, &rows) < 0)
			return failure(err);
	if (rows.count > 0 || !list.why_empty.kind)
		return 0;
	*err = list.why_empty;
	return failure(err);
}
