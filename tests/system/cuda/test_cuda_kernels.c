/*
 * Each kind of built-in CUDA kernel, with its other parameters drawn: compiled, and on a GPU run.
 */
#include <math.h>

#include "measure/candidate/plan.h"
#include "task/workload/argument.h"
#include "tests/support/built_ins.h"
#include "tests/support/cards.h"
#include "tests/support/in_process.h"
#include "tuner/space.h"

#define EPILOGUE "'bias': 1, 'residual': 1, 'activation': 'relu'"
#define ODD "'m': 77, 'n': 135, 'k': 301, "
#define EVEN "'m': 328, 'n': 520, 'k': 584, "
#define LAYER "'n': 2, 'h': 13, 'w': 10, 'pad_top': 1, 'pad_left': 2, 'pad_right': 1, "
#define WGMMA "'ENGINE': 'wgmma', "
/* So few multiprocessors that a small product takes several turns. */
#define SMALL_HOPPER "cuda -arch=sm_90 -num-cores=4 -max_shared_memory_per_block=232448"

static const struct variant {
	const char *task, *target, *shape, *config;
} variants[] = {
	{ "gemm", H100, EVEN EPILOGUE, "'TRANSPOSE_A': 1, 'SPLIT': 1, 'WK': 1" },
	{ "gemm", H100, ODD EPILOGUE, "'TRANSPOSE_A': 0, 'CLUSTER': 1, 'WK': 2" },
	{ "gemm", A100, ODD "'batch': 3, 'trans_b': 1, " EPILOGUE, "'SPLIT': 4" },
	{ "gemm", T4, ODD "'trans_a': 1, 'dtype': 'float64'", "'WK': 2" },
	{ "gemm", RTX_5090, "'m': 1, 'n': 1000, 'k': 2048, 'trans_b': 1", "'CLUSTER': 1" },
	{ "gemm", T4, ODD "'dtype': 'bfloat16', " EPILOGUE, "'ENGINE': 'fma'" },
	{ "gemm", T4, EVEN "'dtype': 'float16'", "'ENGINE': 'mma'" },
	{ "gemm", A100, ODD "'dtype': 'bfloat16', 'trans_a': 1, " EPILOGUE, "'SPLIT': 2" },
	{ "gemm", H100, EVEN "'dtype': 'float16', 'trans_b': 1", "'ENGINE': 'mma', 'CLUSTER': 1" },
	{ "conv2d", H100, LAYER "'c': 64, 'k': 72, " EPILOGUE,
	  "'ALGORITHM': 'implicit_gemm', 'ROWS': 28, 'CLUSTER': 1" },
	{ "conv2d", A100, LAYER "'c': 42, 'k': 22, 'groups': 2, " EPILOGUE,
	  "'ALGORITHM': 'implicit_gemm', 'SPLIT': 2" },
	{ "conv2d", T4, LAYER "'c': 3, 'k': 13, 'r': 2, 'stride_h': 2, 'dilation_w': 2",
	  "'TRANSPOSE_A': 1" },
	{ "conv2d", H100, LAYER "'c': 40, 'k': 22, 'groups': 2, " EPILOGUE,
	  "'ALGORITHM': 'winograd2'" },
	{ "conv2d", H100, LAYER "'c': 70, 'k': 33, 'dtype': 'float64'",
	  "'ALGORITHM': 'winograd4', 'CLUSTER': 1" },
	{ "conv2d", A100, LAYER "'c': 24, 'k': 24, 'groups': 24, " EPILOGUE, "'ROWS': 4" },
	{ "conv2d", T4, LAYER "'c': 19, 'k': 19, 'groups': 19, 'stride_w': 2", "'ROWS': 1" },
	{ "gemm", H100, EVEN "'dtype': 'bfloat16', " EPILOGUE, WGMMA "'COLUMNS': 64, 'SPLIT': 1" },
	{ "gemm", H100, EVEN "'dtype': 'float16', 'trans_a': 1", WGMMA "'CLUSTER': 1, 'WM': 8" },
	{ "gemm", H100, "'m': 5, 'n': 77, 'k': 1032, 'dtype': 'bfloat16', 'trans_b': 1",
	  WGMMA "'SPLIT': 2" },
	{ "gemm", SMALL_HOPPER, EVEN "'dtype': 'bfloat16', 'batch': 2",
	  WGMMA "'COLUMNS': 256, 'WM': 8, 'PAIR': 1, 'PERSISTENT': 1" },
	{ "gemm", SMALL_HOPPER, EVEN "'dtype': 'float16', 'trans_a': 1, 'trans_b': 1",
	  WGMMA "'COLUMNS': 128, 'PAIR': 0, 'PERSISTENT': 1" },
};

