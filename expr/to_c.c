#include "expr/to_c.h"

#include "base/memory.h"
#include "expr/term.h"

#define OF_INTEGERS(name, body)                  \
	"static inline long long autotune_" name \
	"(long long a, long long b, int *failed)\n{\n" body "}\n"
#define CHECKED(name, builtin) \
	OF_INTEGERS(name, "\t*failed |= __builtin_" builtin "_overflow(a, b, &a);\n\treturn a;\n")
#define ROUNDING(name, correction)                                                          \
	"static inline long long autotune_" name "(long double a, int *failed)\n{\n"        \
	"\tlong long whole = (*failed |= !(a > -9e18L && a < 9e18L)) ? 0 : (long long)a;\n" \
	"\treturn whole" correction ";\n}\n"
#define EXTREME(name, comparison)                                                        \
	"static inline long double autotune_" name "(long double a, long double b)\n{\n" \
	"\treturn b " comparison " a ? b : a;\n}\n"

/* clang-format off */
const char expr_c_functions[] =
	"#ifndef AUTOTUNE_ARITHMETIC\n#define AUTOTUNE_ARITHMETIC\n"
	"/* Python's arithmetic, as in the task's conditions. */\n"
	CHECKED("add", "add")
	CHECKED("subtract", "sub")
	CHECKED("multiply", "mul")
	OF_INTEGERS("modulo", "\tif ((*failed |= b == 0) || b == -1)\n\t\treturn 0;\n"
		    "\treturn a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);\n")
	OF_INTEGERS("quotient", "\tif ((*failed |= b == 0) || b == -1)\n"
		    "\t\treturn autotune_subtract(0, a, failed);\n"
		    "\treturn a / b - (a % b != 0 && (a < 0) != (b < 0));\n")
	OF_INTEGERS("power", "\tlong long product = 1;\n\t*failed |= b < 0;\n"
		    "\tfor (b = b > 64 ? 64 + b % 2 : b; b > 0; b--)\n"
		    "\t\tproduct = autotune_multiply(product, a, failed);\n\treturn product;\n")
	OF_INTEGERS("shift_left", "\t*failed |= b < 0;\n"
		    "\treturn a ? autotune_multiply(a, autotune_power(2, b, failed), failed) : 0;\n")
	OF_INTEGERS("shift_right", "\treturn (*failed |= b < 0) ? 0 : a >> (b < 63 ? b : 63);\n")
	"static inline double autotune_divide(double a, double b, int *failed)\n{\n"
	"\treturn (*failed |= b == 0) ? 0 : a / b;\n}\n"
	ROUNDING("int", "")
	ROUNDING("floor", " - (whole > a)")
	ROUNDING("ceil", " + (whole < a)")
	EXTREME("min", "<")
	EXTREME("max", ">")
	"#endif\n";
/* clang-format on */

struct translator {
	struct evaluation eval;
	const char *const *unknown;
};

struct local {
	struct term term;
	const struct local *outer;
};

struct collection {
	struct guarded_term *items;
	size_t count, capacity;
};

static int translate(struct translator *t, const struct expr_node *node, const struct local *locals,
		     struct term *out);

static int translate_truth(struct translator *t, const struct expr_node *node,
			   const struct local *locals, struct term *out)
{
	struct term second;

	if (node->op != OP_AND && node->op != OP_OR) {
		if (translate(t, node, locals, out) < 0)
			return failure(t->eval.err);
		if (node->op != OP_CHAIN && node->op != OP_NOT)
			*out = term_truth(&t->eval, *out);
		return 0;
	}
	if (translate_truth(t, node->a, locals, out) < 0)
		return failure(t->eval.err);
	if (term_is_known(*out) && term_is_false(*out) == (node->op == OP_AND))
		return 0;
	if (translate_truth(t, node->b, locals, &second) < 0)
		return failure(t->eval.err);
	*out = (node->op == OP_AND ? term_and : term_or)(&t->eval, *out, second);
	return 0;
}

/* Adds what @result gives for each pass through the clauses from @clause on. */
static int collect(struct translator *t, const struct expr_node *clause,
		   const struct expr_node *result, const struct local *locals, struct term guard,
		   struct collection *into)
{
	struct term term;

	if (term_is_false(guard))
		return 0;
	if (clause && clause->op == OP_IF)
		return translate_truth(t, clause->a, locals, &term) < 0
			       ? failure(t->eval.err)
			       : collect(t, clause->next, result, locals,
					 term_and(&t->eval, guard, term), into);
	if (translate(t, clause ? clause->a : result, locals, &term) < 0 ||
	    (clause && term_list(&t->eval, term, &term) < 0))
		return failure(t->eval.err);
	if (!clause) {
		array_grow(&into->items, &into->capacity, into->count, sizeof(*into->items));
		into->items[into->count++] = (struct guarded_term){ guard, term };
	}
	for (size_t i = 0; clause && i < term.count; i++)
		if (collect(t, clause->next, result, &(struct local){ term.items[i].term, locals },
			    term_and(&t->eval, guard, term.items[i].guard), into) < 0)
			return failure(t->eval.err);
	return 0;
}

