/* The rules of measuring, through the real programs, on every back end. */
#include "tests/support/dialect.h"

#define OUTPUT "{'name': 'y', 'type': 'float32', 'size': 101, 'access': 'write'}"
#define INPUT "{'name': 'x', 'type': 'float32', 'size': 101, 'access': 'read'}"

static const char doubling_reference[] = "void reference(const float *x, float *y) { for (int i = "
					 "0; i < 101; i++) y[i] = 2 * x[i]; }";

static json_t *tune_all(int status, const char *options)
{
	return run_expecting(status, "autotune tune t.json --strategy exhaustive --json %s",
			     options)
		.json;
}

/* Each P after 0 runs one of @faults, after doubling x into y. */
static void write_faulty_task(const char *const *faults, size_t count, const char *reference)
{
	const char *body = "";

	for (size_t i = 0; i < count; i++)
		body = format("%s#if P == %zu\n%s;\n#endif\n", body, i + 1, faults[i]);
	write_portable_task(
		"t",
		format("'params': {'P': 'range(%zu)'}, 'default': {'P': 0}, 'args': [" INPUT
		       "," OUTPUT "]",
		       count + 2),
		format("KERNEL void candidate(GLOBAL float *x, GLOBAL float *y)\n"
		       "{\nfor (int i = 0; i < 101; i++) y[i] = 2 * x[i];\n%s}\n",
		       body),
		reference);
}

/* The kernel counts faults in its inputs, and the reference says that there are none. */
static void expect_no_faults(const char *args, const char *parameters, const char *body)
{
	write_portable_task(
		"t",
		format("'args': [%s, {'name': 'faults', 'type': 'int32', 'size': 1, 'access': "
		       "'write', 'constant': true}]",
		       args),
		format("KERNEL void candidate(%s, GLOBAL int *faults) { int n = 0; %s; *faults = "
		       "n; }",
		       parameters, body),
		format("#define GLOBAL\nvoid reference(%s, int *faults) { *faults = 0; }",
		       parameters));
	assert_string_equal(statuses_of(tune_all(0, "")), "ok");
}

static void every_element_of_odd_sized_inputs_is_filled(STATE)
{
	expect_no_faults(
		"{'name': 'a', 'type': 'float32', 'size': 1027, 'access': 'read'},"
		"{'name': 'b', 'type': 'float16', 'size': 333, 'access': 'readwrite', 'constant': "
		"true},"
		"{'name': 'c', 'type': 'int8', 'size': 4099, 'access': 'read', 'range': [1, 100]}",
		"GLOBAL float *a, GLOBAL short *b, GLOBAL char *c",
		"for (int i = 0; i < 1027; i++) n += a[i] == 0 || !(a[i] >= -1 && a[i] < 1) || (i "
		"&& a[i] == a[i - 1]);"
		"for (int i = 0; i < 333; i++) n += (b[i] & 0x7fff) == 0 || (b[i] & 0x7fff) > "
		"0x3c00;"
		"for (int i = 0; i < 4099; i++) n += c[i] < 1 || c[i] > 99");
}

static void indices_lie_in_their_range_and_cover_it(STATE)
{
	expect_no_faults(
		"{'name': 'x', 'type': 'int32', 'size': 5001, 'access': 'read', 'range': [0, 100]}",
		"GLOBAL int *x",
		"int low = 0, high = 0;"
		"for (int i = 0; i < 5001; i++) { n += x[i] < 0 || x[i] >= 100; low |= x[i] == 0; "
		"high |= x[i] == 99; }"
		"n += !low + !high");
}

static void scalars_and_fixed_data_arrive(STATE)
{
	write_file("three.bin", "abc");
	expect_no_faults(
		"{'name': 'a', 'type': 'int8', 'value': -3}, {'name': 'b', 'type': 'uint64', "
		"'value': '2**40'},"
		"{'name': 'c', 'type': 'float32', 'value': 0.1}, {'name': 'd', 'type': 'int16', "
		"'value': true},"
		"{'name': 'e', 'type': 'int32', 'size': 9, 'access': 'read', 'fill': 'i * i'},"
		"{'name': 'f', 'type': 'float32', 'size': 5, 'access': 'read', 'fill': [1.5, -2]},"
		"{'name': 'g', 'type': 'uint8', 'size': 3, 'access': 'read', 'file': 'three.bin'}",
		"signed char a, unsigned long b, float c, short d, GLOBAL int *e, GLOBAL float *f, "
		"GLOBAL char *g",
		"n = (a != -3) + (b != 1UL << 40) + (c != 0.1f) + (d != 1) + (e[8] != 64) + (f[3] "
		"!= -2) + (f[4] != 1.5f) + (g[2] != 'c')");
}

