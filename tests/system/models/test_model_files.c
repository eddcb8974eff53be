/* What `autotune run` makes of a model's file, and of the inputs that it is given. */
#include <sys/stat.h>

#include "tests/support/models.h"

#define PLUS_W "input x float32[2]; y = Add x w; output y;"

static const char *refusal(const char *notation, const char *options)
{
	write_model(notation);
	return run_expecting(2, "autotune run m.onnx %s", options).err;
}

/* The line that shows the first output. */
static const char *result(const char *notation, const char *options)
{
	const char *out, *line;

	write_model(notation);
	out = run_ok("autotune run m.onnx %s", options).out;
	line = strstr(out, "\noutput ");
	expect(line, "no output is in: %s", out);
	line = strstr(line, ": ") + 2;
	return format("%.*s", (int)strcspn(line, "\n"), line);
}

static void all_that_a_model_lacks_is_in_one_list_before_any_work(STATE)
{
	const char *message;

	setenv("AUTOTUNE_KERNEL_CACHE", "kernels", 1);
	message = refusal("opset 99; input x string[2]; a = Relu x; b = Det a; c = Det b;"
			  "d = com.example.Gelu c; e = Softmax d colour=red; f = Cast e to=int4;"
			  "y = BatchNormalization f f f f f training_mode=1; output y",
			  "--fast-run");
	assert_contains(message, "\n  opset 99; the newest");
	assert_contains(message, "\n  the operator Det, at 'b' and 1 more\n");
	assert_contains(message, "\n  the operator Gelu of the domain com.example, at 'd'\n");
	assert_contains(message, "\n  Softmax's attribute colour, at 'e'\n");
	assert_contains(message, "\n  the type int4, at 'f'\n");
	assert_contains(message, "\n  BatchNormalization in training mode, at 'y'\n");
	assert_contains(message, "\n  the type string, at 'x'\n");
	run_ok("test ! -e kernels && test ! -e store");
}

static void a_file_that_is_cut_short_anywhere_is_refused(STATE)
{
	struct stat status;

	write_model(PLUS_W "const w [1.0,2]");
	assert_int_equal(stat("m.onnx", &status), 0);
	for (off_t length = 0; length < status.st_size; length++)
		assert_contains(run_expecting(2,
					      "head -c %ld m.onnx >cut.onnx; autotune run cut.onnx",
					      (long)length)
					.err,
				"cut.onnx: ");
}

static void what_is_no_model_is_refused_as_what_it_is(STATE)
{
	write_file("pointer.onnx", "version https://git-lfs.example/spec/v1\n");
	write_file("page.onnx", "<!DOCTYPE html>\n");
	assert_contains(run_expecting(2, "autotune run pointer.onnx").err, "git lfs pull");
	assert_contains(run_expecting(2, "autotune run page.onnx").err, "no ONNX model");
	assert_contains(run_expecting(2, "autotune run absent.onnx").err, "No such file");
	assert_contains(run_expecting(2, "autotune run outbox").err, "Is a directory");
}

