/* What a kernel finds around it on the CPU: its addresses, its threads and uninitialised memory. */
#include <math.h>

#include "base/cores.h"
#include "task/load/load.h"
#include "tests/support/in_process.h"

#define ARGS                                                                     \
	"'args': [{'name': 'x', 'type': 'int32', 'size': 64, 'access': 'read'}," \
	"{'name': 'y', 'type': 'int32', 'size': 64, 'access': 'write'},"         \
	"{'name': 'room', 'type': 'int32', 'size': 64, 'access': 'scratch'}]"
#define KERNEL "void kernel(const int *x, int *y, int *room)\n"
#define COPY "for (int i = 0; i < 64; i++) y[i] = x[i];"

static json_t *tune_all(void)
{
	return run_ok("autotune tune t.json --strategy exhaustive --json").json;
}

static void release_task(void *task)
{
	task_free(task);
}

/* With all the time that it wants, a play-off moves everything as often as it ever does. */
static void race_at_leisure(void)
{
	struct race race = { .kind = RACE_PLAYOFF,
			     .configs = { { { 0 } } },
			     .count = 1,
			     .wanted_seconds = 1e6,
			     .max_seconds = INFINITY };
	struct task *task;

	assert_ok(task_load("t.json", &task, &test_error));
	keep_until_end(task, release_task);
	assert_int_equal(race_here(open_session(task, first_device("cpu"), ""), race)->failed, -1);
}

static void no_address_serves_for_most_of_a_race(STATE)
{
	static const char *const places[] = { "input", "output", "scratch", "code",
					      "stack", "small",	 "large" };

	write_task("t", "'params': {'P': [0]}, " ARGS,
		   "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n" KERNEL
		   "{ FILE *log = fopen(\"log\", \"a\"); void *small = malloc(40), *large = "
		   "malloc(100000);\n"
		   "  fprintf(log, \"%p %p %p %p %p %p %p\\n\", x, y, room, kernel,\n"
		   "          __builtin_frame_address(0), small, large);\n"
		   "  free(small); free(large); fclose(log); usleep(600);" COPY "}");
	race_at_leisure();
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const char *commonest =
			run_ok("cut -d ' ' -f %zu log | sort | uniq -c | sort -rn", i + 1).out;
		long calls = strtol(run_ok("wc -l <log").out, NULL, 10);

		expect(4 * strtol(commonest, NULL, 10) < calls, "of %ld calls, the %s had: %.40s",
		       calls, places[i], commonest);
	}
	/* Buffers are promised whole pages, and the stack what the ABI says. */
	assert_string_equal(run("grep -cvE '^([^ ]*000 ){3}[^ ]* [^ ]*0 ' log").out, "0\n");
}

static void what_is_prepared_may_point_to_itself_and_to_its_input(STATE)
{
	write_task("t",
		   "'params': {'P': [0]}, 'args': [{'name': 'x', 'type': 'int32', 'size': 64, "
		   "'access': 'read', 'prepare': {'entry': 'pack', 'size': 64}},"
		   "{'name': 'y', 'type': 'int32', 'size': 64, 'access': 'write'}]",
		   "static const int *input;\n"
		   "void pack(const int *in, void *out) { input = in; *(void **)out = out; }\n"
		   "void kernel(const void *packed, int *y)\n"
		   "{ const int *x = **(void ***)packed == packed ? input : 0;" COPY "}");
	race_at_leisure();
}

/* As with a plan of FFTW's. P=2 overruns into a gap between buffers, in its third call. */
static void a_kernel_may_keep_pointers_to_its_arguments(STATE)
{
	write_task("t",
		   "'params': {'P': [0, 1, 2]}, 'default': {'P': 0}, 'args': ["
		   "{'name': 'x', 'type': 'int32', 'size': 64, 'access': 'read'},"
		   "{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'},"
		   "{'name': 'room', 'type': 'int32', 'size': 1, 'access': 'scratch'}]",
		   KERNEL "{ static const int *in; static int *out, *sum, calls;\n"
			  "  if (!in) in = x, out = y, sum = room;\n"
			  "  *sum = P == 2 && ++calls > 2 ? in[1 << 20] : 0;\n"
			  "  for (int i = 0; i < 64; i++) *sum += in[i];\n"
			  "  *out = *sum; }");
	assert_string_equal(statuses_of(tune_all()), "ok ok crash");
}

