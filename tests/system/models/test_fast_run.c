/* Where `autotune run` gets its configs: tuning, the store, lock files and defaults. */
#include "tests/support/models.h"

#define RUN "autotune run m.onnx "
#define TUNE "--trials 2 --cache warm "
/* Three layers, of which two are alike. */
#define LAYERS                                                                        \
	"input x float32[4,8]; a = MatMul x float32[8,8]; b = MatMul a float32[8,8];" \
	"y = Gemm b float32[8,3] float32[3]; output y"
#define ONE_LAYER "input x float32[n,8]; y = MatMul x float32[8,8]; output y"
/* By default it goes by Winograd, which needs a workspace. */
#define CONVOLUTION "input x float32[1,16,8,8]; y = Conv x float32[16,16,3,3]~-0.1,0.1; output y"

static json_t *report_of(const char *options)
{
	return run_ok(RUN "--json %s", options).json;
}

static void workloads_are_listed_once_as_other_commands_take_them(STATE)
{
	json_t *report;

	write_model(LAYERS);
	setenv("AUTOTUNE_KERNEL_CACHE", "kernels", 1);
	report = report_of("--list-workloads --multithread 3");
	assert_int_equal(json_array_size(at(report, "workloads")), 2);
	assert_int_equal(integer_at(report, "workloads.0.layers"), 2);
	assert_int_equal(integer_at(report, "workloads.1.shape.n"), 3);
	assert_int_equal(integer_at(report, "workloads.1.shape.threads"), 3);
	run_ok("test ! -e kernels && test ! -e store");
	assert_string_equal(run_ok(RUN "--list-workloads | xargs -L1 autotune get -q --json | "
				       "grep -c '\"match\"'")
				    .out,
			    "2\n");
}

static void identical_layers_are_tuned_once_through_the_daemon(STATE)
{
	const struct truth *truth = truth_of(LAYERS);
	json_t *report;

	start_daemon("");
	assert_int_equal(integer_at(run_against(truth, "out", ""), "matches.default"), 2);
	report = run_against(truth, "out", "--fast-run " TUNE);
	assert_int_equal(integer_at(report, "tuning.jobs"), 2);
	assert_int_equal(integer_at(report, "matches.model"), 2);
	assert_int_equal(json_array_size(at(http("GET", "/v1/jobs", NULL).json, "jobs")), 2);
	assert_int_equal(integer_at(report_of("--fast-run " TUNE), "tuning.jobs"), 0);
	assert_contains(run_ok(RUN "--cache warm").out,
			"workloads: 2 in 3 layers; matched by model 2 (2 exact)");
}

static void a_daemon_tunes_with_the_compiler_that_the_run_uses(STATE)
{
	write_model(ONE_LAYER);
	start_daemon("--devices cpu");
	report_of("--shape n=4 --tune-only " TUNE);
	write_file("cc", "#!/bin/sh\n[ \"$1\" = --version ] && exec echo other\nexec cc \"$@\"\n");
	run_ok("chmod +x cc");
	setenv("AUTOTUNE_CC", keep_until_end(realpath("cc", NULL), free), 1);
	assert_true(json_is_false(at(report_of("--shape n=4 --cache warm"), "workloads.0.exact")));
	assert_true(
		json_is_true(at(report_of("--shape n=4 --fast-run " TUNE), "workloads.0.exact")));
}

static void tuning_alone_fills_the_store_and_other_shapes_fall_back(STATE)
{
	json_t *report;

	write_model(ONE_LAYER);
	report = report_of("--shape n=96 --tune-only --trials 1 --cache warm");
	assert_int_equal(integer_at(report, "tuning.jobs"), 1);
	assert_null(json_object_get(report, "outputs"));
	run_ok(RUN
	       "--shape n=96 --list-workloads | xargs autotune get --cache warm --require exact");
	report = report_of("--shape n=192 --cache warm");
	assert_int_equal(integer_at(report, "matches.default"), 0);
	assert_true(json_is_false(at(report, "workloads.0.exact")));
	report = report_of("--shape n=96 --tune-only --retune --trials 1 --cache warm");
	assert_int_equal(integer_at(report, "tuning.jobs"), 1);
}

