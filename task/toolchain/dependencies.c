#include "task/toolchain/dependencies.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/utsname.h>

#include "base/user_cache.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/options.h"

/* Smaller files are hashed sooner than looked up. */
#define CACHED_BYTES (256 << 10)

/* Instead of a digest. */
#define ABSENT "absent"
#define UNREAD "unread"

/* Where each kind is sought, in order: after an option, or in a variable. */
static const struct path_source {
	enum dependency_kind kind;
	const char *option, *variable;
} path_sources[] = {
	{ DEPENDENCY_HEADER, "-iquote", NULL },
	{ DEPENDENCY_HEADER, "-I", "CPATH" },
	{ DEPENDENCY_HEADER, "--include-path=", NULL },
	{ DEPENDENCY_HEADER, "-isystem", "C_INCLUDE_PATH" },
	{ DEPENDENCY_HEADER, NULL, "CPLUS_INCLUDE_PATH" },
	{ DEPENDENCY_HEADER, "-idirafter", NULL },
	{ DEPENDENCY_LINKED, "-L", "LIBRARY_PATH" },
	{ DEPENDENCY_LOADED, NULL, "LD_LIBRARY_PATH" },
	{ DEPENDENCY_LOADED, "-Wl,-rpath,", NULL },
	{ DEPENDENCY_LOADED, "-Wl,-rpath=", NULL },
};

/* The directories that @flag names among the options, as a search path. */
static void add_option_dirs(struct text *dirs, const json_t *options, const char *flag)
{
	json_t *option;
	size_t i;

	json_array_foreach(options, i, option) {
		const char *dir = after_prefix(json_string_value(option), flag);

		if (dir && !*dir)
			dir = json_string_value(json_array_get(options, i + 1));
		if (dir && *dir == '"')
			dir++;
		if (dir && *dir == '/')
			text_printf(dirs, "%.*s:",
				    (int)strcspn(dir, after_prefix(flag, "-Wl,") ? "," : "\""),
				    dir);
	}
}

int dependencies_init(struct dependencies *list, const struct task *task, struct error *err)
{
	autojson *options = task_options(task, NULL);

	list->source = task->source_hash;
	for (size_t i = 0; i < ARRAY_SIZE(path_sources); i++) {
		const char *flag = path_sources[i].option;
		autotext dirs = { 0 };

		if (flag)
			add_option_dirs(&dirs, options, flag);
		if (dirs.data && dependencies_set_dirs(list, flag, dirs.data, err) < 0)
			return failure(err);
	}
	return 0;
}

char *dependencies_locate(const struct dependencies *list, const char *path)
{
	autofree char *copy =
		list && list->copies ? format_string("%s%s", list->copies, path) : NULL;

	return copy && access(copy, F_OK) == 0 ? STEAL(copy) : strdup(path);
}

static bool is_file(const struct dependencies *list, const char *path, struct stat *status)
{
	autofree char *located = dependencies_locate(list, path);

	return located && stat(located, status) == 0 && S_ISREG(status->st_mode);
}

/* @list may be NULL. */
static char *find_in(const struct dependencies *list, const char *search_path, const char *name)
{
	for (const char *dir = search_path; *(dir += strspn(dir, ":")); dir += strcspn(dir, ":")) {
		autofree char *path = format_string("%.*s/%s", (int)strcspn(dir, ":"), dir, name);
		struct stat status;

		if (path && is_file(list, path, &status))
			return STEAL(path);
	}
	return NULL;
}

char *dependencies_search_path(const struct dependencies *list, const json_t *environment,
			       enum dependency_kind kind)
{
	autotext path = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(path_sources); i++) {
		const struct path_source *source = &path_sources[i];
		bool is_set = source->variable && json_object_get(environment, source->variable);

		if (source->kind == kind && source->option)
			text_printf(&path, "%s:", dependencies_dirs(list, source->option));
		if (source->kind == kind && source->variable)
			text_printf(&path, "%s:",
				    is_set ? json_get_string(environment, source->variable)
					   : dependencies_dirs(list, source->variable));
	}
	return STEAL(path.data);
}

char *dependencies_find(const struct dependencies *list, const json_t *environment,
			enum dependency_kind kind, const char *name)
{
	autofree char *search_path = dependencies_search_path(list, environment, kind);

