/* The options of `autotune run`, but for those of inputs and of tuning. */
#include <math.h>
#include <sched.h>

#include "base/clock.h"
#include "tests/support/models.h"

#define SMALL "input x float32[2]; a = Sqrt x name=root; y = Softmax a name=share; output y"
#define GIVEN "--input '[1,1]' "
#define RUN "autotune run m.onnx "

static size_t count_of(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static json_t *report_of(const char *options)
{
	return run_ok(RUN "--json %s", options).json;
}

/* A compiler that logs what it builds, and first changes the source by the sed script @edit. */
static void use_own_compiler(const char *edit)
{
	write_file("edit.sed", edit);
	write_file("cc", "#!/bin/sh\n"
			 "here=$(dirname \"$0\")\n"
			 "for word; do case $word in *.c)\n"
			 "\techo \"$word\" >>\"$here/compiled\"\n"
			 "\tsed -i -f \"$here/edit.sed\" \"$word\";;\n"
			 "esac; done\n"
			 "exec cc \"$@\"\n");
	run_ok("chmod +x cc; rm -rf kernels; : >compiled");
	setenv("AUTOTUNE_CC", keep_until_end(realpath("cc", NULL), free), 1);
	setenv("AUTOTUNE_KERNEL_CACHE", "kernels", 1);
}

static void each_stage_and_iteration_is_printed_in_order(STATE)
{
	static const char *const lines[] = {
		"load: ",
		"\n  cse ",
		"\n  memory ",
		"\nworkloads: 0",
		"\nprepare: ",
		"\nwarm-up 1: ",
		"\niteration 1: ",
		"\niteration 10: ",
		"\nmean ",
		", deviation ",
		", min ",
		", max ",
		"\noutput y: float32[2] = [0.5, 0.5]\n",
	};
	const char *out;

	write_model(SMALL);
	out = run_ok(RUN GIVEN "--cpu").out;
	assert_int_equal(count_of(out, "\niteration "), 10);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		assert_contains(out, lines[i]);
		out = strstr(out, lines[i]);
	}
}

static void the_statistics_are_those_of_the_iterations(STATE)
{
	json_t *report;
	double first, second;

	write_model(SMALL);
	report = report_of("--iter 2 --warmup-iter 3");
	first = number_at(report, "iteration_seconds.0");
	second = number_at(report, "iteration_seconds.1");
	assert_int_equal(json_array_size(at(report, "warmup_seconds")), 3);
	assert_int_equal(json_array_size(at(report, "iteration_seconds")), 2);
	assert_true(number_at(report, "seconds.min") == MIN(first, second));
	assert_true(number_at(report, "seconds.max") == MAX(first, second));
	assert_true(fabs(number_at(report, "seconds.mean") - (first + second) / 2) < 1e-12);
	assert_true(fabs(number_at(report, "seconds.deviation") - fabs(first - second) / M_SQRT2) <
		    1e-12);
	assert_null(json_object_get(report_of("--iter 0"), "seconds"));
}

static void a_faked_first_run_computes_nothing(STATE)
{
	write_model(SMALL);
	assert_lacks(run_ok(RUN "--fake-first --iter 0").out, "output y");
	assert_contains(run_ok(RUN "--iter 0").out, "output y");
	run_ok(RUN GIVEN "--fake-first --iter 0 --expect '[0.5,0.5]'");
}

static void options_that_change_no_result_are_taken(STATE)
{
	static const char *const options[] = {
		"copy-to-host",
		"share-param-mem",
		"no-sanity-check",
		"record-comp-seq",
		"const-shape",
		"weight-preprocess",
		"winograd-transform",
		"enable-jit",
		"enable-nchw88",
		"enable-fuse-conv-bias-nonlinearity",
		"enable-fuse-conv-bias-with-z",
		"enable-fuse-preprocess",
		"device cpu",
	};

	write_model(SMALL);
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		assert_contains(run_ok(RUN GIVEN "--%s", options[i]).out, "= [0.5, 0.5]");
}