static struct session *session_for(const struct variant *variant, json_t *device, const char *role)
{
	return open_session(
		built_in(variant->task, "cuda"), device,
		format("'shape': {%s}, 'cache': 'warm', 'role': '%s'", variant->shape, role));
}

static struct config draw_config(const struct workload *workload, const char *wanted,
				 struct random *random)
{
	const struct cancel_token cancel = { .deadline = INFINITY };
	json_t *fixed = parse(format("{%s}", wanted));
	struct config config = { 0 };
	struct space space;

	space_init(&space, workload, &cancel, &test_error);
	for (int tries = 0; tries < 1000000; tries++) {
		autojson *json = NULL;

		for (size_t i = 0; i < space.param_count; i++)
			config.picks[i] = (uint16_t)random_below(random, space_values(&space, i));
		json = config_to_json(workload, &config);
		json_object_update(json, fixed);
		if (workload_read_config(workload, json, &config, &test_error) == 0 &&
		    space_contains(&space, &config) == 1)
			return config;
	}
	fail_test(__FILE__, __LINE__, "no config has %s: %s", wanted, test_error.message);
}

/* The task file and the source each work out the launch, and a host program goes by the source. */
static void add_size_checks(struct text *source, const struct plan *plan)
{
	for (const struct call *call = plan->calls; call < plan->calls + plan->call_count; call++)
		if (call->launch.dynamic_shared_bytes > 0)
			text_printf(source,
				    "\nstatic_assert(SHARED_BYTES == %zu && THREADS == %zu);\n"
				    "#if !PERSISTENT\nstatic_assert(JOBS == %zu);\n#endif\n",
				    call->launch.dynamic_shared_bytes, call->launch.local[0],
				    call->launch.global[0] / call->launch.local[0]);
	if (plan->prepare_count > 0)
		text_printf(source, "\nstatic_assert(PACKED_SIZE == %zu);\n",
			    plan->prepared_counts[1]);
	text_printf(source, "\nstatic_assert(LARGER(WORKSPACE_SIZE * sizeof(sum), %u) == %zu);\n",
		    plan->arguments[5].type->bits / 8,
		    dtype_bytes(plan->arguments[5].type, MAX(plan->arguments[5].count, 1)));
}

static const char *described(const struct variant *variant, const struct workload *workload,
			     const struct config *config)
{
	return format("%s {%s} with %s", variant->task, variant->shape,
		      dump(keep_json(config_to_json(workload, config))));
}

static void each_variant_compiles_to_the_sizes_in_its_task(STATE)
{
	struct random random = seeded_random(5);

	for (const struct variant *variant = variants; variant < variants + ARRAY_SIZE(variants);
	     variant++) {
		struct session *session = session_for(variant, card_like(variant->target), "build");
		struct config config = draw_config(session->workload, variant->config, &random);
		autotext source = { 0 };
		autoplan plan = { 0 };

		assert_ok(plan_init(&plan, session->workload, &config, false, &test_error));
		text_add_plan_source(&source, &plan);
		add_size_checks(&source, &plan);
		expect(session->buffers.handle.backend->build(
			       session->buffers.handle.context,
			       &(struct build){ source.data, NULL, plan.calls, plan.call_count,
						"built" },
			       &test_error) == 0,
		       "%s: %s", described(variant, session->workload, &config),
		       test_error.message);
	}
}

static void on_gpu_each_variant_matches_the_reference(STATE)
{
	json_t *device = real_card();
	bool is_hopper = strstr(string_at(device, "target"), "-arch=sm_90");
	struct random random = seeded_random(6);
	size_t wrong = 0;

	for (const struct variant *variant = variants; variant < variants + ARRAY_SIZE(variants);
	     variant++) {
		struct race race = { .kind = RACE_CHECK, .count = 1 };
		struct race_result *result;
		struct session *session;

		/* A card runs only its own code, and only a Hopper has all that the variants ask
		 * for. */
		if (strstr(variant->config, "'fma'") || (!is_hopper && !streq(variant->target, T4)))
			continue;
		if (is_hopper)
			json_object_set_new(device, "target",
					    json_string(streq(variant->target, SMALL_HOPPER)
								? SMALL_HOPPER
								: H100));
		run_ok("rm -f reference-own");
		session = session_for(variant, device, "reference");
		race.configs[0] = draw_config(session->workload, variant->config, &random);
		print_message("%s\n", described(variant, session->workload, &race.configs[0]));
		assert_int_equal(race_here(session, race)->failed, -1);
		result = race_here(session_for(variant, device, "build"), race);
		if (result->failed >= 0) {
			print_error("FAILS: %s\n", result->outcomes[0].reason);
			wrong++;
		}
	}
	assert_int_equal(wrong, 0);
}

