#include "graph/ops/attention.h"

#include <math.h>

enum axis {
	SEQUENCE,
	HEAD,
	POSITION,
	FEATURE,
};

static int64_t size_of(const struct node *node, size_t input, enum axis axis)
{
	return node->inputs[input]->array.extent.dims[axis];
}

static int64_t group_of(const struct node *node)
{
	return size_of(node, ATTENTION_QUERIES, HEAD) / size_of(node, ATTENTION_KEYS, HEAD);
}

/* Where the row @at starts in a dense array. An axis of size 1 broadcasts. */
static int64_t row_start(const struct array *array, const int64_t *at)
{
	int64_t index = 0;

	for (enum axis axis = SEQUENCE; axis < FEATURE; axis++)
		index = index * array->extent.dims[axis] + at[axis] % array->extent.dims[axis];
	return index * array->extent.dims[FEATURE];
}

static double score_of(const struct node *node, const struct array *inputs, const int64_t *query,
		       const int64_t *key)
{
	const struct array *q = &inputs[ATTENTION_QUERIES], *k = &inputs[ATTENTION_KEYS];
	const struct array *masks = node->inputs[ATTENTION_MASK] ? &inputs[ATTENTION_MASK] : NULL;
	const struct attention_params *params = node->params;
	double sum = 0,
	       mask = masks ? array_real(masks, row_start(masks, query) + key[POSITION]) : 0;

	for (int64_t i = 0; i < q->extent.dims[FEATURE]; i++)
		sum += array_real(q, row_start(q, query) + i) *
		       array_real(k, row_start(k, key) + i);
	return mask <= HIDING_MASK ? mask : sum * params->scale + mask;
}

static void attend(const struct node *node, const struct array *inputs, const int64_t *query,
		   float *out)
{
	const struct attention_params *params = node->params;
	const struct array *v = &inputs[ATTENTION_VALUES];
	int64_t key[] = { query[SEQUENCE], query[HEAD] / group_of(node), 0 };
	int64_t keys = v->extent.dims[POSITION], depth = v->extent.dims[FEATURE];
	double largest = -INFINITY, total = 0;

	if (params->is_causal)
		keys -= size_of(node, ATTENTION_QUERIES, POSITION) - 1 - query[POSITION];
	for (key[POSITION] = 0; key[POSITION] < keys; key[POSITION]++)
		largest = fmax(largest, score_of(node, inputs, query, key));
	for (key[POSITION] = 0; key[POSITION] < keys; key[POSITION]++)
		total += exp(score_of(node, inputs, query, key) - largest);
	if (params->is_guarded && isnan(total))
		return;
	for (key[POSITION] = 0; key[POSITION] < keys; key[POSITION]++) {
		double weight = exp(score_of(node, inputs, query, key) - largest) / total;

		for (int64_t i = 0; i < depth; i++)
			out[i] += (float)(weight * array_real(v, row_start(v, key) + i));
	}
}

static void evaluate_attention(const struct node *node, const struct array *inputs,
			       void *const *outputs)
{
	const int64_t *dims = node->outputs[0]->array.extent.dims;

	for (int64_t row = 0; row < dims[0] * dims[1] * dims[2]; row++)
		attend(node, inputs,
		       (int64_t[]){ row / dims[2] / dims[1], row % dims[2],
				    row / dims[2] % dims[1] },
		       (float *)outputs[0] + row * dims[3]);
}

static const char *mask_kind(const struct node *node)
{
	if (!node->inputs[ATTENTION_MASK])
		return "none";
	return size_of(node, ATTENTION_MASK, HEAD) > 1	     ? "heads"
	       : size_of(node, ATTENTION_MASK, POSITION) > 1 ? "pairs"
							     : "keys";
}

static json_t *shape_of(const struct node *node, const struct task *task)
{
	const struct attention_params *params = node->params;
	const int64_t *q = node->inputs[ATTENTION_QUERIES]->array.extent.dims;
	const int64_t *v = node->inputs[ATTENTION_VALUES]->array.extent.dims;

	(void)task;
	return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:f, s:s, s:b, s:b}", "batch",
			 (json_int_t)q[SEQUENCE], "heads", (json_int_t)q[HEAD], "group",
			 (json_int_t)group_of(node), "queries", (json_int_t)q[POSITION], "keys",
			 (json_int_t)v[POSITION], "depth", (json_int_t)q[FEATURE], "value_depth",
			 (json_int_t)v[FEATURE], "scale", params->scale, "mask", mask_kind(node),
			 "causal", params->is_causal, "guarded", params->is_guarded);
}

static const struct task_argument arguments[ATTENTION_INPUTS] = {
	{ "q", DENSE_ROWS },
	{ "k", DENSE_ROWS },
	{ "v", DENSE_ROWS },
	{ "mask", DENSE_ROWS },
};

static json_t *steps_of(const struct node *node)
{
	static const char *const axes[] = { "batch", "head", "row" };
	json_t *steps = json_object();

	for (size_t i = 0; i < ATTENTION_INPUTS && node->inputs[i]; i++) {
		for (enum axis axis = SEQUENCE; axis < FEATURE; axis++) {
			autofree char *name =
				format_string("%s_%s_step", arguments[i].name, axes[axis]);
			int64_t step = node->inputs[i]->layout.strides.of[axis];

			json_object_set_new(steps, name,
					    json_integer(size_of(node, i, axis) > 1 ? step : 0));
		}
	}
	return steps;
}

static const struct op_task *task_of(const struct node *node)
{
	static const struct op_task task = {
		.name = "softmax_attention",
		.inputs = arguments,
		.result = { "out", ROW_MAJOR },
		.shape = shape_of,
		.steps = steps_of,
		.takes_open_sizes = true,
	};

	(void)node;
	return &task;
}

static bool attention_is_sound(const struct node *node)
{
	for (size_t i = 0; i < ATTENTION_INPUTS; i++)
		if (node->inputs[i] && (node->inputs[i]->array.extent.rank != 4 ||
					node->inputs[i]->array.type != FLOAT32))
			return false;
	return size_of(node, ATTENTION_QUERIES, HEAD) % size_of(node, ATTENTION_KEYS, HEAD) == 0 &&
	       size_of(node, ATTENTION_QUERIES, FEATURE) ==
		       size_of(node, ATTENTION_KEYS, FEATURE) &&
	       size_of(node, ATTENTION_KEYS, POSITION) == size_of(node, ATTENTION_VALUES, POSITION);
}

const struct op attention_op = {
	.name = "Attention",
	.params_size = sizeof(struct attention_params),
	.evaluate = evaluate_attention,
	.is_pure = true,
	.is_sound = attention_is_sound,
	.rounding = always_rounds_a_sum,
	.task = task_of,
};
