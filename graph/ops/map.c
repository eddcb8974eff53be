/* Element-wise formulas. */
#include <math.h>
#include <stdio.h>

#include "graph/ops/kernel.h"

static const struct {
	size_t arity;
	const char *code; /* in which $0 is the first operand; functions.h has what it calls */
	double cycles;
} functions[] = {
	[FN_CAST] = { 1, "$0", 0.1 },
	[FN_ADD] = { 2, "$0 + $1", 0.1 },
	[FN_SUB] = { 2, "$0 - $1", 0.1 },
	[FN_MUL] = { 2, "$0 * $1", 0.1 },
	[FN_DIV] = { 2, "$0 / $1", 0.5 },
	[FN_MODULO] = { 2, "integer_modulo($0, $1)", 10 },
	[FN_REMAINDER] = { 2, "real_remainder($0, $1)", 10 },
	[FN_POW] = { 2, "real_power($0, (float)$1)", 20 },
	[FN_EQUAL] = { 2, "$0 == $1", 0.1 },
	[FN_WHERE] = { 3, "$0 ? $1 : $2", 0.1 },
	[FN_CLIP] = { 3, "CLIPPED($0, $1, $2)", 0.2 },
	[FN_RELU] = { 1, "$0 < 0 ? 0 : $0", 0.1 },
	[FN_SQRT] = { 1, "square_root($0)", 0.6 },
	[FN_ERF] = { 1, "error_function($0)", 1.5 },
	[FN_TANH] = { 1, "hyperbolic_tangent($0)", 2 },
	[FN_SIGMOID] = { 1, "1 / (1 + exponential(-$0))", 1.5 },
	[FN_GELU] = { 1, "gelu($0)", 2 },
	[FN_GELU_TANH] = { 1, "gelu_by_tanh($0)", 2 },
	[FN_SCALE_SHIFT] = { 3, "MULTIPLY_ADD($0, $1, $2)", 0.1 },
	[FN_BATCH_NORM] = { 6, "($0 - $3) / square_root($4 + $5) * $1 + $2", 1.5 },
};

size_t function_arity(enum function function)
{
	return functions[function].arity;
}

void node_set_function(struct node *node, enum function function, enum element type)
{
	struct formula *formula = &node->settings.formula;

	memset(formula, 0, sizeof(*formula));
	formula->count = 1;
	formula->terms[0] = (struct term){ .function = (uint8_t)function, .type = (uint8_t)type };
	for (size_t i = 0; i < function_arity(function); i++)
		formula->terms[0].operands[i] = (uint8_t)i;
}

bool node_is_function(const struct node *node, enum function function)
{
	const struct formula *formula = node ? &node->settings.formula : NULL;

	if (!node || node->op != &map_op || formula->count != 1 ||
	    formula->terms[0].function != function)
		return false;
	for (size_t i = 0; i < function_arity(function); i++)
		if (formula->terms[0].operands[i] != i)
			return false;
	return true;
}

static enum element type_of(const struct node *node, size_t operand)
{
	return operand < MAX_FORMULA_INPUTS
		       ? node->inputs[operand]->array.type
		       : (enum element)node->settings.formula.terms[operand - MAX_FORMULA_INPUTS]
				 .type;
}

/* A number in both forms, so that every function finds the one that it wants. */
struct number {
	double real;
	int64_t integer;
	bool is_real;
};

static double real_value(enum function function, const struct number *v)
{
	double x = v[0].real;

	switch (function) {
	case FN_ADD:
		return x + v[1].real;
	case FN_SUB:
		return x - v[1].real;
	case FN_MUL:
		return x * v[1].real;
	case FN_DIV:
		return x / v[1].real;
	case FN_REMAINDER:
		return fmod(x, v[1].real);
	case FN_POW:
		return pow(x, v[1].real);
	case FN_WHERE:
		return v[v[0].integer ? 1 : 2].real;
	case FN_CLIP:
		x = x < v[1].real ? v[1].real : x;
		return x > v[2].real ? v[2].real : x;
	case FN_RELU:
		return x < 0 ? 0 : x;
	case FN_SQRT:
		return sqrt(x);
	case FN_ERF:
		return erf(x);
	case FN_TANH:
		return tanh(x);
	case FN_SIGMOID:
		return 1 / (1 + exp(-x));
	case FN_GELU:
		return x / 2 * erfc(-x / M_SQRT2);
	case FN_GELU_TANH:
		return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
	case FN_SCALE_SHIFT:
		return x * v[1].real + v[2].real;
	case FN_BATCH_NORM:
		return (x - v[3].real) / sqrt(v[4].real + v[5].real) * v[1].real + v[2].real;
	default:
		return x;
	}
}

