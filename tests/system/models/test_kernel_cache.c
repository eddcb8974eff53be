/* The limit on the cache of compiled kernels. */
#include "tests/support/models.h"

#define RUN "autotune run m.onnx --iter 1 "
#define OLD_KERNEL "kernels/0123456789abcdef0123456789abcde"

static int enter_with_own_cache(void **state)
{
	return sandbox_enter(state) < 0 ? -1 : setenv("AUTOTUNE_KERNEL_CACHE", "kernels", 1);
}

#define CACHE_TEST(function) \
	cmocka_unit_test_setup_teardown(function, enter_with_own_cache, sandbox_leave)

/* Each size is another kernel. Returns how many were compiled. */
static int64_t run_size(int size, const char *limit)
{
	write_model(format("input x float32[%d]; y = Relu x; output y", size));
	return integer_at(run_ok("AUTOTUNE_KERNEL_CACHE_SIZE=%s " RUN "--json", limit).json,
			  "kernels.compiled");
}

static bool exists(const char *path)
{
	return access(path, F_OK) == 0;
}

static void the_least_recently_used_kernel_goes(STATE)
{
	const char *room_for_two;

	run_size(1, "1G");
	run_ok("touch -d '2 hours ago' kernels/*.bin");
	run_size(2, "1G");
	room_for_two = format(
		"%ld", strtol(run_ok("du -cB1 kernels/*.bin | tail -n 1").out, NULL, 10) * 5 / 4);
	run_ok("find kernels -name '*.bin' -mmin -60 -exec touch -d '1 hour ago' {} +");
	assert_int_equal(run_size(1, room_for_two), 0);
	assert_int_equal(run_size(3, room_for_two), 1);
	assert_string_equal(run_ok("ls kernels | wc -l").out, "6\n");
	assert_int_equal(run_size(1, room_for_two), 0);
	assert_int_equal(run_size(2, room_for_two), 1);
}

static void there_is_a_limit_by_default_and_other_files_are_left_alone(STATE)
{
	run_ok("mkdir -p kernels/pocl/src/lib && cd kernels && truncate -s 1G mine.bin pocl/notes "
	       "pocl/src/lib/a.c");
	run_ok("for i in 1 2 3; do truncate -s 100M " OLD_KERNEL "$i.bin; "
	       "touch -d \"$i days ago\" " OLD_KERNEL "$i.bin; done");
	run_size(1, "");
	assert_true(exists(OLD_KERNEL "2.bin"));
	assert_false(exists(OLD_KERNEL "3.bin"));
	assert_int_equal(run_size(1, "0"), 0);
	assert_string_equal(run_ok("cd kernels && find . ! -type d | sort").out,
			    "./mine.bin\n./pocl/notes\n./pocl/src/lib/a.c\n");
	assert_contains(run_expecting(2, "AUTOTUNE_KERNEL_CACHE_SIZE=big " RUN).err,
			"AUTOTUNE_KERNEL_CACHE_SIZE must be a size");
}

/* The first run finds its Relu in the cache, and then waits in the compiler for its Softmax. */
static void a_kernel_that_another_run_needs_stays(STATE)
{
	pid_t waiting;

	write_file("cc", "#!/bin/sh\n"
			 "here=$(dirname \"$0\")\n"
			 "case \"$*\" in *.c*) if rm \"$here/hold\" 2>/dev/null; then\n"
			 "\techo >\"$here/waiting\"; read -r _ <\"$here/go\"\n"
			 "fi; esac\n"
			 "exec cc \"$@\"\n");
	run_ok("chmod +x cc && mkfifo go");
	setenv("AUTOTUNE_CC", keep_until_end(realpath("cc", NULL), free), 1);
	run_size(1, "1G");
	write_model("input x float32[1]; y = Relu x; z = Softmax x; output y z");
	run_ok("mv m.onnx both.onnx && touch hold");
	waiting = start("autotune run both.onnx --json >report");
	wait_for_file("waiting");
	run_size(2, "0");
	assert_string_equal(run_ok("ls kernels/*.bin | wc -l").out, "1\n");
	run_ok("echo >go");
	assert_int_equal(finish(waiting, 0), 0);
}

/* The engine cannot tell whether a tuned config is stale then, and must still give it. */
static void a_full_cache_needs_no_compiler(STATE)
{
	const char *bare = format("PATH=%s " RUN, build_path("."));
	json_t *tuned, *without;

	write_model("input x float32[3,8]; a = MatMul x float32[8,40]; y = Softmax a; output y");
	tuned = run_ok(RUN "--fast-run --trials 3 --bin-out-dump out --json").json;
	without = run_ok("%s --expect out --tolerance 0 --json", bare).json;
	assert_int_equal(integer_at(without, "kernels.compiled"), 0);
	assert_true(json_equal(at(tuned, "workloads.0.config"), at(without, "workloads.0.config")));
	write_model("input x float32[3,8]; y = Relu x; output y");
	assert_contains(run_expecting(1, "%s", bare).err, "cannot build the kernel of node");
}

static void runs_that_evict_at_once_all_succeed(STATE)
{
	write_model("input x float32[n]; a = Relu x; y = Softmax a; output y");
	run_ok("seq 24 | AUTOTUNE_KERNEL_CACHE_SIZE=40K xargs -P6 -I{} "
	       "sh -c '" RUN "--shape n=$(({} %% 3 + 1))'");
}

static void the_programs_of_pocl_count_too(STATE)
{
	need_pocl();
	unsetenv("POCL_CACHE_DIR");
	write_model("input x float32[4]; y = Relu x; output y");
	assert_contains(run_ok(RUN "--device opencl && find kernels/pocl -type f").out, ".so\n");
	run_ok("AUTOTUNE_KERNEL_CACHE_SIZE=0 " RUN "--device opencl");
	assert_string_equal(run_ok("find kernels ! -type d").out, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CACHE_TEST(the_least_recently_used_kernel_goes),
		CACHE_TEST(there_is_a_limit_by_default_and_other_files_are_left_alone),
		CACHE_TEST(a_kernel_that_another_run_needs_stays),
		CACHE_TEST(a_full_cache_needs_no_compiler),
		CACHE_TEST(runs_that_evict_at_once_all_succeed),
		CACHE_TEST(the_programs_of_pocl_count_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
