/* RNN, GRU and LSTM: one matrix product for all the steps, and then a loop for each direction. */
#include <math.h>
#include <strings.h>

#include "graph/onnx/lower/products.h"
#include "graph/ops/recurrent.h"

enum input {
	X,
	W,
	R,
	BIASES,
	LENGTHS,
	INITIAL_HIDDEN,
	INITIAL_CELL,
	PEEPHOLES,
};

static const struct named_activation {
	const char *name;
	struct gate_function usual;
} activations[] = {
	{ "Affine", { &fn_scale_shift, 1, 0 } },
	{ "Elu", { &fn_elu, 1, 0 } },
	{ "HardSigmoid", { &fn_hard_sigmoid, 0.2F, 0.5F } },
	{ "LeakyRelu", { &fn_leaky_relu, 0.01F, 0 } },
	{ "Relu", { &fn_relu, 0, 0 } },
	{ "ScaledTanh", { &fn_scaled_tanh, 1, 1 } },
	{ "Sigmoid", { &fn_sigmoid, 0, 0 } },
	{ "Softplus", { &fn_softplus, 0, 0 } },
	{ "Softsign", { &fn_softsign, 0, 0 } },
	{ "Tanh", { &fn_tanh, 0, 0 } },
	{ "ThresholdedRelu", { &fn_thresholded_relu, 1, 0 } },
};

struct layer {
	enum recurrent_kind kind;
	int64_t gates, units, directions;
	bool is_reversed, has_batch_first;
	struct tensor *x;	       /* by sequence, and then by step */
	size_t next_name;	       /* among the activations */
	int64_t next_alpha, next_beta; /* each is used by the next that takes one */
};

static float next_number(struct lowering *l, const char *name, int64_t *next, float usual)
{
	const struct node_attribute *list = find_attribute(l, name, ATTRIBUTE_REALS);

	return list && *next < extent_count(&list->array.extent)
		       ? array_float(&list->array, (*next)++)
		       : usual;
}

static struct gate_function next_activation(struct lowering *l, struct layer *layer, size_t number)
{
	const struct node_attribute *names = find_attribute(l, "activations", ATTRIBUTE_STRINGS);
	const char *name = number == 0 && layer->kind != KIND_RNN ? "Sigmoid" : "Tanh";
	const struct named_activation *known = activations;
	struct gate_function own;

	if (names && layer->next_name < names->count)
		name = names->strings[layer->next_name++];
	while (known + 1 < activations + ARRAY_SIZE(activations) &&
	       strcasecmp(known->name, name) != 0)
		known++;
	require(l, strcasecmp(known->name, name) == 0, "there is no activation '%s'", name);
	own = known->usual;
	if (own.function->arity > 1)
		own.alpha = next_number(l, "activation_alpha", &layer->next_alpha, own.alpha);
	if (own.function->arity > 2)
		own.beta = next_number(l, "activation_beta", &layer->next_beta, own.beta);
	return own;
}

/* One direction's part of an input, which must have this shape. Zeros if there is no such input. */
static struct tensor *part_of(struct lowering *l, const struct layer *layer, enum input index,
			      int64_t direction, struct extent extent)
{
	struct tensor *all = input_of(l, index);

	if (!all)
		return filled(l, l->x->type, extent, 0);
	if (layer->has_batch_first && (index == INITIAL_HIDDEN || index == INITIAL_CELL))
		all = moved(l, all, 1, 0);
	require(l, all->array.type == l->x->type && size_of(all, 0) == layer->directions,
		"'%s' is %s, which does not fit the layer", all->name, tensor_format(all).string);
	return reshaped(l, sliced(l, all, 0, direction, 1), extent);
}

/* Sets what the gates are given, with all biases but the one that a GRU keeps as its extra. */
static void project(struct lowering *l, const struct layer *layer, int64_t direction,
		    struct tensor **inputs)
{
	int64_t units = layer->units, width = layer->gates * units;
	struct tensor *w = part_of(l, layer, W, direction, EXTENT(width, size_of(layer->x, 2)));
	struct tensor *biases = part_of(l, layer, BIASES, direction, EXTENT(2 * width));
	struct tensor *of_state = sliced(l, biases, 0, width, width);

	if (layer->kind == KIND_GRU) {
		inputs[RECURRENT_EXTRA] = sliced(l, of_state, 0, 2 * units, units);
		of_state = framed(l, sliced(l, of_state, 0, 0, 2 * units), 0, 0, width, 0);
	}
	biases = apply(l, &fn_add, sliced(l, biases, 0, 0, width), of_state);
	inputs[RECURRENT_GIVEN] =
		apply(l, &fn_add, multiplied(l, layer->x, moved(l, w, 0, 1)), biases);
}

