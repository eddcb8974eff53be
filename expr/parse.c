#include "expr/parse.h"

#include <ctype.h>
#include <math.h>

#include "expr/function.h"

/* Where a function gives a NULL node, it has set the error. */
struct parser {
	const char *text;
	const char *at;
	struct arena *arena;
	unsigned depth;
	struct error *err;
};

struct spelling {
	const char *token;
	enum expr_op op;
	int precedence;
};

/* Where one token starts another, the longer comes first. */
static const struct spelling comparisons[] = {
	{ "==", OP_EQUAL, 0 },
	{ "!=", OP_UNEQUAL, 0 },
	{ "<=", OP_LESS_EQUAL, 0 },
	{ ">=", OP_GREATER_EQUAL, 0 },
	{ "<", OP_LESS, 0 },
	{ ">", OP_GREATER, 0 },
	{ "in", OP_IN, 0 },
	{ "not", OP_NOT_IN, 0 },
	{ 0 },
};

static const struct spelling binary_operators[] = {
	{ "|", OP_BIT_OR, 1 },	    { "^", OP_BIT_XOR, 2 },	 { "&", OP_BIT_AND, 3 },
	{ "<<", OP_SHIFT_LEFT, 4 }, { ">>", OP_SHIFT_RIGHT, 4 }, { "+", OP_ADD, 5 },
	{ "-", OP_SUBTRACT, 5 },    { "*", OP_MULTIPLY, 6 },	 { "//", OP_FLOOR_DIVIDE, 6 },
	{ "/", OP_DIVIDE, 6 },	    { "%", OP_MODULO, 6 },	 { 0 },
};

static const char *const keywords[] = { "and", "or", "not", "if", "else", "for", "in" };

static struct expr_node *parse_expression(struct parser *p);
static struct expr_node *parse_or(struct parser *p);
static struct expr_node *parse_unary(struct parser *p);

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static void skip_space(struct parser *p)
{
	while (isspace((unsigned char)*p->at))
		p->at++;
}

static bool sees(struct parser *p, const char *token)
{
	const char *rest;

	skip_space(p);
	rest = *p->at == *token ? after_prefix(p->at, token) : NULL;
	return rest && !(is_name_character(token[0]) && is_name_character(*rest));
}

static bool take(struct parser *p, const char *token)
{
	if (!sees(p, token))
		return false;
	p->at += strlen(token);
	return true;
}

static const struct spelling *sees_one_of(struct parser *p, const struct spelling *table)
{
	if (sees(p, "&&") || sees(p, "||"))
		return NULL;
	for (; table->token; table++)
		if (sees(p, table->token))
			return table;
	return NULL;
}

static struct expr_node *expected(struct parser *p, const char *what)
{
	int column = (int)(p->at - p->text) + 1;

	if (sees(p, "&&") || sees(p, "||") || sees(p, "!") || sees(p, "?"))
		error_set(p->err, ERR_INPUT,
			  "column %d: expressions are Python's: write 'and', 'or', "
			  "'not' and 'a if c else b'",
			  column);
	else if (*p->at)
		error_set(p->err, ERR_INPUT, "column %d: expected %s, found '%.12s'", column, what,
			  p->at);
	else
		error_set(p->err, ERR_INPUT, "expected %s at the end", what);
	return NULL;
}

static void *checked(struct parser *p, void *allocation)
{
	if (!allocation)
		(void)fail_memory(p->err);
	return allocation;
}

static struct expr_node *leaf(struct parser *p, enum expr_op op)
{
	struct expr_node *node = checked(p, arena_alloc(p->arena, 1, sizeof(*node)));

	if (node)
		node->op = op;
	return node;
}

static struct expr_node *constant(struct parser *p, struct value value)
{
	struct expr_node *node = leaf(p, OP_CONSTANT);

	if (node)
		node->constant = value;
	return node;
}

static struct expr_node *unary(struct parser *p, enum expr_op op, struct expr_node *a)
{
	struct expr_node *node = a ? leaf(p, op) : NULL;

	if (node)
		node->a = a;
	return node;
}

static struct expr_node *binary(struct parser *p, enum expr_op op, struct expr_node *a,
				struct expr_node *b)
{
	struct expr_node *node = b ? unary(p, op, a) : NULL;

	if (node)
		node->b = b;
	return node;
}

/* Every cycle in the grammar passes through here, which bounds the stack. */
static struct expr_node *nested(struct parser *p, struct expr_node *(*rule)(struct parser *p))
{
	struct expr_node *node = NULL;

