/* --workspace-limit and --reproducible, from the commands down to the store. */
#include "lib/autotune.h"
#include "tests/support/harness.h"

/* Each P is three times as fast as the one before. They need 0, 1, 4 and 4 KiB. */
static void write_ladder(const char *changes, const char *result)
{
	json_t *task =
		parse("{'name': 't', 'source': 't.c', 'entry': 'kernel',"
		      "'params': {'P': 'range(4)'}, 'default': {'P': 2}, 'reproducible': 'P < 3',"
		      "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'},"
		      "{'name': 'work', 'type': 'int32', 'size': '[0, 256, 1024, 1024][P]',"
		      "'access': 'scratch'}]}");

	json_object_update(task, parse(format("{%s}", changes)));
	write_file("t.json", dump(task));
	write_file("t.c",
		   format("void kernel(int *y, int *work)\n{\n"
			  "unsigned long sum = 1, steps = (int[]){ 27, 9, 3, 1 }[P] * 4000;\n"
			  "while (steps--) { sum *= sum; __asm__ volatile(\"\" : \"+r\"(sum)); }\n"
			  "*y = %s;\n}\n",
			  result));
}

static json_t *tune(const char *options)
{
	return run_ok("autotune tune t.json --strategy exhaustive --cache warm --json %s", options)
		.json;
}

static const char *tried_by(const json_t *job)
{
	const char *list = "";
	json_t *trial;
	size_t i;

	json_array_foreach(at(job, "trials"), i, trial)
		list = format("%s%s", list, dump(at(trial, "config.P")));
	return list;
}

static int64_t answer(const char *options)
{
	return integer_at(run_ok("autotune get t.json --json %s", options).json, "config.P");
}

static int64_t http_answer(const char *parameters)
{
	return integer_at(http("GET", format("/v1/best?task=t%s", parameters), NULL).json,
			  "config.P");
}

static void check_answers_of_whole_ladder(void)
{
	struct ran ran = run_ok("autotune get t --workspace-limit 1023 --require exact --json");

	assert_int_equal(integer_at(ran.json, "config.P"), 0);
	assert_int_equal(integer_at(ran.json, "workspace_bytes"), 0);
	assert_contains(ran.err, "it needs 4096 bytes of workspace, and the limit is 1023");
	assert_lacks(run_ok("autotune get t --workspace-limit 0").out, "workspace");
	assert_contains(run_ok("autotune get t").out, "4096 bytes of workspace");
	assert_contains(run_ok("autotune explain t --reproducible").out, "it is not reproducible");
	/* The second round comes from the daemon's memory. */
	for (int round = 0; round < 2; round++) {
		assert_int_equal(http_answer(""), 3);
		assert_int_equal(http_answer("&reproducible=true"), 2);
		assert_int_equal(http_answer("&workspace_limit=1K"), 1);
		assert_int_equal(http_answer("&workspace_limit=0"), 0);
	}
	ran = http("POST", "/v1/best", "[{'task': 't', 'workspace_limit': 1024}, {'task': 't'}]");
	assert_int_equal(integer_at(ran.json, "0.config.P"), 1);
	assert_json(at(ran.json, "0.reproducible"), "true");
	assert_json(at(ran.json, "1.reproducible"), "false");
}

static void trials_under_one_limit_serve_all_others(STATE)
{
	json_t *job;

	write_ladder("", "1");
	start_daemon("--devices cpu");
	job = tune("--workspace-limit 1KiB");
	assert_string_equal(tried_by(job), "10");
	assert_int_equal(integer_at(job, "space_size"), 2);
	assert_int_equal(integer_at(job, "workspace_limit"), 1024);
	assert_int_equal(integer_at(job, "best.config.P"), 1);
	assert_json(at(job, "best.speedup"), "null");
	assert_null(json_object_get(job, "warning"));

	job = tune("");
	assert_string_equal(tried_by(job), "23");
	assert_int_equal(integer_at(job, "reused"), 2);
	check_answers_of_whole_ladder();

	job = tune("--workspace-limit 0");
	assert_string_equal(tried_by(job), "");
	assert_int_equal(integer_at(job, "best.config.P"), 0);
	run_ok("autotune check");
}

