/* Functions, branches, refusals, operator libraries, and kernels against their definitions. */
#include <math.h>

#include "graph/io/io.h"
#include "tests/support/models.h"
#include "tests/support/operator_models.h"

static void gives(const char *notation, const char *options)
{
	write_model(notation);
	run_ok("autotune run m.onnx --iter 1 %s", options);
}

static struct ran refusal(const char *notation, const char *options)
{
	write_model(notation);
	return run_expecting(2, "autotune run m.onnx %s", options);
}

static void check_kernels(const char *device)
{
	for (const char *const *model = operator_models; *model; model++)
		run_against(truth_of(*model), "out",
			    format("--device %s --check-var-value", device));
}

static void kernels_match_their_definitions_on_the_cpu(STATE)
{
	check_kernels("cpu");
}

static void kernels_match_their_definitions_on_opencl(STATE)
{
	need_pocl();
	check_kernels("opencl");
}

/* Every 16-bit pattern, and the floats halfway to the next and just beside those. */
static void halves_are_converted_exactly(STATE)
{
	static const struct dtype *const types[] = { FLOAT16, BFLOAT16 };
	static float x[4 << 16], y[ARRAY_SIZE(x)];

	for (size_t t = 0; t < ARRAY_SIZE(types); t++) {
		for (size_t i = 0; i < ARRAY_SIZE(x); i += 4) {
			double own = dtype_decode(types[t], i / 4);

			x[i] = (float)own;
			x[i + 1] = (float)((own + dtype_decode(types[t], i / 4 + 1)) / 2);
			x[i + 2] = nextafterf(x[i + 1], 0);
			x[i + 3] = nextafterf(x[i + 1], 2 * x[i + 1]);
		}
		for (size_t i = 0; i < ARRAY_SIZE(x); i++)
			y[i] = (float)dtype_round(types[t], x[i]);
		assert_ok(array_write_npy("x.npy",
					  &(struct array){ FLOAT32, { 1, { ARRAY_SIZE(x) } }, x },
					  &test_error));
		assert_ok(array_write_npy("y.npy",
					  &(struct array){ FLOAT32, { 1, { ARRAY_SIZE(y) } }, y },
					  &test_error));
		gives(format("input x float32[n]; h = Cast x to=%s; y = Cast h to=float32; output "
			     "y",
			     types[t]->name),
		      "--input x.npy --expect y.npy --tolerance 0");
	}
}

