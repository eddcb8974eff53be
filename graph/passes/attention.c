/*
 * Finds a product, a softmax and another product, with whatever exporters put between them:
 * scales, masks, reshapes, and guards against NaN. New nodes go before the second product, and are
 * simply dead if the pattern fails after all.
 */
#include "graph/ops/attention.h"

#include <math.h>

#include "graph/ops/copy.h"
#include "graph/ops/matmul.h"
#include "graph/ops/runs.h"
#include "graph/ops/view.h"
#include "graph/passes/pass.h"
#include "graph/passes/patterns.h"

#define MAX_STEPS 16
/* The task has a query in each lane. With fewer, the separate products are quicker. */
#define FEWEST_ROWS 4

struct match {
	struct graph *graph;
	struct node *second; /* product */
	const struct node *first;

	double scale;
	struct tensor *mask;  /* or NULL */
	struct extent scores; /* the shape that the mask broadcasts to */

	bool is_guarded;
	struct tensor *live_rows; /* NULL, or where it is false, a query's result is zero */
	struct extent weights;	  /* the shape that this broadcasts to */
};

static bool is_plain_product(const struct node *node)
{
	const struct matmul_params *params = node && node->op == &matmul_op ? node->params : NULL;

	return params && node_task(node) && !product_is_quantised(node) && !params->transposes_a &&
	       node->inputs[PRODUCT_WEIGHTS]->role != CONSTANT;
}

/* What was reshaped, if that kept the last @axes. */
static struct tensor *behind_reshape(const struct tensor *tensor, size_t axes)
{
	struct tensor *source = source_of(tensor, &reshape_op);

	for (size_t back = 1; source && back <= axes; back++)
		if (source->array.extent.rank < back ||
		    size_from_end(&source->array.extent, back) !=
			    size_from_end(&tensor->array.extent, back))
			return NULL;
	return source;
}

/* What was multiplied or divided by a number, which then goes into *@scale. */
static struct tensor *behind_scale(const struct tensor *tensor, double *scale)
{
	struct tensor *by, *source = beside_constant(tensor, &fn_mul, &by);
	double factor = number_in(by);

	if (!source) {
		source = operand(tensor, &fn_div, 0);
		by = operand(tensor, &fn_div, 1);
		factor = 1 / number_in(by);
	}
	if (!source || !isnormal((float)(*scale * factor)) || by->origin == FROM_SIZES ||
	    !same_extent(source, tensor))
		return NULL;
	*scale *= factor;
	return source;
}

/* The mask so far, for scores that now have the shape of @like. */
static struct tensor *mask_for(struct match *m, const struct tensor *like)
{
	const struct extent *extent = &like->array.extent;

	if (m->mask && !extent_equal(&m->scores, extent))
		m->mask = reshape_add(m->graph, m->second,
				      broadcast_add(m->graph, m->second, m->mask, &m->scores),
				      extent);
	m->scores = *extent;
	return m->mask;
}

static bool read_scores(struct match *m, const struct tensor *scores, int steps);

/* Of a sum or a Where, whose operand @at may be the scores. */
static bool read_masking(struct match *m, const struct node *node, size_t at, int steps)
{
	const struct function *function = node_function(node);
	struct tensor *inputs[3] = { node->inputs[0], node->inputs[1], node_input(node, 2) };
	struct match tried = *m;

	if (!inputs[at] || !same_extent(inputs[at], node->outputs[0]) ||
	    (function == &fn_where && !(number_in(inputs[at == 1 ? 2 : 1]) <= HIDING_MASK)) ||
	    !read_scores(&tried, inputs[at], steps))
		return false;
	*m = tried;
	inputs[at] = mask_for(m, node->outputs[0]);
	if (!inputs[at] && function == &fn_add) {
		m->mask = inputs[!at];
		return true;
	}
	if (!inputs[at])
		inputs[at] = constant_scalar(m->graph, node->name, FLOAT32, 0);
	m->mask = map_add(m->graph, m->second, function, FLOAT32, inputs);
	return true;
}

/* Goes back to the first product, and collects the scale and the mask on the way from there. */
static bool read_scores(struct match *m, const struct tensor *scores, int steps)
{
	const struct node *node = scores->producer;
	const struct tensor *source;

	if (!node || scores->uses != 1 || ++steps > MAX_STEPS)
		return false;
	if (is_plain_product(node)) {
		m->first = node;
		return true;
	}
	if ((source = behind_reshape(scores, 1)))
		return read_scores(m, source, steps);
	if ((source = behind_scale(scores, &m->scale)))
		return read_scores(m, source, steps) && !m->mask;
	if (node_function(node) == &fn_add)
		return read_masking(m, node, 0, steps) || read_masking(m, node, 1, steps);
	return node_function(node) == &fn_where &&
	       (read_masking(m, node, 1, steps) || read_masking(m, node, 2, steps));
}

