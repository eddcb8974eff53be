#include "graph/ops/recurrent.h"

#include <stdio.h>

#include "graph/ops/kernel.h"
#include "graph/ops/map.h"

#define UNITS_PER_THREAD 64

/* One sequence, at one step. */
struct state {
	const struct recurrent_params *params;
	const struct array *inputs;
	struct array rows; /* its part of the result */
	int64_t units;
	int64_t given; /* where its step starts in that input */
};

static double get(const struct state *state, int64_t row, int64_t unit)
{
	return array_real(&state->rows, row * state->units + unit);
}

static void set(const struct state *state, int64_t row, int64_t unit, double value)
{
	store_real(state->rows.type, (void *)state->rows.data, row * state->units + unit, value);
}

static double given(const struct state *state, int64_t gate, int64_t unit)
{
	return array_real(&state->inputs[RECURRENT_GIVEN],
			  state->given + gate * state->units + unit);
}

static double extra(const struct state *state, int64_t part, int64_t unit)
{
	const struct array *numbers = &state->inputs[RECURRENT_EXTRA];

	return numbers->data ? array_real(numbers, part * state->units + unit) : 0;
}

static double gate_input(const struct state *state, int64_t gate, int64_t unit)
{
	return given(state, gate, unit) + get(state, GATE_ROW + gate, unit);
}

/* Only the last of an LSTM's, which takes the cell, is not bounded. */
static double activate(const struct state *state, size_t number, double value)
{
	const struct gate_function *own = &state->params->activations[number];
	double bound = state->params->bound;

	if (number < 2)
		value = value < -bound ? -bound : value > bound ? bound : value;
	return own->function->real((struct scalar[]){
		{ .real = value }, { .real = own->alpha }, { .real = own->beta } });
}

static void multiply(const struct state *state, int64_t from, int64_t first, int64_t end)
{
	const struct array *weights = &state->inputs[RECURRENT_WEIGHTS];

	for (int64_t column = first * state->units; column < end * state->units; column++) {
		double sum = 0;

		for (int64_t k = 0; k < state->units; k++)
			sum += get(state, from, k) *
			       array_real(weights, k * weights->extent.dims[1] + column);
		set(state, GATE_ROW, column, sum);
	}
}

static void step_rnn(const struct state *state)
{
	multiply(state, HIDDEN_ROW, 0, 1);
	for (int64_t j = 0; j < state->units; j++)
		set(state, HIDDEN_ROW, j, activate(state, 0, gate_input(state, 0, j)));
}

static void step_gru(const struct state *state)
{
	bool resets_product = state->params->resets_product;

	multiply(state, HIDDEN_ROW, 0, 3);
	for (int64_t j = 0; j < state->units; j++)
		set(state, CELL_ROW, j,
		    activate(state, 0, gate_input(state, 1, j)) *
			    (resets_product ? get(state, GATE_ROW + 2, j) + extra(state, 0, j)
					    : get(state, HIDDEN_ROW, j)));
	multiply(state, CELL_ROW, 2, 3);
	for (int64_t j = 0; j < state->units; j++) {
		double kept = activate(state, 0, gate_input(state, 0, j));
		double past = resets_product ? get(state, CELL_ROW, j)
					     : get(state, GATE_ROW + 2, j) + extra(state, 0, j);

		set(state, HIDDEN_ROW, j,
		    (1 - kept) * activate(state, 1, given(state, 2, j) + past) +
			    kept * get(state, HIDDEN_ROW, j));
	}
}

static double lstm_gate(const struct state *state, int64_t gate, int64_t unit)
{
	bool peeps = state->inputs[RECURRENT_EXTRA].data != NULL;

	return activate(
		state, 0,
		gate_input(state, gate, unit) +
			(peeps ? extra(state, gate, unit) * get(state, CELL_ROW, unit) : 0));
}

static void step_lstm(const struct state *state)
{
	multiply(state, HIDDEN_ROW, 0, 4);
	for (int64_t j = 0; j < state->units; j++) {
		double input = lstm_gate(state, 0, j);
		double forget = state->params->couples_gates ? 1 - input : lstm_gate(state, 2, j);

		set(state, CELL_ROW, j,
		    forget * get(state, CELL_ROW, j) +
			    input * activate(state, 1, gate_input(state, 3, j)));
		set(state, HIDDEN_ROW, j,
		    lstm_gate(state, 1, j) * activate(state, 2, get(state, CELL_ROW, j)));
	}
}

static void run_sequence(struct state *state, int64_t sequence)
{
	static void (*const take_step[])(const struct state *) = { step_rnn, step_gru, step_lstm };
	const struct array *inputs = state->inputs, *lengths = &inputs[RECURRENT_LENGTHS];
	const int64_t *sizes = inputs[RECURRENT_GIVEN].extent.dims, units = state->units;
	int64_t length = lengths->data ? MIN(array_integer(lengths, sequence), sizes[1]) : sizes[1];

	for (int64_t j = 0; j < units; j++) {
		set(state, HIDDEN_ROW, j,
		    array_real(&inputs[RECURRENT_HIDDEN], sequence * units + j));
		set(state, CELL_ROW, j, array_real(&inputs[RECURRENT_CELL], sequence * units + j));
	}
	for (int64_t step = 0; step < length; step++) {
		int64_t time = state->params->is_reversed ? length - 1 - step : step;

		state->given = (sequence * sizes[1] + time) * sizes[2];
		take_step[state->params->kind](state);
		for (int64_t j = 0; j < units; j++)
			set(state, STEP_ROW + time, j, get(state, HIDDEN_ROW, j));
	}
	for (int64_t j = 0; j < (STEP_ROW - GATE_ROW) * units; j++)
		set(state, GATE_ROW, j, 0);
}

