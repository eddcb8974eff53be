/* Expressions. The expected values are what Python 3 gives. */
#include "tests/support/harness.h"

static int evaluate(const char *source, const char **shown)
{
	static const struct expr_name names[] = { { "n", 0, NULL }, { "word", 1, NULL } };
	const struct value slots[] = { value_integer(12), value_string("abc") };
	const struct expr_scope scope = { names, ARRAY_SIZE(names) };
	autoarena arena = { 0 };
	autotext text = { 0 };
	const struct expr *expr;
	struct value value;

	if (expr_parse(&arena, source, &scope, &expr, &test_error) < 0 ||
	    expr_eval(expr, slots, &arena, &value, &test_error) < 0)
		return failure(&test_error);
	text_add_value(&text, value);
	*shown = format("%s", text_string(&text));
	return 0;
}

static void values_are_pythons(STATE)
{
	static const char *const cases[][2] = {
		{ "1 + 2 * 3 - 4", "3" },
		{ "7 / 2", "3.5" },
		{ "8 / 2", "4.0" },
		{ "-7 // 2", "-4" },
		{ "7 // -2", "-4" },
		{ "-7 % 3", "2" },
		{ "7 % -3", "-2" },
		{ "-7.5 // 2", "-4.0" },
		{ "-7.5 % 2", "0.5" },
		{ "-2 ** 2", "-4" },
		{ "2 ** 3 ** 2", "512" },
		{ "2 ** -1", "0.5" },
		{ "2 ** 62", "4611686018427387904" },
		{ "1 < 2 < 3", "1" },
		{ "1 < 3 < 2", "0" },
		{ "3 > 2 == 2", "1" },
		{ "1 == 1.0 == True", "1" },
		{ "0 or 5", "5" },
		{ "2 and 3", "3" },
		{ "0 and 1 / 0", "0" },
		{ "not 1 == 2", "1" },
		{ "1 if n > 20 else 2 if n > 10 else 3", "2" },
		{ "[2**i for i in range(4)]", "[1, 2, 4, 8]" },
		{ "[1, 2] + list(range(32, 96+1, 32))", "[1, 2, 32, 64, 96]" },
		{ "[a * b for a in range(1, 3) for b in range(a, 3) if a + b > 2]", "[2, 4]" },
		{ "[n for n in range(n - 10)]", "[0, 1]" },
		{ "range(5, 0, -2)", "[5, 3, 1]" },
		{ "range(3, 3)", "[]" },
		{ "[4, 5, 6][-1]", "6" },
		{ "[[1, 2], [3]][0][1]", "2" },
		{ "[0] * 3", "[0, 0, 0]" },
		{ "(1,)", "[1]" },
		{ "(1)", "1" },
		{ "[1, 2,]", "[1, 2]" },
		{ "min(3, 1, 2) + max([4, 9])", "10" },
		{ "max(i % 5 for i in range(n))", "4" },
		{ "n in (4, 12)", "1" },
		{ "n not in [4, 12]", "0" },
		{ "word == 'abc'", "1" },
		{ "word + \"d\"", "abcd" },
		{ "'b' in word", "1" },
		{ "'a' < 'b'", "1" },
		{ "math.ceil(n / 5) + floor(-0.5) + int(-2.7)", "0" },
		{ "abs(-3) + len([1, 2]) + sum([1, 2])", "8" },
		{ "n & (n - 1) | 1 << 4 ^ 3", "27" },
		{ "~5", "-6" },
		{ "-8 >> 1", "-4" },
		{ "1e3", "1000.0" },
		{ ".5", "0.5" },
		{ "0x10", "16" },
		{ "float(3)", "3.0" },
		{ "0.1 + 0.2", "0.30000000000000004" },
	};
	const char *shown = "";

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_ok(evaluate(cases[i][0], &shown));
		expect(streq(shown, cases[i][1]), "%s gives %s", cases[i][0], shown);
	}
}

static void faults_name_their_cause(STATE)
{
	static const char *const cases[][2] = {
		{ "", "expected a value" },
		{ "1 +", "expected a value at the end" },
		{ "(1", "')'" },
		{ "1 2", "column 3" },
		{ "n = 1", "column 3" },
		{ "n > 1 && n < 5", "'and'" },
		{ "m + 1", "'m' is not declared; known here: n, word" },
		{ "[i for i in [1]] + [i]", "'i' is not declared" },
		{ "sqrt(4)", "unknown function 'sqrt'" },
		{ "1 if n", "'else'" },
		{ "'abc", "closing quote" },
		{ "12abc", "a number" },
		{ "99999999999999999999", "64 bits" },
		{ "1e999", "64 bits" },
		{ "n % 0", "division by zero" },
		{ "0 ** -1", "division by zero" },
		{ "2 ** 63", "overflows" },
		{ "(-9223372036854775807 - 1) // -1", "overflows" },
		{ "1 << 64", "overflows" },
		{ "int(1e30)", "overflows" },
		{ "(-8) ** 0.5", "finite" },
		{ "word + 1", "a string and a number" },
		{ "word < 1", "cannot order" },
		{ "[1][1]", "outside" },
		{ "range(n / 2)", "whole numbers" },
		{ "range(1, 2, 0)", "step" },
		{ "min([])", "empty" },
		{ "abs()", "0 arguments" },
		{ "[i for i in 3]", "cannot loop" },
		{ "range(10**12)", "too much work" },
		{ "[0 for a in range(9999) for b in range(9999)]", "too much work" },
		{ "[[[0] * 9999] * 9999] * 9999 == [[[0] * 9999] * 9999] * 9999", "too much work" },
	};
	const char *shown;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		expect(evaluate(cases[i][0], &shown) < 0, "%s is accepted", cases[i][0]);
		assert_contains(test_error.message, cases[i][1]);
	}
}

static void depth_is_bounded_in_every_form(STATE)
{
	static const char *const forms[][3] = {
		{ "", "(", "1" },
		{ "", "[", "1" },
		{ "", "-", "1" },
		{ "", "not ", "1" },
		{ "", "1+", "1" },
		{ "", "1**", "1" },
		{ "", "1 if 1 else ", "1" },
		{ "", "1 and ", "1" },
		{ "n", "[0]", "" },
		{ "[1 ", "for i in [1] ", "]" },
		{ "", "abs(", "1" },
	};
	const char *shown;

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		autotext source = { 0 };

		text_add(&source, forms[i][0]);
		for (int j = 0; j < 50000; j++)
			text_add(&source, forms[i][1]);
		text_add(&source, forms[i][2]);
		assert_int_equal(evaluate(source.data, &shown), ERR_INPUT);
		assert_contains(test_error.message, "nested too deeply");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(values_are_pythons),
		TEST(faults_name_their_cause),
		TEST(depth_is_bounded_in_every_form),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
