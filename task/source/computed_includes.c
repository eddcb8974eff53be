#include "task/source/computed_includes.h"

#include <dirent.h>
#include <sys/stat.h>

#include "task/source/directives.h"
#include "task/source/words.h"

#define MAX_DIR_DEPTH 8
#define MAX_FOUND 4096
#define DIGITS "0123456789"
/* Stand in a macro's body for values that are not known yet. */
#define ANY_NUMBER "__any_number"
#define ANY_STEM "__any_stem"

void computed_includes_free(struct computed_includes *includes)
{
	json_decref(includes->bodies);
	json_decref(includes->words);
}

static int define(struct computed_includes *includes, const char *name, const char *body,
		  size_t length, struct error *err)
{
	size_t name_length = strspn(name, IDENTIFIER_CHARACTERS);

	if (!json_object_getn(includes->bodies, name, name_length) &&
	    json_object_setn_new(includes->bodies, name, name_length, json_array()) < 0)
		return fail_memory(err);
	return json_push(json_object_getn(includes->bodies, name, name_length),
			 json_stringn_nocheck(body, length), err);
}

static int define_values(struct computed_includes *includes, const char *name, const json_t *values,
			 struct error *err)
{
	autotext body = { 0 };

	text_add_json(&body, values, JSON_ENCODE_ANY);
	/* An expression may give any number, and booleans become numbers. */
	if (!json_is_array(values) || strstr(text_string(&body), "true") ||
	    strstr(text_string(&body), "false"))
		text_add(&body, " " ANY_NUMBER);
	return text_check(&body, err) < 0 ? failure(err)
					  : define(includes, name, body.data, body.length, err);
}

