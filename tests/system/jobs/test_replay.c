/* replay: the search and the store, against a recording. */
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "tests/support/harness.h"

/* A from 1 to 9 and B from 1 to 4, less those with A = B. It takes A + B ms, and B = 4 fails. */
#define CONFIG_COUNT 32

static void write_cache(const char *path, const char *device, double scale)
{
	const char *entries = "";

	for (int a = 1; a <= 9; a++)
		for (int b = 1; b <= 4; b++)
			if (a != b)
				entries = format("%s%s'%d,%d': {'A': %d, 'B': %d, 'time': %s}",
						 entries, *entries ? ", " : "", a, b, a, b,
						 b == 4 ? "'CompilationFailedConfig'"
							: format("%g", scale * (a + b)));
	write_file(path,
		   quotes(format("{'device_name': '%s', 'kernel_name': 'k', 'problem_size': "
				 "[64], 'tune_params_keys': ['A', 'B'], 'tune_params': {'A': "
				 "[1, 2, 3, 4, 5, 6, 7, 8, 9], 'B': [1, 2, 3, 4]}, 'objective': "
				 "'time', 'cache': {%s}}",
				 device, entries)));
}

static json_t *replay(const char *words)
{
	return run_ok("autotune replay --json %s", words).json;
}

static const char *configs_of(const json_t *job)
{
	const char *configs = "";
	json_t *trial;
	size_t i;

	json_array_foreach(at(job, "trials"), i, trial)
		configs = format("%s%s", configs, dump(at(trial, "config")));
	return configs;
}

static void assert_best_is_its_own_fastest(const json_t *job)
{
	double least = 1e9;
	json_t *trial;
	size_t i;

	json_array_foreach(at(job, "trials"), i, trial)
		if (streq(string_at(trial, "status"), "ok"))
			least = MIN(least, number_at(trial, "seconds"));
	assert_true(number_at(job, "best.seconds") == least);
	assert_string_equal(string_at(job, "best.origin.target"), string_at(job, "setup.target"));
}

static void each_recorded_config_is_tried_once_as_it_was_recorded(STATE)
{
	json_t *seen = keep_json(json_object()), *trial;
	struct ran ran;
	size_t i;

	write_cache("a.json", "GPU", 1);
	ran = run_ok("autotune replay a.json --trials 1000 --json");
	assert_string_equal(string_at(ran.json, "state"), "done");
	json_array_foreach(at(ran.json, "trials"), i, trial) {
		int64_t a = integer_at(trial, "config.A"), b = integer_at(trial, "config.B");

		assert_int_not_equal(a, b);
		assert_string_equal(string_at(trial, "status"), b == 4 ? "compile" : "ok");
		if (b != 4)
			assert_float_equal(1000 * number_at(trial, "seconds"), a + b, 1e-6);
		json_object_set(seen, dump(at(trial, "config")), trial);
	}
	assert_int_equal(i, CONFIG_COUNT);
	assert_int_equal(json_object_size(seen), CONFIG_COUNT);
	assert_best_is_its_own_fastest(ran.json);
	assert_json(at(ran.json, "best.reported"), "true");
	assert_string_equal(string_at(ran.json, "best.origin.method"), "recorded");
	assert_contains(ran.err, "32/32 trials, 8 failed, best 3 ms (");
}

static void the_seed_decides_the_trials(STATE)
{
	json_t *job;

	write_cache("a.json", "GPU", 1);
	job = replay("a.json --trials 20 --seed 1");
	assert_int_equal(json_array_size(at(job, "trials")), 20);
	assert_string_equal(configs_of(job), configs_of(replay("- --trials 20 --seed 1 <a.json")));
	assert_string_not_equal(configs_of(job), configs_of(replay("a.json --trials 20 --seed 2")));
}

static void the_store_is_thrown_away_unless_one_is_named(STATE)
{
	write_cache("a.json", "GPU", 1);
	write_file("bad.json", "{}");
	run_ok("mkdir tmp");
	run_ok("TMPDIR=tmp autotune replay a.json");
	run_ok("TMPDIR=tmp AUTOTUNE_SOCKET=none autotune replay a.json");
	assert_contains(run_expecting(2, "TMPDIR=tmp autotune replay bad.json").err, "bad.json: ");
	assert_string_equal(run_ok("ls -A tmp").out, "");
	assert_int_equal(access("store", F_OK), -1);

	start_daemon("--devices none");
	replay("a.json --socket socket --trials 30");
	assert_int_equal(integer_at(replay("a.json --store store"), "tried"), CONFIG_COUNT - 30);
	assert_true(
		number_at(run_ok("autotune get k --target '%s' --json",
				 string_at(http("GET", "/v1/jobs/1", NULL).json, "setup.target"))
				  .json,
			  "seconds") == 0.003);
}

static void an_interrupt_leaves_no_store_behind(STATE)
{
	pid_t writer, client;

	write_cache("a.json", "GPU", 1);
	run_ok("mkdir tmp; mkfifo pipe");
	writer = start("sh -c 'cat a.json; exec sleep 600' >pipe");
	client = start("env TMPDIR=tmp autotune replay pipe >out 2>&1");
	for (double start = clock_now(); run("ls tmp/*/data.mdb").status != 0; clock_sleep(0.01))
		expect(clock_now() - start < 60, "no store was made: %s", read_file("out"));
	kill(client, SIGINT);
	finish(writer, SIGTERM);
	assert_int_equal(WEXITSTATUS(finish(client, 0)), 1);
	assert_string_equal(run_ok("ls -A tmp").out, "");
}

