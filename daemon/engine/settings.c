#include "daemon/engine/settings.h"

#include <ctype.h>
#include <ini.h>
#include <sched.h>
#include <stdio.h>
#include <strings.h>

#include "base/clock.h"
#include "base/cores.h"
#include "base/file.h"
#include "base/memory.h"
#include "protocol/minisign.h"
#include "protocol/package.h"
#include "protocol/unix_socket.h"
#include "task/autotvm.h"
#include "task/device.h"

#define MAX_FILE_BYTES ((size_t)1 << 20)
#define MAX_PATHS_BYTES 4096
#define MAX_COUNT 1000000000
#define MAX_REPLICAS 5

struct reader {
	struct settings *settings;
	char *rest;
	int line, failed_line;
	struct error *err;
};

int settings_check_devices(const char *list, struct error *err)
{
	autofree char *copy = xstrdup(list);
	char *rest = copy, *name;

	while (!streq(list, "none") && (name = strsep(&rest, ", ")))
		if (*name && !backend_kind_of_device(name))
			return fail_input(
				err, "'%s' is no device; give a list such as cpu,opencl:0, or none",
				name);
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

void text_add_without_passwords(struct text *text, const char *urls)
{
	for (const char *url = urls, *end = urls; *end; url = end + 1) {
		const char *host, *secret_end;

		end = strchrnul(url, ',');
		host = memmem(url, (size_t)(end - url), "://", 3);
		host = host ? host + 3 : url;
		secret_end = memrchr(host, '@', (size_t)(end - host));
		text_add_bytes(text, url, (size_t)(host - url));
		host = secret_end ? secret_end + 1 : host;
		text_add_bytes(text, host, (size_t)(end - host) + (*end == ','));
	}
}

/* The message does not repeat them, since a mistyped one may hold a password anywhere. */
int settings_check_fleet_url(const char *urls, struct error *err)
{
	size_t count = 0;

	for (const char *url = urls, *end = ","; *end; url = end + 1) {
		const char *host = after_prefix(url, "nats://");

		host = host ? host : after_prefix(url, "tls://");
		end = strchrnul(url, ',');
		if (!host || host == end || *host == ':' || ++count > MAX_FLEET_SERVERS ||
		    strchr(urls, ' ') || has_control_character(urls) || !is_utf8(urls))
			return fail_input(
				err,
				"a fleet's URL is nats://HOST:PORT or tls://HOST:PORT, or up "
				"to %d of those with commas between",
				MAX_FLEET_SERVERS);
	}
	return 0;
}

static int read_switch(struct arena *arena, const char *value, void *out, struct error *err)
{
	static const char *const words[] = { "off", "on", "no", "yes", "false", "true", "0", "1" };

	(void)arena;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strcasecmp(words[i], value) == 0) {
			*(bool *)out = i % 2;
			return 0;
		}
	}
	return fail_input(err, "'%s' is neither on nor off", value);
}

static int read_count(struct arena *arena, const char *value, void *out, struct error *err)
{
	int64_t count;

	(void)arena;
	if (!parse_integer(value, &count) || count < 1 || count > MAX_COUNT)
		return fail_input(err, "'%s' is not a whole number from 1 to %d", value, MAX_COUNT);
	*(size_t *)out = (size_t)count;
	return 0;
}

static int read_mebibytes(struct arena *arena, const char *value, void *out, struct error *err)
{
	size_t count = 0;

	if (read_count(arena, value, &count, err) < 0)
		return failure(err);
	*(uint64_t *)out = (uint64_t)count << 20;
	return 0;
}

static int read_seconds(struct arena *arena, const char *value, void *out, struct error *err)
{
	(void)arena;
	return duration_parse(value, out, err);
}

static int read_cores(struct arena *arena, const char *value, void *out, struct error *err)
{
	(void)arena;
	return cores_parse(value, out, err);
}

