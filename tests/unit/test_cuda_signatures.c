/* NVRTC refuses an entry whose parameters contradict its task, and takes other views of the data.
 */
#include "tests/support/cards.h"
#include "tests/support/compiling.h"

#define OUTPUT "{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}"

static const char *failure_of(const char *fields, const char *source)
{
	write_task("t", format("'backend': 'cuda', 'global': [1], %s", fields), source);
	return build_failure(load_task("t"), card_like(H100), &(struct config){ 0 });
}

static const char *failure_with(const char *argument, const char *parameter)
{
	/* They take long to compile. */
	const char *headers = strstr(parameter, "half") || strstr(parameter, "bfloat")
				      ? "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"
				      : "";

	return failure_of(
		format("'entry': 'f', 'args': [" OUTPUT ", {'name': 'data', %s}]", argument),
		format("%stypedef float real;\nstruct pair { float re, im; };\n"
		       "__global__ void f(int *y, %s data) { *y = 1; }",
		       headers, parameter));
}

static const char *buffer_of(const char *type)
{
	return format("'type': '%s', 'size': 16, 'access': 'read'", type);
}

static void expect_taken(const char *failure)
{
	expect(!failure, "%s", failure);
}

static void expect_refused(const char *failure, const char *reason)
{
	expect(failure, "it compiles, although %s", reason);
	assert_contains(failure, reason);
}

static void a_buffer_of_another_type_is_refused_by_name(STATE)
{
	static const char *const cases[][2] = {
		{ "float64", "const float *" },
		{ "float64", "real *" },
		{ "float32", "const double *__restrict__" },
		{ "float32", "int *const" },
		{ "float32", "volatile int *" },
		{ "float32", "const volatile double *" },
		{ "int32", "const long *" },
		{ "int32", "const float *" },
		{ "bfloat16", "const float *" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_refused(failure_with(buffer_of(cases[i][0]), cases[i][1]),
			       format("the argument data is a buffer of %s", cases[i][0]));
}

static void other_views_of_a_buffer_are_taken(STATE)
{
	static const char *const cases[][2] = {
		{ "float32", "const real *__restrict__" },
		{ "float32", "const float4 *" },
		{ "float32", "const pair *" },
		{ "float32", "const char *" },
		{ "float32", "const void *" },
		{ "float64", "const int4 *" },
		{ "int32", "const unsigned *" },
		{ "int64", "const long long *" },
		{ "int4", "const unsigned *" },
		{ "float16", "const __half *" },
		{ "bfloat16", "const __nv_bfloat16 *" },
		{ "bfloat16", "const unsigned short *" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_taken(failure_with(buffer_of(cases[i][0]), cases[i][1]));
}

static void a_scalar_is_held_to_its_size_and_kind(STATE)
{
	expect_taken(failure_with("'type': 'float32', 'value': 2.5", "const real"));
	expect_taken(failure_with("'type': 'int64', 'value': 2", "size_t"));
	expect_refused(failure_with("'type': 'float32', 'value': 2.5", "int"),
		       "the argument data is float32");
	expect_refused(failure_with("'type': 'int64', 'value': 2", "double"),
		       "the argument data is int64");
	expect_refused(failure_with("'type': 'int64', 'value': 2", "int"), "(pointer, int64)");
	expect_refused(failure_with("'type': 'int64', 'value': 2", "long *"), "(pointer, int64)");
}

static void an_argument_that_is_not_passed_takes_no_place(STATE)
{
	const char *args = "'entry': 'f', 'args': [{'name': 'c', 'type': 'float64', 'value': 1, "
			   "'symbol': 'c'}," OUTPUT "]";

	expect_taken(
		failure_of(args, "__constant__ double c; __global__ void f(int *y) { *y = c; }"));
	expect_refused(
		failure_of(args, "__constant__ double c; __global__ void f(double *y) { *y = c; }"),
		"the argument y is a buffer of int32");
}

static void a_templates_instance_is_what_counts(STATE)
{
	const char *source = "template <class T> __global__ void f(T *y) { *y = 1; }";

	expect_taken(failure_of("'entry': 'f<int>', 'args': [" OUTPUT "]", source));
	expect_refused(failure_of("'entry': 'f<float>', 'args': [" OUTPUT "]", source),
		       "the argument y is a buffer of int32");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_buffer_of_another_type_is_refused_by_name),
		TEST(other_views_of_a_buffer_are_taken),
		TEST(a_scalar_is_held_to_its_size_and_kind),
		TEST(an_argument_that_is_not_passed_takes_no_place),
		TEST(a_templates_instance_is_what_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
