#include "expr/expr.h"

#include "expr/parse.h"

struct resolver {
	const struct expr_scope *scope;
	bool *is_read; /* by slot */
	size_t slot_count;
	unsigned depth;
	struct error *err;
};

struct local_name {
	const char *name;
	const struct local_name *outer;
};

static int resolve(struct resolver *r, struct expr_node *node, const struct local_name *locals);

static int resolve_name(struct resolver *r, struct expr_node *node, const struct local_name *locals)
{
	autotext known = { 0 };

	for (size_t distance = 0; locals; locals = locals->outer, distance++) {
		if (streq(locals->name, node->name)) {
			node->op = OP_LOCAL;
			node->slot = distance;
			return 0;
		}
	}
	for (size_t i = 0; i < r->scope->count; i++) {
		const struct expr_name *entry = &r->scope->names[i];

		if (!streq(entry->name, node->name))
			continue;
		node->slot = entry->slot;
		if (entry->meaning) {
			node->op = OP_SHORTHAND;
			node->shorthand = entry->meaning->root;
			for (size_t j = 0; j < entry->meaning->read_count; j++)
				r->is_read[entry->meaning->reads[j]] = true;
		} else {
			node->op = OP_SLOT;
			r->is_read[entry->slot] = true;
		}
		return 0;
	}
	/* The device's facts are many, so they are listed only for a name that looks like one. */
	for (size_t i = 0; i < r->scope->count; i++)
		if (!strchr(r->scope->names[i].name, '.') == !strchr(node->name, '.'))
			text_add_item(&known, r->scope->names[i].name);
	return fail_input(r->err, "'%s' is not declared; known here: %s", node->name,
			  known.length > 0 ? known.data : "nothing");
}

static int resolve_clauses(struct resolver *r, struct expr_node *clause, struct expr_node *result,
			   const struct local_name *locals)
{
	struct local_name inner = { .outer = locals };
	int status;

	if (!clause)
		return resolve(r, result, locals);
	inner.name = clause->name;
	r->depth++;
	status = resolve(r, clause->a, locals);
	if (status == 0)
		status = resolve_clauses(r, clause->next, result,
					 clause->op == OP_FOR ? &inner : locals);
	r->depth--;
	return status;
}

/* Resolves @node and its later siblings. */
static int resolve(struct resolver *r, struct expr_node *node, const struct local_name *locals)
{
	int status = 0;

	if (r->depth > EXPR_MAX_DEPTH)
		return fail_nesting(r->err);
	r->depth++;
	for (; node && status == 0; node = node->next) {
		if (node->op == OP_NAME)
			status = resolve_name(r, node, locals);
		else if (node->op == OP_COMPREHENSION)
			status = resolve_clauses(r, node->b, node->a, locals);
		else if (resolve(r, node->a, locals) < 0 || resolve(r, node->b, locals) < 0 ||
			 resolve(r, node->c, locals) < 0)
			status = failure(r->err);
	}
	r->depth--;
	return status;
}

static int wrap(struct arena *arena, const char *text, const struct expr_node *root,
		const struct resolver *r, const struct expr **out, struct error *err)
{
	struct expr *expr = arena_alloc(arena, 1, sizeof(*expr));
	const char *copy = arena_strdup(arena, text);
	size_t count = 0, *reads;

	for (size_t slot = 0; slot < r->slot_count; slot++)
		count += r->is_read[slot];
	reads = arena_alloc(arena, count, sizeof(*reads));
	if (!expr || !copy || !reads)
		return fail_memory(err);
	*expr = (struct expr){ .text = copy, .reads = reads, .root = root };
	for (size_t slot = 0; slot < r->slot_count; slot++)
		if (r->is_read[slot])
			reads[expr->read_count++] = slot;
	*out = expr;
	return 0;
}

int expr_parse(struct arena *arena, const char *text, const struct expr_scope *scope,
	       const struct expr **out, struct error *err)
{
	struct resolver resolver = { .scope = scope, .err = err };
	autofree bool *is_read = NULL;
	struct expr_node *root;

	for (size_t i = 0; i < scope->count; i++)
		resolver.slot_count = MAX(resolver.slot_count, scope->names[i].slot + 1);
	resolver.is_read = is_read = calloc(resolver.slot_count + 1, sizeof(*is_read));
	if (!is_read)
		return fail_memory(err);
	if (strlen(text) > EXPR_MAX_BYTES)
		return fail_input(err, "an expression is at most %zu MiB long",
				  EXPR_MAX_BYTES >> 20);
	if (expr_parse_tree(arena, text, &root, err) < 0 || resolve(&resolver, root, NULL) < 0)
		return fail_at(err, "in '%.200s'", text);
	return wrap(arena, text, root, &resolver, out, err);
}

static int constant_from_json(struct arena *arena, const json_t *json, struct value *out,
			      struct error *err)
{
	size_t count = json_array_size(json);
	struct value *items;

	if (!json_is_array(json))
		return value_from_json(json, out)
			       ? 0
			       : fail_input(err, "expected a number or an expression");
	items = arena_alloc(arena, count, sizeof(*items));
	if (!items)
		return fail_memory(err);
	for (size_t i = 0; i < count; i++) {
		if (!value_from_json(json_array_get(json, i), &items[i]))
			return fail_input(err, "item %zu is not a number, a boolean or a string",
					  i);
		if (items[i].kind == VALUE_STRING &&
		    !(items[i].string = arena_strdup(arena, items[i].string)))
			return fail_memory(err);
	}
	*out = value_list(items, count);
	return 0;
}

int expr_from_json(struct arena *arena, const json_t *json, const struct expr_scope *scope,
		   const struct expr **out, struct error *err)
{
	autotext text = { 0 };
	struct expr_node *node;

	if (json_is_string(json))
		return expr_parse(arena, json_string_value(json), scope, out, err);
	node = arena_alloc(arena, 1, sizeof(*node));
	if (!node)
		return fail_memory(err);
	node->op = OP_CONSTANT;
	if (constant_from_json(arena, json, &node->constant, err) < 0)
		return failure(err);
	text_add_value(&text, node->constant);
	if (text_check(&text, err) < 0)
		return failure(err);
	return wrap(arena, text_string(&text), node, &(struct resolver){ 0 }, out, err);
}

bool expr_reads(const struct expr *expr, size_t first, size_t end)
{
	for (size_t i = 0; expr && i < expr->read_count; i++)
		if (expr->reads[i] >= first)
			return expr->reads[i] < end;
	return false;
}
