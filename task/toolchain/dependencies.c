#include "task/toolchain/dependencies.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/utsname.h>

#include "base/user_cache.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/options.h"

#define MAX_FILES 20000
/* Smaller files are hashed sooner than looked up. */
#define CACHED_BYTES (256 << 10)

/* Instead of a digest. */
#define ABSENT "absent"
#define UNREAD "unread"

static const char *const kind_names[DEPENDENCY_KIND_COUNT] = { "header", "linked", "loaded" };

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

static json_t *files_of(const json_t *dependencies)
{
	return json_object_get(dependencies, "files");
}

size_t dependencies_count(const json_t *dependencies)
{
	return json_array_size(files_of(dependencies));
}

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

json_t *dependencies_new(const struct task *task)
{
	autojson *options = task_options(task, NULL);
	autojson *option_dirs = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(path_sources); i++) {
		const char *flag = path_sources[i].option;
		autotext dirs = { 0 };

		if (flag)
			add_option_dirs(&dirs, options, flag);
		if (dirs.data)
			json_object_set_new(option_dirs, flag, json_string(dirs.data));
	}
	return json_pack("{s:s, s:O, s:[]}", "source", digest_hex(&task->source_hash).string,
			 "dirs", option_dirs, "files");
}

static char *find_in(const char *search_path, const char *name)
{
	for (const char *dir = search_path; *(dir += strspn(dir, ":")); dir += strcspn(dir, ":")) {
		autofree char *path = format_string("%.*s/%s", (int)strcspn(dir, ":"), dir, name);
		struct stat status;

		if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode))
			return STEAL(path);
	}
	return NULL;
}

char *dependencies_search_path(const json_t *dependencies, const json_t *environment,
			       enum dependency_kind kind)
{
	const json_t *dirs = json_object_get(dependencies, "dirs");
	autotext path = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(path_sources); i++) {
		const struct path_source *source = &path_sources[i];
		bool is_set = source->variable && json_object_get(environment, source->variable);

		if (source->kind == kind && source->option)
			text_printf(&path, "%s:", json_get_string(dirs, source->option));
		if (source->kind == kind && source->variable)
			text_printf(&path, "%s:",
				    json_get_string(is_set ? environment : dirs, source->variable));
	}
	return STEAL(path.data);
}

char *dependencies_find(const json_t *dependencies, const json_t *environment,
			enum dependency_kind kind, const char *name)
{
	autofree char *search_path = dependencies_search_path(dependencies, environment, kind);

	return search_path ? find_in(search_path, name) : NULL;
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
	return dirs ? find_in(dirs, name) : NULL;
}

static char *find_anywhere(const json_t *dependencies, const json_t *environment,
			   enum dependency_kind kind, const char *name)
{
	char *path = dependencies_find(dependencies, environment, kind, name);

	return path ? path : dependencies_find_in_system(kind, name);
}

int dependencies_set_default_paths(json_t *dependencies, const json_t *environment,
				   struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(path_sources); i++) {
		const char *variable = path_sources[i].variable;
		json_t *value = variable ? json_object_get(environment, variable) : NULL;

		if (value && json_put(json_object_get(dependencies, "dirs"), variable,
				      json_incref(value), err) < 0)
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

static json_t *read_content(const char *path, const struct stat *status)
{
	bool is_large = status->st_size > CACHED_BYTES;
	autotext known = { 0 };
	autotext key = { 0 };
	struct digest digest;

	text_printf(&key, "digest of %s\n", path);
	text_add_file_stamp(&key, status);
	if (is_large && user_cache_get(&key, &known))
		return json_text(text_string(&known));
	if (!hash_file(path, &digest))
		return NULL;
	if (is_large)
		user_cache_put(&key, digest_hex(&digest).string);
	return json_string(digest_hex(&digest).string);
}

/* Only a digest has a stamp, which says that the file need not be read again. */
static int set_content(json_t *file, json_t *content, const char *stamp, struct error *err)
{
	return json_put(file, "content", content, err) < 0
		       ? failure(err)
		       : json_put(file, "stamp", json_string(stamp), err);
}

static int refresh_content(json_t *file, enum dependency_reading reading, struct error *err)
{
	const char *path = json_get_string(file, "path");
	autotext stamp = { 0 };
	struct stat status;
	json_t *digest;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return set_content(file, json_string(ABSENT), "", err);
	text_add_file_stamp(&stamp, &status);
	if (text_check(&stamp, err) < 0)
		return failure(err);
	if (streq(text_string(&stamp), json_get_string(file, "stamp")))
		return 0;
	if (reading == READ_NO_FILE)
		return set_content(file, json_string(UNREAD), "", err);
	digest = read_content(path, &status);
	return digest ? set_content(file, digest, stamp.data, err)
		      : set_content(file, json_string(ABSENT), "", err);
}

int dependencies_refresh(json_t *dependencies, const json_t *environment,
			 enum dependency_reading reading, struct error *err)
{
	json_t *file;
	size_t i;

	json_array_foreach(files_of(dependencies), i, file) {
		int kind = name_index(kind_names, DEPENDENCY_KIND_COUNT,
				      json_get_string(file, "kind"));
		const char *name = json_get_string(file, "name");
		autofree char *found = kind >= 0 && *name
					       ? find_anywhere(dependencies, environment,
							       (enum dependency_kind)kind, name)
					       : NULL;

		if ((found && json_put(file, "path", json_text(found), err) < 0) ||
		    refresh_content(file, reading, err) < 0)
			return failure(err);
	}
	return 0;
}

/* With no files, this is the task's own hash. */
static struct digest hash_contents(const json_t *dependencies)
{
	struct digest pair[2] = { 0 };
	struct error ignored;
	json_t *file;
	size_t i;

	digest_parse("source", json_get_string(dependencies, "source"), &pair[0], &ignored);
	json_array_foreach(files_of(dependencies), i, file) {
		const char *content = json_get_string(file, "content");

		pair[1] = digest_of(content, strlen(content));
		pair[0] = digest_of(pair, sizeof(pair));
	}
	return pair[0];
}

struct digest dependencies_source_hash(const json_t *dependencies)
{
	const json_t *alias = json_object_get(dependencies, "alias");
	struct digest hash = hash_contents(dependencies);
	struct error ignored;

	if (streq(json_get_string(alias, "from"), digest_hex(&hash).string))
		digest_parse("to", json_get_string(alias, "to"), &hash, &ignored);
	return hash;
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_ino == second.st_ino &&
	       first.st_dev == second.st_dev;
}

/* Its name within the search path, so that under another search path it may be another file. */
static const char *name_of(const json_t *dependencies, const json_t *environment,
			   enum dependency_kind kind, const char *path)
{
	const char *name = NULL;
	autofree char *shadow = NULL;

	for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
		autofree char *found = find_anywhere(dependencies, environment, kind, slash + 1);

		if (found && is_same_file(found, path))
			name = slash + 1;
	}
	if (name)
		return name;
	/* It is from a directory that only the compiler or the loader knows. */
	name = kind == DEPENDENCY_HEADER ? strstr(path, "/include/") : NULL;
	name = name ? name + strlen("/include/") : basename(path);
	shadow = find_anywhere(dependencies, environment, kind, name);
	return shadow ? "" : name;
}

