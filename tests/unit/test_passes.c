/* What each pass does, and what it must leave alone. optimise() checks the values every time. */
#include "graph/ops/copy.h"
#include "graph/ops/map.h"
#include "tests/support/models.h"

#define WITHOUT(pass) (1U << PASS_##pass)
#define UNFUSED (WITHOUT(SCALES) | WITHOUT(EPILOGUES) | WITHOUT(ELEMENTWISE))
#define IMAGE "input x float32[1,4,5,5]; const w float32[4,4,1,1];"
#define NORMALISE " float32[4] float32[4] float32[4] float32[4]~0.5,2;"

/* Without the copies that the layout adds. */
static const char *nodes_of(const char *notation, unsigned disabled)
{
	const char *types = "";

	FOR_EACH_NODE(node, optimise(notation, disabled).graph)
		if (node->op != &copy_op)
			types = format("%s%s%s", types, *types ? " " : "", node->type);
	return types;
}

#define assert_nodes(notation, disabled, types) \
	assert_string_equal(nodes_of(notation, disabled), types)

static int64_t figure(const char *notation, enum pass_id pass, const char *name)
{
	const struct optimised optimised = optimise(notation, 0);

	return figure_of(&optimised, pass, name);
}

static struct pass_result apply(struct graph *graph, enum pass_id pass)
{
	struct pass_result result;

	assert_ok(pass_apply(graph, pass, &host_options, &result, &test_error));
	return result;
}

static void constants_and_shapes_are_worked_out_beforehand(STATE)
{
	static const char model[] = "input x float32[2,3,4]; s = Shape x; n = Gather s [0];"
				    "to = Concat n [-1] axis=0; flat = Reshape x to;"
				    "c = Sqrt float32[12]~1,2; y = Mul flat c; output y";

	assert_nodes(model, 0, "Reshape Mul");
	assert_nodes(model, WITHOUT(CONSTANTS), "Reshape Sqrt Mul");
}

static void a_huge_constant_stays_a_view_of_its_one_value(STATE)
{
	struct graph *graph = model_before("c = ConstantOfShape [65536,65536];"
					   "y = Slice c [0,0] [1,2]; output y",
					   PASS_COUNT);

	assert_true(tensor_named(graph, "c")->producer->is_view);
	assert_in_range(graph->arena_bytes, 1, 1024);
}

static void what_no_output_needs_is_removed(STATE)
{
	static const char model[] =
		"input x float32[1,1,4]; a = Tanh x; b = Erf a; c mask = Dropout x; d = Identity c;"
		"y at = MaxPool d kernel_shape=[2]; output y";

	assert_nodes(model, 0, "MaxPool");
	assert_null(optimise(model, 0).graph->first->outputs[1]);
	assert_nodes(model, WITHOUT(DEAD_NODES) | WITHOUT(CSE),
		     "Tanh+Erf Dropout Identity MaxPool");
	assert_nodes("input x float32[1,1,4]; y at = MaxPool x kernel_shape=[2]; output at", 0,
		     "MaxPool");
}

static void equal_work_is_done_once_and_merges_cascade(STATE)
{
	static const char cascade[] = "input a float32[3]; b = Add a 5.0; c = Add a 5.0;"
				      "d = Tanh b; e = Tanh c; f = Mul d b; g = Mul e c;"
				      "y = Sub f g; output y f g";
	struct graph *graph = model_before(cascade, PASS_CSE);
	struct pass_result again;

	assert_nodes("input a float32[3]; b = Add a 5.0; c = Add a 5.0; y = Mul b c; output y",
		     UNFUSED, "Add Mul");
	assert_nodes(cascade, UNFUSED, "Add Tanh Mul Sub");
	assert_nodes(cascade, UNFUSED | WITHOUT(CSE), "Add Add Tanh Tanh Mul Mul Sub");
	assert_int_equal(apply(graph, PASS_CSE).figures[0], 3);
	again = apply(graph, PASS_CSE);
	assert_int_equal(again.nodes_after, again.nodes_before);
	assert_int_equal(again.figures[0] + again.figures[1], 0);
}

