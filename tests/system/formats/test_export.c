/* T4 and CSV. The other formats are tested with imports and packages. */
#include <fcntl.h>
#include <math.h>

#include "formats/formats.h"
#include "store/store.h"
#include "tests/support/outcomes.h"
#include "tests/support/tvm_log.h"

#define HERE "llvm -model=a"
#define SIX_VALUES "'params': {'X': [-1, 2, 3, 4, 5, 6]}"

/* Reads strictly by RFC 4180, into an object for each row. */
static json_t *read_csv(const char *at)
{
	json_t *rows = keep_json(json_array()), *header = NULL, *cells = keep_json(json_array());

	while (*at) {
		autotext cell = { 0 };
		bool quoted = *at == '"';

		for (at += quoted; quoted ? *at != '"' || at[1] == '"' : !strchr(",\r\n\"", *at);
		     at++) {
			expect(*at, "a quote is left open");
			text_add_bytes(&cell, at += *at == '"', 1);
		}
		at += quoted;
		json_array_append_new(cells, json_string(text_string(&cell)));
		if (*at++ == ',')
			continue;
		expect(at[-1] == '\r' && *at++ == '\n', "a row does not end in CR LF");
		if (header) {
			json_t *row = json_object();

			json_array_append_new(rows, row);
			assert_int_equal(json_array_size(cells), json_array_size(header));
			for (size_t i = 0; i < json_array_size(cells); i++)
				json_object_set(row, json_string_value(json_array_get(header, i)),
						json_array_get(cells, i));
			assert_int_equal(json_object_size(row), json_array_size(header));
		}
		header = header ? header : cells;
		cells = keep_json(json_array());
	}
	expect(header, "there is no header");
	return rows;
}

static json_t *csv(const char *words)
{
	return read_csv(run_ok("autotune export --format csv %s", words).out);
}

/* Checks what the schema requires of it. */
static json_t *t4(const char *words)
{
	static const char *const invalidities[] = { "timeout",	   "compile",	  "runtime",
						    "correctness", "constraints", "correct" };
	json_t *file = run_ok("autotune export --format t4 %s", words).json, *result, *measurement;
	size_t i, j;

	assert_string_equal(string_at(file, "schema_version"), "1.0.0");
	assert_string_equal(string_at(file, "metadata.timeunit"), "milliseconds");
	assert_true(json_is_array(at(file, "results")));
	json_array_foreach(at(file, "results"), i, result) {
		assert_true(json_is_object(at(result, "configuration")));
		assert_true(json_is_array(at(result, "times.runtimes")));
		assert_true(json_is_number(at(result, "correctness")));
		assert_true(name_index(invalidities, ARRAY_SIZE(invalidities),
				       string_at(result, "invalidity")) >= 0);
		json_array_foreach(at(result, "measurements"), j, measurement)
			assert_true(json_is_number(at(measurement, "value")) ||
				    json_is_string(at(measurement, "value")));
	}
	return file;
}

static const char *column(const json_t *rows, const char *name)
{
	const char *list = "";
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row)
		list = format("%s%s%s", list, i > 0 ? "|" : "", json_get_string(row, name));
	return list;
}

static void an_empty_store_gives_empty_files(STATE)
{
	assert_json(at(t4(""), "results"), "[]");
	assert_json(csv(""), "[]");
}

static void t4_has_milliseconds_and_the_kind_of_each_failure(STATE)
{
	const struct workload *workload = workload_of(external_task(SIX_VALUES), "n=8", HERE);
	json_t *file;

	add_outcomes(
		workload,
		"[{'config': {'X': 6}, 'seconds': 0.25, 'reported': true},"
		"{'config': {'X': 5}, 'status': 'compile', 'reason': 'no'},"
		"{'config': {'X': 4}, 'status': 'launch'}, {'config': {'X': 3}, 'status': 'crash'},"
		"{'config': {'X': 2}, 'status': 'timeout'}, {'config': {'X': -1}, 'status': "
		"'wrong'}]");
	file = t4("");
	assert_string_equal(column(at(file, "results"), "invalidity"),
			    "correct|compile|runtime|runtime|timeout|correctness");
	assert_json(at(file, "results.0.measurements.0"),
		    "{'name': 'time', 'value': 250.0, 'unit': 'ms'}");
	assert_json(at(file, "results.0.times.runtimes"), "[250.0]");
	assert_json(at(file, "results.0.reported"), "true");
	assert_json(at(file, "results.1.reported"), "false");
	assert_int_equal(integer_at(file, "results.0.correctness"), 1);
	assert_int_equal(integer_at(file, "results.5.correctness"), 0);
	assert_string_equal(string_at(file, "results.1.reason"), "no");
	assert_string_equal(string_at(file, "metadata.task"), "t");
	assert_json(at(file, "metadata.shape"), "{'n': 8}");
	assert_string_equal(string_at(file, "metadata.target"), workload->target->text);
	assert_null(json_object_get(at(file, "results.0"), "task"));
}

