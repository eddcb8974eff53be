#include "expr/term.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

/* By operator: C's own, or the function that follows Python's rules. NULL if there is neither. */
static const struct {
	const char *of_integers, *of_reals;
} operators[] = {
	[OP_EQUAL] = { "==", "==" },
	[OP_UNEQUAL] = { "!=", "!=" },
	[OP_LESS] = { "<", "<" },
	[OP_LESS_EQUAL] = { "<=", "<=" },
	[OP_GREATER] = { ">", ">" },
	[OP_GREATER_EQUAL] = { ">=", ">=" },
	[OP_ADD] = { "add", "+" },
	[OP_SUBTRACT] = { "subtract", "-" },
	[OP_MULTIPLY] = { "multiply", "*" },
	[OP_DIVIDE] = { "divide", "divide" },
	[OP_FLOOR_DIVIDE] = { "quotient", NULL },
	[OP_MODULO] = { "modulo", NULL },
	[OP_POWER] = { "power", NULL },
	[OP_BIT_AND] = { "&", NULL },
	[OP_BIT_OR] = { "|", NULL },
	[OP_BIT_XOR] = { "^", NULL },
	[OP_SHIFT_LEFT] = { "shift_left", NULL },
	[OP_SHIFT_RIGHT] = { "shift_right", NULL },
};

PRINTF_LIKE(3, 4)
static struct term coded(struct evaluation *eval, bool is_real, const char *format, ...)
{
	autofree char *code = NULL;
	va_list args;

	va_start(args, format);
	code = or_exit(vformat_string(format, args));
	va_end(args);
	/* Code can double at each step. The next expr_spend() stops that. */
	eval->work_left -= MIN(eval->work_left, strlen(code) / 16);
	return (struct term){ .code = xarena_strdup(eval->arena, code), .is_real = is_real };
}

static bool is_real(struct term term)
{
	return term.code ? term.is_real : term.value.kind == VALUE_REAL;
}

static bool is_list(struct term term)
{
	return term.items || (!term.code && term.value.kind == VALUE_LIST);
}

static bool is_number(struct term term)
{
	return term.code || (!term.items && value_is_number(term.value));
}

int term_code(struct evaluation *eval, struct term term, const char **out)
{
	if (!is_number(term) || expr_spend(eval, 1) < 0)
		return fail_no_c(eval);
	if (term.code)
		*out = term.code;
	else if (is_real(term))
		*out = coded(eval, true, "%.17e", term.value.real).code;
	else
		*out = coded(eval, false, "%" PRId64 "LL", term.value.integer).code;
	return 0;
}

struct term term_and(struct evaluation *eval, struct term a, struct term b)
{
	if (!a.code)
		return term_is_false(a) ? a : b;
	/* Code that may fail must stay, even where its value makes no difference. */
	if (b.code || (term_is_false(b) && strstr(a.code, "&failed")))
		return coded(eval, false, "(%s && %s)", a.code, b.code ? b.code : "0");
	return term_is_false(b) ? b : a;
}

struct term term_or(struct evaluation *eval, struct term a, struct term b)
{
	if (!a.code)
		return term_is_false(a) ? b : a;
	if (term_is_false(b))
		return a;
	return coded(eval, false, "(%s || %s)", a.code, b.code ? b.code : "1");
}

struct term term_not(struct evaluation *eval, struct term a)
{
	return a.code ? coded(eval, false, "(!%s)", a.code) : known(value_bool(term_is_false(a)));
}

struct term term_truth(struct evaluation *eval, struct term term)
{
	struct term any = known(value_bool(term_is_known(term) && value_truth(term.value)));

	for (size_t i = 0; i < term.count; i++)
		any = term_or(eval, any, term.items[i].guard);
	return term.code ? coded(eval, false, "(%s != 0)", term.code) : any;
}

