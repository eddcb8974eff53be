/* What ranks a recording's configs: a time in some unit, or another figure. */
#pragma once

#include "task/task.h"

/* True for the names that tuners give to a kernel's run time, such as TotalDuration. */
bool is_run_time(const char *objective);
/* Gives how many of @unit make a second. Leaves *@per_second alone if @unit is empty. */
int time_unit_parse(const char *unit, double *per_second, struct error *err);
/*
 * The goal that @stated names, or if that is NULL, the one that the objective's name or unit
 * implies. ERR_INPUT if they imply none.
 */
int objective_goal(const char *objective, const char *unit, const char *stated, enum goal *out,
		   struct error *err);
