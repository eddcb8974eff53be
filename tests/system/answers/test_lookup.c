/* The rules of the lookup, explain, and misses. */
#include <inttypes.h>
#include <math.h>

#include "base/random.h"
#include "tests/support/gated.h"
#include "tests/support/records.h"
#include "tests/support/tvm_log.h"

#define X86 "llvm -model=a -mtriple=x86_64-linux-gnu"
#define SIZED                                                                              \
	"'shape': {'m': 16, 'n': 16, 'threads': 1}, 'sizes': ['m', 'n'], 'params': {'P': " \
	"'range(1, 999)'}, 'default': {'P': 1}"
#define TILED                                                                                     \
	"'backend': 'cuda', 'global': [1], 'params': {'P': [1, 32768, 66560]}, 'default': {'P': " \
	"1}, 'shared_bytes': 'P'"

/* The same task as a file, for the commands. */
static const struct task *task_with(const char *fields)
{
	write_file("t.json", dump(definition_of(fields)));
	return task_of(fields);
}

static struct records at_shape(const struct task *task, const char *shape, const char *target)
{
	return (struct records){ .workload = workload_of(task, shape, target) };
}

static void add(const struct task *task, const char *shape, const char *target, int p,
		double seconds)
{
	add_trials(at_shape(task, shape, target), format("[[{'P': %d}, %g]]", p, seconds));
	add_check(at_shape(task, shape, target), format("{'P': %d}", p), 4);
}

static int64_t best(const struct task *task, const char *shape, const char *target)
{
	return integer_at(answer_for(at_shape(task, shape, target)), "config.P");
}

static void levels_are_tried_in_order(STATE)
{
	static const char *const levels[][2] = {
		{ "opencl -keys=other", "kind" },
		{ "opencl -keys=gpu", "key" },
		{ "opencl -keys=bifrost", "key" },
		{ "opencl -device=mali -keys=other", "device" },
		{ "opencl -model=rk3399", "model" },
	};
	const struct task *task = task_with(SIZED);
	const char *asker = "opencl -model=rk3399 -device=mali -keys=bifrost,gpu";

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		add(task, i % 2 ? "m=20" : "", levels[i][0], (int)i + 2, (double)i + 1);
		assert_string_equal(string_at(answer_for(at_shape(task, "", asker)), "match"),
				    levels[i][1]);
		assert_int_equal(best(task, "", asker), i + 2);
	}
}

static void a_config_that_failed_here_is_not_taken_from_elsewhere(STATE)
{
	const struct task *task = task_with(SIZED);

	add_trials(at_shape(task, "m=16", X86), "[[{'P': 2}, 1], [{'P': 3}, 2]]");
	add_check(at_shape(task, "m=16", X86), "{'P': 2}", 4);
	add_check(at_shape(task, "m=16", X86), "{'P': 3}", 4);
	add(task, "m=20", X86, 2, 0);
	assert_int_equal(best(task, "m=20", X86), 3);
	assert_int_equal(best(task, "m=21", X86), 2);
	add(task, "m=20", "llvm -model=b -mtriple=x86_64-linux-gnu", 3, 1);
	add(task, "m=20", X86, 3, 0);
	assert_int_equal(best(task, "m=20", X86), 1);
}

static void an_arm_key_alone_rules_out_x86_records(STATE)
{
	const struct task *task = task_with(SIZED);

	add(task, "", X86, 2, 1);
	assert_int_equal(best(task, "", "llvm"), 2);
	assert_int_equal(best(task, "", "llvm -device=arm_cpu"), 1);
	assert_int_equal(best(task, "", "llvm -keys=arm_cpu -model=rk3399"), 1);
}

static void a_feature_alone_rules_out_other_architectures(STATE)
{
	const struct task *task = task_with(SIZED);

	add(task, "", X86, 2, 1);
	assert_int_equal(best(task, "", "llvm -mattr=+neon"), 1);
	assert_int_equal(best(task, "", "llvm -mattr=+v8.2a,+sve"), 1);
	add(task, "", "llvm -mtriple=aarch64-linux-gnu", 3, 1);
	add(task, "", "llvm -mtriple=armv7l-linux-gnueabihf", 4, 1);
	assert_int_equal(best(task, "", "llvm -mattr=+sse4.2"), 2);
	assert_int_equal(best(task, "", "llvm -mattr=+neon"), 3);
	assert_int_equal(best(task, "", "llvm -mattr=+neon,+vfp4"), 4);
}