static void a_model_that_contradicts_itself_is_refused_at_its_fault(STATE)
{
	static const char *const rows[][2] = {
		{ "const w float32[3]:1,2; y = Add x w",
		  "'w': it has 8 bytes of data, but float32[3]" },
		{ "const w float32[1]:1,2 listed; y = Add x w", "it has 8 bytes of data" },
		{ "const w float32[-1]:1; y = Add x w", "a negative size" },
		{ "const w float32[4294967296,4294967296]:1; y = Add x w", "over 2**36 elements" },
		{ "a = Add x y; y = Relu a", "depends on a cycle" },
		{ "y = Relu y", "depends on a cycle" },
		{ "y = Add x ghost", "reads 'ghost', which nothing produces" },
		{ "z = Relu x", "nothing produces the output 'y'" },
		{ "y = Relu x; y = Tanh x", "'y' is defined twice" },
		{ "y = Add x", "its input 1 is missing" },
		{ "y = Add x float32[4]", "does not broadcast" },
		{ "y = Add x 1", "is int64, and must be float32" },
		{ "y = Softmax x axis=4", "there is no axis 4 among 4" },
		{ "y = Softmax x axis=0.5", "its attribute axis must be an integer" },
		{ "y = LRN x size=3 alpha=1", "its attribute alpha must be a float" },
		{ "y = MaxPool x kernel_shape=2", "kernel_shape must be a list of integers" },
		{ "y = Gelu x approximate=1", "its attribute approximate must be a string" },
		{ "y = ConstantOfShape [2] value=1", "its attribute value must be a tensor" },
		{ "y = Reshape x [5,-1]", "cannot become [5,-1]" },
		{ "y = Transpose x perm=[0,1,1,2]", "names axis 1 twice" },
		{ "y = Concat x float32[1,2,3,2] axis=1", "cannot join" },
		{ "y = Conv x float32[2,3,1,1]", "do not fit the input" },
		{ "y = Conv x float32[2,2,4,4]", "its window is larger than axis 2" },
		{ "y = MatMul x float32[2,2]", "cannot be multiplied" },
		{ "y = Pad x [0,0,-4,0,0,0,2,0]", "cut more than there is from axis 2" },
		{ "y = Pad x [0,0,-2,0,0,0,-2,0] mode=edge", "cut more than there is from axis 2" },
		{ "input s int64[2]; y = Reshape x s", "depends on the input 's'; give that" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const char *message =
			refusal(format("input x float32[1,2,3,3]; %s; output y", rows[i][0]), "");

		assert_contains(message, rows[i][1]);
	}
}

static void nodes_may_come_in_any_order_and_from_a_pipe(STATE)
{
	write_model(
		"input x float32[2]; y = Add a w; a = Relu x; w = Constant value=float32[2]:1,2;"
		"output y");
	run_ok("cat m.onnx | autotune run /dev/stdin --input '[-1,1]' --expect '[1,3]'");
}

static void external_weights_are_read_from_beside_the_model(STATE)
{
	static const char *const rows[][2] = {
		{ "location=absent.bin", "absent.bin: No such file" },
		{ "location=data/w.bin offset=4", "needs 8 bytes from byte 4 of" },
		{ "location=data/w.bin offset=9223372036854775807", "which has only 11" },
		{ "location=data/w.bin offset=-1", "no count of bytes" },
		{ "location=data/w.bin length=4", "it has 4 bytes of data" },
		{ "location=../w.bin", "outside the model's directory" },
		{ "location=data/../../w.bin", "outside the model's directory" },
		{ "location=/w.bin", "outside the model's directory" },
		{ "offset=0", "names no file" },
	};

	/* Three bytes, then 1 and 2. */
	run_ok("mkdir -p in/data; printf 'abc\\0\\0\\200\\77\\0\\0\\0\\100' | tee w.bin "
	       ">in/data/w.bin");
	write_model(PLUS_W "const w float32[2] location=data/w.bin offset=3 length=8");
	run_ok("mv m.onnx in; autotune run in/m.onnx --input '[10,20]' --expect '[11,22]'");
	run_ok("autotune run in/m.onnx --input '[10,20]' --expect '[11,22]' --share-param-mem");
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct ran ran;

		write_model(format(PLUS_W "const w float32[2] %s", rows[i][0]));
		ran = run_expecting(2, "mv m.onnx in; autotune run in/m.onnx");
		assert_contains(ran.err, "initializer 'w'");
		assert_contains(ran.err, rows[i][1]);
	}
}

static void a_link_to_weights_may_lead_only_to_where_the_model_is(STATE)
{
	write_model(PLUS_W "const w float32[2] location=w.bin");
	run_ok("mkdir in inner blobs; printf '\\0\\0\\200\\77\\0\\0\\0\\100' | tee inner/secret "
	       "in/own >blobs/1; cp m.onnx blobs/2; mv m.onnx in");
	assert_contains(
		run_expecting(2, "ln -s ../inner/secret in/w.bin; autotune run in/m.onnx").err,
		"links to a file outside the model's directory");
	run_ok("ln -sf own in/w.bin; autotune run in/m.onnx --input '[10,20]' --expect '[11,22]'");
	run_ok("ln -sf ../blobs/1 in/w.bin; ln -sf ../blobs/2 in/m.onnx; "
	       "autotune run in/m.onnx --input '[10,20]' --expect '[11,22]'");
}

/* Each letter more of a name moves the weights on by a byte. */
static void weights_may_lie_at_any_address(STATE)
{
	for (int length = 1; length <= 4; length++) {
		const struct truth *truth =
			truth_of(format("input x float32[2,3]; a = MatMul x float32[3,4] name=%.*s;"
					"b = Gather a int64[2]:1,0; y = Mul b float32[4]; output y",
					length, "name"));

		run_against(truth, "out", "");
		run_against(truth, "out", "--share-param-mem");
	}
}

