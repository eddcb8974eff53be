/* Concat with no fill and no copy, and the verifiers that stand behind it and the memory plan. */
#include "graph/passes/verify.h"
#include "tests/support/models.h"

#define TWO_PIECES "input x float32[2,3,4]; a = Tanh x; b = Softmax x;"

static void check_copies(const char *notation, int64_t in_place, int64_t elements_copied)
{
	const struct optimised optimised = optimise(notation, 0);

	assert_int_equal(figure_of(&optimised, PASS_CONCAT, "pieces_in_place"), in_place);
	assert_int_equal(figure_of(&optimised, PASS_CONCAT, "bytes_copied"), 4 * elements_copied);
}

/* The command starts with an arena full of NaN, so what is not written shows. */
static int64_t launches(const char *notation, const char *options)
{
	return integer_at(run_against(truth_of(notation), "out", options), "kernels.launches");
}

static void producers_write_into_their_slices_and_nothing_fills_them_first(STATE)
{
	for (int axis = 0; axis < 3; axis++) {
		const char *model = format(TWO_PIECES "y = Concat a b axis=%d; output y", axis);

		check_copies(model, 2, 0);
		assert_int_equal(launches(model, ""), 2);
	}
	assert_int_equal(
		launches(TWO_PIECES "y = Concat a b axis=0; output y", "--disable-pass concat"), 4);
}

static void every_kind_of_piece_arrives(STATE)
{
	static const struct {
		const char *tail;
		int64_t in_place, copied;
	} rows[] = {
		{ "y = Concat a a axis=1; output y", 1, 24 },
		{ "y = Concat a b axis=1; z = Concat b a axis=0; output y z", 2, 48 },
		{ "c = Concat a b axis=2; d = Erf c; y = Concat d c axis=1; output y", 4, 0 },
		{ "y = Concat x a float32[2,1,4] axis=1; output y", 1, 32 },
		{ "y = Concat a b axis=1; output y a", 1, 24 },
		{ "e = Slice a [0] [0] [1]; y = Concat e a float32[2,0,4] b axis=1; output y", 2,
		  0 },
		{ "v = Slice a [1] [2] [1]; y = Concat v a axis=1; output y", 1, 8 },
		{ "f = Flatten a axis=0; z = Erf f; y = Concat a b axis=2; output y z", 1, 24 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const char *model = format(TWO_PIECES "%s", rows[i].tail);

		check_copies(model, rows[i].in_place, rows[i].copied);
		run_against(truth_of(model), "out", "");
	}
}

static void a_product_that_needs_dense_rows_is_copied(STATE)
{
	static const char model[] = "input x float32[3,4]; a = MatMul x float32[4,4]; b = Tanh x;"
				    "y = Concat b a axis=%d; output y";

	check_copies(format(model, 0), 2, 0);
	check_copies(format(model, 1), 1, 12);
}

static void a_dense_block_copies_nothing(STATE)
{
	const char *model = "input x float32[2,4,5,5]; c0 = Conv x float32[4,4,1,1];";

	for (int i = 0; i < 4; i++)
		model = format("%s r%d = Relu c%d; n%d = Conv r%d float32[2,%d,3,3] pads=[1,1,1,1];"
			       "c%d = Concat c%d n%d axis=1;",
			       model, i, i, i, i, 4 + 2 * i, i + 1, i, i);
	check_copies(format("%s y = GlobalAveragePool c4; output y", model), 8, 0);
}

/* onnxruntime 20606 */
static void a_concat_of_a_concat_and_its_functions_repeats_bit_for_bit(STATE)
{
	const struct truth *truth =
		truth_of(TWO_PIECES "c = Concat a b axis=1; f = Erf c;"
				    "g = Relu c; y = Concat c f g axis=1; output y");

	for (int i = 1; i <= 3; i++)
		run_against(truth, format("out%d", i), format("--warmup-iter 0 --iter %d", i));
	run_ok("cmp out1/y.npy out2/y.npy && cmp out1/y.npy out3/y.npy");
}

static struct graph *planned(const char *notation)
{
	return model_before(notation, PASS_COUNT);
}

static const char *verdict(const struct graph *graph)
{
	if (graph_verify(graph, &test_error) < 0 ||
	    graph_verify_memory(graph, true, &test_error) < 0)
		return test_error.message;
	return "sound";
}

static void a_gap_between_pieces_is_found(STATE)
{
	struct graph *graph = planned(TWO_PIECES "y = Concat a b axis=1; output y");

	graph->last->input_count = 1;
	assert_contains(verdict(graph), "its inputs do not fit its result");
	graph = planned(TWO_PIECES "y = Concat a x axis=1; output y");
	graph->last->input_count = 1;
	assert_int_equal(graph_verify_memory(graph, true, &test_error), ERR_FAILED);
	assert_contains(test_error.message, "'y' is read where it is not written");
}

static void a_piece_over_another_or_beyond_the_result_is_found(STATE)
{
	struct graph *graph = planned(TWO_PIECES "y = Concat a b axis=1; output y");
	struct layout *layout = &tensor_named(graph, "b")->layout;

	assert_string_equal(verdict(graph), "sound");
	layout->offset -= 4;
	assert_contains(verdict(graph), "'b' is written over another part of 'y'");
	layout->offset += 8;
	assert_contains(verdict(graph), "'b' does not lie within 'y'");
}

static void a_piece_may_be_read_before_the_later_ones_are_written_and_the_whole_may_not(STATE)
{
	struct graph *graph = planned("input x float32[2,3]; a = Tanh x; b = Softmax a; c = Erf a;"
				      "y = Concat a b c axis=1; output y");
	struct tensor *b = tensor_named(graph, "b");

	assert_ptr_equal(b->layout.root, tensor_named(graph, "a")->layout.root);
	assert_string_equal(verdict(graph), "sound");
	b->producer->inputs[0] = tensor_named(graph, "c");
	assert_int_equal(graph_verify_memory(graph, true, &test_error), ERR_FAILED);
	assert_contains(test_error.message, "'c' is read where it is not written");
	assert_contains(verdict(graph), "'c' is read before it is made");
}

static void memory_that_is_used_again_too_early_is_found(STATE)
{
	static const char model[] = "input x float32[2,3]; a = Softmax x; b = Softmax a;"
				    "c = Softmax b; y = MatMul c a_; a_ = Transpose a; output y";
	static const char *const pairs[][2] = { { "c", "a" }, { "c", "b" }, { "y", "x" } };

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct graph *graph = planned(model);

		tensor_named(graph, pairs[i][0])->address =
			tensor_named(graph, pairs[i][1])->address + sizeof(float);
		assert_contains(verdict(graph),
				format("'%s' is read where it is not written", pairs[i][1]));
	}
}