/* The softmax that @weights come from, or NULL. */
static const struct node *read_weights(struct match *m, const struct tensor *weights)
{
	for (size_t steps = 0, uses = 1; steps < MAX_STEPS && weights->uses == uses; steps++) {
		struct tensor *condition = operand(weights, &fn_where, 0);
		struct tensor *is_nan_of = operand(condition, &fn_is_nan, 0);
		const struct tensor *source = behind_reshape(weights, 1);

		if (source_of(weights, &softmax_op))
			return weights->producer;
		uses = 1;
		if (is_nan_of && is_nan_of == operand(weights, &fn_where, 2) &&
		    condition->uses == 1 && number_in(operand(weights, &fn_where, 1)) == 0) {
			m->is_guarded = true;
			source = is_nan_of;
			uses = 2;
		} else if (condition && !m->live_rows &&
			   size_from_end(&condition->array.extent, 1) == 1 &&
			   number_in(operand(weights, &fn_where, 2)) == 0) {
			m->live_rows = condition;
			m->weights = weights->array.extent;
			source = operand(weights, &fn_where, 1);
		}
		if (!source || (condition && !same_extent(source, weights)))
			break;
		weights = source;
	}
	return NULL;
}

/*
 * A factor with a row for each position, from as far back as possible. Exporters merge and split
 * its batch axes, which would take copies. @scale is NULL where there must be none.
 */
static struct tensor *rows_of(const struct match *m, struct tensor *factor, bool is_transposed,
			      double *scale)
{
	for (struct tensor *source;; factor = source) {
		source = behind_reshape(factor, 2);
		if (!source && scale)
			source = behind_scale(factor, scale);
		if (!source && is_transposed && (source = view_transposed_from(factor)))
			is_transposed = false;
		if (!source)
			return is_transposed ? transpose_add(m->graph, m->second, factor) : factor;
	}
}

/* Grouped heads are written as a view that repeats each matrix. */
static struct tensor *behind_repeats(struct tensor *rows)
{
	struct tensor *source = source_of(rows, &view_op);
	struct extent once = rows->array.extent;
	struct view_params view;

	if (!source || once.rank < 3)
		return rows;
	once.dims[once.rank - 3] = 1;
	view = view_of_broadcast(&once, &rows->array.extent);
	return extent_equal(&once, &source->array.extent) && view_equals(rows->producer, &view)
		       ? source
		       : rows;
}

static int64_t matrices_in(const struct extent *extent)
{
	return extent_span(extent, 0, extent->rank - 2);
}

static struct tensor *by_heads(const struct match *m, struct tensor *x, int64_t batch,
			       int64_t heads, int64_t rows, int64_t depth)
{
	return reshape_add(m->graph, m->second, x,
			   &(struct extent){ 4, { batch, heads, rows, depth } });
}

/* Whether the mask is a constant that is 0 up to key @lead + the query's number, and hides the
 * rest. */
static bool is_triangle(const struct tensor *mask, int64_t lead)
{
	int64_t keys = size_from_end(&mask->array.extent, 1),
		rows = size_from_end(&mask->array.extent, 2);

	if (mask->role != CONSTANT || lead < 0)
		return false;
	for (int64_t row = 0, count = tensor_elements(mask) / keys; row < count; row++) {
		for (int64_t key = 0; key < keys; key++) {
			float value = array_float(&mask->array, row * keys + key);

			if (key <= lead + row % rows ? value != 0 : !(value <= HIDING_MASK))
				return false;
		}
	}
	return true;
}

/* NULL if none is left. */
static struct tensor *final_mask(const struct match *m, int64_t batch, bool *is_causal)
{
	int64_t keys = size_from_end(&m->scores, 1), queries = size_from_end(&m->scores, 2);
	struct extent extent = m->scores;
	const struct extent *own;

	if (!m->mask || is_triangle(m->mask, keys))
		return NULL;
	own = &m->mask->array.extent;
	*is_causal = size_from_end(own, 1) == keys && size_from_end(own, 2) == queries &&
		     is_triangle(m->mask, keys - queries);
	if (*is_causal)
		return NULL;
	if (own->rank <= 3 || extent_span(own, 0, own->rank - 3) == 1)
		batch = 1;
	for (size_t back = 2; back <= extent.rank; back++)
		if (back <= 3 || batch == 1)
			extent.dims[extent.rank - back] = size_from_end(own, back);
	return by_heads(m, broadcast_add(m->graph, m->second, m->mask, &extent), batch,
			size_from_end(own, 3), size_from_end(own, 2), keys);
}