static void a_figure_is_no_time(STATE)
{
	add_outcomes(workload_of(external_task(SIX_VALUES ", 'goal': 'maximise'"), "", HERE),
		     "[{'config': {'X': -1}, 'figure': -2.5, 'reported': true}]");
	assert_json(at(t4(""), "results.0.measurements.0"),
		    "{'name': 'figure', 'value': -2.5, 'unit': ''}");
	assert_json(at(t4(""), "results.0.objectives"), "['figure']");
	assert_string_equal(string_at(csv(""), "0.figure"), "-2.5");
	assert_string_equal(string_at(csv(""), "0.X"), "-1");
	assert_string_equal(string_at(csv(""), "0.seconds"), "");
	assert_string_equal(string_at(csv(""), "0.reported"), "true");
}

static void several_series_are_told_apart_and_can_be_selected(STATE)
{
	const struct task *task = external_task(SIX_VALUES);
	const char *one = "[{'config': {'X': 2}, 'seconds': 1}]";

	add_outcomes(workload_of(task, "n=1", HERE), one);
	add_outcomes(workload_of(task, "n=2", HERE), one);
	add_outcomes(workload_of(task, "n=2", "llvm -model=b"), one);
	add_outcomes(workload_of(task, "n=3", HERE), "[]");
	add_outcomes(workload_of(external_task("'name': 'u', 'params': {'Y': [7]}"), "", HERE),
		     "[{'config': {'Y': 7}, 'seconds': 1}]");
	assert_json(at(t4(""), "metadata"), "{'timeunit': 'milliseconds'}");
	assert_contains(run_expecting(2, "autotune export --format t4 | autotune import -").err,
			"several workloads or machines");
	assert_json(at(t4("t n=2"), "results.1.shape"), "{'n': 2}");
	assert_contains(string_at(t4("t n=2 --target 'llvm -model=b'"), "metadata.target"),
			"-model=b");
	assert_int_equal(json_array_size(csv("")), 4);
	assert_contains(column(csv(""), "Y"), "7");
	assert_int_equal(strlen(column(csv(""), "Y")), strlen("7|||"));
	assert_string_equal(column(csv("t n=2"), "shape"), "n=2|n=2");
	assert_string_equal(column(csv("t --target '" HERE "'"), "X"), "2|2");
}

static void a_bad_selection_is_named_and_spoils_no_file(STATE)
{
	static const struct {
		const char *words, *message;
		int status;
	} cases[] = {
		{ "csv nothing", "no trials of a task 'nothing'", 3 },
		{ "csv t n=9", "t has no trials at n=9", 3 },
		{ "t4 --target cuda", "no trials for cuda", 3 },
		{ "t4 t q=1", "no dimension 'q'", 2 },
		{ "t4 t n", "'n' is not NAME=VALUE", 2 },
		{ "t4 t n=1 n=2", "n is given twice", 2 },
		{ "autotvm t", "only t4 and csv", 2 },
	};

	add_many_outcomes("n=1", 2);
	write_file("out", "kept");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *said =
			run_expecting(cases[i].status, "autotune export -o out --format %s",
				      cases[i].words)
				.err;

		assert_contains(said, cases[i].message);
	}
	assert_string_equal(read_file("out"), "kept");
}

static void no_text_in_a_csv_is_a_formula(STATE)
{
	static const char *const dangers[] = { "=1+1",	    "+1",	"-1",		"@SUM(A1)",
					       "\\tx",	    "\\rx",	"  =1",		" \\n-1",
					       "\\u00a0=1", "\\uff1d1", "=A1,\\\"b\\\"" };
	json_t *row;

	/* A log's knobs may have any name and value. */
	for (size_t i = 0; i < ARRAY_SIZE(dangers); i++) {
		const char *inert =
			format("'%s", string_at(parse(format("['%s']", dangers[i])), "0"));

		write_file("in.log",
			   quotes(format(
				   "{'input': ['llvm', '=op', [], {}], 'result': [[1], 0, 1, 1], "
				   "'config': {'entity': [['%s', 'ot', '%s']]}}\n",
				   dangers[i], dangers[i])));
		run_ok("autotune import in.log");
		row = json_array_get(csv(""), i);
		assert_string_equal(json_get_string(row, inert), inert);
		assert_string_equal(json_get_string(row, "task"), "'=op");
	}
}

static void a_csv_keeps_harmless_text_and_its_own_columns(STATE)
{
	json_t *rows;

	add_outcomes(
		workload_of(external_task("'params': {'status': ['a-b, \\\"c\\\"'], 'R': [-0.5]}"),
			    "", HERE),
		"[{'config': {'status': 'a-b, \\\"c\\\"', 'R': -0.5}, 'status': 'crash', 'reason': "
		"'=bad\\nits log'}]");
	rows = csv("");
	assert_string_equal(column(rows, "param.status"), "a-b, \"c\"");
	assert_string_equal(column(rows, "status"), "crash");
	assert_string_equal(column(rows, "R"), "-0.5");
	assert_string_equal(column(rows, "reason"), "'=bad");
}

