/*
 * ONNX's own test cases. Each must pass, or be refused or fail for a cause that is listed here.
 * CONFORMANCE_CASES is a pattern for other directories of cases, and MODEL_TEST_DEVICE a device.
 */
#include <glob.h>
#include <math.h>

#include "graph/io/io.h"
#include "graph/onnx/onnx.h"
#include "tests/support/models.h"

#define TEST_DATA "/usr/share/libonnx-testdata/data"
/* What ONNX's own runner allows each element. */
#define RELATIVE_TOLERANCE 1e-3
#define ABSOLUTE_TOLERANCE 1e-7

/* By the case's name, or else by the message. The first row that fits counts. */
static const struct cause {
	const char *name, *message, *cause;
} causes[] = {
	{ NULL, "*@(the type string|TfIdfVectorizer)*", "strings" },
	{ NULL, "*the type @(float[468]|int[24]|uint[24]|unknown|complex)*", "other types" },
	{ NULL, "*@(optional values|operator Optional)*", "sequences and optional values" },
	{ NULL, "*@(training|operator Bernoulli|operator Random)*", "training and randomness" },
	{ NULL, "*operator @(Loop|Scan)*", "Loop and Scan" },
	{ NULL, "*depends on the data*", "shapes that depend on data" },
	{ NULL, "*operator @(Det|MelWeightMatrix|RoiAlign)[, ]*", "other operators" },
	{ "test_cast*BFLOAT16*", "*@(is not as expected|element * of output|'like')*",
	  "recorded as uint16, and not as bfloat16" },
	{ "test_@(resize_downsample_scales_*_align_corners|maxunpool_export_with_output_shape)",
	  "*@(is not as expected|element * of output)*",
	  "recorded otherwise than ONNX Runtime computes" },
};

static const struct cause *cause_of(const char *name, const char *message)
{
	for (const struct cause *row = causes; row < causes + ARRAY_SIZE(causes); row++)
		if ((!row->name || pattern_matches(row->name, name)) &&
		    pattern_matches(row->message, message))
			return row;
	return NULL;
}

static int read_recorded(const char *dir, const char *kind, size_t number, struct graph *graph,
			 struct array *out)
{
	return array_read(format("%s/test_data_set_0/%s_%zu.pb", dir, kind, number),
			  &(struct expectation){ .type = out->type }, &graph->arena, out,
			  &test_error);
}

/* A transform's zeros are sums that cancel, and the last bits of 16 show. */
static double allowance(const char *dir, const struct array *expected, double value)
{
	if (pattern_matches("*/test_@(dft|stft)*", dir))
		return RELATIVE_TOLERANCE * MAX(fabs(value), 1);
	return ABSOLUTE_TOLERANCE +
	       MAX(RELATIVE_TOLERANCE, 2 * expected->type->tolerance) * fabs(value);
}

static int compare(const char *dir, size_t number, struct graph *graph, const struct array *actual)
{
	struct array expected = { .type = actual->type };

	if (read_recorded(dir, "output", number, graph, &expected) < 0)
		return -1;
	if (!extent_equal(&actual->extent, &expected.extent))
		return fail(&test_error, ERR_FAILED, "output %zu is %s, not %s", number,
			    extent_format(&actual->extent).string,
			    extent_format(&expected.extent).string);
	for (int64_t i = 0; i < extent_count(&expected.extent); i++) {
		double a = array_real(actual, i), b = array_real(&expected, i);

		if (is_real(actual->type)
			    ? a != b && !(isnan(a) && isnan(b)) &&
				      !(isfinite(b) && fabs(a - b) <= allowance(dir, &expected, b))
			    : array_integer(actual, i) != array_integer(&expected, i))
			return fail(&test_error, ERR_FAILED,
				    "element %lld of output %zu is %.9g, not %.9g", (long long)i,
				    number, a, b);
	}
	return 0;
}

