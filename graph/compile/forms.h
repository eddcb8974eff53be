/*
 * A model's traces at all its sizes, grouped by outline. Each group is a form, and becomes one
 * function. Its numbers make a table with a row for each trace, where equal columns are kept once.
 * A column that is constant goes into the code, and the others are read when the model runs.
 */
#pragma once

#include "graph/compile/trace.h"

#define MAX_FORMS 64

struct column {
	int64_t first, *values; /* NULL while all are the first */
	size_t row_count;
	size_t next_split; /* the next that parted from it in the latest row, or 0 */
	size_t position;   /* among those that vary */
};

struct form {
	struct trace *trace; /* its first */
	size_t *column_of;   /* for each number */
	struct column *columns;
	size_t column_count, column_capacity, varying_count;
	size_t row_count;
};

/* Start from a zeroed one, with the capacity set. */
struct forms {
	size_t capacity; /* in traces */
	struct form items[MAX_FORMS];
	size_t count;
	uint8_t *form_of; /* for each trace */
	size_t trace_count;
	size_t arena_bytes; /* the most that any needs */
};

/* Takes @trace over. ERR_INPUT, with the node that is to blame, if there are too many forms. */
int forms_add(struct forms *forms, struct trace *trace, struct error *err);
void forms_free(struct forms *forms);

static inline const struct column *form_column(const struct form *form, size_t number)
{
	return &form->columns[form->column_of[number]];
}

static inline int64_t column_value(const struct column *column, size_t row)
{
	return column->values ? column->values[row] : column->first;
}

/* A C expression for a number. */
struct literal form_code(const struct form *form, size_t number);
/* Adds a generated kernel's macros, with such expressions for the numerals that vary. */
void text_add_form_macros(struct text *text, const struct form *form,
			  const struct traced_step *step);
