/* The state of parsing one definition, and the parsing of its expressions. Private to task/parse/.
 */
#pragma once

#include "task/task.h"

struct task_parser {
	struct task *task;
	json_t *files;		 /* name to text */
	json_t *headers;	 /* a file's name to the headers that it carries */
	json_t *data;		 /* name to base64 */
	const char *source_hash; /* stated, where the data that it covers is left out */
	json_t *tolerance;	 /* for the outputs that state none */
	struct expr_name names[SLOT_COUNT];
	size_t name_count;
	struct error *err;
};

/* What an expression may depend on. */
enum expr_inputs {
	SHAPE_ONLY,
	WITH_PARAMS,
};

/* An absent @json gives NULL, or an empty list. */
int task_parse_expr(struct task_parser *p, const char *field, json_t *json, enum expr_inputs inputs,
		    const struct expr **out);
int task_parse_exprs(struct task_parser *p, const char *field, json_t *json,
		     enum expr_inputs inputs, struct exprs *out);
