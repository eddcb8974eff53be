#include "cli/source/declarations.h"

#include "base/memory.h"

#define MAX_NESTING 64

/* Their parentheses declare nothing. */
#define OPERAND_KEYWORDS                                                                        \
	ATTRIBUTE_KEYWORDS "alignas _Alignas asm __asm __asm__ noexcept throw typeof __typeof " \
			   "__typeof__ decltype _Atomic _BitInt static_assert _Static_assert "  \
			   "__launch_bounds__ __align__ __cluster_dims__ __maxnreg__ "
#define C_KEYWORDS                                                                              \
	" void char short int long float double signed unsigned _Bool _Complex __int128 const " \
	"volatile restrict __restrict __restrict__ register auto _Noreturn _Thread_local "      \
	"__thread __extension__ static extern typedef inline __inline __inline__ "
#define CXX_KEYWORDS                                                                        \
	" bool constexpr consteval constinit thread_local virtual explicit friend mutable " \
	"typename "

struct parser {
	const struct own_token *tokens;
	size_t at, count;
	bool is_cxx;
	struct declarations *out;
};

struct scope {
	struct token root;
	unsigned depth;
	bool is_class, is_anonymous, has_c_linkage;
};

struct statement {
	struct scope scope;
	size_t first;
	bool is_typedef, is_static, is_extern, is_inline, is_constant;
	/* Of the declarator that is being read. */
	struct token name;
	bool is_qualified, is_complete, is_function, has_value;
};

static void parse_scope(struct parser *parser, struct scope scope);

static struct token peek(const struct parser *parser, size_t ahead)
{
	return parser->at + ahead < parser->count ? parser->tokens[parser->at + ahead].token
						  : (struct token){ TOKEN_END, "", 0 };
}

static bool is_at(const struct parser *parser, const char *words)
{
	return token_is_among(peek(parser, 0), words);
}

static bool has_more(const struct parser *parser)
{
	return parser->at < parser->count;
}

static bool take(struct parser *parser, const char *word)
{
	bool is_there = token_is(peek(parser, 0), word);

	parser->at += is_there;
	return is_there;
}

/* One token, or a bracket with all that it holds. */
static void skip(struct parser *parser)
{
	for (int depth = 0; has_more(parser);) {
		depth += is_at(parser, " ( [ { ") - is_at(parser, " ) ] } ");
		parser->at++;
		if (depth <= 0)
			return;
	}
}

static void skip_until(struct parser *parser, const char *words)
{
	while (has_more(parser) && !is_at(parser, words) && !is_at(parser, " } "))
		skip(parser);
}

/* False, and nothing is skipped, if no list of template arguments starts here. */
static bool skip_angles(struct parser *parser)
{
	size_t start = parser->at;
	int depth = 0;

	if (!parser->is_cxx || !is_at(parser, " < "))
		return false;
	while (has_more(parser) && !is_at(parser, " ; ) } ")) {
		if (token_is(peek(parser, 0), "<") && token_is(peek(parser, 1), "<"))
			parser->at++;
		else
			depth += is_at(parser, " < ") - is_at(parser, " > ");
		skip(parser);
		if (depth == 0)
			return true;
	}
	parser->at = start;
	return false;
}

static bool skip_operands(struct parser *parser)
{
	size_t start = parser->at;

	for (;;) {
		if (is_at(parser, OPERAND_KEYWORDS)) {
			parser->at++;
			if (is_at(parser, " ( "))
				skip(parser);
		} else if (is_at(parser, " [ ") && token_is(peek(parser, 1), "[")) {
			skip(parser);
		} else {
			return parser->at > start;
		}
	}
}

static struct declaration *declare(struct parser *parser, const struct statement *statement,
				   struct token name, enum declared kind)
{
	struct declarations *out = parser->out;

	array_grow(&out->items, &out->capacity, out->count, sizeof(*out->items));
	out->items[out->count] = (struct declaration){
		.name = name,
		.root = statement->scope.root,
		.kind = kind,
		.origin = parser->tokens[MIN(parser->at, parser->count - 1)].origin,
		.first = statement->first,
		.is_definition = true,
		.is_constant = true,
		/* C puts the tags and enumerators of a struct beside it. */
		.is_member = statement->scope.is_class && parser->is_cxx,
	};
	return &out->items[out->count++];
}

static enum declared kind_of(const struct parser *parser, const struct statement *statement)
{
	bool is_static = statement->is_static && !statement->scope.is_class;

	if (statement->is_typedef)
		return DECLARED_ALIAS;
	if (is_static || (statement->scope.is_anonymous && !statement->scope.has_c_linkage))
		return DECLARED_STATIC;
	if (!parser->is_cxx)
		return DECLARED_EXTERNAL;
	if (statement->is_inline)
		return DECLARED_INLINE;
	return statement->is_constant && !statement->is_function && !statement->is_extern
		       ? DECLARED_STATIC
		       : DECLARED_EXTERNAL;
}

