/* Answers go stale with the headers, libraries and variables that their builds really used. */
#include <signal.h>

#include "base/directory.h"
#include "tests/support/staleness.h"

#define FRESH "[]"
#define STALE "['source']"

static void a_header_counts_by_its_content(STATE)
{
	write_file("inc/outer.h", "#define INNER <deep/inner.h>\n#include INNER\n");
	write_file("inc/deep/inner.h", "#define VALUE 1\n");
	write_file("inc/unused.h", "");
	write_value_task(format("'-I%s/inc'", readable_dir()),
			 "#include <outer.h>\n#if 0\n#include <unused.h>\n#endif", "VALUE");
	assert_int_equal(count_new_trials(""), 2);
	run_ok("touch inc/deep/inner.h && echo '/* */' > inc/unused.h");
	assert_stale("", FRESH);
	assert_int_equal(count_new_trials(""), 0);

	run_ok("cp -p inc/deep/inner.h old.h && sed -i s/1/2/ inc/deep/inner.h && "
	       "touch -r old.h inc/deep/inner.h");
	assert_stale("", STALE);
	run_expecting(3, "autotune get t --require exact");
	assert_false(json_is_true(at(run_ok("autotune explain t --json").json, "exact")));
	assert_int_equal(count_new_trials(""), 2);
	assert_stale("", FRESH);

	run_ok("cp old.h inc/deep/inner.h");
	assert_stale("", FRESH);
	run_ok("rm inc/deep/inner.h");
	assert_stale("", STALE);
}

static void write_opencl_task(const char *options, const char *head)
{
	setenv("OCL_ICD_VENDORS", POCL_ICD, 1);
	write_task("t",
		   format("'backend': 'opencl', 'global': [1], 'options': [%s], 'shape': {'n': 1},"
			  "'params': {'P': [1, 2]}, 'default': {'P': 1}, 'entry': 'k',"
			  "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
			  options),
		   format("%s\nkernel void k(global int *y) { *y = VALUE; }\n", head));
}

#define NAME_FROM_P                                                        \
	"#define TEXT(x) #x\n#define QUOTE(x) TEXT(x)\n"                   \
	"#define JOIN(a, b) a##b\n#define PART(p) JOIN(deep/part_, p).h\n" \
	"#include QUOTE(PART(P))"

static void edit_parts(const char *dir)
{
	write_file(format("%s/deep/part_1.h", dir), "#define VALUE 1\n");
	write_file(format("%s/deep/part_2.h", dir), "#define NEXT \"last.h\"\n#include NEXT\n");
	write_file(format("%s/deep/last.h", dir), "#define VALUE 1\n");
	assert_string_equal(statuses_of(run_ok("autotune tune t.json --json").json), "ok ok");
	write_file(format("%s/deep/unused.h", dir), "");
	assert_stale("", FRESH);
	write_file(format("%s/deep/last.h", dir), "#define VALUE 2\n");
	assert_stale("", STALE);
}

static void a_header_that_a_macro_names_counts_on_a_device(STATE)
{
	char outside[] = "/tmp/headers.XXXXXX";

	if (access(POCL_ICD, F_OK) < 0)
		skip();
	/* PoCL takes no blanks in a path, and the test's directory has one. */
	assert_non_null(mkdtemp(outside));
	keep_until_end(format("%s", outside), (void (*)(void *))directory_remove);
	write_opencl_task(format("'-I%s'", outside), NAME_FROM_P);
	edit_parts(outside);
	write_opencl_task("", NAME_FROM_P);
	edit_parts(".");
}

static void a_header_that_a_macro_names_travels_with_the_source(STATE)
{
	write_value_task("", NAME_FROM_P, "VALUE");
	edit_parts(".");
	run_ok("rm -r deep");
	write_value_task("'-Iinc'", NAME_FROM_P "\n", "VALUE");
	edit_parts("inc");
}

static void a_directory_that_a_parameter_names_counts_or_is_refused(STATE)
{
	write_file("inc1/v.h", "#define VALUE 1\n");
	write_file("inc2/v.h", "#define VALUE 1\n");
	write_value_task(format("'-I%s/inc{P}'", getenv("HOME")), "#include <v.h>", "VALUE");
	assert_string_equal(statuses_of(run_ok("autotune tune t.json --json").json), "ok ok");
	write_file("inc2/v.h", "#define VALUE 2\n");
	assert_stale("", STALE);
	if (access(POCL_ICD, F_OK) < 0)
		return;
	write_opencl_task("'-I/usr/include/v{P}'", "#define VALUE 1");
	assert_contains(run("autotune tune t.json").err, "cannot depend on a parameter");
}