static void the_default_that_needs_no_workspace_is_tried_next(STATE)
{
	write_ladder("'params': {'P': 'range(4)', 'Q': 'range(50)'}, 'default': {'P': 2, 'Q': 17}",
		     "1");
	assert_json(at(run_ok("autotune tune t.json --trials 2 --cache warm --json").json,
		       "trials.1.config"),
		    "{'P': 0, 'Q': 17}");
}

static void a_job_without_the_default_keeps_to_its_scale_and_spares_its_answer(STATE)
{
	json_t *job;

	write_ladder("", "1");
	assert_string_equal(tried_by(tune("--trials 1")), "2");
	job = tune("--workspace-limit 1K");
	assert_string_equal(tried_by(job), "10");
	assert_int_equal(integer_at(job, "best.config.P"), 1);
	assert_true(number_at(job, "trials.0.score") > 1.5);
	assert_true(number_at(job, "best.speedup") < 1 / 1.5);
	assert_int_equal(answer(""), 2);

	job = tune("--workspace-limit 0 --retune");
	assert_string_equal(tried_by(job), "0");
	assert_true(number_at(job, "trials.0.score") > 3);
	assert_int_equal(answer(""), 2);
}

static void a_default_that_does_not_fit_is_still_the_truth(STATE)
{
	write_ladder("", "1 + (P == 1)");
	assert_string_equal(statuses_of(tune("--workspace-limit 1K")), "wrong ok");
	write_ladder("", "P == 2 ? (__builtin_trap(), 0) : 1");
	assert_contains(string_at(tune("--workspace-limit 0"), "warning"), "no working default");
}

static void bench_races_only_what_fits(STATE)
{
	json_t *job;

	write_ladder("", "1");
	job = run_ok("autotune bench t.json --workspace-limit 1K --config P=0 --json").json;
	assert_int_equal(integer_at(job, "result.default.config.P"), 1);
	assert_contains(run_expecting(2, "autotune bench t.json --reproducible --config P=3").err,
			"config: it is not reproducible");
}

static void an_untuned_answer_fits_with_or_without_a_daemon(STATE)
{
	static const char *const places[] = { "", "--socket absent" };

	write_ladder("'workspace_bytes': 8", "1");
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const char *get = format("autotune get --json %s", places[i]);
		struct ran ran = run_ok("%s t.json --workspace-limit 4K", get);

		assert_int_equal(integer_at(ran.json, "config.P"), 1);
		assert_int_equal(integer_at(ran.json, "workspace_bytes"), 1032);
		assert_contains(ran.err, "changed to fit the filter");
		assert_lacks(run_ok("%s t.json --reproducible", get).err, "changed");
		assert_contains(run_expecting(3, "%s t.json --workspace-limit 7", get).err,
				"no config that fits was found");

		ran = run_ok("%s conv2d pad=1 --workspace-limit 0", get);
		assert_lacks(string_at(ran.json, "config.ALGORITHM"), "winograd");
		assert_json(at(ran.json, "adapted"), "true");
		ran = run_ok("%s gemm --workspace-limit 0", get);
		assert_int_equal(integer_at(ran.json, "config.PACK_B"), 0);
	}
	assert_contains(run_expecting(3, "autotune tune t.json --workspace-limit 7").err,
			"it needs 4104 bytes of workspace, and the limit is 7");
	write_ladder("'workspace_bytes': 8, 'default': null", "1");
	assert_contains(run_expecting(3, "autotune tune t.json --workspace-limit 7").err,
			"no legal config fits");
}

static void a_miss_is_tuned_under_the_filter_that_was_asked(STATE)
{
	json_t *job;

	write_ladder("", "1");
	start_daemon("--devices cpu");
	tune("--trials 1");
	assert_int_equal(answer("--workspace-limit 0 --reproducible"), 0);
	assert_contains(run_ok("autotune misses").out,
			" --workspace-limit 0 --reproducible on cpu");
	assert_contains(run_ok("autotune explain t --workspace-limit 0").out,
			"autotune tune t --workspace-limit 0");
	job = run_ok("autotune tune --misses --json").json;
	assert_string_equal(tried_by(job), "0");
	assert_json(at(job, "reproducible"), "true");
	assert_string_equal(run_ok("autotune misses").out, "");
}