/* False if the heads of the three do not fit each other, or if fusing is not worth it. */
static bool find_inputs(struct match *m, struct tensor **inputs, bool *is_causal)
{
	const struct matmul_params *first = m->first->params, *second = m->second->params;
	struct tensor *q = m->first->inputs[PRODUCT_DATA], *source;
	struct tensor *k =
		rows_of(m, m->first->inputs[PRODUCT_WEIGHTS], !first->transposes_b, &m->scale);
	struct tensor *v =
		rows_of(m, m->second->inputs[PRODUCT_WEIGHTS], second->transposes_b, NULL);
	int64_t keys = size_from_end(&m->scores, 1), queries = size_from_end(&m->scores, 2);
	int64_t heads = size_from_end(&m->scores, 3), batch = matrices_in(&m->scores) / heads;
	int64_t depth = size_from_end(&q->array.extent, 1), shared;

	while ((source = behind_reshape(q, 1)) || (source = behind_scale(q, &m->scale)))
		q = source;
	if (matrices_in(&behind_repeats(k)->array.extent) ==
	    matrices_in(&behind_repeats(v)->array.extent)) {
		k = behind_repeats(k);
		v = behind_repeats(v);
	}
	shared = matrices_in(&k->array.extent) / batch;
	if (shared * batch != matrices_in(&k->array.extent) ||
	    shared * batch != matrices_in(&v->array.extent) || heads % shared != 0 ||
	    keys > INT32_MAX ||
	    (heads / shared * queries < FEWEST_ROWS && !m->graph->has_open_sizes))
		return false;
	inputs[ATTENTION_QUERIES] = by_heads(m, q, batch, heads, queries, depth);
	inputs[ATTENTION_KEYS] = by_heads(m, k, batch, shared, keys, depth);
	inputs[ATTENTION_VALUES] =
		by_heads(m, v, batch, shared, keys, size_from_end(&v->array.extent, 1));
	inputs[ATTENTION_MASK] = final_mask(m, batch, is_causal);
	return true;
}

/* The second product becomes a reshape of the new result. */
static void replace(struct match *m, struct tensor **inputs, bool is_causal)
{
	const int64_t *sizes = inputs[ATTENTION_QUERIES]->array.extent.dims;
	int64_t depth = size_from_end(&inputs[ATTENTION_VALUES]->array.extent, 1);
	struct tensor *y =
		op_add(m->graph, m->second, &attention_op, inputs, ATTENTION_INPUTS, FLOAT32,
		       &(struct extent){ 4, { sizes[0], sizes[2], sizes[1], depth } }, "attention");
	struct attention_params *params = y->producer->params;

	params->scale = (float)m->scale;
	params->is_causal = is_causal;
	params->is_guarded = m->is_guarded;
	y->producer->name = m->second->name;
	y = view_add(m->graph, m->second, y,
		     &(struct view_params){ .step = { 1, 1, 1, 1 }, .axis = { 0, 2, 1, 3 } },
		     &(struct extent){ 4, { sizes[0], sizes[1], sizes[2], depth } });
	if (m->live_rows) {
		m->weights.dims[m->weights.rank - 1] = depth;
		y = map_add(m->graph, m->second, &fn_where, FLOAT32,
			    (struct tensor *[]){ m->live_rows,
						 reshape_add(m->graph, m->second, y, &m->weights),
						 constant_scalar(m->graph, y->name, FLOAT32, 0) });
	}
	node_become_reshape(m->graph, m->second, y);
}

static bool fuse(struct graph *graph, struct node *second)
{
	struct match m = { .graph = graph, .second = second, .scale = 1 };
	const struct node *softmax = read_weights(&m, second->inputs[PRODUCT_DATA]);
	struct tensor *inputs[ATTENTION_INPUTS];
	bool is_causal = false;

	if (!softmax)
		return false;
	m.scores = softmax->outputs[0]->array.extent;
	if (((const struct reduction_params *)softmax->params)->axes != 1U << (m.scores.rank - 1) ||
	    !read_scores(&m, softmax->inputs[0], 0) || m.scores.rank < 2 ||
	    !find_inputs(&m, inputs, &is_causal))
		return false;
	replace(&m, inputs, is_causal);
	return true;
}

static int fuse_attention(struct pass_run *run, struct error *err)
{
	size_t tensor_count = run->graph->tensor_count;

	(void)err;
	FOR_EACH_NODE(node, run->graph)
		if (run->options->is_host && is_plain_product(node))
			run->figures[0] += fuse(run->graph, node);
	if (run->graph->tensor_count > tensor_count)
		graph_remove_dead_nodes(run->graph);
	return 0;
}

const struct pass attention_pass = {
	.name = "attention",
	.run = fuse_attention,
	.figures = { "recognised" },
	.adds_constants = true,
};
