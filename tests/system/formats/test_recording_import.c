/* Recordings in the store: imported, served, joined and packed. */
#include <math.h>
#include <signal.h>
#include <stdio.h>

#include "store/db/table.h"
#include "store/records/series_view.h"
#include "store/records/tasks.h"
#include "store/store.h"
#include "task/load/load.h"
#include "tests/support/records.h"

#define A4000 "--target 'cuda -model=nvidia-rtx-a4000'"
#define OWN_TASK "{'name': 'blur', 'backend': 'external', 'params': {'x': '[1, 2, 3]'}, "

/* @times are those of x=1, x=2 and so on, between spaces. The cache is left open. */
static void write_cache(const char *path, const char *kernel, const char *size, const char *times)
{
	char *text = format("{'device_name': 'NVIDIA RTX A4000', 'kernel_name': '%s', "
			    "'problem_size': %s, 'tune_params_keys': ['x'], 'cache': {\n",
			    kernel, size);
	char *rest = format("%s", times);

	for (int x = 1; rest; x++)
		text = format("%s'%d': {'x': %d, 'time': %s},\n", text, x, x, strsep(&rest, " "));
	write_file(path, quotes(text));
}

static json_t *import_times(const char *times)
{
	write_cache("in.json", "blur", "512", times);
	return at(run_ok("autotune import in.json --json").json, "files.0");
}

static int64_t best_x(const char *words)
{
	return integer_at(run_ok("autotune get blur " A4000 " --json %s", words).json, "config.x");
}

/* Runs the command that an import printed last. */
static json_t *follow(struct ran imported)
{
	const char *command = strstr(imported.out, "autotune get");

	expect(command, "no command is in: %s", imported.out);
	return run_ok("%.*s --json", (int)strcspn(command, "\n"), command).json;
}

struct census {
	struct txn *txn;
	size_t series, trials, failures;
};

static int count_trial(const struct stored_trial *trial, void *context)
{
	struct census *census = context;

	assert_true(trial->outcome.reported);
	census->trials++;
	census->failures += trial->outcome.status != TRIAL_OK;
	return 0;
}

static int count_series(const struct series_view *series, void *context)
{
	struct census *census = context;

	census->series++;
	return series_view_each_trial(census->txn, series, count_trial, census);
}

/* What the live series hold, and how many rows the table of trials has. */
static const char *take_census(void)
{
	autotxn txn = { 0 };
	struct census census = { .txn = &txn };
	MDB_stat table;

	assert_ok(store_read(test_store(), &txn, &test_error));
	assert_ok(series_view_each(&txn, NULL, count_series, &census));
	assert_int_equal(mdb_stat(txn.mdb, txn.store->tables[TABLE_TRIALS], &table), 0);
	return format("%zu series, %zu trials, %zu failed, %zu rows", census.series, census.trials,
		      census.failures, table.ms_entries);
}

static int put_task(struct txn *txn, void *task)
{
	return tasks_put(txn, task, 1234, true);
}

static int try_to_store(const char *definition)
{
	autotask *task = NULL;

	assert_ok(task_parse(parse(definition), &task, &test_error));
	return store_write(test_store(), put_task, task, &test_error);
}

static void the_printed_command_serves_the_best(STATE)
{
	json_t *answer;

	write_cache("it's.json", "blur", "[64, 32]", "3 1.5 'RuntimeFailedConfig' 2");
	answer = follow(run_ok("autotune import \"it's.json\" --store 'my store'"));
	assert_json(at(answer, "config"), "{'x': 2}");
	assert_json(at(answer, "seconds"), "0.0015");
	assert_json(at(answer, "stale"), "[]");
	assert_true(json_is_true(at(answer, "reported")));
	assert_string_equal(string_at(answer, "match"), "model");

	answer = follow(run_ok("autotune import - --name mine --target rocm < \"it's.json\""));
	assert_contains(string_at(answer, "origin.target"), "rocm");
	assert_int_equal(
		integer_at(run_ok("autotune get mine size_x=100 --target rocm --json").json,
			   "config.x"),
		2);
}

