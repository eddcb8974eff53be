#include "measure/compile/copies.h"

#include <fcntl.h>
#include <sodium.h>

#include "base/directory.h"
#include "base/memory.h"
#include "measure/compile/cache.h"

#define ROOT "root"
#define PATH_OPTIONS "?(-@([IL]|isystem|iquote|idirafter|include|Wl,-rpath[,=]))/*"

/* Landlock hides nothing from access(). */
static bool can_open(const char *path)
{
	autoclose int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0;
}

static bool are_needed(json_t *copies)
{
	const char *path;
	json_t *unused;

	json_object_foreach(copies, path, unused)
		if (!can_open(path))
			return true;
	return false;
}

static int unpack(const struct cache_entry *entry, const char *path, const json_t *base64,
		  struct error *err)
{
	size_t size = json_string_length(base64);
	autotext content = { .data = xmalloc(size + 1) };
	autofree char *name = format_string(ROOT "%s", path);

	if (!json_is_string(base64) || *path != '/' || strstr(path, "/../") ||
	    sodium_base642bin((unsigned char *)content.data, size, json_string_value(base64), size,
			      NULL, &content.length, NULL, sodium_base64_VARIANT_ORIGINAL) < 0)
		return fail_input(err, "copies: '%s' must be an absolute path with base64", path);
	return cache_write(entry, name, &content, err);
}

int copies_unpack(const struct task *task, char **dir, struct error *err)
{
	json_t *copies = json_object_get(task->definition, "copies"), *base64;
	autoentry entry = CACHE_ENTRY_INIT;
	autofree char *real = NULL;
	autotext key = { 0 };
	const char *path;

	if (!are_needed(copies))
		return 0;
	text_add(&key, "copies");
	if (cache_open(&key, &entry, err) < 0)
		return failure(err);
	json_object_foreach(entry.is_done ? NULL : copies, path, base64)
		if (unpack(&entry, path, base64, err) < 0)
			return failure(err);
	if (!entry.is_done && cache_mark_done(&entry, err) < 0)
		return failure(err);
	real = realpath(entry.dir, NULL);
	if (!real)
		return fail_errno(err, "cannot find %s", entry.dir);
	*dir = format_string("%s/" ROOT, real);
	return 0;
}

int options_use_copies(json_t *options, const struct task *task, struct error *err)
{
	autofree char *dir = NULL;
	json_t *option;
	size_t i;

	if (copies_unpack(task, &dir, err) < 0)
		return failure(err);
	json_array_foreach(dir ? options : NULL, i, option) {
		const char *word = json_string_value(option), *path = strchr(word, '/');
		autofree char *copy = pattern_matches(PATH_OPTIONS, word)
					      ? format_string("%s%s", dir, path)
					      : NULL;
		struct error ignored;

		if (copy && *word == '-' && access(copy, F_OK) < 0 && !can_open(path))
			directory_create(copy, &ignored);
		if (copy && access(copy, F_OK) == 0)
			json_array_set_new(options, i,
					   json_sprintf("%.*s%s", (int)(path - word), word, copy));
	}
	return 0;
}