static void a_locked_answer_belongs_to_its_filter(STATE)
{
	write_ladder("", "1");
	run_ok("autotune lock t.json && autotune lock t.json --workspace-limit 1K && autotune "
	       "lock");
	assert_int_equal(answer("--frozen"), 2);
	assert_int_equal(answer("--frozen --workspace-limit 1024"), 1);
	run_expecting(3, "autotune get t.json --frozen --reproducible");

	write_ladder("'workspace_bytes': 1", "1");
	assert_contains(run_expecting(1, "autotune lock --check").err, "it needs 1025 bytes");
	assert_int_equal(answer("--workspace-limit 1K"), 0);
}

static void the_library_and_cmake_pass_the_filter_on(STATE)
{
	struct autotune *context = autotune_new();
	struct autotune_answer *found;
	long long value;

	write_ladder("'reproducible': 'P < 1'", "1");
	assert_int_equal(autotune_set(context, "workspace-limit", "1K"), 0);
	for (int reproducible = 0; reproducible < 2; reproducible++) {
		assert_int_equal(
			autotune_set(context, "reproducible", reproducible ? "true" : "false"), 0);
		assert_int_equal(autotune_get(context, "t.json", NULL, &found), 0);
		assert_int_equal(autotune_answer_integer(found, "P", &value), 0);
		assert_int_equal(value, !reproducible);
		autotune_answer_free(found);
	}
	autotune_free(context);

	write_file("CMakeLists.txt",
		   "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n"
		   "find_package(Autotune REQUIRED)\nadd_custom_target(all_of_it ALL)\n"
		   "autotune_source(all_of_it small.h TASK t.json WORKSPACE_LIMIT 1K)\n"
		   "autotune_source(all_of_it steady.h TASK t.json REPRODUCIBLE)\n");
	run_ok("cmake -S . -B out -DAutotune_DIR='%s' && cmake --build out", source_path("etc"));
	assert_contains(read_file("out/small.h"), "#define P 1");
	assert_contains(read_file("out/steady.h"), "#define P 0");
}

static void faulty_filters_are_refused(STATE)
{
	static const char *const cases[][2] = {
		{ "get gemm --workspace-limit lots", "such as 0, 64K or 1MiB, not 'lots'" },
		{ "tune gemm --workspace-limit -1", "not '-1'" },
		{ "get --workload '[\"op\"]' --reproducible",
		  "AutoTVM workload cannot be filtered" },
		{ "get e.json --reproducible", "external task cannot be filtered" },
		{ "tune --name n --param P=1 --reproducible -- true", "not for a command" },
	};

	write_file("e.json", quotes("{'name': 'e', 'backend': 'external', 'params': {'P': [1]}}"));
	start_daemon("--devices cpu");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(run_expecting(2, "autotune %s", cases[i][0]).err, cases[i][1]);
	assert_int_equal(http("GET", "/v1/best?task=gemm&reproducible=maybe", NULL).status, 400);
	assert_int_equal(http("POST", "/v1/jobs", "{'task': 'gemm', 'workspace_limit': []}").status,
			 400);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(trials_under_one_limit_serve_all_others),
		TEST(the_default_that_needs_no_workspace_is_tried_next),
		TEST(a_job_without_the_default_keeps_to_its_scale_and_spares_its_answer),
		TEST(a_default_that_does_not_fit_is_still_the_truth),
		TEST(bench_races_only_what_fits),
		TEST(an_untuned_answer_fits_with_or_without_a_daemon),
		TEST(a_miss_is_tuned_under_the_filter_that_was_asked),
		TEST(a_locked_answer_belongs_to_its_filter),
		TEST(the_library_and_cmake_pass_the_filter_on),
		TEST(faulty_filters_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
