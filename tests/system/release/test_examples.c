/* The examples in the docs, as they stand there, but with short searches and on the CPU. */
#include "tests/support/members.h"
#include "tests/support/models.h"
#include "tests/support/tvm_log.h"
#include "tests/support/web_server.h"

static const char shortening[] =
	"autotune() {\n"
	"\tcommand=$1\n\tshift\n"
	"\tcase \"$command $*\" in tune* | *--fast-run*) set -- --trials 1 \"$@\" ;; esac\n"
	"\tcommand autotune \"$command\" \"$@\"\n"
	"}\n";

/*
 * The page's shell block of that @number, counted from 1, after sed's @edits. Returns what it
 * printed.
 */
static const char *run_edited(const char *page, int number, const char *edits)
{
	const char *block =
		run_ok("awk '/^```/ { inside = /sh$/ && ++count == %d; next } inside' '%s' | "
		       "sed -E 's/--device (cuda|opencl:0)/--device cpu/; s, /srv/, srv/,; "
		       "s,/run/autotuned.socket,socket,; %s'",
		       number, source_path(page), edits)
			.out;

	assert_string_not_equal(block, "");
	write_file("example", format("%s%s", shortening, block));
	return run_ok("bash -e example").out;
}

static const char *run_example(const char *page, int number)
{
	return run_edited(page, number, "");
}

static void bring_along(const char *path)
{
	run_ok("cp -r '%s' . && chmod -R u+w .", source_path(path));
}

static void the_readme_and_what_builds_on_it(STATE)
{
	bring_along("examples");
	bring_along("README.md");
	write_model("input x float32[4,8]; y = MatMul x float32[8,8]; output y");
	run_ok("mv m.onnx model.onnx");
	assert_contains(run_example("README.md", 2), "-DBLOCK=");
	assert_contains(run_example("docs/tasks.md", 1), "-DBLOCK=");
	run_ok("cp examples/saxpy/* . && autotune tune gemm m=256 n=256 k=256 --trials 1");
	assert_contains(run_example("docs/answers.md", 2), "#define BLOCK");
	run_example("docs/packages.md", 3);
	run_example("docs/upkeep.md", 1);
	run_ok("test -s report.html -a -s srv/www/stats/index.json -a -s stats.backup");

	write_file("tuning.log", tvm_line("cuda -model=titanx", 1, 1, "0.1"));
	write_file("older.log", tvm_line("cuda -model=a100", 2, 2, "0.1"));
	run_ok("gzip older.log");
	assert_contains(run_example("docs/packages.md", 1), "titanx");
	run_example("docs/report.md", 1);
	assert_contains(read_file("gemm.t4.json"), "configuration");
}

static void the_built_in_kernels(STATE)
{
	run_example("docs/gemm.md", 1);
	run_example("docs/conv2d.md", 1);
	run_ok("test -s gemm.o -a -s conv2d.c");
	assert_contains(run_example("docs/answers.md", 1), "ALGORITHM=");
}

static void shipping(STATE)
{
	bring_along("examples");
	assert_contains(run_example("docs/shipping.md", 1), "0 1 ... 99\n0 1 ... 99999\n");
}

static void searching_and_measuring(STATE)
{
	assert_contains(run_example("docs/search.md", 1), "combinations are legal");
	assert_contains(run_example("docs/measuring.md", 1), "speedup");
}

static void targets(STATE)
{
	const char *printed = run_example("docs/targets.md", 1);

	assert_contains(printed, "\"kind\": \"llvm\"");
	assert_contains(printed, "[\"mali\", \"opencl\", \"gpu\"]");
	assert_contains(printed, "ENGINE=");
}

static void models(STATE)
{
	const char *onnx_case = "/usr/share/libonnx-testdata/data/node/test_relu";

	if (access(onnx_case, F_OK) < 0)
		skip();
	write_model("input ids float32[batch_size,sequence_length]; y = Softmax ids; output y");
	run_ok("mv m.onnx bert.onnx && cp -r %s case", onnx_case);
	write_model("input data float32[4,8]; y = MatMul data float32[8,8]; output y");
	run_ok("mv m.onnx model.onnx && autotune run model.onnx --bin-out-dump . && mv y.npy "
	       "cat.npy");
	run_example("docs/models.md", 1);
	run_ok("test -s out/y.npy -a -s trace.json");
}

