/* A job proves that its check can fail, and that a task describes its kernel. On every back end. */
#include "tests/support/dialect.h"

#define X "{'name': 'x', 'type': 'float32', 'size': 512, 'access': 'read'}"
#define Y(more) "{'name': 'y', 'type': 'float32', 'size': 512, 'access': " more "}"
#define WITH_MATH \
	"#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)\n#include <math.h>\n#endif\n"

static struct ran tune_all(int status, const char *options)
{
	return run_expecting(status, "autotune tune t.json --strategy exhaustive --json %s",
			     options);
}

/* P=1 does nothing to the later half of the elements. */
static void write_loop(const char *args, const char *statement)
{
	write_portable_task(
		"t", format("'params': {'P': [0, 1]}, 'default': {'P': 0}, 'args': [%s]", args),
		format(WITH_MATH "KERNEL void candidate(GLOBAL const float *x, GLOBAL float *y)\n"
				 "{ for (int i = 0; i < 512 >> P; i++) %s; }",
		       statement),
		NULL);
}

static void expect_refusal(const char *cause, const char *cure)
{
	struct ran ran = tune_all(2, "");

	assert_contains(ran.err, cause);
	assert_contains(ran.err, cure);
	assert_string_equal(string_at(run_ok("autotune get t.json --json").json, "match"),
			    "default");
}

static void expect_only_the_default_right(void)
{
	assert_string_equal(statuses_of(tune_all(0, "").json), "ok wrong");
}

static void a_task_with_no_output_is_refused(STATE)
{
	write_loop(X "," Y("'scratch'"), "y[i] = x[i]");
	expect_refusal("nothing can be checked", "access");
}

static void outputs_that_say_nothing_get_positive_inputs(STATE)
{
	write_loop(X "," Y("'readwrite'"), "y[i] = y[i] + log(x[i]) + log(x[511 - i])");
	expect_only_the_default_right();
	write_loop(X "," Y("'readwrite'"),
		   "{ float least = 1; for (int k = 0; k < 512; k++) least = fmin(least, x[k]);"
		   "y[i] += least > 0; }");
	expect_only_the_default_right();
}

static void outputs_that_still_say_nothing_are_refused(STATE)
{
	write_loop(X "," Y("'write'"), "y[i] = log(x[i] - 2)");
	expect_refusal("y is mostly NaN", "\"range\"");
	write_loop(X "," Y("'write'"), "y[i] = 1 / (x[i] - x[i])");
	expect_refusal("y is mostly NaN or infinite", "\"range\"");
	write_loop(X "," Y("'write'"), "y[i] = x[i] > 5");
	expect_refusal("y is all zeros", "\"constant\"");
	write_loop(X "," Y("'readwrite'"), "y[i] = fmin(y[i], 3.0f)");
	expect_refusal("y is left unchanged", "\"range\"");
}

static void an_output_may_be_marked_constant(STATE)
{
	write_loop(X "," Y("'write', 'constant': true"), "y[i] = 0");
	expect_only_the_default_right();
	write_loop(X "," Y("'write', 'expect': {'fill': [0]}"), "y[i] = 0");
	expect_only_the_default_right();
}

static void a_tolerance_that_accepts_anything_is_refused(STATE)
{
	write_loop(X "," Y("'write', 'error': 'absolute', 'tolerance': 0.01"),
		   "y[i] = x[i] / 1000");
	expect_refusal("y would pass if it were all zeros", "\"tolerance\"");
	write_loop(X "," Y("'readwrite', 'tolerance': 1e-3"), "y[i] += x[i] / 1e5f");
	expect_refusal("y would pass if it were left half unchanged", "\"tolerance\"");
}

static void a_stated_tolerance_stands_as_written(STATE)
{
	write_portable_task("t",
			    "'params': {'E': [0, 0.5, 2]}, 'default': {'E': 0}, 'args': [" X
			    "," Y("'write', 'error': 'relative', 'tolerance': 0.01") "]",
			    "KERNEL void candidate(GLOBAL const float *x, GLOBAL float *y) { for "
			    "(int i = 0; i < 512; i++) y[i] = x[i] * 1e-9f * (1 + E / 100.0f); }",
			    NULL);
	assert_string_equal(statuses_of(tune_all(0, "").json), "ok ok wrong");
}

static void a_small_update_is_seen_through_a_prepared_input(STATE)
{
	write_portable_task(
		"t",
		format("'params': {'P': [0, 1]}, 'default': {'P': 0}, 'args': ["
		       "{'name': 'x', 'type': 'float32', 'size': 512, 'access': 'read', 'prepare': "
		       "{'entry': 'pack', 'size': 512%s}}," Y("'readwrite'") "]",
		       streq(current_backend(), "cpu") ? "" : ", 'global': [1]"),
		"KERNEL void pack(GLOBAL const float *x, GLOBAL float *out)\n"
		"{ for (int i = 0; i < 512; i++) out[i] = x[i] * 2e-5f; }\n"
		"KERNEL void candidate(GLOBAL const float *x, GLOBAL float *y)\n"
		"{ for (int i = 0; i < 512 - 8 * P; i++) y[i] += x[i]; }",
		NULL);
	expect_only_the_default_right();
}