static void openmp_and_pinning_follow_each_configs_threads(STATE)
{
	write_file("verify.c",
		   "int verify(const int *x, const int *y, int *room) { int wrong = 0;\n"
		   "#pragma omp parallel for num_threads(2) reduction(+: wrong)\n"
		   "  for (int i = 0; i < 64; i++) wrong += y[i] != x[i];\n"
		   "  return wrong; }");
	write_task("t",
		   "'params': {'T': [1, 2, 3]}, 'default': {'T': 2}, 'threads': 'T', 'options': "
		   "['-fopenmp'], 'verify': {'source': 'verify.c', 'entry': 'verify'}, " ARGS,
		   format("#define _GNU_SOURCE\n#include <sched.h>\n#include <stdlib.h>\n" KERNEL
			  "{ cpu_set_t cpus; int team = 0; sched_getaffinity(0, sizeof(cpus), "
			  "&cpus);\n"
			  "#pragma omp parallel reduction(+: team)\n  team++;\n"
			  "  if (team != T || (CPU_COUNT(&cpus) != T && (T == 1 || "
			  "CPU_COUNT(&cpus) != %zu)))\n"
			  "    abort();" COPY "}",
			  cores_usable()));
	assert_string_equal(statuses_of(run_ok("OMP_NUM_THREADS=5 autotune tune t.json --strategy "
					       "exhaustive --json")
						.json),
			    "ok ok ok");
}

static void expect_faulty_default(const char *memory)
{
	json_t *job;

	write_task("t", "'params': {'P': [0, 1]}, 'default': {'P': 0}, " ARGS,
		   format("#include <stdlib.h>\n" KERNEL "{ %s; if (P) sum[40] = 0;\n"
			  "  for (int i = 0; i < 64; i++) y[i] = sum[40] += x[i]; }",
			  memory));
	job = tune_all();
	assert_string_equal(statuses_of(job), "wrong ok");
	assert_contains(string_at(job, "trials.0.reason"), "uninitialised memory");
	assert_contains(string_at(job, "warning"), "no working default");
}

static void a_default_that_reads_uninitialised_memory_is_not_taken_to_be_right(STATE)
{
	expect_faulty_default("volatile int sum[200]");
#ifndef __SANITIZE_ADDRESS__ /* whose allocator is its own */
	expect_faulty_default("int *volatile sum = malloc(100000)");
#endif
}

/* The default is P=0, and the configs that meet @differs do what @statement says. */
static void write_dissenters(const char *differs, const char *statement)
{
	write_task("t", "'params': {'P': 'range(6)'}, 'default': {'P': 0}, " ARGS,
		   format(KERNEL "{ for (int i = 0; i < 64; i++) if (%s) %s; else y[i] = x[i]; }",
			  differs, statement));
}

static void a_default_that_all_others_contradict_is_named(STATE)
{
	write_dissenters("P && i == 9", "y[i] = x[i] + 1");
	for (int again = 0; again < 2; again++)
		assert_contains(run_expecting(2, "autotune tune t.json").err,
				"the default may be wrong");
	/* Not where they disagree among themselves, skip the same work, or are no clear majority.
	 */
	write_dissenters("P && i == 9", "y[i] = x[i] + P");
	assert_string_equal(statuses_of(tune_all()), "ok wrong wrong wrong wrong wrong");
	write_dissenters("P && i > 60", "continue");
	assert_string_equal(statuses_of(tune_all()), "ok wrong wrong wrong wrong wrong");
	write_dissenters("P > 1 && i == 9", "y[i] = x[i] + 1");
	assert_string_equal(statuses_of(tune_all()), "ok ok wrong wrong wrong wrong");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(no_address_serves_for_most_of_a_race),
		TEST(what_is_prepared_may_point_to_itself_and_to_its_input),
		TEST(a_kernel_may_keep_pointers_to_its_arguments),
		TEST(openmp_and_pinning_follow_each_configs_threads),
		TEST(a_default_that_reads_uninitialised_memory_is_not_taken_to_be_right),
		TEST(a_default_that_all_others_contradict_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
