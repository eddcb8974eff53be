/* A model's results do not depend on the algorithms and folds that are chosen, beyond rounding. */
#include <math.h>

#include "graph/io/io.h"
#include "graph/ops/evaluate.h"
#include "tests/support/models.h"

/* Of the largest output at the same pixel. */
#define TOLERANCE 1e-4

static bool on_opencl;

static const char *device(void)
{
	if (on_opencl)
		need_pocl();
	return on_opencl ? "opencl" : "cpu";
}

static void release_graph(void *graph)
{
	graph_free(graph);
}

struct convolution {
	const char *x, *w, *attributes, *algorithm;
	bool has_relu;
};

/* In its notation, x and w are inputs. They can be changed until it is run. */
static struct truth *model_of(const struct convolution *conv)
{
	struct truth *truth = keep_until_end(calloc(1, sizeof(*truth)), free);

	truth->notation =
		format("input x float32[%s]; input w float32[%s]; a = Conv x w %s;"
		       "y = %s a; output y",
		       conv->x, conv->w, conv->attributes, conv->has_relu ? "Relu" : "Identity");
	truth->tolerance = INFINITY;
	assert_ok(model_read(truth->notation, keep_until_end(&truth->graph, release_graph),
			     &test_error));
	return truth;
}

static float *values_of(const struct truth *truth, const char *name, int64_t *count)
{
	const struct tensor *tensor = tensor_named(&truth->graph, name);

	*count = tensor_elements(tensor);
	return (float *)tensor->array.data;
}

static double largest_at_pixel(const struct array *y, int64_t index)
{
	int64_t filters = y->extent.dims[1], area = extent_span(&y->extent, 2, y->extent.rank);
	int64_t first = index - index / area % filters * area;
	double largest = 0;

	for (int64_t k = 0; k < filters; k++)
		if (isfinite(array_float(y, first + k * area)))
			largest = fmax(largest, fabsf(array_float(y, first + k * area)));
	return largest;
}

static void check_pixels(struct truth *truth, const char *algorithm, const char *about)
{
	struct tensor *y = truth->graph.outputs[0].tensor;
	struct array actual;
	json_t *report;

	assert_ok(tensor_evaluate(&truth->graph, y, &test_error));
	report = run_against(truth, "out", format("--device %s", device()));
	if (algorithm)
		assert_string_equal(string_at(report, "workloads.0.config.ALGORITHM"), algorithm);
	assert_ok(array_read("out/y.npy", &(struct expectation){ .type = FLOAT32 },
			     &truth->graph.arena, &actual, &test_error));
	for (int64_t i = 0; i < tensor_elements(y); i++) {
		double got = array_float(&actual, i), wanted = array_float(&y->array, i);

		expect(got == wanted || (isnan(got) && isnan(wanted)) ||
			       fabs(got - wanted) <= TOLERANCE * largest_at_pixel(&y->array, i),
		       "%s\nwith %s, element %lld is %.9g, not %.9g", truth->notation, about,
		       (long long)i, got, wanted);
	}
}

/* Their patches overhang the image, and their filters do not fill the last vector. */
static const struct convolution winograds[] = {
	{ "2,34,17,18", "42,17,3,3", "group=2 pads=[1,1,1,1]", "winograd4", false },
	{ "1,16,9,11", "19,16,3,3", "pads=[1,0,1,1]", "winograd2", true },
};

#define FOR_EACH_WINOGRAD(conv)                                                                    \
	for (const struct convolution *conv = winograds; conv < winograds + ARRAY_SIZE(winograds); \
	     conv++)

/* The step is prime, so they fall on all places in a patch. */
static void scatter(const struct truth *truth, const char *name, int64_t step, float outlier)
{
	int64_t count;
	float *values = values_of(truth, name, &count);

	for (int64_t i = 0; i < count; i += step)
		values[i] = outlier;
}