static void weights_may_be_listed_in_their_typed_fields(STATE)
{
	assert_string_equal(result("const c bool[2]:1,0 listed; const a int32[2]:-7,8 listed;"
				   "const b int64[2]:9,-10 listed; const f [0.5,0.25] listed;"
				   "p = Cast a to=int64; w = Where c p b; r = Cast w to=float32;"
				   "y = Add r f; output y",
				   ""),
			    "float32[2] = [-6.5, -9.75]");
}

static void an_initializer_that_is_listed_as_an_input_is_its_default(STATE)
{
	static const char model[] = "const w [1.0,2]; input w float32[2];" PLUS_W;

	assert_string_equal(result(model, "--input '[10,20]'"), "float32[2] = [11.0, 22.0]");
	assert_string_equal(result(model, "--input 'x=[10,20]' --input 'w=[3,4]'"),
			    "float32[2] = [13.0, 24.0]");
}

static void softmax_flattens_its_axes_before_opset_13(STATE)
{
	static const char model[] = "opset %d; input x float32[1,2,2]; y = Softmax x %s; output y";
	static const char input[] = "--input '[[[0,0],[0,-999]]]'";

	write_model(format(model, 12, ""));
	run_ok("autotune run m.onnx %s --expect '[[[0.33333,0.33333],[0.33333,0]]]'", input);
	write_model(format(model, 13, ""));
	run_ok("autotune run m.onnx %s --expect '[[[0.5,0.5],[1,0]]]'", input);
	write_model(format(model, 13, "axis=1"));
	run_ok("autotune run m.onnx %s --expect '[[[0.5,1],[0.5,0]]]'", input);
}

/* ONNX's own cases have neither for our types. The values are ONNX Runtime's. */
static void casts_and_gelu_give_what_onnx_defines(STATE)
{
	write_model("opset 20; input x float32[4]; i = Cast x to=int32; l = Cast i to=int64;"
		    "b = Cast x to=bool; f = Cast b to=float32; g = Gelu x;"
		    "t = Gelu x approximate=tanh; output l f g t");
	run_ok("autotune run m.onnx --input '[-1.75,0,0.5,2.5]' --tolerance 1e-6 "
	       "--expect 'l=[-1,0,0,2]' --expect 'f=[1,0,1,1]' "
	       "--expect 'g=[-0.0701035,0,0.3457312,2.4844759]' "
	       "--expect 't=[-0.0702046,0,0.345714,2.4849157]'");
}

static void symbolic_sizes_come_from_shapes_or_from_inputs(STATE)
{
	static const char model[] = "input x float32[n,2]; input z float32[n,?];"
				    "c = Concat x z axis=1; y = Shape c; output y";

	assert_string_equal(result(model, "--shape z=3,4"), "int64[2] = [3, 6]");
	assert_string_equal(result(model, "--shape 'n=3,z:{3x1}'"), "int64[2] = [3, 3]");
	assert_string_equal(result(model, "--input 'z=[[1,2,3]]'"), "int64[2] = [1, 5]");
	assert_string_equal(result(model, "--shape z=0,1"), "int64[2] = [0, 3]");
	assert_contains(refusal("input x float32[a,b]; y = Relu x; output y", ""),
			"add --shape a=SIZE --shape b=SIZE");
	assert_contains(refusal(model, ""),
			"float32[n,2]; give it with --input, or add --shape n=");
	assert_contains(refusal(model, "--shape n=3"), "add --shape z=SIZES");
	assert_contains(refusal(model, "--shape n=2 --shape z=3,4"),
			"makes n 3, and it is already 2");
	assert_contains(refusal(model, "--shape x=3,3"), "the model takes float32[n,2]");
	assert_contains(refusal(model, "--shape m=1"),
			"inputs are: x float32[n,2], z float32[n,?]");
	assert_contains(refusal(model, "--shape n=-1"), "expected one whole number");
	assert_contains(refusal(model, "--shape z=1,99999999999999999999"), "over 2**36 elements");
	assert_string_equal(result("input x float32; y = Shape x; output y", "--shape 4,5"),
			    "int64[2] = [4, 5]");
}

