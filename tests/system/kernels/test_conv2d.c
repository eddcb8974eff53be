/* The built-in conv2d, on seeded random shapes and configs, and as users take it away. */
#include <math.h>

#include "measure/candidate/plan.h"
#include "task/source/macros.h"
#include "tests/support/built_ins.h"
#include "tests/support/dialect.h"
#include "tuner/space.h"

static const char *random_shape(struct random *random, unsigned bits)
{
	const char *geometry = random_geometry(random, bits);

	return format("%s, %s", geometry, random_options(random));
}

static void every_shape_has_a_legal_default(STATE)
{
	check_defaults("conv2d", random_shape, 10);
}

static void random_configs_match_the_reference(STATE)
{
	check_random_configs("conv2d", random_shape, 6, on_cpu() ? 20 : 2);
}

/* Small whole numbers, so that it can expect the results exactly, but for Winograd's rounding. */
static const char user_program[] =
	"#include <stdio.h>\n#include <stdlib.h>\n"
	"void conv2d(const float *x, const float *w, const float *bias, float *y, float "
	"*workspace);\n"
	"void conv2d_pack_weights(const float *w, float *packed);\n"
	"size_t conv2d_packed_size(void), conv2d_workspace_size(void);\n"
	"enum { SIDE = 13, C = 18, K = 18, DEPTH = C / GROUPS };\n"
	"static float x[SIDE][SIDE][C], w[K][DEPTH][3][3], bias[K], y[SIDE][SIDE][K];\n"
	"int main(void)\n{\n"
	"\tfloat *packed = malloc(4 * conv2d_packed_size());\n"
	"\tfor (size_t i = 0; i < sizeof(x) / 4; i++) ((float *)x)[i] = rand() % 7 - 3;\n"
	"\tfor (size_t i = 0; i < sizeof(w) / 4; i++) ((float *)w)[i] = rand() % 5 - 2;\n"
	"\tfor (int k = 0; k < K; k++) bias[k] = k;\n"
	"\tconv2d_pack_weights((float *)w, packed);\n"
	"\tconv2d((float *)x, packed, bias, (float *)y, malloc(4 * conv2d_workspace_size()));\n"
	"\tfor (int at = 0; at < SIDE * SIDE * K; at++) {\n"
	"\t\tint i = at / K / SIDE, j = at / K % SIDE, k = at % K;\n"
	"\t\tfloat sum = k;\n"
	"\t\tfor (int t = 0; t < 9 * DEPTH; t++) {\n"
	"\t\t\tunsigned r = i + t % 3 - 1, s = j + t / 3 % 3 - 1;\n"
	"\t\t\tif (r < SIDE && s < SIDE)\n"
	"\t\t\t\tsum += x[r][s][k / (K / GROUPS) * DEPTH + t / 9] * w[k][t / 9][t % 3][t / 3 % "
	"3];\n"
	"\t\t}\n"
	"\t\tif (!(__builtin_fabs(y[i][j][k] - (sum < 0 ? 0 : sum)) < 0.01)) return 1;\n\t}\n"
	"\treturn puts(\"right\") < 0;\n}\n";

#define USERS_LAYER "conv2d size=13 c=18 k=18 pad=1 bias=1 activation=relu"

static void the_printed_source_stands_alone(STATE)
{
	static const int groups[] = { 1, 2, 18 };

	write_file("main.c", user_program);
	assert_string_equal(
		statuses_of(
			run_ok("autotune tune " USERS_LAYER " groups=2 --trials 2 --json").json),
		"ok ok");
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		run_ok("autotune get " USERS_LAYER " groups=%d --format source > conv2d.c",
		       groups[i]);
		assert_string_equal(run_ok("cc -O2 -march=native -Wall -Wextra -Werror -DGROUPS=%d "
					   "main.c conv2d.c && ./a.out",
					   groups[i])
					    .out,
				    "right\n");
	}
}

