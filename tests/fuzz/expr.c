/* Expressions, parsed and evaluated. */
#include "expr/eval.h"

#include <math.h>

#include "tests/fuzz/fuzz.h"

static int evaluate(const char *text, struct arena *arena, struct value *out)
{
	static const struct expr_name names[] = {
		{ "n", 0, NULL }, { "x", 1, NULL }, { "word", 2, NULL }, { "device.cores", 3, NULL }
	};
	const struct value slots[] = { value_integer(12), value_real(-2.5), value_string("abc"),
				       value_integer(INT64_MIN) };
	const struct expr_scope scope = { names, ARRAY_SIZE(names) };
	const struct expr *expr;

	if (expr_parse(arena, text, &scope, &expr, &fuzz_error) < 0)
		return failure(&fuzz_error);
	must(streq(expr->text, text));
	return expr_eval(expr, slots, arena, out, &fuzz_error);
}

bool fuzz_expr(const struct text *input)
{
	autoarena arena = { 0 };
	autotext printed = { 0 };
	struct value value = { 0 }, again = { 0 };

	if (!accepted(evaluate(text_string(input), &arena, &value)))
		return false;
	must(value.kind != VALUE_UNKNOWN && value_equal(value, value));
	must(value.kind != VALUE_REAL || isfinite(value.real));
	/* The lowest integer has no literal, since its minus is an operator. */
	if (!value_is_number(value) || (value_is_integer(value) && value.integer == INT64_MIN))
		return true;
	text_add_value(&printed, value);
	must(accepted(evaluate(text_string(&printed), &arena, &again)));
	must(value_equal(value, again) && value_is_integer(value) == value_is_integer(again));
	return true;
}