/* Each input is spread over the taps that the filter really has, and over no others. */
static void conv_transpose_makes_no_nan_of_infinity(STATE)
{
	static const struct {
		int taps, stride, dilation;
	} cases[] = { { 3, 2, 1 }, { 2, 3, 1 }, { 7, 3, 1 }, { 4, 2, 1 },
		      { 3, 1, 2 }, { 3, 2, 2 }, { 4, 3, 2 }, { 5, 4, 6 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int taps = cases[i].taps, stride = cases[i].stride, dilation = cases[i].dilation;
		const struct graph *graph =
			&truth_of(format("input z float32[1]; const x float32[1,1,1,3]:1,inf,2; "
					 "const w float32[1,1,1,%d]~1,2;"
					 "y = ConvTranspose x w strides=[1,%d] dilations=[1,%d]; "
					 "output y",
					 taps, stride, dilation))
				 ->graph;
		const struct array *y = &graph->outputs[0].tensor->array;
		double sums[64] = { 0 };

		for (int pixel = 0; pixel < 3; pixel++)
			for (int tap = 0; tap < taps; tap++)
				sums[pixel * stride + tap * dilation] +=
					(pixel == 1 ? INFINITY : 1 + pixel / 2.0) *
					array_real(&tensor_named(graph, "w")->array, tap);
		assert_int_equal(extent_count(&y->extent), 2 * stride + (taps - 1) * dilation + 1);
		for (int64_t at = 0; at < extent_count(&y->extent); at++)
			expect(array_real(y, at) == sums[at] ||
				       fabs(array_real(y, at) - sums[at]) < 1e-5,
			       "case %zu, element %d: %g", i, (int)at, array_real(y, at));
	}
}

/* The sums are far beyond what float32 holds exactly. */
static void integer_products_are_exact(STATE)
{
	gives("input x uint8[1]; a = Expand x [1,1001]; y = MatMulInteger a uint8[1001,1]~255,255;"
	      "i = Expand x [1,111,3,3]; z = ConvInteger i uint8[1,111,3,3]~255,255; output y z",
	      "--input 255 --expect 65090025 --expect 64959975");
}

#define LEAKY                                                                         \
	"function my.Leaky x -> y alpha=0.5; y = LeakyRelu x alpha=@alpha; end;"      \
	"function my.Twice x bias -> y; a = my.Leaky x alpha=@slope; b = my.Leaky a;" \
	"y = Clip b _ bias; end; input x float32[2];"

static void functions_are_inlined_with_their_attributes_and_defaults(STATE)
{
	gives(LEAKY "y = my.Twice x slope=0.25; z = my.Twice x 1.0; output y z",
	      "--input '[-8,2]' --expect '[-1,2]' --expect '[-2,1]'");
	assert_contains(refusal("function my.F x -> y; y = my.F x; end;"
				"input x float32[2]; y = my.F x; output y",
				"")
				.err,
			"nest over 64 deep");
}

static void functions_that_multiply_are_refused(STATE)
{
	const char *model = "input x float32[2]; y = my.F40 x; output y;"
			    "function my.F0 x -> y; y = Relu x; end;";

	for (int i = 0; i < 40; i++)
		model = format("%s function my.F%d x -> y; a = my.F%d x; y = my.F%d a; end;", model,
			       i + 1, i, i);
	assert_contains(refusal(model, "").err, "too large to inline");
}

#define BRANCHES                                                               \
	"graph good; a = Neg x; output a; end;"                                \
	"graph bad; a = Det x; b = Squeeze x [0]; c = Add a b; output c; end;" \
	"y = If condition then_branch=graph:good else_branch=graph:bad; output y"

static void a_constant_branch_folds_and_the_other_may_be_anything(STATE)
{
	static const char model[] =
		"input x float32[n]; s = Size x; condition = Equal s 2;" BRANCHES;

	gives(model, "--input '[1,2]' --expect '[-1,-2]'");
	gives(model, "--input '[1,2]' --expect '[-1,-2]' --disable-pass all");
	assert_contains(refusal(model, "--shape n=3").err, "the operator Det, at 'a'");
	assert_contains(refusal(model, "").err, "add --shape n=SIZE");
}

static void what_no_output_needs_does_not_count(STATE)
{
	gives("input x float32[2]; const s string[1]:0; u = Unique x; t = Identity s;"
	      "c = ConstantOfShape [2] value=int64[1]:1; n = NonZero c; y = Gather x n; output y",
	      "--input '[5,6]' --expect '[[5,6]]'");
}

static void a_refusal_lists_subgraphs_too_and_is_json(STATE)
{
	struct ran ran = refusal(
		"input x float32[2]; input condition bool[]; n = NonZero x;"
		"graph body; input i int64[]; r = my.Op i x; output r; end;"
		"l = Loop 3 _ body=graph:body; k = Loop 3 _ body=graph:body;" BRANCHES " n l k",
		"--json");
	static const char *const names[] = { "NonZero", "Op", "Loop", "Det", "If" };
	const char *listed = "";

	assert_int_equal(json_array_size(at(ran.json, "missing")), ARRAY_SIZE(names));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		listed = format("%s %s:%lld", listed,
				string_at(ran.json, format("missing.%zu.name", i)),
				(long long)integer_at(ran.json, format("missing.%zu.count", i)));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_contains(listed, format(" %s:%d", names[i], i == 1 || i == 2 ? 2 : 1));
	assert_contains(ran.err,
			"the operator NonZero, as the shape of its result depends on the data");
	assert_contains(ran.err, "its condition must be known beforehand");
	assert_contains(refusal("input x float32[n]; y = Det x; output y", "").err,
			"the operator Det");
}

static void the_supported_part_of_a_model_is_listed_and_tuned(STATE)
{
	struct ran ran;

	write_model("input x float32[n,8]; a = MatMul x float32[8,5]; b = my.Op a; value b "
		    "float32[n,7];"
		    "c = MatMul b float32[7,3]; d = my.Op c; y = MatMul d float32[3,3]; output y");
	ran = run_ok("autotune run m.onnx --shape n=4 --list-workloads");
	assert_contains(ran.out, "gemm m=4 n=5 k=8 ");
	assert_contains(ran.out, "gemm m=4 n=3 k=7 ");
	assert_contains(ran.err, "of unknown shape: 3;");
	ran = run_ok("autotune run m.onnx --shape n=4 --tune-only --trials 1 --json");
	assert_int_equal(integer_at(ran.json, "tuning.jobs"), 2);
	assert_string_equal(string_at(ran.json, "missing.0.name"), "Op");
	run_expecting(2, "autotune run m.onnx --shape n=4 --fast-run");
}

static void sequences_within_a_model_are_resolved(STATE)
{
	gives("input x float32[3]; s = SplitToSequence x 1; t = SequenceErase s 0; a = SequenceAt "
	      "s 0;"
	      "u = SequenceInsert t a; y = ConcatFromSequence u axis=0; output y",
	      "--input '[1,2,3]' --expect '[2,3,1]'");
	assert_contains(refusal("input x float32[3]; y = SplitToSequence x; output y", "").err,
			"sequences");
}

static void build_library(const char *source)
{
	run_ok("cc -shared -fPIC -Wall -Wextra -Werror -I'%s' '%s' -o ops.so", source_path("lib"),
	       source);
}

#define SCALED                                                                       \
	"input x float32[2,2]; t = Transpose x; a = com.example.Scale t factor=3.0;" \
	"c = com.example.Scale [[1.0,2]]; r = Reshape c [1,2]; y = Concat a r axis=0; output y"
#define ITS_RESULT "--c-opr-lib ops.so --input '[[1,2],[3,4]]' --expect '[[3,9],[6,12],[1,2]]'"

static void a_library_supplies_an_operator(STATE)
{
	build_library(source_path("examples/operators/scale.c"));
	gives(SCALED,
	      ITS_RESULT " --check-var-value --thread 2 --profile trace.json --record-comp-seq");
	assert_contains(refusal(SCALED, "").err, "the operator Scale of the domain com.example");
	assert_contains(refusal(SCALED, "--c-opr-lib absent.so").err, "absent.so");
	assert_contains(
		refusal("input x int32[2]; y = com.example.Scale x; output y", "--c-opr-lib ops.so")
			.err,
		"node 'y' (Scale): it takes one tensor of float32");
	need_pocl();
	gives(SCALED, ITS_RESULT " --device opencl");
}

static void a_librarys_operator_is_neither_merged_nor_folded_and_may_fail(STATE)
{
	static const char model[] = "a = my.Count 0; b = my.Count 0; y = Add a b; output y";

	write_file(
		"count.c",
		"#include <autotune_operator.h>\n"
		"static int64_t calls;\n"
		"static const char *shape(struct autotune_node *n) { *n->outputs = *n->inputs; "
		"return 0; }\n"
		"static const char *run(const struct autotune_node *n)\n"
		"{ *(int64_t *)n->outputs->data = ++calls; return calls > 4 ? \"worn out\" : 0; }\n"
		"const struct autotune_operator autotune_operators_1[] = {\n"
		"{ \"my\", \"Count\", shape, run }, { 0 } };\n");
	build_library("count.c");
	gives(model, "--c-opr-lib ops.so --expect 7");
	assert_contains(run_expecting(1, "autotune run m.onnx --c-opr-lib ops.so").err,
			"(Count): worn out");
}

static void the_spellings_of_load_and_run_work(STATE)
{
	static const char model[] = "input a float32[1,3]; input b float32[n]; c = Sub a b;"
				    "y = MatMul c float32[3,1]:1,1,1; output y";
	struct ran ran;

	write_file("all.json", quotes("{'b': {'shape': [1], 'type': 'int32', 'raw': [1]},"
				      " 'a': {'shape': [1, 3], 'raw': [1, 2, 3]}}"));
	gives(model, "--input a:1,2,3 --input b:1,1,2 --expect 2 --cpu-default --record-comp-seq2");
	gives(model, "--input all.json --expect 3 --check-var-value 10:2 --multithread-default 2");
	gives(model, "--input a:all.json --input b=[0] --expect 6 --check-var-value=10");
	ran = run_ok("echo | autotune run --check-var-value m.onnx --input all.json --wait-gdb "
		     "--verbose");
	assert_contains(ran.err, "this is process ");
	assert_contains(ran.out, "\n  gemm m=1 ");
	write_file("all.json", quotes("{'a': {}, 'c': {}}"));
	assert_contains(refusal(model, "--input b=all.json").err, "none named 'b'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(kernels_match_their_definitions_on_the_cpu),
		MODEL_TEST(kernels_match_their_definitions_on_opencl),
		MODEL_TEST(halves_are_converted_exactly),
		TEST(conv_transpose_makes_no_nan_of_infinity),
		MODEL_TEST(integer_products_are_exact),
		MODEL_TEST(functions_are_inlined_with_their_attributes_and_defaults),
		MODEL_TEST(functions_that_multiply_are_refused),
		MODEL_TEST(a_constant_branch_folds_and_the_other_may_be_anything),
		MODEL_TEST(what_no_output_needs_does_not_count),
		MODEL_TEST(a_refusal_lists_subgraphs_too_and_is_json),
		MODEL_TEST(the_supported_part_of_a_model_is_listed_and_tuned),
		MODEL_TEST(sequences_within_a_model_are_resolved),
		MODEL_TEST(a_library_supplies_an_operator),
		MODEL_TEST(a_librarys_operator_is_neither_merged_nor_folded_and_may_fail),
		MODEL_TEST(the_spellings_of_load_and_run_work),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
