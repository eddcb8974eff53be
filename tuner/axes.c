#include "tuner/axes.h"

#include <math.h>

#include "base/memory.h"

/* What two values add to a distance. These are small, so that the model is close to additive. */
#define FOR_DIFFERING 0.025f
#define FOR_OPPOSITE_ENDS 0.12f
#define FOR_ONE_BEING_ROUND 0.06f
#define FOR_OPPOSITE_PRODUCTS 0.15f

#define PRODUCT_STEPS 31

static bool is_round(struct value value)
{
	return !value_is_integer(value) || __builtin_popcountll((uint64_t)value.integer) <= 1;
}

/* A size's position follows its logarithm, averaged with its rank if the list is sorted. */
static void position_sizes(struct axis *axis, struct axis_value *values, struct value list)
{
	double least = INFINITY, most = 0;
	bool is_sorted = true;

	for (size_t i = 0; i < list.count; i++) {
		if (!value_is_number(list.items[i]) || !(value_number(list.items[i]) > 0))
			return;
		is_sorted = is_sorted && value_number(list.items[i]) > most;
		least = fmin(least, value_number(list.items[i]));
		most = fmax(most, value_number(list.items[i]));
	}
	axis->span = (float)(log(most) - log(least));
	for (size_t i = 0; i < list.count && axis->span > 0; i++) {
		float share;

		values[i].logarithm = (float)(log(value_number(list.items[i])) - log(least));
		share = values[i].logarithm / axis->span;
		values[i].position = is_sorted ? (values[i].position + share) / 2 : share;
	}
}

static void add_param(struct axes *axes, size_t param, struct value list)
{
	struct axis_value *values = xcalloc(list.count, sizeof(*values));
	struct axis *axis = &axes->items[axes->count++];

	for (size_t i = 0; i < list.count; i++)
		values[i] = (struct axis_value){ .position = (float)i / (float)(list.count - 1),
						 .is_word = list.items[i].kind == VALUE_STRING,
						 .is_round = is_round(list.items[i]) };
	*axis = (struct axis){ .param = param, .values = values };
	position_sizes(axis, values, list);
}

/* Such as block_x and block_y. Names of one letter say nothing. */
static bool differ_by_one_letter(const char *a, const char *b)
{
	size_t differences = 0, length = strlen(a);

	for (size_t i = 0; i < length && b[i]; i++)
		differences += a[i] != b[i];
	return length > 1 && length == strlen(b) && differences == 1;
}

/* Such pairs are mostly the sides of a block or a tile, whose area decides what it needs. */
static void add_products(struct axes *axes, const struct task *task)
{
	const struct axis *end = axes->items + axes->count;

	for (const struct axis *a = axes->items; a < end && axes->count < MAX_AXES; a++) {
		const struct axis *b = a + 1;

		while (b < end &&
		       !(b->span > 0 && differ_by_one_letter(task->params[a->param].name,
							     task->params[b->param].name)))
			b++;
		if (b < end && a->span > 0)
			axes->items[axes->count++] =
				(struct axis){ .span = a->span + b->span, .first = a, .second = b };
	}
}

void axes_init(struct axes *axes, const struct workload *workload)
{
	axes->count = 0;
	for (size_t i = 0; i < workload->task->param_count; i++)
		if (workload->values[i].count > 1)
			add_param(axes, i, workload->values[i]);
	axes->param_count = axes->count;
	add_products(axes, workload->task);
}

void axes_free(struct axes *axes)
{
	for (size_t i = 0; i < axes->param_count; i++)
		free(axes->items[i].values);
}

static const struct axis_value *value_of(const struct axis *axis, const struct config *config)
{
	return &axis->values[config->picks[axis->param]];
}

int axis_product_step(const struct axis *axis, const struct config *config)
{
	float logarithm = value_of(axis->first, config)->logarithm +
			  value_of(axis->second, config)->logarithm;

	return (int)((2 * PRODUCT_STEPS * logarithm / axis->span + 1) / 2);
}

float axis_distance(const struct axis *axis, int step, int other_step)
{
	const struct axis_value *a, *b;

	if (axis->first || step == other_step)
		return FOR_OPPOSITE_PRODUCTS * (float)abs(step - other_step) / PRODUCT_STEPS;
	a = &axis->values[step];
	b = &axis->values[other_step];
	if (a->is_word || b->is_word)
		return FOR_DIFFERING + FOR_OPPOSITE_ENDS;
	return FOR_DIFFERING + FOR_OPPOSITE_ENDS * fabsf(a->position - b->position) +
	       (a->is_round != b->is_round ? FOR_ONE_BEING_ROUND : 0);
}

unsigned axes_count_unround(const struct axes *axes, const struct config *config)
{
	unsigned count = 0;

	for (size_t i = 0; i < axes->param_count; i++)
		count += !value_of(&axes->items[i], config)->is_round;
	return count;
}