static int read_confine_mode(struct arena *arena, const char *value, void *out, struct error *err)
{
	static const char *const words[] = { "off", "auto", "required" };
	int found = name_index(words, ARRAY_SIZE(words), value);

	(void)arena;
	if (found < 0)
		return fail_input(err, "'%s' is none of auto, required and off", value);
	*(enum confine_mode *)out = (enum confine_mode)found;
	return 0;
}

static int read_string(struct arena *arena, const char *value, void *out, struct error *err)
{
	(void)err;
	*(const char **)out = xarena_strdup(arena, value);
	return 0;
}

static int read_devices(struct arena *arena, const char *value, void *out, struct error *err)
{
	return settings_check_devices(value, err) < 0 ? failure(err)
						      : read_string(arena, value, out, err);
}

static int read_socket(struct arena *arena, const char *value, void *out, struct error *err)
{
	struct sockaddr_un address;

	return unix_address(value, &address, err) < 0 ? failure(err)
						      : read_string(arena, value, out, err);
}

/* Lines are short, so each adds to those before it. */
static int read_paths(struct arena *arena, const char *value, void *out, struct error *err)
{
	const char *earlier = *(const char **)out;
	autofree char *all = earlier ? format_string("%s:%s", earlier, value) : xstrdup(value);

	for (const char *path = value, *end = value; *end; path = end + 1) {
		end = strchrnul(path, ':');
		if (*path != '/')
			return fail_input(err, "'%.*s' is no absolute path", (int)(end - path),
					  path);
	}
	if (strlen(all) > MAX_PATHS_BYTES)
		return fail_input(err, "the paths take more than %d bytes", MAX_PATHS_BYTES);
	return read_string(arena, all, out, err);
}

static int read_host_and_port(struct arena *arena, const char *value, void *out, struct error *err)
{
	const char *colon = strrchr(value, ':');
	bool is_bracketed = *value == '[';
	const char *host = value + is_bracketed;
	size_t length = strcspn(host, is_bracketed ? "[]/ \t" : "[]/ \t:");
	int64_t port;

	if (!colon || length == 0 || host + length + is_bracketed != colon ||
	    (is_bracketed && host[length] != ']') || !isdigit((unsigned char)colon[1]) ||
	    !parse_integer(colon + 1, &port) || port > UINT16_MAX)
		return fail_input(
			err, "'%s' is not HOST:PORT, such as 127.0.0.1:9464 or [::1]:9464", value);
	return read_string(arena, value, out, err);
}

static int read_url(struct arena *arena, const char *value, void *out, struct error *err)
{
	return settings_check_url(value, err) < 0 ? failure(err)
						  : read_string(arena, value, out, err);
}

static int read_mirror(struct arena *arena, const char *value, void *out, struct error *err)
{
	return (streq(value, NO_DOWNLOADS) ? read_string : read_url)(arena, value, out, err);
}

static int read_public_key(struct arena *arena, const char *value, void *out, struct error *err)
{
	struct public_key key;

	return public_key_parse(value, &key, err) < 0 ? failure(err)
						      : read_string(arena, value, out, err);
}

static int read_fleet_url(struct arena *arena, const char *value, void *out, struct error *err)
{
	return settings_check_fleet_url(value, err) < 0 ? failure(err)
							: read_string(arena, value, out, err);
}

static int read_host_name(struct arena *arena, const char *value, void *out, struct error *err)
{
	if (!is_plain_word(value) || strlen(value) > MAX_HOST_NAME)
		return fail_input(err, "'%s' is not up to %d letters, digits and _.+-", value,
				  MAX_HOST_NAME);
	return read_string(arena, value, out, err);
}

static int read_seconds_up_to(double most, const char *in_words, const char *value, double *out,
			      struct error *err)
{
	if (duration_parse(value, out, err) < 0)
		return failure(err);
	return *out < 1 || *out > most
		       ? fail_input(err, "'%s' is not from 1s to %s", value, in_words)
		       : 0;
}

static int read_takeover(struct arena *arena, const char *value, void *out, struct error *err)
{
	(void)arena;
	return read_seconds_up_to(3600, "1h", value, out, err);
}

