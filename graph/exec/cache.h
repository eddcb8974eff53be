/*
 * The directory of compiled kernels, which any number of runs may share. A link named after all
 * that went into a kernel leads to a file named after its own content, so a damaged one is built
 * again. Beyond a limit the least recently used are removed, except those that some run is using.
 */
#pragma once

#include "base/digest.h"

/* A zeroed one is closed. */
struct kernel_cache {
	char *dir;
	int fd; /* of the directory. Its locks say which kernels this run uses */
	int64_t limit;
	bool is_temporary;
};

/* Where the environment says, or failing that in a temporary directory. */
int kernel_cache_open(struct kernel_cache *cache, struct error *err);
/* Also has PoCL keep its files there, within the limit. It reads its variable as it is loaded. */
int kernel_cache_open_for_pocl(struct kernel_cache *cache, struct error *err);
/* Also brings it within its limit. */
void kernel_cache_close(struct kernel_cache *cache);

/* These two give a new string: the path of a file that stays until the cache is closed. */
char *kernel_cache_find(const struct kernel_cache *cache, const struct digest *key);
/* Takes over the file @built, which must be in a build directory. Threads may call it at once. */
char *kernel_cache_add(const struct kernel_cache *cache, const struct digest *keys,
		       size_t key_count, const char *built, struct error *err);

/* A new string, or NULL: a new directory to build in. */
char *kernel_cache_begin_building(const struct kernel_cache *cache, struct error *err);
/* Removes that directory, and brings the cache back within its limit. */
void kernel_cache_end_building(const struct kernel_cache *cache, const char *dir);
