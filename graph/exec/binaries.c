#include "graph/exec/binaries.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "core/cores.h"
#include "core/file.h"

#define MAX_BUILDERS 64
#define WORKSHOP_PREFIX "autotune-building."
#define ABANDONED_SECONDS 86400

void binaries_free(struct binaries *binaries)
{
	for (size_t i = 0; i < binaries->count; i++) {
		free((char *)binaries->items[i].build.source);
		free(binaries->items[i].path);
	}
	free(binaries->items);
}

static int make_key(const struct device *device, const struct build *build, struct digest *out,
		    struct error *err)
{
	autotext text = { 0 };

	text_printf(&text, PACKAGE_VERSION "\n%s\n%s\n%s\n%s\n", device->name, device->target->text,
		    device->compiler, device->driver);
	if (build->options)
		text_add_json(&text, build->options, JSON_COMPACT);
	for (const struct call *call = build->calls; call < build->calls + build->call_count;
	     call++)
		text_printf(&text, "\n%s %zu %zu %zu %zu", call->launch.entry, call->operand_count,
			    call->launch.local[0], call->launch.local[1], call->launch.local[2]);
	text_add(&text, "\n");
	text_add(&text, build->source);
	return digest_of_text(&text, out, err);
}

int binaries_add(struct binaries *binaries, const struct machine *machine,
		 const struct build *build, const char *user, size_t *index, struct error *err)
{
	struct binary binary = { .build = *build, .user = user };

	if (make_key(machine->device, build, &binary.key, err) < 0)
		return failure(err);
	for (*index = 0; *index < binaries->count; (*index)++)
		if (digest_equal(&binaries->items[*index].key, &binary.key))
			return 0;
	if (!array_reserve(&binaries->items, &binaries->capacity, binaries->count,
			   sizeof(binary)) ||
	    !(binary.build.source = strdup(build->source)))
		return fail_memory(err);
	binaries->items[binaries->count++] = binary;
	return 0;
}

/* A new string: where the content of the file @path belongs. NULL if it cannot be read. */
static char *path_by_content(const char *cache, const char *path)
{
	autotext content = { 0 };
	struct digest digest;
	struct error ignored;

	if (file_read(path, SIZE_MAX, &content, &ignored) < 0)
		return NULL;
	digest = digest_of(text_string(&content), content.length);
	return format_string("%s/%s.bin", cache, digest_hex(&digest).string);
}

static void look_up(const char *cache, struct binary *binary)
{
	autofree char *link = format_string("%s/%s", cache, digest_hex(&binary->key).string);
	autofree char *found = link ? realpath(link, NULL) : NULL;
	autofree char *proper = found ? path_by_content(cache, found) : NULL;

	if (proper && streq(proper, found))
		binary->path = STEAL(found);
}

static int publish(const char *cache, const char *built, struct binary *binary, struct error *err)
{
	autofree char *link = format_string("%s/%s", cache, digest_hex(&binary->key).string);
	autofree char *path = path_by_content(cache, built);

	if (!link || !path || rename(built, path) < 0 ||
	    symlink(strrchr(path, '/') + 1, built) < 0 || rename(built, link) < 0)
		return fail_errno(err, "cannot keep a kernel in %s", cache);
	binary->path = STEAL(path);
	return 0;
}

struct workshop {
	struct binaries *binaries;
	struct machine *machine;
	struct context *context;
	const char *dir;
	atomic_size_t next;
	atomic_int status;
	struct error *err;
};

static int build_one(const struct workshop *workshop, size_t index, struct error *err)
{
	struct binary *binary = &workshop->binaries->items[index];
	autofree char *path = format_string("%s/%zu", workshop->dir, index);
	struct build build = binary->build;

	build.path = path;
	if (!path)
		return fail_memory(err);
	if (workshop->machine->backend->build(workshop->context, &build, err) < 0)
		return fail_at(err, "cannot build the kernel of node '%s'", binary->user);
	return publish(workshop->machine->cache, path, binary, err);
}

static void *build_some(void *argument)
{
	struct workshop *workshop = argument;
	struct error err;

	for (size_t index;
	     workshop->status == 0 && (index = workshop->next++) < workshop->binaries->count;)
		if (!workshop->binaries->items[index].path &&
		    build_one(workshop, index, &err) < 0 &&
		    atomic_exchange(&workshop->status, ERR_FAILED) == 0)
			*workshop->err = err;
	return NULL;
}

/* What an interrupted run left behind. */
static void sweep(const char *cache)
{
	DIR *dir = opendir(cache);
	const struct dirent *entry;
	struct stat status;

	while (dir && (entry = readdir(dir))) {
		autofree char *path = after_prefix(entry->d_name, WORKSHOP_PREFIX)
					      ? format_string("%s/%s", cache, entry->d_name)
					      : NULL;

		if (path && lstat(path, &status) == 0 &&
		    status.st_mtime < time(NULL) - ABANDONED_SECONDS)
			directory_remove(path);
	}
	if (dir)
		closedir(dir);
}

static int build_missing(struct workshop *workshop, size_t missing, struct error *err)
{
	size_t wanted = workshop->machine->backend->builds_in_parallel
				? MIN(MIN(missing, cores_usable()), MAX_BUILDERS)
				: 1;
	autofree char *dir =
		format_string("%s/" WORKSHOP_PREFIX "XXXXXX", workshop->machine->cache);
	pthread_t threads[MAX_BUILDERS];
	size_t started = 0;

	if (!dir || !mkdtemp(dir))
		return fail_errno(err, "cannot work in %s", workshop->machine->cache);
	workshop->dir = dir;
	while (started + 1 < wanted &&
	       pthread_create(&threads[started], NULL, build_some, workshop) == 0)
		started++;
	build_some(workshop);
	while (started > 0)
		pthread_join(threads[--started], NULL);
	directory_remove(dir);
	sweep(workshop->machine->cache);
	workshop->machine->compiled_count += missing;
	return workshop->status < 0 ? failure(err) : 0;
}

int binaries_build(struct binaries *binaries, struct machine *machine, struct context *context,
		   struct error *err)
{
	struct workshop workshop = {
		.binaries = binaries, .machine = machine, .context = context, .err = err
	};
	size_t missing = 0;

	for (size_t i = 0; i < binaries->count; i++) {
		if (!binaries->items[i].path)
			look_up(machine->cache, &binaries->items[i]);
		missing += !binaries->items[i].path;
	}
	if (missing > 0 && build_missing(&workshop, missing, err) < 0)
		return failure(err);
	for (size_t i = 0; i < binaries->count; i++)
		free((char *)STEAL(binaries->items[i].build.source));
	return 0;
}
