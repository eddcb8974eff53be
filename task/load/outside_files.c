#include "task/load/outside_files.h"

#include <glob.h>
#include <sodium.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/paths.h"
#include "task/source/computed_includes.h"
#include "task/source/include.h"
#include "task/toolchain/dependencies.h"
#include "task/toolchain/options.h"

/* Beyond this the files stay where they are, which is enough for a worker that can read them. */
#define MAX_COPIED_BYTES ((size_t)16 << 20)
#define MAX_DEPTH 200
/* Every worker may read these. */
#define SYSTEM_PATHS "/@(usr|lib*([!/])|opt|nix|gnu|proc|sys|dev)/*"

struct copier {
	struct dependencies list; /* for its search paths */
	struct computed_includes computed;
	json_t *computing_dirs, *copies;
	size_t bytes;
};

static void copier_free(struct copier *copier)
{
	dependencies_free(&copier->list);
	computed_includes_free(&copier->computed);
	json_decref(copier->computing_dirs);
	json_decref(copier->copies);
}

/* True, with its @content, if the file is new. Its directory loses any "..", and its links. */
static bool copy(struct copier *copier, const char *path, struct text *content)
{
	autofree char *dir = path_beside(path, ".");
	autofree char *real = pattern_matches("*/.?(.)/*", path) ? realpath(dir, NULL) : NULL;
	autofree char *key = real ? format_string("%s/%s", real, basename(path)) : xstrdup(path);
	autofree char *encoded = NULL;
	struct error unreadable;
	size_t size;

	if (*key != '/' || pattern_matches(SYSTEM_PATHS, key) ||
	    json_object_get(copier->copies, key) || !is_utf8(key) ||
	    copier->bytes > MAX_COPIED_BYTES ||
	    file_read(key, MAX_COPIED_BYTES, content, &unreadable) < 0)
		return false;
	copier->bytes += content->length;
	size = sodium_base64_encoded_len(content->length, sodium_base64_VARIANT_ORIGINAL);
	encoded = xmalloc(size);
	sodium_bin2base64(encoded, size, (const unsigned char *)text_string(content),
			  content->length, sodium_base64_VARIANT_ORIGINAL);
	json_object_set_new(copier->copies, key, json_string(encoded));
	return true;
}

static void copy_header(struct copier *copier, const char *path, unsigned depth);

static void copy_included(struct copier *copier, const char *path, const char *text, unsigned depth)
{
	autofree char *dir = path_beside(path, "");
	struct error ignored;

	if (computed_includes_read(&copier->computed, text, &ignored) > 0)
		json_object_set_new_nocheck(copier->computing_dirs, *path ? dir : "", json_true());
	for (struct include include; depth < MAX_DEPTH && include_next(&text, &include);) {
		autofree char *beside = path_beside(path, include.name);
		autofree char *found =
			dependencies_find(&copier->list, NULL, DEPENDENCY_HEADER, include.name);

		if (*path && include.is_quoted)
			copy_header(copier, beside, depth + 1);
		if (found)
			copy_header(copier, found, depth + 1);
	}
}

static void copy_header(struct copier *copier, const char *path, unsigned depth)
{
	autotext content = { 0 };

	if (copy(copier, path, &content))
		copy_included(copier, path, text_string(&content), depth);
}

static void copy_computed_from(struct copier *copier, const char *dir)
{
	autojson *found = json_object();
	struct error ignored;
	const char *name;
	json_t *path;

	if (*dir == '/')
		computed_includes_find(&copier->computed, dir, found, &ignored);
	json_object_foreach(found, name, path) {
		autofree char *plain = format_string("%s/./%s", dir, name);

		copy_header(copier, plain, 0);
	}
}

static void copy_computed(struct copier *copier)
{
	for (size_t count = SIZE_MAX; json_object_size(copier->computing_dirs) > 0 &&
				      count != json_object_size(copier->copies);) {
		autofree char *search_path =
			dependencies_search_path(&copier->list, NULL, DEPENDENCY_HEADER);
		autojson *dirs = json_copy(copier->computing_dirs);
		const char *dir;
		json_t *unused;

		count = json_object_size(copier->copies);
		for (char *rest = search_path; (dir = strsep(&rest, ":"));)
			copy_computed_from(copier, dir);
		json_object_foreach(dirs, dir, unused)
			copy_computed_from(copier, dir);
	}
}

/* With the files whose names go on from its own, since the loader seeks libz.so as libz.so.1. */
static void copy_library(struct copier *copier, const char *path)
{
	autofree char *pattern = format_string("%s*", path);
	glob_t found = { 0 };

	glob(pattern_matches("*.so*", path) ? pattern : path, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		autotext content = { 0 };

		copy(copier, found.gl_pathv[i], &content);
	}
	globfree(&found);
}

static void copy_for_option(struct copier *copier, const char *option)
{
	static const char *const endings[] = { "so", "a" };

	if (pattern_matches("/*.@(a|o|so|so.*)", option))
		copy_library(copier, option);
	else if (pattern_matches("?(-include)/*.h*([!/])", option))
		copy_header(copier, strchr(option, '/'), 0);
	for (size_t i = 0; i < ARRAY_SIZE(endings) && after_prefix(option, "-l"); i++) {
		autofree char *name = format_string("lib%s.%s", option + strlen("-l"), endings[i]);
		autofree char *path =
			dependencies_find(&copier->list, NULL, DEPENDENCY_LINKED, name);

		if (path)
			copy_library(copier, path);
	}
}

int task_with_outside_files(const struct task *task, json_t **out, struct error *err)
{
	CLEANUP(copier_free)
	struct copier copier = { .computing_dirs = json_object(), .copies = json_object() };
	autojson *options = task_options(task, NULL);
	const struct task_source *source;
	const char *name;
	json_t *json;
	size_t i;

	if (dependencies_init(&copier.list, task, err) < 0 ||
	    computed_includes_init(&copier.computed, task->definition, err) < 0)
		return failure(err);
	for (i = 0; copier.list.search_path_count > 0 && (source = task_source_at(task, i)); i++) {
		copy_included(&copier, "", source->text, 0);
		json_object_foreach(source->headers, name, json)
			copy_included(&copier, "", json_string_value(json), 0);
	}
	json_array_foreach(options, i, json)
		copy_for_option(&copier, json_string_value(json));
	copy_computed(&copier);
	*out = json_copy(task->definition);
	if (json_object_size(copier.copies) > 0 && copier.bytes <= MAX_COPIED_BYTES)
		json_object_set(*out, "copies", copier.copies);
	return 0;
}