	if (++p->depth > EXPR_MAX_DEPTH)
		(void)fail_nesting(p->err);
	else
		node = rule(p);
	p->depth--;
	return node;
}

static struct expr_node *parse_number(struct parser *p)
{
	bool hexadecimal = after_prefix(p->at, "0x") || after_prefix(p->at, "0X");
	char after_digits = p->at[strspn(p->at, "0123456789")];
	struct value value;
	char *end;

	errno = 0;
	if (after_digits == '.' || after_digits == 'e' || after_digits == 'E')
		value = value_real(read_real(p->at, &end));
	else
		value = value_integer(strtoll(p->at, &end, hexadecimal ? 16 : 10));
	if (value.kind == VALUE_REAL ? !isfinite(value.real) : errno != 0)
		return expected(p, "a number that fits 64 bits");
	if (end == p->at || is_name_character(*end))
		return expected(p, "a number");
	p->at = end;
	return constant(p, value);
}

static struct expr_node *parse_string(struct parser *p)
{
	const char stops[] = { *p->at, '\\', '\0' };
	const char *start = p->at + 1;
	const char *string;

	p->at = start + strcspn(start, stops);
	if (*p->at != stops[0])
		return expected(p, "the closing quote");
	string = checked(p, arena_strndup(p->arena, start, (size_t)(p->at++ - start)));
	return string ? constant(p, value_string(string)) : NULL;
}

/* Dots belong to the name, as in device.cores and math.ceil. */
static const char *parse_name(struct parser *p, const char *what)
{
	const char *start, *name;

	skip_space(p);
	start = p->at;
	if (isalpha((unsigned char)*start) || *start == '_')
		while (is_name_character(*p->at) || *p->at == '.')
			p->at++;
	name = checked(p, arena_strndup(p->arena, start, (size_t)(p->at - start)));
	if (name && (!*name || name_index(keywords, ARRAY_SIZE(keywords), name) >= 0)) {
		p->at = start;
		expected(p, what);
		return NULL;
	}
	return name;
}

/* Goes on from @list's first item, if it has one, to the closing bracket. */
static struct expr_node *parse_items(struct parser *p, struct expr_node *list, const char *closer)
{
	struct expr_node *last = list ? list->a : NULL;

	while (list && !take(p, closer)) {
		struct expr_node *item;

		if (last && !take(p, ","))
			return expected(p, *closer == ')' ? "',' or ')'" : "',' or ']'");
		if (take(p, closer))
			break;
		item = parse_expression(p);
		if (!item)
			return NULL;
		*(last ? &last->next : &list->a) = item;
		last = item;
	}
	return list;
}

static struct expr_node *parse_clause(struct parser *p)
{
	struct expr_node *clause;
	const char *name;

	if (take(p, "if"))
		return unary(p, OP_IF, nested(p, parse_or));
	if (!take(p, "for"))
		return expected(p, "'for', 'if' or the closing bracket");
	name = parse_name(p, "a variable");
	if (!name)
		return NULL;
	if (!take(p, "in"))
		return expected(p, "'in'");
	clause = unary(p, OP_FOR, nested(p, parse_or));
	if (clause)
		clause->name = name;
	return clause;
}

static struct expr_node *parse_comprehension(struct parser *p, struct expr_node *result,
					     const char *closer)
{
	struct expr_node *node = binary(p, OP_COMPREHENSION, result, parse_clause(p));

	for (struct expr_node *last = node ? node->b : NULL; last; last = last->next) {
		if (take(p, closer))
			return node;
		last->next = parse_clause(p);
	}
	return NULL;
}

/* What follows an opening bracket, as an OP_LIST or an OP_COMPREHENSION. */
static struct expr_node *parse_sequence(struct parser *p, const char *closer)
{
	struct expr_node *first;

	if (take(p, closer))
		return leaf(p, OP_LIST);
	first = parse_expression(p);
	if (first && sees(p, "for"))
		return parse_comprehension(p, first, closer);
	return parse_items(p, unary(p, OP_LIST, first), closer);
}

static struct expr_node *parse_call(struct parser *p, const char *name)
{
	const struct expr_function *function = expr_function_find(name);
	struct expr_node *node;

	if (!function) {
		error_set(p->err, ERR_INPUT, "unknown function '%s'", name);
		return NULL;
	}
	node = parse_sequence(p, ")");
	if (node && node->op == OP_COMPREHENSION)
		node = unary(p, OP_LIST, node);
	if (node) {
		node->op = OP_CALL;
		node->function = function;
	}
	return node;
}

