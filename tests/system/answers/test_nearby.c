/* What a job finds out before a config is lent to other shapes, or is called reproducible. */
#include "tests/support/dialect.h"
#include "tuner/nearby_shapes.h"

#define GRID_ARGS                                                                            \
	"'args': [{'name': 'm', 'type': 'int32', 'value': 'm'}, {'name': 'n', 'type': "      \
	"'int32', 'value': 'n'}, {'name': 'x', 'type': 'int32', 'size': 'm * n', 'access': " \
	"'read'}, {'name': 'y', 'type': 'int32', 'size': 'm * n', 'access': 'readwrite'}]"

/* P=1 is far faster, and skips the last element where @fault holds. */
static void write_grid_task(const char *fields, const char *fault, bool has_reference)
{
	write_portable_task(
		"t",
		format("'shape': {'m': 32, 'n': 32}, 'sizes': ['m', 'n'], 'params': {'P': [0, 1]}, "
		       "'default': {'P': 0}, %s" GRID_ARGS,
		       fields),
		format("KERNEL void candidate(int m, int n, GLOBAL const int *x, GLOBAL int *y)\n"
		       "{ spin(!P); for (int i = 0; i < m * n - (P && (%s)); i++) y[i] += 2 * x[i] "
		       "+ 1; }",
		       fault),
		has_reference ? "void reference(int m, int n, const int *x, int *y)\n"
				"{ for (int i = 0; i < m * n; i++) y[i] += 2 * x[i] + 1; }"
			      : NULL);
	assert_int_equal(integer_at(run_ok("autotune tune t.json --json").json, "best.config.P"),
			 1);
}

static json_t *answer_at(const char *shape)
{
	return run_ok("autotune get t.json %s --json", shape).json;
}

static void expect_lent(const char *shape, int config)
{
	json_t *answer = answer_at(shape);

	assert_string_equal(string_at(answer, "match"), "model");
	assert_int_equal(integer_at(answer, "config.P"), config);
}

static void a_sound_config_is_lent_through_its_whole_reach(STATE)
{
	write_grid_task("", "0", true);
	expect_lent("m=31 n=50", 1);
	expect_lent("m=64 n=64", 1);
	expect_lent("m=16 n=16", 1);
}

static void a_config_that_is_right_only_by_luck_keeps_to_its_shape(STATE)
{
	static const char *const faults[] = {
		"n % 8",      "m != n",	     "m * n > 2048", "SHAPE_M < 20",
		"n % 4 == 2", "n % 16 == 8", "m == 64",
	};
	size_t count = streq(current_backend(), "cpu") ? ARRAY_SIZE(faults) : 2;

	for (size_t i = 0; i < count; i++) {
		write_grid_task("", faults[i], i % 2);
		expect_lent("m=32 n=32", 1);
		expect_lent("m=30 n=40", 0);
		assert_contains(string_at(answer_at("m=30 n=40"), "skipped"), "it is wrong");
	}
}

static void a_constraint_may_excuse_it_until_it_is_dropped(STATE)
{
	write_grid_task("'constraints': ['P == 0 or n % 8 == 0'], ", "n % 8", true);
	expect_lent("n=40", 1);
	expect_lent("n=41", 0);
	run_ok("sed -i 's/n %% 8 == 0/n > 0/' t.json");
	assert_int_equal(integer_at(answer_at("n=41"), "config.P"), 0);
}

static void built_in_kernels_are_lent(STATE)
{
	const char *device =
		streq(current_backend(), "cpu") ? "cpu" : format("%s:0", current_backend());
	json_t *answer;

	run_ok("autotune tune gemm m=32 n=32 k=32 --trials 1 --device %s", device);
	answer = run_ok("autotune get gemm m=37 n=40 k=61 --device %s --json", device).json;
	assert_string_equal(string_at(answer, "match"), "model");
	assert_false(json_is_true(at(answer, "exact_shape")));
}

static const char *shapes_for(const char *fields)
{
	struct workload *own = workload_of(task_of(format("%s, 'args': [{'name': 'y', 'type': "
							  "'int8', 'size': 1, 'access': 'write'}]",
							  fields)),
					   "", "llvm");
	const char *list = "";

	for (size_t pattern = 0; pattern < NEARBY_MAIN_PATTERNS + 2; pattern++) {
		struct nearby_shape shape;

		nearby_shape_find(own, &(struct config){ 0 }, pattern, 4, &shape);
		for (size_t i = 0; shape.workload && i < own->task->dim_count; i++)
			list = format("%s%s%d", list, i > 0 ? "x" : " ",
				      (int)shape.workload->shape.values[i].integer);
		workload_free(shape.workload);
	}
	return list;
}

static void the_shapes_are_as_awkward_as_the_constraints_allow(STATE)
{
	assert_string_equal(shapes_for("'shape': {'n': 1024}, 'sizes': ['n']"),
			    " 2039 521 2048 512 1023");
	assert_string_equal(
		shapes_for("'shape': {'n': 960}, 'sizes': ['n'], 'constraints': ['n % 48 == 0']"),
		" 1776 528 1920 480 912");
	assert_string_equal(shapes_for("'shape': {'m': 64, 'n': 64}, 'sizes': ['m', 'n'], "
				       "'requires': ['m == n']"),
			    " 127x127 127x127 128x128 32x32 62x62");
	assert_string_equal(
		shapes_for("'shape': {'n': 64}, 'sizes': ['n'], 'requires': ['n == 64']"), "");
}

/* P=1 is far faster, and its last bit depends on how often it has run, as if by atomics. */
static void write_varying_task(int first)
{
	write_portable_task(
		"t",
		format("'params': {'P': [0, 1]}, 'default': {'P': %d}, 'args': ["
		       "{'name': 'calls', 'type': 'int32', 'size': 1, 'access': 'scratch'},"
		       "{'name': 'y', 'type': 'float32', 'size': 1, 'access': 'write'}]",
		       first),
		"KERNEL void candidate(GLOBAL int *calls, GLOBAL float *y)\n"
		"{ spin(!P); *y = P && ++*calls % 3 == 0 ? 1.0000001f : 1; }",
		NULL);
}

static void runs_are_compared_for_a_job_that_wants_reproducible_configs(STATE)
{
	for (int first = 0; first <= 1; first++) {
		write_varying_task(first);
		assert_int_equal(
			integer_at(run_ok("autotune tune t.json --reproducible --json").json,
				   "best.config.P"),
			0);
		expect_lent("--reproducible", 0);
	}
}

static void runs_are_compared_in_any_other_job_too(STATE)
{
	write_varying_task(0);
	run_ok("autotune tune t.json");
	expect_lent("", 1);
	assert_true(json_is_false(at(answer_at(""), "reproducible")));
	expect_lent("--reproducible", 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_sound_config_is_lent_through_its_whole_reach),
		TEST(a_config_that_is_right_only_by_luck_keeps_to_its_shape),
		TEST(a_constraint_may_excuse_it_until_it_is_dropped),
		TEST(built_in_kernels_are_lent),
		TEST(the_shapes_are_as_awkward_as_the_constraints_allow),
		TEST(runs_are_compared_for_a_job_that_wants_reproducible_configs),
		TEST(runs_are_compared_in_any_other_job_too),
	};

	return run_on_every_backend(tests, ARRAY_SIZE(tests));
}
