#include "expr/eval.h"

#include <inttypes.h>

#include "expr/function.h"

#define MAX_CALL_ARGS 32

struct local {
	struct value value;
	const struct local *outer;
};

struct collection {
	struct value *items;
	size_t count, capacity;
};

static int evaluate(struct evaluation *eval, const struct expr_node *node,
		    const struct local *locals, struct value *out);

static size_t count_siblings(const struct expr_node *node)
{
	size_t count = 0;

	for (; node; node = node->next)
		count++;
	return count;
}

static int evaluate_siblings(struct evaluation *eval, const struct expr_node *node,
			     const struct local *locals, struct value *out)
{
	for (; node; node = node->next)
		if (evaluate(eval, node, locals, out++) < 0)
			return failure(eval->err);
	return 0;
}

static int evaluate_list(struct evaluation *eval, const struct expr_node *node,
			 const struct local *locals, struct value *out)
{
	size_t count = count_siblings(node->a);
	struct value *items;

	if (expr_new_list(eval, count, &items) < 0)
		return failure(eval->err);
	*out = value_list(items, count);
	return evaluate_siblings(eval, node->a, locals, items);
}

static int collect(struct evaluation *eval, const struct expr_node *clause,
		   const struct expr_node *result, const struct local *locals,
		   struct collection *into)
{
	struct value value;

	if (evaluate(eval, clause ? clause->a : result, locals, &value) < 0)
		return failure(eval->err);
	if (!clause) {
		if (!array_reserve(&into->items, &into->capacity, into->count, sizeof(value)))
			return fail_memory(eval->err);
		into->items[into->count++] = value;
		return 0;
	}
	if (clause->op == OP_IF)
		return value_truth(value) ? collect(eval, clause->next, result, locals, into) : 0;
	if (value.kind != VALUE_LIST)
		return fail_input(eval->err, "cannot loop over %s", value_kind_name(value));
	for (size_t i = 0; i < value.count; i++) {
		struct local inner = { value.items[i], locals };

		if (collect(eval, clause->next, result, &inner, into) < 0)
			return failure(eval->err);
	}
	return 0;
}

static int evaluate_comprehension(struct evaluation *eval, const struct expr_node *node,
				  const struct local *locals, struct value *out)
{
	unsigned clauses = (unsigned)count_siblings(node->b);
	struct collection found = { 0 };
	struct value *items = NULL;
	int status;

	eval->depth += clauses;
	status = collect(eval, node->b, node->a, locals, &found);
	eval->depth -= clauses;
	if (status == 0)
		status = expr_new_list(eval, found.count, &items);
	if (status == 0 && found.count > 0)
		memcpy(items, found.items, found.count * sizeof(*items));
	*out = value_list(items, found.count);
	free(found.items);
	return status;
}

static int evaluate_call(struct evaluation *eval, const struct expr_node *node,
			 const struct local *locals, struct value *out)
{
	const struct expr_function *function = node->function;
	size_t count = count_siblings(node->a);
	struct value args[MAX_CALL_ARGS];

	if (count < function->min_args || count > MIN(function->max_args, MAX_CALL_ARGS))
		return fail_input(eval->err, "%s() cannot take %zu arguments", function->name,
				  count);
	if (evaluate_siblings(eval, node->a, locals, args) < 0)
		return failure(eval->err);
	if (function->call(eval, value_list(args, count), out) < 0)
		return fail_at(eval->err, "%s()", function->name);
	return 0;
}

static int evaluate_chain(struct evaluation *eval, const struct expr_node *link,
			  const struct local *locals, struct value left, struct value *out)
{
	bool holds = true;

	for (; link && holds; link = link->next) {
		struct value right;

		if (evaluate(eval, link->a, locals, &right) < 0 ||
		    expr_compare(eval, link->op, left, right, &holds) < 0)
			return failure(eval->err);
		left = right;
	}
	*out = value_bool(holds);
	return 0;
}

static int pick_item(struct value list, struct value index, struct value *out, struct error *err)
{
	int64_t count = list.count;

	if (list.kind != VALUE_LIST || !value_is_integer(index))
		return fail_input(err, "indexing takes a list and a whole number");
	if (index.integer < -count || index.integer >= count)
		return fail_input(err, "index %" PRId64 " is outside a list of %" PRId64,
				  index.integer, count);
	*out = list.items[index.integer < 0 ? index.integer + count : index.integer];
	return 0;
}

