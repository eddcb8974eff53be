#include "measure/runner/build_inputs.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/paths.h"
#include "base/process.h"
#include "task/source/include.h"
#include "task/source/standard_files.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/dependencies.h"

#define MAX_READ_BYTES ((size_t)16 << 20)
#define MAX_INCLUDE_DEPTH 200
/* Options that name a file to read: another source, a response file, a profile and so on. */
#define INPUT_OPTIONS                                                                              \
	"?(\\@|-include|-imacros|--pre-include=|-fprofile-use=|-fauto-profile=|-fplugin=|-specs=)" \
	"/*"

struct inputs {
	json_t *dependencies;
	json_t *environment;
	json_t *paths; /* an object, from each path to its kind */
	const char *scratch;
	bool is_on_host;
	bool links_shared_library;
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
	autofree char *path = without_dots(given);
	struct stat status;

	if (*path != '/' || after_prefix(path, inputs->scratch) || is_standard_file(path) ||
	    stat(path, &status) < 0 || !S_ISREG(status.st_mode))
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

/* Notes the files in a compiler's list, and removes it. 1 if it names the kernel's source. */
static int note_listed(struct inputs *inputs, enum dependency_kind kind, const char *build,
		       const char *ending)
{
	autofree char *list = format_string("%s%s", build, ending);
	autofree char *source = format_string("%s.c", basename(build));
	autotext rule = { 0 };
	bool has_source = false;
	struct error unlisted;
	const char *at;

	if (file_read(list, MAX_READ_BYTES, &rule, &unlisted) < 0)
		return 0;
	unlink(list);
	at = strchrnul(text_string(&rule), ':');
	for (at += *at == ':'; *at && *at != '\n';) {
		autotext path = { 0 };

		read_prerequisite(&at, kind == DEPENDENCY_LINKED, &path);
		has_source |= streq(basename(text_string(&path)), source);
		if (note(inputs, kind, text_string(&path)) < 0)
			return failure(inputs->err);
	}
	return has_source;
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
	autotext text = { 0 };
	struct error unreadable;

	if (is_new <= 0 || file_read(path, MAX_READ_BYTES, &text, &unreadable) < 0)
		return MIN(is_new, 0);
	return scan_text(inputs, path, text_string(&text), depth);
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

static int find_inputs(struct inputs *inputs, const struct session *session, const char *build)
{
	const struct task *task = session->task;
	const struct task_source *source = session->buffers.for_reference && task->reference.text
						   ? &task->reference
						   : &task->source;
	int is_listed = note_listed(inputs, DEPENDENCY_HEADER, build, BUILD_HEADER_LIST);

	if (is_listed < 0 || (!is_listed && scan_text(inputs, "", source->text, 0) < 0) ||
	    note_listed(inputs, DEPENDENCY_LINKED, build, BUILD_LIBRARY_LIST) < 0 ||
	    (inputs->links_shared_library && note_loaded(inputs, build) < 0))
		return failure(inputs->err);
	return scan_options(inputs, task->options);
}

int build_inputs_update(const struct session *session, const struct dependencies_request *request,
			json_t **out, struct error *err)
{
	const json_t *before = request->dependencies;
	const char *build = request->build, *changed;
	autojson *dependencies = json_deep_copy(before);
	autojson *paths = json_object();
	autojson *environment = NULL;
	struct inputs inputs = {
		.dependencies = dependencies,
		.paths = paths,
		.scratch = session->buffers.scratch,
		.is_on_host = session->buffers.handle.backend->is_host,
		.err = err,
	};

	if (build_environment_read(NULL, &environment, err) < 0 ||
	    dependencies_refresh(dependencies, environment, READ_CHANGED_FILES, err) < 0)
		return failure(err);
	inputs.environment = environment;
	changed = build ? dependencies_first_change(before, dependencies, true) : NULL;
	if (changed)
		return fail(err, ERR_FAILED, "%s changed while the job ran; tune again", changed);
	if (build && (find_inputs(&inputs, session, build) < 0 ||
		      dependencies_add(dependencies, environment, paths, err) < 0))
		return failure(err);
	*out = STEAL(dependencies);
	return 0;
}