static void other_kinds_of_task(STATE)
{
	write_file("data.bin", "some data");
	assert_contains(run_example("docs/external.md", 1), "LEVEL=3\nT=1\n");
	write_file("solver.c", "#include <stdio.h>\nint main(void) { puts(\"42\"); }\n");
	assert_contains(run_example("docs/external.md", 2), "O=2");
	write_file("k.c", "void f(int *y) { *y = 1; }");
	write_file("convolution.json",
		   quotes("{'ConfigurationSpace': {'TuningParameters': [{'Name': 'P', 'Type': "
			  "'int', 'Values': '[5]'}]}, "
			  "'KernelSpecification': {'Language': 'C', 'KernelName': 'f', "
			  "'KernelFile': 'k.c', 'Arguments': "
			  "[{'Name': 'y', 'Type': 'int32', 'MemoryType': 'Vector', 'AccessType': "
			  "'WriteOnly', 'Size': 1, 'FillType': 'Constant', 'FillValue': 0}]}}"));
	assert_contains(run_example("docs/t1.md", 1), "-DP=5");
	write_file("A100.json", quotes("{'device_name': 'A100', 'kernel_name': 'k', "
				       "'problem_size': 1, 'tune_params_keys': ['Q'], "
				       "'tune_params': {'Q': [1, 2]}, 'cache': {'1': {'Q': 1, "
				       "'time': 2}, '2': {'Q': 2, 'time': 1}}}"));
	run_ok("gzip A100.json");
	assert_contains(run_example("docs/external.md", 3), "Q=2");
}

static void tophub(STATE)
{
	const struct web_server *server = start_web_server();

	write_file("www/cuda_v0.10.log", tvm_line("cuda -model=titanx", 1, 1, "0.1"));
	write_file("www/mali_v0.06.log", tvm_line("opencl -device=mali", 1, 1, "0.1"));
	run_edited("docs/packages.md", 2,
		   format("s,https://mirror.example/tophub,%s,", server->url));
	run_ok("cp www/cuda_v0.10.log .");
	assert_contains(run_example("docs/packages.md", 4), "mali");
	assert_lacks(run_ok("autotune packages").out, "cuda");
}

static void the_http_api(STATE)
{
	const char *printed;

	start_daemon("--devices cpu");
	printed = run_example("docs/http.md", 1);
	assert_contains(printed, "\"exact_shape\":true");
	assert_contains(printed, "ALGORITHM");
	assert_string_equal(string_at(http("GET", "/v1/jobs/1", NULL).json, "state"), "done");
	assert_contains(run_example("docs/metrics.md", 1), "autotuned_");
}

static void the_http_page_lists_every_route(STATE)
{
	const char *page = read_file(source_path("docs/http.md"));
	char *routes = format("%s", run_ok("jq -r '.paths | keys[] as $path | .[$path] | keys[] | "
					   "\"`\\(ascii_upcase) \\($path)`\"' '%s'",
					   source_path("docs/openapi.json"))
					    .out);

	assert_contains(routes, "`GET /v1/best`");
	for (const char *route; (route = strsep(&routes, "\n"));)
		assert_contains(page, route);
}

static void a_first_fleet(STATE)
{
#ifndef HAVE_NATS
	skip();
#endif
	/* A busy machine may need more than the example's pause. */
	write_file("stand-ins", "trap 'kill $(jobs -p); wait' EXIT\n"
				"sudo() { :; }\n"
				"sleep() {\n"
				"\tuntil autotune devices --socket desk.socket --json | jq -e "
				".fleet.hosts[0] | grep -q llvm; do\n"
				"\t\t((SECONDS < 60)) && command sleep 0.1 || exit\n"
				"\tdone\n"
				"}\n");
	run_edited("docs/fleet.md", 1, format("s/127.0.0.1/%s/; 1i . ./stand-ins", broker_host()));
	assert_contains(
		run_ok("autotune get gemm m=256 n=256 k=256 --store desk --require exact").out,
		"MR");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(the_readme_and_what_builds_on_it),
		MODEL_TEST(the_built_in_kernels),
		TEST(shipping),
		TEST(searching_and_measuring),
		TEST(targets),
		MODEL_TEST(models),
		TEST(other_kinds_of_task),
		TEST(tophub),
		TEST(the_http_api),
		TEST(the_http_page_lists_every_route),
		TEST(a_first_fleet),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