static void a_logs_lines_are_rows_failures_too(STATE)
{
	json_t *rows;

	write_file(
		"in.log",
		format("%s%s%s", tvm_line("cuda", 1, 1, "0.5, 1.5"), tvm_line("cuda", 1, 2, "1e9"),
		       quotes("{'i': ['llvm', 'old', [], {}, [], {'e': [['tile', 'sp', [-1, 4]], "
			      "['big', 'ot', 99999999999999999999]]}], 'r': [[2], 0, 1, NaN], 'v': "
			      "0.1}\n")));
	run_ok("sed -i '2s/\\], 0, 1.5/], 7, 1.5/' in.log && autotune import in.log");
	rows = csv("");
	assert_string_equal(column(rows, "status"), "ok|timeout|ok");
	assert_string_equal(column(rows, "seconds"), "1.0||2.0");
	assert_string_equal(column(rows, "tile"), "||[-1,4]");
	assert_string_equal(column(rows, "big"), "||99999999999999999999");
	assert_string_equal(column(rows, "timestamp"),
			    "2020-09-13T12:26:40Z|2020-09-13T12:26:40Z|");
	assert_string_equal(column(csv("op"), "id"), "1|2");
	assert_string_equal(column(at(t4("--target llvm"), "results"), "task"), "old");
}

static void a_long_series_comes_whole_and_in_order(STATE)
{
	json_t *rows, *row;
	size_t i;

	add_many_outcomes("", 1100);
	add_many_outcomes("", 1100);
	rows = csv("");
	assert_int_equal(json_array_size(rows), 1100);
	json_array_foreach(rows, i, row)
		assert_string_equal(string_at(row, "X"), format("%zu", i));
}

static void a_tuned_task_goes_out_also_by_way_of_a_package(STATE)
{
	write_task("t",
		   "'params': {'X': [1, 2]}, 'default': {'X': 1}, 'args': [{'name': 'y', 'type': "
		   "'float32', 'size': 1, 'access': 'write'}]",
		   "#if X == 2\n#error no\n#endif\nvoid kernel(float *y) { *y = 1; }\n");
	run_ok("autotune tune t.json && autotune export --format package -o p.gz && autotune "
	       "import p.gz --store other");
	assert_string_equal(column(at(t4("t.json"), "results"), "invalidity"), "correct|compile");
	assert_string_equal(column(csv("t"), "origin"), "measured|measured");
	assert_string_equal(column(csv("t --store other"), "X"), "1");
	assert_string_equal(column(csv("t --store other"), "origin"), "imported");
}

static void a_row_has_its_place_in_the_playoff(STATE)
{
	add_many_outcomes("n=5", 3);
	add_places(workload_of(external_task("'params': {'X': [0, 1, 2]}"), "n=5", HERE),
		   "[{'config': {'X': 1}, 'seconds': 1}, {'config': {'X': 0}, 'seconds': 2}]");
	assert_string_equal(column(csv(""), "place"), "2|1|");
}

static void a_full_disk_fails_an_export_in_every_format(STATE)
{
	static const char *const names[] = { "csv", "t4", "autotvm", "package" };
	const struct cancel_token cancel = { .deadline = INFINITY };
	struct import import = { .max_bytes = UINT64_MAX, .cancel = &cancel };
	autoclose int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
	const struct export export = {
		.fd = full, .scratch_dir = ".", .cancel = &cancel, .name = "p", .version = "1"
	};
	const struct format *format;
	autostore *store = NULL;
	autojson *report = NULL;
	autoclose int log = -1;

	write_file("in.log", tvm_line("cuda", 1, 1, "1"));
	log = open("in.log", O_RDONLY | O_CLOEXEC);
	import.fd = log;
	assert_ok(store_open("own", &store, &test_error));
	assert_ok(formats_import(store, &import, &(struct recording_hints){ 0 }, 0, &report,
				 &test_error));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_ok(formats_find_export(names[i], &export, &format, &test_error));
		assert_int_equal(format->export(store, &export, &test_error), ERR_NO_SPACE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_empty_store_gives_empty_files),
		TEST(t4_has_milliseconds_and_the_kind_of_each_failure),
		TEST(a_figure_is_no_time),
		TEST(several_series_are_told_apart_and_can_be_selected),
		TEST(a_bad_selection_is_named_and_spoils_no_file),
		TEST(no_text_in_a_csv_is_a_formula),
		TEST(a_csv_keeps_harmless_text_and_its_own_columns),
		TEST(a_logs_lines_are_rows_failures_too),
		TEST(a_long_series_comes_whole_and_in_order),
		TEST(a_tuned_task_goes_out_also_by_way_of_a_package),
		TEST(a_row_has_its_place_in_the_playoff),
		TEST(a_full_disk_fails_an_export_in_every_format),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
