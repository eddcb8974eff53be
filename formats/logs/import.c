#include "formats/logs/import.h"

#include <inttypes.h>
#include <time.h>

#include "formats/import/foreign.h"
#include "formats/import/input.h"
#include "formats/logs/external_tasks.h"
#include "formats/logs/line_reader.h"
#include "protocol/package.h"
#include "store/bulk/batch_removal.h"
#include "store/bulk/batch_writer.h"
#include "store/store.h"

/* Bad lines bring no commit, and a stop must not wait for a huge file of them. */
#define LINES_PER_CANCEL_CHECK 65536
#define BYTES_PER_COMMIT ((size_t)8 << 20)

struct importer {
	struct store *store;
	const struct import *import;
	struct lines lines;
	struct line_reader reader;
	struct batch_writer writer;
	struct record *records; /* read, and not yet written */
	size_t count, capacity, bytes;
	uint64_t read, bad;
	json_t *problems, *external_tasks;
	bool has_header, has_trailer, is_unchanged;
	struct error *err;
};

static void importer_free(struct importer *im)
{
	lines_close(&im->lines);
	line_reader_free(&im->reader);
	json_decref(im->problems);
	json_decref(im->external_tasks);
	free(im->records);
}

static int flush(struct importer *im)
{
	if (cancel_check(im->import->cancel, im->err) < 0 ||
	    external_tasks_gather(im->external_tasks, im->records, im->count, im->err) < 0 ||
	    batch_write(im->store, &im->writer, im->records, im->count, im->err) < 0)
		return failure(im->err);
	record_reader_empty(&im->reader.records);
	im->count = im->bytes = 0;
	return 0;
}

static int adopt_name(json_t *package, const char *field, const char *own, struct error *err)
{
	const char *expected = json_get_string(package, field);

	if (*expected && !streq(expected, own) &&
	    !streq(json_get_string(package, "repository"), FROM_A_FILE))
		return fail_input(err, "it calls its %s '%s', not '%s'", field, own, expected);
	json_object_set_new(package, field, json_string(own));
	return 0;
}

static int read_header(struct importer *im, const char *line)
{
	json_t *package = im->import->package;
	autojson *header = NULL;
	int64_t format;

	if (json_parse(line, strlen(line), &header, im->err) < 0)
		return failure(im->err);
	format = json_get_integer(header, "autotune_package");
	if (format < 1 || format > PACKAGE_FORMAT)
		return fail_input(im->err, "it is a package of a newer format; upgrade autotuned");
	im->has_header = true;
	if (package &&
	    (adopt_name(package, "name", json_get_string(header, "name"), im->err) < 0 ||
	     adopt_name(package, "version", json_get_string(header, "version"), im->err) < 0))
		return failure(im->err);
	return 0;
}

static int add_record(struct importer *im, const char *line)
{
	array_grow(&im->records, &im->capacity, im->count, sizeof(*im->records));
	if (line_reader_read(&im->reader, line, &im->records[im->count], im->err) < 0)
		return failure(im->err);
	im->count++;
	im->read++;
	im->bytes += strlen(line);
	return 0;
}

static int note_problem(struct importer *im)
{
	if (im->err->kind != ERR_INPUT)
		return failure(im->err);
	make_one_line(im->err->message);
	if (im->import->strict || im->import->package)
		return fail_at(im->err, "line %" PRIu64, im->lines.number);
	if (++im->bad <= MAX_PROBLEMS)
		json_array_append_new(im->problems,
				      json_pack("{s:I, s:o}", "line", (json_int_t)im->lines.number,
						"message", json_text(im->err->message)));
	return 0;
}

static int read_line(struct importer *im, const char *line)
{
	const struct py_node *root;
	int status = 0;

	if (*line == '#' || (!*line && !im->lines.problem))
		return 0;
	if (im->lines.problem)
		status = fail_input(im->err, "%s", im->lines.problem);
	else if (*line == '<')
		status = fail_input(im->err, "it is XML or HTML, such as an error page");
	if (status < 0 || pyjson_parse(&im->reader.json, line, im->err) < 0)
		return note_problem(im);
	root = im->reader.json.nodes;
	if (im->lines.number == 1 && py_member(root, "autotune_package"))
		return read_header(im, line);
	im->has_trailer = im->has_header &&
			  py_number(py_member(root, "records")) == (double)(im->read + im->bad);
	return im->has_trailer || add_record(im, line) == 0 ? 0 : note_problem(im);
}

