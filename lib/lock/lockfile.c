#include "lib/lock/lockfile.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/paths.h"

#define HEADER "# autotune lock "
#define FORMAT "1"
#define MAX_BYTES ((size_t)256 << 20)

void lockfile_free(struct lockfile *lock)
{
	json_decref(lock->lines);
}

/* The file itself is replaced, so its directory is what is held. */
int lockfile_hold(const char *path, struct error *err)
{
	autofree char *dir = path_beside(path, ".");
	autoclose int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return fail_errno(err, "cannot open the directory of %s", path);
	if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) < 0)
		return fail_errno(err, "cannot lock the directory of %s", path);
	return steal_descriptor(&fd);
}

static int set_line(struct lockfile *lock, const char *key, const char *json, struct error *err)
{
	return is_utf8(key) ? json_put(lock->lines, key, json_string_nocheck(json), err)
			    : fail_input(err, "a key is not valid UTF-8");
}

static int read_line(struct lockfile *lock, char *line, struct error *err)
{
	const char *format = after_prefix(line, HEADER);
	char *brace = strstr(line, "\t{");

	if (format && strtol(format, NULL, 10) != strtol(FORMAT, NULL, 10))
		return fail_input(err, "it is a lock file of a newer format; upgrade autotune");
	if (*line == '#' || !line[strspn(line, " \t")])
		return 0;
	if (!brace)
		return fail_input(err,
				  "expected a key, a tab and JSON; is it left over from a merge?");
	*brace = '\0';
	if (json_object_get(lock->lines, line))
		return fail_input(err, "'%s' is locked twice; remove one line", line);
	return set_line(lock, line, brace + 1, err);
}

int lockfile_read(struct lockfile *lock, const char *path, struct error *err)
{
	autotext text = { 0 };
	char *rest, *line;

	lock->path = path;
	lock->lines = json_object();
	if (access(path, F_OK) == 0 && file_read_text(path, MAX_BYTES, &text, err) < 0)
		return failure(err);
	rest = text.data;
	for (size_t number = 1; (line = strsep(&rest, "\n")); number++)
		if (read_line(lock, line, err) < 0)
			return fail_at(err, "%s:%zu", path, number);
	return 0;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int lockfile_write(const struct lockfile *lock, struct error *err)
{
	autofree const char **keys = calloc(json_object_size(lock->lines) + 1, sizeof(*keys));
	autotext text = { 0 };
	size_t count = 0;
	const char *key;
	json_t *line;

	if (!keys)
		return fail_memory(err);
	json_object_foreach(lock->lines, key, line)
		keys[count++] = key;
	qsort(keys, count, sizeof(*keys), by_text);
	text_add_line(&text, HEADER FORMAT);
	for (size_t i = 0; i < count; i++)
		text_printf(&text, "%s\t%s\n", keys[i], json_get_string(lock->lines, keys[i]));
	return file_update(lock->path, &text, err);
}

int lockfile_get(const struct lockfile *lock, const char *key, json_t **entry, struct error *err)
{
	const char *text = json_string_value(json_object_get(lock->lines, key));

	*entry = NULL;
	if (text && json_parse(text, strlen(text), entry, err) < 0)
		return fail_at(err, "%s: the entry for '%s'", lock->path, key);
	return 0;
}

int lockfile_put(struct lockfile *lock, const char *key, const json_t *entry, struct error *err)
{
	autotext text = { 0 };

	text_add_json(&text, entry, JSON_COMPACT);
	return set_line(lock, key, text.data, err);
}
