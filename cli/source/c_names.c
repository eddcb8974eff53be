#include "cli/source/c_names.h"

#include "base/memory.h"

static const struct declaration *first_in(const struct c_unit *unit)
{
	return unit->outline.declarations.items;
}

static const struct declaration *end_of(const struct c_unit *unit)
{
	return first_in(unit) ? first_in(unit) + unit->outline.declarations.count : NULL;
}

static json_t *find(const json_t *table, struct token name)
{
	return name.length > 0 ? json_object_getn(table, name.start, name.length) : NULL;
}

static void put(json_t *table, struct token name, json_t *value)
{
	json_object_setn_new_nocheck(table, name.start, name.length, value);
}

static json_t *joined(const char *prefix, struct token name)
{
	autofree char *string = format_string("%s%.*s", prefix, (int)name.length, name.start);

	return json_string_nocheck(string);
}

static bool has_flag(const struct c_unit *unit, struct token name, unsigned flags)
{
	return outline_flags(&unit->outline, name) & flags;
}

/* In any unit but @except, which may be NULL. */
static bool any_has_flag(const struct c_naming *naming, const struct c_unit *except,
			 struct token name, unsigned flags)
{
	for (size_t i = 0; i < naming->count; i++)
		if (&naming->units[i] != except && has_flag(&naming->units[i], name, flags))
			return true;
	return false;
}

static bool is_new_name(const struct declaration *item)
{
	return item->name.length > 0 && !item->is_member && !item->is_qualified;
}

void c_unit_free(struct c_unit *unit)
{
	outline_free(&unit->outline);
	json_decref(unit->renames);
	json_decref(unit->symbols);
	json_decref(unit->displaced);
	json_decref(unit->repeated_headers);
}

uint64_t statement_hash(const struct outline *outline, const struct declaration *item,
			const json_t *originals)
{
	uint64_t hash = QUICK_HASH_START;

	for (size_t i = item->first; i < item->end; i++) {
		struct token token = outline->tokens[i].token;
		const char *original = json_string_value(find(originals, token));

		if (original)
			token = token_of_name(original);
		/* An assertion quotes names, and the file that it is in. */
		if (*token.start != '"')
			hash = quick_hash(quick_hash(hash, token.start, token.length), " ", 1);
	}
	return hash;
}

/* A C++ function that the task does not define is a library's, as is all that its symbol names. */
static void add_library_names(const struct c_naming *naming, const struct c_unit *unit,
			      json_t *names)
{
	for (const struct declaration *item = first_in(unit); item != end_of(unit); item++) {
		if (!item->is_function || item->kind != DECLARED_EXTERNAL || item->has_c_linkage ||
		    any_has_flag(naming, NULL, item->name, NAME_DEFINED))
			continue;
		put(names, item->root, json_true());
		for (size_t i = item->first; i < item->end; i++)
			put(names, unit->outline.tokens[i].token, json_true());
	}
}

static bool is_exported(const struct c_naming *naming, const struct c_unit *unit,
			const struct declaration *item, const json_t *library_names)
{
	struct token name = item->name, root = item->root;

	if (item->has_c_linkage && item->kind >= DECLARED_INLINE)
		return item->is_definition && !has_flag(unit, name, NAME_STATIC);
	if (!unit->is_cxx || find(library_names, name) ||
	    has_flag(unit, name, NAME_SYSTEM_NAMESPACE))
		return false;
	/* A namespace's new name is in the symbols of all that it holds. */
	if (root.length > 0 && !find(library_names, root) &&
	    !has_flag(unit, root, NAME_SYSTEM_NAMESPACE))
		return false;
	if (item->kind <= DECLARED_STATIC)
		return find(naming->taken, name);
	if (item->kind == DECLARED_TYPE)
		return root.length == 0 || item->origin == ORIGIN_SOURCE;
	return item->is_definition && (root.length == 0 || item->origin != ORIGIN_OUTSIDE);
}

void c_naming_add_exports(const struct c_naming *naming)
{
	autojson *library_names = json_object();

	for (size_t i = 0; naming->links_libraries && i < naming->count; i++)
		add_library_names(naming, &naming->units[i], library_names);
	for (size_t i = 0; i < naming->count; i++)
		for (const struct declaration *item = first_in(&naming->units[i]);
		     item != end_of(&naming->units[i]); item++)
			if (is_new_name(item) &&
			    is_exported(naming, &naming->units[i], item, library_names))
				put(naming->exports, item->name,
				    joined(naming->prefix, item->name));
}

