/*
 * What the CUDA back end does with no GPU: it compiles, says what is missing, and handles faults.
 */
#include "measure/backends/cuda/compile.h"
#include "measure/backends/cuda/timing.h"
#include "measure/backends/table.h"
#include "measure/candidate/plan.h"
#include "task/load/load.h"
#include "tests/support/cards.h"

#define OUTPUT "{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}"

static void expect_all_else_to_work(const char *reason)
{
	start_daemon("");
	assert_contains(run_ok("autotune devices").out, format("cuda        none: %s", reason));
	assert_contains(run_expecting(2, "autotune tune gemm --device cuda").err, reason);
	assert_contains(run_ok("autotune get gemm --target '" H100 "' --format source").out,
			"gemm_launch");
	run_ok("autotune tune gemm m=4 n=4 k=4 --trials 1");
}

static void with_no_driver_everything_else_works(STATE)
{
	if (run("/sbin/ldconfig -p | grep libcuda.so.1").status == 0 || env_value("TEST_BACKEND"))
		skip();
	unsetenv("LD_LIBRARY_PATH");
	expect_all_else_to_work("no NVIDIA driver is installed");
}

static void the_toolkits_stub_is_not_taken_for_a_driver(STATE)
{
	if (run("mkdir stubs && cp '%s'/lib64/stubs/libcuda.so stubs/libcuda.so.1; test -f "
		"stubs/libcuda.so.1",
		cuda_toolkit())
		    .status != 0)
		skip();
	setenv("LD_LIBRARY_PATH",
	       format("%s/stubs:%s", getenv("HOME"),
		      env_value("LD_LIBRARY_PATH") ? getenv("LD_LIBRARY_PATH") : "/usr/lib"),
	       1);
	expect_all_else_to_work("libcuda.so.1 is the toolkit's stub");
}

static void with_no_toolkit_everything_else_works(STATE)
{
	setenv("AUTOTUNE_CUDA_DIR", source_path("docs"), 1);
	expect_all_else_to_work("no CUDA toolkit with libcudart");
}

/* A toolkit with the real compiler, and tests/support/cuda_stand_in.c for its runtime. */
static void use_stand_in(void)
{
#define NAME_OF(function) SPELT(function) " "
	run_ok("mkdir -p toolkit/lib && ln -s '%s'/lib*/libnvrtc*.so.* toolkit/lib 2>/dev/null; "
	       "cc -c -fPIC -D_GNU_SOURCE -I'%s/include' '%s' && "
	       "cc -shared -o toolkit/lib/libcudart.so.%d cuda_stand_in.o $(for name in %s; do "
	       "nm cuda_stand_in.o | grep -qw $name || echo -Wl,--defsym=$name=do_nothing; done)",
	       cuda_toolkit(), cuda_toolkit(), source_path("tests/support/cuda_stand_in.c"),
	       CUDART_VERSION / 1000, RUNTIME_FUNCTIONS(NAME_OF));
	configure(format("[confine]\nreadable = %s\n", cuda_toolkit()));
	setenv("AUTOTUNE_CUDA_DIR", format("%s/toolkit", getenv("HOME")), 1);
}

static void each_fault_of_a_driver_is_told_apart(STATE)
{
	static const char *const cases[][2] = {
		{ "35", "the NVIDIA driver is for CUDA 11.4" },
		{ "100", "the NVIDIA driver finds no GPU" },
		{ "803", "NVIDIA's kernel module and libcuda are of different versions" },
		{ "999", "cannot list the CUDA devices: error 999" },
	};

	use_stand_in();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(run_ok("CUDA_STAND_IN_ERROR=%s autotune devices", cases[i][0]).out,
				format("cuda        none: %s", cases[i][1]));
}

static struct ran tune_with_faults(const char *faults, const char *device)
{
	write_task(
		"t",
		format("'backend': 'cuda', 'entry': 'f', 'global': [1], 'params': {'FAULT': [%s]}, "
		       "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'readwrite', "
		       "'constant': true}]",
		       faults),
		"__device__ int FAULT;\n__global__ void f(int *y) { *y = FAULT++; }");
	return run("autotune tune t.json --strategy exhaustive --trial-timeout 2s --budget 10m "
		   "--json --device %s",
		   device);
}