static void end_declarator(struct parser *parser, struct statement *statement)
{
	if (statement->name.length > 0) {
		struct declaration *added =
			declare(parser, statement, statement->name, kind_of(parser, statement));

		added->is_function = statement->is_function;
		added->is_constant = statement->is_constant;
		added->is_member = statement->scope.is_class;
		added->is_qualified = statement->is_qualified;
		added->has_c_linkage = statement->scope.has_c_linkage;
		added->is_definition =
			statement->has_value || !(statement->is_function || statement->is_extern);
	}
	statement->name.length = 0;
	statement->is_qualified = statement->is_complete = false;
	statement->is_function = statement->has_value = false;
}

/* From the brace that opens it. */
static void parse_block(struct parser *parser, struct scope scope, struct token name)
{
	if (scope.root.length == 0)
		scope.root = name;
	if (++scope.depth > MAX_NESTING) {
		skip(parser);
		return;
	}
	parser->at++;
	parse_scope(parser, scope);
	take(parser, "}");
}

static void parse_enumerators(struct parser *parser, const struct statement *statement)
{
	do {
		parser->at++;
		if (peek(parser, 0).kind == TOKEN_NAME)
			declare(parser, statement, peek(parser, 0), DECLARED_ALIAS);
		skip_until(parser, " , ");
	} while (is_at(parser, " , "));
	take(parser, "}");
}

/* A struct, union, class or enum, with or without its body. */
static void parse_tag(struct parser *parser, struct statement *statement)
{
	bool is_enum = is_at(parser, " enum "), is_scoped, is_new = true;
	struct scope inner = { statement->scope.root, statement->scope.depth, .is_class = true };
	struct token name = { 0 };

	parser->at++;
	is_scoped = is_enum && parser->is_cxx && (take(parser, "class") || take(parser, "struct"));
	skip_operands(parser);
	while (peek(parser, 0).kind == TOKEN_NAME) {
		name = peek(parser, 0);
		parser->at++;
		is_new &= !skip_angles(parser);
		if (!take(parser, "::"))
			break;
		is_new = false;
	}
	if (parser->is_cxx && (take(parser, "final") || is_at(parser, " : ")))
		skip_until(parser, " { ; ");
	statement->name.length = 0;
	if (!is_at(parser, " { "))
		return;
	if (name.length > 0 && is_new)
		declare(parser, statement, name,
			statement->scope.is_anonymous ? DECLARED_STATIC : DECLARED_TYPE);
	if (is_scoped)
		skip(parser);
	else if (is_enum)
		parse_enumerators(parser, statement);
	else
		parse_block(parser, inner, parser->is_cxx ? name : inner.root);
}

static void parse_name(struct parser *parser, struct statement *statement)
{
	struct token token = peek(parser, 0);
	bool follows_scope = parser->at > statement->first &&
			     token_is(parser->tokens[parser->at - 1].token, "::");

	parser->at++;
	statement->is_typedef |= token_is(token, "typedef");
	statement->is_static |= token_is(token, "static");
	statement->is_extern |= token_is(token, "extern");
	statement->is_constant |= token_is_among(token, " const constexpr ");
	statement->is_inline |=
		token_is_among(token, " inline __inline __inline__ __forceinline__ template ");
	if (token_is_among(token, C_KEYWORDS) ||
	    (parser->is_cxx && token_is_among(token, CXX_KEYWORDS)))
		return;
	statement->name = token;
	statement->is_qualified = follows_scope;
	if (parser->is_cxx && token_is(token, "operator")) {
		parser->at += is_at(parser, " ( ") ? 2 : 0;
		while (has_more(parser) && !is_at(parser, " ( ; "))
			parser->at++;
		statement->is_qualified = true;
	} else if (skip_angles(parser)) {
		/* A specialisation, if no other name follows. */
		statement->is_qualified = true;
		statement->name.length = token_is(token, "template") ? 0 : token.length;
	}
}

/* Whether a parenthesis holds a constructor's arguments, as in "table t(SIZE)". */
static bool starts_value(const struct parser *parser)
{
	struct token token = peek(parser, 1);

	if (token.kind != TOKEN_NAME)
		return token.kind != TOKEN_SYMBOL || token_is_among(token, " - { ");
	if (token_is_among(token, C_KEYWORDS))
		return false;
	for (size_t i = parser->out->count; i-- > 0;) {
		const struct declaration *earlier = &parser->out->items[i];

		if (earlier->name.length == token.length &&
		    memcmp(earlier->name.start, token.start, token.length) == 0)
			return earlier->kind == DECLARED_STATIC && !earlier->is_member &&
			       !token_is(parser->tokens[earlier->first].token, "struct") &&
			       !token_is(parser->tokens[earlier->first].token, "class");
	}
	return false;
}

static void parse_parenthesis(struct parser *parser, struct statement *statement)
{
	if (statement->name.length == 0 || token_is_among(peek(parser, 1), " * & ")) {
		parser->at++;
		return;
	}
	statement->has_value = parser->is_cxx && !statement->scope.is_class && starts_value(parser);
	statement->is_function = !statement->has_value;
	statement->is_complete = true;
	skip(parser);
	skip_operands(parser);
	/* The parameters of an old C function are declared between here and its body. */
	if (!parser->is_cxx && peek(parser, 0).kind == TOKEN_NAME)
		skip_until(parser, " { ");
}

