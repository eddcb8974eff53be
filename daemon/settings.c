#include "daemon/settings.h"

#include <ini.h>
#include <sched.h>
#include <stdio.h>
#include <strings.h>

#include "core/autotvm.h"
#include "core/clock.h"
#include "core/cores.h"
#include "core/device.h"
#include "core/file.h"
#include "core/minisign.h"
#include "core/package.h"

#define NO_SUCH_SETTING "there is no such setting; see autotuned(8)"
#define MAX_FILE_BYTES ((size_t)1 << 20)

struct reader {
	struct settings *settings;
	char *rest;
	int line, failed_line;
	struct error *err;
};

int settings_check_devices(const char *list, struct error *err)
{
	autofree char *copy = strdup(list);
	char *rest = copy, *name;

	if (!copy)
		return fail_memory(err);
	while (!streq(list, "none") && (name = strsep(&rest, ", ")))
		if (*name && !device_name_backend(name))
			return fail_input(
				err, "'%s' is no device; give a list such as cpu,opencl:0, or none",
				name);
	return 0;
}

static int read_switch(const char *value, bool *out, struct error *err)
{
	static const char *const words[] = { "off", "on", "no", "yes", "false", "true", "0", "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strcasecmp(words[i], value) == 0) {
			*out = i % 2;
			return 0;
		}
	}
	return fail_input(err, "'%s' is neither on nor off", value);
}

static int read_count(const char *value, size_t *out, struct error *err)
{
	int64_t count;

	if (!parse_integer(value, &count) || count < 1)
		return fail_input(err, "'%s' is not a whole number above zero", value);
	*out = (size_t)count;
	return 0;
}

static int read_string(struct settings *settings, const char *value, const char **out,
		       struct error *err)
{
	if (!*value)
		return fail_input(err, "it has no value");
	*out = arena_strdup(&settings->arena, value);
	return *out ? 0 : fail_memory(err);
}

static int read_confine_mode(const char *value, enum confine_mode *out, struct error *err)
{
	static const char *const words[] = { "off", "auto", "required" };
	int found = name_index(words, ARRAY_SIZE(words), value);

	if (found < 0)
		return fail_input(err, "'%s' is none of auto, required and off", value);
	*out = (enum confine_mode)found;
	return 0;
}

int settings_check_url(const char *url, struct error *err)
{
	if ((!after_prefix(url, "http://") && !after_prefix(url, "https://")) ||
	    has_control_character(url) || !is_utf8(url))
		return fail_input(
			err,
			"'%s' is no http or https URL; for a file, use `autotune packages install`",
			url);
	return 0;
}

static int apply_to_download(struct settings *s, const char *name, const char *value,
			     struct error *err)
{
	struct download_settings *download = &s->download;
	size_t mebibytes = 0;

	if (streq(name, "tophub_location"))
		return read_string(s, value, &download->tophub, err);
	if (streq(name, "proxy"))
		return read_string(s, value, &download->proxy, err);
	if (streq(name, "timeout"))
		return duration_parse(value, &download->timeout, err);
	if (streq(name, "attempts"))
		return read_count(value, &download->attempts, err);
	if (!streq(name, "max_mebibytes"))
		return fail_input(err, NO_SUCH_SETTING);
	if (read_count(value, &mebibytes, err) < 0)
		return failure(err);
	download->max_bytes = (uint64_t)MIN(mebibytes, INT32_MAX) << 20;
	return 0;
}

static int apply_to_repository(struct settings *s, const char *repository, const char *name,
			       const char *value, struct error *err)
{
	struct repository **link = &s->download.repositories;
	struct public_key key;

	if (!is_plain_word(repository) || streq(repository, TOPHUB_REPOSITORY) ||
	    streq(repository, FROM_A_FILE))
		return fail_input(err, "a repository needs a plain name of its own");
	while (*link && !streq((*link)->name, repository))
		link = &(*link)->next;
	if (!*link && (!(*link = arena_alloc(&s->arena, 1, sizeof(**link))) ||
		       !((*link)->name = arena_strdup(&s->arena, repository))))
		return fail_memory(err);
	if (streq(name, "url"))
		return settings_check_url(value, err) < 0
			       ? failure(err)
			       : read_string(s, value, &(*link)->url, err);
	if (streq(name, "key"))
		return public_key_parse(value, &key, err) < 0
			       ? failure(err)
			       : read_string(s, value, &(*link)->key, err);
	return fail_input(err, NO_SUCH_SETTING);
}

static int apply(struct settings *s, const char *key, const char *value, struct error *err)
{
	if (streq(key, "daemon.store"))
		return read_string(s, value, &s->store, err);
	if (streq(key, "daemon.socket"))
		return read_string(s, value, &s->socket, err);
	if (streq(key, "daemon.devices"))
		return settings_check_devices(value, err) < 0
			       ? failure(err)
			       : read_string(s, value, &s->devices, err);
	if (streq(key, "daemon.metrics_listen"))
		return read_string(s, value, &s->metrics_listen, err);
	if (streq(key, "limits.connections"))
		return read_count(value, &s->limits.connections, err);
	if (streq(key, "limits.connections_per_user"))
		return read_count(value, &s->limits.connections_per_user, err);
	if (streq(key, "limits.jobs"))
		return read_count(value, &s->limits.jobs, err);
	if (streq(key, "limits.jobs_per_user"))
		return read_count(value, &s->limits.jobs_per_user, err);
	if (streq(key, "confine.mode"))
		return read_confine_mode(value, &s->confine.mode, err);
	if (streq(key, "confine.readable"))
		return read_string(s, value, &s->confine.readable, err);
	if (streq(key, "confine.writable"))
		return read_string(s, value, &s->confine.writable, err);
	if (streq(key, "confine.memory_mebibytes"))
		return read_count(value, &s->confine.memory_mebibytes, err);
	if (streq(key, "measure.reserved_cores"))
		return cores_parse(value, &s->reserved_cores, err);
	if (streq(key, "measure.compiler"))
		return read_string(s, value, &s->compiler, err);
	if (streq(key, "measure.compile_jobs"))
		return read_count(value, &s->compile_jobs, err);
	if (streq(key, "measure.scratch"))
		return read_string(s, value, &s->scratch, err);
	if (streq(key, "measure.device_lock"))
		return read_switch(value, &s->device_lock, err);
	if (streq(key, "measure.lock_dir"))
		return read_string(s, value, &s->lock_dir, err);
	if (streq(key, "measure.lock_wait"))
		return duration_parse(value, &s->lock_wait, err);
	return fail_input(err, NO_SUCH_SETTING);
}