static int define_dimension(struct computed_includes *includes, const char *name,
			    const json_t *preset, struct error *err)
{
	const char *body = json_is_string(preset) ? ANY_STEM : ANY_NUMBER;
	autofree char *macro = format_string("SHAPE_%s", name);

	for (char *at = macro; at && *at; at++)
		*at = (char)(*at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
	return macro ? define(includes, macro, body, strlen(body), err) : fail_memory(err);
}

/* One string may hold several options, and a parameter's values may be options too. */
static int define_options(struct computed_includes *includes, const json_t *options,
			  struct error *err)
{
	autotext all = { 0 };

	text_add_json(&all, options, JSON_ENCODE_ANY);
	for (const char *at = text_string(&all); (at = strchr(at, '=')); at++) {
		const char *name = at, *end = strstr(at, "\", \"");

		while (name > all.data && strchr(IDENTIFIER_CHARACTERS "(),", name[-1]))
			name--;
		name += name > all.data && after_prefix(name - 1, "-D");
		if (define(includes, name, at, end ? (size_t)(end - at) : strlen(at), err) < 0)
			return failure(err);
	}
	return text_check(&all, err);
}

int computed_includes_init(struct computed_includes *includes, json_t *definition,
			   struct error *err)
{
	const char *name;
	json_t *json;

	*includes = (struct computed_includes){ .bodies = json_object(), .words = json_object() };
	json_object_foreach(json_object_get(definition, "params"), name, json)
		if (define_values(includes, name, json, err) < 0 ||
		    define_options(includes, json, err) < 0)
			return failure(err);
	json_object_foreach(json_object_get(definition, "shape"), name, json)
		if (define_dimension(includes, name, json, err) < 0)
			return failure(err);
	json = json_object_get(definition, "options");
	return json ? define_options(includes, json, err) : 0;
}

static int add_words(struct computed_includes *includes, const char *text, struct error *err)
{
	/* In this language, a "//" in a path starts no comment. */
	const struct language *without_comments = &languages[LANGUAGE_FORTRAN];

	includes->pastes |= strstr(text, "##") || strstr(text, "/**/") || strchr(text, '{');
	includes->has_any_stem |= strstr(text, ANY_STEM) != NULL;
	/* Such as __CUDA_ARCH__ and CL_VERSION_1_2. */
	includes->has_any_number |= strstr(text, "__") || strstr(text, "CL_");
	includes->may_be_absolute |= pattern_matches("?(*[\"<( \t=,])/*", text);
	for (const char *at = text; (at = strstr(at, "../"));) {
		size_t climbs = 0;

		for (; after_prefix(at, "../"); at += strlen("../"))
			climbs++;
		includes->climbs = MAX(includes->climbs, climbs);
	}
	return words_collect(includes->words, text, without_comments, err);
}

/* With the lines that continue it. */
static size_t directive_length(const char *at)
{
	const char *end = strchrnul(at, '\n');

	while (*end && end > at && (end[-1] == '\\' || (end[-1] == '\r' && end[-2] == '\\')))
		end = strchrnul(end + 1, '\n');
	return (size_t)(end - at);
}

int computed_includes_read(struct computed_includes *includes, const char *text, struct error *err)
{
	bool has_one = false;

	for (const char *line = text; *line; line += *line == '\n') {
		const char *name = directive_rest(line, "define"), *rest = include_operand(line);
		autofree char *operand = NULL;

		if (name) {
			const char *body = name + strspn(name, IDENTIFIER_CHARACTERS);

			if (define(includes, name, body, directive_length(body), err) < 0)
				return failure(err);
		} else if (rest && *rest != '"' && *rest != '<') {
			has_one = true;
			operand = strndup(rest, directive_length(rest));
			if (!operand || add_words(includes, operand, err) < 0)
				return fail_memory(err);
		}
		line = strchrnul(line, '\n');
	}
	return has_one;
}

/* Whether the first @length bytes of @name are some of the words, one after another. */
static bool can_spell(const struct computed_includes *includes, const char *name, size_t length)
{
	bool reaches[NAME_MAX + 1] = { true };

	for (size_t from = 0; from < length && length <= NAME_MAX; from++)
		for (size_t to = from + 1; to <= length && reaches[from]; to++)
			reaches[to] |= json_object_getn(includes->words, name + from, to - from) ||
				       (includes->has_any_number &&
					strspn(name + from, DIGITS) >= to - from);
	return length <= NAME_MAX && reaches[length];
}

/* Adds the words of each macro that the words so far lead to. */
static int follow_macros(struct computed_includes *includes, struct error *err)
{
	for (bool has_grown = true; has_grown;) {
		const char *name;
		json_t *bodies, *body;
		void *next;
		size_t i;

		has_grown = false;
		json_object_foreach_safe(includes->bodies, next, name, bodies) {
			if (!json_object_get(includes->words, name) &&
			    !(includes->pastes && can_spell(includes, name, strlen(name))))
				continue;
			json_array_foreach(bodies, i, body)
				if (add_words(includes, json_string_value(body), err) < 0)
					return failure(err);
			json_object_del(includes->bodies, name);
			has_grown = true;
		}
	}
	return 0;
}

static bool can_spell_entry(const struct computed_includes *includes, const char *name)
{
	const char *at = includes->has_any_stem && strchr(name, '.') ? strrchr(name, '.') : name;

	for (size_t length; *(at += strcspn(at, IDENTIFIER_CHARACTERS)); at += length) {
		length = strspn(at, IDENTIFIER_CHARACTERS);
		if (!can_spell(includes, at, length))
			return false;
	}
	return strpbrk(name, IDENTIFIER_CHARACTERS) && is_utf8(name);
}

/* @prefix is empty or ends in a slash. */
static int search(const struct computed_includes *includes, const char *root, const char *prefix,
		  unsigned depth, json_t *found, struct error *err)
{
	autofree char *dir = format_string("%s/%s", root, prefix);
	struct dirent **entries = NULL;
	int count = dir ? scandir(dir, &entries, NULL, NULL) : 0,
	    status = dir ? 0 : fail_memory(err);

	for (int i = 0; i < count; i++) {
		autofree struct dirent *entry = entries[i];
		autofree char *name = NULL;
		autofree char *path = NULL;
		struct stat file;

		if (status < 0 || !can_spell_entry(includes, entry->d_name))
			continue;
		path = format_string("%s%s", dir, entry->d_name);
		if (!path || stat(path, &file) < 0)
			continue;
		name = format_string("%s%s%s", prefix, entry->d_name,
				     S_ISDIR(file.st_mode) ? "/" : "");
		if (!name)
			status = fail_memory(err);
		else if (S_ISDIR(file.st_mode) && depth < MAX_DIR_DEPTH)
			status = search(includes, root, name, depth + 1, found, err);
		else if (S_ISREG(file.st_mode) && !json_object_get(found, name))
			status = json_put(found, name, json_string_nocheck(path), err);
		if (status == 0 && json_object_size(found) > MAX_FOUND)
			status = fail_input(err,
					    "an #include through a macro may name over %d files",
					    MAX_FOUND);
	}
	free(entries);
	return status;
}

int computed_includes_find(struct computed_includes *includes, const char *dir, json_t *found,
			   struct error *err)
{
	autotext up = { 0 };

	if (follow_macros(includes, err) < 0)
		return failure(err);
	for (size_t climbs = 0; climbs <= MIN(includes->climbs, MAX_DIR_DEPTH); climbs++) {
		if (search(includes, dir, text_string(&up), 0, found, err) < 0)
			return failure(err);
		text_add(&up, "../");
	}
	return text_check(&up, err);
}