static void only_a_real_time_can_win(STATE)
{
	const char *result = "{'kernel': 'Xaxpy', 'time': %s, 'parameters': {'WGS': %d}}";
	struct ran ran;

	write_file("in.json",
		   quotes(format(
			   "{'kernel_family': 'xaxpy', 'precision': '32', 'arg_n': '4096', "
			   "'arg_alpha': '2.00', 'device': 'Tahiti', 'results': [%s, %s, %s, %s]}",
			   format(result, "0.000", 1), format(result, "-1.000", 2),
			   format(result, "-nan", 3), format(result, "1.200", 4))));
	assert_contains(run_expecting(2, "autotune import in.json --strict").err,
			"in.json: record 1: it succeeded, but 0.000 is no time");
	assert_string_equal(take_census(), "0 series, 0 trials, 0 failed, 0 rows");
	ran = run_ok("autotune import in.json");
	assert_contains(ran.out, "1 imported, 0 already there, 3 bad");
	assert_contains(ran.out, "get Xaxpy precision=32 n=4096 --target 'opencl -model=tahiti'");
	assert_contains(ran.err, "record 3: it succeeded, but -nan is no time");
	assert_json(at(follow(ran), "config"), "{'WGS': 4}");
}

static void a_longer_copy_joins_the_same_series(STATE)
{
	import_times("3 'CompilationFailedConfig' 2");
	assert_int_equal(integer_at(import_times("3 'CompilationFailedConfig'"), "imported"), 0);
	assert_int_equal(best_x(""), 3);
	assert_int_equal(integer_at(import_times("3 'CompilationFailedConfig' 2 1"), "imported"),
			 1);
	assert_int_equal(best_x(""), 4);
	assert_string_equal(take_census(), "1 series, 4 trials, 1 failed, 4 rows");
}

static void a_new_outcome_replaces_the_old_and_is_not_undone(STATE)
{
	import_times("1 2");
	import_times("'RuntimeFailedConfig'");
	assert_int_equal(best_x(""), 2);
	assert_int_equal(integer_at(import_times("1 2"), "duplicates"), 2);
	assert_int_equal(best_x(""), 2);
}

static void each_size_has_its_own_answer(STATE)
{
	import_times("1 2");
	write_cache("large.json", "blur", "[8192, 1]", "3 2 1");
	assert_int_equal(integer_at(follow(run_ok("autotune import large.json")), "config.x"), 3);
	assert_int_equal(best_x("size_x=600"), 1);
}

static void a_name_that_has_source_is_not_taken(STATE)
{
	struct ran ran;

	write_cache("in.json", "gemm", "8", "2 1");
	ran = run_ok("autotune import in.json");
	assert_contains(ran.out, "autotune get gemm-recorded ");
	assert_int_equal(integer_at(follow(ran), "config.x"), 2);

	assert_ok(try_to_store(dump(definition_of("'params': {'y': [1]}"))));
	ran = run_ok("autotune import in.json --name t --target llvm");
	assert_contains(ran.out, "autotune get t-recorded ");
	assert_int_equal(integer_at(follow(ran), "config.x"), 2);
}

static void a_users_own_task_stays_as_it_is(STATE)
{
	struct ran ran;

	assert_ok(try_to_store(OWN_TASK "'shape': {'n': 7}, 'version': '2', "
					"'constraints': ['x != 3'], 'default': {'x': 1}}"));
	write_cache("in.json", "blur", "null", "4 3 2 1");
	ran = run_ok("autotune import in.json");
	assert_contains(ran.err, "does not allow 2 of its successes");
	assert_json(at(follow(ran), "stale"), "[]");
	assert_int_equal(best_x("n=7"), 2);
	assert_int_equal(best_x("n=8"), 1);
}

static void a_file_that_does_not_fit_the_stored_task_is_refused(STATE)
{
	assert_ok(try_to_store(OWN_TASK "'shape': {'n': 7}}"));
	write_cache("in.json", "blur", "8", "1");
	assert_contains(run_expecting(2, "autotune import in.json").err,
			"size_z, but the stored task blur has n; import it under another --name");
	assert_contains(run_expecting(2, "sed s/x/y/g in.json | autotune import -").err,
			"its parameters are y, but the stored task blur has x");
	assert_ok(try_to_store(OWN_TASK "'goal': 'maximise'}"));
	assert_contains(run_expecting(2, "autotune import in.json").err, "not tuned for time");
	assert_contains(run_expecting(2, "autotune import in.json --name 'a b'").err,
			"name: 'a b'");
	assert_contains(run_expecting(2, "autotune packages install in.json").err, "not a package");
	assert_contains(run_expecting(2, "echo | autotune import - --name a").err, "only for");
	assert_string_equal(take_census(), "0 series, 0 trials, 0 failed, 0 rows");
}

static void write_large_cache(const char *path, int count)
{
	FILE *file = fopen(path, "we");

	expect(file, "cannot write %s", path);
	fputs(quotes("{'kernel_name': 'blur', 'cache': {"), file);
	for (int i = 0; i < count; i++)
		fprintf(file, "\"\": {\"x\": %d, \"y\": %d, \"time\": %d},\n", i / 100, i % 100,
			1000000 - i);
	assert_int_equal(fclose(file), 0);
}