static void wrong_options_are_refused_by_name(STATE)
{
	static const char *const rows[][2] = {
		{ "--tensorrt", "--tensorrt is not offered" },
		{ "--enable-nchw44", "--enable-nchw44 is not offered" },
		{ "--check-dispatch", "--check-dispatch is not offered" },
		{ "--c-opr-lib ops.so", "--c-opr-lib: ./ops.so" },
		{ "--iter -1", "--iter must be a whole number" },
		{ "--thread 0", "--thread must be a whole number from 1" },
		{ "--multithread many", "not 'many'" },
		{ "--range nan", "--range must be a number" },
		{ "--tolerance -1", "--tolerance must be a number" },
		{ "--disable-pass cse,shapes", "'shapes' is none of the passes" },
		{ "--trials 2", "--trials is for tuning" },
		{ "--fast-run --budget soon", "--budget" },
		{ "--workspace-limit lots", "lots" },
		{ "--device abacus", "abacus" },
		{ "--cpu --device opencl", "not both" },
		{ "--device opencl --multithread 2", "for the CPU" },
		{ "--multithread 2 --multi-thread-core-ids 0", "names 1 cores for 2 threads" },
		{ "--multi-thread-core-ids 1000", "there is no core 1000" },
	};

	write_model(SMALL);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const char *message = run_expecting(2, RUN "%s", rows[i][0]).err;

		assert_contains(message, rows[i][1]);
	}
	assert_contains(run_ok("autotune run --help").out, "--fast-run-algo-policy FILE");
}

static void passes_are_turned_off_by_name(STATE)
{
	static const char *const rows[][2] = {
		{ "", "" },
		{ "--disable-pass cse,layout --disable-pass scales", " cse scales layout" },
		{ "--disable-mem-opt", " concat memory" },
		{ "--disable-pass all", " constants dead-nodes cse quantised scales layer-norm "
					"activations attention epilogues bfloat16 "
					"elementwise layout concat memory" },
	};

	write_model(SMALL);
	for (size_t row = 0; row < ARRAY_SIZE(rows); row++) {
		const json_t *list = at(report_of(rows[row][0]), "passes"), *pass;
		const char *off = "";
		size_t i;

		json_array_foreach(list, i, pass)
			if (json_is_false(at(pass, "enabled")))
				off = format("%s %s", off, string_at(pass, "name"));
		assert_string_equal(off, rows[row][1]);
	}
}

static void an_output_that_is_not_as_expected_fails_or_warns(STATE)
{
	struct ran ran;

	write_model("input x float32[2]; y = Relu x; z = Add x x; output y z");
	run_ok(RUN GIVEN "--bin-out-dump good --expect '[1,1]' --expect '[2,2.0001]'");
	run_ok(RUN GIVEN "--expect good && " RUN GIVEN "--expect z=good/z.npy");
	ran = run_expecting(1, RUN GIVEN "--expect 'y=[1,1.001]' --bin-out-dump bad --json");
	assert_contains(ran.err, "the output 'y' is not as expected");
	assert_true(json_is_false(at(ran.json, "outputs.0.matches")));
	run_ok("cmp good/z.npy bad/z.npy");
	run_ok(RUN GIVEN "--expect 'y=[1,1.001]' --tolerance 0.01");
	assert_contains(run_ok(RUN GIVEN "--expect 'z=[2,3]' --disable-assert-throw").err,
			"'z' is not as expected");
	assert_contains(run_expecting(1, RUN GIVEN "--expect '[[1,1]]'").err, "[1,2]");
	assert_contains(run_expecting(2, RUN "--expect 'w=[1,1]'").err, "names no output");
	assert_contains(run_expecting(2, RUN "--expect good --expect 'y=[1,1]'").err, "twice");
	assert_contains(run_expecting(2, RUN "--expect good --expect '[1,1]'").err, "one too many");
	assert_contains(run_expecting(2, RUN "--expect outbox").err, "neither outbox/output_0.pb");
}