static void the_source_works_on_aarch64(STATE)
{
	if (run("command -v aarch64-linux-gnu-gcc && command -v qemu-aarch64").status != 0)
		skip();
	write_file("main.c", user_program);
	run_ok("autotune get " USERS_LAYER
	       " --target 'llvm -mtriple=aarch64-linux-gnu' --format source > conv2d.c");
	assert_string_equal(run_ok("aarch64-linux-gnu-gcc -O2 -static -Wall -Wextra -Werror "
				   "-DGROUPS=1 main.c conv2d.c && qemu-aarch64 a.out")
				    .out,
			    "right\n");
}

static void impossible_shapes_are_refused_by_their_fault(STATE)
{
	assert_contains(run_expecting(2, "autotune get conv2d groups=3").err, "c % groups == 0");
	assert_contains(run_expecting(2, "autotune get conv2d w=4 dilation=2").err,
			"(s - 1) * dilation_w");
	assert_contains(run_expecting(2, "autotune get conv2d stride=0").err, ">= 1");
	assert_contains(run_expecting(2, "autotune get conv2d activation=tanh").err, "'relu'");
}

#ifdef HAVE_OPENCL

static const char sizes_program[] =
	"#include <stdio.h>\n"
	"#include \"conv2d.cl\"\n"
	"struct launch { const char *kernel; size_t global[3], local[3]; };\n"
	"struct launch launches[] = { PACKING, LAUNCHES, { 0 } };\n"
	"int main(void)\n"
	"{\n"
	"\tprintf(\"%zu %zu\", (size_t)PACKED_SIZE, (size_t)LARGER(WORKSPACE_SIZE, 1));\n"
	"\tfor (struct launch *l = launches; l->kernel; l++)\n"
	"\t\tfor (int i = 0; i < 3; i++)\n"
	"\t\t\tprintf(\", %s %zu/%zu\", l->kernel, l->global[i], l->local[i]);\n"
	"}\n";

/* It knows only what the source tells it. Its buffers are exact, so Oclgrind sees any overrun. */
static const char host_program[] =
	"#define CL_TARGET_OPENCL_VERSION 120\n"
	"#include <CL/cl.h>\n"
	"#include <stdio.h>\n"
	"#include <stdlib.h>\n"
	"#include <string.h>\n"
	"#include \"conv2d.cl\"\n"
	"#include \"kernels/conv2d/reference.c\"\n"
	"struct launch { const char *kernel; size_t global[3], local[3]; };\n"
	"struct launch launches[] = { PACKING, LAUNCHES, { 0 } };\n"
	"enum { X, PACKED, B, R, Y, WORKSPACE, W, COUNT };\n"
	"size_t counts[] = { BATCH * IN_H * IN_W * CHANNELS, PACKED_SIZE, SHAPE_BIAS * FILTERS,\n"
	"\tSHAPE_RESIDUAL * PIXELS * FILTERS, PIXELS * FILTERS, WORKSPACE_SIZE,\n"
	"\tFILTERS * GROUP_CHANNELS * TAPS };\n"
	"int main(void)\n"
	"{\n"
	"\tstatic char text[199999];\n"
	"\treal *data[COUNT], *y = malloc(counts[Y] * sizeof(real));\n"
	"\tcl_mem buffers[COUNT] = { 0 };\n"
	"\tcl_platform_id platform;\n"
	"\tcl_device_id device;\n"
	"\tif (!fread(text, 1, sizeof(text) - 1, stdin)) return 1;\n"
	"\tclGetPlatformIDs(1, &platform, 0);\n"
	"\tclGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0);\n"
	"\tcl_context context = clCreateContext(0, 1, &device, 0, 0, 0);\n"
	"\tcl_command_queue queue = clCreateCommandQueue(context, device, 0, 0);\n"
	"\tcl_program program = clCreateProgramWithSource(context, 1, &(const char *){ text }, 0, "
	"0);\n"
	"\tif (clBuildProgram(program, 0, 0, \"\", 0, 0)) return 2;\n"
	"\tfor (int i = 0; i < COUNT; i++) {\n"
	"\t\tsize_t bytes = counts[i] * sizeof(real);\n"
	"\t\tdata[i] = memset(malloc(bytes + 1), 0xff, bytes);\n"
	"\t\tfor (size_t at = 0; i != PACKED && i != Y && i != WORKSPACE && at < counts[i]; at++)\n"
	"\t\t\tdata[i][at] = rand() % 255 / 128.0 - 1;\n"
	"\t\tif (bytes) buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data[i], "
	"0);\n"
	"\t}\n"
	"\tfor (struct launch *l = launches; l->kernel; l++) {\n"
	"\t\tcl_kernel kernel = clCreateKernel(program, l->kernel, 0);\n"
	"\t\tfor (int i = 0, taken = 0; i < (l == launches ? 2 : W); i++)\n"
	"\t\t\tif (counts[i] || i == WORKSPACE)\n"
	"\t\t\t\tclSetKernelArg(kernel, taken++, sizeof(cl_mem), &buffers[i || l > launches ? i : "
	"W]);\n"
	"\t\tif (clEnqueueNDRangeKernel(queue, kernel, 3, 0, l->global, l->local, 0, 0, 0)) return "
	"3;\n"
	"\t}\n"
	"\tif (clEnqueueReadBuffer(queue, buffers[Y], 1, 0, counts[Y] * sizeof(real), y, 0, 0, 0)) "
	"return 4;\n"
	"\tconv2d_reference(data[X], data[W],\n"
	"#if SHAPE_BIAS\n"
	"\t\tdata[B],\n"
	"#endif\n"
	"#if SHAPE_RESIDUAL\n"
	"\t\tdata[R],\n"
	"#endif\n"
	"\t\tdata[Y], 0);\n"
	"\tfor (size_t at = 0; at < counts[Y]; at++)\n"
	"\t\tif (!(__builtin_fabs(y[at] - data[Y][at]) < 1e-3)) return puts(\"wrong\") < 0;\n"
	"\treturn puts(\"right\") < 0;\n"
	"}\n";

