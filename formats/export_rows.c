#include "formats/export_rows.h"

#include <fcntl.h>

#include "store/bulk/batch_removal.h"
#include "store/db/walk.h"
#include "store/records/batches.h"
#include "store/records/record.h"

#define END_OF_YEAR_9999 253402300799.0

/* By AutoTVM's error number. It has no name for 8, and neither have we for any beyond. */
static const struct {
	enum trial_status status;
	const char *reason;
} tvm_errors[] = {
	{ TRIAL_OK, NULL },
	{ TRIAL_COMPILE, "the template could not be instantiated" },
	{ TRIAL_COMPILE, "compiling for the host failed" },
	{ TRIAL_COMPILE, "compiling for the device failed" },
	{ TRIAL_CRASH, "it failed on the device" },
	{ TRIAL_WRONG, "the answer was wrong" },
	{ TRIAL_TIMEOUT, "the build timed out" },
	{ TRIAL_TIMEOUT, "the run timed out" },
	{ TRIAL_CRASH, "an unknown error" },
};

struct rows {
	struct selection selection;
	row_writer *write;
	void *context;
	struct error *err;
	uint64_t count;

	struct record_reader reader;
	struct row row;
	json_t *places;
};

static void rows_free(struct rows *rows)
{
	record_reader_free(&rows->reader);
}

static int add_timestamp(json_t *trial, struct error *err)
{
	double seconds = json_get_number(trial, "time");
	char text[32];
	struct tm utc;

	if (!(seconds > 0 && seconds < END_OF_YEAR_9999))
		return 0;
	gmtime_r(&(time_t){ (time_t)seconds }, &utc);
	strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", &utc);
	return json_put(trial, "timestamp", json_string(text), err);
}

static int write_trial(json_t *trial, void *context)
{
	struct rows *rows = context;
	json_t *place;
	size_t i;

	json_array_foreach(rows->places, i, place)
		if (streq(json_get_string(trial, "status"), "ok") &&
		    json_equal(json_object_get(place, "config"),
			       json_object_get(trial, "config")) &&
		    json_put(trial, "place", json_integer((json_int_t)i + 1), rows->err) < 0)
			return failure(rows->err);
	if (add_timestamp(trial, rows->err) < 0)
		return failure(rows->err);
	rows->row.trial = trial;
	rows->count++;
	return rows->write(&rows->row, rows->context, rows->err);
}

/* What jansson cannot hold as it is, such as an integer over 64 bits, becomes a string. */
static json_t *knob_value(const struct py_node *node)
{
	json_t *value = json_loadb(node->text, node->length, JSON_DECODE_ANY, NULL);

	return value ? value : json_stringn(node->text, node->length);
}

static json_t *knobs_to_json(const struct py_node *knobs)
{
	autojson *config = json_object();

	for (const struct py_node *knob = knobs + 1; knob < py_next(knobs); knob = py_next(knob)) {
		autotext name = { 0 };
		autotext clean = { 0 };

		if (!py_is(py_item(knob, 0), PY_STRING) || !py_item(knob, 2))
			continue;
		text_add_py_string(&name, py_item(knob, 0));
		text_add_utf8(&clean, text_string(&name));
		if (name.failed || clean.failed ||
		    json_object_set_new(config, text_string(&clean), knob_value(py_item(knob, 2))) <
			    0)
			return NULL;
	}
	return STEAL(config);
}

/* @root has passed record_read_line(), which gave @seconds. */
static json_t *tvm_line_to_trial(const struct py_node *root, double seconds)
{
	bool is_old = !py_member(root, "input");
	const struct py_node *config =
		is_old ? py_item(py_member(root, "i"), 5) : py_member(root, "config");
	const struct py_node *result = py_member(root, is_old ? "r" : "result");
	double number = py_number(py_item(result, 1));
	size_t unknown = ARRAY_SIZE(tvm_errors) - 1;
	size_t error =
		number == 0 || (number >= 1 && number < (double)unknown) ? (size_t)number : unknown;

	return json_pack("{s:o, s:s, s:s*, s:o*, s:o*, s:b, s:o*}", "config",
			 knobs_to_json(tvm_knobs(config)), "status",
			 trial_status_name(tvm_errors[error].status), "reason",
			 tvm_errors[error].reason, "seconds", error ? NULL : json_real(seconds),
			 "score", error ? NULL : json_real(seconds), "reported", true, "time",
			 json_real(py_number(py_item(result, 3))));
}

