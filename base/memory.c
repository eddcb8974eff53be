#include "base/memory.h"

#include <jansson.h>

#include "base/log.h"

static _Noreturn void exit_out_of_memory(void)
{
	log_error("out of memory");
	_exit(EXIT_FAILURE);
}

void *or_exit(void *memory)
{
	if (!memory)
		exit_out_of_memory();
	return memory;
}

void memory_exit_on_failure(void)
{
	error_set_memory_handler(exit_out_of_memory);
	json_set_alloc_funcs(xmalloc, free);
}

void *xmalloc(size_t size)
{
	return or_exit(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
	return or_exit(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xmemdup(const void *bytes, size_t count)
{
	void *copy = xmalloc(count);

	return count > 0 ? memcpy(copy, bytes, count) : copy;
}

char *xstrdup(const char *string)
{
	return or_exit(strdup(string));
}

char *xstrndup(const char *string, size_t length)
{
	return or_exit(strndup(string, length));
}

void array_grow(void *address, size_t *capacity, size_t count, size_t item_size)
{
	if (!array_reserve(address, capacity, count, item_size))
		exit_out_of_memory();
}
