#include "cli/source/outline.h"

#include "base/memory.h"

struct name {
	uint64_t key;
	unsigned flags;
};

struct reader {
	struct outline *outline;
	const char *at;
	const char *source_name;
	enum origin origin;
	size_t depth;	     /* of #include */
	size_t system_depth; /* the least from which on all is the system's, or 0 */
	int system_braces;
	struct token file, previous;
};

static void mark(struct outline *outline, struct token token, unsigned flags)
{
	uint64_t key = token_key(token);

	if (token.kind == TOKEN_NAME)
		((struct name *)hash_table_add(&outline->names, &key))->flags |= flags;
}

unsigned outline_flags(const struct outline *outline, struct token name)
{
	uint64_t key = token_key(name);
	const struct name *found = hash_table_find(&outline->names, &key);

	return found ? found->flags : 0;
}

/* After its number: the file, then 1 on entering it, 2 on returning, and 3 if it is the system's.
 */
static void read_line_marker(struct reader *reader)
{
	struct token file = token_next(&reader->at), flag;
	bool is_entered = false, is_system = false, is_input = token_is(file, "\"<stdin>\"");
	bool is_built_in = !is_input && after_prefix(file.start, "\"<");

	for (const char *at = reader->at; (flag = token_next(&at)).kind == TOKEN_NUMBER;) {
		is_entered |= token_is(flag, "1");
		is_system |= token_is(flag, "3");
		reader->depth -= token_is(flag, "2") && reader->depth > 0;
	}
	reader->file = file;
	reader->depth += is_entered;
	if (reader->depth < reader->system_depth)
		reader->system_depth = 0;
	if (is_entered && is_system && reader->system_depth == 0)
		reader->system_depth = reader->depth;

	if (reader->system_depth > 0 || is_built_in)
		reader->origin = ORIGIN_SYSTEM;
	else if (reader->depth > 0)
		reader->origin = ORIGIN_OUTSIDE;
	else if (is_input || token_is(file, reader->source_name))
		reader->origin = ORIGIN_SOURCE;
	else
		reader->origin = ORIGIN_HEADER;
}

static void read_define(struct reader *reader, const char *line)
{
	struct outline *outline = reader->outline;
	struct token name = token_next(&reader->at);

	if (reader->origin == ORIGIN_SYSTEM) {
		mark(outline, name, NAME_RESERVED | NAME_SYSTEM_MACRO);
		return;
	}
	mark(outline, name, NAME_RESERVED);
	array_grow(&outline->macros, &outline->macro_capacity, outline->macro_count,
		   sizeof(*outline->macros));
	outline->macros[outline->macro_count++] = (struct macro){
		name, { .start = line, .length = strcspn(line, "\n") }, reader->origin
	};
}

static void read_directive(struct reader *reader, const char *line)
{
	struct token word = token_next(&reader->at);
	bool is_pragma = token_is(word, "pragma");

	if (word.kind == TOKEN_NUMBER)
		read_line_marker(reader);
	else if (token_is(word, "define"))
		read_define(reader, line);
	for (int depth = 0; !token_ends_line(word); word = token_next(&reader->at)) {
		depth += token_is(word, "(") - token_is(word, ")");
		if (is_pragma && depth == 0)
			mark(reader->outline, word, NAME_RESERVED);
	}
}

static void read_token(struct reader *reader, struct token token)
{
	struct outline *outline = reader->outline;

	if (reader->origin == ORIGIN_SYSTEM) {
		bool is_root =
			reader->system_braces == 0 && token_is(reader->previous, "namespace");

		reader->system_braces += token_is(token, "{") - token_is(token, "}");
		reader->previous = token;
		mark(outline, token, NAME_IN_SYSTEM | (is_root ? NAME_SYSTEM_NAMESPACE : 0));
		return;
	}
	mark(outline, token, NAME_USED);
	array_grow(&outline->tokens, &outline->token_capacity, outline->token_count,
		   sizeof(*outline->tokens));
	outline->tokens[outline->token_count++] =
		(struct own_token){ token, reader->file, reader->origin };
}

static void mark_attributes(struct outline *outline)
{
	int depth = -1;

	for (size_t i = 0; i < outline->token_count; i++) {
		struct token token = outline->tokens[i].token;

		if (token_is_among(token, ATTRIBUTE_KEYWORDS))
			depth = 0;
		else if (depth >= 0 && token_is(token, "("))
			depth++;
		else if (depth >= 0 && token_is(token, ")") && --depth == 0)
			depth = -1;
		else if (depth == 2)
			mark(outline, token, NAME_RESERVED);
	}
}

static unsigned flags_of(const struct declaration *declaration)
{
	bool has_symbol = declaration->kind >= DECLARED_INLINE;
	unsigned flags = declaration->is_definition && has_symbol ? NAME_DEFINED : 0;

	if (declaration->is_member)
		return flags | NAME_MEMBER;
	if (declaration->is_qualified)
		return flags;
	return flags | NAME_DECLARED | (declaration->origin != ORIGIN_SOURCE ? NAME_IN_HEADER : 0) |
	       (declaration->kind == DECLARED_STATIC ? NAME_STATIC : 0) |
	       (declaration->kind == DECLARED_EXTERNAL ? NAME_EXTERNAL : 0);
}

void outline_read(struct outline *outline, const char *source_name, bool is_cxx)
{
	struct reader reader = { .outline = outline, .at = text_string(&outline->text) };
	autotext quoted_name = { 0 };
	bool starts_line = true;

	text_add_quoted(&quoted_name, source_name);
	reader.source_name = quoted_name.data;
	outline->names = HASH_TABLE(uint64_t, struct name);
	for (struct token token; (token = token_next(&reader.at)).kind != TOKEN_END;) {
		if (starts_line && token_is(token, "#")) {
			read_directive(&reader, token.start);
			continue;
		}
		starts_line = token.kind == TOKEN_NEWLINE;
		if (!starts_line)
			read_token(&reader, token);
	}
	mark_attributes(outline);
	declarations_find(outline->tokens, outline->token_count, is_cxx, &outline->declarations);
	for (size_t i = 0; i < outline->declarations.count; i++) {
		struct declaration *item = &outline->declarations.items[i];

		/* A constant of C++ is its source's own only if it was never declared extern. */
		if (is_cxx && item->kind == DECLARED_STATIC && item->is_constant &&
		    !item->is_function && (outline_flags(outline, item->name) & NAME_EXTERNAL))
			item->kind = DECLARED_EXTERNAL;
		mark(outline, item->name, flags_of(item));
	}
}

void outline_free(struct outline *outline)
{
	text_free(&outline->text);
	free(outline->tokens);
	free(outline->declarations.items);
	free(outline->macros);
	hash_table_free(&outline->names);
}
