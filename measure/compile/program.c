#include "measure/compile/program.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/memory.h"
#include "measure/backends/cpu/compile.h"
#include "measure/compile/cache.h"
#include "measure/compile/object.h"
#include "task/source/modules.h"
#include "task/toolchain/options.h"

#define FOR_LINKER "@(-l*|-L*|-Wl,*|-Xlinker|-z|-u|-fuse-ld=*|-static*|-rdynamic|-s)"
#define TAKES_NEXT_WORD                                                                          \
	"-@([DUILlzuxJB]|Xlinker|Xassembler|Xpreprocessor|Xclang|mllvm|include|imacros|isystem|" \
	"iquote|idirafter|isysroot|target|-param|-sysroot)"
#define EXPORTS "{ global: " CPU_ENTRIES "; local: *; };\n"

struct program_build {
	const struct program_sources *sources;
	const char *path;
	struct object *objects;
	size_t count;
	bool uses[LANGUAGE_COUNT];
	struct text logs, header_lists;
};

static void program_build_free(struct program_build *build)
{
	for (size_t i = 0; i < build->count; i++) {
		json_decref(build->objects[i].options);
		if (*build->objects[i].dir && !object_is_kept(&build->objects[i]))
			directory_remove(build->objects[i].dir);
	}
	free(build->objects);
	text_free(&build->logs);
	text_free(&build->header_lists);
}

static const char *option_at(const json_t *options, size_t index)
{
	return json_string_value(json_array_get(options, index));
}

/* A word that is no option and no option's value is a file for the link. */
static json_t *select_options(const json_t *options, const struct language *language, bool links)
{
	json_t *selected = json_array();

	for (size_t i = 0, count; i < json_array_size(options); i += count) {
		const char *option = option_at(options, i);
		bool is_for_linker = pattern_matches(FOR_LINKER, option) || !strchr("-@", *option);

		count = pattern_matches(TAKES_NEXT_WORD, option) ? 2 : 1;
		for (size_t j = 0; j < count; j++)
			if (language_takes_option(language, option) && (links || !is_for_linker))
				json_array_append(selected, json_array_get(options, i + j));
	}
	return selected;
}

static double count_option_variants(const struct workload *workload)
{
	double variants = 1;

	for (size_t i = 0; i < workload->task->param_count; i++)
		if (workload->task->params[i].is_in_options)
			variants *= (double)workload->values[i].count;
	return variants;
}

static int add_object(struct program_build *build, const struct task_source *source,
		      const char *macros, const json_t *options, const char *callers,
		      struct error *err)
{
	const struct workload *workload = build->sources->workload;
	struct object *object = &build->objects[build->count];
	int status;

	*object = (struct object){
		.workload = workload,
		.source = source,
		.callers = callers,
		.macros = macros,
		.options = select_options(options, source->language, false),
		.option_variants = options && options == build->sources->options
					   ? count_option_variants(workload)
					   : 1,
		.earlier = build->objects,
		.earlier_count = build->count++,
		.owner = build->path,
	};
	build->uses[source->language->id] = true;
	if (options_add_carried_headers(object->options, source, err) < 0)
		return failure(err);
	status = object_make(object, err);
	cache_read(object->dir, OBJECT_HEADER_LIST, &build->header_lists);
	if (status == 0 && (*callers || source->language->has_modules))
		cache_read(object->dir, OBJECT_LOG, &build->logs);
	return status;
}

static int add_main_object(struct program_build *build, struct error *err)
{
	const struct program_sources *sources = build->sources;
	const struct language *language = sources->main->language;
	autotext callers = { 0 };

	if (language->has_c_tokens)
		(language->has_cxx_names ? text_add_cxx_callers
					 : text_add_c_callers)(&callers, &sources->callers);
	return add_object(build, sources->main, sources->main_macros, sources->main_options,
			  text_string(&callers), err);
}

static int add_objects(struct program_build *build, struct error *err)
{
	const struct program_sources *sources = build->sources;
	const struct task *task = sources->workload->task;
	size_t count = 1 + (sources->has_further_sources ? task->source_count : 0);
	autofree const struct task_source **order = xcalloc(count, sizeof(void *));

	build->objects = xcalloc(count + 1, sizeof(*build->objects));
	for (size_t i = 0; i < count; i++)
		order[i] = i == 0 ? sources->main : &task->sources[i - 1];
	sources_sort_by_modules(order, count);
	for (size_t i = 0; i < count; i++)
		if ((order[i] == sources->main ? add_main_object(build, err)
					       : add_object(build, order[i], sources->macros,
							    sources->options, "", err)) < 0)
			return failure(err);
	return 0;
}

/* Its prototype shows an array descriptor as a plain pointer, so only the dump tells. */
static bool takes_descriptor(const char *functions, const char *entry)
{
	autofree char *title = format_string("(%s, funcdef_no=", entry);
	const char *start =
		strstr(functions, title) ? strstr(functions, title) : strcasestr(functions, title);
	const char *body = start ? strstr(start, ")\n{\n") : NULL;
	autofree char *head = body ? xstrndup(start, (size_t)(body - start)) : NULL;

	return head && pattern_matches("*struct @(CFI_cdesc_t|array[0-9][0-9]_)*", head);
}