static void an_update_that_is_a_little_off_is_wrong(STATE)
{
	write_portable_task(
		"t", "'params': {'P': [0, 1]}, 'args': [" X "," Y("'readwrite'") "]",
		"KERNEL void candidate(GLOBAL const float *x, GLOBAL float *y)\n"
		"{ for (int i = 0; i < 512; i++) y[i] -= (P ? 1.02e-3f : 1e-3f) * x[i]; }",
		NULL);
	expect_only_the_default_right();
}

static void terms_may_be_added_to_an_output_one_by_one(STATE)
{
	write_portable_task(
		"t", "'params': {'P': [0, 1]}, 'args': [" X "," Y("'readwrite'") "]",
		"KERNEL void candidate(GLOBAL const float *x, GLOBAL float *y)\n"
		"{ for (int i = 0; i < 512; i++) { float sum = P ? y[i] : 0;\n"
		"for (int k = 0; k < 512; k++) sum += 2e-5f * x[k] * x[(i + k + 1) % 512];\n"
		"y[i] = P ? sum : y[i] + sum; } }",
		NULL);
	assert_string_equal(statuses_of(tune_all(0, "").json), "ok ok");
}

/* P=0 and P=1 compute y[i] by the two @formulas. */
static void expect_both_right(const char *range, const char *formulas)
{
	write_portable_task(
		"t",
		format("'params': {'P': [0, 1]}, 'args': [{'name': 'x', 'type': 'float32', 'size': "
		       "512, 'access': 'read', 'range': %s}," Y("'write'") "]",
		       range),
		format(WITH_MATH "KERNEL void candidate(GLOBAL const float *x, GLOBAL float *y)\n"
				 "{ for (int i = 0; i < 512; i++) { %s; } }",
		       formulas),
		NULL);
	assert_string_equal(statuses_of(tune_all(0, "--seed 1").json), "ok ok");
}

static void terms_that_cancel_may_leave_their_rounding(STATE)
{
	expect_both_right(
		"[-1, 1]",
		"int j = i % 4 ? 511 - i : i; float sum = 0, norms = 0, dot = 0;\n"
		"for (int k = 0; k < 64; k++) { float a = x[(i + k) % 512], b = x[(j + k) % 512];\n"
		"sum += (a - b) * (a - b); norms += a * a; norms += b * b; dot += a * b; }\n"
		"y[i] = P ? norms - 2 * dot : sum");
	expect_both_right("[20, 100]", "float t = (x[i] - 90) / 10;\n"
				       "y[i] = x[i] * (float)(P ? 1 + (float)erf(t) : erfc(-t))");
}

static void a_reduction_must_see_its_last_element(STATE)
{
	static const char *const types[][3] = { { "float32", "float", ">" },
						{ "int32", "int", "<" } };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		write_portable_task(
			"t",
			format("'params': {'P': [0, 1]}, 'args': [{'name': 'x', 'type': '%s', "
			       "'size': 50000, 'access': 'read'}, {'name': 'y', 'type': '%s', "
			       "'size': 1, 'access': 'write'}]",
			       types[i][0], types[i][0]),
			format("KERNEL void candidate(GLOBAL const %s *x, GLOBAL %s *y)\n"
			       "{ *y = *x; for (int i = 1; i < 50000 - P; i++) if (x[i] %s *y) *y "
			       "= x[i]; }",
			       types[i][1], types[i][1], types[i][2]),
			NULL);
		expect_only_the_default_right();
	}
}

static void expect_end_of_rows_seen(int rows, int columns, const char *step)
{
	write_portable_task(
		"t",
		format("'params': {'P': [0, 1, 2]}, 'args': [{'name': 'x', 'type': 'float32', "
		       "'size': %d, "
		       "'access': 'read'}, {'name': 'y', 'type': 'float32', 'size': %d, 'access': "
		       "'write'}]",
		       rows * columns, rows),
		format("#define N %d\nKERNEL void candidate(GLOBAL const float *x, GLOBAL float "
		       "*y)\n"
		       "{ for (int r = 0; r < %d; r++) { float all = 0; for (int i = 0; i < N - (P "
		       "== 2); i++)\n"
		       "{ float one = x[r * N + (P == 1 ? N - 1 - i : i)]; %s; } y[r] = all; } }",
		       columns, rows, step),
		NULL);
	assert_string_equal(statuses_of(tune_all(0, "--seed 1").json), "ok ok wrong");
}

static void so_must_a_long_sum_and_the_largest_of_each_row(STATE)
{
	expect_end_of_rows_seen(1, 50000, "all += one * one");
	expect_end_of_rows_seen(100, 4096, "all = one > all ? one : all");
}