static int evaluate_operator(struct evaluation *eval, const struct expr_node *node,
			     const struct local *locals, struct value *out)
{
	struct value a, b;

	if (evaluate(eval, node->op == OP_CHOICE ? node->b : node->a, locals, &a) < 0)
		return failure(eval->err);
	switch (node->op) {
	case OP_CHOICE:
		return evaluate(eval, value_truth(a) ? node->a : node->c, locals, out);
	case OP_NOT:
		*out = value_bool(!value_truth(a));
		return 0;
	case OP_AND:
	case OP_OR:
		*out = a;
		return value_truth(a) == (node->op == OP_OR) ? 0
							     : evaluate(eval, node->b, locals, out);
	case OP_CHAIN:
		return evaluate_chain(eval, node->b, locals, a, out);
	default:
		if (evaluate(eval, node->b, locals, &b) < 0)
			return failure(eval->err);
		if (node->op == OP_INDEX)
			return pick_item(a, b, out, eval->err);
		return expr_arithmetic(eval, node->op, a, b, out);
	}
}

static int evaluate_node(struct evaluation *eval, const struct expr_node *node,
			 const struct local *locals, struct value *out)
{
	switch (node->op) {
	case OP_CONSTANT:
		*out = node->constant;
		return 0;
	case OP_SLOT:
		*out = eval->slots[node->slot];
		return 0;
	case OP_LOCAL:
		for (size_t distance = 0; locals; locals = locals->outer)
			if (distance++ == node->slot)
				*out = locals->value;
		return 0;
	case OP_SHORTHAND:
		*out = eval->slots[node->slot];
		return out->kind == VALUE_UNKNOWN ? evaluate(eval, node->shorthand, NULL, out) : 0;
	case OP_LIST:
		return evaluate_list(eval, node, locals, out);
	case OP_COMPREHENSION:
		return evaluate_comprehension(eval, node, locals, out);
	case OP_CALL:
		return evaluate_call(eval, node, locals, out);
	default:
		return evaluate_operator(eval, node, locals, out);
	}
}

static int evaluate(struct evaluation *eval, const struct expr_node *node,
		    const struct local *locals, struct value *out)
{
	int status;

	*out = value_integer(0);
	if (eval->depth > 2 * EXPR_MAX_DEPTH)
		return fail_nesting(eval->err);
	if (expr_spend(eval, 1) < 0)
		return failure(eval->err);
	eval->depth++;
	status = evaluate_node(eval, node, locals, out);
	eval->depth--;
	return status;
}

/* Callers read all of a list, so all of a computed one counts as work. */
int expr_eval_within(const struct expr *expr, const struct value *slots, size_t *work,
		     struct arena *arena, struct value *out, struct error *err)
{
	struct evaluation eval = { .slots = slots, .arena = arena, .work_left = *work, .err = err };
	int status = evaluate(&eval, expr->root, NULL, out);

	if (status == 0 && out->kind == VALUE_LIST && expr->root->op != OP_CONSTANT)
		status = expr_spend_on(&eval, *out);
	*work = eval.work_left;
	return status < 0 ? fail_at(err, "in '%.200s'", expr->text) : 0;
}

int expr_eval(const struct expr *expr, const struct value *slots, struct arena *arena,
	      struct value *out, struct error *err)
{
	return expr_eval_within(expr, slots, &(size_t){ EXPR_MAX_WORK }, arena, out, err);
}

int expr_truth_within(const struct expr *expr, const struct value *slots, size_t *work, bool *out,
		      struct error *err)
{
	autoarena arena = { 0 };
	struct value value;

	if (expr_eval_within(expr, slots, work, &arena, &value, err) < 0)
		return failure(err);
	*out = value_truth(value);
	return 0;
}

int expr_truth(const struct expr *expr, const struct value *slots, bool *out, struct error *err)
{
	return expr_truth_within(expr, slots, &(size_t){ EXPR_MAX_WORK }, out, err);
}

int expr_number(const struct expr *expr, const struct value *slots, struct value *out,
		struct error *err)
{
	autoarena arena = { 0 };

	if (expr_eval(expr, slots, &arena, out, err) < 0)
		return failure(err);
	if (!value_is_number(*out))
		return fail_input(err, "'%.200s' gives %s, not a number", expr->text,
				  value_kind_name(*out));
	return 0;
}

int expr_count(const struct expr *expr, const struct value *slots, size_t *out, struct error *err)
{
	struct value value;
	int64_t integer;

	if (expr_number(expr, slots, &value, err) < 0)
		return failure(err);
	if (!value_to_integer(value, &integer) || integer < 1)
		return fail_input(err, "'%.200s' gives %.15g, not a whole number above zero",
				  expr->text, value_number(value));
	*out = (size_t)integer;
	return 0;
}
