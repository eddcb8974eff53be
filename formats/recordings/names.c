#include "formats/recordings/names.h"

#include <ctype.h>

#include "base/memory.h"
#include "store/records/recorded_tasks.h"
#include "task/builtin_path.h"
#include "task/target/parse.h"

#define STAND_IN_NAME "recording"

/* The first whose word is in a device's name decides. */
static const struct maker {
	const char *word, *kind;
} makers[] = {
	{ "nvidia", "cuda" },	{ "geforce", "cuda" }, { "tesla", "cuda" },    { "quadro", "cuda" },
	{ "titan", "cuda" },	{ "radeon", "rocm" },  { "instinct", "rocm" }, { "gfx", "rocm" },
	{ "ryzen", "ext_dev" }, { "epyc", "ext_dev" }, { "amd", "rocm" },
};

static void add_stem(struct text *text, const char *file)
{
	static const char *const endings[] = { ".gz", ".json", ".t4" };
	const char *name = file && !streq(file, "-") ? basename(file) : "";
	size_t length = strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		size_t tail = strlen(endings[i]);

		if (length > tail && strncasecmp(name + length - tail, endings[i], tail) == 0)
			length -= tail;
	}
	text_add_bytes(text, name, length);
}

/* Adds the runs of letters, digits and @others in @string, joined by @joint. */
static void add_words(struct text *text, const char *string, const char *others, const char *joint)
{
	bool in_gap = false;

	for (; *string && text->length < TASK_MAX_NAME - sizeof(RECORDED_SUFFIX); string++) {
		bool fits = isalnum((unsigned char)*string) || strchr(others, *string);

		if (fits)
			text_printf(text, "%s%c", in_gap && text->length > 0 ? joint : "", *string);
		in_gap = !fits;
	}
}

/* A template's name, such as scale<float>, becomes scale_float. */
static void add_name(struct text *name, const struct text *wanted)
{
	const char *string = text_string(wanted);

	add_words(name, string + strspn(string, " .-"), "_.+-", "_");
}

void recording_choose_name(const struct recording_facts *facts, const struct recording_hints *hints,
			   struct text *name)
{
	autotext stem = { 0 };

	add_stem(&stem, hints->file);
	if (hints->name)
		text_add(name, hints->name);
	else
		add_name(name, facts->kernel.length > 0 ? &facts->kernel : &stem);
	if (!hints->name && name->length == 0)
		text_add(name, STAND_IN_NAME);
	if (is_built_in_name(text_string(name)))
		text_add(name, RECORDED_SUFFIX);
}

static const char *kind_of(const char *model)
{
	for (size_t i = 0; i < ARRAY_SIZE(makers); i++)
		if (strstr(model, makers[i].word))
			return makers[i].kind;
	return "ext_dev";
}

static void add_guessed_target(struct text *target, const struct recording_facts *facts,
			       const char *file)
{
	autotext device = { 0 };
	autotext stem = { 0 };
	autotext model = { 0 };

	text_printf(&device, "%.*s", TASK_MAX_NAME, text_string(&facts->device));
	text_add_model(&model, text_string(&device));
	text_add(target, facts->api ? facts->api : kind_of(text_string(&model)));
	if (streq(text_string(&model), UNKNOWN_MODEL))
		model.data[model.length = 0] = '\0';
	add_stem(&stem, file);
	if (model.length == 0)
		text_add_model(&model, text_string(&stem));
	if (model.length > 0)
		text_printf(target, " -model=%s", model.data);
	text_add(target, facts->is_cpu ? " -keys=opencl,cpu" : "");
}

int recording_choose_target(const struct recording_facts *facts,
			    const struct recording_hints *hints, char **out, struct error *err)
{
	autotarget *target = NULL;
	autotext text = { 0 };

	if (hints->target || facts->target.length > 0)
		text_add(&text, hints->target ? hints->target : facts->target.data);
	else
		add_guessed_target(&text, facts, hints->file);
	if (target_parse(text_string(&text), &target, err) < 0)
		return failure(err);
	*out = xstrdup(target->text);
	return 0;
}
