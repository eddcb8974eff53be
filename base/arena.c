#include "base/arena.h"

#include <stdalign.h>

#include "base/memory.h"

#define BLOCK_BYTES 4096

struct arena_block {
	struct arena_block *next;
	size_t used;
	size_t size;
	alignas(max_align_t) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	struct arena_block *block = arena->blocks;
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
		return NULL;
	bytes = roundup(bytes, alignof(max_align_t));
	if (!block || bytes > block->size - block->used) {
		block = malloc(sizeof(*block) + MAX(bytes, BLOCK_BYTES));
		if (!block)
			return NULL;
		block->next = arena->blocks;
		block->used = 0;
		block->size = MAX(bytes, BLOCK_BYTES);
		arena->blocks = block;
	}
	block->used += bytes;
	return memset(block->bytes + block->used - bytes, 0, bytes);
}

char *arena_strndup(struct arena *arena, const char *string, size_t length)
{
	char *copy = arena_alloc(arena, length + 1, 1);

	return copy ? memcpy(copy, string, length) : NULL;
}

void *xarena_alloc(struct arena *arena, size_t count, size_t size)
{
	return or_exit(arena_alloc(arena, count, size));
}

char *xarena_strdup(struct arena *arena, const char *string)
{
	return or_exit(arena_strdup(arena, string));
}

struct arena_mark arena_mark(const struct arena *arena)
{
	return (struct arena_mark){ arena->blocks, arena->blocks ? arena->blocks->used : 0 };
}

void arena_rewind(struct arena *arena, struct arena_mark mark)
{
	while (arena->blocks && arena->blocks != mark.block) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	if (mark.block)
		mark.block->used = mark.used;
}

void arena_free(struct arena *arena)
{
	arena_rewind(arena, (struct arena_mark){ 0 });
}