static struct token new_name(const struct c_unit *unit, struct token name)
{
	const char *renamed = json_string_value(find(unit->renames, name));

	return renamed ? token_of_name(renamed) : name;
}

static bool uses_renamed(const struct c_unit *unit, const struct declaration *item)
{
	for (size_t i = item->first; i < item->end; i++)
		if (find(unit->renames, unit->outline.tokens[i].token))
			return true;
	return false;
}

/* C lets a typedef be repeated, unless it defines a type. */
static bool repeats_typedef(const struct c_unit *unit, const struct declaration *item,
			    const json_t *taken)
{
	for (size_t i = item->first; i < item->end; i++)
		if (token_is(unit->outline.tokens[i].token, "{"))
			return false;
	return item->kind == DECLARED_ALIAS && !uses_renamed(unit, item) &&
	       (uint64_t)json_integer_value(taken) == statement_hash(&unit->outline, item, NULL);
}

/*
 * C sources stay as separate as when they were timed. Even a function that two of them share has
 * a name in each, since their types for it are not the same types. Only its symbol is one.
 */
static bool clashes_in_c(const struct c_naming *naming, const struct c_unit *unit,
			 const struct declaration *item)
{
	struct token name = item->name;
	const json_t *taken = find(naming->taken, new_name(unit, name));

	if (item->origin == ORIGIN_OUTSIDE)
		return false;
	if (item->kind == DECLARED_EXTERNAL && !has_flag(unit, name, NAME_STATIC)) {
		/* GCC gives no other symbol to a definition alone, so that one keeps the name. */
		if (has_flag(unit, name, NAME_DEFINED))
			return taken;
		return any_has_flag(naming, unit, name, NAME_DEFINED) ||
		       (taken && uses_renamed(unit, item));
	}
	if (taken)
		return !repeats_typedef(unit, item, taken);
	return any_has_flag(naming, unit, name, NAME_EXTERNAL | NAME_SYSTEM_MACRO) ||
	       (any_has_flag(naming, unit, name, NAME_IN_SYSTEM) &&
		!has_flag(unit, name, NAME_IN_SYSTEM));
}

static bool is_defined_earlier(const struct c_naming *naming, const struct c_unit *unit,
			       const struct declaration *item)
{
	for (const struct c_unit *other = naming->units; other < unit; other++) {
		if (!has_flag(other, item->name, NAME_DECLARED))
			continue;
		for (const struct declaration *earlier = first_in(other); earlier != end_of(other);
		     earlier++)
			if (earlier->is_definition && is_new_name(earlier) &&
			    token_key(earlier->name) == token_key(item->name) &&
			    token_key(earlier->root) == token_key(item->root))
				return true;
	}
	return false;
}

/* A C++ symbol names its types, so these sources share what their headers declare. */
static bool clashes_in_cxx(const struct c_naming *naming, const struct c_unit *unit,
			   const struct declaration *item)
{
	struct token name = item->name;

	if (has_flag(unit, name, NAME_IN_HEADER) || item->kind == DECLARED_EXTERNAL)
		return false;
	if (item->kind > DECLARED_STATIC)
		return item->is_definition && is_defined_earlier(naming, unit, item);
	return any_has_flag(naming, unit, name, NAME_DECLARED) ||
	       (any_has_flag(naming, unit, name, NAME_IN_SYSTEM) &&
		!has_flag(unit, name, NAME_IN_SYSTEM));
}

/* One new name may make another declaration differ from its namesake, so this is repeated. */
static bool rename_clashes(const struct c_naming *naming, struct c_unit *unit)
{
	autofree char *prefix = format_string("autotune%zu_", unit->number);
	bool has_renamed = false;

	for (const struct declaration *item = first_in(unit); item != end_of(unit); item++) {
		struct token name = item->name, symbol = new_name(unit, name);
		json_t *own_name;

		if (!is_new_name(item) || after_prefix(symbol.start, prefix) ||
		    !(unit->is_cxx ? clashes_in_cxx : clashes_in_c)(naming, unit, item))
			continue;
		own_name = joined(prefix, name);
		if (!unit->is_cxx && has_flag(unit, name, NAME_EXTERNAL) &&
		    !has_flag(unit, name, NAME_STATIC))
			put(unit->symbols, token_of_name(json_string_value(own_name)),
			    joined("", symbol));
		put(unit->renames, name, own_name);
		has_renamed = true;
	}
	return has_renamed;
}

