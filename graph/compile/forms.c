#include "graph/compile/forms.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "graph/compile/numerals.h"

static void append(struct form *form, struct column *column, int64_t value, size_t capacity)
{
	if (column->row_count == 0)
		column->first = value;
	if (!column->values && value != column->first) {
		column->values = xcalloc(capacity, sizeof(value));
		/* A row starts with the number of its form. */
		column->position = ++form->varying_count;
		for (size_t row = 0; row < column->row_count; row++)
			column->values[row] = column->first;
	}
	if (column->values)
		column->values[column->row_count] = value;
	column->row_count++;
	column->next_split = 0;
}

static size_t add_column(struct form *form)
{
	array_grow(&form->columns, &form->column_capacity, form->column_count,
		   sizeof(*form->columns));
	form->columns[form->column_count] = (struct column){ 0 };
	return form->column_count++;
}

/* The column that has been like column @index so far, and has @value in the new row. */
static size_t continue_column(struct form *form, size_t index, int64_t value, size_t capacity)
{
	size_t row = form->row_count, split;

	if (form->columns[index].row_count == row)
		append(form, &form->columns[index], value, capacity);
	while (column_value(&form->columns[index], row) != value) {
		if (form->columns[index].next_split == 0) {
			split = add_column(form);
			for (size_t i = 0; i <= row; i++)
				append(form, &form->columns[split],
				       i < row ? column_value(&form->columns[index], i) : value,
				       capacity);
			form->columns[index].next_split = split;
		}
		index = form->columns[index].next_split;
	}
	return index;
}

static int fail_with_too_many(const struct trace *trace, const struct trace *other,
			      struct error *err)
{
	const char *a = text_string(&trace->outline), *b = text_string(&other->outline);
	size_t common = 0, step = 0;

	while (a[common] && a[common] == b[common])
		common++;
	while (step + 1 < trace->step_count && trace->steps[step].outline_end <= common)
		step++;
	error_set(
		err, ERR_INPUT,
		"it cannot stay open: the model would need over %d different sequences of kernels",
		MAX_FORMS);
	return trace->step_count > 0 ? fail_in_node(err, trace->steps[step].node) : failure(err);
}

int forms_add(struct forms *forms, struct trace *trace, struct error *err)
{
	CLEANUP(trace_freep) struct trace *spare = trace;
	struct form *form = forms->items;

	while (form < forms->items + forms->count &&
	       !streq(text_string(&form->trace->outline), text_string(&trace->outline)))
		form++;
	if (form == forms->items + MAX_FORMS)
		return fail_with_too_many(trace, form[-1].trace, err);
	if (form == forms->items + forms->count) {
		forms->count++;
		form->trace = STEAL(spare);
		form->column_of = xcalloc(trace->number_count, sizeof(*form->column_of));
		add_column(form);
	}
	for (size_t i = 0; i < trace->number_count; i++)
		form->column_of[i] = continue_column(form, form->column_of[i], trace->numbers[i],
						     forms->capacity);
	form->row_count++;
	if (!forms->form_of)
		forms->form_of = xcalloc(forms->capacity, sizeof(*forms->form_of));
	forms->form_of[forms->trace_count++] = (uint8_t)(form - forms->items);
	forms->arena_bytes = MAX(forms->arena_bytes, trace->graph.arena_bytes);
	return 0;
}

void forms_free(struct forms *forms)
{
	for (struct form *form = forms->items; form < forms->items + forms->count; form++) {
		for (size_t i = 0; i < form->column_count; i++)
			free(form->columns[i].values);
		free(form->columns);
		free(form->column_of);
		trace_free(form->trace);
	}
	free(forms->form_of);
}

struct literal form_code(const struct form *form, size_t number)
{
	const struct column *column = form_column(form, number);
	struct literal code;

	if (column->values)
		snprintf(code.string, sizeof(code.string), OPEN_SIZES "[%zu]", column->position);
	else
		snprintf(code.string, sizeof(code.string), "%" PRId64, column->first);
	return code;
}

void text_add_form_macros(struct text *text, const struct form *form,
			  const struct traced_step *step)
{
	const char *copied = step->macros, *rest = copied;
	size_t number = step->first_number;

	for (struct numeral numeral; numeral_find(rest, &numeral); rest = numeral.end, number++) {
		if (!form_column(form, number)->values)
			continue;
		text_add_bytes(text, copied, (size_t)(numeral.start - copied));
		text_add_numeral_from_bits(text, numeral.kind, form_code(form, number).string);
		copied = numeral.end;
	}
	text_add(text, copied);
}
