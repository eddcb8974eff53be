/* Activations and attention as exporters spell them, and what only looks like those. */
#include <math.h>

#include "graph/io/io.h"
#include "graph/ops/functions.h"
#include "tests/support/models.h"

#define PRODUCT "input x float32[3,7,8]; p = MatMul x float32[8,19]~-2,2;"

struct spelling {
	const char *statements, *activation;
};

static void activations_are_found_in_any_order(STATE)
{
	static const struct spelling spellings[] = {
		{ "a = Div p 1.4142135; b = Erf a; c = Add b 1.0; d = Mul p c; y = Mul d 0.5",
		  "Gelu" },
		{ "a = Mul 0.70710678 p; b = Erf a; c = Add 1.0 b; d = Mul 0.5 c; y = Mul d p",
		  "Gelu" },
		{ "h = Mul p 0.5; a = Pow p 3.0; b = Mul a 0.044715; c = Add p b; d = Mul c "
		  "0.7978846;"
		  "e = Tanh d; f = Add e 1.0; y = Mul h f",
		  "Gelu" },
		{ "a = Mul p p; b = Mul a 0.044715; c = Add b 1.0; d = Mul p 0.7978846; e = Mul d "
		  "c;"
		  "f = Tanh e; g = Add f 1.0; h = Mul p 0.5; y = Mul h g",
		  "Gelu" },
		{ "a = Sigmoid p; y = Mul a p", "Swish" },
		{ "a = Mul p 1.702; b = Sigmoid a; y = Mul p b", "Swish" },
		{ "a = HardSigmoid p alpha=0.16666667; y = Mul p a", "HardSwish" },
		{ "a = Add p 3.0; b = Clip a 0.0 6.0; c = Mul p b; y = Div c 6.0", "HardSwish" },
		{ "a = Add p 3.0; b = Clip a 0.0 6.0; y = Div b 6.0", "HardSigmoid" },
		{ "r = Reshape p [21,19]; y = Sigmoid r", "Sigmoid Reshape" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		assert_string_equal(
			optimise(format(PRODUCT "%s; output y", spellings[i].statements), 0).types,
			format("MatMul+%s", spellings[i].activation));
}

static void near_misses_stay_as_they_are(STATE)
{
	static const char *const misses[] = {
		"a = Div p 1.41; b = Erf a; c = Add b 1.0; d = Mul p c; y = Mul d 0.5",
		"a = Sigmoid p; b = Neg p; y = Mul a b",
		"a = Sigmoid p; b = Mul a p; y = Mul b a; z = Neg y",
		"a = HardSigmoid p; y = Mul p a",
		"a = Add p 3.0; b = Clip a 0.0 6.0; c = Mul p b; d = Div c 6.0; y = Floor d",
		"a = Mul p float32[19]~1,1; b = Sigmoid a; y = Mul p b",
	};

	for (size_t i = 0; i < ARRAY_SIZE(misses); i++) {
		const struct optimised optimised =
			optimise(format(PRODUCT "%s; output y", misses[i]), 0);

		assert_int_equal(figure_of(&optimised, PASS_EPILOGUES, "activations"), 0);
	}
}

/* Over the whole range of floats. A product by 1 passes each value on as it is. */
static void fused_activations_are_accurate(STATE)
{
	static const struct {
		const char *node;
		const struct function *function;
	} cases[] = { { "Gelu p", &fn_gelu },
		      { "Gelu p approximate=tanh", &fn_gelu_tanh },
		      { "Sigmoid p", &fn_sigmoid },
		      { "Swish p", &fn_swish },
		      { "HardSwish p", &fn_hard_swish } };
	static float x[20000] = { NAN, INFINITY, -INFINITY, 3e38F, -3e38F, 1e-30F, 0 };

	for (size_t i = 7; i < ARRAY_SIZE(x); i++)
		x[i] = i < 2000 ? (i % 2 ? 1.0F : -1.0F) * powf(1.02F, (float)i - 1000)
				: ((float)i - 11000) / 700;
	assert_ok(array_write_npy(
		"x.npy", &(struct array){ FLOAT32, { 2, { ARRAY_SIZE(x), 1 } }, x }, &test_error));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		autoarena arena = { 0 };
		struct array y;

		write_model(format("opset 24; input x float32[20000,1]; p = MatMul x "
				   "float32[1,1]:1; y = %s; output y",
				   cases[i].node));
		assert_int_equal(integer_at(run_ok("autotune run m.onnx --input x.npy --iter 1 "
						   "--bin-out-dump out --json")
						    .json,
					    "kernels.launches"),
				 1);
		assert_ok(array_read("out/y.npy", &(struct expectation){ .type = FLOAT32 }, &arena,
				     &y, &test_error));
		for (size_t j = 0; j < ARRAY_SIZE(x); j++) {
			double wanted = cases[i].function->real(
				(struct scalar[]){ { .real = x[j] }, { .real = 1 } });
			double got = array_real(&y, (int64_t)j);

			expect(got == wanted || (isnan(got) && isnan(wanted)) ||
				       fabs(got - wanted) <= 5e-7 * fabs(wanted) + 2e-7,
			       "%s of %g is %.9g, not %.9g", cases[i].node, x[j], got, wanted);
		}
	}
}

static void a_gate_multiplies_within_its_product(STATE)
{
	static const char model[] = PRODUCT
		"a = Sigmoid p; g = Mul p a; u = MatMul x float32[8,19]; y = Mul g u; output y";
	const json_t *report = run_against(truth_of(model), "out", "--check-var-value");

	assert_int_equal(integer_at(report, "kernels.launches"), 2);
	assert_string_equal(string_at(report, "workloads.1.shape.activation"), "gate");
}

/* Two sequences of 19 positions, with 4 heads of 6 features. */
#define HEADS                                                                       \
	"input x float32[2,19,24]; input seen bool[2,1,1,19];"                      \
	"a = MatMul x float32[24,72]; b = Reshape a [2,19,3,4,6]; c = Transpose b " \
	"perm=[2,0,3,1,4];"                                                         \
	"q = Gather c 0; k = Gather c 1; v = Gather c 2;"
#define SCORES HEADS "t = Transpose k perm=[0,1,3,2]; s = MatMul q t;"
#define VALUES "y = MatMul w v; output y"
#define LOWEST "float32[]:-3.4028235e38"
#define MINUS_INFINITY "float32[]:-inf"

static const struct {
	const char *notation, *words; /* of the workload */
} attentions[] = {
	{ SCORES "d = Div s 2.0; m = Where seen 0.0 " LOWEST "; e = Add m d; w = Softmax e;" VALUES,
	  "scale=0.5 mask=keys causal=0 guarded=0" },
	/* PyTorch's, where one sequence sees nothing. */
	{ HEADS
	  "f = Reshape k [8,19,6]; g = Transpose f perm=[0,2,1]; h = Reshape g [2,4,6,19];"
	  "qs = Mul q 0.5; ks = Mul h 0.5; s = MatMul qs ks; live = And seen bool[2,1,19,1]~0,2;"
	  "m = Where live 0.0 " MINUS_INFINITY
	  "; e = Add s m; p = Softmax e; n = IsNaN p; w = Where n 0.0 p;" VALUES,
	  "scale=0.25 mask=pairs causal=0 guarded=1" },
	{ SCORES "l = Trilu bool[19,19]~1,1 upper=0; e = Where l s " MINUS_INFINITY
		 "; w = Softmax e; output w;" VALUES,
	  NULL },
	{ SCORES "l = Trilu float32[19,19]~-3e38,-3e38 1; e = Add s l; w = Softmax e;" VALUES,
	  "mask=none causal=1" },
	{ SCORES "e = Add s float32[19,19]~0,0; w = Softmax e;" VALUES, "mask=none causal=0" },
	/* Swin's two masks, each in a shape of its own. */
	{ SCORES
	  "d = Add s float32[4,19,19]; r = Reshape d [1,2,4,19,19]; e = Add r float32[2,1,19,19];"
	  "f = Reshape e [8,19,19]; p = Softmax f; w = Reshape p [2,4,19,19];" VALUES,
	  "batch=2 heads=4 group=1 queries=19 keys=19 depth=6 value_depth=6 scale=1.0 mask=heads" },
	{ SCORES "e = Where seen " LOWEST " s; f = Add e float32[19,1]; w = Softmax f;" VALUES,
	  "mask=pairs" },
	{ "input q float32[2,6,5,8]; input k float32[2,2,1,70,8]; input u float32[2,2,1,70,3];"
	  "a = Expand k [2,2,3,70,8]; b = Reshape a [2,6,70,8]; t = Transpose b perm=[0,1,3,2];"
	  "c = Expand u [2,2,3,70,3]; v = Reshape c [2,6,70,3]; s = MatMul q t; w = Softmax "
	  "s;" VALUES,
	  "heads=6 group=3 queries=5 keys=70 depth=8 value_depth=3" },
	{ "opset 23; input q float32[2,4,9,8]; input k float32[2,2,9,8]; input v float32[2,2,9,8];"
	  "y = Attention q k v is_causal=1; output y",
	  "heads=4 group=2 queries=9" },
	{ SCORES "e = Where seen s -100.0; w = Softmax e;" VALUES, NULL },
	{ SCORES "e = Add s float32[19,19]; f = Mul e 0.5; w = Softmax f;" VALUES, NULL },
	{ SCORES "w = Softmax s axis=2;" VALUES, NULL },
};

static void attention_is_found_in_what_exporters_write(STATE)
{
	for (size_t i = 0; i < ARRAY_SIZE(attentions); i++) {
		const char *notation = attentions[i].notation, *words = attentions[i].words;
		const struct optimised optimised = optimise(notation, 0);

		expect(figure_of(&optimised, PASS_ATTENTION, "recognised") == (words != NULL), "%s",
		       notation);
		if (!words)
			continue;
		run_against(truth_of(notation), "out",
			    i % 2 ? "--check-var-value" : "--multithread 2");
		assert_contains(run_ok("autotune run m.onnx --list-workloads").out, words);
	}
}

/* As in a cache of keys whose end was never written. */
static void a_hidden_key_may_hold_anything(STATE)
{
	run_against(truth_of("input q float32[1,1,20,2]; input r float32[1,1,3,2]; input v "
			     "float32[1,1,3,2];"
			     "k = Mul r float32[3,1]:1,nan,1; t = Transpose k perm=[0,1,3,2]; s = "
			     "MatMul q t;"
			     "e = Where bool[3]:1,0,1 s " MINUS_INFINITY "; w = Softmax e;" VALUES),
		    "out", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(activations_are_found_in_any_order),
		MODEL_TEST(near_misses_stay_as_they_are),
		MODEL_TEST(fused_activations_are_accurate),
		MODEL_TEST(a_gate_multiplies_within_its_product),
		MODEL_TEST(attention_is_found_in_what_exporters_write),
		MODEL_TEST(a_hidden_key_may_hold_anything),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