/* The items of a list, a call or a comprehension. */
static int translate_items(struct translator *t, const struct expr_node *node,
			   const struct local *locals, struct term *out)
{
	const struct expr_node *clauses = node->op == OP_COMPREHENSION ? node->b : NULL;
	struct collection found = { 0 };
	int status = 0;

	for (const struct expr_node *item = node->a; item && status == 0; item = item->next)
		status = collect(t, clauses, item, locals, known(value_bool(true)), &found);
	*out = term_of_items(&t->eval, found.items, found.count);
	free(found.items);
	return status;
}

static int translate_call(struct translator *t, const struct expr_node *node,
			  const struct local *locals, struct term *out)
{
	size_t count;

	if (translate_items(t, node, locals, out) < 0)
		return failure(t->eval.err);
	count = out->items ? out->count : out->value.count;
	if (count < node->function->min_args || count > node->function->max_args)
		return fail_no_c(&t->eval);
	return term_call(&t->eval, node->function, *out, out);
}

static int is_in_range(struct evaluation *eval, struct term item, struct term args,
		       struct term *out)
{
	const struct term zero = known(value_integer(0));
	struct term start, end, step, offset, is_after, is_before;

	if (term_list(eval, args, &args) < 0 || args.count == 0)
		return fail_no_c(eval);
	start = args.count > 1 ? args.items[0].term : zero;
	end = args.items[args.count > 1].term;
	step = args.count > 2 ? args.items[2].term : known(value_integer(1));
	if (!term_is_known(step) || !value_is_integer(step.value) || step.value.integer < 1)
		return fail_no_c(eval);
	if (term_compare(eval, OP_GREATER_EQUAL, item, start, &is_after) < 0 ||
	    term_compare(eval, OP_LESS, item, end, &is_before) < 0 ||
	    term_arithmetic(eval, OP_SUBTRACT, item, start, &offset) < 0 ||
	    term_arithmetic(eval, OP_MODULO, offset, step, &offset) < 0 ||
	    term_compare(eval, OP_EQUAL, offset, zero, out) < 0)
		return failure(eval->err);
	*out = term_and(eval, term_and(eval, is_after, is_before), *out);
	return 0;
}

static int is_member(struct translator *t, struct term item, const struct expr_node *list,
		     const struct local *locals, struct term *out);

/* Such as [x for x in range(1, n) if n % x == 0]. */
static bool only_filters(const struct expr_node *node)
{
	bool does = node->op == OP_COMPREHENSION && node->a->op == OP_LOCAL && node->a->slot == 0;

	for (const struct expr_node *clause = does ? node->b->next : NULL; clause;
	     clause = clause->next)
		does &= clause->op == OP_IF;
	return does;
}

static int passes_filters(struct translator *t, struct term item, const struct expr_node *list,
			  const struct local *locals, struct term *out)
{
	if (is_member(t, item, list->b->a, locals, out) < 0)
		return failure(t->eval.err);
	for (const struct expr_node *clause = list->b->next; clause && !term_is_false(*out);
	     clause = clause->next) {
		struct term holds;

		if (translate_truth(t, clause->a, &(struct local){ item, locals }, &holds) < 0)
			return failure(t->eval.err);
		*out = term_and(&t->eval, *out, holds);
	}
	return 0;
}

static bool calls(const struct expr_node *node, const char *name)
{
	return node->op == OP_CALL && node->a && streq(node->function->name, name);
}

/* Without listing the items if it can, since their number may be unknown. */
static int is_member(struct translator *t, struct term item, const struct expr_node *list,
		     const struct local *locals, struct term *out)
{
	struct term other;

	if (translate(t, list, locals, &other) == 0)
		return term_compare(&t->eval, OP_IN, item, other, out);
	if (list->op == OP_SHORTHAND)
		return is_member(t, item, list->shorthand, NULL, out);
	if (calls(list, "list"))
		return is_member(t, item, list->a, locals, out);
	if (only_filters(list))
		return passes_filters(t, item, list, locals, out);
	if (calls(list, "range"))
		return translate_items(t, list, locals, &other) < 0
			       ? failure(t->eval.err)
			       : is_in_range(&t->eval, item, other, out);
	if (list->op != OP_ADD || is_member(t, item, list->a, locals, out) < 0 ||
	    is_member(t, item, list->b, locals, &other) < 0)
		return failure(t->eval.err);
	*out = term_or(&t->eval, *out, other);
	return 0;
}

static int translate_chain(struct translator *t, const struct expr_node *node,
			   const struct local *locals, struct term *out)
{
	struct term left, right, holds;

	*out = known(value_bool(true));
	if (translate(t, node->a, locals, &left) < 0)
		return failure(t->eval.err);
	if (node->b->op == OP_IN && !node->b->next)
		return is_member(t, left, node->b->a, locals, out);
	for (const struct expr_node *link = node->b; link && !term_is_false(*out);
	     link = link->next) {
		if (translate(t, link->a, locals, &right) < 0 ||
		    term_compare(&t->eval, link->op, left, right, &holds) < 0)
			return failure(t->eval.err);
		*out = term_and(&t->eval, *out, holds);
		left = right;
	}
	return 0;
}

