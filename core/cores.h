/* Sets of logical CPUs, written as the kernel and taskset write them: "2-3,8". */
#pragma once

#include <sched.h>

#include "core/text.h"

int cores_parse(const char *list, cpu_set_t *out, struct error *err);
void text_add_cores(struct text *text, const cpu_set_t *cores);