static struct tensor *run_direction(struct lowering *l, struct layer *layer, int64_t direction)
{
	int64_t batch = size_of(layer->x, 0), units = layer->units;
	struct tensor *inputs[RECURRENT_INPUTS] = { 0 }, *rows;
	struct recurrent_params *params;

	project(l, layer, direction, inputs);
	inputs[RECURRENT_WEIGHTS] = moved(
		l, part_of(l, layer, R, direction, EXTENT(layer->gates * units, units)), 0, 1);
	inputs[RECURRENT_HIDDEN] =
		part_of(l, layer, INITIAL_HIDDEN, direction, EXTENT(batch, units));
	inputs[RECURRENT_CELL] = part_of(l, layer, INITIAL_CELL, direction, EXTENT(batch, units));
	if (input_of(l, PEEPHOLES))
		inputs[RECURRENT_EXTRA] =
			part_of(l, layer, PEEPHOLES, direction, EXTENT(3 * units));
	if (input_of(l, LENGTHS))
		inputs[RECURRENT_LENGTHS] =
			converted(l, reshaped(l, input_of(l, LENGTHS), EXTENT(batch)), INT32);
	rows = operation(l, &recurrent_op, &params, l->x->type,
			 EXTENT(batch, STEP_ROW + size_of(layer->x, 1), units), inputs,
			 RECURRENT_INPUTS);
	params->kind = layer->kind;
	params->is_reversed = layer->is_reversed || direction > 0;
	params->couples_gates = read_flag(l, "input_forget", false);
	params->resets_product = read_flag(l, "linear_before_reset", false);
	params->bound = read_float(l, "clip", INFINITY);
	for (size_t i = 0; i <= layer->kind; i++)
		params->activations[i] = next_activation(l, layer, i);
	return rows;
}

/* By sequence, row, direction and unit. */
static struct tensor *rows_of(struct lowering *l, const struct layer *layer,
			      struct tensor *const *results, int64_t first, int64_t count)
{
	struct tensor *pieces[2] = { 0 };

	for (int64_t i = 0; i < layer->directions; i++)
		pieces[i] = merged(l, sliced(l, results[i], 1, first, count), 2, 0);
	return layer->directions > 1 ? joined(l, 2, pieces, 2) : pieces[0];
}

static int lower_layer(struct lowering *l, enum recurrent_kind kind, int64_t gates,
		       struct error *err)
{
	static const char *const directions[] = { "forward", "reverse", "bidirectional" };
	int direction = read_choice(l, "direction", directions, ARRAY_SIZE(directions), err);
	struct layer layer = { .kind = kind,
			       .gates = gates,
			       .units = size_of(input_of(l, R), 2),
			       .directions = direction == 2 ? 2 : 1,
			       .is_reversed = direction == 1,
			       .has_batch_first = read_flag(l, "layout", false),
			       .x = input_of(l, X) };
	struct tensor *results[2], *outputs[3] = { 0 };

	if (direction < 0 || need_real(layer.x, err) < 0 || need_rank(layer.x, 3, 3, err) < 0)
		return failure(err);
	layer.x = layer.has_batch_first ? layer.x : moved(l, layer.x, 1, 0);
	for (int64_t i = 0; i < layer.directions; i++)
		results[i] = run_direction(l, &layer, i);
	outputs[0] = moved(l, rows_of(l, &layer, results, STEP_ROW, size_of(layer.x, 1)), 0,
			   layer.has_batch_first ? 0 : 2);
	for (size_t i = 1; i < ARRAY_SIZE(outputs); i++)
		if (wants_output(l, i))
			outputs[i] = moved(l,
					   squeezed(l,
						    rows_of(l, &layer, results,
							    i == 1 ? HIDDEN_ROW : CELL_ROW, 1),
						    1U << 1),
					   0, !layer.has_batch_first);
	return become_all(l, outputs, ARRAY_SIZE(outputs), err);
}

static int lower_rnn(struct lowering *l, struct error *err)
{
	return lower_layer(l, KIND_RNN, 1, err);
}

static int lower_gru(struct lowering *l, struct error *err)
{
	return lower_layer(l, KIND_GRU, 3, err);
}

static int lower_lstm(struct lowering *l, struct error *err)
{
	return lower_layer(l, KIND_LSTM, 4, err);
}

#define LAYER                                                                              \
	" activation_alpha activation_beta activations clip direction hidden_size layout " \
	"output_sequence"

const struct onnx_operator recurrences_operators[] = {
	{ "GRU", lower_gru, 3, 6, 2, LAYER " linear_before_reset", NULL },
	{ "LSTM", lower_lstm, 3, 8, 3, LAYER " input_forget", NULL },
	{ "RNN", lower_rnn, 3, 6, 2, LAYER, NULL },
	{ 0 },
};