static uint64_t integer_power(int64_t base, int64_t exponent)
{
	uint64_t power = 1, square = (uint64_t)base;

	if (exponent < 0 && base != 1 && base != -1)
		return 0;
	for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, square *= square)
		power *= bits & 1 ? square : 1;
	return power;
}

/* Everything wraps around, and a division by zero gives zero. */
static uint64_t integer_value(enum function function, enum element type, const struct number *v)
{
	int64_t a = v[0].integer, b = v[1].integer;

	switch (function) {
	case FN_CAST:
		return type == BOOLEAN ? v[0].real != 0 : (uint64_t)a;
	case FN_ADD:
		return (uint64_t)a + (uint64_t)b;
	case FN_SUB:
		return (uint64_t)a - (uint64_t)b;
	case FN_MUL:
		return (uint64_t)a * (uint64_t)b;
	case FN_DIV:
		return b == 0 ? 0 : b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
	case FN_MODULO:
	case FN_REMAINDER:
		a = b == 0 || b == -1 ? 0 : a % b;
		return (uint64_t)(function == FN_MODULO && a != 0 && (a < 0) != (b < 0) ? a + b
											: a);
	case FN_POW:
		return v[1].is_real ? (uint64_t)integer_of_real(pow(v[0].real, v[1].real))
				    : integer_power(a, b);
	case FN_EQUAL:
		return v[0].is_real ? v[0].real == v[1].real : a == b;
	case FN_WHERE:
		return (uint64_t)v[a ? 1 : 2].integer;
	case FN_CLIP:
		return (uint64_t)MIN(MAX(a, b), v[2].integer);
	case FN_RELU:
		return (uint64_t)MAX(a, 0);
	default:
		return (uint64_t)a;
	}
}

static struct number term_value(const struct term *term, const struct number *values)
{
	struct number operands[MAX_ARITY];
	int64_t integer;
	float real;

	for (size_t i = 0; i < MAX_ARITY; i++)
		operands[i] = values[term->operands[i]];
	if (term->type == FLOAT32) {
		real = (float)real_value(term->function, operands);
		return (struct number){ real, integer_of_real(real), true };
	}
	integer = (int64_t)integer_value(term->function, term->type, operands);
	integer = term->type == INT32 ? (int32_t)integer : integer;
	return (struct number){ (double)integer, integer, false };
}

static int evaluate_map(const struct node *node, const struct array *inputs, void *const *outputs,
			struct error *err)
{
	const struct formula *formula = &node->settings.formula;
	const struct array *result = &node->outputs[0]->array;
	struct number values[MAX_FORMULA_INPUTS + MAX_TERMS] = { 0 };
	const struct number *last = &values[MAX_FORMULA_INPUTS + formula->count - 1];
	int64_t at[MAX_RANK] = { 0 }, count = extent_count(&result->extent);
	struct strides strides[MAX_FORMULA_INPUTS];

	(void)err;
	for (size_t j = 0; j < node->input_count; j++) {
		strides[j] = strides_row_major(&inputs[j].extent);
		strides[j] = strides_broadcast(&inputs[j].extent, &strides[j], &result->extent);
	}
	for (int64_t i = 0; i < count; i++, index_advance(at, &result->extent)) {
		for (size_t j = 0; j < node->input_count; j++) {
			int64_t from = index_offset(at, result->extent.rank, &strides[j]);

			values[j] = (struct number){ array_real(&inputs[j], from),
						     array_integer(&inputs[j], from),
						     inputs[j].type == FLOAT32 };
		}
		for (size_t j = 0; j < formula->count; j++)
			values[MAX_FORMULA_INPUTS + j] = term_value(&formula->terms[j], values);
		if (last->is_real)
			((float *)outputs[0])[i] = (float)last->real;
		else
			store_integer(result->type, outputs[0], i, last->integer);
	}
	return 0;
}