/* Through every pass, and then by the operations' definitions. */
static int plan_case(const char *dir, struct graph *graph)
{
	struct model_summary summary;

	if (onnx_load(format("%s/model.onnx", dir), graph, &summary, &test_error) < 0)
		return -1;
	for (size_t i = 0, number = 0; !graph->lacks && i < graph->input_count; i++) {
		struct tensor *input = graph->inputs[i].tensor;

		if (input->role == INPUT &&
		    read_recorded(dir, "input", number++, graph, &input->array) < 0)
			return -1;
		input->has_extent = true;
	}
	return graph_apply_passes(graph, PASS_SHAPES, PASS_COUNT, &host_options, NULL, &test_error);
}

static int simulate_case(const char *dir)
{
	autograph graph = { 0 };
	struct array *outputs;

	if (plan_case(dir, &graph) < 0 || graph_simulate(&graph, &outputs, &test_error) < 0)
		return -1;
	for (size_t i = 0; i < graph.output_count; i++)
		if (compare(dir, i, &graph, &outputs[i]) < 0)
			return -1;
	return 0;
}

static int run_case(const char *dir)
{
	const char *device = env_value("MODEL_TEST_DEVICE");
	struct ran ran =
		run("rm -rf out; autotune run %s/model.onnx --expect %s/test_data_set_0 --iter 0 "
		    "--bin-out-dump out --device %s --json",
		    dir, dir, device ? device : "cpu");
	autograph graph = { 0 };

	if (ran.status != 0)
		return fail(&test_error, ERR_FAILED, "status %d: %s", ran.status, ran.err);
	for (size_t i = 0; i < json_array_size(at(ran.json, "outputs")); i++) {
		struct array actual = {
			dtype_find(string_at(ran.json, format("outputs.%zu.type", i)), &test_error),
			{ 0 },
			NULL
		};
		const char *path =
			format("out/%s.npy", string_at(ran.json, format("outputs.%zu.name", i)));

		assert_true(json_is_true(at(ran.json, format("outputs.%zu.matches", i))));
		if (array_read(path, &(struct expectation){ .type = actual.type }, &graph.arena,
			       &actual, &test_error) < 0 ||
		    compare(dir, i, &graph, &actual) < 0)
			return -1;
	}
	return 0;
}

static void release_glob(void *found)
{
	globfree(found);
}

/* Returns the share that passed. */
static double try_cases(const char *pattern, int (*try_case)(const char *dir))
{
	glob_t *cases = keep_until_end(calloc(1, sizeof(*cases)), free);
	size_t passed = 0, failed = 0, counts[ARRAY_SIZE(causes)] = { 0 };

	if (glob(pattern, GLOB_BRACE, NULL, cases) != 0)
		skip();
	keep_until_end(cases, release_glob);
	for (size_t i = 0; i < cases->gl_pathc; i++) {
		const char *dir = cases->gl_pathv[i], *name = strrchr(dir, '/') + 1;
		const struct cause *cause;

		if (try_case(dir) == 0) {
			passed++;
			continue;
		}
		make_one_line(test_error.message);
		cause = cause_of(name, test_error.message);
		*(cause ? &counts[cause - causes] : &failed) += 1;
		print_message("%s %s: %s\n", cause ? "excluded" : "FAILED", name,
			      cause ? cause->cause : test_error.message);
	}
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (counts[i] > 0)
			print_message("%zu: %s\n", counts[i], causes[i].cause);
	print_message("%zu of %zu cases passed\n", passed, cases->gl_pathc);
	assert_int_equal(failed, 0);
	return (double)passed / (double)cases->gl_pathc;
}

static void try_all(int (*try_case)(const char *dir))
{
	if (env_value("CONFORMANCE_CASES")) {
		try_cases(env_value("CONFORMANCE_CASES"), try_case);
		return;
	}
	assert_true(try_cases(TEST_DATA "/node/*", try_case) >= 0.85);
	try_cases(TEST_DATA "/{pytorch-converted,pytorch-operator,simple}/*", try_case);
}

static void the_definitions_give_the_recorded_results(STATE)
{
	try_all(simulate_case);
}

static void the_command_gives_the_recorded_results(STATE)
{
	try_all(run_case);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(the_definitions_give_the_recorded_results),
		MODEL_TEST(the_command_gives_the_recorded_results),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