static void each_recording_is_its_own_machine(STATE)
{
	static const char *const devices[] = { "GPU", "" };

	for (size_t i = 0; i < ARRAY_SIZE(devices); i++) {
		for (int scale = 1; scale <= 2; scale++) {
			json_t *job;

			write_cache("a.json", devices[i], scale);
			job = replay(format("a.json --store store%zu", i));
			assert_int_equal(integer_at(job, "tried"), CONFIG_COUNT);
			assert_best_is_its_own_fastest(job);
		}
	}
}

/* As that of an exported replay does. */
static void a_target_may_name_a_recording_already(STATE)
{
	write_cache("a.json", "GPU", 1);
	assert_string_equal(
		string_at(replay("a.json --target 'cuda -recording=old'"), "setup.target"),
		string_at(replay("a.json --target cuda"), "setup.target"));
}

static void an_unnamed_recording_joins_the_task_with_its_parameters(STATE)
{
	json_t *job;

	write_cache("a.json", "GPU", 1);
	write_file("b.json",
		   quotes("{'results': [{'configuration': {'B': 1, 'A': 7}, 'invalidity': "
			  "'correct', 'measurements': [{'name': 'time', 'value': 2, "
			  "'unit': 'ms'}]}, {'invalidity': 'correct'}]}"));
	assert_string_equal(string_at(replay("b.json"), "task"), "b");
	job = replay("a.json --store store");
	assert_json(at(replay("b.json --store store"), "shape"), dump(at(job, "shape")));
	assert_string_equal(string_at(replay("b.json --store store"), "task"), "k");
	assert_true(number_at(run_ok("autotune get k --target '%s' --json",
				     string_at(job, "setup.target"))
				      .json,
			      "seconds") == number_at(job, "best.seconds"));
	job = replay("b.json --store store --name mine");
	assert_string_equal(string_at(job, "task"), "mine");
	assert_contains(string_at(job, "warning"), "the first is number 2");
}

static void bad_input_is_named(STATE)
{
	static const char *const cases[][2] = {
		{ "none.json", "cannot read none.json" },
		{ ".", "Is a directory" },
		{ "a.json --trials 0", "at least 1" },
		{ "a.json --seed x", "not 'x'" },
		{ "a.json --strategy luck", "unknown strategy" },
	};

	write_cache("a.json", "GPU", 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(run_expecting(2, "autotune replay %s", cases[i][0]).err,
				cases[i][1]);
}

static void real_recordings_of_both_formats_share_a_task(STATE)
{
	const char *t4 = format("'%s' --trials 30 --seed 1",
				corpus_path("spaces/convolution-A100.t4.json.gz"));
	json_t *alone = replay(t4), *taught;

	assert_best_is_its_own_fastest(alone);
	assert_best_is_its_own_fastest(
		replay(format("'%s' --trials 60 --seed 1 --store store",
			      corpus_path("spaces/convolution/A4000.json.gz"))));
	taught = replay(format("%s --store store", t4));
	assert_string_equal(string_at(taught, "task"),
			    string_at(run_ok("autotune jobs 1 --json").json, "task"));
	assert_int_equal(integer_at(taught, "tried"), 30);
	assert_best_is_its_own_fastest(taught);
}

static void it_is_named_as_an_import_is_and_says_if_it_is_not_served(STATE)
{
	write_task("k",
		   "'params': {'A': [1, 2]}, 'args': [{'name': 'y', 'type': 'float32', 'size': 1, "
		   "'access': 'write'}]",
		   "void kernel(float *y) { *y = 1; }");
	write_cache("a.json", "GPU", 1);
	run_ok("autotune tune k.json --trials 1 --store s");
	assert_string_equal(string_at(replay("a.json --store s --target llvm"), "task"),
			    "k-recorded");
	run_ok("sed -e s/B/C/g a.json >b.json");
	assert_contains(string_at(replay("b.json --store s --target llvm"), "warning"),
			"other parameters");
}

static void a_replay_and_an_import_of_one_machine_are_exported_apart(STATE)
{
	const char *export = "autotune export --format t4 --store s --target '%s'", *target;

	write_cache("a.json", "NVIDIA A", 1);
	target = string_at(replay("a.json --store s --trials 3"), "setup.target");
	run_ok("autotune import a.json --store s");
	assert_int_equal(json_array_size(at(run_ok(export, target).json, "results")), 3);
	assert_int_equal(
		json_array_size(at(run_ok(export, "cuda -recording=none").json, "results")),
		CONFIG_COUNT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_recorded_config_is_tried_once_as_it_was_recorded),
		TEST(the_seed_decides_the_trials),
		TEST(the_store_is_thrown_away_unless_one_is_named),
		TEST(an_interrupt_leaves_no_store_behind),
		TEST(each_recording_is_its_own_machine),
		TEST(a_target_may_name_a_recording_already),
		TEST(an_unnamed_recording_joins_the_task_with_its_parameters),
		TEST(bad_input_is_named),
		TEST(real_recordings_of_both_formats_share_a_task),
		TEST(it_is_named_as_an_import_is_and_says_if_it_is_not_served),
		TEST(a_replay_and_an_import_of_one_machine_are_exported_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