static const char *code_of_power(const struct node *node, const struct term *term)
{
	size_t exponent = term->operands[1];
	double known =
		exponent < MAX_FORMULA_INPUTS && tensor_is_scalar_constant(node->inputs[exponent])
			? array_real(&node->inputs[exponent]->array, 0)
			: NAN;

	if (term->type != FLOAT32)
		return type_of(node, exponent) == FLOAT32 ? "power_of_integer($0, $1)"
							  : "integer_power($0, $1)";
	return known == 2 ? "$0 * $0" : known == 3 ? "$0 * $0 * $0" : functions[FN_POW].code;
}

static const char *code_of(const struct node *node, const struct term *term)
{
	if (term->function == FN_POW)
		return code_of_power(node, term);
	if (term->function == FN_DIV && term->type != FLOAT32)
		return "integer_quotient($0, $1)";
	if (term->function == FN_REMAINDER && term->type != FLOAT32)
		return "integer_remainder($0, $1)";
	if (term->function == FN_CAST && term->type == BOOLEAN)
		return "$0 != 0";
	if (term->function == FN_CAST && type_of(node, term->operands[0]) == FLOAT32)
		return "integer_of_real($0)";
	return functions[term->function].code;
}

static void add_term(struct text *text, const struct node *node, size_t index)
{
	const struct term *term = &node->settings.formula.terms[index];
	const char *type = element_c_type(term->type);

	text_printf(text, "const %s v%zu = (%s)(", type, MAX_FORMULA_INPUTS + index, type);
	for (const char *at = code_of(node, term); *at; at++) {
		if (*at == '$')
			text_printf(text, "v%d", term->operands[*++at - '0']);
		else
			text_add_bytes(text, at, 1);
	}
	text_add(text, "); ");
}

static void add_load(struct text *text, const struct node *node, size_t index,
		     const struct strides *strides, struct kernel *kernel)
{
	const struct tensor *input = node->inputs[index];
	char name[24];

	text_printf(text, "const %s v%zu = ", element_c_type(input->array.type), index);
	if (tensor_is_scalar_constant(input)) {
		text_printf(text, "%s; ", literal_of_array(&input->array).string);
	} else if (input->place.root == node->outputs[0]->overwrites) {
		text_add(text, "y[Y_AT(lane)]; ");
	} else {
		snprintf(name, sizeof(name), "x%zu", index);
		kernel_read(kernel, name, input, strides);
		text_printf(text, "%s[X%zu_AT(lane)]; ", name, index);
	}
}

static void emit_map(const struct node *node, size_t part, struct kernel *kernel)
{
	const struct formula *formula = &node->settings.formula;
	const struct tensor *result = node->outputs[0];
	struct strides strides[1 + MAX_FORMULA_INPUTS] = { result->place.strides };
	autotext statements = { 0 };

	(void)part;
	for (size_t i = 0; i < node->input_count; i++)
		strides[1 + i] =
			strides_broadcast(&node->inputs[i]->array.extent,
					  &node->inputs[i]->place.strides, &result->array.extent);
	kernel_start(kernel, "map.h", &result->array.extent, strides, 1 + node->input_count);
	kernel->lanes = MAP_LANES;
	kernel->cost = 0.25 * (double)node->input_count;
	kernel_write(kernel, "y", result);
	for (size_t i = 0; i < node->input_count; i++)
		add_load(&statements, node, i, &strides[1 + i], kernel);
	for (size_t i = 0; i < formula->count; i++) {
		add_term(&statements, node, i);
		kernel->cost += functions[formula->terms[i].function].cycles;
	}
	kernel_define(kernel, "STATEMENTS(lane) %sy[Y_AT(lane)] = v%zu", text_string(&statements),
		      MAX_FORMULA_INPUTS + formula->count - 1);
	kernel->macros.failed |= statements.failed;
}

const struct op map_op = { "Map", true, evaluate_map, emit_map };
