/* Jobs and queries go by the compiler that the caller's build uses. */
#include "tests/support/staleness.h"
#include "tests/support/users.h"

#define FRESH "[]"
#define STALE "['compiler']"

static void need_clang(void)
{
	if (run("command -v clang && cc --version | grep -q 'Free Software'").status != 0)
		skip();
}

static void write_compiler(const char *path, const char *version)
{
	write_file(path,
		   format("#!/bin/sh\n[ \"$1\" = --version ] && exec echo %s\nexec cc \"$@\"\n",
			  version));
	run_ok("chmod +x '%s'", path);
}

static void tune_and_get_use_the_callers_compiler(STATE)
{
	json_t *answer;

	need_clang();
	start_daemon("--devices cpu");
	write_value_task("", "#if P == 2 && !defined(__clang__)\n#error only clang\n#endif", "1");
	assert_string_equal(statuses_of(run_ok("autotune tune t.json --json").json), "ok compile");
	assert_stale("CC=gcc", FRESH);
	assert_int_equal(count_new_trials("CC='env gcc -Wall'"), 0);
	assert_stale("CC='gcc -ffast-math'", STALE);
	assert_stale("CC=clang", STALE);
	run_ok("CC=clang autotune get t --compiler gcc --require exact");
	run_expecting(3, "autotune explain t --compiler clang --require exact");

	assert_string_equal(statuses_of(run_ok("CC=clang autotune tune t.json --json").json),
			    "ok ok");
	answer = run_ok("autotune get t --compiler clang --require exact --json").json;
	assert_contains(string_at(answer, "origin.compiler"), "clang");
	assert_stale("", FRESH);
	run_ok("autotune bench t --compiler clang --config P=2 --budget 3s");
}

static void a_compiler_that_does_not_run_is_named(STATE)
{
	write_value_task("", "", "1");
	count_new_trials("");
	assert_stale("CC=no-such-cc", STALE);
	assert_contains(run_expecting(1, "CC=no-such-cc autotune tune t.json").err, "'no-such-cc'");
	assert_contains(run_expecting(2, "CC='$(touch hit)' autotune tune t.json").err,
			"no plain command");
	run_ok("! test -e hit");
}

static void a_cached_version_ends_with_its_program(STATE)
{
	const char *build = "cc -DVERSION=%d -o bin/fake fake.c";

	write_file("bin/.keep", "");
	write_file("fake.c",
		   "#include <stdio.h>\n#include <string.h>\n#include <unistd.h>\n"
		   "int main(int argc, char **argv)\n{\n\tif (strcmp(argv[1], \"--version\"))\n"
		   "\t\treturn argv[0] = \"cc\", execvp(\"cc\", argv);\n"
		   "\tfopen(\"asked\", \"w\");\n\tprintf(\"fake %d\\n\", VERSION);\n}\n");
	run_ok(build, 1);
	write_value_task("", "", "1");
	count_new_trials("CC=bin/fake");
	run_ok("rm asked");
	assert_stale("CC=bin/fake", FRESH);
	run_ok("! test -e asked");
	run_ok(build, 2);
	assert_stale("CC=bin/fake", STALE);
}

static void a_locked_answer_is_stale_under_a_new_compiler(STATE)
{
	write_value_task("", "", "1");
	write_compiler("new dir/cc", "cc 99");
	count_new_trials("");
	run_ok("autotune lock t.json && rm -r store");
	assert_stale("", FRESH);
	assert_stale("CC='new dir/cc'", STALE);
	assert_stale("AUTOTUNE_CC='new dir/cc'", STALE);
	run_ok("export CC='new dir/cc' && autotune get t.json --frozen && autotune lock --check");
	run_expecting(1, "autotune lock --check --require exact --compiler 'new dir/cc'");
}

static void a_lock_from_an_engine_with_its_own_compiler_is_fresh(STATE)
{
	write_value_task("", "", "1");
	write_compiler("own-cc", "cc 99");
	configure("[measure]\ncompiler = ./own-cc\n");
	count_new_trials("");
	run_ok("autotune lock t.json");
	assert_stale("", FRESH);
	assert_stale("CC=cc", STALE);
}

static void a_daemon_notices_that_its_own_compiler_was_replaced(STATE)
{
	write_value_task("", "", "1");
	write_compiler("own-cc", "cc 1");
	configure("[measure]\ncompiler = ./own-cc\n");
	start_daemon("--devices cpu");
	count_new_trials("");
	assert_json(at(http("GET", "/v1/best?task=t", NULL).json, "stale"), FRESH);
	assert_json(at(http("GET", "/v1/best?task=t&compiler_version=2", NULL).json, "stale"),
		    STALE);
	write_compiler("own-cc", "cc 22");
	assert_stale("", STALE);
	assert_int_equal(count_new_trials(""), 2);
	assert_stale("", FRESH);
}

static void a_members_compiler_and_search_path_open_nothing(STATE)
{
	need_programs(MEMBER);
	write_compiler("own/bin/cc", "cc 99");
	write_file("own/include/v.h", "#define V 1\n");
	write_value_task("", "#include <v.h>", "V");
	run_ok("chmod -R a+rX own t.*");
	start_shared_daemon(KNOWS_GROUP);
	assert_contains(
		run_expecting(1, "%s autotune tune t.json --compiler own/bin/cc", as(MEMBER)).err,
		"does not run");
	assert_contains(
		run_expecting(1, "%s env CPATH=own/include autotune tune t.json", as(MEMBER)).err,
		"Permission denied");
}

static void cmake_passes_its_own_compiler(STATE)
{
	const char *build =
		"cmake -S . -B %s -DAutotune_DIR='%s' -DCMAKE_C_COMPILER=%s && cmake --build %s";

	need_clang();
	write_value_task("", "", "1");
	write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\n"
				     "find_package(Autotune REQUIRED)\nadd_library(demo)\n"
				     "autotune_source(demo tuned.c TASK t.json REQUIRE exact)\n");
	count_new_trials("");
	run_ok(build, "gcc", source_path("etc"), "gcc", "gcc");
	assert_contains(run(build, "clang", source_path("etc"), "clang", "clang").err,
			"its compiler differs");
}

static void a_failed_link_names_what_is_missing(STATE)
{
	write_value_task("", "int absent(void);", "absent()");
	assert_contains(run_expecting(1, "autotune tune t.json -q").err, "absent");
	write_value_task("'-labsent'", "", "1");
	assert_contains(run_expecting(1, "autotune tune t.json -q").err, "-labsent");
#ifdef HAVE_OPENCL
	write_task("t",
		   "'backend': 'opencl', 'entry': 'f', 'global': [1], 'params': {'P': [1]},"
		   "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
		   "int absent(void);\nkernel void f(global int *y) { *y = absent(); }\n");
	if (access(POCL_ICD, F_OK) == 0)
		assert_contains(run_expecting(1, "autotune tune t.json -q").err, "absent");
#endif
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(tune_and_get_use_the_callers_compiler),
		TEST(a_compiler_that_does_not_run_is_named),
		TEST(a_cached_version_ends_with_its_program),
		TEST(a_locked_answer_is_stale_under_a_new_compiler),
		TEST(a_lock_from_an_engine_with_its_own_compiler_is_fresh),
		TEST(a_daemon_notices_that_its_own_compiler_was_replaced),
		TEST(a_members_compiler_and_search_path_open_nothing),
		TEST(cmake_passes_its_own_compiler),
		TEST(a_failed_link_names_what_is_missing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
