#include "expr/operator.h"

#include <math.h>

int expr_spend(struct evaluation *eval, size_t work)
{
	if (work > eval->work_left)
		return fail_input(eval->err,
				  "takes too much work to evaluate: the limit is %d steps",
				  EXPR_MAX_WORK);
	eval->work_left -= work;
	return 0;
}

/* Lists share their items, so a short expression can stand for a huge tree, or a deep one. */
static int spend_on_tree(struct evaluation *eval, struct value value, unsigned depth)
{
	if (value.kind == VALUE_STRING)
		return expr_spend(eval, strnlen(value.string, eval->work_left + 1));
	if (value.kind != VALUE_LIST)
		return 0;
	if (depth == EXPR_MAX_DEPTH)
		return fail_nesting(eval->err);
	if (expr_spend(eval, value.count) < 0)
		return failure(eval->err);
	for (size_t i = 0; i < value.count; i++)
		if (spend_on_tree(eval, value.items[i], depth + 1) < 0)
			return failure(eval->err);
	return 0;
}

int expr_spend_on(struct evaluation *eval, struct value value)
{
	return spend_on_tree(eval, value, 0);
}

int expr_new_list(struct evaluation *eval, size_t count, struct value **items)
{
	if (expr_spend(eval, count) < 0)
		return failure(eval->err);
	*items = arena_alloc(eval->arena, count, sizeof(**items));
	return *items ? 0 : fail_memory(eval->err);
}

static bool power_overflows(int64_t base, int64_t exponent, int64_t *out)
{
	for (*out = 1; exponent > 0; exponent /= 2) {
		if (exponent % 2 && __builtin_mul_overflow(*out, base, out))
			return true;
		if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
			return true;
	}
	return false;
}

static bool integer_overflows(enum expr_op op, int64_t a, int64_t b, int64_t *out)
{
	switch (op) {
	case OP_ADD:
		return __builtin_add_overflow(a, b, out);
	case OP_SUBTRACT:
		return __builtin_sub_overflow(a, b, out);
	case OP_MULTIPLY:
		return __builtin_mul_overflow(a, b, out);
	case OP_POWER:
		return power_overflows(a, b, out);
	case OP_FLOOR_DIVIDE:
		if (b == -1)
			return __builtin_mul_overflow(a, b, out);
		*out = a / b - (a % b != 0 && (a < 0) != (b < 0));
		return false;
	case OP_MODULO:
		*out = b == -1 ? 0 : a % b;
		*out += *out != 0 && (*out < 0) != (b < 0) ? b : 0;
		return false;
	case OP_SHIFT_LEFT:
		return b > 62 || __builtin_mul_overflow(a, (int64_t)1 << b, out);
	case OP_SHIFT_RIGHT:
		*out = a >> MIN(b, 63);
		return false;
	default:
		*out = op == OP_BIT_AND ? a & b : op == OP_BIT_OR ? a | b : a ^ b;
		return false;
	}
}

static double real_result(enum expr_op op, double a, double b)
{
	double rest;

	switch (op) {
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return a / b;
	case OP_POWER:
		return pow(a, b);
	default:
		rest = fmod(a, b);
		rest += rest != 0 && (rest < 0) != (b < 0) ? b : 0;
		return op == OP_MODULO ? rest : round((a - rest) / b);
	}
}

static int calculate(enum expr_op op, struct value a, struct value b, struct value *out,
		     struct error *err)
{
	bool divides = op == OP_DIVIDE || op == OP_FLOOR_DIVIDE || op == OP_MODULO;
	bool inverts = op == OP_POWER && value_number(b) < 0;

	if ((divides && !value_truth(b)) || (inverts && !value_truth(a)))
		return fail(err, ERR_ZERO_DIVISION, "division by zero");
	if (value_is_integer(a) && value_is_integer(b) && op != OP_DIVIDE && !inverts) {
		if (op >= OP_SHIFT_LEFT && b.integer < 0)
			return fail_input(err, "negative shift count");
		*out = value_integer(0);
		if (integer_overflows(op, a.integer, b.integer, &out->integer))
			return fail_input(err, "the result overflows 64 bits");
		return 0;
	}
	if (op >= OP_BIT_AND)
		return fail_input(err, "bit operators take whole numbers");
	*out = value_real(real_result(op, value_number(a), value_number(b)));
	return isfinite(out->real) ? 0 : fail_input(err, "the result is not a finite number");
}

