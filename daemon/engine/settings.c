#include "daemon/engine/settings.h"

#include <ctype.h>
#include <ini.h>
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

static int read_switch(const char *value, void *out, struct error *err)
{
	static const char *const words[] = { "off", "on", "no", "yes", "false", "true", "0", "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strcasecmp(words[i], value) == 0) {
			*(bool *)out = i % 2;
			return 0;
		}
	}
	return fail_input(err, "'%s' is neither on nor off", value);
}

static int read_count(const char *value, void *out, struct error *err)
{
	int64_t count;

	if (!parse_integer(value, &count) || count < 1 || count > MAX_COUNT)
		return fail_input(err, "'%s' is not a whole number from 1 to %d", value, MAX_COUNT);
	*(size_t *)out = (size_t)count;
	return 0;
}

static int read_mebibytes(const char *value, void *out, struct error *err)
{
	size_t count = 0;

	if (read_count(value, &count, err) < 0)
		return failure(err);
	*(uint64_t *)out = (uint64_t)count << 20;
	return 0;
}

static int read_replicas(const char *value, void *out, struct error *err)
{
	if (read_count(value, out, err) < 0 || *(size_t *)out > MAX_REPLICAS)
		return fail_input(err, "'%s' is not from 1 to %d", value, MAX_REPLICAS);
	return 0;
}

static int read_seconds(const char *value, void *out, struct error *err)
{
	return duration_parse(value, out, err);
}

static int read_seconds_up_to(double most, const char *in_words, const char *value, double *out,
			      struct error *err)
{
	if (duration_parse(value, out, err) < 0)
		return failure(err);
	if (*out < 1 || *out > most)
		return fail_input(err, "'%s' is not from 1s to %s", value, in_words);
	return 0;
}

static int read_takeover(const char *value, void *out, struct error *err)
{
	return read_seconds_up_to(3600, "1h", value, out, err);
}

static int read_keep_log(const char *value, void *out, struct error *err)
{
	return read_seconds_up_to(3650 * 86400.0, "3650d", value, out, err);
}

static int read_cores(const char *value, void *out, struct error *err)
{
	return cores_parse(value, out, err);
}

static int read_confine_mode(const char *value, void *out, struct error *err)
{
	static const char *const words[] = { "off", "auto", "required" };
	int found = name_index(words, ARRAY_SIZE(words), value);

	if (found < 0)
		return fail_input(err, "'%s' is none of auto, required and off", value);
	*(enum confine_mode *)out = (enum confine_mode)found;
	return 0;
}

static int check_socket(const char *value, struct error *err)
{
	return unix_address(value, &(struct sockaddr_un){ 0 }, err);
}

static int check_paths(const char *value, struct error *err)
{
	for (const char *path = value, *end = value; *end; path = end + 1) {
		end = strchrnul(path, ':');
		if (*path != '/')
			return fail_input(err, "'%.*s' is no absolute path", (int)(end - path),
					  path);
	}
	if (strlen(value) > MAX_PATHS_BYTES)
		return fail_input(err, "the paths take more than %d bytes", MAX_PATHS_BYTES);
	return 0;
}

static int check_host_and_port(const char *value, struct error *err)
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
	return 0;
}

static int check_mirror(const char *value, struct error *err)
{
	return streq(value, NO_DOWNLOADS) ? 0 : settings_check_url(value, err);
}

static int check_public_key(const char *value, struct error *err)
{
	return public_key_parse(value, &(struct public_key){ 0 }, err);
}

static int check_host_name(const char *value, struct error *err)
{
	if (!is_plain_word(value) || strlen(value) > MAX_HOST_NAME)
		return fail_input(err, "'%s' is not up to %d letters, digits and _.+-", value,
				  MAX_HOST_NAME);
	return 0;
}

#define AT(field) offsetof(struct settings, field)

