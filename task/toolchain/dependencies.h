/*
 * Finds and reads the files on a task's list of dependencies. Their contents count in the source
 * hash under which trials are stored and sought.
 */
#pragma once

#include "task/toolchain/dependency_list.h"

enum dependency_reading {
	READ_CHANGED_FILES,
	READ_NO_FILE, /* one that may have changed then counts as changed */
};

/* Makes a zeroed @list the empty one of @task. */
int dependencies_init(struct dependencies *list, const struct task *task, struct error *err);

/* Looks for each file as a build under @environment would, and notes what it holds now. */
int dependencies_refresh(struct dependencies *list, const json_t *environment,
			 enum dependency_reading reading, struct error *err);
/* Adds those in @paths, an object from path to kind, that are new. The hash stays as it is. */
int dependencies_add(struct dependencies *list, const json_t *environment, json_t *paths,
		     struct error *err);
struct digest dependencies_source_hash(const struct dependencies *list);

/* A new string: the task's and the environment's directories, with colons between. */
char *dependencies_search_path(const struct dependencies *list, const json_t *environment,
			       enum dependency_kind kind);
/* A new string: the file of that name in those directories, or NULL. */
char *dependencies_find(const struct dependencies *list, const json_t *environment,
			enum dependency_kind kind, const char *name);
/* The same, in the directories that compilers and loaders search by default. */
char *dependencies_find_in_system(enum dependency_kind kind, const char *name);
/* A new string: the file to open for @path, which is its copy if the list has one. */
char *dependencies_locate(const struct dependencies *list, const char *path);
/* Makes the search paths in @environment stand for any that a later environment lacks. */
int dependencies_set_default_paths(struct dependencies *list, const json_t *environment,
				   struct error *err);
/* The first file whose content is not as in @before, or NULL. Absent ones count if asked for. */
const char *dependencies_first_change(const struct dependencies *before,
				      const struct dependencies *after, bool or_absent);
/*
 * True if a build that failed for @reason may have lacked a header or a library. No list can name a
 * file that is not there, so such a config is worth another try.
 */
bool dependencies_may_be_missing(const struct task *task, const char *reason);
