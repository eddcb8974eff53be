/*
 * No pass may change what a model gives. MODEL_TEST_PLANS and MODEL_TEST_RUNS ask for more models
 * in the simulation and through the command, and KERNEL_TEST_SEED for others. MODEL_TEST_DEVICE
 * names a device that they then run on too.
 */
#include "tests/support/built_ins.h"
#include "tests/support/models.h"
#include "tests/support/random_model.h"

#define USUAL_PLANS 1000
#define USUAL_RUNS 3

static size_t count_from(const char *variable, size_t usual)
{
	return env_value(variable) ? strtoul(env_value(variable), NULL, 10) : usual;
}

static void simulate(const struct truth *truth, const struct pass_options *options,
		     struct pass_result *totals)
{
	const char *how = format("without passes %#x, %s the host", options->disabled,
				 options->is_host ? "on" : "off");
	struct pass_result results[PASS_COUNT] = { 0 };
	struct array *outputs;
	autograph graph = { 0 };

	assert_ok(model_read(truth->notation, &graph, &test_error));
	expect(graph_apply_passes(&graph, PASS_SHAPES + 1, PASS_COUNT, options, results,
				  &test_error) == 0 &&
		       graph_simulate(&graph, &outputs, &test_error) == 0,
	       "%s\n%s: %s", truth->notation, how, test_error.message);
	truth_check(truth, outputs, how);
	for (size_t id = 0; id < PASS_COUNT; id++)
		for (size_t i = 0; i < ARRAY_SIZE(results->figures); i++)
			totals[id].figures[i] += results[id].figures[i];
}

static void any_choice_of_passes_gives_a_plan_with_the_same_results(STATE)
{
	struct pass_result totals[PASS_COUNT] = { 0 };
	struct random random = seeded_random(1);

	for (size_t i = MAX(count_from("MODEL_TEST_PLANS", 0), USUAL_PLANS); i > 0; i--) {
		struct pass_options options = host_options;
		autotext notation = { 0 };
		struct truth truth;

		text_add_random_model(&notation, 1 + random_below(&random, 16), &random);
		truth_find(&truth, text_string(&notation));
		simulate(&truth, &options, totals);
		options.is_host = false;
		simulate(&truth, &options, totals);
		options.is_host = random_below(&random, 2);
		options.disabled = (unsigned)random_below(&random, 1 << PASS_COUNT);
		simulate(&truth, &options, totals);
		graph_free(&truth.graph);
	}
	expect(!random_model_unused_step(), "no model had %s", random_model_unused_step());
	for (size_t id = 0; id < PASS_COUNT; id++)
		for (size_t i = 0; i < ARRAY_SIZE(totals->figures) && passes[id]->figures[i]; i++)
			expect(totals[id].figures[i] > 0 || id == PASS_BFLOAT16, "no model had %s",
			       passes[id]->figures[i]);
}

static void expect_same_bits(const struct truth *truth, const char *options)
{
	run_against(truth, "other", options);
	expect(run("diff -r usual other").status == 0, "%s\n%s changes bits", truth->notation,
	       options);
}

static json_t *run_in_every_way(const char *notation)
{
	const struct truth *truth = truth_of(notation);
	json_t *report;

	run_ok("rm -rf usual other");
	report = run_against(truth, "usual", "");
	expect_same_bits(truth, "--disable-mem-opt");
	expect_same_bits(truth, "--multithread 2");
	run_against(truth, "other", "--disable-pass all");
	if (env_value("MODEL_TEST_DEVICE"))
		run_against(truth, "other", format("--device %s", env_value("MODEL_TEST_DEVICE")));
	return report;
}

static void compiled_kernels_give_the_same_results_in_every_way(STATE)
{
	struct random random = seeded_random(2);

	for (size_t i = count_from("MODEL_TEST_RUNS", USUAL_RUNS); i > 0; i--) {
		autotext notation = { 0 };

		text_add_random_model(&notation, 10, &random);
		run_in_every_way(text_string(&notation));
	}
}

/* Each convolution reads a slice of the one buffer, and writes another. */
static void every_algorithm_of_convolution_works_within_nested_concats(STATE)
{
	static const char *const algorithms[] = { "implicit_gemm", "winograd4", "direct", "direct",
						  "winograd2" };
	json_t *report = run_in_every_way("input x float32[2,5,5,21];"
					  "a = Conv x float32[16,5,1,1] float32[16];"
					  "b = Conv a float32[17,16,3,3]~-0.1,0.1 pads=[1,1,1,1];"
					  "ab = Concat a b axis=1;"
					  "c = Conv ab float32[3,33,3,3]~-0.1,0.1 pads=[1,1,1,1];"
					  "d = Conv b float32[17,1,3,3] group=17 pads=[1,1,1,1];"
					  "abcd = Concat c ab d axis=1;"
					  "top = Slice abcd [0,1] [1,20] [0,1];"
					  "e = Conv top float32[16,19,3,3]~-0.1,0.1 pads=[1,1,1,1];"
					  "f = Tanh top; ef = Concat f e axis=1;"
					  "y = Tanh abcd; z = Tanh ef; output y z");

	for (size_t i = 0; i < ARRAY_SIZE(algorithms); i++)
		assert_string_equal(string_at(report, format("workloads.%zu.config.ALGORITHM", i)),
				    algorithms[i]);
	assert_int_equal(integer_at(report, format("passes.%d.bytes_copied", PASS_CONCAT)), 0);
}

static void awkward_layers_give_the_same_results_in_every_way(STATE)
{
	run_in_every_way(
		"input x float32[2,8,5,6,7]; a = Conv x float32[16,2,3,3,2] float32[16] group=4 "
		"pads=[1,1,0,2,1,1] strides=[2,1,1] dilations=[1,1,2]; b = Relu a; s = Softmax b "
		"axis=1;"
		"y = Softmax a; output s y");
	run_in_every_way("input x float32[3,37,270]; input z int64[21,18]; y = Transpose x "
			 "perm=[2,0,1]; w = Transpose z; output y w");
	run_in_every_way("input x float32[3,1,4]; y = LSTM x float32[1,512,4] "
			 "float32[1,512,128]~-0.1,0.1; output y");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(any_choice_of_passes_gives_a_plan_with_the_same_results),
		MODEL_TEST(compiled_kernels_give_the_same_results_in_every_way),
		MODEL_TEST(awkward_layers_give_the_same_results_in_every_way),
		MODEL_TEST(every_algorithm_of_convolution_works_within_nested_concats),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