static int add_file(json_t *dependencies, const json_t *environment, enum dependency_kind kind,
		    const char *path, struct error *err)
{
	json_t *file;

	if (dependencies_count(dependencies) == MAX_FILES)
		return fail_input(err, "the builds read over %d files", MAX_FILES);
	file = json_pack("{s:s, s:s, s:s}", "kind", kind_names[kind], "name",
			 name_of(dependencies, environment, kind, path), "path", path);
	return json_push(files_of(dependencies), file, err) < 0
		       ? failure(err)
		       : refresh_content(file, READ_CHANGED_FILES, err);
}

/* True if it is new. One file has many paths, and may be both linked and loaded. */
static bool add_identity(json_t *set, const char *kind, const char *path)
{
	autofree char *identity = NULL;
	struct stat status;

	if (stat(path, &status) < 0)
		return false;
	identity = format_string("%s %jx %jx", kind, (uintmax_t)status.st_dev,
				 (uintmax_t)status.st_ino);
	if (json_object_get(set, identity))
		return false;
	json_object_set_new(set, identity, json_true());
	return true;
}

int dependencies_add(json_t *dependencies, const json_t *environment, json_t *paths,
		     struct error *err)
{
	const struct digest before = dependencies_source_hash(dependencies);
	size_t count = dependencies_count(dependencies), i;
	autojson *known = json_object();
	struct digest after;
	const char *path;
	json_t *json;

	json_array_foreach(files_of(dependencies), i, json)
		add_identity(known, json_get_string(json, "kind"), json_get_string(json, "path"));
	json_object_foreach(paths, path, json) {
		enum dependency_kind kind = (enum dependency_kind)json_integer_value(json);

		if (add_identity(known, kind_names[kind], path) &&
		    add_file(dependencies, environment, kind, path, err) < 0)
			return failure(err);
	}
	if (dependencies_count(dependencies) == count)
		return 0;
	/* No earlier trial read the new files, so the longer list goes on under the same hash. */
	after = hash_contents(dependencies);
	return json_put(dependencies, "alias",
			json_pack("{s:s, s:s}", "from", digest_hex(&after).string, "to",
				  digest_hex(&before).string),
			err);
}

const char *dependencies_first_change(const json_t *before, const json_t *after, bool or_absent)
{
	json_t *file;
	size_t i;

	json_array_foreach(files_of(after), i, file) {
		const char *content = json_get_string(file, "content");

		if (!streq(content,
			   json_get_string(json_array_get(files_of(before), i), "content")) &&
		    (or_absent || !streq(content, ABSENT)))
			return json_get_string(file, "path");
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

void dependencies_forget_stamps(json_t *dependencies)
{
	json_t *file;
	size_t i;

	json_array_foreach(files_of(dependencies), i, file)
		json_object_del(file, "stamp");
}

json_t *dependencies_to_share(const json_t *dependencies)
{
	json_t *shared = json_deep_copy(dependencies), *file;
	size_t i;

	dependencies_forget_stamps(shared);
	json_array_foreach(files_of(shared), i, file)
		json_object_del(file, "content");
	return shared;
}

int dependencies_check_shared(json_t *dependencies, struct digest *source, struct error *err)
{
	json_t *file;
	size_t i;

	if (!json_is_object(json_object_get(dependencies, "dirs")) ||
	    !json_is_array(files_of(dependencies)) || dependencies_count(dependencies) > MAX_FILES)
		return fail_input(err, "a list of dependencies has \"dirs\" and up to %d \"files\"",
				  MAX_FILES);
	json_array_foreach(files_of(dependencies), i, file)
		if (*json_get_string(file, "path") != '/' || json_object_get(file, "stamp"))
			return fail_input(
				err, "a dependency has an absolute \"path\", and no \"stamp\"");
	return digest_parse("source", json_get_string(dependencies, "source"), source, err);
}
