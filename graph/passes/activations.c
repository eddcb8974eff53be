/*
 * Exporters spell an activation out in several nodes, and each in an order of its own. All come to
 *
 *     P(x) + Q(x) * F(R(x))
 *
 * for polynomials P, Q and R. So this works that form out, and looks it up.
 */
#include <math.h>

#include "graph/passes/pass.h"
#include "graph/passes/patterns.h"

#define TERMS 4
/* More than any spelling has, even if shared nodes count each time. */
#define MAX_VISITS 24
/* Exporters round their constants to about seven digits. */
#define PRECISION 1e-6

struct polynomial {
	double of[TERMS]; /* by power */
};

struct spelling {
	struct polynomial p, q, r;
	const struct function *f; /* NULL if there is only P. fn_clip is to between 0 and 1 */
};

#define ROOT_2_BY_PI 0.7978845608028654

static const struct known_activation {
	struct spelling spelling;
	const struct function *function;
	double operands[2]; /* after x */
} known[] = {
	{ { { { 0, 0.5 } }, { { 0, 0.5 } }, { { 0, M_SQRT1_2 } }, &fn_erf }, &fn_gelu, { 0 } },
	{ { { { 0, 0.5 } },
	    { { 0, 0.5 } },
	    { { 0, ROOT_2_BY_PI, 0, 0.044715 * ROOT_2_BY_PI } },
	    &fn_tanh },
	  &fn_gelu_tanh,
	  { 0 } },
	{ { .q = { { 0, 1 } }, .r = { { 0, 1 } }, .f = &fn_sigmoid }, &fn_swish, { 1 } },
	{ { .q = { { 0, 1 } }, .r = { { 0, 1.702 } }, .f = &fn_sigmoid }, &fn_swish, { 1.702 } },
	{ { .q = { { 0, 1 } }, .r = { { 0.5, 1.0 / 6 } }, .f = &fn_clip }, &fn_hard_swish, { 0 } },
	{ { .q = { { 1 } }, .r = { { 0.5, 1.0 / 6 } }, .f = &fn_clip },
	  &fn_hard_sigmoid,
	  { 1.0 / 6, 0.5 } },
};

static struct polynomial plus(struct polynomial a, struct polynomial b)
{
	for (size_t i = 0; i < TERMS; i++)
		a.of[i] += b.of[i];
	return a;
}

/* NaN, which matches nothing, if the degree gets too high. */
static struct polynomial times(struct polynomial a, struct polynomial b)
{
	struct polynomial product = { 0 };

	for (size_t i = 0; i < TERMS; i++)
		for (size_t j = 0; j < TERMS; j++)
			if (a.of[i] != 0 && b.of[j] != 0)
				product.of[(i + j) % TERMS] +=
					i + j < TERMS ? a.of[i] * b.of[j] : NAN;
	return product;
}

static struct polynomial constant(double value)
{
	return (struct polynomial){ { value } };
}

static struct spelling scaled(struct spelling a, struct polynomial factor)
{
	return (struct spelling){ times(a.p, factor), times(a.q, factor), a.r, a.f };
}

static struct spelling applied(const struct function *f, struct polynomial r, double scale,
			       double shift)
{
	return (struct spelling){ .q = constant(1),
				  .r = plus(times(r, constant(scale)), constant(shift)),
				  .f = f };
}

#define UNKNOWN ((struct spelling){ .p = constant(NAN) })

/* @a and @b are the first two operands. At most @a has an F. */
static struct spelling combined(const struct node *node, struct spelling a, struct spelling b)
{
	const struct function *function = node_function(node);
	double second = number_in(node_input(node, 1)), third = number_in(node_input(node, 2));

