/* What the config file, the environment and the command line decide. */
#pragma once

#include <sched.h>

#include "base/arena.h"
#include "base/text.h"

struct repository {
	const char *name, *url, *key;
	struct repository *next;
};

/* As TopHub's location, it forbids every download. */
#define NO_DOWNLOADS "NONE"

struct download_settings {
	const char *tophub; /* its location; NULL for the official one */
	const char *proxy;  /* NULL for the environment's */
	double timeout;
	size_t attempts;
	uint64_t max_bytes;
	struct repository *repositories;
};

enum confine_mode {
	CONFINE_OFF,
	CONFINE_AUTO,	  /* as far as the kernel can */
	CONFINE_REQUIRED, /* or no job runs */
};

struct confine_settings {
	enum confine_mode mode;
	const char *readable, *writable; /* more paths, with colons between; may be NULL */
	size_t memory_mebibytes;	 /* of one worker or compiler; 0 for the default */
};

struct limit_settings {
	size_t connections, connections_per_user;
	size_t jobs, jobs_per_user; /* that are queued or running */
};

#define MAX_FLEET_SERVERS 32
#define MAX_HOST_NAME 128
#define MAX_HOST_DEVICES 192

struct fleet_settings {
	const char *url;  /* of the broker's servers, with commas between; NULL for no fleet */
	const char *name; /* of this host; NULL for its host name */
	double takeover_after;
	double keep_log; /* 0 leaves it to the broker */
	size_t attempts, replicas;
	/* Each of these may be NULL. */
	const char *user, *password_file, *token_file, *credentials_file;
	const char *ca_file, *certificate_file, *key_file;
};

struct settings {
	struct arena arena;
	const char *file; /* that was read, or NULL */
	const char *store;
	const char *socket;
	const char *metrics_listen; /* HOST:PORT, or NULL */
	const char *devices; /* to tune on: names with commas between, "none", or NULL for all */
	const char *compiler;
	const char *scratch; /* NULL for a directory in the store */
	bool device_lock;
	const char *lock_dir;
	double lock_wait;
	size_t compile_jobs;
	cpu_set_t reserved_cores; /* for timings alone; may be empty */
	struct confine_settings confine;
	struct limit_settings limits;
	struct download_settings download;
	struct fleet_settings fleet;
};

/* A key of the config file. Each is described in man/autotuned.8 and etc/autotuned.conf. */
struct setting_key {
	const char *section, *name;
	size_t offset; /* in the settings, or in a repository */
	int (*read)(const char *value, void *out, struct error *err); /* NULL for a string */
	int (*check)(const char *string, struct error *err);	      /* may be NULL */
	bool is_list; /* lines are short, so each adds to those before it */
};

/* It ends with an empty row. */
extern const struct setting_key setting_keys[];

/* Reads @path, or with NULL the first of the usual files that exists, and then the environment. */
int settings_load(struct settings *settings, const char *path, struct error *err);
void settings_free(struct settings *settings);
int settings_check_devices(const char *list, struct error *err);
int settings_check_url(const char *url, struct error *err);
int settings_check_fleet_url(const char *urls, struct error *err);
/* Adds @urls without any password or token that they hold. */
void text_add_without_passwords(struct text *text, const char *urls);
