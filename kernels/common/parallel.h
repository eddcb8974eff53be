/* Runs a function on THREADS threads, the caller's among them. It needs no linker flag. */
#pragma once

typedef void part_function(void *context, int part);

#if THREADS == 1

static inline void run_parts(part_function *function, void *context)
{
	function(context, 0);
}

#else

#include <pthread.h>

struct part {
	part_function *function;
	void *context;
	int number;
	int has_thread;
	pthread_t thread;
};

static void *run_part(void *argument)
{
	struct part *part = argument;

	part->function(part->context, part->number);
	return NULL;
}

/* A part that cannot get a thread is done by the caller. */
static void run_parts(part_function *function, void *context)
{
	struct part parts[THREADS];

	for (int i = 0; i < THREADS; i++) {
		parts[i] = (struct part){ .function = function, .context = context, .number = i };
		parts[i].has_thread =
			i > 0 && pthread_create(&parts[i].thread, NULL, run_part, &parts[i]) == 0;
	}
	for (int i = 0; i < THREADS; i++) {
		if (parts[i].has_thread)
			pthread_join(parts[i].thread, NULL);
		else
			run_part(&parts[i]);
	}
}

#endif