static bool are_merged(const char *one, const char *other)
{
	return figure(format("input x float32[1,2,4,4]; const w float32[2,2,3,3]; y = %s; z = %s;"
			     "output y z",
			     one, other),
		      PASS_CSE, "nodes_merged") > 0;
}

static void attributes_are_compared_by_their_meaning(STATE)
{
	static const char *const rows[][3] = {
		/* The first two mean the same, and the third does not. */
		{ "Softmax x", "Softmax x axis=3", "Softmax x axis=2" },
		{ "Concat x x axis=-3", "Concat x x axis=1", "Concat x x axis=2" },
		{ "Transpose x", "Transpose x perm=[3,2,1,0]", "Transpose x perm=[2,3,1,0]" },
		{ "Conv x w", "Conv x w _ kernel_shape=[3,3] strides=[1,1] group=1 auto_pad=VALID",
		  "Conv x w strides=[2,2] pads=[1,1,0,0]" },
		{ "Conv x w auto_pad=SAME_UPPER", "Conv x w pads=[1,1,1,1]",
		  "Conv x w pads=[2,2,0,0]" },
		{ "LRN x size=2", "LRN x beta=0.75 bias=1.0 size=2", "LRN x size=2 beta=0.75001" },
		{ "Gelu x", "Gelu x approximate=none", "Gelu x approximate=tanh" },
		{ "ReduceMean x axes=[2,3]", "ReduceMean x axes=[-1,-2] keepdims=1",
		  "ReduceMean x axes=[1,3]" },
		{ "Slice x [1] [3] [2]", "Slice x [-3] [-1] [-2] [1]", "Slice x [2] [4] [2]" },
		{ "Pad x [0,0,1,0,0,0,0,0]", "Pad x [1,0] 0.0 [2] mode=constant",
		  "Pad x [0,0,1,0,0,0,0,0] mode=edge" },
		{ "AveragePool x kernel_shape=[2,2] pads=[1,1,0,0]",
		  "AveragePool x kernel_shape=[2,2] pads=[1,1,0,0] count_include_pad=0",
		  "AveragePool x kernel_shape=[2,2] pads=[1,1,0,0] count_include_pad=1" },
		{ "Sub x 1.0", "Sub x 1.0 name=other", "Sub 1.0 x" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		expect(are_merged(rows[i][0], rows[i][1]), "%s is kept apart", rows[i][1]);
		expect(!are_merged(rows[i][0], rows[i][2]), "%s is merged", rows[i][2]);
	}
}

static int64_t constants_merged(const char *one, const char *other)
{
	return figure(format("y = Identity %s; z = Identity %s; output y z", one, other), PASS_CSE,
		      "constants_merged");
}

static void constants_are_equal_by_type_shape_and_bits(STATE)
{
	const char *zeros = "";

	assert_int_equal(constants_merged("[1.5,2]", "[1.5,2]"), 1);
	assert_int_equal(constants_merged("float32[]:nan", "float32[]:nan"), 1);
	assert_int_equal(constants_merged("0.0", "-0.0"), 0);
	assert_int_equal(constants_merged("float32[]:0", "int32[]:0"), 0);
	assert_int_equal(constants_merged("int32[1,2]:1,2", "int32[2,1]:1,2"), 0);
	assert_int_equal(constants_merged("1.0", "[1.0]"), 0);
	for (int i = 0; i < 200; i++)
		zeros = format("%s0,", zeros);
	assert_int_equal(constants_merged(format("[%s1]", zeros), format("[%s1]", zeros)), 1);
	assert_int_equal(constants_merged(format("[%s1]", zeros), format("[%s2]", zeros)), 0);
}

static void only_what_is_known_to_be_pure_is_merged_or_folded(STATE)
{
	struct graph *graph =
		model_before("y = Tanh [1.0]; z = Tanh [1.0]; output y z", PASS_SHAPES);
	struct op impure = map_op;

	impure.is_pure = false;
	FOR_EACH_NODE(node, graph)
		node->op = &impure;
	assert_int_equal(apply(graph, PASS_CONSTANTS).nodes_after, 2);
	assert_int_equal(apply(graph, PASS_CSE).nodes_after, 2);
	assert_ptr_equal(graph->first->inputs[0], graph->last->inputs[0]);
}

static void needing_scratch_memory_is_no_obstacle_to_merging(STATE)
{
	json_t *report = run_against(
		truth_of("input x float32[1,16,8,8]; const w float32[16,16,3,3]~-0.1,0.1;"
			 "y = Conv x w; z = Conv x w; output y z"),
		"out", "");

	assert_contains(string_at(report, "workloads.0.config.ALGORITHM"), "winograd");
	assert_int_equal(integer_at(report, "workloads.0.layers"), 1);
}

static void the_consumers_of_a_merged_value_do_not_see_each_others_writes(STATE)
{
	static const char model[] = "input x float32[40]; a = Softmax x; b = Softmax x;"
				    "y = Add a 1.0; z = Mul b 3.0; output y z";
	const struct graph *graph = optimise(model, 0).graph;

	assert_nodes(model, 0, "Softmax Add Mul");
	assert_null(tensor_named(graph, "y")->overwrites);
	assert_ptr_equal(tensor_named(graph, "z")->overwrites, tensor_named(graph, "a"));
	run_against(truth_of(model), "out", "");
}

static void merged_outputs_stay_apart_by_parallel_copies(STATE)
{
	static const char model[] = "input x float32[3]; a = Tanh x; b = Tanh x; c = Tanh x;"
				    "d = Tanh x; output c a d b";
	struct optimised optimised = optimise(model, 0);
	const struct graph *graph = optimised.graph;
	json_t *report = run_against(truth_of(model), "out", "");

	assert_string_equal(optimised.types, "Tanh Copy Copy Copy");
	assert_int_equal(json_array_size(at(report, "outputs")), 4);
	for (size_t i = 0; i < 4; i++) {
		const struct tensor *output = graph->outputs[i].tensor;

		assert_string_equal(string_at(report, format("outputs.%zu.name", i)),
				    format("%c", "cadb"[i]));
		if (i > 0)
			assert_ptr_equal(output->producer->inputs[0], graph->first->outputs[0]);
		for (size_t j = 0; j < i; j++)
			assert_int_not_equal(output->address, graph->outputs[j].tensor->address);
	}
}

static void a_merged_node_gains_the_outputs_of_its_twin(STATE)
{
	assert_nodes("input x float32[1,1,6]; y = MaxPool x kernel_shape=[2];"
		     "z at = MaxPool x kernel_shape=[2]; output y at",
		     0, "MaxPool");
}

static void scales_and_shifts_go_into_the_convolution_before_them(STATE)
{
	assert_nodes(IMAGE "a = Conv x w float32[4]; b = BatchNormalization a" NORMALISE
			   "c = Mul float32[4,1,1] b; d = Sub 2.0 c; y = Div d 3.0; output y",
		     WITHOUT(ELEMENTWISE), "Conv+BatchNormalization+Mul+Sub+Div");
	assert_nodes(IMAGE "a = BatchNormalization x" NORMALISE
			   "b = Mul a float32[4,1,1]; y = Add b float32[4,1,1]; output y",
		     WITHOUT(ELEMENTWISE), "BatchNormalization+Mul+Add");
}

static void shared_weights_are_scaled_for_each_convolution_alone(STATE)
{
	assert_nodes(IMAGE "const bias float32[4]; a = Conv x w bias; b = Mul a float32[4,1,1];"
			   "c = Conv b w bias; d = Mul c float32[4,1,1]; y = Conv d w bias;"
			   "output y w bias",
		     0, "Conv+Mul Conv+Mul Conv");
}

static void scales_stay_where_folding_would_be_wrong(STATE)
{
	static const char *const tails[] = {
		"y = Mul a 2.0; output y a",
		"y = Mul a float32[5]; output y",
		"y = Mul a float32[2,4,1,1]; output y",
		"y = Mul a float32[]:inf; output y",
		"input s float32[4,1,1]; y = Mul a s; output y",
	};

	for (size_t i = 0; i < ARRAY_SIZE(tails); i++)
		assert_nodes(format(IMAGE "a = Conv x w; %s", tails[i]), 0, "Conv Mul");
	assert_nodes(IMAGE "a = Conv x w float32[4]~9,10; y = Div 2.0 a; output y", 0, "Conv Div");
	assert_nodes(IMAGE "input v float32[4,4,1,1]; a = Conv x v; y = Mul a 2.0; output y", 0,
		     "Conv Mul");
}

static const char *spelt_out_norm(const char *square, int second_axis, const char *outputs)
{
	return format("input x float32[2,6,6]; m = ReduceMean x axes=[-1]; c = Sub x m; s = %s;"
		      "v = ReduceMean s axes=[%d]; e = Add v 0.01; d = Sqrt e; n = Div c d;"
		      "g = Mul n float32[6]; y = Add g float32[6]; output %s",
		      square, second_axis, outputs);
}

static void a_layer_normalisation_is_recognised_in_its_parts(STATE)
{
	assert_nodes(spelt_out_norm("Pow c 2.0", 2, "y"), 0, "LayerNormalization");
	assert_nodes(spelt_out_norm("Mul c c", 2, "y"), 0, "LayerNormalization");
	assert_nodes(spelt_out_norm("Pow c 2.0", 2, "y c"), 0, "ReduceMean Sub LayerNormalization");
	assert_lacks(nodes_of(spelt_out_norm("Pow c 4.0", 2, "y"), 0), "LayerNormalization");
	assert_lacks(nodes_of(spelt_out_norm("Mul x x", 2, "y"), 0), "LayerNormalization");
	assert_lacks(nodes_of(spelt_out_norm("Pow c 2.0", 1, "y"), 0), "LayerNormalization");
}

static void a_product_takes_a_bias_a_residual_and_an_activation_in_that_order(STATE)
{
	static const char *const rows[][2] = {
		{ "b = Add x a; y = Relu b; output y", "Conv+Add+Relu" },
		{ "y = Clip a 0.0 0.5; output y", "Conv+Clip" },
		{ "r = Softmax x; y = Add a r; output y", "Softmax Conv+Add" },
		{ "b = Relu a; y = Add b x; output y", "Conv+Relu Add" },
		{ "b = Add a x; y = Add b x; output y", "Conv+Add Add" },
		{ "b = Relu a; y = Clip b -1.0 0.5; output y", "Conv+Relu Clip" },
		{ "y = Relu a; output y a", "Conv Relu" },
		{ "y = Add a a; output y", "Conv Add" },
		{ "y = Add a float32[5]; output y", "Conv Add" },
		{ "y = Add a float32[2,4,5,5]; output y", "Conv Add" },
		{ "y = Clip a 0.5 0.0; output y", "Conv Clip" },
		{ "input low float32[]; y = Clip a low; output y", "Conv Clip" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_nodes(format(IMAGE "a = Conv x w; %s", rows[i][0]), 0, rows[i][1]);
	assert_nodes("input x float32[3,4]; a = Gemm x float32[4,4] float32[4]; b = Add a x;"
		     "y = Relu b; output y",
		     0, "Gemm+Add+Add+Relu");
	assert_nodes("input x int32[3,4]; a = MatMul x int32[4,4]; y = Relu a; output y", 0,
		     "MatMul Relu");
}

static void formulas_take_in_what_only_they_read(STATE)
{
	assert_nodes(
		"input x float32[5]; a = Tanh x; b = Mul a a; c = Erf x; y = Sub b c; output y", 0,
		"Erf+Tanh+Mul+Sub");
	assert_nodes("input x float32[5]; a = Tanh x; y = Erf a; output y a", 0, "Tanh Erf");
	assert_nodes("input x float32[5]; a = Tanh x; y = Erf a; z = Relu a; output y z", 0,
		     "Tanh Erf Relu");
	assert_nodes("input x float32[5]; a = Tanh x; y = Add a float32[3,5]; output y", 0,
		     "Tanh Add");
}

static void a_formula_is_split_where_it_has_too_many_terms_or_inputs(STATE)
{
	const char *chain = "input t0 float32[5];", *sum = "input x float32[5]; y = Sum x";

	for (int i = 0; i < MAX_TERMS + 1; i++)
		chain = format("%s t%d = Tanh t%d;", chain, i + 1, i);
	for (int i = 0; i < MAX_FORMULA_INPUTS; i++)
		sum = format("%s float32[5]", sum);
	assert_int_equal(
		graph_node_count(optimise(format("%s output t%d", chain, MAX_TERMS + 1), 0).graph),
		2);
	assert_int_equal(graph_node_count(optimise(format("%s; output y", sum), 0).graph), 2);
}

static void images_keep_their_channels_innermost_between_convolutions(STATE)
{
	static const char model[] = IMAGE "a = Conv x w; b = MaxPool a kernel_shape=[2,2];"
					  "c = Tanh b; y = Conv c w; output y";

	assert_string_equal(optimise(model, 0).types, "Copy Conv MaxPool Tanh Conv Copy");
	assert_string_equal(optimise(model, WITHOUT(LAYOUT)).types,
			    "Copy Conv MaxPool Tanh Copy Conv Copy");
}

static void moves_become_views_where_strides_can_say_them(STATE)
{
	const struct graph *graph =
		optimise("input x float32[2,3,4]; a = Reshape x [6,4]; b = Transpose a;"
			 "c = Slice b [-1] [-9] [1] [-2]; d = Reshape c [12]; y = Unsqueeze d [0];"
			 "output y",
			 0)
			.graph;

	assert_ptr_equal(tensor_named(graph, "c")->layout.root, tensor_named(graph, "x"));
	assert_false(tensor_named(graph, "d")->producer->is_view);
	assert_false(tensor_named(graph, "y")->producer->is_view);
}

static void memory_is_used_again_once_nothing_reads_it(STATE)
{
	static const char chain[] = "input x float32[1008]; a = Softmax x; b = Softmax a;"
				    "c = Softmax b; d = Softmax c; y = Tanh d; output y";
	const size_t slot = 1008 * sizeof(float) + SLOT_GUARD_BYTES;

	assert_int_equal(optimise(chain, 0).graph->arena_bytes, 3 * slot);
	assert_int_equal(optimise(chain, WITHOUT(MEMORY)).graph->arena_bytes, 6 * slot);
	assert_int_equal(figure(chain, PASS_MEMORY, "nodes_in_place"), 1);
}

static void work_is_not_done_in_place_where_it_would_spoil_an_input(STATE)
{
	static const char *const tails[] = {
		"y = Tanh x; output y a",
		"y = Tanh a; output y a",
		"t = Transpose a; y = Add a t; output y",
		"y = Add a float32[2,3,3]; output y",
		"y = Cast a to=int64; output y",
	};

	for (size_t i = 0; i < ARRAY_SIZE(tails); i++)
		assert_int_equal(figure(format("input x float32[3,3]; a = Softmax x; %s", tails[i]),
					PASS_MEMORY, "nodes_in_place"),
				 0);
}

/* onnxruntime 24737: a pool's own padding never wins, and zeros do. */
static void zero_padding_is_not_folded_into_a_max_pool(STATE)
{
	write_model("input x float32[1,1,2,2]; a = Pad x [0,0,1,1,0,0,1,1];"
		    "y = MaxPool a kernel_shape=[2,2] strides=[2,2]; output y");
	run_ok("autotune run m.onnx --input 'x=[[[[-1,-2],[-3,-4]]]]' --expect "
	       "'[[[[0,0],[0,0]]]]'");
}

static void a_max_pool_keeps_nan_wherever_it_is(STATE)
{
	write_model("input x float32[1,1,8]; y = MaxPool x kernel_shape=[2] strides=[2]; output y");
	run_ok("autotune run m.onnx --input 'x=[[[nan,nan,nan,1,1,nan,1,2]]]' --check-var-value "
	       "--expect '[[[nan,nan,nan,2]]]'");
}

/* tvm 19577 */
static void a_merged_view_is_not_overwritten_by_its_first_reader(STATE)
{
	write_model("input x float32[3]; a = Unsqueeze x [1]; b = Unsqueeze x [1]; p = Mul a b;"
		    "y = Concat p b axis=1; output y");
	run_ok("autotune run m.onnx --input 'x=[2,3,5]' --expect '[[4,2],[9,3],[25,5]]'");
}

/* onnxruntime 28413 */
static void a_string_constant_is_refused_by_name(STATE)
{
	static const char *const spellings[] = { "value=string[1]", "value_string=a" };

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		write_model(format("y = Constant %s; z = Constant %s; output y z", spellings[i],
				   spellings[i]));
		assert_contains(run_expecting(2, "autotune run m.onnx").err,
				"the type string, at 'y' and 1 more");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(constants_and_shapes_are_worked_out_beforehand),
		MODEL_TEST(a_huge_constant_stays_a_view_of_its_one_value),
		MODEL_TEST(what_no_output_needs_is_removed),
		MODEL_TEST(equal_work_is_done_once_and_merges_cascade),
		MODEL_TEST(attributes_are_compared_by_their_meaning),
		MODEL_TEST(constants_are_equal_by_type_shape_and_bits),
		MODEL_TEST(only_what_is_known_to_be_pure_is_merged_or_folded),
		MODEL_TEST(needing_scratch_memory_is_no_obstacle_to_merging),
		MODEL_TEST(the_consumers_of_a_merged_value_do_not_see_each_others_writes),
		MODEL_TEST(merged_outputs_stay_apart_by_parallel_copies),
		MODEL_TEST(a_merged_node_gains_the_outputs_of_its_twin),
		MODEL_TEST(scales_and_shifts_go_into_the_convolution_before_them),
		MODEL_TEST(shared_weights_are_scaled_for_each_convolution_alone),
		MODEL_TEST(scales_stay_where_folding_would_be_wrong),
		MODEL_TEST(a_layer_normalisation_is_recognised_in_its_parts),
		MODEL_TEST(a_product_takes_a_bias_a_residual_and_an_activation_in_that_order),
		MODEL_TEST(formulas_take_in_what_only_they_read),
		MODEL_TEST(a_formula_is_split_where_it_has_too_many_terms_or_inputs),
		MODEL_TEST(images_keep_their_channels_innermost_between_convolutions),
		MODEL_TEST(moves_become_views_where_strides_can_say_them),
		MODEL_TEST(memory_is_used_again_once_nothing_reads_it),
		MODEL_TEST(work_is_not_done_in_place_where_it_would_spoil_an_input),
		MODEL_TEST(zero_padding_is_not_folded_into_a_max_pool),
		MODEL_TEST(a_max_pool_keeps_nan_wherever_it_is),
		MODEL_TEST(a_merged_view_is_not_overwritten_by_its_first_reader),
		MODEL_TEST(a_string_constant_is_refused_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
