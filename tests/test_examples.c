/* The examples in the docs, as they stand there, but with short searches and on the CPU. */
#include "tests/models.h"
#include "tests/tvm_log.h"

static const char shortening[] =
	"autotune() {\n"
	"\tcommand=$1\n\tshift\n"
	"\tcase \"$command $*\" in tune* | *--fast-run*) set -- --trials 1 \"$@\" ;; esac\n"
	"\tcommand autotune \"$command\" \"$@\"\n"
	"}\n";

/* The page's shell block of that @number, counted from 1. Returns what it printed. */
static const char *run_example(const char *page, int number)
{
	const char *block =
		run_ok("awk '/^```/ { inside = /sh$/ && ++count == %d; next } inside' '%s' | "
		       "sed -E 's/--device (cuda|opencl:0)/--device cpu/; s, /srv/, srv/,'",
		       number, source_path(page))
			.out;

	assert_contains(block, "autotune ");
	write_file("example", format("%s%s", shortening, block));
	return run_ok("sh -e example").out;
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(the_readme_and_what_builds_on_it),
		MODEL_TEST(the_built_in_kernels),
		MODEL_TEST(models),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
