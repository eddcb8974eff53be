/* Lock files, the Make and CMake examples, and what a stranger's records can put into a build. */
#include <signal.h>

#include "base/process.h"
#include "tests/support/gated.h"
#include "tests/support/tvm_log.h"

static void a_locked_header_stays_the_same_with_a_faster_record_and_no_daemon(STATE)
{
	static const char *const tasks[] = { "t.json", "t", "gemm m=3" };
	const char *before[ARRAY_SIZE(tasks)];
	pid_t daemon = start_daemon("");

	write_gated_task("[1, 50]", 50);
	run_ok("autotune tune t.json --trials 1");
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++)
		before[i] = run_ok("autotune get %s --format source && autotune lock %s", tasks[i],
				   tasks[i])
				    .out;
	assert_int_equal(integer_at(run_ok("autotune tune t.json --json").json, "best.config.P"),
			 1);
	assert_string_equal(run_ok("autotune get t n=1 --format source").out, before[0]);
	finish(daemon, SIGTERM);
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++)
		assert_string_equal(
			run_ok("autotune get %s --frozen --format source", tasks[i]).out,
			before[i]);

	assert_contains(run_expecting(1, "autotune lock").err, "cannot reach");
	run_ok("autotune lock --check && autotune lock --store store");
	assert_string_equal(run_ok("autotune get t.json --format cflags").out, "-DP=1\n");
}

static void a_miss_or_a_changed_source_warns_or_under_frozen_fails(STATE)
{
	write_gated_task("[1, 50]", 50);
	assert_contains(run_expecting(3, "autotune get t.json --frozen").err, "no lock file");
	run_ok("autotune tune t.json && autotune lock t.json");
	assert_contains(run_ok("autotune get t.json n=2").err, "'t cpu n=2' is not locked");
	assert_contains(run_expecting(3, "autotune get t.json n=2 --frozen").err, "not locked");
	run_expecting(1, "autotune lock --check t.json n=2");
	assert_contains(run_ok("autotune get t.json --lock typo").err, "no lock file typo");
	assert_contains(run_expecting(3, "autotune lock --store empty").err,
			"worse than the locked one");
	assert_int_equal(integer_at(run_ok("autotune explain t.json --store empty --json").json,
				    "locked.config.P"),
			 1);

	run_ok("cp t.c old.c && echo '/* edited */' >> t.c");
	assert_contains(run_ok("autotune get t.json").err, "has changed since it was locked");
	run_expecting(3, "autotune get t.json --frozen");
	run_expecting(3, "autotune get t.json --require exact");
	assert_json(at(run_ok("autotune get t.json --json").json, "stale"), "['source']");
	assert_contains(run_expecting(1, "cp autotune.lock kept && autotune lock --check").err,
			"1 of 1 answers are out of date");
	run_ok("cmp autotune.lock kept");

	write_gated_task("[2, 50]", 50);
	assert_contains(run_expecting(3, "autotune get t.json --frozen").err,
			"P=1 is not among its values");
	assert_string_equal(run_ok("autotune get t.json --format cflags").out, "-DP=50\n");
}

static void a_lock_is_sorted_and_can_be_moved_with_its_project(STATE)
{
	const char *ask = "--workload '[\"op\", 1]' --target cuda";

	write_gated_task("[1]", 1);
	write_file("in.log", tvm_line("cuda", 1, 4, "1"));
	run_ok("sed -i 's/\"index\": 0/\"index\": 99999999999999999999999/' in.log && autotune "
	       "import in.log");
	run_ok("mkdir -p p/src p/ci && mv t.* p/src && export AUTOTUNE_LOCK=p/ci/a.lock && "
	       "autotune lock %s &&"
	       "for n in 3 1 2 5 4; do autotune lock p/src/t.json n=$n & done; wait",
	       ask);
	run_ok("for n in 1 2 3 4 5; do autotune lock p/src/t.json n=$n --lock p/ci/b.lock; done && "
	       "autotune lock %s -o p/ci/b.lock",
	       ask);
	run_ok("cmp p/ci/a.lock p/ci/b.lock && tail -n +2 p/ci/a.lock | LC_ALL=C sort -c && mv p "
	       "'new place' && rm -r store");
	run_ok("sed -i 's/$/\\r/' 'new place/ci/a.lock' && cd 'new place/ci' && autotune lock "
	       "--check --lock a.lock");
	assert_contains(
		run_ok("autotune get %s --frozen --lock 'new place/ci/a.lock' --json", ask).out,
		"99999999999999999999999");
	assert_contains(
		run_expecting(2, "echo '<<<<<<< HEAD' > autotune.lock && autotune get gemm").err,
		"autotune.lock:1: expected a key");
	write_file("autotune.lock", "caf\xe9\t{}\n");
	assert_contains(run_expecting(2, "autotune get gemm").err,
			"autotune.lock:1: a key is not valid UTF-8");
}

static void a_lock_file_is_not_changed_without_holding_it(STATE)
{
	const char *refusing =
		"LD_PRELOAD=./refuse.so ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0";

	write_file("refuse.c",
		   "#include <errno.h>\nint flock(void) { errno = ENOLCK; return -1; }\n");
	run_ok("cc -shared -fPIC -o refuse.so refuse.c && autotune lock gemm && cp autotune.lock "
	       "kept");
	assert_contains(run_expecting(1, "%s autotune lock gemm m=3", refusing).err, "cannot lock");
	run_ok("cmp autotune.lock kept && %s autotune lock --check --socket none", refusing);
}

