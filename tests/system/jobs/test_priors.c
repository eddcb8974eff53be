/* A search starts from what the store knows of its task under other conditions. */
#include "tests/support/harness.h"

#define SPACE "--param A='range(1,31)' --param B='range(1,31)' --minimise --json --seed 1"
/* Its least is at A=23, B=7, which no opening favours. */
#define VALLEY "-- awk 'BEGIN { print %d + ({A} - 23) ^ 2 + ({B} - 7) ^ 2 }'"

static void learn(const char *options)
{
	json_t *job =
		run_ok("autotune tune --name v " SPACE " --trials 50 %s " VALLEY, options, 1).json;

	assert_json(at(job, "best.config"), "{'A': 23, 'B': 7}");
}

static json_t *first_config(const char *options, int floor)
{
	return at(run_ok("autotune tune " SPACE " --trials 1 %s " VALLEY, options, floor).json,
		  "trials.0.config");
}

/* No lookup goes from a cuda target to a CPU, so the config cannot be the champion. */
static void another_device_leads_the_way_for_the_same_name_only(STATE)
{
	json_t *cold = first_config("--name other", 1);

	learn("--target 'cuda -model=a'");
	assert_json(first_config("--name v", 1), "{'A': 23, 'B': 7}");
	assert_true(json_equal(first_config("--name third", 1), cold));
	assert_false(json_equal(cold, parse("{'A': 23, 'B': 7}")));
}

static void so_does_a_package_of_another_version(STATE)
{
	learn("--target 'cuda -model=a' --store far");
	run_ok("autotune export --format package --store far -o v.pkg && autotune packages install "
	       "v.pkg");
	assert_json(first_config("--name v", 2), "{'A': 23, 'B': 7}");
}

static void so_does_an_import_with_other_values_and_a_parameter_less(STATE)
{
	json_t *job;

	write_file("a.json",
		   quotes("{'device_name': 'NVIDIA A', 'kernel_name': 'v', 'tune_params_keys': "
			  "['A', 'B'], 'cache': {"
			  "'2,2': {'A': 2, 'B': 2, 'time': 9}, '40,7': {'A': 40, 'B': 7, 'time': "
			  "1}, '9,9': {'A': 9, 'B': 9, 'time': 'RuntimeFailedConfig'}}}"));
	run_ok("autotune import a.json");
	job = run_ok("autotune tune --name v " SPACE " --param C=0,1 --trials 1 " VALLEY, 1).json;
	assert_int_equal(integer_at(job, "trials.0.config.A"), 30);
	assert_int_equal(integer_at(job, "trials.0.config.B"), 7);
}

/* Shapes this far apart never answer for each other. */
static void the_nearest_shape_counts_most(STATE)
{
	const char *tune = "autotune tune t.json --json --seed 1 n=%d --trials %d -- awk 'BEGIN { "
			   "print 1 + ({A} - %d) ^ 2 }'";

	write_file("t.json",
		   quotes("{'name': 't', 'backend': 'external', 'goal': 'minimise', 'shape': {'n': "
			  "1}, 'sizes': ['n'], 'params': {'A': 'range(1, 13)'}}"));
	run_ok(tune, 1, 12, 3);
	run_ok(tune, 100000, 12, 11);
	assert_int_equal(integer_at(run_ok(tune, 4, 1, 3).json, "trials.0.config.A"), 3);
	assert_int_equal(integer_at(run_ok(tune, 400000, 1, 11).json, "trials.0.config.A"), 11);
}

static void recordings_of_a_built_in_task_teach_it(STATE)
{
	const char *tune = "autotune tune gemm m=8 n=64 k=8 --trials 2 --seed 1 --json --store %s";
	json_t *config = at(run_ok("autotune get gemm m=8 n=64 k=8 --json").json, "config");

	json_object_set_new(config, "KU", json_integer(4));
	write_file("a.json",
		   format("{\"kernel_name\": \"gemm\", \"cache\": {\"x\": {%.*s, \"time\": 1}}}",
			  (int)strlen(dump(config)) - 2, dump(config) + 1));
	assert_contains(run_ok("autotune import a.json --store s").out, "gemm-recorded");
	assert_true(json_equal(at(run_ok(tune, "s").json, "trials.1.config"), config));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(another_device_leads_the_way_for_the_same_name_only),
		TEST(so_does_a_package_of_another_version),
		TEST(so_does_an_import_with_other_values_and_a_parameter_less),
		TEST(the_nearest_shape_counts_most),
		TEST(recordings_of_a_built_in_task_teach_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