#define SMALL_GPU "opencl -max_threads_per_block=64"
#define WIDE_CPU "opencl -keys=opencl,cpu -vector_bytes=32"
#define UNEVEN_LAYER "h=7 w=6 c=10 k=22 groups=2 pad_top=1 pad_left=2 pad_right=1 bias=1 residual=1"
#define STRIDED_LAYER "n=2 h=6 w=13 c=3 k=13 r=2 stride=2 dilation_w=2 pad=1 activation=relu"
#define DEPTHWISE_LAYER "h=4 w=11 c=19 k=19 groups=19 pad=1 residual=1 activation=clip"
#define POINTWISE_LAYER "n=2 size=5 c=9 k=16 filter=1 dtype=float64"
/* Its indices need 64 bits. */
#define HUGE_LAYER "n=64 size=500 c=160 k=96 pad=1"

static const struct variant {
	const char *shape, *target, *algorithm;
	int local_tiles;
} variants[] = {
	{ UNEVEN_LAYER, SMALL_GPU, "winograd2", 1 },
	{ UNEVEN_LAYER, WIDE_CPU, "winograd2", 0 },
	{ UNEVEN_LAYER, SMALL_GPU, "winograd4", 1 },
	{ UNEVEN_LAYER, WIDE_CPU, "winograd4", 0 },
	{ UNEVEN_LAYER, SMALL_GPU, "implicit_gemm", 1 },
	{ UNEVEN_LAYER, SMALL_GPU, "direct", 0 },
	{ STRIDED_LAYER, SMALL_GPU, "implicit_gemm", 1 },
	{ STRIDED_LAYER, WIDE_CPU, "implicit_gemm", 0 },
	{ STRIDED_LAYER, WIDE_CPU, "direct", 0 },
	{ DEPTHWISE_LAYER, SMALL_GPU, "direct", 0 },
	{ DEPTHWISE_LAYER, WIDE_CPU, "direct", 0 },
	{ POINTWISE_LAYER, SMALL_GPU, "implicit_gemm", 0 },
};

/* Draws a config of that kind, and writes its source to conv2d.cl. */
static void plan_variant(struct plan *plan, const struct task *task, const struct variant *variant,
			 struct random *random)
{
	const struct workload *workload = workload_of(task, variant->shape, variant->target);
	const struct cancel_token cancel = { .deadline = INFINITY };
	autotext source = { 0 };
	struct config config;
	struct space space;
	json_t *json;