/* The prefix may make a name that the source has for something else, which then has to give way. */
static int free_name(struct c_unit *unit, const struct c_naming *naming, const char *old,
		     struct token name, struct error *err)
{
	bool is_export = find(naming->exports, name);

	if (has_flag(unit, name, NAME_IN_SYSTEM | NAME_RESERVED) ||
	    (!is_export && has_flag(unit, name, NAME_EXTERNAL) &&
	     !has_flag(unit, name, NAME_STATIC)))
		return fail_input(err, "the prefix turns %s into %s, a name that is in use", old,
				  name.start);
	if (!has_flag(unit, name, NAME_USED))
		return 0;
	put(unit->displaced, name, json_true());
	if (!is_export)
		put(unit->renames, name, joined("autotune_", name));
	return 0;
}

static int rename_exports(const struct c_naming *naming, struct c_unit *unit, struct error *err)
{
	const char *key;
	json_t *value;

	json_object_foreach(naming->exports, key, value) {
		struct token name = token_of_name(key);

		if (free_name(unit, naming, key, token_of_name(json_string_value(value)), err) < 0)
			return failure(err);
		if (has_flag(unit, name, NAME_USED) &&
		    (unit->is_cxx || !has_flag(unit, name, NAME_STATIC)))
			put(unit->renames, name, json_incref(value));
	}
	return 0;
}

/* An operator's symbol gets the prefix only through its class, its namespace or its operands. */
static bool is_mergeable_operator(const struct c_naming *naming, const struct c_unit *unit,
				  const struct declaration *item)
{
	const struct own_token *tokens = unit->outline.tokens;
	bool is_past_name = false;

	if (!unit->is_cxx || !token_is(item->name, "operator") || !item->is_definition ||
	    item->kind < DECLARED_INLINE || item->origin == ORIGIN_OUTSIDE ||
	    item->root.length > 0 || item->is_member)
		return false;
	for (size_t i = item->first; i < item->end && !token_is(tokens[i].token, "{"); i++) {
		/* A program has one allocator, and a device's code is linked file by file. */
		if (token_is_among(tokens[i].token, " new delete __device__ ") ||
		    (is_past_name && find(naming->exports, tokens[i].token)) ||
		    (token_is(tokens[i].token, "::") && i + 1 < item->end &&
		     token_is(tokens[i + 1].token, "operator")))
			return false;
		is_past_name |= token_is(tokens[i].token, "operator");
	}
	return true;
}

static int check_operators(const struct c_naming *naming, const struct c_unit *unit,
			   struct error *err)
{
	for (const struct declaration *item = first_in(unit); item != end_of(unit); item++) {
		struct token file = unit->outline.tokens[item->first].file;

		if (naming->prefix && is_mergeable_operator(naming, unit, item))
			return fail_input(
				err,
				"%.*s: the prefix cannot reach '%.*s', so the linker could "
				"take another export's for it; make it static, or put it in "
				"a namespace",
				(int)file.length, file.start, (int)strcspn(item->name.start, "{\n"),
				item->name.start);
	}
	return 0;
}

static int check_shared_variables(const struct c_naming *naming, const struct c_unit *unit,
				  struct error *err)
{
	for (const struct declaration *item = first_in(unit); item != end_of(unit); item++)
		if (item->kind == DECLARED_STATIC && is_new_name(item) && !item->is_function &&
		    !item->is_constant && item->origin != ORIGIN_SOURCE &&
		    (unit->is_cxx || item->origin == ORIGIN_OUTSIDE) &&
		    is_defined_earlier(naming, unit, item))
			return fail_input(err,
					  "a header gives each source its own variable %.*s, so "
					  "they cannot be one file; use -o DIR/",
					  (int)item->name.length, item->name.start);
	return 0;
}

int c_naming_rename(const struct c_naming *naming, bool share_file, struct error *err)
{
	for (struct c_unit *unit = naming->units; unit < naming->units + naming->count; unit++) {
		unit->renames = json_object();
		unit->symbols = json_object();
		unit->displaced = json_object();
		if (rename_exports(naming, unit, err) < 0 || check_operators(naming, unit, err) < 0)
			return failure(err);
		if (!share_file)
			continue;
		if (check_shared_variables(naming, unit, err) < 0)
			return failure(err);
		while (rename_clashes(naming, unit))
			;
		for (const struct declaration *item = first_in(unit); item != end_of(unit); item++)
			if (is_new_name(item))
				put(naming->taken, new_name(unit, item->name),
				    json_integer((json_int_t)statement_hash(&unit->outline, item,
									    NULL)));
	}
	return 0;
}

