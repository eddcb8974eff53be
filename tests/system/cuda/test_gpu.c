/* What only CUDA has, through the real programs, on a real GPU. Without one, the kernels are
 * compiled and the rest is skipped. */
#include "measure/backends/cuda/context.h"
#include "protocol/enforcement.h"
#include "tests/support/built_ins.h"
#include "tests/support/cards.h"
#include "tests/support/compiling.h"
#include "tests/support/in_process.h"

#define OUTPUT "{'name': 'y', 'type': 'int32', 'size': 64, 'access': 'write'"

static json_t *tune_all(const char *fields, const char *source, const char *options)
{
	struct config configs[MAX_TRIED_CONFIGS];
	const struct task *task;
	size_t count;

	write_task("t", format("'backend': 'cuda', 'global': [64], 'local': [64], %s", fields),
		   source);
	task = load_task("t");
	count = configs_to_compile(task, source, configs);
	for (size_t i = 0; i < count; i++) {
		const char *failure = build_failure(task, card_like(H100), &configs[i]);

		/* A config may ask for more shared memory than the card has. */
		expect(!failure || strstr(failure, "bytes of shared memory"), "%s", failure);
	}
	real_card();
	return run("autotune tune t.json --strategy exhaustive --json %s", options).json;
}

static void the_card_is_listed_as_the_driver_has_it(STATE)
{
	json_t *card = real_card();
	const char *listed = run_ok("nvidia-smi --query-gpu=name,compute_cap --format=csv,noheader "
				    "| sed 's/, \\(.*\\)\\./ -arch=sm_\\1/'")
				     .out;
	const char *architecture = strstr(string_at(card, "target"), " -arch=");

	assert_contains(listed, format("%s%.*s\n", string_at(card, "name"),
				       (int)strcspn(architecture + 1, " ") + 1, architecture));
	assert_contains(string_at(card, "target"), "-max_threads_per_block=1024");
	assert_contains(string_at(card, "compiler"), "NVRTC");
	setenv("CUDA_VISIBLE_DEVICES", "", 1);
	assert_contains(run_ok("autotune devices").out, "finds no GPU in CUDA_VISIBLE_DEVICES");
}

static void every_card_can_be_tuned_on(STATE)
{
	json_t *device;
	size_t i;

	real_card();
	json_array_foreach(at(run_ok("autotune devices --json").json, "devices"), i, device)
		if (streq(string_at(device, "backend"), "cuda"))
			assert_string_equal(statuses_of(run_ok("autotune tune gemm m=9 n=9 k=9 "
							       "--trials 2 --json --device %s",
							       string_at(device, "id"))
								.json),
					    "ok ok");
}

static void templates_and_constant_memory_work(STATE)
{
	json_t *job =
		tune_all("'entry': 'ns::f<int, STEP>', 'params': {'STEP': [1, 2]}, 'args': ["
			 "{'name': 'table', 'type': 'int32', 'size': 64, 'access': 'read', 'fill': "
			 "'i * i', 'symbol': 'ns::table'},"
			 "{'name': 'more', 'type': 'int32', 'value': 7, 'symbol': 'more'}," OUTPUT
			 ", 'expect': {'fill': 'i * i + 7'}}]",
			 "__constant__ int more;\nnamespace ns { __constant__ int table[64];\n"
			 "template <class T, int N> __global__ void f(T *y) { y[threadIdx.x] = "
			 "table[threadIdx.x] + N * more; } }",
			 "");

	assert_string_equal(statuses_of(job), "ok wrong");
}

