/* What only C kernels can do to their process, and what only the CPU back end has. */
#include "measure/device/topology.h"
#include "tests/support/harness.h"

static json_t *tune_all(const char *options)
{
	return run_ok("autotune tune t.json --strategy exhaustive --json %s", options).json;
}

static void write_cases(const char *const *cases, size_t count)
{
	const char *body = "";

	for (size_t i = 0; i < count; i++)
		body = format("%s#if P == %zu\n%s;\n#endif\n", body, i, cases[i]);
	write_task("t",
		   format("'params': {'P': 'range(%zu)'}, 'args': [{'name': 'y', 'type': 'int32', "
			  "'size': 1, 'access': 'write'}]",
			  count),
		   format("#include <assert.h>\n#include <signal.h>\n#include <stdio.h>\n#include "
			  "<stdlib.h>\n#include <unistd.h>\n"
			  "void missing(void);\nvoid kernel(int *y)\n{\n*y = 1;\n%s}\n",
			  body));
}

static void whatever_a_kernel_does_to_its_process_is_one_trial(STATE)
{
	static const char *const cases[] = {
		"",
		"exit(0)",
		"assert(*y == 2)",
		"missing()",
		"y[1 << 20] = 1",
		"raise(SIGSTOP)",
		"raise(SIGKILL)",
		"for (int fd = 0; fd < 99; fd++) close(fd); if (chdir(\"/\")) abort()",
		"for (int i = 0; i < 300; i++) puts(\"noise\"), fputs(\"more\", stderr)",
		"static int calls; *y += calls++ > 0",
		"",
	};
	json_t *job;

	write_cases(cases, ARRAY_SIZE(cases));
	job = tune_all("--trial-timeout 10s");
	assert_string_equal(statuses_of(job),
			    "ok crash crash compile crash timeout crash ok ok wrong ok");
	assert_contains(string_at(job, "trials.1.reason"), "exited with status 0");
	assert_contains(string_at(job, "trials.2.reason"), "*y == 2");
	assert_contains(string_at(job, "trials.3.reason"), "undefined reference to `missing'");
}

static void libm_is_there_even_without_its_header(STATE)
{
	static const char *const cases[] = { "", "*y = __builtin_cbrt(*(volatile int *)y) + 0.5",
					     "missing()" };

	write_cases(cases, ARRAY_SIZE(cases));
	assert_string_equal(statuses_of(tune_all("")), "ok ok compile");
}

static void arguments_must_match_the_entry(STATE)
{
	const char *args = "'args': [{'name': 'n', 'type': 'int32', 'value': 1}, {'name': 'y', "
			   "'type': 'int32', 'size': 1, 'access': 'write'}]";

	write_task("t", args, "void kernel(int n, int *y, float *z) {}");
	assert_contains(run_expecting(1, "autotune tune t.json").err, "too few arguments");
	write_task("t", args, "void kernel(float *x, int *y) {}");
	assert_contains(run_expecting(1, "autotune tune t.json").err,
			"compile: the call that args describes");
	write_task("t", args, "void other(void) {}");
	assert_contains(run_expecting(1, "autotune tune t.json").err, "'kernel'");
	write_task("t", format("'options': ['-w'], %s", args),
		   "void kernel(int n, float y[][4]) {}");
	assert_contains(run_expecting(1, "autotune tune t.json").err, "the argument y");
	write_task("t", format("'options': ['-Wall', '-Werror'], %s", args),
		   "void kernel(long n, unsigned y[][1]) { **y = n; }");
	run_ok("autotune tune t.json");
}

static void options_scratch_and_preparation_work_together(STATE)
{
	write_task("t",
		   "'params': {'COPIES': [1, 3], 'SHORT': [0, 1]}, 'options': ['-DFACTOR=2'], "
		   "'reference': {'entry': 'plain'},"
		   "'before': [{'entry': 'clear', 'when': 'COPIES > 1'}], 'args': ["
		   "{'name': 'x', 'type': 'int32', 'size': 1, 'access': 'read', 'prepare': "
		   "{'entry': 'spread', 'size': 'COPIES + 1 - SHORT'}},"
		   "{'name': 'work', 'type': 'int32', 'size': 'COPIES', 'access': 'scratch'},"
		   "{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
		   "void spread(const int *x, int *out) { for (int i = 0; i <= COPIES; i++) out[i] "
		   "= FACTOR * *x; }\n"
		   "void clear(const int *x, int *work, int *y) { work[COPIES - 1] = 0; }\n"
		   "void kernel(const int *x, int *work, int *y) { *y = x[COPIES] + (COPIES > 1 ? "
		   "work[COPIES - 1] : 0); }\n"
		   "void plain(const int *x, int *work, int *y) { *y = FACTOR * *x; }\n");
	assert_string_equal(statuses_of(tune_all("")), "ok wrong ok wrong");
}

