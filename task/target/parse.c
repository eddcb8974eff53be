#include "task/target/parse.h"

#include <ctype.h>

#include "task/target/canonical.h"
#include "task/target/tags.h"

/* Cuts the next word out of *@rest, undoing its quotes in place. NULL at the end. */
static int next_word(char **rest, char **word, struct error *err)
{
	char *in = *rest + strspn(*rest, " \t\r\n"), *out = in;
	char quote = '\0';

	*word = *in ? in : NULL;
	for (; *in && (quote || !isspace((unsigned char)*in)); in++) {
		if (*in == '\\' && in[1] && strchr("'\"\\ ", in[1]))
			*out++ = *++in;
		else if (*in == quote)
			quote = '\0';
		else if (!quote && (*in == '\'' || *in == '"'))
			quote = *in;
		else
			*out++ = *in;
	}
	*rest = *in ? in + 1 : in;
	*out = '\0';
	return quote ? fail_input(err, "a quote is not closed") : 0;
}

/* A tag is only read in place of a kind, and `autotune target` derives "package". */
static bool is_ignored(const char *option)
{
	return streq(option, "tag") || streq(option, "package");
}

/* Whether the next word belongs to @option. In "--mattr -avx512f", it turns a feature off. */
static bool is_value(const char *option, const char *rest)
{
	rest += strspn(rest, " \t\r\n");
	if (*rest != '-')
		return *rest != '\0';
	return streq(option, "mattr") && rest[1] != '-' && rest[strcspn(rest, "= \t\r\n")] != '=';
}

/* "-name=value", "--name value", or a bare "-flag". */
static int parse_option(struct target *target, char *word, char **rest, struct error *err)
{
	char *name = word + strspn(word, "-"), *value = strchr(name, '=');

	if (name == word || !*name || name == value)
		return fail_input(err, "'%s' is no option; write -name=value", word);
	if (value)
		*value++ = '\0';
	else if (is_value(name, *rest) && next_word(rest, &value, err) < 0)
		return failure(err);
	if (value && !*value && !streq(name, "keys"))
		return fail_input(err, "the option '%s' has no value", name);
	if (is_ignored(name))
		return 0;
	return target_set_option(target, name, value ? value : "1", err);
}

static int parse_words(struct target *target, const char *text, struct error *err);

/* Adds the options of @meaning, where the target does not already say otherwise. */
static int add_meaning(struct target *target, const char *meaning, struct error *err)
{
	autotarget *meant = calloc(1, sizeof(*meant));

	if (!meant)
		return fail_memory(err);
	if (parse_words(meant, meaning, err) < 0)
		return failure(err);
	target->kind = meant->kind;
	for (size_t i = 0; i < meant->attribute_count; i++) {
		const struct attribute *option = &meant->attributes[i];

		if (!target_attribute(target, option->name) &&
		    target_set_option(target, option->name, option->value, err) < 0)
			return failure(err);
	}
	return 0;
}

static int expand_tag(struct target *target, const char *tag, struct error *err)
{
	const char *meaning;
	size_t row = 0;

	while ((meaning = tag_next_meaning(tag, &row)))
		if (add_meaning(target, meaning, err) < 0)
			return failure(err);
	return target->kind ? 0 : fail_input(err, "unknown tag '%s'", tag);
}

static int set_kind_or_tag(struct target *target, const char *word, struct error *err)
{
	return strchr(word, '/') ? expand_tag(target, word, err)
				 : target_set_kind(target, word, err);
}

static int parse_words(struct target *target, const char *text, struct error *err)
{
	char *rest = arena_strdup(&target->arena, text), *first, *word;

	if (!rest)
		return fail_memory(err);
	if (next_word(&rest, &first, err) < 0)
		return failure(err);
	if (!first)
		return fail_input(err, "it is empty");
	if (!strchr(first, '/') && target_set_kind(target, first, err) < 0)
		return failure(err);
	for (;;) {
		if (next_word(&rest, &word, err) < 0)
			return failure(err);
		if (!word)
			return target->kind ? 0 : expand_tag(target, first, err);
		if (parse_option(target, word, &rest, err) < 0)
			return failure(err);
	}
}

static void add_json_option(struct text *text, json_t *json)
{
	struct value value;
	json_t *item;
	size_t i;

	if (value_from_json(json, &value)) {
		text_add_value(text, value);
	} else if (json_is_array(json)) {
		json_array_foreach(json, i, item) {
			text_add(text, i > 0 ? "," : "");
			add_json_option(text, item);
		}
	} else {
		text_add_json(text, json, JSON_COMPACT | JSON_SORT_KEYS);
	}
}

static int parse_object(struct target *target, json_t *object, struct error *err)
{
	const char *kind = json_get_string(object, "kind"), *tag = json_get_string(object, "tag");
	const char *name;
	json_t *json;

	json_object_foreach(object, name, json) {
		autotext value = { 0 };

		if (json_is_null(json) || streq(name, "kind") || is_ignored(name))
			continue;
		add_json_option(&value, json);
		if (text_check(&value, err) < 0)
			return failure(err);
		if ((value.length > 0 || streq(name, "keys")) &&
		    target_set_option(target, name, text_string(&value), err) < 0)
			return failure(err);
	}
	return *kind || *tag ? set_kind_or_tag(target, *kind ? kind : tag, err) : 0;
}

int target_from_json(json_t *json, struct target **out, struct error *err)
{
	autotarget *target = NULL;

	if (json_is_string(json))
		return target_parse(json_string_value(json), out, err);
	if (!json_is_object(json))
		return fail_input(err, "a target is a string or an object");
	target = calloc(1, sizeof(*target));
	if (!target)
		return fail_memory(err);
	if (parse_object(target, json, err) < 0 || target_finish(target, err) < 0)
		return fail_at(err, "target");
	*out = STEAL(target);
	return 0;
}

int target_parse(const char *text, struct target **out, struct error *err)
{
	autotarget *target = NULL;
	autojson *json = NULL;

	if (strlen(text) > TARGET_MAX_BYTES)
		return fail_input(err, "a target is at most %d bytes long", TARGET_MAX_BYTES);
	if (text[strspn(text, " \t\r\n")] == '{') {
		if (json_parse(text, strlen(text), &json, err) < 0)
			return fail_at(err, "target");
		return target_from_json(json, out, err);
	}
	target = calloc(1, sizeof(*target));
	if (!target)
		return fail_memory(err);
	if (parse_words(target, text, err) < 0 || target_finish(target, err) < 0)
		return fail_at(err, "target '%.300s'", text);
	*out = STEAL(target);
	return 0;
}
