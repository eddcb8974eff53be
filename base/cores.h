/* Sets of logical CPUs, written as the kernel and taskset write them: "2-3,8". */
#pragma once

#include <sched.h>

#include "base/text.h"

int cores_parse(const char *list, cpu_set_t *out, struct error *err);
void text_add_cores(struct text *text, const cpu_set_t *cores);
/* How many this thread may run on. */
size_t cores_usable(void);

/* Keeps this thread, and those that it starts, off @reserved, unless no other CPU is left to it. */
void cores_leave(const cpu_set_t *reserved);
/*
 * Moves this thread onto @reserved. It keeps its present CPUs too if those are fewer than @wanted.
 */
int cores_enter(const cpu_set_t *reserved, size_t wanted, struct error *err);