static void a_header_of_one_config_counts_too(STATE)
{
	write_file("inc/second.h", "");
	write_value_task("", "#if P == 2\n#include <second.h>\n#endif", "1");
	count_new_trials("CPATH=inc");
	assert_stale("CPATH=inc", FRESH);
	write_file("inc/second.h", "/* */");
	assert_stale("CPATH=inc", STALE);
}

static void a_daemon_follows_its_callers_search_path(STATE)
{
	const char *query = "/v1/best?task=t";

	start_daemon("--devices cpu");
	run_ok("mkdir a b same && echo '#define V 1' | tee a/v.h > same/v.h && echo '#define V 2' "
	       "> b/v.h");
	write_value_task("", "#include <v.h>", "V");
	count_new_trials("CPATH=a");
	assert_stale("CPATH=same", FRESH);
	assert_stale("CPATH=b:a", STALE);

	/* A remembered answer would be repeated. */
	assert_json(at(http("GET", query, NULL).json, "stale"), FRESH);
	write_file("a/v.h", "#define V 3\n");
	assert_json(at(http("GET", query, NULL).json, "stale"), STALE);
	assert_stale("CPATH=a", STALE);
	assert_int_equal(count_new_trials("CPATH=a"), 2);
}

static void a_daemons_own_search_path_serves_callers_with_none(STATE)
{
	pid_t daemon;

	write_file("a/v.h", "#define V 1\n");
	write_file("b/v.h", "#define V 2\n");
	write_value_task("", "#include <v.h>", "V");
	setenv("CPATH", "a", 1);
	daemon = start_daemon("--devices cpu");
	count_new_trials("CPATH=");
	run_ok("touch a/v.h");
	assert_stale("CPATH=", FRESH);
	finish(daemon, SIGTERM);
	setenv("CPATH", "b", 1);
	start_daemon("--devices cpu");
	assert_stale("CPATH=", STALE);
}

static void make_library(const char *dir, int value, const char *command)
{
	write_file(format("%s/v.c", dir), format("int value(void) { return %d; }\n", value));
	run_ok("cd %s && cc -fPIC -c v.c && %s", dir, command);
}

static void a_static_library_counts(STATE)
{
	const char *archive = "ar rcs libv.a v.o";

	make_library("lib", 1, archive);
	write_value_task(format("'-L', '%s/lib', '-lv'", readable_dir()), "int value(void);",
			 "value()");
	count_new_trials("");
	run_ok("touch lib/libv.a");
	assert_stale("", FRESH);
	make_library("lib", 2, archive);
	assert_stale("", STALE);
	assert_int_equal(count_new_trials(""), 2);
}

static void a_library_that_only_another_loads_counts(STATE)
{
	const char *shared = "cc -shared -o libv.so v.o";
	const char *paths = "LIBRARY_PATH=outer LD_LIBRARY_PATH=outer:inner";

	start_daemon("--devices cpu");
	make_library("inner", 1, shared);
	make_library("other", 2, shared);
	write_file("outer/o.c", "int value(void);\nint outer(void) { return value(); }\n");
	run_ok("cd outer && cc -shared -fPIC -o libouter.so o.c -L../inner -lv");
	write_value_task("'-louter'", "int outer(void);", "outer()");
	count_new_trials(paths);
	assert_stale(paths, FRESH);
	assert_stale("LD_LIBRARY_PATH=outer:other", STALE);
	make_library("inner", 3, shared);
	assert_stale(paths, STALE);
}

static void a_search_path_that_goes_away_uncovers_other_files(STATE)
{
	const char *shared = "cc -shared -o libv.so v.o", *here = readable_dir();

	make_library("own", 1, shared);
	make_library("other", 2, shared);
	write_value_task(format("'-L%s/own', '-Wl,-rpath,%s/own', '-lv'", here, here),
			 "int value(void);", "value()");
	count_new_trials("LD_LIBRARY_PATH=other");
	assert_stale("LD_LIBRARY_PATH=other", FRESH);
	assert_stale("LD_LIBRARY_PATH=", STALE);
	assert_int_equal(count_new_trials("LD_LIBRARY_PATH="), 2);

	write_file("inc/zlib.h", "#define ZLIB_VERNUM 1\n");
	write_value_task("", "#include <zlib.h>", "ZLIB_VERNUM");
	count_new_trials("CPATH=inc");
	assert_stale("CPATH=", STALE);
	setenv("CPATH", "inc", 1);
	start_daemon("--devices cpu");
	assert_stale("CPATH=", FRESH);
}

