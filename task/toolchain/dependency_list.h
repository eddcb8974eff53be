/*
 * The files outside a task that its builds have read: headers and libraries. The list passes
 * between worker, store, client and lock file, in the one JSON form that this module reads and
 * writes.
 */
#pragma once

#include "task/task.h"

#define MAX_DEPENDENCIES 20000
#define MAX_SEARCH_PATHS 16

/* By how a file is found. */
enum dependency_kind {
	DEPENDENCY_HEADER,
	DEPENDENCY_LINKED,
	DEPENDENCY_LOADED,
	DEPENDENCY_KIND_COUNT,
};

/* No string is NULL. */
struct dependency {
	enum dependency_kind kind;
	const char *name; /* within the search path; empty if only its path leads to it */
	const char *path;
	const char *content; /* a digest, or a word for why there is none; empty if never read */
	const char *stamp;   /* while the file has it, it need not be read again; may be empty */
};

/* Start from a zeroed one. */
struct dependencies {
	struct arena arena;
	struct digest source; /* the task's own hash */
	struct search_path {
		const char *origin; /* an option such as -I, or a variable */
		const char *dirs;   /* with colons between */
	} search_paths[MAX_SEARCH_PATHS];
	size_t search_path_count;
	struct dependency *files;
	size_t count, capacity;
	/* The first contents that a store sees stand for the task's own hash. */
	bool has_alias;
	struct digest alias_from, alias_to;

	const char
		*copies; /* a directory whose files stand for those of their paths; not encoded */
};

/* How much of a list its JSON holds. */
enum dependency_detail {
	DEPENDENCIES_WHOLE,
	DEPENDENCIES_FOR_LOCK,	 /* without the stamps, which hold on this host only */
	DEPENDENCIES_FOR_STORES, /* nor the contents, which other stores read for themselves */
};

void dependencies_free(struct dependencies *list);
#define autodependencies CLEANUP(dependencies_free) struct dependencies

/* These copy the strings. */
int dependencies_append(struct dependencies *list, const struct dependency *file,
			struct error *err);
int dependencies_set_dirs(struct dependencies *list, const char *origin, const char *dirs,
			  struct error *err);
/* Empty if it has none from @origin. */
const char *dependencies_dirs(const struct dependencies *list, const char *origin);

/* NULL if memory ran out. */
json_t *dependencies_to_json(const struct dependencies *list, enum dependency_detail detail);
/* Start from a zeroed @out, and free it even after an error. */
int dependencies_from_json(const json_t *json, struct dependencies *out, struct error *err);
/* ERR_INPUT unless it is a list for other stores. *@source is its task's own hash. */
int dependencies_check_shared(const json_t *json, struct digest *source, struct error *err);
