/* Shared by the t1*.c files, and private to them. */
#pragma once

#include "task/dtype.h"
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
	size_t work;	       /* left for the values and the conditions */
	struct text obstacles; /* to running the kernel */
	struct error *err;
};

struct t1_arg {
	json_t *given; /* in Arguments */
	json_t *ours;  /* in the bundle */
	const struct dtype *type;
	int64_t lanes;	/* our elements in one of T1's: 4 for float4 */
	bool is_opaque; /* a custom type, which we take as bytes */
};

static inline int t1_put_string(struct t1 *t1, json_t *object, const char *key, const char *string)
{
	return json_put(object, key, json_string(string), t1->err);
}

/* t1.c */
/* Like json_read_fields(), but unlisted fields are passed over. */
int t1_read_fields(json_t *object, const struct field *fields, size_t count, struct error *err);
/* Makes an obstacle of a @status that means bad input, and returns 0 for it. */
int t1_defer(struct t1 *t1, int status);
/* A number, or an expression over the names that are declared so far. */
int t1_parse_expr(struct t1 *t1, const json_t *json, const struct expr **out);
/* The content of a file in base64. It belongs to the bundle. */
int t1_read_data(struct t1 *t1, const char *name, const char **base64);

/* Each of these adds its fields to the bundle, in this order. */
int t1_translate_space(struct t1 *t1, json_t *space);
int t1_translate_launch(struct t1 *t1);
int t1_translate_args(struct t1 *t1);

/* t1_budget.c */
int t1_keep_budget(struct t1 *t1, json_t *document);

/* t1_content.c: these add to the argument's own fields. */
int t1_put_content(struct t1 *t1, const struct t1_arg *arg, bool *is_filled);
int t1_put_expectation(struct t1 *t1, const struct t1_arg *arg, json_t *reference);

/* t1_launch.c: what Kernel Tuner defines for a kernel besides its parameters. */
void t1_add_macros(const struct t1 *t1, struct text *text);
