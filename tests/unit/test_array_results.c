/* How the arrays that a model gives are printed and compared. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/random.h"
#include "tests/support/arrays.h"

#define RANDOM_FLOATS 20000

static void arrays_print_as_the_literals_that_give_them(STATE)
{
	static const struct {
		const struct dtype *type;
		const char *text;
	} cases[] = {
		{ INT32, "[[[1, 2],\n  [3, 4]],\n [[5, 6],\n  [7, -8]]]" },
		{ INT64, "[-9223372036854775808, 0, 9223372036854775807]" },
		{ BOOLEAN, "[true, false]" },
		{ FLOAT32, "[0.0, -0.0, 0.1, -12.5, 100.0, 0.0001, 1e-5, 16777216.0, 1.5e16]" },
		{ FLOAT32, "[1e-45, 1.1754944e-38, 3.4028235e38, nan, inf, -inf]" },
		{ FLOAT32, "0.3" },
		{ FLOAT32, "[]" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct array array = array_of(cases[i].text, ANY(cases[i].type));

		assert_string_equal(printed(&array), cases[i].text);
	}
	assert_string_equal(printed(&(struct array){ INT32, EXTENT(MAX_COUNT, 0), "" }), "[]");
}

static int significant_digits(const char *text)
{
	int count = 0, through_last = 0;

	for (text += strspn(text, "0."); *text && *text != 'e'; text++) {
		count += *text != '.';
		if (*text >= '1')
			through_last = count;
	}
	return through_last;
}

static void assert_shortest(float value)
{
	const char *text = printed(&(struct array){ .type = FLOAT32, .data = &value });
	struct array again = array_of(text, ANY(FLOAT32));
	int digits = significant_digits(text);
	char shorter[32];

	expect(strtof(text, NULL) == value && array_float(&again, 0) == value, "%a is not %s",
	       value, text);
	snprintf(shorter, sizeof(shorter), "%.*e", MAX(digits - 2, 0), value);
	expect(digits == 1 || strtof(shorter, NULL) != value ||
		       (float)strtod(shorter, NULL) != value,
	       "%s is longer than %s", text, shorter);
}

static void floats_print_with_the_fewest_digits_that_read_back(STATE)
{
	struct random random = { 1 };

	for (int power = FLT_MIN_EXP - FLT_MANT_DIG; power < FLT_MAX_EXP; power++) {
		assert_shortest(ldexpf(1, power));
		assert_shortest(nextafterf(ldexpf(1, power), INFINITY));
	}
	/*
	 * 7.038531e-26 gives one of these when read as a float, and the other by way of a double.
	 */
	assert_shortest(0x1.5c87fap-84F);
	assert_shortest(0x1.5c87fcp-84F);
	/* The nearest decimal of this length is too far below. */
	assert_string_equal(printed(&FLOATS(0x1p87F)), "[1.5474251e26]");
	for (int i = 0; i < RANDOM_FLOATS; i++) {
		uint32_t bits = 1 + (uint32_t)random_below(&random, 0x7f7fffff);

		assert_shortest(array_float(&(struct array){ .data = &bits }, 0));
	}
}

/* The difference, after "ok" or the message. */
static const char *comparison(const struct dtype *type, const char *actual, const char *expected,
			      double tolerance)
{
	struct array a = array_of(actual, ANY(type)), b = array_of(expected, ANY(type));
	double difference = NAN;
	int status = array_compare(&a, &b, tolerance, &difference, &test_error);

	assert_true(status == 0 || status == ERR_FAILED);
	return format("%s (%g)", status == 0 ? "ok" : test_error.message, difference);
}

static void floats_may_differ_by_a_share_of_the_largest(STATE)
{
	assert_string_equal(comparison(FLOAT32, "[1,-8,inf,nan]", "[0,-8,inf,nan]", 0.125),
			    "ok (0.125)");
	assert_string_equal(comparison(FLOAT32, "[[1,8],[3,0]]", "[[0,8],[1,0]]", 0.1),
			    "element [1,0] is 3.0, but 1.0 is expected: off by 0.25 of the largest "
			    "magnitude, where 0.1 is allowed; wrong elements: 2 of 4 (0.25)");
	assert_string_equal(comparison(FLOAT32, "[-0.0]", "[0]", 0), "ok (0)");
	assert_string_equal(comparison(FLOAT32, "[]", "[]", 0), "ok (0)");
	assert_string_equal(comparison(FLOAT32, "3e38", "-3e38", 2), "ok (2)");
	assert_contains(comparison(FLOAT32, "[1e-30]", "[0]", 1), "1 of 1 (inf)");
}

static void all_else_must_be_the_same(STATE)
{
	struct array integers = array_of("[1]", ANY(INT32));
	double difference;

	assert_contains(comparison(FLOAT32, "[9,nan]", "[1,2]", INFINITY), "[1] is nan, but 2.0");
	assert_contains(comparison(FLOAT32, "[1,2]", "[1,nan]", 9), "[1] is 2.0, but nan");
	assert_contains(comparison(FLOAT32, "[1,inf]", "[1,-inf]", 9), "[1] is inf, but -inf");
	assert_contains(comparison(INT64, "9007199254740993", "9007199254740992", 9),
			"the value is 9007199254740993, but 9007199254740992 is expected");
	assert_contains(comparison(BOOLEAN, "[1,0]", "[1,1]", 9), "[1] is false, but true");
	assert_string_equal(comparison(INT32, "[1,2]", "[1,2]", 0), "ok (0)");
	assert_string_equal(comparison(INT32, "[[1,2]]", "[1,2]", 0),
			    "it is int32[1,2], but int32[2] is expected (inf)");
	assert_int_equal(array_compare(&integers, &FLOATS(1), 9, &difference, &test_error),
			 ERR_FAILED);
	assert_string_equal(test_error.message, "it is int32[1], but float32[1] is expected");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(arrays_print_as_the_literals_that_give_them),
		TEST(floats_print_with_the_fewest_digits_that_read_back),
		TEST(floats_may_differ_by_a_share_of_the_largest),
		TEST(all_else_must_be_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, free_arrays);
}