static void the_first_node_outside_the_range_is_named(STATE)
{
	write_model(SMALL);
	run_ok(RUN "--input '[4,1]' --range 4");
	assert_contains(run_expecting(1, RUN "--input '[1,-1]' --range 4 --io-dump all.txt").err,
			"node 'root' (Sqrt): element 1 of 'a' is");
	assert_contains(read_file("all.txt"), "\"a\" float32[2] Sqrt");
	assert_contains(run_expecting(1, RUN "--input '[0.25,0]' --range 0.55").err,
			"node 'share'");
	assert_contains(run_expecting(1, RUN "--input '[5,1]' --range 4").err, "'x' is 5");
	assert_int_equal(
		count_of(run_ok(RUN "--input '[1,-1]' --range 4 --disable-assert-throw").err,
			 "outside --range"),
		1);
}

static void a_wrong_kernel_is_found_by_its_plain_definition(STATE)
{
	write_model(SMALL);
	run_ok(RUN GIVEN "--check-var-value");
	use_own_compiler("/^#define STATEMENTS/s/square_root/2 * &/\n");
	run_ok(RUN GIVEN);
	assert_contains(run_expecting(1, RUN GIVEN "--check-var-value").err,
			"node 'root' (Sqrt) differs from its plain definition");
}

static void a_kernel_that_writes_past_its_buffer_is_found_in_the_first_run(STATE)
{
	write_model("input x float32[2]; y = Sqrt x name=root; output y");
	use_own_compiler("s/y\\[Y_AT(lane)\\] =/y[2] = &/\n");
	assert_contains(run_expecting(1, RUN).err,
			"node 'root' (Sqrt): its kernel wrote past the end");
	run_ok(RUN "--no-sanity-check");
}

static void what_no_kernel_writes_is_nan(STATE)
{
	write_model("input x float32[1]; a = Relu x; y = Concat x a axis=0; output y");
	use_own_compiler("s/y\\[Y_AT(lane)\\] = v/(void)v/\n");
	assert_contains(run_ok(RUN "--input '[3]'").out, "= [3.0, nan]");
}

static void dumps_hold_every_tensor(STATE)
{
	static const char text[] =
		"\"x\" float32[2] input\n[4.0, 4.0]\n\"a\" float32[2] Sqrt\n[2.0, 2.0]\n"
		"\"y\" float32[2] Softmax\n[0.5, 0.5]\n";

	write_model(SMALL);
	run_ok(RUN "--input '[4,4]' --io-dump all.txt --bin-io-dump all --bin-out-dump out/new");
	assert_string_equal(read_file("all.txt"), text);
	assert_contains(run_ok(RUN "--input '[4,4]' --io-dump stderr").err, text);
	assert_contains(run_ok(RUN "--input '[4,4]' --io-dump stdout").out, text);
	assert_string_equal(run_ok("ls all; ls out/new").out, "a.npy\nx.npy\ny.npy\ny.npy\n");
	run_ok(RUN "--input '[4,4]' --expect all/y.npy && cmp all/y.npy out/new/y.npy");
	assert_contains(run(RUN "--io-dump all.txt/inside").err, "all.txt/inside");
	assert_contains(run(RUN "--bin-out-dump all.txt").err, "all.txt");
}

static json_t *events_in(const char *path)
{
	return at(keep_json(json_load_file(path, 0, NULL)), "traceEvents");
}

static void a_trace_has_each_node_of_each_iteration(STATE)
{
	static const char *const paths[] = { "device.json", "host.json" };

	write_model(SMALL);
	run_ok(RUN "--iter 3 --profile device.json --profile-host host.json");
	for (size_t file = 0; file < ARRAY_SIZE(paths); file++) {
		const json_t *events = events_in(paths[file]), *event;
		double end = 0;
		size_t i;

		assert_int_equal(json_array_size(events), 6);
		json_array_foreach(events, i, event) {
			assert_string_equal(string_at(event, "name"), i % 2 ? "share" : "root");
			assert_string_equal(string_at(event, "ph"), "X");
			assert_int_equal(integer_at(event, "args.iteration"), i / 2 + 1);
			assert_true(number_at(event, "ts") >= end - 1e-3 &&
				    number_at(event, "dur") >= 0);
			end = number_at(event, "ts") + number_at(event, "dur");
		}
	}
}