static void an_outlier_changes_only_the_outputs_whose_window_holds_it(STATE)
{
	static const float outliers[] = { NAN, INFINITY, -INFINITY, 1e4F, 1e6F, -1e8F, 1e38F };

	FOR_EACH_WINOGRAD(conv)
	{
		for (size_t i = 0; i < ARRAY_SIZE(outliers); i++) {
			struct truth *truth = model_of(conv);

			scatter(truth, "x", 701, outliers[i]);
			check_pixels(truth, conv->algorithm, format("%g", outliers[i]));
		}
	}
}

static void an_outlier_that_meets_only_taps_of_zero_spoils_nothing(STATE)
{
	for (int tap = 0; tap < 9; tap += 2) {
		struct truth *truth = model_of(&winograds[0]);
		int64_t count;
		float *w = values_of(truth, "w", &count);

		for (int64_t i = 0; i < count; i++)
			w[i] = i % 9 == tap ? w[i] : 0;
		scatter(truth, "x", 701, 1e8F);
		check_pixels(truth, "winograd4", format("tap %d", tap));
	}
}

static void a_window_of_zeros_gives_exactly_zero(STATE)
{
	FOR_EACH_WINOGRAD(conv)
	{
		struct truth *truth = model_of(conv);
		int64_t count;
		float *x = values_of(truth, "x", &count);

		memset(x, 0, (size_t)count * sizeof(*x));
		scatter(truth, "x", 701, 1);
		check_pixels(truth, conv->algorithm, "a few ones");
	}
}

static void a_huge_weight_adds_nothing_where_it_meets_padding(STATE)
{
	FOR_EACH_WINOGRAD(conv)
	{
		struct truth *truth = model_of(conv);

		scatter(truth, "x", 1, 0.7F);
		scatter(truth, "w", INT32_MAX, 1e8F);
		check_pixels(truth, conv->algorithm, "a weight of 1e8");
	}
}

