/* Other load during a timing, and cores that are kept free of it. */
#include <signal.h>

#include "base/cores.h"
#include "tests/support/harness.h"

#define ARGS "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]"

static cpu_set_t allowed_cores(void)
{
	cpu_set_t cores;

	assert_int_equal(sched_getaffinity(0, sizeof(cores), &cores), 0);
	return cores;
}

static int last_core(void)
{
	cpu_set_t cores = allowed_cores();
	int core = CPU_SETSIZE - 1;

	while (!CPU_ISSET(core, &cores))
		core--;
	return core;
}

/* Each race is a process of its own, and leaves a byte in the outbox. A call spins for 10 ms. */
static void write_spinning_task(const char *threads)
{
	write_task(
		"t", format("%s" ARGS, threads),
		format("#include <fcntl.h>\n#include <stdlib.h>\n#include <time.h>\n#include "
		       "<unistd.h>\n"
		       "void kernel(int *y)\n{\n\tclock_t start = clock();\n"
		       "\tif (!getenv(\"COUNTED\") && !setenv(\"COUNTED\", \"1\", 1))\n"
		       "\t\twrite(open(\"%s/outbox/races\", O_WRONLY | O_CREAT | O_APPEND, 0600), "
		       "\"r\", 1);\n"
		       "\twhile (clock() - start < CLOCKS_PER_SEC / 100)\n\t\t;\n\t*y = 1;\n}\n",
		       getenv("HOME")));
}

static void a_timing_beside_other_load_is_repeated_and_then_marked(STATE)
{
	const char *on_one_core = format("taskset -c %d", last_core());
	struct ran ran;

	write_spinning_task("");
	/* Over so short a span, the scheduler may all but pass over a single rival. */
	for (int i = 0; i < 4; i++)
		start("%s sh -c 'while :; do :; done'", on_one_core);
	ran = run_ok("%s autotune tune t.json --json", on_one_core);
	assert_true(json_is_true(at(ran.json, "trials.0.disturbed")));
	assert_string_equal(read_file("outbox/races"), "rrr");
	assert_contains(ran.err, "other load");
}

/* Whatever else this machine is doing, a kernel that sleeps waits for no CPU for long. */
static void a_timing_that_nothing_delays_is_not_marked(STATE)
{
	write_task("t", ARGS,
		   "#include <unistd.h>\nvoid kernel(int *y) { usleep(150000); *y = 1; }");
	assert_null(json_object_get(at(run_ok("autotune tune t.json --json").json, "trials.0"),
				    "disturbed"));
}

static void timings_run_on_reserved_cores_and_compilers_do_not(STATE)
{
	cpu_set_t others = allowed_cores();
	int reserved = last_core();
	autotext list = { 0 };

	if (CPU_COUNT(&others) < 2)
		skip();
	CPU_CLR(reserved, &others);
	text_add_cores(&list, &others);
	configure(format("reserved_cores = %d\n", reserved));
	write_file("bin/cc",
		   format("#!/bin/sh\n[ \"$1\" = --version ] || sed -n 's/^Cpus_allowed_list:"
			  "\\s*//p' /proc/self/status >'%s/outbox/cpus'\nexec cc \"$@\"\n",
			  getenv("HOME")));
	write_task("t", "'shape': {'threads': 1}, 'threads': 'threads', " ARGS,
		   format("#define _GNU_SOURCE\n#include <assert.h>\n#include <sched.h>\n"
			  "void kernel(int *y)\n{\n\tcpu_set_t own;\n\tsched_getaffinity(0, "
			  "sizeof(own), "
			  "&own);\n\tassert(CPU_COUNT(&own) >= SHAPE_THREADS);\n"
			  "\tassert(SHAPE_THREADS > 1 || (CPU_COUNT(&own) == 1 && CPU_ISSET(%d, "
			  "&own)));\n"
			  "\t*y = 1;\n}\n",
			  reserved));
	run_ok("chmod +x bin/cc && AUTOTUNE_CC=bin/cc autotune tune t.json");
	assert_string_equal(read_file("outbox/cpus"), format("%s\n", text_string(&list)));
	run_ok("autotune tune t.json threads=2");

	configure("reserved_cores = 1023\n");
	assert_contains(run_expecting(1, "autotune tune t.json --retune").err,
			"reserved_cores is 1023");
}

static void lists_of_cores_read_back_as_written(STATE)
{
	static const char *const bad[] = { "3-1", "1024", "-1", "1-", "a", "1-2-3" };
	autotext list = { 0 };
	cpu_set_t cores;

	assert_ok(cores_parse("8, 2-3,4 1023\n", &cores, &test_error));
	text_add_cores(&list, &cores);
	assert_string_equal(text_string(&list), "2-4,8,1023");
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(cores_parse(bad[i], &cores, &test_error), ERR_INPUT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_timing_beside_other_load_is_repeated_and_then_marked),
		TEST(a_timing_that_nothing_delays_is_not_marked),
		TEST(timings_run_on_reserved_cores_and_compilers_do_not),
		TEST(lists_of_cores_read_back_as_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
