#include "measure/runner/build_inputs.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/paths.h"
#include "base/process.h"
#include "measure/compile/copies.h"
#include "task/source/computed_includes.h"
#include "task/source/include.h"
#include "task/source/standard_files.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/dependencies.h"
#include "task/toolchain/options.h"

#define MAX_READ_BYTES ((size_t)16 << 20)
#define MAX_INCLUDE_DEPTH 200
/* Options that name a file to read: another source, a response file, a profile and so on. */
#define INPUT_OPTIONS                                                                              \
	"?(\\@|-include|-imacros|--pre-include=|-fprofile-use=|-fauto-profile=|-fplugin=|-specs=)" \
	"/*"

struct inputs {
	const struct dependencies *dependencies;
	json_t *environment;
	json_t *paths; /* an object, from each path to its kind */
	const char *scratch;
	bool is_on_host;
	bool links_shared_library;
	const char *source;	/* the name of the file that a build in one step compiles */
	bool has_listed_source; /* or else its list is missing, or that of another file in the
				   options */
	struct computed_includes *computed;
	json_t *computing_dirs; /* a set, of those with a file that includes through a macro */
	struct error *err;
};

/* The last part stays, since a link such as libz.so may come to lead elsewhere. */
static char *without_dots(const char *path)
{
	autofree char *dir = strstr(path, "/../") ? path_beside(path, ".") : NULL;
	autofree char *real = dir ? realpath(dir, NULL) : NULL;

	return real ? format_string("%s/%s", real, basename(path)) : xstrdup(path);
}

/* 1 if the file is new, and neither the job's own nor the toolchain's. */
static int note(struct inputs *inputs, enum dependency_kind kind, const char *given)
{
	const char *copies = inputs->dependencies->copies;
	autofree char *found = without_dots(given);
	const char *path = copies && after_prefix(found, copies) ? found + strlen(copies) : found;
	autofree char *located = NULL;
	struct stat status;

	if (*path != '/' || after_prefix(path, inputs->scratch) || is_standard_file(path))
		return 0;
	located = dependencies_locate(inputs->dependencies, path);
	if (stat(located, &status) < 0 || !S_ISREG(status.st_mode))
		return 0;
	if (!is_utf8(path))
		return fail_input(inputs->err, "%s: the path of a header or library must be UTF-8",
				  path);
	inputs->links_shared_library |= kind == DEPENDENCY_LINKED && strstr(basename(path), ".so");
	/* Where a library is both, the loader's choice is the one that runs. */
	if (json_object_get(inputs->paths, path) && kind != DEPENDENCY_LOADED)
		return 0;
	json_object_set_new(inputs->paths, path, json_integer(kind));
	return 1;
}

/* Reads one prerequisite of a make rule. GNU ld escapes no spaces, and puts one on each line. */
static void read_prerequisite(const char **at, bool is_whole_line, struct text *path)
{
	while (**at == ' ' || after_prefix(*at, "\\\n"))
		*at += **at == ' ' ? 1 : 2;
	for (; **at && **at != '\n' && !after_prefix(*at, is_whole_line ? " \\\n" : " "); ++*at) {
		if (after_prefix(*at, "\\ ") || after_prefix(*at, "\\#") || after_prefix(*at, "$$"))
			++*at;
		text_add_bytes(path, *at, 1);
	}
}

/* Notes the files in a compiler's list of rules, and removes it. */
static int note_listed(struct inputs *inputs, enum dependency_kind kind, const char *build,
		       const char *ending)
{
	autofree char *list = format_string("%s%s", build, ending);
	autotext rules = { 0 };
	struct error unlisted;

	if (file_read(list, MAX_READ_BYTES, &rules, &unlisted) < 0)
		return 0;
	unlink(list);
	for (const char *at = text_string(&rules); (at = strchr(at, ':'));)
		for (at++; *at && *at != '\n';) {
			autotext path = { 0 };

			read_prerequisite(&at, kind == DEPENDENCY_LINKED, &path);
			inputs->has_listed_source |=
				streq(basename(text_string(&path)), inputs->source);
			if (note(inputs, kind, text_string(&path)) < 0)
				return failure(inputs->err);
		}
	return 0;
}