/* A branch that is known not to be taken is left alone, as it may well fail. */
static int translate_choice(struct translator *t, const struct expr_node *test,
			    const struct expr_node *yes, const struct expr_node *no,
			    const struct local *locals, struct term *out)
{
	struct term condition, other;

	if (translate_truth(t, test, locals, &condition) < 0)
		return failure(t->eval.err);
	if (term_is_known(condition))
		return translate(t, term_is_false(condition) ? no : yes, locals, out);
	if (translate(t, yes, locals, out) < 0 || translate(t, no, locals, &other) < 0)
		return failure(t->eval.err);
	return term_choose(&t->eval, condition, *out, other, out);
}

static int translate_operator(struct translator *t, const struct expr_node *node,
			      const struct local *locals, struct term *out)
{
	struct term a, b;
	int64_t index;

	if (translate(t, node->a, locals, &a) < 0 || translate(t, node->b, locals, &b) < 0)
		return failure(t->eval.err);
	if (node->op != OP_INDEX)
		return term_arithmetic(&t->eval, node->op, a, b, out);
	if (!term_is_known(a) || a.value.kind != VALUE_LIST || !term_is_known(b) ||
	    !value_is_integer(b.value))
		return fail_no_c(&t->eval);
	index = b.value.integer + (b.value.integer < 0 ? a.value.count : 0);
	if (index < 0 || index >= a.value.count)
		return fail_no_c(&t->eval);
	*out = known(a.value.items[index]);
	return 0;
}

static int translate_node(struct translator *t, const struct expr_node *node,
			  const struct local *locals, struct term *out)
{
	switch (node->op) {
	case OP_CONSTANT:
		*out = known(node->constant);
		return 0;
	case OP_SLOT:
		*out = (struct term){ t->eval.slots[node->slot], .code = t->unknown[node->slot] };
		return 0;
	case OP_LOCAL:
		for (size_t distance = 0; locals; locals = locals->outer)
			if (distance++ == node->slot)
				*out = locals->term;
		return 0;
	case OP_SHORTHAND:
		return translate(t, node->shorthand, NULL, out);
	case OP_LIST:
	case OP_COMPREHENSION:
		return translate_items(t, node, locals, out);
	case OP_CALL:
		return translate_call(t, node, locals, out);
	case OP_CHOICE:
		return translate_choice(t, node->b, node->a, node->c, locals, out);
	case OP_AND:
		return translate_choice(t, node->a, node->b, node->a, locals, out);
	case OP_OR:
		return translate_choice(t, node->a, node->a, node->b, locals, out);
	case OP_NOT:
		if (translate_truth(t, node->a, locals, out) < 0)
			return failure(t->eval.err);
		*out = term_not(&t->eval, *out);
		return 0;
	case OP_CHAIN:
		return translate_chain(t, node, locals, out);
	default:
		return translate_operator(t, node, locals, out);
	}
}

static int translate(struct translator *t, const struct expr_node *node, const struct local *locals,
		     struct term *out)
{
	int status;

	*out = known(value_integer(0));
	if (t->eval.depth > 2 * EXPR_MAX_DEPTH)
		return fail_nesting(t->eval.err);
	if (expr_spend(&t->eval, 1) < 0)
		return failure(t->eval.err);
	t->eval.depth++;
	status = translate_node(t, node, locals, out);
	t->eval.depth--;
	return status;
}

static struct translator translator_of(struct c_scope scope, struct arena *arena, struct error *err)
{
	return (struct translator){
		{ .slots = scope.slots, .arena = arena, .work_left = EXPR_MAX_WORK, .err = err },
		scope.unknown,
	};
}

static void add_condition(struct text *text, struct term condition)
{
	text_add(text, condition.code ? condition.code : term_is_false(condition) ? "0" : "1");
}

int text_add_c_number(struct text *text, const struct expr *expr, struct c_scope scope,
		      struct error *err)
{
	autoarena arena = { 0 };
	struct translator t = translator_of(scope, &arena, err);
	struct term term;
	const char *code;

	if (translate(&t, expr->root, NULL, &term) < 0 || term_code(&t.eval, term, &code) < 0)
		return fail_at(err, "in '%.200s'", expr->text);
	text_add(text, code);
	return 0;
}

int text_add_c_truth(struct text *text, const struct expr *expr, struct c_scope scope,
		     struct error *err)
{
	autoarena arena = { 0 };
	struct translator t = translator_of(scope, &arena, err);
	struct term term;

	if (translate_truth(&t, expr->root, NULL, &term) < 0)
		return fail_at(err, "in '%.200s'", expr->text);
	add_condition(text, term);
	return 0;
}

int text_add_c_membership(struct text *text, struct value item, const struct expr *list,
			  struct c_scope scope, struct error *err)
{
	autoarena arena = { 0 };
	struct translator t = translator_of(scope, &arena, err);
	struct term term;

	if (is_member(&t, known(item), list->root, NULL, &term) < 0)
		return fail_at(err, "in '%.200s'", list->text);
	add_condition(text, term);
	return 0;
}