static void graphviz_draws_the_graph_before_and_after(STATE)
{
	write_model("input x float32[2]; a = Tanh x; y = Erf a; output y");
	run_ok(RUN "--graph-before before.dot --graph-after after.dot --list-workloads");
	assert_contains(read_file("before.dot"), "\"Erf\\ny\"");
	assert_contains(read_file("after.dot"), "\"Tanh+Erf\\na\"");
	if (run("command -v dot").status != 0)
		skip();
	assert_int_equal(count_of(run_ok("dot -Tplain before.dot").out, "\nedge "), 3);
	assert_int_equal(count_of(run_ok("dot -Tplain after.dot").out, "\nedge "), 2);
}

static void any_name_stays_text_in_dumps_traces_and_drawings(STATE)
{
	const char *long_name = format("%020000d", 0);
	struct ran ran;

	write_model(
		format("input ../x float32[2]; a/b = Softmax ../x name=\"]%%3b}\\N<b>&amp%%3b\\;"
		       "a_b = Softmax a/b name=*/%%0a#error%%0a%%ff; n%s = Softmax a_b;"
		       "%%1b[2J%%0aoutput = Softmax n%s; output %%1b[2J%%0aoutput",
		       long_name, long_name));
	ran = run_ok(RUN "--iter 1 --bin-io-dump in/all --io-dump all.txt --profile trace.json "
			 "--graph-before before.dot --graph-after after.dot");
	assert_lacks(ran.out, "\033");
	assert_int_equal(count_of(ran.out, "\noutput"), 1);
	assert_string_equal(run_ok("ls -A in; ls in/all | wc -l").out, "all\n5\n");
	assert_contains(read_file("all.txt"), "\n\"\\u001b[2J\\u000aoutput\" float32[2]");
	assert_string_equal(string_at(events_in("trace.json"), "0.name"), "\"];}\\N<b>&amp;\\");
	assert_string_equal(string_at(events_in("trace.json"), "1.name"), "*/\n#error\n\\xff");
	assert_string_equal(string_at(report_of(""), "outputs.0.name"), "\033[2J\noutput");
	if (run("command -v dot").status != 0)
		skip();
	assert_contains(run_ok("dot -Tsvg before.dot").out, ">&quot;];}\\N&lt;b&gt;&amp;amp;\\<");
	assert_int_equal(count_of(run_ok("dot -Tplain after.dot").out, "\nedge "), 5);
}

static void a_second_start_compiles_nothing_unless_the_cache_is_damaged(STATE)
{
	static const char *const damages[] = { "truncate -s 100", "truncate -s 0", "rm" };

	write_model("input x float32[2,2]; a = MatMul x x; y = Tanh a; output y");
	use_own_compiler("");
	assert_int_equal(integer_at(report_of("--seed 1 --bin-out-dump first"), "kernels.compiled"),
			 2);
	assert_int_equal(count_of(read_file("compiled"), "\n"), 2);
	assert_int_equal(integer_at(report_of(""), "kernels.compiled"), 0);
	assert_int_equal(count_of(read_file("compiled"), "\n"), 2);
	for (size_t i = 0; i < ARRAY_SIZE(damages); i++) {
		run_ok("%s \"$(ls -Sr kernels/*.bin | head -n 1)\"", damages[i]);
		assert_int_equal(
			integer_at(report_of("--seed 1 --expect first"), "kernels.compiled"), 1);
	}
}

static void only_nodes_that_are_alike_in_all_share_a_kernel(STATE)
{
	const struct truth *truth =
		truth_of("input x float32[1,4,3,3]; a = Conv x float32[4,4,1,1]; b = Erf a;"
			 "c = Conv b float32[4,4,1,1]; d = Erf c; e = Conv d float32[4,4,1,1];"
			 "f = Concat d e axis=1; y = Conv f float32[4,8,1,1]; output y");
	json_t *apart = run_against(truth, "out", "--disable-mem-opt");
	json_t *joined = run_against(truth, "out", "");

	/* A copy in and out, two shapes of convolution, Erf, and a copy for both pieces. */
	assert_int_equal(integer_at(apart, "kernels.launches"), 10);
	assert_int_equal(integer_at(apart, "kernels.distinct"), 6);
	/* In the Concat, one Erf and one convolution have other pitches than their twins. */
	assert_int_equal(integer_at(joined, "kernels.launches"), 8);
	assert_int_equal(integer_at(joined, "kernels.distinct"), 7);
}