/* A macro would also change what such a name means in a system header, a pragma or an attribute. */
static bool needs_rewriting(const struct c_unit *unit, struct token name)
{
	return has_flag(unit, name, NAME_IN_SYSTEM | NAME_RESERVED) || find(unit->displaced, name);
}

/* Where a token stands in code that is not yet preprocessed. */
struct context {
	struct token previous[2];
	enum {
		IN_CODE,
		IN_INCLUDE,
		IN_PRAGMA,
		IN_OPENMP,
		IN_ATTRIBUTE
	} place;
	int depth; /* of parentheses, since that place began */
};

static void context_advance(struct context *context, struct token token)
{
	bool is_directive = token_is(context->previous[0], "#");

	context->depth += token_is(token, "(") - token_is(token, ")");
	if (is_directive && token_is_among(token, " include include_next pragma "))
		*context =
			(struct context){ .place = *token.start == 'p' ? IN_PRAGMA : IN_INCLUDE };
	else if (token_is(context->previous[0], "pragma") && token_is_among(token, " omp acc "))
		context->place = IN_OPENMP;
	else if (token_is_among(token, ATTRIBUTE_KEYWORDS))
		*context = (struct context){ .place = IN_ATTRIBUTE };
	else if (context->place == IN_ATTRIBUTE ? context->depth == 0 : token_ends_line(token))
		context->place = IN_CODE;
	if (token.kind != TOKEN_NEWLINE) {
		context->previous[1] = context->previous[0];
		context->previous[0] = token;
	}
}

static bool means_own_name(const struct c_unit *unit, const struct context *context,
			   struct token name)
{
	struct token before = context->previous[0], earlier = context->previous[1];

	if (context->place == IN_INCLUDE || (context->place == IN_OPENMP && context->depth == 0) ||
	    (context->place == IN_ATTRIBUTE && context->depth == 2) ||
	    token_is_among(before, " # pragma ") || token_is(earlier, "pragma"))
		return token_is(before, "#") && context->place == IN_CODE &&
		       !token_is_among(name, " define undef if else line error warning include ");
	if (token_is_among(before, " . -> "))
		return has_flag(unit, name, NAME_MEMBER);
	return !token_is(before, "::") || has_flag(unit, earlier, NAME_DECLARED) ||
	       !has_flag(unit, earlier, NAME_IN_SYSTEM) ||
	       token_is_among(earlier, " return else using typename const ");
}

void text_add_renamed(struct text *text, const struct c_unit *unit, const char *code)
{
	struct context context = { 0 };
	const char *name, *copied = code;
	json_t *value;

	/* These come first, since GCC expands macros in them. */
	json_object_foreach(unit->symbols, name, value)
		text_printf(text, "#pragma redefine_extname %s %s\n", name,
			    json_string_value(value));
	json_object_foreach(unit->renames, name, value)
		if (!needs_rewriting(unit, token_of_name(name)))
			text_printf(text, "#define %s %s\n", name, json_string_value(value));
	for (struct token token; (token = token_next(&code)).kind != TOKEN_END;) {
		value = token.kind == TOKEN_NAME ? find(unit->renames, token) : NULL;
		if (value && needs_rewriting(unit, token) &&
		    means_own_name(unit, &context, token)) {
			text_add_bytes(text, copied, (size_t)(token.start - copied));
			text_add(text, json_string_value(value));
			copied = code;
		}
		context_advance(&context, token);
	}
	text_add(text, copied);
}

void text_add_unit_end(struct text *text, const struct c_unit *unit, bool with_headers)
{
	autojson *names = json_object();
	const char *name;
	json_t *value;

	json_object_foreach(unit->renames, name, value)
		if (!needs_rewriting(unit, token_of_name(name)))
			put(names, token_of_name(name), json_true());
	for (size_t i = 0; i < unit->outline.macro_count; i++) {
		const struct macro *macro = &unit->outline.macros[i];
		enum origin last = !unit->is_cxx  ? ORIGIN_HEADER
				   : with_headers ? ORIGIN_OUTSIDE
						  : ORIGIN_SOURCE;

		if (macro->origin <= last && !has_flag(unit, macro->name, NAME_SYSTEM_MACRO))
			put(names, new_name(unit, macro->name), json_true());
	}
	json_object_foreach(names, name, value)
		text_printf(text, "#undef %s\n", name);
}