static void four_bit_values_take_exactly_their_bytes(STATE)
{
	json_t *job;

	write_portable_task(
		"t",
		"'params': {'BYTES': [513, 512, 514]}, 'default': {'BYTES': 513}, 'args': ["
		"{'name': 'x', 'type': 'int4', 'size': 1025, 'access': 'read'}, {'name': 'y', "
		"'type': 'int4', 'size': 1025, 'access': 'write'}]",
		"KERNEL void candidate(GLOBAL char *x, GLOBAL char *y) { for (int i = 0; i < "
		"BYTES; i++) y[i] = i < 513 ? x[i] : ~y[i]; }",
		"void reference(char *x, char *y) { for (int i = 0; i < 513; i++) y[i] = x[i]; }");
	job = tune_all(0, "");
	assert_string_equal(statuses_of(job), "ok wrong wrong");
	assert_contains(string_at(job, "trials.1.reason"), "y[1024] was not written");
	assert_contains(string_at(job, "trials.2.reason"), "past its end");

	/* Where the right value equals the first poison, it is left to the second. */
	run_ok("sed -i 's/\"read\"/&, \"fill\": [-1]/' t.json && grep -q fill t.json");
	assert_contains(string_at(tune_all(0, ""), "trials.1.reason"), "y[1024] was not written");
}

static void halves_of_an_output_are_both_wrong(STATE)
{
	const char *fields = "'params': {'HALF': [0, 1]}, 'default': {'HALF': 0}, 'args': [" INPUT
			     "," OUTPUT "]";
	const char *kernel = "KERNEL void candidate(GLOBAL float *x, GLOBAL float *y) { for (int i "
			     "= HALF; i < 101; i += 2) y[i] = 2 * x[i]; }";

	write_portable_task("t", fields, kernel, doubling_reference);
	assert_string_equal(statuses_of(tune_all(1, "")), "wrong wrong");
	write_portable_task("t", fields, kernel, NULL);
	assert_string_equal(statuses_of(tune_all(1, "")), "wrong wrong");
}

static void poison_is_no_right_answer_by_chance(STATE)
{
	write_portable_task(
		"t",
		"'params': {'N': [9, 0]}, 'default': {'N': 9}, 'args': [{'name': 'y', 'type': "
		"'int8', 'size': 9, 'access': 'write'}]",
		"KERNEL void candidate(GLOBAL char *y) { for (int i = 0; i < N; i++) y[i] = -1; }",
		NULL);
	assert_string_equal(statuses_of(tune_all(0, "")), "ok wrong");
}

static void a_reference_may_leave_a_border_alone(STATE)
{
	write_portable_task("t", "'params': {'FROM': [1, 0, 2]}, 'args': [" OUTPUT "]",
			    "KERNEL void candidate(GLOBAL float *y) { for (int i = FROM; i < 101; "
			    "i++) y[i] = 1; }",
			    "void reference(float *y) { for (int i = 1; i < 101; i++) y[i] = 1; }");
	assert_string_equal(statuses_of(tune_all(0, "")), "ok wrong wrong");
}

static void readwrite_buffers_are_restored_before_each_call(STATE)
{
	write_portable_task("t",
			    "'params': {'P': [0, 1]}, 'args': [{'name': 'y', 'type': 'int32', "
			    "'size': 7, 'access': 'readwrite', 'range': [0, 10]}]",
			    "KERNEL void candidate(GLOBAL int *y) { if (y[6] >= 10) "
			    "BREAK_MEMORY(); y[6] += 10; }",
			    NULL);
	assert_string_equal(statuses_of(tune_all(0, "--cache cold")), "ok ok");
	assert_string_equal(statuses_of(tune_all(0, "--cache warm")), "ok ok");
}