	if (function == &fn_add)
		return (struct spelling){ plus(a.p, b.p), a.q, a.r, a.f };
	if (function == &fn_mul || function == &fn_div)
		return scaled(a, function == &fn_mul ? b.p : constant(1 / second));
	if (a.f)
		return UNKNOWN;
	if (function == &fn_pow && (second == 2 || second == 3))
		return scaled(a, second == 2 ? a.p : times(a.p, a.p));
	if (function == &fn_erf || function == &fn_tanh || function == &fn_sigmoid)
		return applied(function, a.p, 1, 0);
	if (function == &fn_hard_sigmoid)
		return applied(&fn_clip, a.p, second, third);
	if (function == &fn_clip && second == 0 && third > 0)
		return scaled(applied(&fn_clip, a.p, 1 / third, 0), constant(third));
	return UNKNOWN;
}

static struct spelling spelling_of(const struct tensor *tensor, const struct tensor *x, int *visits)
{
	const struct node *node = tensor->producer;
	const struct function *function = node_function(node);
	struct spelling a, b = { 0 };

	if (tensor == x)
		return (struct spelling){ .p = { { 0, 1 } } };
	if (!function || tensor->array.type != FLOAT32 || ++*visits > MAX_VISITS)
		return (struct spelling){ .p = constant(number_in(tensor)) };
	a = spelling_of(node->inputs[0], x, visits);
	if (function == &fn_add || function == &fn_mul)
		b = spelling_of(node->inputs[1], x, visits);
	if (a.f && b.f)
		return UNKNOWN;
	return b.f ? combined(node, b, a) : combined(node, a, b);
}

static bool is_near(struct polynomial a, struct polynomial wanted)
{
	for (size_t i = 0; i < TERMS; i++)
		if (!(fabs(a.of[i] - wanted.of[i]) <= PRECISION * fabs(wanted.of[i])))
			return false;
	return true;
}

/* Only a ramp has exact results, which another order of its steps would change. */
static const struct known_activation *recognise(const struct tensor *y, const struct tensor *x)
{
	const struct spelling found = spelling_of(y, x, &(int){ 0 });

	if (x->array.type != FLOAT32 || !same_extent(x, y) ||
	    (found.f == &fn_clip && y->sensitivity != SMOOTH))
		return NULL;
	for (const struct known_activation *own = known; own < known + ARRAY_SIZE(known); own++)
		if (found.f == own->spelling.f && is_near(found.p, own->spelling.p) &&
		    is_near(found.q, own->spelling.q) && is_near(found.r, own->spelling.r))
			return own;
	return NULL;
}

/* Tries each of the nearest tensors that @node depends on as its x. */
static bool replace(struct graph *graph, struct node *node)
{
	struct tensor *candidates[MAX_VISITS] = { node->inputs[0], node->inputs[1] };

	for (size_t i = 0, count = 2; i < count; i++) {
		const struct known_activation *found = recognise(node->outputs[0], candidates[i]);
		const struct node *producer = candidates[i]->producer;
		struct tensor *inputs[3] = { candidates[i] };

		for (size_t j = 0;
		     node_function(producer) && j < producer->input_count && count < MAX_VISITS;
		     j++)
			candidates[count++] = producer->inputs[j];
		if (!found)
			continue;
		for (size_t j = 1; j < found->function->arity; j++)
			inputs[j] =
				constant_scalar(graph, node->name, FLOAT32, found->operands[j - 1]);
		node_set_function(graph, node, found->function, FLOAT32);
		node_set_inputs(graph, node, inputs, found->function->arity);
		node->type = found->function == &fn_swish	 ? "Swish"
			     : found->spelling.f != &fn_clip	 ? "Gelu"
			     : found->function == &fn_hard_swish ? "HardSwish"
								 : "HardSigmoid";
		return true;
	}
	return false;
}

static int find_activations(struct pass_run *run, struct error *err)
{
	(void)err;
	FOR_EACH_NODE(node, run->graph)
		if (node_function(node) == &fn_mul || node_function(node) == &fn_div)
			run->figures[0] += replace(run->graph, node);
	if (run->figures[0] > 0)
		graph_remove_dead_nodes(run->graph);
	return 0;
}

const struct pass activations_pass = {
	.name = "activations",
	.run = find_activations,
	.figures = { "recognised" },
};