int term_list(struct evaluation *eval, struct term list, struct term *out)
{
	struct guarded_term *items;

	*out = list;
	if (list.items)
		return 0;
	if (!is_list(list) || expr_spend(eval, list.value.count) < 0)
		return fail_no_c(eval);
	items = xarena_alloc(eval->arena, list.value.count, sizeof(*items));
	for (size_t i = 0; i < list.value.count; i++)
		items[i] = (struct guarded_term){ known(value_bool(true)),
						  known(list.value.items[i]) };
	*out = (struct term){ .items = items, .count = list.value.count };
	return 0;
}

struct term term_of_items(struct evaluation *eval, const struct guarded_term *items, size_t count)
{
	struct guarded_term *kept = xarena_alloc(eval->arena, count, sizeof(*kept));
	struct value *values = xarena_alloc(eval->arena, count, sizeof(*values));
	bool is_known = true;
	size_t found = 0;

	for (size_t i = 0; i < count; i++) {
		if (term_is_false(items[i].guard))
			continue;
		is_known &= term_is_known(items[i].guard) && term_is_known(items[i].term);
		values[found] = items[i].term.value;
		kept[found++] = items[i];
	}
	return is_known ? known(value_list(values, found))
			: (struct term){ .items = kept, .count = found };
}

/* The items of @a if @has_a, and then those of @b if @has_b. */
static int join(struct evaluation *eval, struct term has_a, struct term a, struct term has_b,
		struct term b, struct term *out)
{
	struct guarded_term *items;

	if (term_list(eval, a, &a) < 0 || term_list(eval, b, &b) < 0 ||
	    expr_spend(eval, a.count + b.count) < 0)
		return failure(eval->err);
	items = xarena_alloc(eval->arena, a.count + b.count, sizeof(*items));
	for (size_t i = 0; i < a.count + b.count; i++) {
		items[i] = i < a.count ? a.items[i] : b.items[i - a.count];
		items[i].guard = term_and(eval, i < a.count ? has_a : has_b, items[i].guard);
	}
	*out = term_of_items(eval, items, a.count + b.count);
	return 0;
}

int term_choose(struct evaluation *eval, struct term condition, struct term yes, struct term no,
		struct term *out)
{
	const char *a, *b;

	*out = term_is_false(condition) ? no : yes;
	if (term_is_known(condition))
		return 0;
	if (is_list(yes))
		return join(eval, condition, yes, term_not(eval, condition), no, out);
	if (term_code(eval, yes, &a) < 0 || term_code(eval, no, &b) < 0)
		return failure(eval->err);
	*out = coded(eval, is_real(yes) || is_real(no), "(%s ? %s : %s)", condition.code, a, b);
	return 0;
}

static int apply(struct evaluation *eval, enum expr_op op, struct term a, struct term b,
		 struct term *out)
{
	bool has_real = is_real(a) || is_real(b);
	bool gives_real = op == OP_DIVIDE || (has_real && op >= OP_ADD);
	const char *name = has_real ? operators[op].of_reals : operators[op].of_integers;
	const char *left, *right;

	if (!name || term_code(eval, a, &left) < 0 || term_code(eval, b, &right) < 0)
		return fail_no_c(eval);
	*out = is_identifier(name)
		       ? coded(eval, gives_real, "autotune_%s(%s, %s, &failed)", name, left, right)
		       : coded(eval, gives_real, "(%s %s %s)", left, name, right);
	return 0;
}

int term_arithmetic(struct evaluation *eval, enum expr_op op, struct term a, struct term b,
		    struct term *out)
{
	const struct term always = known(value_bool(true));
	int status;

	*out = known(value_integer(0));
	if (!term_is_known(a) || !term_is_known(b))
		return op == OP_ADD && is_list(a) ? join(eval, always, a, always, b, out)
						  : apply(eval, op, a, b, out);
	status = expr_arithmetic(eval, op, a.value, b.value, &out->value);
	/* It may lie in a branch that is never taken. */
	if (status == ERR_ZERO_DIVISION)
		*out = coded(eval, false, "autotune_quotient(0, 0, &failed)");
	return status == ERR_ZERO_DIVISION ? 0 : status;
}