const struct setting_key setting_keys[] = {
	{ "daemon", "store", .offset = AT(store) },
	{ "daemon", "socket", AT(socket), .check = check_socket },
	{ "daemon", "devices", AT(devices), .check = settings_check_devices },
	{ "daemon", "metrics_listen", AT(metrics_listen), .check = check_host_and_port },
	{ "limits", "connections", AT(limits.connections), .read = read_count },
	{ "limits", "connections_per_user", AT(limits.connections_per_user), .read = read_count },
	{ "limits", "jobs", AT(limits.jobs), .read = read_count },
	{ "limits", "jobs_per_user", AT(limits.jobs_per_user), .read = read_count },
	{ "confine", "mode", AT(confine.mode), .read = read_confine_mode },
	{ "confine", "readable", AT(confine.readable), .check = check_paths, .is_list = true },
	{ "confine", "writable", AT(confine.writable), .check = check_paths, .is_list = true },
	{ "confine", "memory_mebibytes", AT(confine.memory_mebibytes), .read = read_count },
	{ "measure", "compiler", .offset = AT(compiler) },
	{ "measure", "compile_jobs", AT(compile_jobs), .read = read_count },
	{ "measure", "scratch", .offset = AT(scratch) },
	{ "measure", "reserved_cores", AT(reserved_cores), .read = read_cores },
	{ "measure", "device_lock", AT(device_lock), .read = read_switch },
	{ "measure", "lock_dir", .offset = AT(lock_dir) },
	{ "measure", "lock_wait", AT(lock_wait), .read = read_seconds },
	{ "download", "tophub_location", AT(download.tophub), .check = check_mirror },
	{ "download", "proxy", .offset = AT(download.proxy) },
	{ "download", "timeout", AT(download.timeout), .read = read_seconds },
	{ "download", "attempts", AT(download.attempts), .read = read_count },
	{ "download", "max_mebibytes", AT(download.max_bytes), .read = read_mebibytes },
	{ "fleet", "url", AT(fleet.url), .check = settings_check_fleet_url },
	{ "fleet", "name", AT(fleet.name), .check = check_host_name },
	{ "fleet", "takeover_after", AT(fleet.takeover_after), .read = read_takeover },
	{ "fleet", "attempts", AT(fleet.attempts), .read = read_count },
	{ "fleet", "replicas", AT(fleet.replicas), .read = read_replicas },
	{ "fleet", "keep_log", AT(fleet.keep_log), .read = read_keep_log },
	{ "fleet", "user", .offset = AT(fleet.user) },
	{ "fleet", "password_file", .offset = AT(fleet.password_file) },
	{ "fleet", "token_file", .offset = AT(fleet.token_file) },
	{ "fleet", "credentials_file", .offset = AT(fleet.credentials_file) },
	{ "fleet", "ca_file", .offset = AT(fleet.ca_file) },
	{ "fleet", "certificate_file", .offset = AT(fleet.certificate_file) },
	{ "fleet", "key_file", .offset = AT(fleet.key_file) },
	{ "repository", "url", offsetof(struct repository, url), .check = settings_check_url },
	{ "repository", "key", offsetof(struct repository, key), .check = check_public_key },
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

static int set(struct arena *arena, const struct setting_key *key, const char *value, void *out,
	       struct error *err)
{
	const char **string = out;
	autofree char *all =
		key->is_list && *string ? format_string("%s:%s", *string, value) : NULL;

	if (!*value)
		return fail_input(err, "it has no value");
	if (key->read)
		return key->read(value, out, err);
	*string = xarena_strdup(arena, all ? all : value);
	return key->check ? key->check(*string, err) : 0;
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
			return set(&settings->arena, key, value, (char *)holder + key->offset, err);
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
	settings->file = xarena_strdup(&settings->arena, path);
	return 0;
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
	if (!here)
		return fail_errno(err, "cannot find %s", settings->compiler);
	path = format_string("%s/%s", here, settings->compiler);
	settings->compiler = xarena_strdup(&settings->arena, path);
	return 0;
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
