/* The losses of a classifier, whose classes are along axis 1. */
#include "graph/onnx/lower/gathers.h"
#include "graph/onnx/lower/normalising.h"

enum summary {
	MEAN,
	SUM,
	NONE,
};

static struct tensor *loss_of(struct lowering *l, struct tensor *logarithms, enum summary summary)
{
	struct tensor *targets = converted(l, merged(l, input_of(l, 1), 1, 0), INT64);
	struct tensor *counts = filled(l, BOOLEAN, targets->array.extent, 1), *weights, *losses;
	unsigned all = axes_between(0, rank_of(targets));

	if (find_attribute(l, "ignore_index", ATTRIBUTE_INTEGER))
		counts = apply(l, &fn_not,
			       apply(l, &fn_equal, targets,
				     integer(l, read_integer(l, "ignore_index", 0))));
	targets = masked(l, targets, counts, 0);
	weights = input_of(l, 2) ? gathered(l, input_of(l, 2), 0, targets)
				 : number(l, logarithms->array.type, 1);
	losses = apply(l, &fn_mul, apply(l, &fn_neg, picked(l, logarithms, 1, targets)), weights);
	losses = masked(l, losses, counts, 0);
	if (summary == NONE)
		return squeezed(l, losses, 1U << 1);
	losses = reduced(l, &fn_add, losses, all);
	if (summary == MEAN)
		losses = apply(l, &fn_div, losses,
			       reduced(l, &fn_add, masked(l, weights, counts, 0), all));
	return reshaped(l, losses, NO_AXES);
}

/* The row of the cross entropy has a function. */
static int lower_loss(struct lowering *l, struct error *err)
{
	static const char *const summaries[] = { "mean", "sum", "none" };
	int summary = read_choice(l, "reduction", summaries, ARRAY_SIZE(summaries), err);
	struct tensor *x = input_of(l, 0);

	if (summary < 0 || need_rank(x, 2, MAX_RANK, err) < 0 || need_real(x, err) < 0)
		return failure(err);
	x = l->known->function ? log_softmax(l, x, 1U << 1) : x;
	return become_all(l, TENSORS(loss_of(l, x, (enum summary)summary), x), err);
}

const struct onnx_operator losses_operators[] = {
	{ "NegativeLogLikelihoodLoss", lower_loss, 2, 3, 1, " ignore_index reduction", NULL },
	{ "SoftmaxCrossEntropyLoss", lower_loss, 2, 3, 2, " ignore_index reduction", &fn_log },
	{ 0 },
};
