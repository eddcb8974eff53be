/* Keeps this process on as many cores as the kernel that is being timed has threads. */
#pragma once

#include <sched.h>
#include <stddef.h>

struct pinning {
	cpu_set_t allowed;	/* before any pinning */
	int cores[CPU_SETSIZE]; /* in the order in which they are taken */
	size_t core_count;
	size_t threads, most_threads; /* now, and so far */
};

/* The @reserved CPUs are taken first. */
void pinning_init(struct pinning *pinning, const cpu_set_t *reserved);
/* With more @threads than there are cores, all CPUs are allowed. */
void pinning_set(struct pinning *pinning, size_t threads);

size_t count_own_threads(void);
