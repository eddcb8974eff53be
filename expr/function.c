#include "expr/function.h"

#include <math.h>

static int need_list(struct evaluation *eval, struct value value)
{
	if (value.kind != VALUE_LIST)
		return fail_input(eval->err, "takes a list, not %s", value_kind_name(value));
	return expr_spend(eval, value.count);
}

static int need_number(struct evaluation *eval, struct value value)
{
	if (!value_is_number(value))
		return fail_input(eval->err, "takes a number, not %s", value_kind_name(value));
	return 0;
}

static int call_range(struct evaluation *eval, struct value args, struct value *out)
{
	int64_t start = args.count > 1 ? args.items[0].integer : 0;
	int64_t stop = args.items[args.count > 1].integer;
	int64_t step = args.count > 2 ? args.items[2].integer : 1;
	uint64_t length = 0;
	struct value *items;

	for (size_t i = 0; i < args.count; i++)
		if (!value_is_integer(args.items[i]))
			return fail_input(eval->err, "takes whole numbers; divide with //");
	if (step == 0)
		return fail_input(eval->err, "the step is zero");
	if (step > 0 && start < stop)
		length = ((uint64_t)stop - (uint64_t)start - 1) / (uint64_t)step + 1;
	if (step < 0 && start > stop)
		length = ((uint64_t)start - (uint64_t)stop - 1) / -(uint64_t)step + 1;
	if (expr_new_list(eval, length, &items) < 0)
		return failure(eval->err);
	for (uint64_t i = 0; i < length; i++)
		items[i] = value_integer((int64_t)((uint64_t)start + i * (uint64_t)step));
	*out = value_list(items, length);
	return 0;
}

static int call_list(struct evaluation *eval, struct value args, struct value *out)
{
	*out = args.count > 0 ? args.items[0] : value_list(NULL, 0);
	return need_list(eval, *out);
}

static int call_len(struct evaluation *eval, struct value args, struct value *out)
{
	*out = value_integer(args.items[0].count);
	return need_list(eval, args.items[0]);
}

static int call_sum(struct evaluation *eval, struct value args, struct value *out)
{
	if (need_list(eval, args.items[0]) < 0)
		return failure(eval->err);
	*out = value_integer(0);
	for (size_t i = 0; i < args.items[0].count; i++)
		if (expr_arithmetic(eval, OP_ADD, *out, args.items[0].items[i], out) < 0)
			return failure(eval->err);
	return 0;
}

static int extreme(struct evaluation *eval, enum expr_op beats, struct value args,
		   struct value *out)
{
	struct value list = args.count == 1 ? args.items[0] : args;

	if (need_list(eval, list) < 0)
		return failure(eval->err);
	if (list.count == 0)
		return fail_input(eval->err, "the list is empty");
	*out = list.items[0];
	for (size_t i = 1; i < list.count; i++) {
		bool better;

		if (expr_compare(eval, beats, list.items[i], *out, &better) < 0)
			return failure(eval->err);
		if (better)
			*out = list.items[i];
	}
	return 0;
}

static int call_min(struct evaluation *eval, struct value args, struct value *out)
{
	return extreme(eval, OP_LESS, args, out);
}

static int call_max(struct evaluation *eval, struct value args, struct value *out)
{
	return extreme(eval, OP_GREATER, args, out);
}

static int call_abs(struct evaluation *eval, struct value args, struct value *out)
{
	if (need_number(eval, args.items[0]) < 0)
		return failure(eval->err);
	return expr_arithmetic(eval, OP_MULTIPLY, args.items[0],
			       value_integer(value_number(args.items[0]) < 0 ? -1 : 1), out);
}

static int call_pow(struct evaluation *eval, struct value args, struct value *out)
{
	return expr_arithmetic(eval, OP_POWER, args.items[0], args.items[1], out);
}

static int call_float(struct evaluation *eval, struct value args, struct value *out)
{
	if (need_number(eval, args.items[0]) < 0)
		return failure(eval->err);
	*out = value_real(value_number(args.items[0]));
	return 0;
}

static int round_with(struct evaluation *eval, double (*rounding)(double), struct value value,
		      struct value *out)
{
	if (need_number(eval, value) < 0)
		return failure(eval->err);
	if (value.kind == VALUE_REAL)
		value.real = rounding(value.real);
	*out = value_integer(0);
	if (!value_to_integer(value, &out->integer))
		return fail_input(eval->err, "the result overflows 64 bits");
	return 0;
}

static int call_int(struct evaluation *eval, struct value args, struct value *out)
{
	return round_with(eval, trunc, args.items[0], out);
}

static int call_ceil(struct evaluation *eval, struct value args, struct value *out)
{
	return round_with(eval, ceil, args.items[0], out);
}

static int call_floor(struct evaluation *eval, struct value args, struct value *out)
{
	return round_with(eval, floor, args.items[0], out);
}

static const struct expr_function functions[] = {
	{ "abs", 1, 1, call_abs },	  { "ceil", 1, 1, call_ceil },
	{ "float", 1, 1, call_float },	  { "floor", 1, 1, call_floor },
	{ "int", 1, 1, call_int },	  { "len", 1, 1, call_len },
	{ "list", 0, 1, call_list },	  { "max", 1, SIZE_MAX, call_max },
	{ "min", 1, SIZE_MAX, call_min }, { "pow", 2, 2, call_pow },
	{ "range", 1, 3, call_range },	  { "sum", 1, 1, call_sum },
};

const struct expr_function *expr_function_find(const char *name)
{
	const char *bare = after_prefix(name, "math.");

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (streq(functions[i].name, bare ? bare : name))
			return &functions[i];
	return NULL;
}
