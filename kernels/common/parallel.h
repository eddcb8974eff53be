/* Runs a function on THREADS threads, the caller's among them. It needs no linker flag. */
#pragma once

typedef void part_function(void *context, int part);

#if THREADS == 1

static inline void run_parts(part_function *function, void *context)
{
	function(context, 0);
}

#else

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>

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

/* Linux may queue a new thread behind its busy creator for milliseconds, unless told not to. */
static void avoid_this_core(pthread_attr_t *attributes)
{
#ifdef CPU_CLR
	int here = sched_getcpu();
	cpu_set_t others;

	if (here < 0 || sched_getaffinity(0, sizeof(others), &others) < 0 ||
	    CPU_COUNT(&others) < THREADS)
		return;
	CPU_CLR(here, &others);
	pthread_attr_setaffinity_np(attributes, sizeof(others), &others);
#endif
	(void)attributes;
}

/* A program that defines this lends its threads. It returns once all @count parts are done. */
void autotune_run_parts(part_function *function, void *context, int count)
	__attribute__((weak, visibility("default")));

/* A part that cannot get a thread is done by the caller. */
static void run_parts(part_function *function, void *context)
{
	struct part parts[THREADS];
	pthread_attr_t attributes;

#if SHAPE_POOL
	if (autotune_run_parts) {
		autotune_run_parts(function, context, THREADS);
		return;
	}
#endif
	pthread_attr_init(&attributes);
	avoid_this_core(&attributes);
	for (int i = 0; i < THREADS; i++) {
		parts[i] = (struct part){ .function = function, .context = context, .number = i };
		parts[i].has_thread = i > 0 && pthread_create(&parts[i].thread, &attributes,
							      run_part, &parts[i]) == 0;
	}
	pthread_attr_destroy(&attributes);
	for (int i = 0; i < THREADS; i++) {
		if (parts[i].has_thread)
			pthread_join(parts[i].thread, NULL);
		else
			run_part(&parts[i]);
	}
}

#endif