static int write_tvm_record(struct rows *rows, const struct record *record,
			    const struct batch *batch)
{
	const struct surveyed surveyed = { .task = record->series.task,
					   .backend = "",
					   .shape = record->series.shape,
					   .setup = &record->setup,
					   .is_imported = true,
					   .package = batch->is_package ? batch->name : NULL };
	autojson *series = NULL;
	autojson *trial = NULL;

	series = series_view_to_json(&surveyed);
	if (json_give(&trial, tvm_line_to_trial(rows->reader.json.nodes, record->rank.score),
		      rows->err) < 0)
		return failure(rows->err);
	rows->row.series = series;
	return write_trial(trial, rows);
}

/* A log's failures have no rank, so its lines are read again. */
static int visit_line(const struct scan *entry, void *context)
{
	struct rows *rows = context;
	autofree char *line = strndup(entry->value.mv_data, entry->value.mv_size);
	struct record record;
	struct batch batch;

	if (!line)
		return fail_memory(rows->err);
	if (batch_get(entry->txn, key_number_at(&entry->key, 0), &batch) < 0)
		return failure(rows->err);
	if (!batch.is_live)
		return 0;
	record_reader_empty(&rows->reader);
	if (pyjson_parse(&rows->reader.json, line, rows->err) < 0 ||
	    record_read_line(&rows->reader, line, &record, rows->err) < 0)
		return rows->err->kind == ERR_INPUT ? fail_damaged(entry->txn, "a log's line")
						    : failure(rows->err);
	if ((rows->selection.task && !streq(rows->selection.task, record.series.task)) ||
	    !series_filter_has_target(&rows->selection, record.target))
		return 0;
	return write_tvm_record(rows, &record, &batch);
}

static int write_series(struct store *store, const struct selected *selected,
			const struct cancel_token *cancel, struct rows *rows)
{
	autojson *places = json_array();
	autojson *series = NULL;
	int found = places ? selected_describe(store, selected, &series, places, rows->err)
			   : fail_memory(rows->err);

	if (found <= 0)
		return found;
	rows->row.series = series;
	rows->places = places;
	return selected_trials(store, selected, cancel, write_trial, rows, rows->err);
}

int export_rows(struct store *store, const struct export *export, row_writer *write, void *context,
		struct error *err)
{
	CLEANUP(rows_free)
	struct rows rows = { .selection = { export->task, export->shape, export->target,
					    export->viewer },
			     .write = write,
			     .context = context,
			     .err = err };
	CLEANUP(selected_list_free) struct selected_list list = { 0 };
	autoclose int lock = -1;

	/* In the imports' lock, no batch comes or goes between two reads. */
	if (batches_lock(store, export->cancel, &lock, err) < 0 ||
	    selection_list(store, &rows.selection, export->cancel, &list, err) < 0 ||
	    (!export->shape &&
	     walk_table(store, &(struct walk){ TABLE_LINES, NULL, visit_line, &rows },
			export->cancel, err) < 0))
		return failure(err);
	rows.row.is_only_series = rows.count == 0 && list.count == 1;
	for (size_t i = 0; i < list.count; i++)
		if (!list.items[i].is_autotvm &&
		    write_series(store, &list.items[i], export->cancel, &rows) < 0)
			return failure(err);
	if (rows.count > 0 || !list.why_empty.kind)
		return 0;
	*err = list.why_empty;
	return failure(err);
}

int stream_open(int fd, FILE **out, struct error *err)
{
	autoclose int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	*out = copy < 0 ? NULL : fdopen(copy, "r+");
	if (!*out)
		return fail_errno(err, "cannot write the export");
	steal_descriptor(&copy);
	return 0;
}

int stream_write(FILE *stream, const struct text *text, struct error *err)
{
	if (text_check(text, err) < 0)
		return failure(err);
	return fwrite(text_string(text), 1, text->length, stream) == text->length
		       ? 0
		       : fail_errno(err, "cannot write the export");
}

int stream_flush(FILE *stream, struct error *err)
{
	return fflush(stream) == 0 && !ferror(stream) ? 0
						      : fail_errno(err, "cannot write the export");
}
