/* Small helpers that every module uses. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

/* A variable marked so is released when it leaves scope. STEAL() passes it on instead. */
#define CLEANUP(function) __attribute__((cleanup(function)))
#define autofree CLEANUP(free_pointer)
#define autoclose CLEANUP(close_descriptor)
#define STEAL(pointer) ((__typeof__(pointer))steal_pointer(&(pointer)))

/* Defines release##p, for CLEANUP() on a pointer that @release frees. */
#define DEFINE_CLEANUP(type, release)                 \
	static inline void release##p(type **pointer) \
	{                                             \
		release(*pointer);                    \
	}

static inline void *steal_pointer(void *address)
{
	void **pointer = address;
	void *value = *pointer;

	*pointer = NULL;
	return value;
}

static inline void free_pointer(void *address)
{
	free(*(void **)address);
}

static inline void close_descriptor(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

static inline int steal_descriptor(int *fd)
{
	int value = *fd;

	*fd = -1;
	return value;
}

static inline bool streq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* What follows @prefix in @text, or NULL if @text does not start with it. */
static inline const char *after_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

/* The position of @name among @names, or -1. */
static inline int name_index(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (name && names[i] && streq(names[i], name))
			return (int)i;
	return -1;
}

/* An environment variable, with an empty one counted as unset. */
static inline const char *env_value(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* Makes room for item number @count in the heap array at @address. False if memory ran out. */
static inline bool array_reserve(void *address, size_t *capacity, size_t count, size_t item_size)
{
	void **items = address;
	size_t wanted = MAX(2 * count, 16);
	void *grown;

	if (count < *capacity)
		return true;
	grown = reallocarray(*items, wanted, item_size);
	if (!grown)
		return false;
	*items = grown;
	*capacity = wanted;
	return true;
}
