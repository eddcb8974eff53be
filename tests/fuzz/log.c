/* AutoTVM logs and packages, and the Python-style JSON that they are written in. */
#include <math.h>

#include "base/directory.h"
#include "base/file.h"
#include "cli/output/tvm_macros.h"
#include "formats/logs/import.h"
#include "formats/logs/line_reader.h"
#include "protocol/package.h"
#include "store/store.h"
#include "tests/fuzz/fuzz.h"

/* Standard JSON is a part of Python's, so jansson is a second opinion. */
static void check_against_jansson(const char *line, const struct py_node *root)
{
	autojson *json = json_loads(line, JSON_DECODE_ANY, NULL);

	if (!json)
		return;
	must(root);
	must(!json_is_array(json) || json_array_size(json) == root->count);
	must(!json_is_number(json) || json_number_value(json) == py_number(root));
}

static void check_workload(const char *text)
{
	CLEANUP(tvm_workload_free) struct tvm_workload workload = { 0 };
	CLEANUP(tvm_workload_free) struct tvm_workload again = { 0 };

	if (!accepted(tvm_workload_parse(text, &workload, &fuzz_error)))
		return;
	must(accepted(tvm_workload_parse(workload.text.data, &again, &fuzz_error)));
	must(streq(workload.text.data, again.text.data));
}

static void check_macro(struct text *text, const char *name, const char *value)
{
	(void)text;
	must(is_identifier(name));
	must(*value && !has_control_character(value) && !strpbrk(value, " /;#"));
}

static void check_record(const struct record *record)
{
	autotext answer = { 0 };
	autotext macros = { 0 };

	if (!record->rank.config)
		return;
	must(record->rank.score > 0 && isfinite(record->rank.score));
	if (*record->series.backend)
		return;
	check_workload(record->series.shape);
	text_printf(&answer, "{\"config\": %s, %s}", record->rank.config, record->rank.timing);
	macros_of_tvm_answer(&macros, text_string(&answer), check_macro);
	must(!macros.failed);
}

static bool read_line(struct line_reader *reader, const char *line)
{
	int status = pyjson_parse(&reader->json, line, &fuzz_error);
	struct arena_mark before = arena_mark(&reader->records.arena);
	size_t target_count = reader->records.target_count;
	struct record record;

	if (status == 0 || !strstr(fuzz_error.message, "nested too deeply"))
		check_against_jansson(line, status == 0 ? reader->json.nodes : NULL);
	check_workload(line);
	if (status < 0)
		return false;
	must(reader->json.nodes->size == reader->json.count);
	if (!accepted(line_reader_read(reader, line, &record, &fuzz_error))) {
		must(arena_mark(&reader->records.arena).block == before.block);
		must(arena_mark(&reader->records.arena).used == before.used);
		must(reader->records.target_count == target_count);
		return false;
	}
	check_record(&record);
	return true;
}

/* Whatever a file holds, a second import of it adds nothing. */
static bool import_twice(const struct text *input, bool as_package)
{
	const struct cancel_token cancel = { .deadline = INFINITY };
	autojson *package = json_pack("{s:s, s:s, s:s, s:s}", "name", "p", "version", "1",
				      "repository", FROM_A_FILE, "sha256", "0");
	autoclose int fd = open_as_file(input);
	const struct import import = { fd, 1 << 20, false, &cancel, as_package ? package : NULL };
	autostore *store = NULL;
	autojson *first = NULL;
	autojson *second = NULL;

	directory_remove("fuzzed-store");
	must(accepted(store_open("fuzzed-store", &store, &fuzz_error)));
	if (!accepted(import_file(store, &import, &first, &fuzz_error)))
		return false;
	must(accepted(import_file(store, &import, &second, &fuzz_error)));
	must(json_get_integer(second, "imported") == 0);
	must(json_get_integer(second, "duplicates") ==
	     json_get_integer(first, "imported") + json_get_integer(first, "duplicates"));
	return true;
}

/*
 * A store is slow to make, so one is used only for what has a header or a comment, or is gzipped.
 */
bool fuzz_log(const struct text *input)
{
	CLEANUP(line_reader_free) struct line_reader reader = { 0 };
	const char *text = text_string(input);
	autofree char *copy = strdup(text);
	char *rest = copy, *line;
	bool has_record = false;

	while ((line = strsep(&rest, "\n")))
		has_record |= read_line(&reader, line);
	if (has_record && after_prefix(text, "{\"autotune_package\""))
		return import_twice(input, true);
	if ((has_record && *text == '#') || after_prefix(text, "\x1f\x8b"))
		return import_twice(input, false);
	return has_record;
}
