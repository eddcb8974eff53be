/*
 * The files outside a task that its builds have read: headers and libraries. Their contents count
 * in the source hash under which trials are stored and sought.
 *
 * The list is a JSON object, since it passes between worker, store, client and lock file. The first
 * contents that a store sees stand for the task's own hash, so records from elsewhere still match.
 */
#pragma once

#include "task/task.h"

/* By how a file is found. */
enum dependency_kind {
	DEPENDENCY_HEADER,
	DEPENDENCY_LINKED,
	DEPENDENCY_LOADED,
	DEPENDENCY_KIND_COUNT,
};

enum dependency_reading {
	READ_CHANGED_FILES,
	READ_NO_FILE, /* one that may have changed then counts as changed */
};

/* An empty list. */
json_t *dependencies_new(const struct task *task);
size_t dependencies_count(const json_t *dependencies);

/* Looks for each file as a build under @environment would, and notes what it holds now. */
int dependencies_refresh(json_t *dependencies, const json_t *environment,
			 enum dependency_reading reading, struct error *err);
/* Adds those in @paths, an object from path to kind, that are new. The hash stays as it is. */
int dependencies_add(json_t *dependencies, const json_t *environment, json_t *paths,
		     struct error *err);
struct digest dependencies_source_hash(const json_t *dependencies);

/* A new string: the task's and the environment's directories, with colons between. */
char *dependencies_search_path(const json_t *dependencies, const json_t *environment,
			       enum dependency_kind kind);
/* A new string: the file of that name in those directories, or NULL. */
char *dependencies_find(const json_t *dependencies, const json_t *environment,
			enum dependency_kind kind, const char *name);
/* The same, in the directories that compilers and loaders search by default. */
char *dependencies_find_in_system(enum dependency_kind kind, const char *name);
/* Makes the search paths in @environment stand for any that a later environment lacks. */
int dependencies_set_default_paths(json_t *dependencies, const json_t *environment,
				   struct error *err);
/* The first file whose content is not as in @before, or NULL. Absent ones count if asked for. */
const char *dependencies_first_change(const json_t *before, const json_t *after, bool or_absent);
/*
 * True if a build that failed for @reason may have lacked a header or a library. No list can name a
 * file that is not there, so such a config is worth another try.
 */
bool dependencies_may_be_missing(const struct task *task, const char *reason);
/* Drops what holds on this host only, so that a lock file can have the list. */
void dependencies_forget_stamps(json_t *dependencies);
/* A copy for other stores, which read the contents for themselves. */
json_t *dependencies_to_share(const json_t *dependencies);
/* ERR_INPUT if it is no such copy. *@source is its task's own hash. */
int dependencies_check_shared(json_t *dependencies, struct digest *source, struct error *err);