static int read_keep_log(struct arena *arena, const char *value, void *out, struct error *err)
{
	(void)arena;
	return read_seconds_up_to(3650 * 86400.0, "3650d", value, out, err);
}

static int read_replicas(struct arena *arena, const char *value, void *out, struct error *err)
{
	return read_count(arena, value, out, err) < 0 || *(size_t *)out > MAX_REPLICAS
		       ? fail_input(err, "'%s' is not from 1 to %d", value, MAX_REPLICAS)
		       : 0;
}

#define AT(field) offsetof(struct settings, field)

const struct setting_key setting_keys[] = {
	{ "daemon", "store", read_string, AT(store) },
	{ "daemon", "socket", read_socket, AT(socket) },
	{ "daemon", "devices", read_devices, AT(devices) },
	{ "daemon", "metrics_listen", read_host_and_port, AT(metrics_listen) },
	{ "limits", "connections", read_count, AT(limits.connections) },
	{ "limits", "connections_per_user", read_count, AT(limits.connections_per_user) },
	{ "limits", "jobs", read_count, AT(limits.jobs) },
	{ "limits", "jobs_per_user", read_count, AT(limits.jobs_per_user) },
	{ "confine", "mode", read_confine_mode, AT(confine.mode) },
	{ "confine", "readable", read_paths, AT(confine.readable) },
	{ "confine", "writable", read_paths, AT(confine.writable) },
	{ "confine", "memory_mebibytes", read_count, AT(confine.memory_mebibytes) },
	{ "measure", "compiler", read_string, AT(compiler) },
	{ "measure", "compile_jobs", read_count, AT(compile_jobs) },
	{ "measure", "scratch", read_string, AT(scratch) },
	{ "measure", "reserved_cores", read_cores, AT(reserved_cores) },
	{ "measure", "device_lock", read_switch, AT(device_lock) },
	{ "measure", "lock_dir", read_string, AT(lock_dir) },
	{ "measure", "lock_wait", read_seconds, AT(lock_wait) },
	{ "download", "tophub_location", read_mirror, AT(download.tophub) },
	{ "download", "proxy", read_string, AT(download.proxy) },
	{ "download", "timeout", read_seconds, AT(download.timeout) },
	{ "download", "attempts", read_count, AT(download.attempts) },
	{ "download", "max_mebibytes", read_mebibytes, AT(download.max_bytes) },
	{ "fleet", "url", read_fleet_url, AT(fleet.url) },
	{ "fleet", "name", read_host_name, AT(fleet.name) },
	{ "fleet", "takeover_after", read_takeover, AT(fleet.takeover_after) },
	{ "fleet", "attempts", read_count, AT(fleet.attempts) },
	{ "fleet", "replicas", read_replicas, AT(fleet.replicas) },
	{ "fleet", "keep_log", read_keep_log, AT(fleet.keep_log) },
	{ "fleet", "user", read_string, AT(fleet.user) },
	{ "fleet", "password_file", read_string, AT(fleet.password_file) },
	{ "fleet", "token_file", read_string, AT(fleet.token_file) },
	{ "fleet", "credentials_file", read_string, AT(fleet.credentials_file) },
	{ "fleet", "ca_file", read_string, AT(fleet.ca_file) },
	{ "fleet", "certificate_file", read_string, AT(fleet.certificate_file) },
	{ "fleet", "key_file", read_string, AT(fleet.key_file) },
	{ "repository", "url", read_url, offsetof(struct repository, url) },
	{ "repository", "key", read_public_key, offsetof(struct repository, key) },
	{ 0 },
};

/* Adds it if it is new. */
static int find_repository(struct settings *settings, const char *name, void **out,
			   struct error *err)
{
	struct repository **link = &settings->download.repositories;

	if (!is_plain_word(name) || streq(name, TOPHUB_REPOSITORY) || streq(name, FROM_A_FILE))
		return fail_input(err, "a repository needs a plain name of its own");
	while (*link && !streq((*link)->name, name))
		link = &(*link)->next;
	if (!*link) {
		*link = xarena_alloc(&settings->arena, 1, sizeof(**link));
		(*link)->name = xarena_strdup(&settings->arena, name);
	}
	*out = *link;
	return 0;
}

