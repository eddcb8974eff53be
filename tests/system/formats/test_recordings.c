/* Kernel Tuner caches, T4 results and CLBlast's tuner output. */
#include <fcntl.h>

#include "formats/formats.h"
#include "tests/support/harness.h"

#define CACHE_HEAD                                                                          \
	"{'device_name': 'NVIDIA RTX A4000', 'kernel_name': 'blur', 'problem_size': 512,\n" \
	"'tune_params_keys': ['x', 'y'], 'objective': 'time', 'cache': {\n"
#define THREE_ENTRIES                                                              \
	"'4,1': {'x': 4, 'y': 1, 'time': 2.0, 'times': [1, 2, 3], 'GB/s': NaN},\n" \
	"'2,1': {'x': 2, 'y': 1, 'time': 'CompilationFailedConfig'},\n"            \
	"'2,2': {'x': 2, 'y': 2, 'time': 1.5},\n"

static void release(void *recording)
{
	recording_free(recording);
	free(recording);
}

/* NULL if it is refused. */
static struct recording *try_file(const char *path)
{
	struct recording *recording = keep_until_end(calloc(1, sizeof(*recording)), release);
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);

	return formats_read_recording(fd, &(struct recording_hints){ .file = path }, recording,
				      &test_error) < 0
		       ? NULL
		       : recording;
}

static struct recording *read_path(const char *path)
{
	struct recording *recording = try_file(path);

	expect(recording, "%s: %s", path, test_error.message);
	return recording;
}

static struct recording *read_text(const char *json)
{
	write_file("My run.json", quotes(json));
	return read_path("My run.json");
}

static const char *refusal_of(const char *json)
{
	write_file("bad.json", quotes(json));
	expect(!try_file("bad.json"), "it was read: %s", json);
	assert_int_equal(test_error.kind, ERR_INPUT);
	return test_error.message;
}

static const char *statuses(const struct recording *recording)
{
	return statuses_of(keep_json(json_pack("{s:O}", "trials", recording->trials)));
}

static void a_cache_gives_a_task_a_machine_and_trials(STATE)
{
	struct recording *cache =
		read_text("\xef\xbb\xbf" CACHE_HEAD THREE_ENTRIES
			  "'8,1': {'x': 8, 'y': 1, 'time': 'InvalidConfig'},\n"
			  "'4,2': {'x': 4, 'y': 2, '__error__': 'RuntimeFailedConfig'}}}");

	assert_string_equal(string_at(cache->task, "name"), "blur");
	assert_true(cache->has_name);
	assert_json(at(cache->task, "params"), "{'x': [2, 4], 'y': [1, 2]}");
	assert_json(at(cache->task, "shape"), "{'size_x': 512, 'size_y': 1, 'size_z': 1}");
	assert_string_equal(cache->target, "cuda -model=nvidia-rtx-a4000 -keys=cuda,gpu");
	assert_string_equal(statuses(cache), "ok compile ok launch");
	assert_json(at(cache->trials, "0.seconds"), "0.002");
	assert_int_equal(integer_at(cache->trials, "0.samples"), 3);
	assert_json(cache->problems, "[]");
}

static void a_cache_can_end_at_any_byte(STATE)
{
	const char *whole = quotes(CACHE_HEAD THREE_ENTRIES);
	size_t count = 0;

	for (int length = 0; whole[length]; length++) {
		bool is_between = length > 0 && strspn(whole + length, ",\n") > 0 &&
				  strchr("},", whole[length - 1]);
		struct recording *cut;

		count += length > 0 && whole[length - 1] == '}';
		is_between |= length > 0 && whole[length - 1] == '\n';
		write_file("cut.json", format("%.*s", length, whole));
		cut = try_file("cut.json");
		assert_int_equal(cut ? json_array_size(cut->trials) : 0, count);
		if (cut)
			assert_int_equal(json_array_size(cut->problems), !is_between);
	}
	assert_int_equal(count, 3);
}

