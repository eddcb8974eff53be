/* One config of a task at one shape, as it is to be shipped. */
#pragma once

#include "task/workload/shape.h"

/* It owns nothing. */
struct variant {
	const struct shape *shape;
	const json_t *config;
	const json_t *options; /* from task_options_list() */
	const char *target;    /* whose facts the task's expressions see; NULL if it is not known */
	const char *prefix;    /* for each exported name; NULL leaves them as they are */
	const char *compiler;  /* of the kernel's language; NULL for the caller's */
	bool is_dispatched;    /* so it serves other sizes than its shape's too */
};