static void a_near_shape_stands_in_but_not_a_far_one(STATE)
{
	const struct task *task = task_with(SIZED);
	struct ran ran;

	add(task, "m=16", X86, 2, 1);
	add(task, "m=64", X86, 3, 1);
	assert_int_equal(best(task, "m=1", X86), 1);
	assert_int_equal(best(task, "m=7", X86), 1);
	assert_int_equal(best(task, "m=8", X86), 2);
	assert_int_equal(best(task, "m=33,n=32", X86), 3);
	assert_int_equal(best(task, "m=16,threads=2", X86), 1);
	ran = run_ok("autotune get t.json m=20 --target '" X86 "' --require model --json");
	assert_true(json_is_false(at(ran.json, "exact_shape")));
	assert_contains(ran.err, "tuned for m=16 n=16");
	assert_contains(
		run_expecting(3, "autotune get t.json m=20 --target '" X86 "' --require exact").err,
		"another shape");
}

static void a_near_config_must_meet_the_asked_shapes_constraints(STATE)
{
	const struct task *task = task_with(SIZED ", 'constraints': ['m % P == 0']");

	add(task, "m=16", X86, 16, 1);
	add(task, "m=30", X86, 6, 1);
	assert_int_equal(best(task, "m=18", X86), 6);
	add(task, "m=16", X86, 2, 5);
	assert_int_equal(best(task, "m=18", X86), 2);
}

static double log_distance(const uint64_t *a, const uint64_t *b)
{
	double m = fabs(log2((double)a[0] / (double)b[0])),
	       n = fabs(log2((double)a[1] / (double)b[1]));

	return m > 1 || n > 1 ? INFINITY : m + n;
}

static const char *random_sizes(struct random *random, uint64_t *sizes)
{
	for (size_t i = 0; i < 2; i++)
		sizes[i] = (uint64_t)exp2((double)random_below(random, 14000) / 1000);
	return format("m=%" PRIu64 ",n=%" PRIu64, sizes[0], sizes[1]);
}

static void the_index_finds_what_a_full_scan_would(STATE)
{
	const struct task *task = task_with(SIZED);
	struct random random = { 3 };
	uint64_t stored[150][2], asked[2];

	for (size_t i = 0; i < ARRAY_SIZE(stored); i++)
		add(task, random_sizes(&random, stored[i]), X86, (int)i + 2, 1);
	for (int i = 0; i < 3000; i++) {
		int64_t p = best(task, random_sizes(&random, asked), X86);
		double nearest = INFINITY;

		for (size_t j = 0; j < ARRAY_SIZE(stored); j++)
			nearest = fmin(nearest, log_distance(asked, stored[j]));
		expect(p == 1 ? isinf(nearest)
			      : log_distance(asked, stored[p - 2]) < nearest + 1e-9,
		       "m=%" PRIu64 " n=%" PRIu64, asked[0], asked[1]);
	}
}

static void the_similar_machine_beats_the_faster_one(STATE)
{
	const struct task *task = task_with(SIZED);

	add(task, "", "llvm -mcpu=skylake-avx512", 2, 0.001);
	add(task, "", "llvm -mcpu=haswell", 3, 0.002);
	assert_int_equal(best(task, "", "llvm -mcpu=core-avx2"), 3);
	assert_int_equal(best(task, "", "llvm -mcpu=cascadelake"), 2);
	write_file("in.log", format("%s%s", tvm_line("llvm -mcpu=skylake-avx512", 1, 1, "0.001"),
				    tvm_line("llvm -mcpu=core-avx2", 1, 2, "0.002")));
	run_ok("autotune import in.log");
	assert_int_equal(tvm_id("llvm -mcpu=core-avx2", 1), 2);
}

static void a_config_is_rated_against_its_own_machines_best(STATE)
{
	const struct task *task = task_with(TILED);

	add_trials(at_shape(task, "", "cuda -model=fast"), "[[{'P': 66560}, 1], [{'P': 1}, 3]]");
	add_trials(at_shape(task, "", "cuda -model=slow"),
		   "[[{'P': 66560}, 100], [{'P': 32768}, 110]]");
	assert_int_equal(best(task, "", "cuda -max_shared_memory_per_block=65536"), 32768);
}

static void a_best_over_the_limit_gives_way_with_the_reason(STATE)
{
	const char *asker = "--target 'cuda -model=a -max_shared_memory_per_block=65536'";
	const char *reason = "it needs 66560 bytes of shared memory, and the limit is 65536";
	struct ran ran;

	add_trials(at_shape(task_with(TILED), "", "cuda -model=a"),
		   "[[{'P': 66560}, 1], [{'P': 32768}, 2]]");
	ran = run_ok("autotune get t.json %s --format cflags", asker);
	assert_string_equal(ran.out, "-DP=32768\n");
	assert_contains(ran.err, reason);
	assert_contains(run_ok("autotune explain t.json %s", asker).out,
			format("not P=66560, at 1 s: %s", reason));
}

