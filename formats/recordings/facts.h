/* What a recording says of itself. */
#pragma once

#include "task/task.h"

/* Any of it may stay empty. */
struct recording_facts {
	struct text kernel, device, target;
	struct text objective, unit; /* of what ranks the configs, if that is not their run time */
	const char *stated_goal;     /* NULL if the file does not tell */
	enum goal goal;		     /* set by recording_choose_goal() */
	const char *api; /* the target's kind, if the device's maker does not decide it */
	bool is_cpu;
	json_t *shape, *sizes; /* an object of dimensions, and an array of those that may vary */

	/* Only for formats that are read by json_reader.c. */
	json_t *param_names;
	double per_second; /* of the unit of its times */
	bool quotes_numbers;
};
