#include "task/target/canonical.h"

#include <strings.h>

#include "task/target/cpu.h"
#include "task/target/facts.h"

static const struct kind {
	const char *name;
	const char *default_keys;
} kinds[] = {
	{ "llvm", "cpu" },	    { "c", "cpu" },
	{ "cuda", "cuda,gpu" },	    { "nvptx", "cuda,gpu" },
	{ "rocm", "rocm,gpu" },	    { "opencl", "opencl,gpu" },
	{ "metal", "metal,gpu" },   { "vulkan", "vulkan,gpu" },
	{ "webgpu", "webgpu,gpu" }, { "hexagon", "hexagon,cpu" },
	{ "ext_dev", "" },
};

static const struct kind *find_kind(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (strcasecmp(kinds[i].name, name) == 0)
			return &kinds[i];
	return NULL;
}

int target_set_kind(struct target *target, const char *name, struct error *err)
{
	const struct kind *kind = find_kind(name);
	autotext known = { 0 };

	if (kind) {
		target->kind = kind->name;
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		text_add_item(&known, kinds[i].name);
	return fail_input(err, "unknown kind '%s'; the kinds are %s", name, text_string(&known));
}

int target_set_option(struct target *target, const char *name, const char *value, struct error *err)
{
	struct attribute *all = target->attributes;
	size_t at = target->attribute_count;
	struct attribute added;

	/* What old logs call the triple. */
	if (streq(name, "target"))
		name = "mtriple";
	if (!is_plain_word(name) || name[0] == '-' || streq(name, "kind"))
		return fail_input(err, "'%s' cannot be the name of an option", name);
	if (has_control_character(value) || !is_utf8(value))
		return fail_input(err, "the option '%s' is not one line of UTF-8 text", name);
	if (target_attribute(target, name))
		return fail_input(err, "the option '%s' is given twice", name);
	if (at == TARGET_MAX_ATTRIBUTES)
		return fail_input(err, "more than %d options", TARGET_MAX_ATTRIBUTES);
	added.name = arena_strdup(&target->arena, name);
	added.value = arena_strdup(&target->arena, value);
	if (!added.name || !added.value)
		return fail_memory(err);
	for (; at > 0 && strcmp(all[at - 1].name, name) > 0; at--)
		all[at] = all[at - 1];
	all[at] = added;
	target->attribute_count++;
	return 0;
}

static const char *take_attribute(struct target *target, const char *name)
{
	const char *value = NULL;
	size_t kept = 0;

	for (size_t i = 0; i < target->attribute_count; i++) {
		if (streq(target->attributes[i].name, name))
			value = target->attributes[i].value;
		else
			target->attributes[kept++] = target->attributes[i];
	}
	target->attribute_count = kept;
	return value;
}

static int add_keys(struct target *target, const char *list, struct error *err)
{
	char *rest = arena_strdup(&target->arena, list ? list : "");
	const char *key;

	if (!rest)
		return fail_memory(err);
	while ((key = strsep(&rest, ","))) {
		if (!*key || target_has_key(target, key))
			continue;
		if (target->key_count == TARGET_MAX_KEYS)
			return fail_input(err, "more than %d keys", TARGET_MAX_KEYS);
		target->keys[target->key_count++] = key;
	}
	return 0;
}

static int derive_keys(struct target *target, const struct kind *kind, struct error *err)
{
	const char *given = take_attribute(target, "keys");
	bool arm = target_implies_arm_keys(target, given);

	if (add_keys(target, given, err) < 0 ||
	    add_keys(target, arm ? "arm_cpu,cpu" : NULL, err) < 0 ||
	    add_keys(target, target->device, err) < 0)
		return failure(err);
	return given || arm ? 0 : add_keys(target, kind->default_keys, err);
}

static void add_option(struct text *text, const char *name, const char *value)
{
	text_printf(text, " -%s=", name);
	if (*value && !strpbrk(value, " \t\r\n'\"\\")) {
		text_add(text, value);
		return;
	}
	text_add(text, "'");
	for (; *value; value++)
		text_printf(text, "%s%c", strchr("'\\", *value) ? "\\" : "", *value);
	text_add(text, "'");
}

static int set_text(struct target *target, struct error *err)
{
	autotext text = { 0 };
	autotext keys = { 0 };

	for (size_t i = 0; i < target->key_count; i++)
		text_printf(&keys, "%s%s", i > 0 ? "," : "", target->keys[i]);
	text_add(&text, target->kind);
	if (!streq(target->model, UNKNOWN_MODEL))
		add_option(&text, "model", target->model);
	if (target->device)
		add_option(&text, "device", target->device);
	add_option(&text, "keys", text_string(&keys));
	for (size_t i = 0; i < target->attribute_count; i++)
		add_option(&text, target->attributes[i].name, target->attributes[i].value);
	if (text.length > TARGET_MAX_BYTES)
		return fail_input(err, "it is over %d bytes long when spelled out",
				  TARGET_MAX_BYTES);
	target->text = arena_strdup(&target->arena, text_string(&text));
	return target->text && !text.failed && !keys.failed ? 0 : fail_memory(err);
}

int target_finish(struct target *target, struct error *err)
{
	const struct kind *kind = target->kind ? find_kind(target->kind) : NULL;

	if (!kind)
		return fail_input(err, "it has no kind, such as llvm, opencl or cuda");
	target->device = take_attribute(target, "device");
	if (target->device && !*target->device)
		target->device = NULL;
	target->model = take_attribute(target, "model");
	if (!target->model || !*target->model)
		target->model = UNKNOWN_MODEL;
	if (derive_keys(target, kind, err) < 0 || target_derive_architecture(target, err) < 0 ||
	    target_derive_facts(target, err) < 0)
		return failure(err);
	return set_text(target, err);
}
