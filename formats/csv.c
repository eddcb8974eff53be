/*
 * CSV as in RFC 4180, in which no text can pass for a formula. The header is known only after the
 * last trial, so the rows wait in a file, and are then padded to its width.
 */
#include <stdio.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/export/rows.h"
#include "formats/export/writer.h"
#include "formats/format.h"

#define CLASH_PREFIX "param."

static const char *const series_columns[] = { "task",	"backend", "shape",  "target", "compiler",
					      "driver", "method",  "origin", "package" };
static const char *const trial_columns[] = { "status", "seconds",   "figure", "score",
					     "spread", "samples",   "place",  "reported",
					     "job",    "timestamp", "reason" };

struct csv {
	struct writer writer;
	FILE *waiting;
	json_t *params; /* their names are its keys, in the order of their columns */
};

struct waiting_row {
	size_t length, param_count;
};

static void csv_free(struct csv *csv)
{
	writer_close(&csv->writer);
	if (csv->waiting)
		fclose(csv->waiting);
	json_decref(csv->params);
}

static size_t match_length(const char *string, const char *const *starts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (after_prefix(string, starts[i]))
			return strlen(starts[i]);
	return 0;
}

/* Spreadsheets trim blanks, and some read the full-width signs as the plain ones. */
static bool could_be_formula(const char *string)
{
	static const char *const signs[] = { "=",  "+",	     "-",      "@",	 "\t",
					     "\r", "\uff1d", "\uff0b", "\uff0d", "\uff20" };
	static const char *const blanks[] = { "\u00a0", "\u3000", "\ufeff" };

	while (match_length(string, signs, ARRAY_SIZE(signs)) == 0) {
		size_t blank = *string && (unsigned char)*string <= ' '
				       ? 1
				       : match_length(string, blanks, ARRAY_SIZE(blanks));

		if (blank == 0)
			return false;
		string += blank;
	}
	return true;
}

static void add_text_cell(struct text *text, const char *string)
{
	const char *quote = strpbrk(string, ",;\"\t\r\n ") ? "\"" : "";

	text_add(text, quote);
	text_add(text, could_be_formula(string) ? "'" : "");
	for (size_t plain; string[plain = strcspn(string, "\"")]; string += plain + 1) {
		text_add_bytes(text, string, plain);
		text_add(text, "\"\"");
	}
	text_add(text, string);
	text_add(text, quote);
}

static void add_cell(struct text *text, json_t *value)
{
	autotext inner = { 0 };

	if (!value || json_is_null(value))
		return;
	if (json_is_real(value)) {
		text_add_real(text, json_real_value(value));
	} else if (json_is_integer(value) || json_is_boolean(value)) {
		text_add_json(text, value, 0);
	} else {
		if (json_is_string(value))
			text_add(&inner, json_string_value(value));
		else if (json_is_object(value))
			text_add_pairs(&inner, value);
		else
			text_add_json(&inner, value, JSON_COMPACT);

		add_text_cell(text, text_string(&inner));
	}
}

static void add_cells(struct text *text, const json_t *object, const char *const *names,
		      size_t count)
{
	for (size_t i = 0; i < count; i++) {
		text_add(text, i > 0 ? "," : "");
		add_cell(text, json_object_get(object, names[i]));
	}
}

/* A cell takes the cause of a failure, without the log that follows it. */
static json_t *trial_cells(const struct row *row)
{
	const struct outcome *outcome = &row->trial->outcome;
	autofree char *cause = xstrndup(outcome->reason, strcspn(outcome->reason, "\n"));
	json_t *cells = stored_trial_to_json(row->trial);

	json_object_set_new(cells, "reason", json_text(cause));
	json_object_set_new(cells, "reported", json_boolean(outcome->reported));
	json_object_set_new(cells, "timestamp", json_text_or_null(row->timestamp));
	if (row->playoff_place)
		json_object_set_new(cells, "place", json_integer((json_int_t)row->playoff_place));
	return cells;
}

static int keep_row(const struct row *row, void *context, struct error *err)
{
	json_t *config = row->trial->config, *unused;
	autojson *trial = trial_cells(row);
	struct csv *csv = context;
	autotext text = { 0 };
	const char *name;

	json_object_update_missing(csv->params, config);
	add_cells(&text, row->series, series_columns, ARRAY_SIZE(series_columns));
	text_add(&text, ",");
	add_cells(&text, trial, trial_columns, ARRAY_SIZE(trial_columns));
	json_object_foreach(csv->params, name, unused) {
		text_add(&text, ",");
		add_cell(&text, json_object_get(config, name));
	}
	fwrite(&(struct waiting_row){ text.length, json_object_size(csv->params) },
	       sizeof(struct waiting_row), 1, csv->waiting);
	fwrite(text.data, 1, text.length, csv->waiting);
	return ferror(csv->waiting) ? fail_errno(err, "cannot write the export") : 0;
}

static bool clashes(const char *name)
{
	return name_index(series_columns, ARRAY_SIZE(series_columns), name) >= 0 ||
	       name_index(trial_columns, ARRAY_SIZE(trial_columns), name) >= 0 ||
	       after_prefix(name, CLASH_PREFIX);
}

static int write_header(struct csv *csv, struct error *err)
{
	autotext text = { 0 };
	const char *name;
	json_t *unused;

	for (size_t i = 0; i < ARRAY_SIZE(series_columns); i++)
		text_printf(&text, "%s,", series_columns[i]);
	for (size_t i = 0; i < ARRAY_SIZE(trial_columns); i++)
		text_printf(&text, i > 0 ? ",%s" : "%s", trial_columns[i]);
	json_object_foreach(csv->params, name, unused) {
		autofree char *heading =
			format_string("%s%s", clashes(name) ? CLASH_PREFIX : "", name);

		text_add(&text, ",");
		add_text_cell(&text, heading);
	}
	text_add(&text, "\r\n");
	return writer_add(&csv->writer, &text, err);
}

static int write_waiting_rows(struct csv *csv, struct error *err)
{
	struct waiting_row row;

	if (fseek(csv->waiting, 0, SEEK_SET) < 0)
		return fail_errno(err, "cannot write the export");
	while (fread(&row, sizeof(row), 1, csv->waiting) == 1) {
		autotext line = { .data = xcalloc(row.length + 1, 1),
				  .length = row.length,
				  .capacity = row.length + 1 };

		if (fread(line.data, 1, row.length, csv->waiting) != row.length)
			return fail_errno(err, "cannot read the export's rows");
		for (size_t i = row.param_count; i < json_object_size(csv->params); i++)
			text_add(&line, ",");
		text_add(&line, "\r\n");
		if (writer_add(&csv->writer, &line, err) < 0)
			return failure(err);
	}
	return ferror(csv->waiting) ? fail_errno(err, "cannot read the export's rows")
				    : writer_finish(&csv->writer, err);
}

static int export_csv(struct store *store, const struct export *export, struct error *err)
{
	CLEANUP(csv_free) struct csv csv = { .params = json_object() };
	autoclose int waiting = -1;

	if (file_create_nameless(export->scratch_dir, &waiting, err) < 0 ||
	    writer_open(&csv.writer, export, false, err) < 0)
		return failure(err);
	csv.waiting = or_exit(fdopen(steal_descriptor(&waiting), "r+"));
	if (export_rows(store, export, keep_row, &csv, err) < 0 || write_header(&csv, err) < 0)
		return failure(err);
	return write_waiting_rows(&csv, err);
}

const struct format csv_format = {
	.name = "csv",
	.export = export_csv,
	.exports_by_task = true,
};
