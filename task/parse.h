/* Shared by the task*.c files, and private to them. */
#pragma once

#include "task/task.h"

struct task_parser {
	struct task *task;
	json_t *files;		 /* name to text */
	json_t *data;		 /* name to base64 */
	const char *source_hash; /* stated, where the data that it covers is left out */
	json_t *tolerance;	 /* for the outputs that state none */
	struct expr_name names[SLOT_COUNT];
	size_t name_count;
	struct error *err;
};

enum expr_reach {
	SHAPE_ONLY,
	WITH_PARAMS,
};

struct launch_fields {
	const char *entry;
	json_t *global, *local, *dynamic_shared_bytes;
};

#define LAUNCH_FIELDS(launch)                                                               \
	{ "entry", FIELD_STRING, &(launch).entry, REQUIRED },                               \
		{ "global", FIELD_ARRAY, &(launch).global, OPTIONAL },                      \
		{ "local", FIELD_ARRAY, &(launch).local, OPTIONAL },                        \
	{                                                                                   \
		"dynamic_shared_bytes", FIELD_ANY, &(launch).dynamic_shared_bytes, OPTIONAL \
	}

/* task_space.c */
int task_declare(struct task_parser *p, struct expr_name name);
/* An absent @json gives NULL, or an empty list. */
int task_parse_expr(struct task_parser *p, const char *field, json_t *json, enum expr_reach reach,
		    const struct expr **out);
int task_parse_exprs(struct task_parser *p, const char *field, json_t *json, enum expr_reach reach,
		     struct exprs *out);
int task_parse_shape(struct task_parser *p, json_t *shape, json_t *sizes);
int task_parse_params(struct task_parser *p, json_t *params, json_t *shorthands, json_t *defaults);

/* task_call.c */
int task_parse_args(struct task_parser *p, json_t *args);
int task_parse_launch(struct task_parser *p, const struct launch_fields *fields,
		      struct task_launch *out);
int task_parse_launches(struct task_parser *p, json_t *launches);