/* An initialiser, or a constructor's list of them up to its body. */
static void skip_value(struct parser *parser, bool is_list)
{
	while (has_more(parser) && !is_at(parser, is_list ? " ; } " : " , ; } ")) {
		if (is_list && is_at(parser, " { ") &&
		    token_is_among(parser->tokens[parser->at - 1].token, " ) } . "))
			return;
		if (!skip_angles(parser))
			skip(parser);
	}
}

static void parse_declarators(struct parser *parser, struct statement *statement)
{
	while (has_more(parser) && !is_at(parser, " ; } ")) {
		if (skip_operands(parser))
			continue;
		if (take(parser, ",")) {
			end_declarator(parser, statement);
		} else if (is_at(parser, " { ")) {
			statement->has_value = statement->is_complete = true;
			skip(parser);
			if (statement->is_function && !is_at(parser, " catch "))
				break;
		} else if (is_at(parser, " = : ")) {
			bool is_list = statement->is_function && is_at(parser, " : ");

			statement->has_value = statement->is_complete = true;
			skip_value(parser, is_list);
		} else if (statement->is_complete || is_at(parser, " [ ) ")) {
			statement->is_complete = true;
			if (!skip_angles(parser))
				skip(parser);
		} else if (is_at(parser, " ( ")) {
			parse_parenthesis(parser, statement);
		} else if (is_at(parser, parser->is_cxx ? " struct union enum class "
							: " struct union enum ")) {
			parse_tag(parser, statement);
		} else if (peek(parser, 0).kind == TOKEN_NAME) {
			parse_name(parser, statement);
		} else {
			/* What a pointer points to does not make the pointer constant. */
			statement->is_constant &= !is_at(parser, " * ");
			parser->at++;
		}
	}
	end_declarator(parser, statement);
	take(parser, ";");
}

/* True if it was a block, whose statements have been read one by one. */
static bool parse_cxx_block(struct parser *parser, struct statement *statement)
{
	struct scope inner = statement->scope;
	struct token name = { 0 };

	if (is_at(parser, " extern ") && peek(parser, 1).kind == TOKEN_QUOTED) {
		inner.has_c_linkage = token_is(peek(parser, 1), "\"C\"");
		parser->at += 2;
		statement->scope = inner;
		statement->is_extern = true;
	} else if (is_at(parser, " namespace ") ||
		   (is_at(parser, " inline ") && token_is(peek(parser, 1), "namespace"))) {
		parser->at += is_at(parser, " inline ") ? 2 : 1;
		skip_operands(parser);
		if (peek(parser, 0).kind == TOKEN_NAME)
			name = peek(parser, 0);
		inner.is_anonymous |= name.length == 0;
		skip_until(parser, " { = ");
		if (name.length > 0)
			declare(parser, statement, name,
				is_at(parser, " = ") ? DECLARED_ALIAS : DECLARED_TYPE)
				->is_definition = false;
	} else {
		return false;
	}
	if (!is_at(parser, " { "))
		return false;
	parse_block(parser, inner, name);
	return true;
}

static void parse_statement(struct parser *parser, struct scope scope)
{
	struct statement statement = { .scope = scope, .first = parser->at };
	size_t first_declaration = parser->out->count;

	if (parser->is_cxx && is_at(parser, " public protected private ")) {
		parser->at += 2;
		return;
	}
	if (parser->is_cxx && parse_cxx_block(parser, &statement))
		return;
	if (parser->is_cxx && take(parser, "template")) {
		statement.is_inline = true;
		skip_angles(parser);
	}
	if (parser->is_cxx && take(parser, "using")) {
		statement.is_typedef = true;
		if (!token_is(peek(parser, 1), "="))
			skip_until(parser, " ; ");
	}
	parse_declarators(parser, &statement);
	if (!scope.is_class)
		declare(parser, &statement, (struct token){ .start = "" }, DECLARED_ALIAS);
	for (size_t i = first_declaration; i < parser->out->count; i++) {
		struct declaration *declaration = &parser->out->items[i];

		if (declaration->first == statement.first) {
			declaration->end = MIN(parser->at, parser->count);
			declaration->origin = parser->tokens[statement.first].origin;
		}
	}
}

static void parse_scope(struct parser *parser, struct scope scope)
{
	while (has_more(parser) && !is_at(parser, " } "))
		parse_statement(parser, scope);
}

void declarations_find(const struct own_token *tokens, size_t count, bool is_cxx,
		       struct declarations *out)
{
	struct parser parser = { .tokens = tokens, .count = count, .is_cxx = is_cxx, .out = out };

	do
		parse_scope(&parser, (struct scope){ .has_c_linkage = !is_cxx });
	while (take(&parser, "}"));
}