static void a_block_may_have_all_of_the_shared_memory(STATE)
{
	json_t *job = tune_all(
		"'entry': 'f', 'params': {'BYTES': '[256, 49156, "
		"device.max_shared_memory_per_block, device.max_shared_memory_per_block + 4]'},"
		"'dynamic_shared_bytes': 'BYTES', 'args': [" OUTPUT "}]",
		"extern __shared__ int whole[];\n__global__ void f(int *y) {\n"
		"whole[BYTES / 4 - 1 - threadIdx.x] = threadIdx.x; __syncthreads(); y[threadIdx.x] "
		"= "
		"whole[BYTES / 4 - 64 + threadIdx.x]; }",
		"");

	assert_string_equal(statuses_of(job), "ok ok ok");
}

static void a_sticky_error_costs_one_trial(STATE)
{
	static const char *const errors[] = { "cudaErrorLaunchFailure",
					      "cudaErrorMisalignedAddress", "cudaErrorAssert" };
	json_t *job = tune_all("'entry': 'f', 'params': {'P': 'range(7)'}, 'args': [" OUTPUT "}]",
			       "__global__ void f(int *y) { if (P == 1) __trap(); assert(P != 5);\n"
			       "*(int *)((char *)(y + threadIdx.x) + (P == 3)) = 1; }",
			       "");

	assert_string_equal(statuses_of(job), "ok crash ok crash ok crash ok");
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		assert_contains(string_at(job, format("trials.%zu.reason", 2 * i + 1)), errors[i]);
}

static void a_block_that_is_too_large_for_its_kernel_costs_one_trial(STATE)
{
	json_t *job = tune_all(
		"'entry': 'f', 'params': {'MOST': [64, 32, 128]}, 'args': [" OUTPUT "}]",
		"__global__ __launch_bounds__(MOST) void f(int *y) { y[threadIdx.x] = 1; }", "");

	assert_string_equal(statuses_of(job), "ok launch ok");
}

static void the_driver_and_its_compiler_work_confined(STATE)
{
	const char *fields = "'entry': 'f', 'params': {'P': [0, 1]}, 'args': [" OUTPUT "}]";
	const char *source = format("#if P\n#include <%s/secret.h>\n#endif\n__global__ void f(int "
				    "*y) { y[threadIdx.x] = 1; }",
				    getenv("HOME"));

	print_message("CONFINED by Landlock: %d, by seccomp: %d\n", kernel_has_landlock(),
		      kernel_has_seccomp());
	write_file("secret.h", "\n");
	assert_string_equal(statuses_of(tune_all(fields, source, "")),
			    kernel_has_landlock() ? "ok compile" : "ok ok");
	configure("[confine]\nmode = off\n");
	assert_string_equal(statuses_of(tune_all(fields, source, "--retune")), "ok ok");
}

static void each_sample_has_the_clock_that_it_ran_under(STATE)
{
	struct session *session = open_session(built_in("gemm", "cuda"), real_card(), "");
	const struct context *context = session->buffers.handle.context;
	struct race race = { .kind = RACE_CHECK, .count = 1 };

	assert_ok(workload_default(session->workload, race.configs, &test_error));
	for (int i = 0; i < 3; i++) {
		const struct sample *sample;
		double kilohertz;

		assert_int_equal(race_here(session, race)->failed, -1);
		sample = context->sample;
		kilohertz = 1e6 * (double)(sample->after.cycles - sample->before.cycles) /
			    (double)(sample->after.nanoseconds - sample->before.nanoseconds);
		expect(kilohertz > 0.1 * context->usual_kilohertz &&
			       kilohertz < 1.5 * context->usual_kilohertz,
		       "%.0f kHz, and the card has %d", kilohertz, context->usual_kilohertz);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_card_is_listed_as_the_driver_has_it),
		TEST(every_card_can_be_tuned_on),
		TEST(templates_and_constant_memory_work),
		TEST(a_block_may_have_all_of_the_shared_memory),
		TEST(a_sticky_error_costs_one_trial),
		TEST(a_block_that_is_too_large_for_its_kernel_costs_one_trial),
		TEST(each_sample_has_the_clock_that_it_ran_under),
		TEST(the_driver_and_its_compiler_work_confined),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
