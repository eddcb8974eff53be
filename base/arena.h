/* Many small allocations with one lifetime. A zeroed arena is empty and ready. */
#pragma once

#include "base/util.h"

struct arena {
	struct arena_block *blocks;
};

#define autoarena CLEANUP(arena_free) struct arena

/* Zeroed memory, or NULL. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
char *arena_strndup(struct arena *arena, const char *string, size_t length);
/* For programs: these exit as xmalloc() does. */
void *xarena_alloc(struct arena *arena, size_t count, size_t size) ALLOCATES;
char *xarena_strdup(struct arena *arena, const char *string) ALLOCATES;
void arena_free(struct arena *arena);

struct arena_mark {
	struct arena_block *block;
	size_t used;
};

struct arena_mark arena_mark(const struct arena *arena);
/* Frees all that was allocated after @mark was taken. */
void arena_rewind(struct arena *arena, struct arena_mark mark);

static inline char *arena_strdup(struct arena *arena, const char *string)
{
	return arena_strndup(arena, string, strlen(string));
}
