/*
 * jansson must never see an allocation fail. Its parser then drops a character and goes on, which
 * garbles a string or overruns a buffer, and its packer leaves optional fields out. So we wait a
 * moment for memory, and failing that exit: all that was acknowledged is on disk.
 */
#include "core/clock.h"
#include "core/json.h"
#include "core/log.h"

#define ATTEMPTS 3
#define PAUSE_SECONDS 0.001

static void *allocate_or_exit(size_t size)
{
	for (int i = 0; i < ATTEMPTS; i++) {
		void *memory = malloc(size);

		if (memory)
			return memory;
		clock_sleep(i * PAUSE_SECONDS);
	}
	log_error("out of memory");
	_exit(EXIT_FAILURE);
}

__attribute__((constructor)) static void install_allocator(void)
{
	json_set_alloc_funcs(allocate_or_exit, free);
}