static void inputs_are_named_in_either_way_and_only_once(STATE)
{
	static const char model[] =
		"input a float32[2]; input a:0 float32[2]; y = Sub a a:0; output y";
	static const char *const ways[] = {
		"--input 'a=[5,7]' --input 'a:0=[1,2]'",
		"--input 'a:0:[1,2]' --input 'a:[5,7]'",
		"--input 'a:[5,7];a:0:[1,2]'",
		"--input a:c:d.json --input 'a:0=e;f=g'",
	};

	write_file("c:d.json", quotes("{'shape': [2], 'type': 'float32', 'raw': [5, 7]}"));
	write_file("e;f=g", "[1, 2]");
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		assert_string_equal(result(model, ways[i]), "float32[2] = [4.0, 5.0]");
	assert_string_equal(result(PLUS_W "const w 1.0", "--input c:d.json"),
			    "float32[2] = [6.0, 8.0]");
	assert_contains(refusal(model, "--input 'a=[1,2]' --input 'a:[1,2]'"),
			"'a' is given twice");
	assert_contains(refusal(model, "--input 'b=[1,2]'"), "names nothing in the model");
	assert_contains(refusal(model, "--input '[1,2]'"), "names nothing in the model");
	assert_contains(refusal(model, "--input 'a=[1,2,3]'"), "input 'a': its shape is [3]");
	assert_contains(refusal(model, "--input a=absent.npy"), "absent.npy");
}

static void an_image_and_a_dump_can_be_inputs(STATE)
{
	static const char model[] = "input x float32[1,3,1,2]; y = Reshape x [-1]; output y";

	run_ok("printf 'P6 2 1 255\\n\\1\\2\\3\\4\\5\\6' >x.ppm");
	assert_string_equal(result(model, "--input x.ppm --bin-io-dump all"),
			    "float32[6] = [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]");
	assert_string_equal(result(model, "--input all/x.npy"),
			    "float32[6] = [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]");
}

static void inputs_that_are_not_given_follow_the_seed(STATE)
{
	static const char model[] = PLUS_W "const w 1.0";

	assert_string_equal(result(model, "--seed 4"), result(model, "--seed 4"));
	assert_string_not_equal(result(model, "--seed 4"), result(model, "--seed 5"));
}

static void an_index_outside_its_table_is_named(STATE)
{
	static const char model[] = "input i int64[2]; y = Gather [0.5,1.5,2.5] i; output y";
	static const char *const ways[] = {
		"", "--no-sanity-check", "--fake-first", "--thread 2",
		"--iter 0 --warmup-iter 0 --fake-first --bin-out-dump d"
	};

	assert_string_equal(result(model, "--input '[-3,2]'"), "float32[2] = [0.5, 2.5]");
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		assert_contains(refusal(model, format("--input '[0,3]' %s", ways[i])),
				"node 'y' (Gather): 'i' has an index outside -3 to 2");
	assert_contains(refusal(model, "--input '[-4294967296,0]'"), "an index outside");
	assert_contains(refusal("y = Gather [0.5] [1]; output y", ""), "is 1, which is no index");
	write_model("input i int64[500]; j = Reshape i [5,100]; y = Gather [0.5] j; output y");
	run_ok("autotune run m.onnx");
}

static void an_output_may_be_an_input_a_constant_or_empty(STATE)
{
	run_against(truth_of("input x float32[2]; input none int32[0,3]; const c [1,2];"
			     "y = Relu none; output x c y x"),
		    "out", "");
	run_ok("autotune run m.onnx --input x=x.npy --expect out");
	assert_contains(run_expecting(1, "autotune run m.onnx --expect y=out/c.npy").err, "'y'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(all_that_a_model_lacks_is_in_one_list_before_any_work),
		MODEL_TEST(a_file_that_is_cut_short_anywhere_is_refused),
		MODEL_TEST(what_is_no_model_is_refused_as_what_it_is),
		MODEL_TEST(a_model_that_contradicts_itself_is_refused_at_its_fault),
		MODEL_TEST(nodes_may_come_in_any_order_and_from_a_pipe),
		MODEL_TEST(external_weights_are_read_from_beside_the_model),
		MODEL_TEST(a_link_to_weights_may_lead_only_to_where_the_model_is),
		MODEL_TEST(weights_may_lie_at_any_address),
		MODEL_TEST(weights_may_be_listed_in_their_typed_fields),
		MODEL_TEST(an_initializer_that_is_listed_as_an_input_is_its_default),
		MODEL_TEST(softmax_flattens_its_axes_before_opset_13),
		MODEL_TEST(casts_and_gelu_give_what_onnx_defines),
		MODEL_TEST(symbolic_sizes_come_from_shapes_or_from_inputs),
		MODEL_TEST(inputs_are_named_in_either_way_and_only_once),
		MODEL_TEST(an_image_and_a_dump_can_be_inputs),
		MODEL_TEST(inputs_that_are_not_given_follow_the_seed),
		MODEL_TEST(an_index_outside_its_table_is_named),
		MODEL_TEST(an_output_may_be_an_input_a_constant_or_empty),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