static void an_import_that_is_killed_leaves_the_earlier_one(STATE)
{
	pid_t daemon = start_daemon("--devices none"), client;

	write_large_cache("short.json", 6000);
	write_large_cache("long.json", 100000);
	run_ok("autotune import short.json " A4000);
	client = start("autotune import long.json " A4000 " 2> err");
	run_ok("timeout 120 sh -c 'until find store/data.mdb -size +12M | grep .; do sleep 0.01; "
	       "done'");
	finish(daemon, SIGKILL);
	assert_int_not_equal(finish(client, 0), 0);

	start_daemon("--devices none");
	assert_int_equal(best_x(""), 59);
	write_large_cache("long.json", 6100);
	assert_contains(run_ok("autotune import long.json " A4000).out,
			"100 imported, 6000 already");
	assert_int_equal(best_x(""), 60);
	assert_string_equal(take_census(), "1 series, 6100 trials, 0 failed, 6100 rows");
}

static void a_package_of_recordings_needs_no_task_file(STATE)
{
	json_t *answer;

	write_cache("in.json", "blur", "512", "3 1 2");
	run_ok("autotune import in.json --store maker");
	run_ok("autotune pack www --name team --key key --new-key --store maker");
	run_ok("autotune packages install www/*.jsonl.gz");
	answer = run_ok("autotune get blur size_x=600 " A4000 " --json").json;
	assert_json(at(answer, "config"), "{'x': 2}");
	assert_json(at(answer, "stale"), "[]");
	assert_true(json_is_true(at(answer, "reported")));
	assert_string_equal(string_at(answer, "origin.package"), "team");
	assert_ok(try_to_store(OWN_TASK "'default': {'x': 1}}"));
}

static int add_figures(struct txn *txn, void *context)
{
	const struct workload *workload = context;
	const struct setup setup = { workload->target->text,	 "", "", "reported", CACHE_WARM,
				     workload->task->source_hash };
	struct series series;

	assert_ok(series_open(txn, workload, &setup, &series));
	for (uint16_t i = 0; i < 3; i++) {
		struct trial trial = {
			.config.picks = { i },
			.outcome = { .reported = true, .has_figure = true, .figure = i - 1 }
		};

		trial.score = outcome_absolute_score(&trial.outcome, GOAL_MAXIMISE);
		assert_ok(series_add_trial(txn, &series, &trial, 1, NOT_LISTED));
	}
	return 0;
}

static void a_package_carries_figures(STATE)
{
	autotask *task = NULL;
	json_t *answer;

	assert_ok(task_parse(
		parse(OWN_TASK "'goal': 'maximise', 'shape': {'a': 4, 'b': 4}, 'sizes': ['b']}"),
		&task, &test_error));
	assert_ok(
		store_write(test_store(), add_figures, workload_of(task, "", "cuda"), &test_error));
	run_ok("autotune pack www --name team --key key --new-key");
	run_ok("autotune packages install www/*.jsonl.gz --store other");
	answer = run_ok("autotune get blur b=5 --target cuda --json --store other").json;
	assert_json(at(answer, "config"), "{'x': 3}");
	assert_true(json_is_null(at(answer, "seconds")) && number_at(answer, "figure") == 1);
	assert_json(at(answer, "stale"), "[]");
	run_expecting(3, "autotune get blur a=5 --target cuda --store other");
}

static void a_task_of_another_hash_is_rebuilt_with_its_goal(STATE)
{
	struct stored_task stored;
	autotask *task = NULL;
	autotxn txn = { 0 };
	json_t *answer;

	assert_ok(task_parse(parse(OWN_TASK "'goal': 'maximise', 'version': '2'}"), &task,
			     &test_error));
	assert_ok(
		store_write(test_store(), add_figures, workload_of(task, "", "cuda"), &test_error));
	run_ok("autotune export --format package --name team --version 1 -o team.gz");
	run_ok("autotune packages install team.gz");
	answer = run_ok("autotune get blur --target cuda --json").json;
	assert_json(at(answer, "config"), "{'x': 3}");
	assert_json(at(answer, "stale"), "['source']");
	assert_ok(store_read(test_store(), &txn, &test_error));
	assert_int_equal(tasks_get(&txn, "blur", EXTERNAL_BACKEND, &stored), 1);
	assert_contains(stored.definition, "maximise");
}