static void an_argument_is_there_only_when_the_shape_asks(STATE)
{
	write_task("t",
		   "'shape': {'bias': false}, 'params': {}, 'args': ["
		   "{'name': 'b', 'type': 'int32', 'size': 'int(bias)', 'access': 'read', 'fill': "
		   "[5], 'when': 'bias'},"
		   "{'name': 'n', 'type': 'int32', 'value': 2, 'when': 'not bias'},"
		   "{'name': 'none', 'type': 'int32', 'size': 0, 'access': 'scratch'},"
		   "{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write', 'expect': "
		   "{'fill': '5 if bias else 2'}}]",
		   "#if SHAPE_BIAS\nvoid kernel(const int *b, int *none, int *y) { *y = *b + "
		   "!none; }\n"
		   "#else\nvoid kernel(int n, int *none, int *y) { *y = n + !none; }\n#endif\n");
	assert_string_equal(statuses_of(tune_all("bias=0")), "ok");
	assert_string_equal(statuses_of(tune_all("bias=1")), "ok");
}

static void each_config_has_its_own_tolerance(STATE)
{
	write_task("t",
		   "'params': {'P': 'range(3)'}, 'args': [{'name': 'y', 'type': 'float32', 'size': "
		   "1, 'access': 'write',"
		   "'expect': {'fill': [1]}, 'error': 'absolute', 'tolerance': '0.5 if P == 1 else "
		   "0.125'}]",
		   "void kernel(float *y)\n{\nfor (volatile int i = 0; i < 20000 * P; i++) "
		   "continue;\n*y = P ? 1.25f : 1;\n}\n");
	assert_string_equal(statuses_of(tune_all("")), "ok ok wrong");
}

static void eviction_covers_the_last_level(STATE)
{
	setenv("HWLOC_SYNTHETIC",
	       "Package:1 L3Cache:1(size=268435456) L2Cache:2(size=4194304) Core:1 PU:1", 1);
	assert_true(topology_eviction_bytes() >= (size_t)(256 + 2 * 4) << 20);
}

static void each_way_to_flush_is_its_own_method(STATE)
{
	static const char *const cases[] = { "" };
	json_t *by_instruction, *by_eviction;

	write_cases(cases, ARRAY_SIZE(cases));
	by_instruction = tune_all("");
	setenv("AUTOTUNE_FLUSH", "evict", 1);
	by_eviction = tune_all("");
	assert_contains(string_at(by_eviction, "setup.method"), "cold:evict");
	if (!streq(string_at(by_instruction, "setup.method"),
		   string_at(by_eviction, "setup.method")))
		assert_string_equal(statuses_of(by_eviction), "ok");
}

static void a_fault_of_the_host_is_no_trial(STATE)
{
	static const char *const cases[] = { "", "" };
	struct ran ran;

	write_cases(cases, ARRAY_SIZE(cases));
	write_file(
		"full-cc",
		"#!/bin/sh\n[ \"$1\" = --version ] && exec cc \"$@\"\n"
		"echo 'cc1: fatal error: closing output: No space left on device' >&2\nexit 1\n");
	ran = run_expecting(
		1, "chmod +x full-cc && AUTOTUNE_CC=./full-cc autotune tune t.json --json");
	assert_contains(ran.err, "No space left");
	assert_string_equal(statuses_of(ran.json), "");
	assert_contains(run_expecting(1, "AUTOTUNE_CC=no-such-cc autotune tune t.json").err,
			"'no-such-cc' does not run");
	assert_string_equal(statuses_of(tune_all("")), "ok ok");
}

static void a_workload_beyond_memory_is_refused_in_words(STATE)
{
	assert_contains(
		run_expecting(1, "autotune tune gemm m=1000000 k=1000000 n=1 --trials 1").err,
		"a needs 3814697 MiB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(whatever_a_kernel_does_to_its_process_is_one_trial),
		TEST(libm_is_there_even_without_its_header),
		TEST(arguments_must_match_the_entry),
		TEST(options_scratch_and_preparation_work_together),
		TEST(an_argument_is_there_only_when_the_shape_asks),
		TEST(each_config_has_its_own_tolerance),
		TEST(eviction_covers_the_last_level),
		TEST(each_way_to_flush_is_its_own_method),
		TEST(a_fault_of_the_host_is_no_trial),
		TEST(a_workload_beyond_memory_is_refused_in_words),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