static void a_kernels_fault_costs_one_trial_and_the_cards_costs_none(STATE)
{
	json_t *job;

	use_stand_in();
	job = tune_with_faults("'a', 'breaks_memory', 'b', 'needs_too_much', 'hangs', 'c'",
			       "cuda:1")
		      .json;
	assert_string_equal(statuses_of(job), "ok crash ok launch timeout ok");
	assert_contains(string_at(job, "trials.1.reason"), "the kernel faulted: error 700");
	assert_contains(string_at(job, "device"), "0000-02-00");

	job = tune_with_faults("'meets_bad_memory'", "cuda:0").json;
	assert_string_equal(statuses_of(job), "");
	assert_contains(string_at(job, "error.message"), "error 214");
}

/* The stand-in runs nothing, so the check of the result is as far as a kernel can get. */
static void doctors_kernel_compiles_and_starts(STATE)
{
	use_stand_in();
	assert_contains(run("autotune doctor").out, "Stand-in: a test kernel failed as wrong");
}

static void release_device(void *device)
{
	device_free(device);
}

static struct device *device_like(const char *target)
{
	struct device *device;

	assert_ok(cuda_load_compiler(&test_error));
	assert_ok(device_from_json(card_like(target), &device, &test_error));
	return keep_until_end(device, release_device);
}

static void the_fill_kernel_compiles_for_each_generation(STATE)
{
	static const char *const targets[] = { T4, A100, H100, RTX_5090 };
	autotext none = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		autotext cubin = { 0 };

		assert_ok(cuda_compile_utilities(device_like(targets[i]), &cubin, &test_error));
		assert_memory_equal(cubin.data, "\177ELF", 4);
	}
	assert_true(cuda_compile_utilities(device_like("cuda -arch=sm_20"), &none, &test_error) <
		    0);
	assert_contains(test_error.message, "cannot compile for sm_20");
}

/* Gives the built file's first line, or why there is none. */
static const char *build(const char *fields, const char *source)
{
	struct context context = { .device = device_like(H100) };
	autotask *task = NULL;
	autoplan plan = { 0 };
	struct config config;
	struct workload *workload;

	write_task("t", format("'backend': 'cuda', 'global': [1], 'default': {}, %s", fields),
		   source);
	if (task_load("t.json", &task, &test_error) < 0)
		return test_error.message;
	workload = workload_of(task, "", H100);
	if (workload_default(workload, &config, &test_error) < 0 ||
	    plan_init(&plan, workload, &config, false, &test_error) < 0 ||
	    plan_build(&plan, backend_find("cuda", &test_error), &context, "built", &test_error) <
		    0)
		return test_error.message;
	return run_ok("head -n 1 built").out;
}

static void the_toolkits_path_need_not_be_utf8(STATE)
{
	const char *names;

	assert_ok(cuda_load_compiler(&test_error));
	assert_ok(symlink(cuda_toolkit(), "caf\xe9"));
	setenv("AUTOTUNE_CUDA_DIR", "caf\xe9", 1);
	names = build("'entry': 'f', 'args': [" OUTPUT "]",
		      "#include <cuda_fp16.h>\nstatic_assert(__CUDA_ARCH__ == 900, \"not for the "
		      "card\");\n"
		      "__global__ void f(int *y) { *y = 1; }");
	unsetenv("AUTOTUNE_CUDA_DIR");
	assert_contains(names, "_Z1fPi");
}

static void entries_and_symbols_may_have_cpp_names(STATE)
{
	const char *names =
		build("'shape': {'n': 4}, 'entry': 'ns::f<int, SHAPE_N>', 'args': [" OUTPUT
		      ", {'name': 'c', 'type': 'int32', 'value': 1, 'symbol': 'ns::c'}]",
		      "namespace ns { __constant__ int c;\n"
		      "template <class T, int N> __global__ void f(T *y) { *y = N * c; } }");

	assert_contains(names, "\"_ZN2ns1fIiLi4EEEvPT_\"");
	assert_contains(names, "\"_ZN2ns1cE\"");
}