	space_init(&space, workload, &cancel, &test_error);
	do {
		assert_int_equal(space_draw(&space, random, SIZE_MAX, &config), 1);
		json = keep_json(config_to_json(workload, &config));
	} while (!streq(string_at(json, "ALGORITHM"), variant->algorithm) ||
		 integer_at(json, "LOCAL_TILES") != variant->local_tiles);
	assert_ok(plan_init(plan, workload, &config, false, &test_error));
	macros_of_shape(&source, &workload->shape, write_define);
	macros_of_config(&source, json, write_define);
	text_add(&source, task->source.text);
	write_file("conv2d.cl", source.data);
}

static void expect_the_tasks_sizes(const struct task *task, const struct variant *variant,
				   struct random *random)
{
	const size_t weights = 1, workspace = task->arg_count - 1;
	autotext expected = { 0 };
	autoplan plan = { 0 };

	plan_variant(&plan, task, variant, random);
	text_printf(&expected, "%zu %zu", plan.prepared_counts[weights],
		    plan.arguments[workspace].count);
	for (const struct call *call = plan.calls; call < plan.calls + plan.call_count; call++)
		for (size_t i = 0; i < 3; i++)
			text_printf(&expected, ", %s %zu/%zu", call->launch.entry,
				    call->launch.global[i], call->launch.local[i]);
	assert_string_equal(run_ok("cc -Wall -Werror sizes.c && ./a.out").out, expected.data);
}

static void the_opencl_macros_agree_with_the_task(STATE)
{
	const struct task *task = built_in("conv2d", "opencl");
	struct random random = { 3 };

	write_file("sizes.c", sizes_program);
	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		struct variant huge = variants[i];

		huge.shape = HUGE_LAYER;
		expect_the_tasks_sizes(task, &variants[i], &random);
		expect_the_tasks_sizes(task, &huge, &random);
	}
}

static void build_host(void)
{
	write_file("host.c", host_program);
	run_ok("cc -I'%s' host.c -o host -lOpenCL", source_path(""));
}

static void the_printed_opencl_source_stands_alone(STATE)
{
	run_ok("autotune get " USERS_LAYER " --device opencl:0 --format source > conv2d.cl");
	build_host();
	assert_string_equal(run_ok("./host < conv2d.cl").out, "right\n");
}

static struct ran simulate(const char *edit)
{
	return run_ok("sed '%s' conv2d.cl | oclgrind --data-races --uniform-writes ./host", edit);
}

/* Oclgrind exits 0 whatever it finds, so what counts is that it says nothing. */
static void no_opencl_variant_overruns_or_races(STATE)
{
	const struct task *task = built_in("conv2d", "opencl");
	struct random random = seeded_random(4);

	if (run("command -v oclgrind").status != 0)
		skip();
	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		autoplan plan = { 0 };
		struct ran ran;

		plan_variant(&plan, task, &variants[i], &random);
		build_host();
		ran = simulate("");
		expect(streq(ran.out, "right\n") && !*ran.err, "%s with %s: %s%s",
		       variants[i].shape,
		       dump(keep_json(config_to_json(plan.workload, &plan.config))), ran.out,
		       ran.err);
	}
	assert_contains(simulate("s/packed\\[ZEROS_AT + /&1 + /").err, "Invalid write");
}

#endif

int main(void)
{
	const struct CMUnitTest portable[] = {
		TEST(every_shape_has_a_legal_default),
		TEST(random_configs_match_the_reference),
	};
	const struct CMUnitTest tests[] = {
		TEST(the_printed_source_stands_alone),
		TEST(the_source_works_on_aarch64),
		TEST(impossible_shapes_are_refused_by_their_fault),
#ifdef HAVE_OPENCL
		TEST(the_opencl_macros_agree_with_the_task),
		TEST(the_printed_opencl_source_stands_alone),
		TEST(no_opencl_variant_overruns_or_races),
#endif
	};

	return run_on_every_backend(portable, ARRAY_SIZE(portable)) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
