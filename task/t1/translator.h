/* The state of translating one T1 document, and what all its parts use. Private to task/t1/. */
#pragma once

#include "task/task.h"

/* The one shorthand that a T1 task can have. */
#define T1_PROBLEM_SIZE "ProblemSize"

struct t1 {
	json_t *definition;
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
	bool out_of_memory;	/* checked once, at the end; jansson accepts the NULLs until then */
	struct error *err;
};

/* These two take over @value. */
static inline void t1_put(struct t1 *t1, json_t *object, const char *key, json_t *value)
{
	t1->out_of_memory |= json_object_set_new(object, key, value) < 0;
}

static inline void t1_push(struct t1 *t1, json_t *array, json_t *value)
{
	t1->out_of_memory |= json_array_append_new(array, value) < 0;
}

/* If @status is an error, adds its message to cannot_run. */
void t1_defer(struct t1 *t1, int status);
/* A number, or an expression over the names that are declared so far. */
int t1_parse_expr(struct t1 *t1, const json_t *json, const struct expr **out);
/* The content of the file @name in the definition's @field, "files" or "data". */
int t1_find_content(struct t1 *t1, const char *field, const char *name, const char **out);
/* The content of a file in base64. It belongs to the definition. */
int t1_read_data(struct t1 *t1, const char *name, const char **base64);