static void a_long_line_is_convolved_as_its_kernel_does(STATE)
{
	run_against(truth_of("input x float32[2,4,2,2300]; y = Conv x float32[4,2,2,3] float32[4]"
			     " group=2 strides=[1,2] pads=[1,2,0,1]; output y"),
		    "out", "");
}

/* The result takes 128 MiB, and a double for each element of it would take twice that. */
static void folding_a_convolution_takes_only_the_memory_of_its_result(STATE)
{
#ifdef __SANITIZE_ADDRESS__
	print_message("AddressSanitizer does not work under a limit on memory\n");
	skip();
#endif
	write_model("y = Conv float32[1,1,1] float32[1,1,1] pads=[16777216,16777216]; output y");
	assert_int_equal(integer_at(run_ok("ulimit -d 300000; " RUN "--list-workloads --json").json,
				    format("passes.%d.nodes_after", PASS_CONSTANTS)),
			 0);
}

static void kernels_are_kept_at_home_or_not_at_all(STATE)
{
	write_model("input x float32[2]; y = Relu x; output y");
	unsetenv("AUTOTUNE_KERNEL_CACHE");
	unsetenv("XDG_CACHE_HOME");
	run_ok(RUN "&& ls .cache/autotuned/kernels/*.bin");
	assert_contains(run_ok("mkdir tmp; TMPDIR=tmp AUTOTUNE_KERNEL_CACHE=m.onnx/k " RUN).err,
			"kernels will not be kept");
	run_ok("rmdir tmp");
}

static void a_failed_compiler_is_quoted_and_leaves_nothing_behind(STATE)
{
	write_model(SMALL);
	use_own_compiler("1i #error out of order\n");
	assert_contains(run_expecting(1, RUN).err, "out of order");
	assert_string_equal(run_ok("ls -A kernels").out, "");
}

static void copies_run_at_once_and_must_agree(STATE)
{
	struct ran ran;

	write_model("input x float32[2]; y = Sqrt x; output y");
	assert_contains(run_ok(RUN GIVEN "--thread 3 --expect '[1,1]'").out,
			"\ncopy 3 iteration 10: ");
	/* Each copy has an arena of its own, so an address tells them apart. */
	use_own_compiler("s/y\\[Y_AT(lane)\\] =/& (float)((unsigned long)y % 1000003) +/\n");
	ran = run_expecting(1, RUN GIVEN "--thread 2");
	assert_contains(ran.err, "copies 1 and 2 disagree on the output 'y'");
}