static struct expr_node *parse_parentheses(struct parser *p)
{
	struct expr_node *node = parse_sequence(p, ")");
	const char *before = p->at - 1;

	if (!node || node->op != OP_LIST || !node->a || node->a->next)
		return node;
	/* Only a comma tells the tuple (1,) from the number (1). */
	while (isspace((unsigned char)*--before))
		continue;
	return *before == ',' ? node : node->a;
}

static struct expr_node *parse_atom(struct parser *p)
{
	struct expr_node *node;
	const char *name;

	if (take(p, "("))
		return parse_parentheses(p);
	if (take(p, "["))
		return parse_sequence(p, "]");
	if (take(p, "True"))
		return constant(p, value_bool(true));
	if (take(p, "False"))
		return constant(p, value_bool(false));
	if (*p->at == '"' || *p->at == '\'')
		return parse_string(p);
	if (isdigit((unsigned char)*p->at) || *p->at == '.')
		return parse_number(p);
	name = parse_name(p, "a value");
	if (name && take(p, "("))
		return parse_call(p, name);
	node = name ? leaf(p, OP_NAME) : NULL;
	if (node)
		node->name = name;
	return node;
}

static struct expr_node *parse_power(struct parser *p)
{
	struct expr_node *node = parse_atom(p);

	while (node && take(p, "[")) {
		node = binary(p, OP_INDEX, node, parse_expression(p));
		if (node && !take(p, "]"))
			return expected(p, "']'");
	}
	if (node && take(p, "**"))
		return binary(p, OP_POWER, node, nested(p, parse_unary));
	return node;
}

static struct expr_node *parse_unary(struct parser *p)
{
	enum expr_op op = OP_MULTIPLY;
	struct expr_node *operand;
	int64_t other = -1;

	if (take(p, "+"))
		other = 1;
	else if (take(p, "~"))
		op = OP_BIT_XOR;
	else if (!take(p, "-"))
		return parse_power(p);
	operand = nested(p, parse_unary);
	return operand ? binary(p, op, operand, constant(p, value_integer(other))) : NULL;
}

static struct expr_node *parse_binary(struct parser *p, int precedence)
{
	struct expr_node *node = parse_unary(p);
	const struct spelling *found;

	while (node && (found = sees_one_of(p, binary_operators)) &&
	       found->precedence >= precedence) {
		take(p, found->token);
		node = binary(p, found->op, node, parse_binary(p, found->precedence + 1));
	}
	return node;
}

static struct expr_node *parse_comparison(struct parser *p)
{
	struct expr_node *first = parse_binary(p, 1), *links = NULL, **tail = &links;
	const struct spelling *found;

	while (first && (found = sees_one_of(p, comparisons))) {
		take(p, found->token);
		if (found->op == OP_NOT_IN && !take(p, "in"))
			return expected(p, "'in'");
		*tail = unary(p, found->op, parse_binary(p, 1));
		if (!*tail)
			return NULL;
		tail = &(*tail)->next;
	}
	return links ? binary(p, OP_CHAIN, first, links) : first;
}

static struct expr_node *parse_not(struct parser *p)
{
	return take(p, "not") ? unary(p, OP_NOT, nested(p, parse_not)) : parse_comparison(p);
}

static struct expr_node *parse_and(struct parser *p)
{
	struct expr_node *node = parse_not(p);

	while (node && take(p, "and"))
		node = binary(p, OP_AND, node, parse_not(p));
	return node;
}

static struct expr_node *parse_or(struct parser *p)
{
	struct expr_node *node = parse_and(p);

	while (node && take(p, "or"))
		node = binary(p, OP_OR, node, parse_and(p));
	return node;
}

static struct expr_node *parse_choice(struct parser *p)
{
	struct expr_node *node = parse_or(p);

	if (!node || !take(p, "if"))
		return node;
	node = binary(p, OP_CHOICE, node, parse_or(p));
	if (!node)
		return NULL;
	if (!take(p, "else"))
		return expected(p, "'else'");
	node->c = parse_expression(p);
	return node->c ? node : NULL;
}

static struct expr_node *parse_expression(struct parser *p)
{
	return nested(p, parse_choice);
}

int expr_parse_tree(struct arena *arena, const char *text, struct expr_node **out,
		    struct error *err)
{
	struct parser p = { .text = text, .at = text, .arena = arena, .err = err };
	struct expr_node *root = parse_expression(&p);

	skip_space(&p);
	if (root && *p.at)
		root = expected(&p, "an operator");
	*out = root;
	return root ? 0 : failure(err);
}
