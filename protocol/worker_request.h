/*
 * What the daemon asks of a worker. A request borrows all that it points to. Shapes and configs go
 * by name, as JSON, since only a workload can resolve them.
 */
#pragma once

#include "protocol/race.h"

/* Lists a back end's devices. Only this one needs no open request before it. */
struct describe_request {
	const char *backend;
	const char *compiler;
};

enum worker_role {
	WORKER_BUILD,
	WORKER_TIME,
	WORKER_REFERENCE, /* runs on the host, and loads no driver */
};

struct worker_toolchain {
	const char *compiler;
	json_t *environment; /* may be NULL */
};

/* What the settings add to a worker's confinement. */
struct confinement_rules {
	const char *readable, *writable; /* paths with colons between */
	json_t *hidden;			 /* paths that stay closed even inside an open directory */
	size_t memory_bytes;		 /* 0 for all of the host's */
};

/* Sets a worker up, for good, with one task on one device. */
struct open_request {
	enum worker_role role;
	json_t *task, *shape, *device;
	enum cache_mode cache;
	uint64_t seed;
	const char *reserved_cores;
	bool is_confined;
	struct confinement_rules confinement;
	struct worker_toolchain trusted;   /* the confinement admits the paths that it names */
	struct worker_toolchain toolchain; /* the job's, which applies within the confinement */
};

/* Hashes the files on a list anew, and adds those that a build read. */
struct dependencies_request {
	json_t *dependencies;
	const char *build; /* its path, or NULL */
};

/* Compiles a config into the scratch directory. */
struct build_request {
	json_t *shape; /* NULL for the one that the worker was opened with */
	json_t *config;
	const char *path;
};

/* Loads, checks and times some builds in turns. The fields are those of struct race. */
struct race_request {
	enum race_kind kind;
	json_t *shape; /* as in a build request */
	json_t *configs[RACE_MAX_CONFIGS];
	const char *paths[RACE_MAX_CONFIGS];
	size_t count;
	double wanted_seconds, max_seconds;
	bool compares_runs;
};

enum worker_action {
	WORKER_DO_DESCRIBE,
	WORKER_DO_OPEN,
	WORKER_DO_COMPILER, /* gives the version of one of the job's compilers */
	WORKER_DO_DEPENDENCIES,
	WORKER_DO_BUILD,
	WORKER_DO_RACE,
};

struct worker_request {
	enum worker_action action;
	union {
		struct describe_request describe;
		struct open_request open;
		const char *compiler; /* its command */
		struct dependencies_request dependencies;
		struct build_request build;
		struct race_request race;
	};
};

json_t *worker_request_to_json(const struct worker_request *request);
/* @out borrows from @json. */
int worker_request_from_json(const json_t *json, struct worker_request *out, struct error *err);