static void a_second_source_counts_and_a_path_in_a_macro_does_not(STATE)
{
	const char *here = readable_dir();

	write_file("log", "");
	write_file("first.h", "");
	write_file("second.h", "#define V 1\n");
	write_file("second.c", "#include \"second.h\"\nint value(void) { return V; }\n");
	write_value_task(format("'%s/second.c', '-I%s', '-DLOG=%s/log'", here, here, here),
			 "#include <first.h>\nint value(void);", "value()");
	count_new_trials("");
	write_file("log", "changed");
	assert_stale("", FRESH);
	write_file("first.h", "/* */");
	assert_stale("", STALE);
	write_file("first.h", "");
	write_file("second.h", "#define V 2\n");
	assert_stale("", STALE);
}

static void a_build_that_lacked_a_file_is_tried_again(STATE)
{
	write_value_task(format("'-I%s'", readable_dir()), "#include <late.h>", "1");
	run_expecting(1, "autotune tune t.json");
	write_file("late.h", "not C\n");
	assert_contains(run_expecting(1, "autotune tune t.json").err, "late.h:1");
	write_file("late.h", "");
	assert_int_equal(count_new_trials(""), 2);
}

static void thread_variables_count_where_they_can_be_read(STATE)
{
	start_daemon("--devices cpu");
	write_value_task("'-fopenmp'", "#include <omp.h>\n#include <stdlib.h>",
			 "omp_get_max_threads() == 7 ? 1 : (abort(), 0)");
	count_new_trials("OMP_NUM_THREADS=7");
	assert_stale("OMP_NUM_THREADS=7 UNRELATED=1", FRESH);
	assert_stale("OMP_NUM_THREADS=3", "['driver']");
	assert_stale("env -u OMP_NUM_THREADS", "['driver']");
	assert_contains(run_expecting(1, "OMP_NUM_THREADS=3 autotune tune t.json").err, "SIGABRT");
	run_ok("OMP_NUM_THREADS=7 autotune lock t.json");
	assert_stale("OMP_NUM_THREADS=7", FRESH);
	assert_stale("OMP_NUM_THREADS=3", "['driver']");

	write_value_task("", "", "1");
	run_ok("rm autotune.lock");
	count_new_trials("OMP_NUM_THREADS=7");
	assert_stale("OMP_NUM_THREADS=3", FRESH);
}

static void a_request_sets_no_other_variable(STATE)
{
	struct ran reply;

	start_daemon("--devices cpu");
	reply = http("POST", "/v1/jobs", "{'task': 'gemm', 'environment': {'LD_PRELOAD': 'x.so'}}");
	assert_int_equal(reply.status, 400);
	assert_contains(reply.out, "LD_PRELOAD");
}

static void a_lock_file_holds_the_headers_too(STATE)
{
	write_file("inc/v.h", "#define V 1\n");
	write_value_task("", "#include <v.h>", "V");
	count_new_trials("CPATH=inc");
	run_ok("CPATH=inc autotune lock t.json && cp autotune.lock first && touch inc/v.h && "
	       "CPATH=inc autotune lock && cmp first autotune.lock && rm -r store && mv inc moved");
	assert_stale("CPATH=moved", FRESH);
	run_ok("CPATH=moved autotune lock --check && ! test -e store");
	assert_stale("", STALE);
	run_ok("autotune get t.json --frozen");

	write_file("moved/v.h", "#define V 2\n");
	assert_stale("CPATH=moved", STALE);
	assert_contains(run_expecting(3, "CPATH=moved autotune get t.json --frozen").err,
			"moved/v.h");
	run_expecting(1, "CPATH=moved autotune lock --check");
}

