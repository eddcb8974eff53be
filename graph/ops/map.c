#include "graph/ops/map.h"

#include <stdio.h>

#include "graph/ops/kernel.h"

_Static_assert(MAX_FORMULA_INPUTS + 2 <= KERNEL_MAX_OPERANDS,
	       "a kernel takes all the inputs, its result and the open sizes");

void formula_set(struct formula *formula, const struct function *function, const struct dtype *type)
{
	formula->count = 1;
	formula->terms[0] = (struct term){ .function = function, .type = type };
	for (size_t i = 0; i < function->arity; i++)
		formula->terms[0].operands[i] = (uint8_t)i;
}

void node_set_function(struct graph *graph, struct node *node, const struct function *function,
		       const struct dtype *type)
{
	formula_set(node_set_op(graph, node, &map_op), function, type);
}

struct tensor *map_add(struct graph *graph, struct node *next, const struct function *function,
		       const struct dtype *type, struct tensor *const *inputs)
{
	struct extent extent = { 0 };
	struct tensor *result;

	for (size_t i = 0; i < function->arity; i++)
		extent_broadcast(&extent, &inputs[i]->array.extent);
	result = op_add(graph, next, &map_op, inputs, function->arity, type, &extent, "mapped");
	formula_set(result->producer->params, function, type);
	return result;
}

const struct function *node_function(const struct node *node)
{
	const struct formula *formula = node && node->op == &map_op ? node->params : NULL;

	if (!formula || formula->count != 1)
		return NULL;
	for (size_t i = 0; i < formula->terms[0].function->arity; i++)
		if (formula->terms[0].operands[i] != i)
			return NULL;
	return formula->terms[0].function;
}

static struct scalar term_value(const struct term *term, const struct scalar *values)
{
	struct scalar operands[MAX_ARITY];

	for (size_t i = 0; i < term->function->arity; i++)
		operands[i] = values[term->operands[i]];
	return function_value(term->function, term->type, operands);
}

static void evaluate_map(const struct node *node, const struct array *inputs, void *const *outputs)
{
	const struct formula *formula = node->params;
	const struct array *result = &node->outputs[0]->array;
	struct scalar values[MAX_FORMULA_INPUTS + MAX_TERMS] = { 0 };
	const struct scalar *last = &values[MAX_FORMULA_INPUTS + formula->count - 1];
	int64_t at[MAX_RANK] = { 0 }, count = extent_count(&result->extent);
	struct strides strides[MAX_FORMULA_INPUTS];

	for (size_t j = 0; j < node->input_count; j++) {
		strides[j] = strides_row_major(&inputs[j].extent);
		strides[j] = strides_broadcast(&inputs[j].extent, &strides[j], &result->extent);
	}
	for (int64_t i = 0; i < count; i++, index_advance(at, &result->extent)) {
		for (size_t j = 0; j < node->input_count; j++)
			values[j] = scalar_at(&inputs[j],
					      index_offset(at, result->extent.rank, &strides[j]));
		for (size_t j = 0; j < formula->count; j++)
			values[MAX_FORMULA_INPUTS + j] = term_value(&formula->terms[j], values);
		scalar_store(result->type, outputs[0], i, *last);
	}
}

/* Its type, and its data if the kernel has that as a literal. */
static struct array known_of(const struct node *node, size_t operand)
{
	const struct formula *formula = node->params;

	if (operand >= MAX_FORMULA_INPUTS)
		return (struct array){ .type = formula->terms[operand - MAX_FORMULA_INPUTS].type };
	if (tensor_is_scalar_constant(node->inputs[operand]))
		return node->inputs[operand]->array;
	return (struct array){ .type = node->inputs[operand]->array.type };
}

/* An expression of the variables whose numbers are the term's operands. */
static void add_code(struct text *text, const struct term *term, const struct array *operands)
{
	text_printf(text, "(%s)(", term->type->device_type);
	for (const char *at = function_code(term->function, term->type, operands); *at; at++) {
		if (*at == '$')
			text_printf(text, "(v%d)", term->operands[*++at - '0']);
		else
			text_add_bytes(text, at, 1);
	}
	text_add(text, ")");
}