static void work_in_place_needs_what_was_there_and_ends_it(STATE)
{
	struct graph *graph = planned(TWO_PIECES "y = Erf b; z = Relu b; output y z");
	struct tensor *b = tensor_named(graph, "b"), *y = tensor_named(graph, "y");

	y->overwrites = b;
	assert_contains(verdict(graph), "it is not where 'b' was");
	y->address = b->address;
	assert_contains(verdict(graph), "node 'z' (Relu): 'b' is read where it is not written");

	graph = planned(TWO_PIECES "y = Erf b; output y");
	assert_non_null(tensor_named(graph, "y")->overwrites);
	node_remove(graph, tensor_named(graph, "b")->producer);
	assert_int_equal(graph_verify_memory(graph, true, &test_error), ERR_FAILED);
	assert_contains(test_error.message, "'b' is read where it is not written");
}

static void a_view_that_has_moved_is_found(STATE)
{
	struct graph *graph = planned(TWO_PIECES "v = Slice a [1] [2]; y = Erf v; output y");

	tensor_named(graph, "v")->layout.offset++;
	assert_contains(verdict(graph), "the view 'v' is out of place");
}

static void a_pass_that_leaves_a_fault_is_named(STATE)
{
	struct graph *graph = model_before(TWO_PIECES "y = Add a b; output y", PASS_CSE);
	struct pass_result result;

	node_remove(graph, graph->first);
	assert_int_equal(pass_apply(graph, PASS_CSE, &host_options, &result, &test_error),
			 ERR_FAILED);
	assert_string_equal(test_error.message,
			    "a bug in the pass 'cse': node 'y' (Add): 'a' is read "
			    "before it is made");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(producers_write_into_their_slices_and_nothing_fills_them_first),
		MODEL_TEST(every_kind_of_piece_arrives),
		MODEL_TEST(a_product_that_needs_dense_rows_is_copied),
		MODEL_TEST(a_dense_block_copies_nothing),
		MODEL_TEST(a_concat_of_a_concat_and_its_functions_repeats_bit_for_bit),
		MODEL_TEST(a_gap_between_pieces_is_found),
		MODEL_TEST(a_piece_over_another_or_beyond_the_result_is_found),
		MODEL_TEST(
			a_piece_may_be_read_before_the_later_ones_are_written_and_the_whole_may_not),
		MODEL_TEST(memory_that_is_used_again_too_early_is_found),
		MODEL_TEST(work_in_place_needs_what_was_there_and_ends_it),
		MODEL_TEST(a_view_that_has_moved_is_found),
		MODEL_TEST(a_pass_that_leaves_a_fault_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