/* @a, then @b, and all that @times over. */
static int join_lists(struct evaluation *eval, struct value a, struct value b, int64_t times,
		      struct value *out)
{
	size_t period = (size_t)a.count + b.count;
	size_t count = period * (size_t)MIN(MAX(times, 0), INT32_MAX);
	struct value *items;

	if (expr_new_list(eval, count, &items) < 0)
		return failure(eval->err);
	for (size_t i = 0; i < count; i++)
		items[i] =
			i % period < a.count ? a.items[i % period] : b.items[i % period - a.count];
	*out = value_list(items, count);
	return 0;
}

static int join_strings(struct evaluation *eval, const char *a, const char *b, struct value *out)
{
	size_t size = strlen(a) + strlen(b) + 1;
	char *joined;

	if (expr_spend(eval, size) < 0)
		return failure(eval->err);
	joined = arena_alloc(eval->arena, size, 1);
	if (!joined)
		return fail_memory(eval->err);
	stpcpy(stpcpy(joined, a), b);
	*out = value_string(joined);
	return 0;
}

int expr_arithmetic(struct evaluation *eval, enum expr_op op, struct value a, struct value b,
		    struct value *out)
{
	if (value_is_number(a) && value_is_number(b))
		return calculate(op, a, b, out, eval->err);
	if (op == OP_ADD && a.kind == VALUE_LIST && b.kind == VALUE_LIST)
		return join_lists(eval, a, b, 1, out);
	if (op == OP_ADD && a.kind == VALUE_STRING && b.kind == VALUE_STRING)
		return join_strings(eval, a.string, b.string, out);
	if (op == OP_MULTIPLY && a.kind == VALUE_LIST && value_is_integer(b))
		return join_lists(eval, a, value_list(NULL, 0), b.integer, out);
	if (op == OP_MULTIPLY && b.kind == VALUE_LIST && value_is_integer(a))
		return join_lists(eval, b, value_list(NULL, 0), a.integer, out);
	return fail_input(eval->err, "cannot calculate with %s and %s", value_kind_name(a),
			  value_kind_name(b));
}

/* 1 or 0, or an error. */
static int contains(struct value whole, struct value part, struct error *err)
{
	if (whole.kind == VALUE_STRING && part.kind == VALUE_STRING)
		return strstr(whole.string, part.string) != NULL;
	if (whole.kind != VALUE_LIST)
		return fail_input(err, "'in' needs a list on its right, not %s",
				  value_kind_name(whole));
	return value_find(whole, part) >= 0;
}

int expr_compare(struct evaluation *eval, enum expr_op op, struct value a, struct value b,
		 bool *out)
{
	int order;

	if (expr_spend_on(eval, b) < 0 || (a.kind == VALUE_STRING && expr_spend_on(eval, a) < 0))
		return failure(eval->err);
	if (op == OP_EQUAL || op == OP_UNEQUAL) {
		*out = value_equal(a, b) == (op == OP_EQUAL);
		return 0;
	}
	if (op == OP_IN || op == OP_NOT_IN) {
		int found = contains(b, a, eval->err);

		*out = found == (op == OP_IN);
		return MIN(found, 0);
	}
	if (a.kind == VALUE_LIST || b.kind == VALUE_LIST ||
	    value_is_number(a) != value_is_number(b))
		return fail_input(eval->err, "cannot order %s and %s", value_kind_name(a),
				  value_kind_name(b));
	order = value_order(a, b);
	if (order == 0)
		*out = op == OP_LESS_EQUAL || op == OP_GREATER_EQUAL;
	else
		*out = (order < 0) == (op == OP_LESS || op == OP_LESS_EQUAL);
	return 0;
}