static void an_export_comes_back_as_it_was(STATE)
{
	write_cache("in.json", "blur", "512", "0.7 'CompilationFailedConfig' 0.3");
	run_ok("autotune import in.json --store maker");
	run_ok("autotune export --format t4 blur -o out.json --store maker");
	assert_contains(run_ok("autotune import out.json --store maker").out,
			" 0 imported, 3 already");
	run_ok("autotune import out.json");
	assert_int_equal(best_x("size_x=600 --require model"), 3);
	assert_string_equal(take_census(), "1 series, 3 trials, 1 failed, 3 rows");
}

static void real_caches_answer_for_their_own_machines(STATE)
{
	const char *dir = corpus_path("spaces/convolution");
	struct ran amd = run_ok("autotune import %s/W7800.json.gz", dir);
	struct ran unnamed = run_ok("autotune import %s/MI250X.json.gz", dir);

	assert_contains(amd.out, "4362 imported, 0 already there, 0 bad");
	assert_contains(amd.out, "'rocm -model=amd-radeon-pro-w7800'");
	assert_contains(unnamed.out, "'rocm -model=mi250x'");
	assert_true(fabs(number_at(follow(amd), "seconds") - 8.161422e-04) < 1e-9);
	assert_true(fabs(number_at(follow(unnamed), "seconds") - 6.587962e-04) < 1e-9);
	assert_string_equal(take_census(), "2 series, 8724 trials, 116 failed, 8724 rows");
}

/* The fastest is x=1, and the figures are those of x=1, x=2 and x=3. */
static void write_scores(const char *objective, double first, double second, double third)
{
	const double figures[] = { first, second, third };
	const char *text = format("{'device_name': 'NVIDIA RTX A4000', 'kernel_name': 'blur', "
				  "'objective': '%s', 'cache': {\n",
				  objective);

	for (int x = 1; x <= 3; x++)
		text = format("%s'%d': {'x': %d, 'time': %d, '%s': %g},\n", text, x, x, x,
			      objective, figures[x - 1]);
	write_file("in.json", quotes(text));
}

static void a_score_ranks_in_its_own_direction(STATE)
{
	json_t *answer;

	write_scores("GFLOP/s", 5, 9, 2);
	answer = follow(run_ok("autotune import in.json"));
	assert_true(integer_at(answer, "config.x") == 2 && number_at(answer, "figure") == 9);
	assert_int_equal(integer_at(run_ok("autotune replay in.json --json").json, "best.config.x"),
			 2);
	assert_contains(run_ok("autotune import in.json").out, " 0 imported, 3 already");
	run_ok("autotune export --format t4 blur | autotune import - --store other");
	assert_int_equal(best_x("--store other"), 2);
	write_scores("GB/s", 5, 9, 20);
	assert_contains(run_expecting(2, "autotune import in.json").err, "not tuned for GB/s");
	write_scores("energy", 5, 9, 2);
	run_ok("autotune import in.json --store third");
	assert_int_equal(best_x("--store third"), 3);
}

static void an_unknown_objective_needs_its_direction(STATE)
{
	write_scores("score", 5, 9, 2);
	assert_contains(run_expecting(2, "autotune import in.json").err, "'score'");
	assert_contains(run_ok("autotune import in.json --minimise").out,
			"ranked by score; less is better");
	assert_int_equal(best_x(""), 3);
	write_scores("score", 1, 9, 2);
	run_ok("autotune import in.json --minimise");
	assert_int_equal(best_x(""), 1);
	assert_int_equal(integer_at(run_ok("autotune replay in.json --maximise --json").json,
				    "best.config.x"),
			 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_printed_command_serves_the_best),
		TEST(only_a_real_time_can_win),
		TEST(a_longer_copy_joins_the_same_series),
		TEST(a_new_outcome_replaces_the_old_and_is_not_undone),
		TEST(each_size_has_its_own_answer),
		TEST(a_name_that_has_source_is_not_taken),
		TEST(a_users_own_task_stays_as_it_is),
		TEST(a_file_that_does_not_fit_the_stored_task_is_refused),
		TEST(an_import_that_is_killed_leaves_the_earlier_one),
		TEST(a_package_of_recordings_needs_no_task_file),
		TEST(a_package_carries_figures),
		TEST(a_task_of_another_hash_is_rebuilt_with_its_goal),
		TEST(an_export_comes_back_as_it_was),
		TEST(real_caches_answer_for_their_own_machines),
		TEST(a_score_ranks_in_its_own_direction),
		TEST(an_unknown_objective_needs_its_direction),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