/* The loader may choose other files than the linker did, and also takes those that they need. */
static int note_loaded(struct inputs *inputs, const char *build)
{
	autotext listing = { 0 };
	int wait_status;

	if (process_capture((const char *[]){ "ldd", build, NULL }, &listing, &wait_status,
			    inputs->err) < 0)
		return failure(inputs->err);
	for (char *rest = listing.data, *line; (line = strsep(&rest, "\n"));) {
		char *arrow = strstr(line, " => /"), *address = strstr(line, " (0x");

		if (!arrow || !address)
			continue;
		*address = '\0';
		if (note(inputs, DEPENDENCY_LOADED, arrow + strlen(" => ")) < 0)
			return failure(inputs->err);
	}
	return 0;
}

static char *find_header(const struct inputs *inputs, const char *includer,
			 const struct include *include)
{
	autofree char *path = path_beside(include->is_quoted ? includer : "", include->name);

	if (*path == '/' && access(path, F_OK) == 0)
		return STEAL(path);
	free(path);
	path = dependencies_find(inputs->dependencies, inputs->environment, DEPENDENCY_HEADER,
				 include->name);
	if (!path && inputs->is_on_host)
		path = dependencies_find_in_system(DEPENDENCY_HEADER, include->name);
	return STEAL(path);
}

static int scan_file(struct inputs *inputs, const char *path, unsigned depth);

/* For a compiler that does not say what it read: every header that the text names, used or not. */
static int scan_text(struct inputs *inputs, const char *path, const char *text, unsigned depth)
{
	autofree char *beside = path_beside(path, ".");
	autofree char *dir = *path ? realpath(beside, NULL) : NULL;
	int computes = computed_includes_read(inputs->computed, text, inputs->err);

	if (computes < 0)
		return computes;
	if (computes)
		json_object_set_new_nocheck(inputs->computing_dirs, dir ? dir : "", json_true());
	for (struct include include; depth < MAX_INCLUDE_DEPTH && include_next(&text, &include);) {
		autofree char *header = *include.name ? find_header(inputs, path, &include) : NULL;

		if (header && scan_file(inputs, header, depth + 1) < 0)
			return failure(inputs->err);
	}
	return 0;
}

static int scan_file(struct inputs *inputs, const char *path, unsigned depth)
{
	int is_new = note(inputs, DEPENDENCY_HEADER, path);
	autofree char *located = dependencies_locate(inputs->dependencies, path);
	autotext text = { 0 };
	struct error unreadable;

	if (is_new <= 0 || file_read(located, MAX_READ_BYTES, &text, &unreadable) < 0)
		return MIN(is_new, 0);
	return scan_text(inputs, located, text_string(&text), depth);
}

static int scan_dir(struct inputs *inputs, const char *dir)
{
	autofree char *located = dependencies_locate(inputs->dependencies, dir);
	autojson *found = json_object();
	const char *name;
	json_t *path;

	if (computed_includes_find(inputs->computed, *dir ? located : dir, found, inputs->err) < 0)
		return failure(inputs->err);
	json_object_foreach(found, name, path)
		if (scan_file(inputs, json_string_value(path), 0) < 0)
			return failure(inputs->err);
	return 0;
}

/* Each header that is found may define more macros, and so lead to more headers. */
static int scan_computed(struct inputs *inputs)
{
	size_t count = SIZE_MAX;

	while (json_object_size(inputs->computing_dirs) > 0 &&
	       count != json_object_size(inputs->paths)) {
		autojson *dirs = json_copy(inputs->computing_dirs);
		autofree char *search_path = dependencies_search_path(
			inputs->dependencies, inputs->environment, DEPENDENCY_HEADER);
		const char *dir;
		json_t *unused;

		count = json_object_size(inputs->paths);
		for (char *rest = search_path; (dir = strsep(&rest, ":"));)
			json_object_set_new_nocheck(dirs, dir, json_true());
		json_object_foreach(dirs, dir, unused)
			if (*dir == '/' && scan_dir(inputs, dir) < 0)
				return failure(inputs->err);
		if ((inputs->computed->may_be_absolute && scan_dir(inputs, "") < 0))
			return failure(inputs->err);
	}
	return 0;
}

static int scan_source(struct inputs *inputs, const struct task_source *source)
{
	const char *name;
	json_t *text;

	json_object_foreach(source->headers, name, text)
		if (scan_text(inputs, "", json_string_value(text), 0) < 0)
			return failure(inputs->err);
	return scan_text(inputs, "", source->text, 0);
}