static void gzip_changes_nothing_and_may_be_cut(STATE)
{
	struct recording *plain = read_text(CACHE_HEAD THREE_ENTRIES), *cut;

	run_ok("gzip -c 'My run.json' >whole.gz && head -c -14 whole.gz >cut.gz");
	assert_true(digest_equal(&plain->digest, &read_path("whole.gz")->digest));
	cut = read_path("cut.gz");
	assert_false(digest_equal(&plain->digest, &cut->digest));
	assert_string_equal(statuses(cut), "ok compile");
	assert_json(cut->problems, "[{'record': 3, 'message': 'it is cut short'}]");
}

static void a_name_that_is_not_utf8_is_blamed_and_not_the_memory(STATE)
{
	assert_contains(refusal_of("{'kernel_family': 'k', 'arg_\xe9': '8', "
				   "'results': [{'time': 1, 'parameters': {'A': 1}}]}"),
			"'\\xe9' is not a name that C allows");
}

static void a_damaged_entry_costs_only_itself(STATE)
{
	struct recording *cache = read_text(CACHE_HEAD "'9,9': {'x': 9, 'ti\n" THREE_ENTRIES
						       "'7,7': {'x': 7, 'time': 1}}}");

	assert_string_equal(statuses(cache), "ok compile ok");
	assert_int_equal(integer_at(cache->problems, "0.record"), 1);
	assert_json(at(cache->problems, "1"), "{'record': 5, 'message': 'it has no value for y'}");
}

/* Reads a file that has 3 MiB of other text between @head and @tail. */
static struct recording *read_padded(const char *head, const char *tail)
{
	return read_text(format("%s 'notes': '%*s', %s", head, 3 << 20, "", tail));
}

static void the_keys_that_tell_the_format_may_come_late(STATE)
{
	const char *t4 = "'results': [{'configuration': {'A': 1}, "
			 "'measurements': [{'name': 'time', 'value': 2}]}]}";
	struct recording *clblast = read_padded(
		"{'results': [{'time': 2, 'parameters': {'A': 1}}],", "'kernel_family': 'xdot'}");

	assert_string_equal(string_at(clblast->task, "name"), "xdot");
	assert_string_equal(statuses(clblast), "ok");
	assert_string_equal(statuses(read_padded("{", t4)), "ok");
	assert_string_equal(statuses(read_padded("{'kernel_name': 'k',", t4)), "ok");
	assert_string_equal(statuses(read_padded("{", "'cache': {" THREE_ENTRIES)),
			    "ok compile ok");
	assert_string_equal(
		statuses(read_padded("{'schema_version': '1.0.0',", "'cache': {" THREE_ENTRIES)),
		"ok compile ok");
}

static void an_old_cache_needs_no_header(STATE)
{
	struct recording *cache = read_text("{'device_name': '', 'cache': {"
					    "'1': {'x': 1, 'time': 3, 'GB/s': 7},"
					    "'2': {'x': 2, 'time': 1e20}}}");

	assert_string_equal(string_at(cache->task, "name"), "My_run");
	assert_false(cache->has_name);
	assert_json(at(cache->task, "params"), "{'x': [1, 2]}");
	assert_null(json_object_get(cache->task, "shape"));
	assert_contains(cache->target, "ext_dev -model=my-run ");
	assert_string_equal(statuses(cache), "ok launch");
}

static void values_may_be_of_any_kind(STATE)
{
	struct recording *cache = read_text(
		"{'kernel_name': 'scale<float, 2>', 'problem_size': [8, 'blocks'], 'tune_params': "
		"{'size_x': []}, 'cache': {'a': {'size_x': [1, 2], 'time': 1},"
		"'b': {'size_x': true, 'time': 1}, 'c': {'size_x': 0.5, 'time': 1},"
		"'d': {'size_x': '1', 'time': 1}, 'e': {'size_x': 1.0, 'time': 'Oops'},"
		"'f': {'size_x': 36893488147419103232, 'time': 1}, 'g': {'size_x': NaN, 'time': 1},"
		"'h': {'size_x': 'a\\nb', 'time': 1}}}");

	assert_string_equal(string_at(cache->task, "name"), "scale_float_2");
	assert_json(at(cache->task, "params.size_x"),
		    "[0.5, 1.0, '1', '36893488147419103232', '[1,2]']");
	assert_json(at(cache->task, "sizes"), "['problem_size_x', 'size_z']");
	assert_string_equal(statuses(cache), "ok launch ok ok ok");
	assert_int_equal(json_array_size(cache->problems), 2);
}