/* Under this seed the terms all but cancel, and a tolerance scaled by their sum is too fine. */
static void a_single_sum_that_is_near_zero_raises_no_false_alarm(STATE)
{
	write_portable_task("t",
			    "'params': {'P': [0, 1]}, 'args': [{'name': 'x', 'type': 'float32', "
			    "'size': '2**22', 'access': 'read'}, {'name': 'y', 'type': 'float32', "
			    "'size': 1, 'access': 'write'}]",
			    "#define N (1 << 22)\nKERNEL void candidate(GLOBAL const float *x, "
			    "GLOBAL float *y)\n"
			    "{ float sum = 0; for (int i = 0; i < N; i++) sum += x[P ? N - 1 - i : "
			    "i] / 3; *y = sum; }",
			    NULL);
	assert_string_equal(statuses_of(tune_all(0, "--seed 13").json), "ok ok");
}

static void a_kernel_that_needs_its_data_exact_is_not_blamed_for_moved_inputs(STATE)
{
	/* On OpenCL the kernel's crash is the worker's, which a sanitizer would report. */
	setenv("ASAN_OPTIONS", format("%s:handle_segv=0", getenv("ASAN_OPTIONS")), 1);
	write_loop("{'name': 'x', 'type': 'float32', 'size': 512, 'access': 'read', 'fill': "
		   "'i / 4'}," Y("'write'"),
		   "{ if (x[i] != i / 4.0f) BREAK_MEMORY(); y[i] = x[i]; }");
	expect_only_the_default_right();
}

static void expect_signature(const char *type, const char *declaration, bool is_right)
{
	const char *reason;

	write_portable_task(
		"t",
		format("'args': [{'name': 'data', 'type': '%s', 'size': 16, 'access': 'read'},"
		       "{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
		       type),
		format("typedef float real;\nstruct pair { float re, im; };\n"
		       "KERNEL void candidate(GLOBAL const %s *data, GLOBAL int *y) { *y = 1; }",
		       declaration),
		NULL);
	reason = tune_all(!is_right, "").err;
	if (!is_right)
		assert_contains(reason, format("the argument data is a buffer of %s", type));
}

static void a_signature_that_contradicts_the_task_is_refused_by_name(STATE)
{
	expect_signature("float64", "float", false);
	expect_signature("float64", "real", false);
	expect_signature("float32", "int", false);
	expect_signature("int32", "long", false);
	expect_signature("bfloat16", "float", false);

	write_portable_task("t",
			    "'args': [{'name': 'scale', 'type': 'float32', 'value': 2.5},"
			    "{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
			    "KERNEL void candidate(int scale, GLOBAL int *y) { *y = scale; }",
			    NULL);
	assert_contains(tune_all(1, "").err, "the argument scale is float32");
}

static void other_views_of_the_same_data_are_no_contradiction(STATE)
{
	expect_signature("float32", "real", true);
	expect_signature("float32", "struct pair", true);
	expect_signature("float32", "char", true);
	expect_signature("int32", "unsigned", true);
	expect_signature("int4", "unsigned", true);
	expect_signature("bfloat16", "unsigned short", true);
}

static void a_reference_is_held_to_the_signature_too(STATE)
{
	write_portable_task("t", "'args': [" Y("'write'") "]",
			    "KERNEL void candidate(GLOBAL float *y) { *y = 1; }",
			    "void reference(double *y) { *y = 1; }");
	assert_contains(tune_all(2, "").err, "reference declares it as 'double *'");
}

/* A search would otherwise take whichever config it drew first to be right. */
static void with_no_default_the_first_listed_config_gives_the_right_output(STATE)
{
	write_portable_task("t", "'params': {'P': 'range(40)'}, 'args': [" X "," Y("'write'") "]",
			    "KERNEL void candidate(GLOBAL const float *x, GLOBAL float *y)\n"
			    "{ for (int i = 0; i < 512; i++) y[i] = x[i] + (P > 0); }",
			    NULL);
	assert_int_equal(integer_at(run_ok("autotune tune t.json --strategy random --trials 3 "
					   "--seed 5 --json")
					    .json,
				    "best.config.P"),
			 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_task_with_no_output_is_refused),
		TEST(outputs_that_say_nothing_get_positive_inputs),
		TEST(outputs_that_still_say_nothing_are_refused),
		TEST(an_output_may_be_marked_constant),
		TEST(a_tolerance_that_accepts_anything_is_refused),
		TEST(a_stated_tolerance_stands_as_written),
		TEST(a_small_update_is_seen_through_a_prepared_input),
		TEST(an_update_that_is_a_little_off_is_wrong),
		TEST(terms_may_be_added_to_an_output_one_by_one),
		TEST(terms_that_cancel_may_leave_their_rounding),
		TEST(a_reduction_must_see_its_last_element),
		TEST(so_must_a_long_sum_and_the_largest_of_each_row),
		TEST(a_single_sum_that_is_near_zero_raises_no_false_alarm),
		TEST(a_kernel_that_needs_its_data_exact_is_not_blamed_for_moved_inputs),
		TEST(a_signature_that_contradicts_the_task_is_refused_by_name),
		TEST(other_views_of_the_same_data_are_no_contradiction),
		TEST(a_reference_is_held_to_the_signature_too),
		TEST(with_no_default_the_first_listed_config_gives_the_right_output),
	};

	return run_on_every_backend(tests, ARRAY_SIZE(tests));
}