static int scan_options(struct inputs *inputs, const json_t *options)
{
	json_t *option;
	size_t i;

	json_array_foreach(options, i, option) {
		const char *word = json_string_value(option);

		if (fnmatch(INPUT_OPTIONS, word, FNM_EXTMATCH) == 0 &&
		    scan_file(inputs, strchr(word, '/'), 0) < 0)
			return failure(inputs->err);
	}
	return 0;
}

/* A task's "init" and "verify" are built beside each config. */
static int note_all_listed(struct inputs *inputs, const char *build)
{
	static const char *const endings[] = { "", ".init", ".verify" };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		autofree char *path = format_string("%s%s", build, endings[i]);

		inputs->links_shared_library = false;
		if (note_listed(inputs, DEPENDENCY_HEADER, path, BUILD_HEADER_LIST) < 0 ||
		    note_listed(inputs, DEPENDENCY_LINKED, path, BUILD_LIBRARY_LIST) < 0 ||
		    (inputs->links_shared_library && note_loaded(inputs, path) < 0))
			return failure(inputs->err);
	}
	return 0;
}

#define HEADER_FLAG "@(-I|-include|--include-path|--pre-include)"

/* A device's compiler does not say what it read, so the headers are looked for without a config. */
static int check_search_is_fixed(const struct task *task, struct error *err)
{
	autojson *varying = task_varying_options(task);
	autotext written = { 0 };
	bool varies;

	for (size_t i = 0; i < json_array_size(task->options); i++)
		text_printf(&written, " %s ", json_string_value(json_array_get(task->options, i)));
	varies = pattern_matches("* " HEADER_FLAG "*( )*([! ]){*", text_string(&written));
	for (size_t i = 0; i < json_array_size(varying); i++) {
		const char *word = json_string_value(json_array_get(varying, i));

		varies |= pattern_matches(HEADER_FLAG "*", word) &&
			  !strstr(text_string(&written), word);
	}
	return varies ? fail_input(
				err,
				"options: on a device, where headers are found cannot depend on a "
				"parameter; choose the header with #if")
		      : 0;
}

static int find_inputs(struct inputs inputs, const struct session *session, const char *build)
{
	const struct task *task = session->task;
	const struct task_source *source = session->buffers.for_reference && task->reference.text
						   ? &task->reference
						   : &task->source;
	autofree char *name = format_string("%s.c", basename(build));
	autojson *options = task_options(task, NULL);
	autojson *computing_dirs = json_object();
	autocomputed computed = { 0 };
	bool has_one_step = !inputs.is_on_host ||
			    (source->text == task->source.text && task_is_one_c_file(task));

	inputs.source = name;
	inputs.computed = &computed;
	inputs.computing_dirs = computing_dirs;
	if ((!task->kind->is_host && check_search_is_fixed(task, inputs.err) < 0) ||
	    note_all_listed(&inputs, build) < 0 ||
	    computed_includes_init(&computed, task->definition, inputs.err) < 0 ||
	    (has_one_step && !inputs.has_listed_source && scan_source(&inputs, source) < 0) ||
	    scan_options(&inputs, options) < 0)
		return failure(inputs.err);
	return scan_computed(&inputs);
}

int build_inputs_update(const struct session *session, const struct dependencies_request *request,
			json_t **out, struct error *err)
{
	const char *build = request->build, *changed;
	autodependencies before = { 0 };
	autodependencies list = { 0 };
	autojson *paths = json_object();
	autojson *environment = NULL;
	autofree char *copies = NULL;
	struct inputs inputs = {
		.dependencies = &list,
		.paths = paths,
		.scratch = session->buffers.scratch,
		.is_on_host = session->buffers.handle.backend->is_host,
		.err = err,
	};

	if (dependencies_from_json(request->dependencies, &before, err) < 0 ||
	    dependencies_from_json(request->dependencies, &list, err) < 0 ||
	    copies_unpack(session->task, &copies, err) < 0)
		return failure(err);
	list.copies = copies;
	if (build_environment_read(NULL, &environment, err) < 0 ||
	    dependencies_refresh(&list, environment, READ_CHANGED_FILES, err) < 0)
		return failure(err);
	inputs.environment = environment;
	changed = build ? dependencies_first_change(&before, &list, true) : NULL;
	if (changed)
		return fail(err, ERR_FAILED, "%s changed while the job ran; tune again", changed);
	if (build && (find_inputs(inputs, session, build) < 0 ||
		      dependencies_add(&list, environment, paths, err) < 0))
		return failure(err);
	return json_give(out, dependencies_to_json(&list, DEPENDENCIES_WHOLE), err);
}