	return search_path ? find_in(list, search_path, name) : NULL;
}

char *dependencies_find_in_system(enum dependency_kind kind, const char *name)
{
	autofree char *dirs = NULL;
	struct utsname host;

	uname(&host);
	dirs = format_string(kind == DEPENDENCY_HEADER
				     ? "/usr/local/include:/usr/include/%s-linux-gnu:/usr/include"
				     : "/usr/local/lib:/usr/lib/%s-linux-gnu:/usr/lib64:/usr/lib",
			     host.machine);
	return dirs ? find_in(NULL, dirs, name) : NULL;
}

static char *find_anywhere(const struct dependencies *list, const json_t *environment,
			   enum dependency_kind kind, const char *name)
{
	char *path = dependencies_find(list, environment, kind, name);

	return path ? path : dependencies_find_in_system(kind, name);
}

int dependencies_set_default_paths(struct dependencies *list, const json_t *environment,
				   struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(path_sources); i++) {
		const char *variable = path_sources[i].variable;

		if (variable && json_object_get(environment, variable) &&
		    dependencies_set_dirs(list, variable, json_get_string(environment, variable),
					  err) < 0)
			return failure(err);
	}
	return 0;
}

static bool hash_file(const char *path, struct digest *out)
{
	autoclose int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	crypto_generichash_state state;
	unsigned char chunk[16384];
	ssize_t count;

	crypto_generichash_init(&state, NULL, 0, sizeof(out->bytes));
	while ((count = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0)
		crypto_generichash_update(&state, chunk, (size_t)count);
	crypto_generichash_final(&state, out->bytes, sizeof(out->bytes));
	return count == 0;
}

static bool read_digest(const char *path, const struct stat *status, struct text *hex)
{
	bool is_large = status->st_size > CACHED_BYTES;
	autotext key = { 0 };
	struct digest digest;

	text_printf(&key, "digest of %s\n", path);
	text_add_file_stamp(&key, status);
	if (is_large && user_cache_get(&key, hex))
		return true;
	if (!hash_file(path, &digest))
		return false;
	if (is_large)
		user_cache_put(&key, digest_hex(&digest).string);
	text_add(hex, digest_hex(&digest).string);
	return true;
}

/* Only a digest has a stamp. */
static int set_content(struct dependencies *list, struct dependency *file, const char *content,
		       const char *stamp, struct error *err)
{
	content = arena_strdup(&list->arena, content);
	stamp = arena_strdup(&list->arena, stamp);
	if (!content || !stamp)
		return fail_memory(err);
	file->content = content;
	file->stamp = stamp;
	return 0;
}

static int refresh_content(struct dependencies *list, struct dependency *file,
			   enum dependency_reading reading, struct error *err)
{
	autofree char *located = dependencies_locate(list, file->path);
	autotext stamp = { 0 };
	autotext hex = { 0 };
	struct stat status;

	if (!located)
		return fail_memory(err);
	if (!is_file(NULL, located, &status))
		return set_content(list, file, ABSENT, "", err);
	text_add_file_stamp(&stamp, &status);
	if (text_check(&stamp, err) < 0)
		return failure(err);
	if (streq(text_string(&stamp), file->stamp))
		return 0;
	if (reading == READ_NO_FILE)
		return set_content(list, file, UNREAD, "", err);
	if (!read_digest(located, &status, &hex))
		return set_content(list, file, ABSENT, "", err);
	return text_check(&hex, err) < 0
		       ? failure(err)
		       : set_content(list, file, text_string(&hex), text_string(&stamp), err);
}

int dependencies_refresh(struct dependencies *list, const json_t *environment,
			 enum dependency_reading reading, struct error *err)
{
	for (size_t i = 0; i < list->count; i++) {
		struct dependency *file = &list->files[i];
		autofree char *found =
			*file->name ? find_anywhere(list, environment, file->kind, file->name)
				    : NULL;
		const char *path = found ? arena_strdup(&list->arena, found) : file->path;

		if (!path)
			return fail_memory(err);
		file->path = path;
		if (refresh_content(list, file, reading, err) < 0)
			return failure(err);
	}
	return 0;
}

/* With no files, this is the task's own hash. */
static struct digest hash_contents(const struct dependencies *list)
{
	struct digest pair[2] = { list->source };

	for (size_t i = 0; i < list->count; i++) {
		pair[1] = digest_of(list->files[i].content, strlen(list->files[i].content));
		pair[0] = digest_of(pair, sizeof(pair));
	}
	return pair[0];
}

struct digest dependencies_source_hash(const struct dependencies *list)
{
	const struct digest hash = hash_contents(list);

	return list->has_alias && digest_equal(&hash, &list->alias_from) ? list->alias_to : hash;
}

static bool is_same_file(const struct dependencies *list, const char *a, const char *b)
{
	struct stat first, second;

	return is_file(list, a, &first) && is_file(list, b, &second) &&
	       first.st_ino == second.st_ino && first.st_dev == second.st_dev;
}

/* Its name within the search path, so that under another search path it may be another file. */
static const char *name_of(const struct dependencies *list, const json_t *environment,
			   enum dependency_kind kind, const char *path)
{
	const char *name = NULL;
	autofree char *shadow = NULL;

	for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
		autofree char *found = find_anywhere(list, environment, kind, slash + 1);

		if (found && is_same_file(list, found, path))
			name = slash + 1;
	}
	if (name)
		return name;
	/* It is from a directory that only the compiler or the loader knows. */
	name = kind == DEPENDENCY_HEADER ? strstr(path, "/include/") : NULL;
	name = name ? name + strlen("/include/") : basename(path);
	shadow = find_anywhere(list, environment, kind, name);
	return shadow ? "" : name;
}