/* Small whole numbers, which every type holds exactly. */
static const char user_program[] =
	"#include <cstdio>\n#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"
	"extern \"C\" size_t gemm_workspace_bytes();\n"
	"extern \"C\" cudaError_t gemm_launch(TYPE *a, TYPE *b, TYPE *c, void *workspace, "
	"cudaStream_t);\n"
	"enum { M = 72, N = 88, K = 1000 };\n"
	"static TYPE a[M * K], b[K * N], c[M * N];\n"
	"template <int COUNT> TYPE *draw(TYPE (&values)[COUNT])\n{\n"
	"\tTYPE *copy = NULL;\n"
	"\tfor (TYPE &value : values) value = float(rand() % 3 - 1);\n"
	"\tcudaMalloc(&copy, sizeof(values));\n"
	"\tcudaMemcpy(copy, values, sizeof(values), cudaMemcpyDefault);\n"
	"\treturn copy;\n}\n"
	"int main()\n{\n"
	"\tTYPE *result = draw(c);\n\tvoid *workspace;\n"
	"\tif (cudaMalloc(&workspace, gemm_workspace_bytes()) ||\n"
	"\t    gemm_launch(draw(a), draw(b), result, workspace, 0) ||\n"
	"\t    cudaMemcpy(c, result, sizeof(c), cudaMemcpyDefault))\n"
	"\t\treturn puts(cudaGetErrorString(cudaGetLastError())) < 0;\n"
	"\tfor (int i = 0; i < M * N; i++) {\n"
	"\t\tfloat sum = 0;\n"
	"\t\tfor (int p = 0; p < K; p++) sum += float(a[i / N * K + p]) * float(b[p * N + i % "
	"N]);\n"
	"\t\tif (sum != float(c[i])) return puts(\"wrong\") < 0;\n\t}\n"
	"\treturn puts(\"right\") < 0;\n}\n";

/* The driver compiles PTX for a later card, so this also runs what is written for earlier ones. */
static void on_gpu_the_printed_source_stands_alone(STATE)
{
	static const char *const cases[][4] = {
		{ T4, "compute_75", "float32", "float" },
		{ T4, "compute_75", "float16", "half" },
		{ T4, "compute_75", "bfloat16", "nv_bfloat16" },
		{ H100, "compute_90a", "bfloat16", "nv_bfloat16" },
	};
	bool is_hopper = strstr(string_at(real_card(), "target"), "-arch=sm_90");

	write_file("main.cu", user_program);
	for (size_t i = 0; i < ARRAY_SIZE(cases) - !is_hopper; i++) {
		run_ok("autotune get gemm m=72 n=88 k=1000 dtype=%s --target '%s' --format source "
		       ">gemm.cu",
		       cases[i][2], cases[i][0]);
		assert_string_equal(
			run_ok("nvcc -gencode arch=%s,code=%s -DTYPE=%s main.cu gemm.cu && ./a.out",
			       cases[i][1], cases[i][1], cases[i][3])
				.out,
			"right\n");
	}
}

static void nvcc_takes_the_printed_sources_without_a_word(STATE)
{
	static const char *const workloads[] = { "gemm dtype=bfloat16 bias=1",
						 "conv2d n=32 pad=1 residual=1" };

	if (run("command -v nvcc").status != 0)
		skip();
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		run_ok("autotune get %s --target '" H100 "' --format source >kernel.cu",
		       workloads[i]);
		assert_string_equal(
			run_ok("nvcc -gencode arch=compute_90a,code=sm_90a -c kernel.cu").err, "");
		assert_contains(run_ok("nm kernel.o").out, "_launch\n");
	}
	write_file("main.cu", user_program);
	run_ok("nvcc -DTYPE=nv_bfloat16 -c main.cu");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_variant_compiles_to_the_sizes_in_its_task),
		TEST(nvcc_takes_the_printed_sources_without_a_word),
		TEST(on_gpu_each_variant_matches_the_reference),
		TEST(on_gpu_the_printed_source_stands_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