static void a_budget_that_ends_early_goes_to_the_slowest_layer(STATE)
{
	struct ran ran;

	write_model("input x float32[1,2]; input z float32[256,256]; y = MatMul x float32[2,2];"
		    "w = MatMul z z; output y w");
	ran = run_ok(RUN "--tune-only --budget 1s " TUNE "--json");
	assert_int_equal(integer_at(ran.json, "tuning.left"), 1);
	assert_contains(ran.err, "another --fast-run goes on");
	assert_contains(ran.err, "m=256");
}

static void an_ample_budget_reaches_every_layer_and_the_slowest_first(STATE)
{
	struct ran ran;

	write_model("input x float32[1,2]; input z float32[512,512]; y = MatMul x float32[2,2];"
		    "w = MatMul z z; output y w");
	ran = run_ok(RUN "--tune-only --budget 10m --trials 1 --cache warm --json");
	assert_int_equal(integer_at(ran.json, "tuning.jobs"), 2);
	assert_contains(ran.err, "1 of 2: gemm m=512");
}

static void a_lock_file_is_written_by_tuning_and_needs_no_store(STATE)
{
	json_t *tuned, *locked;

	write_model(ONE_LAYER);
	assert_contains(run_expecting(2, RUN "--shape n=4 --fast-run-algo-policy my.lock").err,
			"--fast-run would write it");
	assert_lacks(
		run_expecting(1, RUN "--shape n=4 --fast-run --fast-run-algo-policy no/my.lock")
			.err,
		"tuning");
	run_ok("autotune lock -q conv2d --lock my.lock");
	tuned = report_of("--shape n=4 --fast-run --fast-run-algo-policy my.lock " TUNE);
	run_ok("autotune lock --check --lock my.lock && grep conv2d my.lock && cp my.lock before");
	run_ok("rm -r store");
	locked = report_of("--shape n=4 --fast-run-algo-policy my.lock --cache warm");
	assert_true(json_is_true(at(locked, "workloads.0.locked")));
	assert_true(json_equal(at(locked, "workloads.0.config"), at(tuned, "workloads.0.config")));
	run_ok("test ! -e store && cmp my.lock before");
	assert_contains(run_ok(RUN "--shape n=8 --fast-run-algo-policy my.lock").out,
			"; 0 from the lock file");
}

static void a_lock_file_of_another_command_is_read_and_a_damaged_one_is_kept(STATE)
{
	write_model(LAYERS);
	run_ok(RUN "--list-workloads | xargs -L1 autotune lock -q");
	assert_contains(run_ok(RUN "--fast-run-algo-policy autotune.lock").out,
			"2 from the lock file");
	write_file("notes", "not a lock file\n");
	assert_contains(run_expecting(2, RUN "--fast-run --fast-run-algo-policy notes").err,
			"notes");
	assert_string_equal(read_file("notes"), "not a lock file\n");
}

/* A compiler that slows the default down in jobs, and all other configs in a model. */
static void write_two_faced_compiler(const char *workload)
{
	const char *macros = run_ok("autotune get -q %s --format header | grep '^#define' | grep "
				    "-v 'SHAPE_\\|AUTOTUNE'",
				    workload)
				     .out;

	write_file("cc",
		   format("#!/bin/sh\nfor word; do case $word in *.c) source=$word ;; -MD) job=1 "
			  ";; esac; done\n"
			  "macros='%s'\n[ -f \"$source\" ] || exec cc \"$@\"\n"
			  "printf %%s \"$macros\" | grep -qvFxf \"$source\" || default=1\n"
			  "[ \"$job\" != \"$default\" ] || sed -i 's/run_parts(multiply_part/for "
			  "(volatile int i = 0; i < 99999; i++); &/' \"$source\"\n"
			  "exec cc \"$@\"\n",
			  macros));
	run_ok("chmod +x cc");
	setenv("AUTOTUNE_CC", keep_until_end(realpath("cc", NULL), free), 1);
}

