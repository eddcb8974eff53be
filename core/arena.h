/* Many small allocations with one lifetime. A zeroed arena is empty and ready. */
#pragma once

#include "core/util.h"

struct arena {
	struct arena_block *blocks;
};

#define autoarena CLEANUP(arena_free) struct arena

/* Zeroed memory, or NULL. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
char *arena_strndup(struct arena *arena, const char *string, size_t length);
void arena_free(struct arena *arena);

static inline char *arena_strdup(struct arena *arena, const char *string)
{
	return arena_strndup(arena, string, strlen(string));
}