static void each_fault_costs_one_trial(STATE)
{
	static const char *const faults[] = {
		"no such syntax",   "BREAK_MEMORY()",
		"spin(1000000)",    "y[101] += x[101]",
		"y[-1] = 0",	    "x[7] = 0",
		"y[50] += 0.002f",  "y[3] = 0.0f / (y[3] - y[3])",
		"y[9] *= 1.00001f",
	};
	const char *const reasons[] = {
		"error",
		streq(current_backend(), "cuda") ? "illegal memory access" : "SIGSEGV",
		"took longer than 10 s",
		"overran y: wrote past its end",
		"before its start",
		"wrote to x",
		"y[50] is",
		"nan",
	};
	json_t *job;

	write_faulty_task(faults, ARRAY_SIZE(faults), doubling_reference);
	job = tune_all(0, "--trial-timeout 10s");
	assert_string_equal(statuses_of(job),
			    "ok compile crash timeout wrong wrong wrong wrong wrong ok ok");
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		assert_contains(string_at(job, format("trials.%zu.reason", i + 1)), reasons[i]);
	assert_true(json_is_null(at(job, "trials.1.seconds")));
	assert_true(number_at(job, "trials.0.seconds") > 0 &&
		    integer_at(job, "trials.0.samples") > 1);
}

static void without_a_reference_the_default_stays_the_right_output(STATE)
{
	static const char *const faults[] = { "BREAK_MEMORY()", "y[0] = 5" };

	write_faulty_task(faults, ARRAY_SIZE(faults), NULL);
	assert_string_equal(statuses_of(tune_all(0, "--trials 2")), "ok crash");
	assert_string_equal(statuses_of(tune_all(0, "")), "wrong ok");
}

static void a_faulty_reference_fails_the_job_and_no_trial(STATE)
{
	static const char *const cases[][2] = {
		{ "not C", "the reference does not compile" },
		{ "void reference(float *x, float *y) { __builtin_trap(); }",
		  "the reference failed: was killed by" },
		{ "void reference(float *x, float *y) { for (int i = 0; i < 101; i++) y[i] += "
		  "x[i]; }",
		  "\"readwrite\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		json_t *job;

		write_faulty_task(NULL, 0, cases[i][0]);
		job = tune_all(2, "");
		assert_contains(string_at(job, "error.message"), cases[i][1]);
		assert_string_equal(statuses_of(job), "");
	}
}

static void write_spinning_task(const char *milliseconds, int first)
{
	write_portable_task("t",
			    format("'params': {'MS': %s}, 'default': {'MS': %d}, 'args': [" OUTPUT
				   "]",
				   milliseconds, first),
			    "KERNEL void candidate(GLOBAL float *y) { spin(MS); for (int i = 0; i "
			    "< 101; i++) y[i] = i; }",
			    NULL);
}

/* Each step holds at any speed: what must succeed has no limit, and what has one must hang. */
static void hanging_candidates_meet_the_timeout_and_then_the_budget(STATE)
{
	json_t *job;

	write_spinning_task("'[1] + list(range(600000, 600100))'", 1);
	assert_string_equal(statuses_of(tune_all(0, "--trials 1 --trial-timeout 5m")), "ok");
	assert_string_equal(statuses_of(tune_all(0, "--trials 2 --trial-timeout 1s")),
			    "timeout timeout");
	job = tune_all(0, "--trial-timeout 1d --budget 2s");
	assert_string_equal(statuses_of(job), "");
	assert_int_equal(integer_at(job, "best.config.MS"), 1);
}

static void the_fastest_wins_even_if_it_is_the_default(STATE)
{
	write_spinning_task("[60, 0, 30]", 0);
	assert_int_equal(integer_at(tune_all(0, ""), "best.config.MS"), 0);
	write_spinning_task("[60, 0, 30]", 60);
	assert_true(number_at(tune_all(0, "--store other"), "best.speedup") > 2);
	assert_int_equal(
		integer_at(run_ok("autotune get t.json --store other --json").json, "config.MS"),
		0);
}

static void a_hopeless_config_gets_few_samples(STATE)
{
	write_spinning_task("[0, 30]", 0);
	assert_int_equal(integer_at(tune_all(0, ""), "trials.1.rounds"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_element_of_odd_sized_inputs_is_filled),
		TEST(indices_lie_in_their_range_and_cover_it),
		TEST(scalars_and_fixed_data_arrive),
		TEST(four_bit_values_take_exactly_their_bytes),
		TEST(halves_of_an_output_are_both_wrong),
		TEST(poison_is_no_right_answer_by_chance),
		TEST(a_reference_may_leave_a_border_alone),
		TEST(readwrite_buffers_are_restored_before_each_call),
		TEST(each_fault_costs_one_trial),
		TEST(without_a_reference_the_default_stays_the_right_output),
		TEST(a_faulty_reference_fails_the_job_and_no_trial),
		TEST(hanging_candidates_meet_the_timeout_and_then_the_budget),
		TEST(the_fastest_wins_even_if_it_is_the_default),
		TEST(a_hopeless_config_gets_few_samples),
	};

	return run_on_every_backend(tests, ARRAY_SIZE(tests));
}