static const char *t4_result(int x, const char *invalidity, const char *value, const char *unit)
{
	return format("{'configuration': {'x': %d}, 'invalidity': '%s', 'measurements': "
		      "[{'name': 'time', 'value': %s, 'unit': '%s'}]}",
		      x, invalidity, value, unit);
}

static void t4_times_come_in_any_unit(STATE)
{
	static const struct {
		const char *of_file, *own;
		double seconds;
	} cases[] = {
		{ "miliseconds", "", 2e-3 }, { "milliseconds", "", 2e-3 },
		{ "", "ms", 2e-3 },	     { "Microseconds", "", 2e-6 },
		{ "ms", "\\u00b5s", 2e-6 },  { "Seconds", "", 2 },
		{ "Nanoseconds", "", 2e-9 }, { "", "", 2e-3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct recording *t4 = read_text(
			format("{'results': [%s], 'metadata': {'timeunit': '%s'}}",
			       t4_result(1, "correct", "2", cases[i].own), cases[i].of_file));

		expect(number_at(t4->trials, "0.seconds") == cases[i].seconds, "case %zu", i);
	}
	assert_contains(refusal_of("{'metadata': {'timeunit': 'cycles'}, 'results': []}"),
			"'cycles'");
}

static void t4_tells_its_failures_and_its_origin(STATE)
{
	struct recording *t4 = read_text(format(
		"{'metadata': {'task': 'blur', 'shape': {'n': 8, 'dtype': 'half'}, 'sizes': ['n'],"
		"'target': 'rocm -model=w7800'}, 'results': [{'configuration': {'y': 1}, 'times': "
		"{'runtimes': [1]}}, %s, %s, %s, %s, %s, %s]}",
		t4_result(1, "compile", "0", ""), t4_result(2, "runtime", "'x'", ""),
		t4_result(3, "correctness", "1", ""), t4_result(4, "constraints", "0", ""),
		t4_result(5, "timeout", "null", ""), t4_result(6, "correct", "1", "")));

	assert_string_equal(statuses(t4), "compile launch wrong timeout ok");
	assert_json(t4->problems, "[{'record': 1, 'message': 'it has no value for x'}]");
	assert_string_equal(string_at(t4->task, "name"), "blur");
	assert_json(at(t4->task, "shape"), "{'n': 8, 'dtype': 'half'}");
	assert_json(at(t4->task, "sizes"), "['n']");
	assert_contains(t4->target, "rocm -model=w7800 ");
}

static void ktt_quotes_its_numbers(STATE)
{
	struct recording *t4 = read_text(
		"{'metadata': {'autotuner': 'KTT', 'compute_api': 'OpenCL', 'device': 'Intel(R) "
		"Iris(R) Xe'}, 'results': [{'configuration': {'x': '16', 'way': 'up'}, 'times': "
		"{'runtimes': [1, 3]}}]}");

	assert_json(at(t4->trials, "0.config"), "{'x': 16, 'way': 'up'}");
	assert_json(at(t4->trials, "0.seconds"), "0.002");
	assert_contains(t4->target, "opencl -model=intel-iris-xe ");
}

static void what_is_no_recording_is_named(STATE)
{
	assert_contains(refusal_of(""), "empty");
	assert_contains(refusal_of("<html>"), "not a JSON object");
	assert_contains(refusal_of("{'name': 'saxpy'}"), "no Kernel Tuner cache");
	assert_contains(refusal_of(CACHE_HEAD "}}"), "no trials");
	assert_contains(refusal_of(CACHE_HEAD THREE_ENTRIES "}}\n{}"), "line 7: more follows");
	assert_contains(refusal_of("{'results': [\n{'a': oops}, {}]}"), "line 2: it is not valid");
	assert_contains(refusal_of("{'cache': {'1': {'a b': 1, 'time': 1}}}"), "'a b'");
}

static void a_failure_may_stand_in_place_of_the_objective(STATE)
{
	struct recording *cache = read_text(
		"{'objective': 'GB/s', 'tune_params_keys': ['x'], 'cache': {'1': {'x': 1, 'GB/s': "
		"'CompilationFailedConfig'}, '2': {'x': 2, 'GB/s': 9, 'time': 1}}}");

	assert_string_equal(statuses(cache), "compile ok");
}

static void a_record_cannot_take_all_memory(STATE)
{
	write_file("huge.json", "{\"results\": [[");
	run_ok("yes 0, | head -n 1100000 >> huge.json");
	assert_null(try_file("huge.json"));
	assert_int_equal(test_error.kind, ERR_TOO_LARGE);
}

static void a_real_cache_and_its_t4_form_agree(STATE)
{
	struct recording *cache = read_path(corpus_path("spaces/convolution/A100.json.gz"));
	struct recording *t4 = read_path(corpus_path("spaces/convolution-A100.t4.json.gz"));

	assert_int_equal(json_array_size(cache->trials), 4362);
	assert_json(cache->problems, "[]");
	assert_true(json_equal(cache->trials, t4->trials));
	assert_true(digest_equal(&cache->digest, &t4->digest));
	assert_string_equal(string_at(t4->task, "name"), "convolution-A100");
}

static const char *t4_of(const char *objective, const char *unit)
{
	return format("{'results': [{'configuration': {'x': 0}, 'invalidity': 'compile', "
		      "'objectives': ['time']}, {'configuration': {'x': 1}, 'times': {'runtimes': "
		      "[7]}, 'objectives': ['%s'], 'measurements': [{'name': 'time', 'value': 7}, "
		      "{'name': '%s', 'value': 250, 'unit': '%s'}]}]}",
		      objective, objective, unit);
}

static void t4_ranks_by_its_objective_in_that_ones_unit(STATE)
{
	struct recording *ktt = read_text(
		"{'results': [{'configuration': {'x': 1}, 'times': {'runtimes': [250]}, "
		"'objectives': ['TotalDuration'], 'measurements': [{'name': 'TotalDuration', "
		"'value': 250, 'unit': 'Microseconds'}]}]}");

	assert_json(at(ktt->trials, "0.seconds"), "0.00025");
	assert_null(ktt->objective);
	assert_json(at(read_text(t4_of("TotalDuration", "us"))->trials, "1.seconds"), "0.00025");
	assert_json(at(read_text(t4_of("wait", "ns"))->trials, "1.seconds"), "2.5e-7");
}

static void an_objective_that_is_no_time_has_a_direction(STATE)
{
	static const char *const cases[][3] = {
		{ "GFLOP/s", "", "maximise" },	       { "GFLOPS/W", "", "maximise" },
		{ "speed", "GB/s", "maximise" },       { "nvml_energy", "", "minimise" },
		{ "used", "millijoules", "minimise" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct recording *t4 = read_text(t4_of(cases[i][0], cases[i][1]));

		assert_string_equal(string_at(t4->task, "goal"), cases[i][2]);
		assert_json(at(t4->trials, "1.figure"), "250.0");
	}
	assert_contains(refusal_of(t4_of("score", "")), "its objective is 'score'");
	assert_contains(refusal_of(t4_of("frames_per_time", "")), "'frames_per_time'");
	assert_contains(refusal_of(t4_of("inverse_time", "")), "'inverse_time'");
	assert_contains(refusal_of(t4_of("energy_efficiency", "")), "'energy_efficiency'");
	assert_contains(refusal_of("{'objective': 'mine', 'cache': {'1': {'x': 1, 'time': 1}}}"),
			"'mine'");
}

static void other_tuners_own_files_are_named(STATE)
{
	static const char *const cases[][2] = {
		{ "{\n'Metadata': {'KttVersion': '2.2.0'},\n'Results': [{'Configuration': []}]}",
		  "KTT's own JSON" },
		{ "<?xml version='1.0'?>\n<TuningOutput><Metadata KttVersion='2.2.0'/>",
		  "KTT's own XML" },
		{ "{'device': 'A', 'results': [{'kernel': 'k', 'time': 1, 'parameters': {'X': "
		  "1}}]}",
		  "CLTune's JSON" },
		{ "{'ConfigurationSpace': {}}", "a T1 task file" },
		{ "BZh91AY&SY", "bzip2" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_file("in", quotes(cases[i][0]));
		assert_contains(run_expecting(2, "autotune import in").err, cases[i][1]);
		assert_contains(run_expecting(2, "autotune import in --name k").err, cases[i][1]);
		assert_contains(run_expecting(2, "gzip <in | autotune replay -").err, cases[i][1]);
	}
}

static void a_config_that_was_ever_wrong_is_wrong(STATE)
{
	struct recording *t4 = read_text(format(
		"{'results': [%s, %s, {'configuration': {'x': 2}, 'correctness': '0', 'times': "
		"{'runtimes': [1]}}, %s, %s]}",
		t4_result(1, "correctness", "1", ""), t4_result(1, "correct", "1", ""),
		t4_result(3, " Correct ", "'1.5'", ""), t4_result(4, "correct", "'1,5'", "")));

	assert_string_equal(statuses(t4), "wrong wrong ok");
	assert_contains(string_at(t4->problems, "0.message"), "\"1,5\" is no time");
}

/* As a new format would: a config and its time for each record. */
static int read_toy(int fd, struct recording_builder *builder)
{
	static const struct {
		const char *config;
		double seconds;
	} records[] = {
		{ "{'A': 1, 'B': 2}", 0.5 }, { "{'B': 2, 'A': 1}", 0.25 },
		{ "{'A': 2, 'B': 1}", 1 },   { "{'A': 3}", 1 },
		{ "{'A': [1], 'B': 2}", 1 }, { "{'A': 4, 'B': 2}", 0 },
	};

	(void)fd;
	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		assert_ok(recording_add(builder, i + 1, parse(records[i].config),
					&(struct outcome){ .seconds = records[i].seconds }));
	return 0;
}

static void a_format_need_only_add_its_records(STATE)
{
	struct recording_hints hints = { .file = "toy.json" };
	autorecording toy = { 0 };

	assert_ok(recording_build(read_toy, -1, &hints, &toy, &test_error));
	assert_json(at(toy.task, "params"), "{'A': [1, 2], 'B': [1, 2]}");
	assert_contains(toy.target, "-model=toy");
	assert_int_equal(json_array_size(toy.trials), 2);
	assert_json(at(toy.trials, "0.seconds"), "0.25");
	assert_contains(string_at(toy.problems, "0.message"), "other parameters");
	assert_contains(string_at(toy.problems, "1.message"), "no number or string");
	assert_contains(string_at(toy.problems, "2.message"), "no time above zero");
	hints.goal = "maximise";
	assert_int_equal(recording_build(read_toy, -1, &hints, &toy, &test_error), ERR_INPUT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_format_need_only_add_its_records),
		TEST(a_cache_gives_a_task_a_machine_and_trials),
		TEST(a_cache_can_end_at_any_byte),
		TEST(gzip_changes_nothing_and_may_be_cut),
		TEST(a_name_that_is_not_utf8_is_blamed_and_not_the_memory),
		TEST(a_damaged_entry_costs_only_itself),
		TEST(the_keys_that_tell_the_format_may_come_late),
		TEST(an_old_cache_needs_no_header),
		TEST(values_may_be_of_any_kind),
		TEST(t4_times_come_in_any_unit),
		TEST(t4_tells_its_failures_and_its_origin),
		TEST(ktt_quotes_its_numbers),
		TEST(what_is_no_recording_is_named),
		TEST(a_failure_may_stand_in_place_of_the_objective),
		TEST(a_record_cannot_take_all_memory),
		TEST(a_real_cache_and_its_t4_form_agree),
		TEST(t4_ranks_by_its_objective_in_that_ones_unit),
		TEST(an_objective_that_is_no_time_has_a_direction),
		TEST(other_tuners_own_files_are_named),
		TEST(a_config_that_was_ever_wrong_is_wrong),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