static void evaluate_recurrent(const struct node *node, const struct array *inputs,
			       void *const *outputs)
{
	const int64_t *sizes = node->outputs[0]->array.extent.dims;
	size_t bytes = tensor_bytes(node->outputs[0]) / (size_t)sizes[0];
	struct state state = { node->params, inputs, { .type = inputs->type }, sizes[2], 0 };

	for (int64_t sequence = 0; sequence < sizes[0]; sequence++) {
		state.rows.data = (char *)outputs[0] + (size_t)sequence * bytes;
		run_sequence(&state, sequence);
	}
}

/* NAME_STEP is the stride of the last axis, and NAME_ROW_STEP that of the one before. */
static void define_steps(struct kernel *kernel, const char *name, const struct tensor *tensor)
{
	const int64_t *last = &tensor->layout.strides.of[tensor->array.extent.rank - 1];

	kernel_define_size(kernel, *last, "%s_STEP", in_capitals(name).string);
	if (tensor->array.extent.rank > 1)
		kernel_define_size(kernel, last[-1], "%s_ROW_STEP", in_capitals(name).string);
}

static void define_activations(struct kernel *kernel, const struct recurrent_params *params,
			       const struct dtype *type)
{
	autotext numbers = { 0 };
	char name[32];

	for (size_t i = 0; i <= params->kind; i++) {
		const struct gate_function *own = &params->activations[i];

		snprintf(name, sizeof(name), "FUNCTION_%zu", i);
		kernel_define_function(kernel, name, 3, own->function, type);
		kernel_define(kernel, "ALPHA_%zu %s", i, literal_of_float(own->alpha).string);
		kernel_define(kernel, "BETA_%zu %s", i, literal_of_float(own->beta).string);
		text_printf(&numbers, " each(%zu)", i);
	}
	kernel_define(kernel, "ACTIVATIONS(each)%s", text_string(&numbers));
	kernel_define(kernel, "BOUND %s", literal_of_float(params->bound).string);
}

static void emit_recurrent(const struct node *node, struct kernel *kernel)
{
	static const char *const kinds[] = { "RNN", "GRU", "LSTM" };
	static const char *const names[] = { "x", "w", "hidden", "cell", "extra", "lengths" };
	const struct recurrent_params *params = node->params;
	const struct tensor *y = node->outputs[0];
	const int64_t *sizes = y->array.extent.dims;
	int64_t team;

	kernel_start(kernel, "recurrent.h", &(struct extent){ 1, { sizes[0] } }, &y->layout.strides,
		     1);
	kernel->cost = (double)sizes[1] * (double)sizes[2] * (double)sizes[2];
	/* With too few sequences, the threads share out the units of each step instead. */
	team = sizes[0] < (int64_t)kernel->threads
		       ? MAX(MIN((int64_t)kernel->threads, sizes[2] / UNITS_PER_THREAD), 1)
		       : 1;
	kernel->threads = team > 1 ? 1 : kernel->threads;
	kernel_define_size(kernel, team, "TEAM");
	kernel_write(kernel, "y", y);
	define_steps(kernel, "y", y);
	for (size_t i = 0; i < RECURRENT_INPUTS; i++) {
		const struct tensor *input = node->inputs[i];
		bool is_shared = i == RECURRENT_WEIGHTS || i == RECURRENT_EXTRA;

		if (!input)
			continue;
		kernel_read(kernel, names[i], input,
			    is_shared ? &(struct strides){ 0 } : &input->layout.strides);
		define_steps(kernel, names[i], input);
	}
	kernel_define_size(kernel, sizes[1] - STEP_ROW, "STEPS");
	kernel_define_size(kernel, sizes[2], "UNITS");
	kernel_define(kernel, "HIDDEN_ROW %d", HIDDEN_ROW);
	kernel_define(kernel, "CELL_ROW %d", CELL_ROW);
	kernel_define(kernel, "GATE_ROW %d", GATE_ROW);
	kernel_define(kernel, "STEP_ROW %d", STEP_ROW);
	kernel_define(kernel, "KIND_%s", kinds[params->kind]);
	kernel_define(kernel, "IS_REVERSED %d", params->is_reversed);
	kernel_define(kernel, "COUPLES_GATES %d", params->couples_gates);
	kernel_define(kernel, "RESETS_PRODUCT %d", params->resets_product);
	define_activations(kernel, params, y->array.type);
}

const struct op recurrent_op = {
	.name = "Recurrent",
	.params_size = sizeof(struct recurrent_params),
	.evaluate = evaluate_recurrent,
	.emit = emit_recurrent,
	.is_pure = true,
	.is_sound = node_keeps_type,
	.rounding = always_rounds_a_sum,
};
