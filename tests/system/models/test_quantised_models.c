/*
 * Products of bytes and of bfloat16s within models. All scales are powers of two, so that no last
 * bit can move a byte.
 */
#include "tests/support/models.h"

#define QUANTISE(to, from, zero)                                                       \
	to "q = QuantizeLinear " from " 0.125 " zero "; " to " = DequantizeLinear " to \
	   "q 0.125 " zero ";"
#define SCALES "float32[4]:0.015625,0.0078125,0.015625,0.00390625"
#define SIGNED "int8[]:-3"
#define UNSIGNED "uint8[]:120"

static const struct {
	const char *notation, *words; /* of a workload */
	int64_t products;
} models[] = {
	{ "input x float32[2,3,9,9];" QUANTISE(
		  "a", "x", SIGNED) "w = DequantizeLinear int8[4,3,3,3]~-128,128 " SCALES " axis=0;"
				    "c = Conv a w float32[4]:1,-2,0.5,0 pads=[1,0,1,2]; r = Relu "
				    "c;" QUANTISE("d", "r",
						  SIGNED) "p = MaxPool d "
							  "kernel_shape=[2,2];" QUANTISE(
								  "e", "p",
								  SIGNED) "u = "
									  "DequantizeLinear "
									  "uint8[4,1,3,3]~0,"
									  "256 " SCALES
									  " uint8[4]:128,100,"
									  "3,250 axis=0;"
									  "y = Conv e u "
									  "group=4 "
									  "strides=[2,1]; "
									  "output y",
	  "dtype=int8 input=uint8 output=uint8 asymmetric=0 bias=1 residual=0 activation=relu", 2 },
	{ "input x float32[2,5,20];" QUANTISE(
		  "a", "x", UNSIGNED) "w = DequantizeLinear int8[4,20]~-128,128 " SCALES
				      " axis=0; t = Transpose w; f = Reshape a [10,20];"
				      "p = MatMul f t; y = Sigmoid p; output y",
	  "qgemm m=10 n=4 k=20 trans_b=1", 1 },
	{ "input x float32[1,18,7];" QUANTISE(
		  "a", "x", UNSIGNED) "w = DequantizeLinear int8[4,9,3]~-128,128 " SCALES
				      " axis=0; y = Conv a w group=2; output y",
	  "qconv2d n=1 h=1 w=7", 1 },
	{ "input x float32[5,300]; q s z = DynamicQuantizeLinear x; m = MatMulInteger q "
	  "int8[300,4]~-128,128 z;"
	  "f = Cast m to=float32; b = Mul s " SCALES
	  "; g = Mul f b; y = Add g float32[4]; output y",
	  "input=float32 output=float32 asymmetric=0 bias=1", 1 },
	{ "input x int8[1,40,5,5]; y = ConvInteger x uint8[3,40,3,3]~0,256 int8[]:-128 "
	  "uint8[]:255; output y",
	  "output=int32 asymmetric=1", 1 },
	{ "input x uint8[1,3,5,5]; y = QLinearConv x 0.5 uint8[]:200 int8[4,3,2,2]~-128,128 " SCALES
	  " int8[]:0 1.0 uint8[]:128 int32[4]~-999,999; output y",
	  "output=uint8 asymmetric=0 bias=1", 1 },
	/* Scales along the sum cannot wait until after it. */
	{ "input x float32[5,4];" QUANTISE(
		  "a", "x", UNSIGNED) "w = DequantizeLinear int8[4,4]~-128,128 " SCALES
				      " axis=0; y = MatMul a w; output y",
	  "gemm m=5", 0 },
	{ "input x uint8[2,4]; y = MatMulInteger x int8[4,3]~-128,128 uint8[2]:1,200; output y",
	  "gemm m=2", 0 },
};

/* The truth is found with the passes off, and so in floats. */
static void quantised_models_multiply_bytes(STATE)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		const struct optimised optimised = optimise(models[i].notation, 0);
		const struct truth *truth = truth_of(models[i].notation);

		expect(figure_of(&optimised, PASS_QUANTISED, "products") == models[i].products,
		       "%s", truth->notation);
		run_against(truth, "out", i % 2 ? "--multithread 2" : "--check-var-value");
		assert_contains(run_ok("autotune run m.onnx --list-workloads").out,
				models[i].words);
		run_against(truth, "out", "--disable-pass quantised");
		assert_lacks(
			run_ok("autotune run m.onnx --list-workloads --disable-pass quantised").out,
			"int8");
	}
}

static void bytes_stay_bytes_through_pooling(STATE)
{
	const struct optimised optimised = optimise(models[0].notation, 0);

	assert_int_equal(figure_of(&optimised, PASS_QUANTISED, "round_trips_removed"), 1);
	assert_string_equal(optimised.types,
			    "QuantizeLinear Conv+Relu+QuantizeLinear MaxPool Conv Copy");
}

static int64_t bfloat16_products(const char *notation, bool has_bfloat16, bool wants_bfloat16)
{
	struct graph *graph = model_before(notation, PASS_SHAPES);
	struct pass_options options = host_options;
	struct pass_result results[PASS_COUNT];
	struct truth truth = *truth_of(notation);
	struct array *outputs;

	options.has_bfloat16 = has_bfloat16;
	options.wants_bfloat16 = wants_bfloat16;
	assert_ok(graph_apply_passes(graph, PASS_SHAPES + 1, PASS_COUNT, &options, results,
				     &test_error));
	assert_ok(graph_simulate(graph, &outputs, &test_error));
	truth.tolerance = wants_bfloat16 && has_bfloat16 ? 0.05 : 1e-4;
	truth_check(&truth, outputs, "in bfloat16");
	return results[PASS_BFLOAT16].figures[0];
}

#define IN_FLOAT32                                                                             \
	"input x float32[1,16,4,4]; c = Conv x float32[16,16,1,1]; n = Mul c float32[16,1,1];" \
	"f = Flatten n; y = Gemm f float32[5,256]~-0.1,0.1 transB=1; output y"

static void bfloat16_is_only_for_those_who_ask_or_have_it(STATE)
{
	static const char narrow[] =
		"input x bfloat16[3,16]; y = MatMul x bfloat16[16,5]; output y";

	assert_int_equal(bfloat16_products(IN_FLOAT32, true, false), 0);
	assert_int_equal(bfloat16_products(IN_FLOAT32, false, true), 0);
	assert_int_equal(bfloat16_products(IN_FLOAT32, true, true), 2);
	assert_int_equal(bfloat16_products(narrow, true, false), 1);
	assert_int_equal(bfloat16_products("input x bfloat16[3,16]; w = Cast x to=float32;"
					   "y = MatMul w float32[16,5]; output y",
					   true, false),
			 0);
}

static void the_option_says_if_the_cpu_lacks_bfloat16(STATE)
{
	struct ran ran;

	write_model(IN_FLOAT32);
	ran = run_ok("autotune run m.onnx --bfloat16 --check-var-value --json");
	if (run("grep -qwE 'avx512_bf16|bf16' /proc/cpuinfo").status == 0)
		assert_string_equal(string_at(ran.json, "workloads.0.shape.dtype"), "bfloat16");
	else
		assert_contains(ran.err, "this CPU has no instruction");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(quantised_models_multiply_bytes),
		MODEL_TEST(bytes_stay_bytes_through_pooling),
		MODEL_TEST(bfloat16_is_only_for_those_who_ask_or_have_it),
		MODEL_TEST(the_option_says_if_the_cpu_lacks_bfloat16),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