static void a_package_brings_its_headers(STATE)
{
	write_file("inc/v.h", "#define V 1\n");
	write_value_task("", "#include <v.h>", "V");
	count_new_trials("CPATH=inc");
	run_ok("autotune pack repo --name p --key k --new-key && rm -r store && mv inc moved && "
	       "autotune packages install repo/p-*.jsonl.gz && autotune check");
	assert_stale("CPATH=moved", FRESH);
	write_file("moved/v.h", "#define V 2\n");
	assert_stale("CPATH=moved", STALE);

	/* A job here must not take what it finds for what the package was tuned with. */
	run_ok("CPATH=moved autotune tune t.json n=100");
	assert_stale("CPATH=moved", STALE);
	write_file("moved/v.h", "#define V 1\n");
	assert_stale("CPATH=moved", FRESH);
}

static void assert_lock_is_overruled(void)
{
	struct ran ran = run_ok("autotune get t.json --format env");

	assert_string_equal(ran.out, "P=2\n");
	assert_contains(ran.err, "withdrawn");
	assert_contains(run_expecting(3, "autotune get t.json --frozen").err, "withdrawn");
	assert_contains(run_expecting(1, "autotune lock --check").err, "withdrawn");
}

static void a_locked_config_that_is_found_wrong_is_withdrawn(STATE)
{
	write_task("t",
		   "'params': {'P': [1, 2]}, 'default': {'P': 1}, 'args': [{'name': 'y', 'type': "
		   "'int32', 'size': 1, 'access': 'write', 'expect': {'fill': 1}}]",
		   format("#include <unistd.h>\n"
			  "void kernel(int *y) { *y = P == 2 || access(\"%s/fail\", F_OK) < 0; }\n",
			  readable_dir()));
	run_ok("autotune tune t.json --trials 1 && autotune lock t.json && autotune lock --check");
	assert_string_equal(run_ok("autotune get t.json --frozen --format env").out, "P=1\n");
	run_ok("touch fail && autotune tune t.json --retune");
	assert_lock_is_overruled();
	run_ok("autotune lock --check --socket none && autotune get t.json --frozen --socket none");
	start_daemon("--devices cpu");
	assert_lock_is_overruled();
}

#ifdef HAVE_OPENCL
static void remove_link(void *path)
{
	unlink(path);
}

static void a_devices_headers_and_compiler_count(STATE)
{
	/* PoCL takes no path with a space, and the test's directory has one. */
	char *link = format("/tmp/autotuned-include.%d", getpid());

	if (access(POCL_ICD, F_OK) < 0)
		skip();
	write_file("inc/v.h", "#include \"w.h\"\n");
	write_file("inc/w.h", "#define V 1\n");
	assert_int_equal(symlink(format("%s/inc", readable_dir()), link), 0);
	keep_until_end(link, remove_link);
	write_task("t",
		   format("'backend': 'opencl', 'entry': 'f', 'global': [1], 'params': {'P': [1]},"
			  "'default': {'P': 1}, 'options': ['-DK=1 -I %s'],"
			  "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
			  link),
		   "#include <v.h>\nkernel void f(global int *y) { *y = V; }\n");
	count_new_trials("");
	assert_stale("CC=no-such-cc", FRESH);
	run_ok("autotune lock t.json --lock l && sed -i 's/\"compiler\":\"/&old /' l");
	assert_contains(run_expecting(3, "autotune get t.json --lock l --require exact").err,
			"compiler");
	write_file("inc/w.h", "#define V 2\n");
	assert_stale("", STALE);
}
#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_header_counts_by_its_content),
		TEST(a_header_that_a_macro_names_counts_on_a_device),
		TEST(a_header_that_a_macro_names_travels_with_the_source),
		TEST(a_directory_that_a_parameter_names_counts_or_is_refused),
		TEST(a_header_of_one_config_counts_too),
		TEST(a_daemon_follows_its_callers_search_path),
		TEST(a_daemons_own_search_path_serves_callers_with_none),
		TEST(a_static_library_counts),
		TEST(a_library_that_only_another_loads_counts),
		TEST(a_search_path_that_goes_away_uncovers_other_files),
		TEST(a_second_source_counts_and_a_path_in_a_macro_does_not),
		TEST(a_build_that_lacked_a_file_is_tried_again),
		TEST(thread_variables_count_where_they_can_be_read),
		TEST(a_request_sets_no_other_variable),
		TEST(a_lock_file_holds_the_headers_too),
		TEST(a_package_brings_its_headers),
		TEST(a_locked_config_that_is_found_wrong_is_withdrawn),
#ifdef HAVE_OPENCL
		TEST(a_devices_headers_and_compiler_count),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