static void an_infinite_weight_times_padding_is_nan_in_every_algorithm(STATE)
{
	const struct convolution convolutions[] = {
		winograds[0],
		winograds[1],
		{ "1,3,5,30", "8,3,3,3", "pads=[1,1,1,1]", NULL, false },
		{ "1,8,5,5", "8,1,3,3", "group=8 pads=[1,1,1,1]", NULL, false },
		{ "1,2,6", "2,2,3", "pads=[1,1]", NULL, false },
		{ "1,2,3,3,3", "2,2,2,2,2", "pads=[1,1,1,0,0,0]", NULL, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(convolutions); i++) {
		struct truth *truth = model_of(&convolutions[i]);

		scatter(truth, "w", INT32_MAX, INFINITY);
		check_pixels(truth, convolutions[i].algorithm, "an infinite weight");
		assert_true(isnan(array_float(&truth->graph.outputs[0].tensor->array, 0)));
	}
}

#define ONES(shape) "float32[" shape "]~1,1"
#define MAGIC "12582912.0"
/* Whole numbers from -3 to 3. */
#define WHOLE(shape) "input r float32[" shape "]; s = Mul r 3.9; t = Cast s to=7; x = Cast t to=1;"

static json_t *run_exactly(const char *notation)
{
	struct truth *truth = keep_until_end(calloc(1, sizeof(*truth)), free);

	keep_until_end(&truth->graph, release_graph);
	truth_find(truth, notation);
	truth->tolerance = 0;
	return run_against(truth, "out", format("--device %s", device()));
}

static void a_mean_of_whole_numbers_is_cast_as_written(STATE)
{
	run_exactly("input r float32[1,1,8,8]; s = Mul r 0.0; x = Add s "
		    "float32[8,1,1,1]:1,2,3,4,5,6,7,8;"
		    "a = Conv x " ONES("1,1,7,7") "; b = Div a 49.0; y = Cast b to=7; output y");
}

static void adding_and_subtracting_a_large_number_rounds(STATE)
{
	run_exactly(WHOLE("1,1,9,9") "a = Conv x float32[1,1,1,1]:0.3; b = Add a " MAGIC
				     "; y = Sub b " MAGIC "; output y");
}

static void winograd_is_not_used_where_its_rounding_would_show(STATE)
{
	static const char head[] = WHOLE("1,16,16,16") "a = Conv x " ONES("16,16,3,3") ";";
	const char *words;

	run_exactly(format("%s y = Cast a to=7; output y", head));
	words = run_ok("autotune run m.onnx --list-workloads").out;
	assert_contains(words, " --workspace-limit 0\n");
	assert_lacks(run_ok("autotune get %s", words).out, "winograd");
	run_exactly(format("%s b y = MaxPool a kernel_shape=[2,2]; output y", head));
	run_exactly(format("%s b = Relu a; y = Sqrt b; output y", head));
}

static void a_recognised_layer_normalisation_rounds_as_its_parts_do(STATE)
{
	write_model("input x float32[1,2]; m = ReduceMean x axes=[-1]; c = Sub x m; s = Mul c c;"
		    "v = ReduceMean s axes=[-1]; e = Add v 0.0; d = Sqrt e; n = Div c d;"
		    "g = Mul n [1.0,1.0]; h = Add g [0.0,0.0]; y = Cast h to=7; output y");
	run_ok("autotune run m.onnx --device %s --input '[[-41,41]]' --expect '[[-1,1]]'",
	       device());
}

static void the_first_of_equal_maxima_gives_the_index(STATE)
{
	write_model(
		"input x float32[1,2,8]; y at = MaxPool x kernel_shape=[3] strides=[3] pads=[1,0];"
		"output at");
	run_ok("autotune run m.onnx --device %s --check-var-value --input "
	       "'[[[-inf,-inf,-inf,-inf,-inf,1,nan,nan],[nan,nan,2,5,5,-inf,-inf,-inf]]]' "
	       "--expect '[[[0,2,6],[8,11,13]]]'",
	       device());
}

#define IMAGE "input x float32[1,2,3,3];"
#define CONV IMAGE "a = Conv x float32[2,2,1,1];"
#define NORMALISE(scale, mean) " " scale " float32[2] " mean " float32[2]~0.5,2;"
#define ORDINARY NORMALISE("float32[2]", "float32[2]")

static int64_t folds_in(const char *notation)
{
	struct graph *graph = model_before(format("%s; output y", notation), PASS_SCALES);
	struct pass_result result;

	assert_ok(pass_apply(graph, PASS_SCALES, &host_options, &result, &test_error));
	return result.figures[0] + result.figures[1];
}

static void nothing_is_folded_where_more_than_last_bits_could_change(STATE)
{
	static const struct {
		int64_t folds;
		const char *notation;
	} rows[] = {
		{ 0, CONV "b = Div a 49.0; y = Cast b to=9" },
		{ 0, CONV "b = Div a 49.0; y = Equal b 1.0" },
		{ 0, CONV "b = Div a 49.0; y = Mod b 1.0 fmod=1" },
		{ 0, CONV "b = Div a 49.0; c y = MaxPool b kernel_shape=[2,2]" },
		{ 0, CONV "b = BatchNormalization a" ORDINARY "c = Conv b float32[2,2,1,1];"
			  "d = GlobalAveragePool c; e = Flatten d; y = Cast e to=6" },
		{ 0, CONV "b = Div a 49.0; c = GlobalAveragePool b; d = Add c " MAGIC
			  "; e = Relu d; y = Sub e " MAGIC },
		{ 0, CONV "b = Div a 49.0; c = Sub b 1.0; y = Sqrt c" },
		{ 0, CONV "b = Div a 49.0; c = Sub b 1.0; y = Div 1.0 c" },
		{ 0, CONV "b = Div a 49.0; c = Sub b 1.0; y = Pow c -1.0" },
		{ 0, CONV "b = Div a 49.0; c = Sub b 1.0; y = Mul c 1.0e9" },
		{ 0, CONV "b = Sub a 1.0e6; y = Mul b 0.1" },
		{ 0, CONV "b = Mul a 1.0e30; y = Mul b 1.0e-30" },
		{ 0, CONV "b = Mul a 1.0e-30; y = Div b 1.0e-30" },
		{ 0, CONV "y = Mul a 0.0" },
		{ 0, CONV "y = BatchNormalization a" NORMALISE("float32[2]", "[0.0,1.0e6]") },
		{ 0, IMAGE "a = Conv x float32[2,2,1,1] [1.0e6,0.0]; y = Mul a 0.1" },
		{ 0, IMAGE "a = Conv x float32[2,2,1,1]~1e38,2e38; y = Mul a 4.0" },
		{ 0, IMAGE "a = Conv x float32[2,2,1,1]~1e-38,2e-38; y = Mul a 0.001" },
		{ 0, IMAGE "a = BatchNormalization x" ORDINARY "b = Add a " MAGIC
			   "; y = Sub b " MAGIC },
		{ 0, CONV "input c float32[1]; b = Div a 49.0; d = Add b c; y = Sub d c" },
		{ 0, CONV "input c float32[1]; input n float32[1]; b = Div a 49.0; d = Add c b;"
			  "y = Add n d" },
		{ 0, CONV "c = Relu x; b = Div a 49.0; d = Sub b c; y = Add d c" },
		{ 0, CONV
		  "b = Div a 49.0; c = Conv b float32[2,2,1,1] [1.0e7,1.0e7]; y = Sub c 1.0e7" },
		{ 1, CONV "b = Add a 100.0; y = Sub b 100.0" },
		{ 1, CONV "b = Mul a 1000.0; y = Mul b 1000.0" },
		{ 0, CONV "y = BatchNormalization a" NORMALISE("float32[2]", "float32[2,3,3]") },
		/* These are safe. */
		{ 1, CONV "b = Div a 49.0; c = Add b x; d = Relu x; y = Add c d" },
		{ 1, CONV "y = BatchNormalization a" NORMALISE("[0.0,0.0]", "float32[2]") },
		{ 1, CONV "y = BatchNormalization a [1.0,1.0e-30] [0.0,0.0] [0.0,5.0] [1.0,0.0]" },
		{ 1,
		  CONV "b = BatchNormalization a" ORDINARY "y at = MaxPool b kernel_shape=[2,2]" },
		{ 1, CONV "b = BatchNormalization a" ORDINARY "c = Equal b b; y = Where c b 0.0" },
		{ 1, CONV "b = BatchNormalization a" ORDINARY "c = Pow b 2.0; d = ReduceMean c;"
			  "e = Sqrt d; y = Div b e" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		expect(folds_in(rows[i].notation) == rows[i].folds, "%s: not %d folds",
		       rows[i].notation, (int)rows[i].folds);
}

static void a_normalisation_far_from_zero_subtracts_its_mean_first(STATE)
{
	write_model("input x float32[1,1,3]; y = BatchNormalization x [0.3] [0.0] [1.0e7] [1.0] "
		    "epsilon=0.0; output y");
	run_ok("autotune run m.onnx --input '[[[10000000,10000001,9999998]]]' "
	       "--expect '[[[0,0.3,-0.6]]]'");
}

int main(void)
{
	const struct CMUnitTest portable[] = {
		MODEL_TEST(an_outlier_changes_only_the_outputs_whose_window_holds_it),
		MODEL_TEST(an_outlier_that_meets_only_taps_of_zero_spoils_nothing),
		MODEL_TEST(a_window_of_zeros_gives_exactly_zero),
		MODEL_TEST(a_huge_weight_adds_nothing_where_it_meets_padding),
		MODEL_TEST(an_infinite_weight_times_padding_is_nan_in_every_algorithm),
		MODEL_TEST(a_recognised_layer_normalisation_rounds_as_its_parts_do),
		MODEL_TEST(the_first_of_equal_maxima_gives_the_index),
	};
	const struct CMUnitTest tests[] = {
		MODEL_TEST(a_mean_of_whole_numbers_is_cast_as_written),
		MODEL_TEST(adding_and_subtracting_a_large_number_rounds),
		MODEL_TEST(winograd_is_not_used_where_its_rounding_would_show),
		MODEL_TEST(nothing_is_folded_where_more_than_last_bits_could_change),
		MODEL_TEST(a_normalisation_far_from_zero_subtracts_its_mean_first),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL) +
		       cmocka_run_group_tests(portable, NULL, NULL);

	on_opencl = true;
	return failures + cmocka_run_group_tests(portable, NULL, NULL);
}
