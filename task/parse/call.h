/* Parses how a task's kernel is called: its arguments and its launches. */
#pragma once

#include "task/parse/parser.h"

struct launch_fields {
	const char *entry;
	json_t *global, *local, *dynamic_shared_bytes;
	json_t *args; /* names; NULL for all */
};

#define STEP_FIELDS(launch)                                                                 \
	{ "entry", FIELD_STRING, &(launch).entry, REQUIRED },                               \
		{ "global", FIELD_ARRAY, &(launch).global, OPTIONAL },                      \
		{ "local", FIELD_ARRAY, &(launch).local, OPTIONAL },                        \
	{                                                                                   \
		"dynamic_shared_bytes", FIELD_ANY, &(launch).dynamic_shared_bytes, OPTIONAL \
	}

/* Those of the main entry. */
#define LAUNCH_FIELDS(launch)                                       \
	STEP_FIELDS(launch),                                        \
	{                                                           \
		"entry_args", FIELD_ARRAY, &(launch).args, OPTIONAL \
	}

int task_parse_args(struct task_parser *p, json_t *args);
/* The launches in "before", and the main one. Both come after the arguments. */
int task_parse_launches(struct task_parser *p, json_t *launches);
int task_parse_launch(struct task_parser *p, const struct launch_fields *fields,
		      struct task_launch *out);