static int refuse_descriptors(const struct program_build *build, struct error *err)
{
	const struct callers *callers = &build->sources->callers;
	autotext functions = { 0 };

	for (size_t i = 0; i < build->count; i++)
		cache_read(build->objects[i].dir, OBJECT_FUNCTIONS, &functions);
	for (size_t i = 0; i < callers->count; i++)
		if (takes_descriptor(text_string(&functions), callers->calls[i].launch.entry))
			return fail(err, ERR_CANDIDATE,
				    "%s has an argument of assumed shape, such as x(:), or a "
				    "pointer or "
				    "allocatable one; declare its arrays as x(n) or x(*)",
				    callers->calls[i].launch.entry);
	return 0;
}

static int add_fortran_callers(struct program_build *build, struct error *err)
{
	static const struct task_source source = { .name = "callers.c",
						   .text = "",
						   .language = C_LANGUAGE };
	autotext callers = { 0 };

	if (text_add_fortran_callers(&callers, &build->sources->callers, text_string(&build->logs),
				     err) < 0 ||
	    refuse_descriptors(build, err) < 0)
		return failure(err);
	return add_object(build, &source, "", NULL, callers.data, err);
}

/* C++'s compiler knows its own runtime, which is not the same for all, and Fortran's has one name.
 */
static int make_link_command(const struct program_build *build, json_t **out, struct error *err)
{
	const struct language *language =
		&languages[build->uses[LANGUAGE_CXX]	   ? LANGUAGE_CXX
			   : build->uses[LANGUAGE_FORTRAN] ? LANGUAGE_FORTRAN
							   : LANGUAGE_C];
	const struct program_sources *sources = build->sources;
	autojson *options = select_options(sources->has_further_sources ? sources->options
									: sources->main_options,
					   language, true);

	if (command_new(compiler_of(language), out, err) < 0)
		return failure(err);
	command_add_linking(*out);
	command_add(*out, "-Wl,--gc-sections");
	/* A file beside the kernel's, such as the reference, keeps its own functions. */
	if (sources->has_further_sources &&
	    sources->main->text != sources->workload->task->source.text)
		command_add(*out, "-Wl,--allow-multiple-definition");
	for (size_t i = 0; i < build->count; i++)
		command_add(*out, "%s/" OBJECT_FILE, build->objects[i].dir);
	json_array_extend(*out, options);
	if (build->uses[LANGUAGE_FORTRAN] && language->id != LANGUAGE_FORTRAN)
		command_add(*out, "-lgfortran");
	command_add(*out, "-lm");
	return 0;
}

static int run_linker(json_t *command, struct cache_entry *entry, struct error *err)
{
	autotext exports = { 0 };
	autotext log = { 0 };

	text_add(&exports, EXPORTS);
	command_add(command, "-Wl,--version-script=%s/exports", entry->dir);
	command_add(command, "-Wl,--dependency-file=%s/libraries", entry->dir);
	command_add(command, "-o");
	command_add(command, "%s/library", entry->dir);
	if (cache_write(entry, "exports", &exports, err) < 0 || command_run(command, &log, err) < 0)
		return failure(err);
	return cache_mark_done(entry, err);
}

static int write_beside(const char *path, const char *ending, const struct text *content,
			struct error *err)
{
	autofree char *whole = format_string("%s%s", path, ending);

	unlink(whole);
	return file_write(whole, text_string(content), content->length, err);
}

/* A copy, since two configs that the loader took for one file would share their static data. */
static int copy_out(const char *dir, const char *name, const char *path, const char *ending,
		    struct error *err)
{
	autotext content = { 0 };

	cache_read(dir, name, &content);
	return write_beside(path, ending, &content, err);
}

/* Only a library that no parameter reaches is kept: most often, that of "init" or "verify". */
static int link_objects(const struct program_build *build, struct error *err)
{
	autoentry entry = CACHE_ENTRY_INIT;
	autojson *command = NULL;
	autotext key = { 0 };
	bool is_kept = true;
	int status;

	if (make_link_command(build, &command, err) < 0)
		return failure(err);
	for (size_t i = 0; i < build->count; i++)
		is_kept &= build->objects[i].variants == 1;
	text_add(&key, is_kept ? "" : build->path);
	for (size_t i = 0; i < json_array_size(command); i++)
		text_add_line(&key, option_at(command, i));
	if (cache_open(&key, &entry, err) < 0)
		return failure(err);
	status = entry.is_done ? 0 : run_linker(command, &entry, err);
	if (status == 0 &&
	    (copy_out(entry.dir, "library", build->path, "", err) < 0 ||
	     copy_out(entry.dir, "libraries", build->path, BUILD_LIBRARY_LIST, err) < 0))
		status = failure(err);
	if (!is_kept)
		directory_remove(entry.dir);
	return status;
}

int program_build(const struct program_sources *sources, const char *path, struct error *err)
{
	CLEANUP(program_build_free)
	struct program_build build = { .sources = sources, .path = path };
	const struct callers *callers = &sources->callers;
	int status = add_objects(&build, err);
	struct error unlisted;

	/* Also after a failure, which an edit to one of those headers may cure. */
	if (write_beside(path, BUILD_HEADER_LIST, &build.header_lists,
			 status < 0 ? &unlisted : err) < 0 ||
	    status < 0)
		return failure(err);
	if (sources->main->language->has_c_tokens)
		status = cpu_check_signature(callers->calls, callers->count,
					     text_string(&build.logs), err);
	else
		status = add_fortran_callers(&build, err);
	return status < 0 ? status : link_objects(&build, err);
}
