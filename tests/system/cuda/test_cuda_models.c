/*
 * Whole models on CUDA: their kernels compile anywhere, and on a GPU they give the right results.
 */
#include "graph/exec/schedule.h"
#include "measure/backends/table.h"
#include "tests/support/cards.h"
#include "tests/support/models.h"
#include "tests/support/operator_models.h"

static const char convolutional[] =
	"input x float32[2,3,12,12]; p = Pad x [0,0,1,1,0,0,1,1] mode=reflect;"
	"a = Conv p float32[8,3,3,3];"
	"b = BatchNormalization a float32[8] float32[8] float32[8] float32[8]~0.5,2;"
	"c = Relu b; d = MaxPool c kernel_shape=[3,3] strides=[2,2] pads=[0,0,1,1];"
	"e = LRN d size=3 alpha=0.5; f = Conv e float32[5,8,1,1] float32[5];"
	"n = Conv e float32[8,1,3,3] group=8 pads=[1,1,1,1];"
	"g = Concat e f n axis=1; h = AveragePool g kernel_shape=[2,2] strides=[2,2];"
	"i = GlobalAveragePool h; j = Flatten i;"
	"k = Gemm j float32[7,21] float32[7] transB=1; y = Softmax k; output y h";
static const char transformer[] =
	"input x float32[2,5,16]; a = Gather x [4,0,2] axis=1;"
	"b = LayerNormalization a float32[16];"
	"c = MatMul b float32[16,16]; d = Erf c; e = Tanh d; f = Sigmoid e; g = Sqrt f;"
	"h = Pow g f; t = Transpose h perm=[0,2,1]; y = MatMul h t; output y";
static const char integers[] =
	"input x int64[3,3]; a = MatMul x x; b = Pow a 2; c = Mod b 7; d = Div a 3;"
	"e = Equal c d; f = Where e a b; g = Cast f to=1; y = Cast g to=6; output y";

/* NULL after the last. */
static const char *model(size_t number)
{
	static const char *const own[] = { convolutional, transformer, integers };

	return number < ARRAY_SIZE(own) ? own[number] : operator_models[number - ARRAY_SIZE(own)];
}

static void their_kernels_compile(STATE)
{
	struct runtime runtime = { .backend = backend_find("cuda", &test_error), .threads = 1 };
	const struct pass_options options = { .alignment = runtime_alignment(&runtime) };
	struct context *context;

	assert_ok(device_from_json(card_like(H100), &runtime.device, &test_error));
	assert_ok(runtime_open(&runtime, &context, &test_error));
	for (size_t i = 0; model(i); i++) {
		struct graph *graph = model_before(model(i), PASS_SHAPES);
		CLEANUP(layers_free) struct layers layers = { 0 };
		autoschedule schedule = { 0 };

		assert_ok(graph_apply_passes(graph, PASS_SHAPES + 1, PASS_COUNT, &options, NULL,
					     &test_error));
		assert_ok(layers_find(&layers, graph, &runtime, &test_error));
		for (struct layer *layer = layers.items; layer < layers.items + layers.count;
		     layer++)
			assert_ok(workload_default(layer->workload, &layer->config, &test_error));
		assert_ok(schedule_make(&schedule, graph, &layers, &runtime, false, &test_error));
		assert_ok(binaries_build(&schedule.binaries, &runtime, context, &test_error));
	}
	assert_true(runtime.compiled_count > 10);
	runtime.backend->close(context);
	runtime_free(&runtime);
}

static void on_gpu_they_give_the_same_with_a_graph_and_without(STATE)
{
	real_card();
	for (size_t i = 0; model(i); i++) {
		const struct truth *truth = truth_of(model(i));

		assert_contains(
			string_at(run_against(truth, "launched", "--device cuda --check-var-value"),
				  "device"),
			"cuda");
		run_against(truth, "replayed",
			    "--device cuda --record-comp-seq --thread 2 --no-sanity-check");
		run_ok("diff -r launched replayed");
		run_against(truth, "tuned",
			    "--device cuda --fast-run --trials 4 --profile trace.json");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(their_kernels_compile),
		MODEL_TEST(on_gpu_they_give_the_same_with_a_graph_and_without),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
