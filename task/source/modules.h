/* The order in which Fortran's modules need a task's sources to be compiled. */
#pragma once

#include "task/task.h"

/*
 * Sorts @sources so that each comes after those whose modules it uses, and leaves the order
 * otherwise as it is. Only for programs.
 */
void sources_sort_by_modules(const struct task_source **sources, size_t count);