static void the_toolkits_headers_and_nvccs_options_are_taken(STATE)
{
	assert_contains(
		build("'entry': 'f', 'options': ['-O3', '-arch', 'sm_52', '-DONE=1'], 'args': "
		      "[" OUTPUT "]",
		      "#include <cuda_fp16.h>\n"
		      "extern \"C\" __global__ void f(int *y) { *y = __half2int_rn(ONE); }"),
		"{\"f\":\"f\"}");
}

static void mistakes_are_named(STATE)
{
#define WITH(fields) \
	"'entry': 'f', 'args': [" OUTPUT ", {'name': 'x', 'type': 'int32', " fields "}]"
#define BUFFER "'size': 64, 'access': 'read', "
	static const char *const cases[][2] = {
		{ "'entry': 'g', 'args': [" OUTPUT "]", "\"g\" is undefined" },
		{ "'entry': 'f; int', 'args': [" OUTPUT "]", "is not a function's name" },
		{ "'entry': 'f', 'args': [" OUTPUT "]",
		  "f does not take what the task gives it: (pointer)" },
		{ WITH("'value': 1"), "gives it: (pointer, int32)" },
		{ WITH(BUFFER "'symbol': 'c', 'also_passed': true"), "\"c\" is undefined" },
		{ WITH("'size': 1, 'access': 'write', 'symbol': 'c'"), "only what is read" },
		{ WITH(BUFFER "'also_passed': true"), "goes with a \"symbol\"" },
		{ WITH(BUFFER "'tensor_map': {'sizes': [8, 8], 'box': [8, 8]}"),
		  "(pointer, tensor map)" },
		{ WITH(BUFFER "'tensor_map': {'sizes': [8, 9], 'box': [8, 8]}"),
		  "covers 72 elements" },
		{ WITH(BUFFER "'tensor_map': {'sizes': [64], 'box': [8, 8]}"), "must both list" },
		{ WITH(BUFFER "'tensor_map': {'sizes': [64], 'box': [8], 'swizzle': 16}"),
		  "must be 0, 32" },
		{ "'dynamic_shared_bytes': 232449, " WITH(BUFFER "'range': [0, 9]"),
		  "232449 bytes of shared memory" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *said =
			build(cases[i][0], "__global__ void f(int *y, const int *x) { *y = *x; }");

		assert_contains(said, cases[i][1]);
	}
	write_task("t", "'dynamic_shared_bytes': 1, 'args': [" OUTPUT "]", "");
	assert_contains(run_expecting(2, "autotune tune t.json").err, "is only for CUDA");
}

static void a_slow_clock_or_a_late_launch_spoils_a_sample(STATE)
{
	const int two_gigahertz = 2000000;
	struct sample sample = { .before = { 500, 7000, 3 },
				 .after = { 500 + 180000, 7000 + 100000, 3 } };

	assert_false(cuda_was_held_back(&sample, two_gigahertz));
	sample.after.cycles = 500 + 120000;
	assert_true(cuda_was_held_back(&sample, two_gigahertz));
	sample.after = (struct stamp){ 0 };
	assert_false(cuda_was_held_back(&sample, two_gigahertz));
	sample.was_late = 1;
	assert_true(cuda_was_held_back(&sample, two_gigahertz));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(with_no_driver_everything_else_works),
		TEST(the_toolkits_stub_is_not_taken_for_a_driver),
		TEST(with_no_toolkit_everything_else_works),
		TEST(each_fault_of_a_driver_is_told_apart),
		TEST(a_kernels_fault_costs_one_trial_and_the_cards_costs_none),
		TEST(doctors_kernel_compiles_and_starts),
		TEST(the_fill_kernel_compiles_for_each_generation),
		TEST(the_toolkits_path_need_not_be_utf8),
		TEST(entries_and_symbols_may_have_cpp_names),
		TEST(the_toolkits_headers_and_nvccs_options_are_taken),
		TEST(mistakes_are_named),
		TEST(a_slow_clock_or_a_late_launch_spoils_a_sample),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