static void a_strangers_knobs_stay_text_in_every_format(STATE)
{
	const char *get = "autotune get --workload '[\"op\"]' --target cuda --quiet --format";

	write_file("in.log",
		   quotes("{'input': ['cuda', 'op', [], {}], 'result': [[1], 0], 'config': "
			  "{'entity': [['tile', 'sp', [-1, 4]], ['PATH', 'ot', true],"
			  "['x -fplugin=evil\\n#error', 'an', ['$(touch hit) `; \\' "
			  "*/\\n${x}\\\\']]]}}\n"));
	write_file("show.c", "#include <stdio.h>\nint main(void) { printf(\"%d %d %s\", "
			     "TVM_tile_0, TVM_PATH, TVM_x__fplugin_evil_n_error_0); }");
	write_file("Makefile", format("all:\n\t@cc $(shell %s cflags) show.c && ./a.out\n", get));
	run_ok("autotune import in.log --strict");
	assert_string_equal(run_ok("MAKEFLAGS= make -s").out, "-1 1 $(touch hit) '; \" */\n${x}\\");
	assert_string_equal(run_ok("%s header > k.h && cc -include k.h show.c && ./a.out", get).out,
			    run_ok("./a.out").out);
	assert_string_equal(run_ok("set -- $(%s cflags); echo $#", get).out, "4\n");
	assert_string_equal(run_ok("eval \"$(%s env)\" && echo $TVM_tile_1", get).out, "4\n");
	run_ok("%s cmake > k.cmake && cmake -P k.cmake && ! test -e hit", get);
}

static void knobs_that_would_be_one_macro_are_refused(STATE)
{
	static const char *const cases[][2] = {
		{ "['t', 'sp', [1, 2]], ['t_0', 'ot', 3]", "TVM_t_0" },
		{ "['a.b', 'ot', 1], ['a_b', 'ot', 2]", "TVM_a_b" },
	};
	static const char *const formats[] = { "cflags", "header", "cmake", "env" };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *get =
			format("autotune get --workload '[\"op\", %zu]' --target cuda --format", i);

		write_file("in.log",
			   quotes(format("{'input': ['cuda', 'op', [%zu], {}], 'result': [[1], 0], "
					 "'config': {'entity': [%s]}}\n",
					 i, cases[i][0])));
		run_ok("autotune import in.log --strict && %s json", get);
		for (size_t j = 0; j < ARRAY_SIZE(formats); j++) {
			struct ran ran = run_expecting(2, "%s %s", get, formats[j]);

			assert_contains(ran.err, cases[i][1]);
			assert_string_equal(ran.out, "");
		}
	}
}

static void a_directory_on_the_path_is_not_taken_for_the_compiler(STATE)
{
	autofree char *found = NULL;
	const char *path = format("%s", getenv("PATH"));

	write_file("first/cc/file", "");
	run_ok("mkdir second && cp /bin/true second/cc");
	setenv("PATH", "first:second", 1);
	found = process_find("cc");
	setenv("PATH", path, 1);
	assert_string_equal(found, "second/cc");
}

static void a_packages_config_must_be_one_of_the_tasks_own(STATE)
{
	write_gated_task("[1, 50]", 50);
	run_ok("autotune tune t.json --store maker && autotune export --format package --store "
	       "maker | zcat > package");
	run_ok("sed 's/\"P\":1}/\"P\":\"1 -fplugin=evil\"}/; s/\"P\":50}/\"P\":50.0}/' package | "
	       "autotune packages install -");
	assert_string_equal(run_ok("autotune get t.json --require exact --format cflags").out,
			    "-DP=50\n");
}

static void copy_example(void)
{
	run_ok("cp -r '%s' example && chmod -R u+w example", source_path("examples/saxpy"));
	setenv("AUTOTUNE_STORE", format("%s/store", getenv("HOME")), 1);
	unsetenv("MAKEFLAGS");
}

/* Gives the store an answer that is not the default. */
static void tune_example(void)
{
	run_ok("sed 's/\\[64, 256, 1024\\]/[64]/; s/\"BLOCK\": 256/\"BLOCK\": 64/' "
	       "example/saxpy.json > example/narrow.json &&"
	       "autotune tune example/narrow.json n=65536 --trials 1");
}

static void the_make_example_rebuilds_only_when_the_answer_changes(STATE)
{
	copy_example();
	assert_string_equal(run_ok("make -s -C example -j2 && example/demo").out,
			    "6, with BLOCK=256 AHEAD=0\n");
	assert_lacks(run_ok("make -C example").out, "main.c");
	tune_example();
	assert_string_equal(run_ok("make -s -C example && example/demo").out,
			    "6, with BLOCK=64 AHEAD=0\n");
}

static void the_cmake_example_rebuilds_only_when_the_answer_changes(STATE)
{
	copy_example();
	run_ok("cmake -S example -B out -DAutotune_DIR='%s' && cmake --build out",
	       source_path("etc"));
	assert_string_equal(run_ok("out/demo").out, "6, with BLOCK=256 AHEAD=0\n");
	assert_lacks(run_ok("cmake --build out").out, "Building");
	tune_example();
	assert_string_equal(run_ok("cmake --build out >&2 && out/demo").out,
			    "6, with BLOCK=64 AHEAD=0\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_locked_header_stays_the_same_with_a_faster_record_and_no_daemon),
		TEST(a_miss_or_a_changed_source_warns_or_under_frozen_fails),
		TEST(a_lock_is_sorted_and_can_be_moved_with_its_project),
		TEST(a_lock_file_is_not_changed_without_holding_it),
		TEST(a_strangers_knobs_stay_text_in_every_format),
		TEST(knobs_that_would_be_one_macro_are_refused),
		TEST(a_directory_on_the_path_is_not_taken_for_the_compiler),
		TEST(a_packages_config_must_be_one_of_the_tasks_own),
		TEST(the_make_example_rebuilds_only_when_the_answer_changes),
		TEST(the_cmake_example_rebuilds_only_when_the_answer_changes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