void kernel_define_function(struct kernel *kernel, const char *name, size_t count,
			    const struct function *function, const struct dtype *type)
{
	struct term term = { .function = function, .type = type };
	struct array operands[MAX_ARITY];
	autotext macro = { 0 };

	for (size_t i = 0; i < count; i++) {
		operands[i] = (struct array){ .type = type };
		term.operands[i] = (uint8_t)i;
		text_printf(&macro, "%sv%zu", i > 0 ? ", " : "", i);
	}
	text_add(&macro, ") (");
	add_code(&macro, &term, operands);
	kernel_define(kernel, "%s(%s)", name, text_string(&macro));
}

static void add_term(struct text *text, const struct node *node, size_t index)
{
	const struct formula *formula = node->params;
	const struct term *term = &formula->terms[index];
	struct array operands[MAX_ARITY];

	for (size_t i = 0; i < term->function->arity; i++)
		operands[i] = known_of(node, term->operands[i]);
	text_printf(text, "const %s v%zu = ", term->type->device_type, MAX_FORMULA_INPUTS + index);
	add_code(text, term, operands);
	text_add(text, "; ");
}

static void add_load(struct text *text, const struct node *node, size_t index,
		     const struct strides *strides, struct kernel *kernel)
{
	const struct tensor *input = node->inputs[index];
	char name[24];

	text_printf(text, "const %s v%zu = ", input->array.type->device_type, index);
	if (tensor_is_scalar_constant(input)) {
		text_printf(text, "%s; ", literal_of_array(&input->array).string);
	} else if (input->layout.root == node->outputs[0]->overwrites) {
		text_add(text, "y[Y_AT(lane)]; ");
	} else {
		snprintf(name, sizeof(name), "x%zu", index);
		kernel_read(kernel, name, input, strides);
		text_printf(text, "%s[X%zu_AT(lane)]; ", name, index);
	}
}

static void emit_map(const struct node *node, struct kernel *kernel)
{
	const struct formula *formula = node->params;
	const struct tensor *result = node->outputs[0];
	struct strides strides[1 + MAX_FORMULA_INPUTS] = { result->layout.strides };
	autotext statements = { 0 };

	for (size_t i = 0; i < node->input_count; i++)
		strides[1 + i] =
			strides_broadcast(&node->inputs[i]->array.extent,
					  &node->inputs[i]->layout.strides, &result->array.extent);
	kernel_start(kernel, "map.h", &result->array.extent, strides, 1 + node->input_count);
	kernel->lanes = MAP_LANES;
	kernel->cost = 0.25 * (double)node->input_count;
	kernel_write(kernel, "y", result);
	for (size_t i = 0; i < node->input_count; i++)
		add_load(&statements, node, i, &strides[1 + i], kernel);
	for (size_t i = 0; i < formula->count; i++) {
		add_term(&statements, node, i);
		kernel->cost += formula->terms[i].function->cycles;
	}
	kernel_define(kernel, "STATEMENTS(lane) %sy[Y_AT(lane)] = v%zu", text_string(&statements),
		      MAX_FORMULA_INPUTS + formula->count - 1);
}

static bool formula_is_sound(const struct node *node)
{
	const struct formula *formula = node->params;
	struct extent extent = { 0 };

	for (size_t i = 0; i < formula->count; i++) {
		for (size_t j = 0; j < formula->terms[i].function->arity; j++) {
			size_t operand = formula->terms[i].operands[j];

			if (operand >= (operand < MAX_FORMULA_INPUTS ? node->input_count
								     : MAX_FORMULA_INPUTS + i))
				return false;
		}
	}
	for (size_t i = 0; i < node->input_count; i++)
		if (!extent_broadcast(&extent, &node->inputs[i]->array.extent))
			return false;
	return formula->count > 0 &&
	       formula->terms[formula->count - 1].type == node->outputs[0]->array.type &&
	       extent_equal(&extent, &node->outputs[0]->array.extent);
}

/* A tensor is compared with itself to find NaN, and that does not jump. */
static enum rounding rounding_of(const struct node *node)
{
	const struct function *function = node_function(node);

	if (function == &fn_equal && node->inputs[0] == node->inputs[1])
		return PASSES_CHANGE_ON;
	return function && function->jumps ? JUMPS : PASSES_CHANGE_ON;
}

const struct op map_op = {
	.name = "Map",
	.params_size = sizeof(struct formula),
	.evaluate = evaluate_map,
	.emit = emit_map,
	.is_pure = true,
	.keeps_axes = true,
	.works_in_place = true,
	.is_sound = formula_is_sound,
	.rounding = rounding_of,
};