static int apply(struct settings *settings, const char *section, const char *name,
		 const char *value, struct error *err)
{
	const char *repository =
		streq(section, "repository") ? "" : after_prefix(section, "repository ");
	void *holder = settings;

	if (repository && find_repository(settings, repository, &holder, err) < 0)
		return failure(err);
	for (const struct setting_key *key = setting_keys; key->name; key++)
		if (streq(key->section, repository ? "repository" : section) &&
		    streq(key->name, name))
			return *value ? key->read(&settings->arena, value,
						  (char *)holder + key->offset, err)
				      : fail_input(err, "it has no value");
	return fail_input(err, "there is no such setting; see autotuned(8)");
}

static int on_setting(void *context, const char *section, const char *name, const char *value)
{
	struct reader *reader = context;

	if (!reader->failed_line &&
	    apply(reader->settings, section, name, value, reader->err) < 0) {
		error_prefix(reader->err, "[%s] %s", section, name);
		reader->failed_line = reader->line;
	}
	return !reader->failed_line;
}

/* inih knows only the comments that start with a semicolon. */
static void drop_comment(char *line)
{
	char *at = line;

	while (*at && !(strchr(" \t", at[0]) && at[1] == '#'))
		at++;
	*at = '\0';
}

/* Drops indentation, which inih would take for a continued value. */
static char *next_line(char *buffer, int size, void *context)
{
	struct reader *reader = context;
	char *line = strsep(&reader->rest, "\n");

	if (!line)
		return NULL;
	reader->line++;
	drop_comment(line);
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
	if (!settings->fleet.user != !settings->fleet.password_file)
		return fail_input(err, "%s: [fleet] user and password_file go together", path);
	if (!settings->fleet.certificate_file != !settings->fleet.key_file)
		return fail_input(err, "%s: [fleet] certificate_file and key_file go together",
				  path);
	return read_string(&settings->arena, path, &settings->file, err);
}

static int read_usual_file(struct settings *settings, struct error *err)
{
	const char *config_home = env_value("XDG_CONFIG_HOME"), *home = env_value("HOME");
	autofree char *own = config_home
				     ? format_string("%s/autotuned.conf", config_home)
				     : format_string("%s/.config/autotuned.conf", home ? home : "");
	const char *system_wide = SYSCONFDIR "/autotuned.conf";

	if (env_value("AUTOTUNE_CONFIG"))
		return read_file(settings, env_value("AUTOTUNE_CONFIG"), err);
	if (access(own, R_OK) == 0)
		return read_file(settings, own, err);
	return access(system_wide, R_OK) == 0 ? read_file(settings, system_wide, err) : 0;
}

/* The first comes with the service, which may write nowhere else that users can. */
static const char *usual_lock_dir(void)
{
	if (access("/run/lock/autotuned", W_OK) == 0)
		return "/run/lock/autotuned";
	return access("/run/lock", W_OK) == 0 ? "/run/lock" : "/tmp";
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
	return path ? read_string(&settings->arena, path, &settings->compiler, err)
		    : fail_errno(err, "cannot find %s", settings->compiler);
}

int settings_load(struct settings *settings, const char *path, struct error *err)
{
	*settings = (struct settings){
		.compiler = "cc",
		.device_lock = true,
		.lock_dir = usual_lock_dir(),
		.lock_wait = 60,
		.compile_jobs = cores_usable(),
		.confine.mode = CONFINE_AUTO,
		.limits = { .connections = 2000,
			    .connections_per_user = 1000,
			    .jobs = 10000,
			    .jobs_per_user = 1000 },
		.download = { .timeout = 10, .attempts = 3, .max_bytes = (uint64_t)256 << 20 },
		.fleet = { .takeover_after = 30, .attempts = 3, .replicas = 1 },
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