/* True if it is new. One file has many paths, and may be both linked and loaded. */
static bool add_identity(json_t *set, const struct dependencies *list, enum dependency_kind kind,
			 const char *path)
{
	autofree char *identity = NULL;
	struct stat status;

	if (!is_file(list, path, &status))
		return false;
	identity = format_string("%d %jx %jx", (int)kind, (uintmax_t)status.st_dev,
				 (uintmax_t)status.st_ino);
	if (json_object_get(set, identity))
		return false;
	json_object_set_new(set, identity, json_true());
	return true;
}

static int add_file(struct dependencies *list, const json_t *environment, enum dependency_kind kind,
		    const char *path, struct error *err)
{
	const struct dependency file = { kind, name_of(list, environment, kind, path), path, "",
					 "" };

	return dependencies_append(list, &file, err) < 0
		       ? failure(err)
		       : refresh_content(list, &list->files[list->count - 1], READ_CHANGED_FILES,
					 err);
}

int dependencies_add(struct dependencies *list, const json_t *environment, json_t *paths,
		     struct error *err)
{
	const struct digest before = dependencies_source_hash(list);
	autojson *known = json_object();
	size_t count = list->count;
	const char *path;
	json_t *json;

	for (size_t i = 0; i < count; i++)
		add_identity(known, list, list->files[i].kind, list->files[i].path);
	json_object_foreach(paths, path, json) {
		enum dependency_kind kind = (enum dependency_kind)json_integer_value(json);

		if (add_identity(known, list, kind, path) &&
		    add_file(list, environment, kind, path, err) < 0)
			return failure(err);
	}
	if (list->count == count)
		return 0;
	/* No earlier trial read the new files, so the longer list goes on under the same hash. */
	list->has_alias = true;
	list->alias_from = hash_contents(list);
	list->alias_to = before;
	return 0;
}

const char *dependencies_first_change(const struct dependencies *before,
				      const struct dependencies *after, bool or_absent)
{
	for (size_t i = 0; i < after->count; i++) {
		const char *content = after->files[i].content;

		if ((i >= before->count || !streq(content, before->files[i].content)) &&
		    (or_absent || !streq(content, ABSENT)))
			return after->files[i].path;
	}
	return NULL;
}

bool dependencies_may_be_missing(const struct task *task, const char *reason)
{
	static const char *const signs[] = { "No such file",
					     "file not found",
					     "cannot find -l",
					     "Cannot open module file",
					     "Can't open included file",
					     "unable to find library",
					     "cannot open source file",
					     "could not open source file" };

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (strstr(reason, signs[i]))
			return true;
	return strstr(reason, "undefined") && task_links_libraries(task);
}