static int apply_to_section(struct settings *s, const char *section, const char *name,
			    const char *value, struct error *err)
{
	const char *repository = after_prefix(section, "repository ");
	char key[128];

	if (repository)
		return apply_to_repository(s, repository, name, value, err);
	if (streq(section, "download"))
		return apply_to_download(s, name, value, err);
	snprintf(key, sizeof(key), "%s.%s", section, name);
	return apply(s, key, value, err);
}

static int on_setting(void *context, const char *section, const char *name, const char *value)
{
	struct reader *reader = context;

	if (!reader->failed_line &&
	    apply_to_section(reader->settings, section, name, value, reader->err) < 0) {
		error_prefix(reader->err, "[%s] %s", section, name);
		reader->failed_line = reader->line;
	}
	return !reader->failed_line;
}

/* Drops indentation, which inih would take for a continued value. */
static char *next_line(char *buffer, int size, void *context)
{
	struct reader *reader = context;
	const char *line = strsep(&reader->rest, "\n");

	if (!line)
		return NULL;
	reader->line++;
	line += strspn(line, " \t");
	if (snprintf(buffer, (size_t)size, "%s", line) >= size && !strchr("#;", *line) &&
	    !reader->failed_line) {
		error_set(reader->err, ERR_INPUT, "a line is at most %d bytes long", size - 1);
		reader->failed_line = reader->line;
	}
	return buffer;
}

static int read_file(struct settings *settings, const char *path, struct error *err)
{
	struct reader reader = { .settings = settings, .err = err };
	autotext text = { 0 };
	int line;

	if (file_read_text(path, MAX_FILE_BYTES, &text, err) < 0)
		return failure(err);
	reader.rest = text.data;
	line = ini_parse_stream(next_line, &reader, on_setting, &reader);
	if (line > 0 && (!reader.failed_line || line < reader.failed_line))
		return fail_input(err, "%s:%d: expected [section] or name = value", path, line);
	if (reader.failed_line)
		return fail_at(err, "%s:%d", path, reader.failed_line);
	for (const struct repository *r = settings->download.repositories; r; r = r->next)
		if (!r->url || !r->key)
			return fail_input(err, "%s: [repository %s] needs both a url and a key",
					  path, r->name);
	return 0;
}

static int read_usual_file(struct settings *settings, struct error *err)
{
	const char *config_home = env_value("XDG_CONFIG_HOME"), *home = env_value("HOME");
	autofree char *own = config_home
				     ? format_string("%s/autotuned.conf", config_home)
				     : format_string("%s/.config/autotuned.conf", home ? home : "");
	const char *system_wide = SYSCONFDIR "/autotuned.conf";

	if (!own)
		return fail_memory(err);
	if (env_value("AUTOTUNE_CONFIG"))
		return read_file(settings, env_value("AUTOTUNE_CONFIG"), err);
	if (access(own, R_OK) == 0)
		return read_file(settings, own, err);
	return access(system_wide, R_OK) == 0 ? read_file(settings, system_wide, err) : 0;
}

static size_t usable_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
}

static void override(const char **setting, const char *variable)
{
	if (env_value(variable))
		*setting = env_value(variable);
}

/* Workers run in their scratch directory, where a relative path would mean something else. */
static int anchor_compiler(struct settings *settings, struct error *err)
{
	autofree char *here = NULL;
	autofree char *path = NULL;

	if (settings->compiler[0] == '/' || !strchr(settings->compiler, '/'))
		return 0;
	here = getcwd(NULL, 0);
	path = here ? format_string("%s/%s", here, settings->compiler) : NULL;
	return path ? read_string(settings, path, &settings->compiler, err)
		    : fail_errno(err, "cannot find %s", settings->compiler);
}

int settings_load(struct settings *settings, const char *path, struct error *err)
{
	*settings = (struct settings){
		.compiler = "cc",
		.device_lock = true,
		.lock_dir = access("/run/lock", W_OK) == 0 ? "/run/lock" : "/tmp",
		.lock_wait = 60,
		.compile_jobs = usable_cpus(),
		.confine.mode = CONFINE_AUTO,
		.limits = { .connections = 2000,
			    .connections_per_user = 1000,
			    .jobs = 10000,
			    .jobs_per_user = 1000 },
		.download = { .timeout = 10, .attempts = 3, .max_bytes = (uint64_t)256 << 20 },
	};
	if ((path ? read_file(settings, path, err) : read_usual_file(settings, err)) < 0)
		return failure(err);
	override(&settings->store, "AUTOTUNE_STORE");
	override(&settings->socket, "AUTOTUNE_SOCKET");
	override(&settings->compiler, "AUTOTUNE_CC");
	override(&settings->download.tophub, "TOPHUB_LOCATION");
	return anchor_compiler(settings, err);
}

void settings_free(struct settings *settings)
{
	arena_free(&settings->arena);
}