static void the_nearest_compiler_serves_and_is_marked_stale(STATE)
{
	struct records records = at_shape(task_with(SIZED), "", X86);
	static const char *const compilers[] = { "cc 3.5.1", "cc 3.3.1", "cc 12.0" };

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		records.compiler = compilers[i];
		add_trials(records, format("[[{'P': %zu}, 1]]", i + 2));
	}
	records.compiler = "cc 3.10";
	assert_string_equal(string_at(answer_for(records), "origin.compiler"), "cc 3.5.1");
	assert_json(at(answer_for(records), "stale"), "['compiler']");
	assert_contains(
		run_ok("autotune explain t.json --target \"" X86 " -compiler='cc 3.10'\"").out,
		"compiler: asked cc 3.10, stored cc 3.5.1");
}

static void a_sister_model_is_a_fallback_and_says_so_in_one_line(STATE)
{
	const struct task *task = task_with(TILED);
	struct ran ran;

	add(task, "", "cuda -model=A100", 32768, 1);
	add(task, "", "cuda -model=H200", 66560, 2);
	ran = run_ok("autotune get t.json --target \"cuda -model='H200 NVL'\" --json");
	assert_string_equal(string_at(ran.json, "match"), "key");
	assert_contains(ran.err, "matches by key only, and is from cuda -model=H200");
	assert_ptr_equal(strchr(ran.err, '\n') + 1, ran.err + strlen(ran.err));
	run_expecting(3,
		      "autotune get t.json --target \"cuda -model='H200 NVL'\" --require device");
}

static void the_order_of_imports_changes_no_answer(STATE)
{
	write_file("a.log", tvm_line("cuda -model=a", 1, 1, "2"));
	write_file("b.log", tvm_line("cuda -model=b", 1, 2, "1"));
	run_ok("autotune import a.log b.log && autotune import b.log a.log --store other");
	assert_true(json_equal(
		tvm_answer("cuda", 1),
		run_ok("autotune get --workload '[\"op\", 1]' --target cuda --store other --json")
			.json));
}

static void explain_names_the_one_field_that_differs(STATE)
{
	struct ran ran;

	add(task_with(SIZED), "threads=2", X86, 2, 1);
	ran = run_ok("autotune explain t.json --target '" X86 "'");
	assert_contains(ran.out, "model a: no record\nkey cpu: no record\nkind llvm: no record");
	assert_contains(ran.out, "threads: asked 1, stored 2");
	assert_contains(ran.out, "To improve it: autotune tune t.json  # on such a machine");
	ran = run_ok("autotune explain t.json threads=2 --target '" X86 "' --json");
	assert_true(
		json_equal(at(ran.json, "answer"),
			   run_ok("autotune get t.json threads=2 --target '" X86 "' --json").json));
	assert_true(json_is_null(at(ran.json, "advice")));
	assert_contains(
		run_ok("autotune explain t.json threads=2 --cache warm --target '" X86 "'").out,
		"cache: asked warm, stored cold");

	write_file("in.log", tvm_line("cuda", 224, 1, "1"));
	ran = run_expecting(3, "autotune import in.log && autotune explain --workload '[\"op\", "
			       "112]' --target cuda");
	assert_contains(ran.out, "argument 1: asked 112, stored 224");
	assert_contains(ran.out, "autotune pull cuda");
}

static void explains_advice_makes_the_answer_exact(STATE)
{
	write_gated_task("[1]", 1);
	run_ok("%s",
	       string_at(
		       run_ok("autotune explain t.json n=3 --cache warm --store 'a b' --json").json,
		       "advice"));
	run_ok("autotune get t.json n=3 --cache warm --store 'a b' --require exact");
}

static void misses_are_counted_listed_and_tuned(STATE)
{
	json_t *misses;

	write_gated_task("[1, 2]", 1);
	run_ok("autotune get t.json n=9 && autotune tune t.json && autotune get t n=2");
	start_daemon("");
	run_ok("autotune get t && autotune get t.json n=2 && autotune get t n=3 --cache warm && "
	       "autotune get t n=4 --target llvm");
	run_ok("autotune get t n=5 --target \"$(autotune target)\"");
	assert_int_equal(http("GET", "/v1/best?task=t&shape=n=2&require=exact", NULL).status, 404);
	misses = at(run_ok("autotune misses --json").json, "misses");
	assert_int_equal(json_array_size(misses), 4);
	assert_json(at(misses, "0"), "{'task': 't', 'shape': 'n=2', 'device': 'cpu', 'target': "
				     "null, 'cache': null, 'count': 3, 'tunable_on': 'cpu'}");

	assert_contains(run_ok("autotune tune --misses --trials 1").err,
			"1 of the misses are for other devices");
	run_ok("autotune get t n=3 --cache warm --require exact && autotune get t n=5 --require "
	       "exact");
	assert_string_equal(
		run_ok("autotune misses").out,
		"  ASKED  WORKLOAD\n      1  t n=4 on llvm -keys=cpu (not on this host)\n");
	assert_string_equal(run_ok("autotune misses --clear && autotune misses").out, "");
}