static const char *first_cores(int count)
{
	const char *list = NULL;
	cpu_set_t allowed;

	assert_int_equal(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	if (CPU_COUNT(&allowed) < count)
		skip();
	for (int core = 0; count > 0; core++)
		if (CPU_ISSET(core, &allowed) && count--)
			list = list ? format("%s,%d", list, core) : format("%d", core);
	return list;
}

static void threads_are_pinned_to_their_cores(STATE)
{
	const char *cores = first_cores(2), *seen = "";
	const struct truth *truth =
		truth_of("input x float32[256,256]; a = MatMul x x; y = Erf a; output y");
	pid_t pid;

	assert_int_equal(
		integer_at(run_against(truth, "out", format("--multi-thread-core-ids %s", cores)),
			   "workloads.0.shape.threads"),
		2);
	pid = start(RUN "--multithread 2 --multi-thread-core-ids %s --iter 10000000 >log", cores);
	for (int tries = 0; !streq(seen, format("%s\n", cores)); tries++) {
		expect(tries < 3000, "its threads may use %s", seen);
		clock_sleep(0.01);
		seen = run("sed -n 's/^Cpus_allowed_list:\\t//p' /proc/%d/task/*/status | sort -nu "
			   "| "
			   "paste -sd,",
			   pid)
			       .out;
	}
}

static void integer_products_and_powers_are_exact(STATE)
{
	write_model("input x int64[2,2]; y = MatMul x x; z = Pow x [39,-3]; output y z");
	run_ok(RUN "--input 'x=[[3,-1],[2,4000000001]]' --check-var-value "
		   "--expect 'y=[[7,-4000000004],[8000000008,-2446744065709551617]]' "
		   "--expect 'z=[[4052555153018976267,-1],[549755813888,0]]'");
}

static void a_convolutional_network_gives_the_same_on_opencl(STATE)
{
	const struct truth *truth = truth_of(
		"input x float32[2,3,12,12]; p = Pad x [0,0,1,1,0,0,1,1] mode=reflect;"
		"a = Conv p float32[8,3,3,3];"
		"b = BatchNormalization a float32[8] float32[8] float32[8] float32[8]~0.5,2;"
		"c = Relu b; d = MaxPool c kernel_shape=[3,3] strides=[2,2] pads=[0,0,1,1];"
		"e = LRN d size=3 alpha=0.5; f = Conv e float32[5,8,1,1] float32[5];"
		"g = Concat e f axis=1; h = AveragePool g kernel_shape=[2,2] strides=[2,2];"
		"i = GlobalAveragePool h; j = Flatten i;"
		"k = Gemm j float32[7,13] float32[7] transB=1; y = Softmax k; output y h");
	json_t *report;

	need_pocl();
	run_against(truth, "cpu", "");
	report = run_against(truth, "out", "--device opencl --expect cpu --profile trace.json");
	assert_contains(string_at(report, "device"), "opencl");
	assert_int_equal(integer_at(report, format("passes.%d.pieces_in_place", PASS_CONCAT)), 2);
	assert_string_equal(string_at(events_in("trace.json"), "0.cat"), "Pad");
	report = run_against(truth, "out", "--device opencl --check-var-value --thread 2");
	assert_int_equal(integer_at(report, "kernels.compiled"), 0);
	/* An empty name counts as none. */
	write_model("input x float32[4]; y = Relu x; output y");
	run_ok("POCL_CACHE_DIR= AUTOTUNE_KERNEL_CACHE=kernels " RUN "--device opencl");
	assert_int_equal(access("kernels/pocl", F_OK), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(each_stage_and_iteration_is_printed_in_order),
		MODEL_TEST(the_statistics_are_those_of_the_iterations),
		MODEL_TEST(a_faked_first_run_computes_nothing),
		MODEL_TEST(options_that_change_no_result_are_taken),
		MODEL_TEST(wrong_options_are_refused_by_name),
		MODEL_TEST(passes_are_turned_off_by_name),
		MODEL_TEST(an_output_that_is_not_as_expected_fails_or_warns),
		MODEL_TEST(the_first_node_outside_the_range_is_named),
		MODEL_TEST(a_wrong_kernel_is_found_by_its_plain_definition),
		MODEL_TEST(a_kernel_that_writes_past_its_buffer_is_found_in_the_first_run),
		MODEL_TEST(what_no_kernel_writes_is_nan),
		MODEL_TEST(dumps_hold_every_tensor),
		MODEL_TEST(a_trace_has_each_node_of_each_iteration),
		MODEL_TEST(graphviz_draws_the_graph_before_and_after),
		MODEL_TEST(any_name_stays_text_in_dumps_traces_and_drawings),
		MODEL_TEST(a_second_start_compiles_nothing_unless_the_cache_is_damaged),
		MODEL_TEST(only_nodes_that_are_alike_in_all_share_a_kernel),
		MODEL_TEST(a_long_line_is_convolved_as_its_kernel_does),
		MODEL_TEST(folding_a_convolution_takes_only_the_memory_of_its_result),
		MODEL_TEST(kernels_are_kept_at_home_or_not_at_all),
		MODEL_TEST(a_failed_compiler_is_quoted_and_leaves_nothing_behind),
		MODEL_TEST(copies_run_at_once_and_must_agree),
		MODEL_TEST(threads_are_pinned_to_their_cores),
		MODEL_TEST(integer_products_and_powers_are_exact),
		MODEL_TEST(a_convolutional_network_gives_the_same_on_opencl),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
