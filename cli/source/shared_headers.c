#include "cli/source/shared_headers.h"

static void find_in_unit(struct c_unit *unit, struct hash_table *said)
{
	const struct declarations *all = &unit->outline.declarations;

	unit->repeated_headers = json_object();
	for (size_t i = 0; i < all->count; i++) {
		const struct declaration *statement = &all->items[i];
		struct token file;
		uint64_t hash;

		if (statement->name.length > 0 || statement->origin != ORIGIN_HEADER)
			continue;
		file = unit->outline.tokens[statement->first].file;
		hash = statement_hash(&unit->outline, statement, NULL);
		if (!json_is_false(
			    json_object_getn(unit->repeated_headers, file.start, file.length)))
			json_object_setn_new_nocheck(unit->repeated_headers, file.start,
						     file.length,
						     json_boolean(hash_table_find(said, &hash)));
	}
}

void find_repeated_headers(struct c_unit *units, size_t count)
{
	CLEANUP(hash_table_free) struct hash_table said = HASH_TABLE(uint64_t, uint64_t);

	for (struct c_unit *unit = units; unit < units + count && unit->is_cxx; unit++) {
		const struct declarations *all = &unit->outline.declarations;

		find_in_unit(unit, &said);
		for (size_t i = 0; i < all->count; i++)
			if (all->items[i].origin == ORIGIN_HEADER)
				hash_table_add(&said,
					       &(uint64_t){ statement_hash(&unit->outline,
									   &all->items[i], NULL) });
	}
}

/* The file that @line names, if it is a marker. Otherwise of length 0. */
static struct token marked_file(const char *line)
{
	const char *at = after_prefix(line, "#line ");

	if (!at)
		return (struct token){ .start = "" };
	token_next(&at);
	return token_next(&at);
}

void text_add_unrepeated(struct text *text, const struct c_unit *unit, const char *code)
{
	uint64_t includer = 0;
	bool is_skipping = false;

	for (size_t length; *code; code += length) {
		struct token file = marked_file(code);

		length = strcspn(code, "\n");
		length += code[length] == '\n';
		if (file.length == 0) {
			text_add_bytes(text, code, is_skipping ? 0 : length);
		} else if (is_skipping) {
			is_skipping = token_key(file) != includer;
		} else {
			is_skipping = json_is_true(
				json_object_getn(unit->repeated_headers, file.start, file.length));
			includer = is_skipping ? includer : token_key(file);
		}
	}
}