static void misses_are_capped(STATE)
{
	start_daemon("");
	for (int round = 0; round < 2; round++) {
		json_t *queries = parse("[]");

		for (int i = 1; i <= 1100; i++)
			json_array_append_new(queries, json_pack("{s:s, s:{s:i}}", "task", "gemm",
								 "shape", "m", round * 2000 + i));
		assert_int_equal(http("POST", "/v1/best", dump(queries)).status, 200);
		assert_int_equal(
			json_array_size(at(http("GET", "/v1/misses", NULL).json, "misses")), 1000);
	}
}

static void one_model_with_no_conflict_is_one_machine(STATE)
{
	write_file("a.log", format("%s%s%s%s", tvm_line("cuda -model=t4", 1, 1, "0.2"),
				   tvm_line("cuda -model=t4 -mtriple=nvptx64", 1, 2, "0.1"),
				   tvm_line("cuda -model=t4 -arch=sm_75", 2, 3, "0.2"),
				   tvm_line("cuda -model=t4 -arch=sm_70", 2, 4, "0.1")));
	run_ok("autotune import a.log");
	assert_int_equal(tvm_id("cuda -model=t4", 1), 2);
	assert_int_equal(tvm_id("cuda", 1), 2);
	assert_int_equal(tvm_id("cuda -model=t4 -mtriple=other", 1), 1);
	assert_int_equal(tvm_id("cuda -model=t4 -arch=sm_75", 2), 3);
}

static void tvms_default_thread_limit_spares_the_cards_own_records(STATE)
{
	const char *get = "autotune get --workload '[\"batch_matmul.cuda\", 1]' --target";

	write_file("a.log",
		   quotes("{'input': ['rocm -model=gfx906', 'batch_matmul.cuda', [1], {}], "
			  "'config': {'entity': [['tile_y', 'sp', [-1, 32, 1]], ['tile_x', "
			  "'sp', [-1, 16, 1]]]}, 'result': [[1], 0]}"));
	run_ok("autotune import a.log");
	run_ok("%s 'rocm -model=gfx906 -max_num_threads=256'", get);
	run_expecting(3, "%s 'rocm -model=gfx900 -max_num_threads=256'", get);
	run_expecting(3, "%s 'rocm -model=gfx906 -max_num_threads=128'", get);
}

static void a_rare_architecture_keeps_its_autotvm_records(STATE)
{
	write_file("a.log", format("%s%s", tvm_line("llvm -mtriple=wasm32", 1, 1, "1"),
				   tvm_line("llvm -mcpu=haswell", 2, 2, "1")));
	run_ok("autotune import a.log");
	assert_int_equal(tvm_id("llvm -mtriple=wasm32-unknown-wasi", 1), 1);
	assert_int_equal(tvm_id("llvm -mtriple=riscv32", 1), 0);
	assert_int_equal(tvm_id("llvm -mtriple=riscv32", 2), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(levels_are_tried_in_order),
		TEST(a_config_that_failed_here_is_not_taken_from_elsewhere),
		TEST(an_arm_key_alone_rules_out_x86_records),
		TEST(a_feature_alone_rules_out_other_architectures),
		TEST(a_near_shape_stands_in_but_not_a_far_one),
		TEST(a_near_config_must_meet_the_asked_shapes_constraints),
		TEST(the_index_finds_what_a_full_scan_would),
		TEST(the_similar_machine_beats_the_faster_one),
		TEST(a_config_is_rated_against_its_own_machines_best),
		TEST(a_best_over_the_limit_gives_way_with_the_reason),
		TEST(the_nearest_compiler_serves_and_is_marked_stale),
		TEST(a_sister_model_is_a_fallback_and_says_so_in_one_line),
		TEST(the_order_of_imports_changes_no_answer),
		TEST(explain_names_the_one_field_that_differs),
		TEST(explains_advice_makes_the_answer_exact),
		TEST(misses_are_counted_listed_and_tuned),
		TEST(misses_are_capped),
		TEST(one_model_with_no_conflict_is_one_machine),
		TEST(tvms_default_thread_limit_spares_the_cards_own_records),
		TEST(a_rare_architecture_keeps_its_autotvm_records),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