static void a_winner_that_loses_within_the_model_is_not_used(STATE)
{
	json_t *report, *usual;

	write_model(ONE_LAYER);
	setenv("AUTOTUNE_KERNEL_CACHE", "kernels", 1);
	write_two_faced_compiler(run_ok(RUN "--shape n=64 --list-workloads | tr -d '\n'").out);
	usual = at(report_of("--shape n=64"), "workloads.0.config");
	report = report_of("--shape n=64 --fast-run --trials 3 --fast-run-algo-policy my.lock");
	assert_int_equal(integer_at(report, "tuning.reverted"), 1);
	assert_true(json_equal(at(report, "workloads.0.config"), usual));
	assert_lacks(read_file("my.lock"), "gemm");
	report = report_of("--shape n=64");
	assert_true(json_is_true(at(report, "workloads.0.reverted")));
	assert_true(json_equal(at(report, "workloads.0.config"), usual));
	assert_contains(run_ok(RUN "--shape n=64 --list-workloads | xargs autotune get").out,
			"model:");

	report = report_of("--shape n=64 --fast-run --retune --trials 3 --cache model");
	assert_int_equal(integer_at(report, "tuning.reverted"), 0);
	assert_true(json_real_value(at(report, "tuning.speedup")) < 1);
}

static const char *algorithm(const struct truth *truth, const char *options)
{
	return string_at(run_against(truth, "out", options), "workloads.0.config.ALGORITHM");
}

static void filters_hold_in_lookups_and_in_tuning(STATE)
{
	const struct truth *truth = truth_of(CONVOLUTION);
	const json_t *job, *trial;
	size_t i;

	start_daemon("");
	assert_contains(algorithm(truth, "--fast-run --trials 1 --cache warm"), "winograd");
	assert_lacks(algorithm(truth, "--workspace-limit 0 --cache warm"), "winograd");
	assert_lacks(algorithm(truth, "--workspace-limit 0 --reproducible --fast-run " TUNE),
		     "winograd");
	job = http("GET", "/v1/jobs/2", NULL).json;
	assert_contains(dump(job), quotes("'reproducible': true"));
	assert_true(json_array_size(at(job, "trials")) > 0);
	json_array_foreach(at(job, "trials"), i, trial)
		assert_lacks(string_at(trial, "config.ALGORITHM"), "winograd");
}

static void without_its_daemon_a_model_runs_but_is_not_tuned(STATE)
{
	struct ran ran;

	write_model(LAYERS);
	ran = run_ok(RUN "--socket absent --json");
	assert_contains(ran.err, "using default configs");
	assert_int_equal(integer_at(ran.json, "matches.default"), 2);
	assert_string_equal(run_ok(RUN "--socket absent --quiet").err, "");
	ran = run_expecting(error_info(ERR_UNREACHABLE)->exit_status,
			    RUN "--socket absent --fast-run");
	assert_contains(ran.err, "absent");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(workloads_are_listed_once_as_other_commands_take_them),
		MODEL_TEST(identical_layers_are_tuned_once_through_the_daemon),
		MODEL_TEST(a_daemon_tunes_with_the_compiler_that_the_run_uses),
		MODEL_TEST(tuning_alone_fills_the_store_and_other_shapes_fall_back),
		MODEL_TEST(a_budget_that_ends_early_goes_to_the_slowest_layer),
		MODEL_TEST(an_ample_budget_reaches_every_layer_and_the_slowest_first),
		MODEL_TEST(a_lock_file_is_written_by_tuning_and_needs_no_store),
		MODEL_TEST(a_lock_file_of_another_command_is_read_and_a_damaged_one_is_kept),
		MODEL_TEST(a_winner_that_loses_within_the_model_is_not_used),
		MODEL_TEST(filters_hold_in_lookups_and_in_tuning),
		MODEL_TEST(without_its_daemon_a_model_runs_but_is_not_tuned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
