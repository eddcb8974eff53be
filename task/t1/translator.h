/* The state of translating one T1 document, and what all its parts use. Private to task/t1/. */
#pragma once

#include "task/task.h"

/* The one shorthand that a T1 task can have. */
#define T1_PROBLEM_SIZE "ProblemSize"

struct t1 {
	json_t *bundle;
	json_t *kernel; /* KernelSpecification */
	const char *path;
	const struct backend_kind *kind;
	struct arena arena;
	struct expr_name names[TASK_MAX_PARAMS + 1]; /* the parameters, and then ProblemSize */
	size_t name_count;
	struct value values[TASK_MAX_PARAMS]; /* a list for each parameter */
	size_t param_count;
	size_t work;		/* left for the values and the conditions */
	struct text cannot_run; /* the faults that only keep the kernel from running */
	struct error *err;
};

static inline int t1_put_string(struct t1 *t1, json_t *object, const char *key, const char *string)
{
	return json_put(object, key, json_string(string), t1->err);
}

/* Like json_read_fields(), but unlisted fields are passed over. */
int t1_read_fields(json_t *object, const struct field *fields, size_t count, struct error *err);
/* If @status means bad input, adds the error to cannot_run and returns 0. Else returns @status. */
int t1_defer(struct t1 *t1, int status);
/* A number, or an expression over the names that are declared so far. */
int t1_parse_expr(struct t1 *t1, const json_t *json, const struct expr **out);
/* The content of the file @name in the bundle's @field, "files" or "data". */
int t1_find_content(struct t1 *t1, const char *field, const char *name, const char **out);
/* The content of a file in base64. It belongs to the bundle. */
int t1_read_data(struct t1 *t1, const char *name, const char **base64);