static int find_in(struct evaluation *eval, struct term wanted, struct term list, struct term *out)
{
	*out = known(value_bool(false));
	if (term_list(eval, list, &list) < 0)
		return failure(eval->err);
	for (size_t i = 0; i < list.count; i++) {
		struct term is_equal;

		if (term_compare(eval, OP_EQUAL, wanted, list.items[i].term, &is_equal) < 0)
			return failure(eval->err);
		*out = term_or(eval, *out, term_and(eval, list.items[i].guard, is_equal));
	}
	return 0;
}

int term_compare(struct evaluation *eval, enum expr_op op, struct term a, struct term b,
		 struct term *out)
{
	bool holds = op == OP_UNEQUAL;

	if (term_is_known(a) && term_is_known(b)) {
		if (expr_compare(eval, op, a.value, b.value, &holds) < 0)
			return failure(eval->err);
	} else if (op == OP_IN || op == OP_NOT_IN) {
		if (find_in(eval, a, b, out) < 0)
			return failure(eval->err);
		*out = op == OP_IN ? *out : term_not(eval, *out);
		return 0;
	} else if (op > OP_UNEQUAL || is_number(a) == is_number(b)) {
		return apply(eval, op, a, b, out);
	}
	*out = known(value_bool(holds));
	return 0;
}

/* Of min() and max(), which fail on a list that is empty. */
static int take_extreme(struct evaluation *eval, const char *name, struct term list,
			struct term *out)
{
	const char *best = streq(name, "min") ? "__builtin_inf()" : "-__builtin_inf()";
	bool has_real = false;

	for (size_t i = 0; i < list.count; i++) {
		const struct guarded_term *item = &list.items[i];
		const char *code;

		if (term_code(eval, item->term, &code) < 0)
			return failure(eval->err);
		if (item->guard.code)
			code = coded(eval, true, "%s ? %s : %s__builtin_inf()", item->guard.code,
				     code, streq(name, "min") ? "" : "-")
				       .code;
		best = coded(eval, true, "autotune_%s(%s, %s)", name, best, code).code;
		has_real |= is_real(item->term);
	}
	*out = coded(eval, has_real, has_real ? "%s" : "autotune_floor(%s, &failed)", best);
	return 0;
}

static int add_up(struct evaluation *eval, struct term list, bool counts, struct term *out)
{
	*out = known(value_integer(0));
	for (size_t i = 0; i < list.count; i++) {
		struct term item = counts ? known(value_integer(1)) : list.items[i].term;

		if (term_choose(eval, list.items[i].guard, item, known(value_integer(0)), &item) <
			    0 ||
		    term_arithmetic(eval, OP_ADD, *out, item, out) < 0)
			return failure(eval->err);
	}
	return 0;
}

static int call_on_number(struct evaluation *eval, const char *name, struct term x,
			  struct term *out)
{
	if (!x.code)
		return fail_no_c(eval);
	if (streq(name, "abs"))
		*out = coded(eval, x.is_real, "(%s < 0 ? -%s : %s)", x.code, x.code, x.code);
	else if (streq(name, "float"))
		*out = coded(eval, true, "((double)%s)", x.code);
	else
		*out = x.is_real ? coded(eval, false, "autotune_%s(%s, &failed)", name, x.code) : x;
	return 0;
}

int term_call(struct evaluation *eval, const struct expr_function *function, struct term args,
	      struct term *out)
{
	const char *name = function->name;
	struct term first;

	*out = known(value_integer(0));
	if (term_is_known(args))
		return function->call(eval, args.value, &out->value);
	first = args.items[0].term;
	if (streq(name, "pow"))
		return term_arithmetic(eval, OP_POWER, first, args.items[1].term, out);
	if (pattern_matches("@(abs|float|int|ceil|floor)", name))
		return call_on_number(eval, name, first, out);
	if (streq(name, "range") || term_list(eval, args.count > 1 ? args : first, out) < 0)
		return fail_no_c(eval);
	if (pattern_matches("@(min|max)", name))
		return take_extreme(eval, name, *out, out);
	return streq(name, "list") ? 0 : add_up(eval, *out, streq(name, "len"), out);
}