static int read_all(struct importer *im)
{
	const char *line;
	int more;

	while ((more = lines_next(&im->lines, &line, im->err)) > 0)
		if (read_line(im, line) < 0 ||
		    (im->lines.number % LINES_PER_CANCEL_CHECK == 0 &&
		     cancel_check(im->import->cancel, im->err) < 0) ||
		    ((im->count == RECORDS_PER_COMMIT || im->bytes > BYTES_PER_COMMIT) &&
		     flush(im) < 0))
			return failure(im->err);
	if (more < 0)
		return more;
	if (im->has_header && !im->has_trailer)
		return fail_input(im->err, "the package is cut short");
	if (im->read == 0 && im->bad > 0)
		return fail_input(im->err, "none of its lines is a record; line %" PRId64 ": %s",
				  json_get_integer(json_array_get(im->problems, 0), "line"),
				  json_get_string(json_array_get(im->problems, 0), "message"));
	if (im->read == 0 && im->import->package)
		return fail_input(im->err, "it has no records");
	return im->count > 0 ? flush(im) : 0;
}

/* Retires the installed version, unless the new one must not replace it, or is the same. */
static int replace_installed(struct txn *txn, struct importer *im, const struct batch *fresh)
{
	json_t *package = im->import->package;
	autojson *details = NULL;
	struct batch installed;
	int found = batch_find_package(txn, fresh->name, &installed);

	if (found <= 0)
		return found;
	if (record_parse_json(txn, installed.details, strlen(installed.details), &details) < 0 ||
	    (found = package_compare(details, package, txn->err)) < 0)
		return failure(txn->err);
	im->is_unchanged = found == 0;
	installed.is_live = im->is_unchanged;
	return batch_put(txn, &installed);
}

static int publish(struct txn *txn, void *context)
{
	struct importer *im = context;
	json_t *package = im->import->package;
	struct batch batch = { im->writer.id,
			       true,
			       package,
			       json_get_string(package, "name"),
			       json_get_string(package, "version"),
			       "" };
	autotext details = { 0 };

	if (external_tasks_store(txn, im->external_tasks) < 0)
		return failure(txn->err);
	if (package) {
		if (package_check_name(batch.name, batch.version, txn->err) < 0 ||
		    replace_installed(txn, im, &batch) < 0)
			return failure(txn->err);
		json_object_set_new(package, "records",
				    json_integer((json_int_t)im->writer.written));
		json_object_set_new(package, "installed", json_integer(time(NULL)));
		text_add_json(&details, package, JSON_COMPACT);
	}
	batch.details = text_string(&details);
	batch.is_live = !im->is_unchanged;
	return batch_put(txn, &batch);
}

static json_t *report_of(const struct importer *im)
{
	uint64_t imported = im->is_unchanged ? 0 : im->writer.written;
	json_t *report = json_pack("{s:I, s:I, s:I, s:O}", "imported", (json_int_t)imported,
				   "duplicates", (json_int_t)(im->read - imported), "bad",
				   (json_int_t)im->bad, "problems", im->problems);

	if (im->import->package) {
		json_object_update(report, im->import->package);
		json_object_set_new(report, "changed", json_boolean(!im->is_unchanged));
	}
	return report;
}

int import_file(struct store *store, const struct import *import, json_t **report,
		struct error *err)
{
	CLEANUP(importer_free)
	struct importer im = {
		.store = store,
		.import = import,
		.writer.is_package = import->package,
		.problems = json_array(),
		.external_tasks = json_object(),
		.err = err,
	};
	autoclose int lock = -1;
	struct error ignored;
	int status;

	if (lines_open(&im.lines, import->fd, import->max_bytes, err) < 0 ||
	    batches_lock(store, import->cancel, &lock, err) < 0 ||
	    batches_sweep(store, import->cancel, err) < 0)
		return failure(err);
	status = read_all(&im);
	if (status < 0 && im.read == 0)
		status = explain_foreign_file(import->fd, err);
	if (status == 0 && im.writer.written > 0)
		status = store_write(store, publish, &im, err);
	/* What this leaves undone is invisible, and the next import sweeps it. */
	batches_sweep(store, import->cancel, &ignored);
	if (status == 0)
		*report = report_of(&im);
	return status;
}
