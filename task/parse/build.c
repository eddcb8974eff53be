#include "task/parse/build.h"

#include "task/source/escape.h"
#include "task/source/words.h"
#include "task/toolchain/options.h"

static int check_strings(const char *field, const json_t *list, struct error *err)
{
	json_t *item;
	size_t i;

	json_array_foreach(list, i, item)
		if (!json_is_string(item))
			return fail_input(err, "%s[%zu] must be a string", field, i);
	return 0;
}

static int check_headers(json_t *headers, struct error *err)
{
	const char *name;
	json_t *text;

	json_object_foreach(headers, name, text)
		if (!json_is_string(text) || !is_carried_header_name(name))
			return fail_input(err, "headers: '%s' must be a relative path with a text",
					  name);
	return 0;
}

static int find_source(struct task_parser *p, const char *name, struct task_source *source)
{
	const char *text = json_string_value(json_object_get(p->files, name));

	/* Comparing texts' addresses tells whether two sources are one file. */
	if (source != &p->task->source && streq(name, p->task->source.name)) {
		*source = p->task->source;
		return 0;
	}
	*source = (struct task_source){ .name = name,
					.language = language_of_file(name),
					.headers = json_object_get(p->headers, name),
					.is_missing = !text };
	if (!text && !p->task->cannot_run)
		return fail_input(p->err,
				  "\"files\" lacks the text of '%s'; the daemon opens no path "
				  "that a client names",
				  name);
	source->text = text ? source_unescape(&p->task->arena, text)
			    : "#error \"the kernel's source file was not found\"\n";
	return source->text ? check_headers(source->headers, p->err) : fail_memory(p->err);
}

/* "reference", "init" or "verify". */
static int parse_host_function(struct task_parser *p, const char *field, json_t *json,
			       struct task_source *source, const char **entry)
{
	const char *name = p->task->source.name;
	const struct field fields[] = {
		{ "source", FIELD_STRING, &name, OPTIONAL },
		{ "entry", FIELD_STRING, entry, REQUIRED },
	};

	if (!json)
		return 0;
	if (json_read_fields(json, fields, ARRAY_SIZE(fields), p->err) < 0 ||
	    find_source(p, name, source) < 0)
		return fail_at(p->err, "%s", field);
	if (!(source->language->has_cxx_names ? is_cxx_name(*entry) : is_identifier(*entry)))
		return fail_input(p->err, "%s: '%s' is not a function's name", field, *entry);
	return 0;
}

static bool is_listed(const struct task *task, const char *name)
{
	for (size_t i = 0; i < task->source_count; i++)
		if (streq(task->sources[i].name, name))
			return true;
	return streq(task->source.name, name);
}

static int parse_sources(struct task_parser *p, json_t *names)
{
	struct task *task = p->task;
	json_t *name;
	size_t i;

	if (json_array_size(names) > TASK_MAX_SOURCES)
		return fail_input(p->err, "sources: more than %d", TASK_MAX_SOURCES);
	if (check_strings("sources", names, p->err) < 0)
		return failure(p->err);
	task->sources = arena_alloc(&task->arena, json_array_size(names), sizeof(*task->sources));
	if (!task->sources)
		return fail_memory(p->err);
	json_array_foreach(names, i, name) {
		const char *file = json_string_value(name);

		/* Lists from build files name headers too, and may name the kernel's file. */
		if (is_listed(task, file) || pattern_matches("*.@(h|hh|hpp|hxx|inc)", file))
			continue;
		if (find_source(p, file, &task->sources[task->source_count++]) < 0)
			return fail_at(p->err, "sources[%zu]", i);
	}
	return 0;
}

static int parse_libraries(struct task_parser *p, const struct build_fields *fields)
{
	struct task *task = p->task;
	json_t *library;
	size_t i;

	json_array_foreach(task->libraries, i, library)
		if (!pattern_matches("@(/*|[!-]*([!/ ]))", json_string_value(library)))
			return fail_input(
				p->err,
				"libraries[%zu] must be a name, such as \"z\" for -lz, or "
				"the path of a library",
				i);
	if (json_array_size(fields->packages) > 0 && !fields->package_flags)
		return fail_input(p->err,
				  "\"pkg_config\" needs \"pkg_config_flags\", which `autotune` "
				  "adds; the daemon does not run pkg-config");
	task->package_compile_flags = json_object_get(fields->package_flags, "cflags");
	task->package_link_flags = json_object_get(fields->package_flags, "libs");
	return check_strings("cflags", task->package_compile_flags, p->err) < 0
		       ? failure(p->err)
		       : check_strings("libs", task->package_link_flags, p->err);
}

static int check_only_on_host(const struct task *task, struct error *err)
{
	static const char *const fields[] = { "sources", "libraries", "pkg_config", "compiler" };

	for (size_t i = 0; i < ARRAY_SIZE(fields) && !task->kind->is_host; i++)
		if (json_get_present(task->definition, fields[i]))
			return fail_input(err, "\"%s\" is only for the CPU", fields[i]);
	if (task->compiler && !task->compiler[strspn(task->compiler, " \t")])
		return fail_input(err, "\"compiler\" is empty");
	return 0;
}

int task_parse_build(struct task_parser *p, const struct build_fields *fields)
{
	struct task *task = p->task;

	if (check_only_on_host(task, p->err) < 0 ||
	    check_strings("options", task->options, p->err) < 0 ||
	    find_source(p, task->source.name, &task->source) < 0 ||
	    parse_sources(p, fields->sources) < 0 || parse_libraries(p, fields) < 0 ||
	    parse_host_function(p, "reference", fields->reference, &task->reference,
				&task->reference_entry) < 0 ||
	    parse_host_function(p, "init", fields->init, &task->init, &task->init_entry) < 0)
		return failure(p->err);
	return parse_host_function(p, "verify", fields->verify, &task->verify, &task->verify_entry);
}

/* As in "O[i]" or "O = 1", where no value could stand. */
static bool is_variable(const struct word_scanner *scanner)
{
	const char *next = scanner->at + strspn(scanner->at, " \t");

	return *next == '[' || (*next == '=' && next[1] != '=');
}

/* Sets each name in @uses that the source has to true, or for good to false if it is a variable. */
static void note_uses(json_t *uses, const struct task_source *source)
{
	struct word_scanner scanner = { .at = source->text, .language = source->language };

	while (word_next(&scanner)) {
		void *use = NULL;
		char name[TASK_MAX_NAME];

		if (scanner.length < sizeof(name)) {
			*(char *)mempcpy(name, scanner.word, scanner.length) = '\0';
			use = json_object_iter_at(uses, name);
		}
		if (use && !json_is_false(json_object_iter_value(use)))
			json_object_iter_set_new(uses, use, json_boolean(!is_variable(&scanner)));
	}
}

int task_parse_option_params(struct task_parser *p)
{
	struct task *task = p->task;
	autojson *uses = json_object();
	const struct task_source *source;
	json_t *option;
	size_t i;

	json_array_foreach(task->options, i, option)
		for (const char *at = json_string_value(option); (at = strchr(at, '{')); at++) {
			int found = task_param_at(task, at);

			if (found < 0)
				continue;
			task->params[found].is_in_options = true;
			if (json_put(uses, task->params[found].name, json_null(), p->err) < 0)
				return failure(p->err);
		}
	for (i = 0; json_object_size(uses) > 0 && (source = task_source_at(task, i)); i++)
		note_uses(uses, source);
	for (i = 0; i < task->param_count; i++)
		task->params[i].is_macro =
			!task->params[i].is_in_options || json_get_bool(uses, task->params[i].name);
	return 0;
}
