#include "tuner/nearby_shapes.h"

#include "task/workload/argument.h"

/* Constraints mostly ask for multiples, of a divisor of the own size or of a power of two. */
#define LARGEST_DIVISOR 4096

/* Where a size goes. Each is counted in steps, the smallest that the constraints allow. */
enum move {
	HIGHEST,
	LOWEST,
	HIGH_PRIME,
	LOW_PRIME,
	ONE_MORE,
	ONE_LESS,
	TWO_LESS,
	FOUR_MORE,
	EIGHT_LESS,
	POWER_OF_TWO,
	HALF_MORE,
};

#define PATTERN_LENGTH 6

/* A move for each size in turn. Neighbours differ, since a square hides confused dimensions. */
static const enum move patterns[NEARBY_PATTERNS][PATTERN_LENGTH] = {
	{ HIGH_PRIME, LOW_PRIME, HIGH_PRIME, LOW_PRIME, HIGH_PRIME, LOW_PRIME },
	{ LOW_PRIME, HIGH_PRIME, LOW_PRIME, HIGH_PRIME, LOW_PRIME, HIGH_PRIME },
	{ HIGHEST, HIGHEST, HIGHEST, HIGHEST, HIGHEST, HIGHEST },
	{ LOWEST, LOWEST, LOWEST, LOWEST, LOWEST, LOWEST },
	{ ONE_LESS, TWO_LESS, ONE_MORE, ONE_LESS, TWO_LESS, ONE_MORE },
	{ ONE_MORE, ONE_LESS, TWO_LESS, ONE_MORE, ONE_LESS, TWO_LESS },
	{ TWO_LESS, ONE_MORE, ONE_LESS, TWO_LESS, ONE_MORE, ONE_LESS },
	{ EIGHT_LESS, FOUR_MORE, EIGHT_LESS, FOUR_MORE, EIGHT_LESS, FOUR_MORE },
	{ FOUR_MORE, EIGHT_LESS, FOUR_MORE, EIGHT_LESS, FOUR_MORE, EIGHT_LESS },
	{ POWER_OF_TWO, POWER_OF_TWO, POWER_OF_TWO, POWER_OF_TWO, POWER_OF_TWO, POWER_OF_TWO },
	{ HALF_MORE, LOWEST, POWER_OF_TWO, HALF_MORE, LOWEST, POWER_OF_TWO },
	{ LOWEST, HALF_MORE, LOWEST, POWER_OF_TWO, HALF_MORE, LOWEST },
	{ HIGHEST, LOWEST, LOWEST, HIGHEST, LOWEST, LOWEST },
	{ LOWEST, HIGHEST, LOWEST, LOWEST, HIGHEST, LOWEST },
	{ LOWEST, LOWEST, HIGHEST, LOWEST, LOWEST, HIGHEST },
	{ LOW_PRIME, LOW_PRIME, LOW_PRIME, LOW_PRIME, LOW_PRIME, LOW_PRIME },
};

struct finder {
	const struct workload *own;
	json_t *config;
	double max_growth;
	struct shape shape; /* legal at all times */
	struct nearby_shape *out;
};

size_t task_count_sizes(const struct task *task)
{
	size_t count = 0;

	for (size_t i = 0; i < task->dim_count; i++)
		count += task->dims[i].is_size;
	return count;
}

static bool is_prime(int64_t number)
{
	for (int64_t divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return false;
	return number > 1;
}

/* The first prime on the way from @from to @to, or @to. */
static int64_t prime_towards(int64_t from, int64_t to)
{
	while (from != to && !is_prime(from))
		from += from < to ? 1 : -1;
	return from;
}

/* It may be out of reach. */
static int64_t moved(int64_t size, enum move move, int64_t step)
{
	static const int64_t offsets[] = {
		[ONE_MORE] = 1,	 [ONE_LESS] = -1,   [TWO_LESS] = -2,
		[FOUR_MORE] = 4, [EIGHT_LESS] = -8,
	};
	int64_t own = size / step, low = own - size / 2 / step, steps;

	switch (move) {
	case HIGHEST:
		steps = 2 * own;
		break;
	case LOWEST:
		steps = low;
		break;
	case HIGH_PRIME:
		steps = prime_towards(2 * own, own);
		break;
	case LOW_PRIME:
		steps = prime_towards(low, own);
		break;
	case POWER_OF_TWO:
		steps = (int64_t)1 << (63 - __builtin_clzll((uint64_t)own));
		break;
	case HALF_MORE:
		steps = own + own / 2;
		break;
	default:
		steps = own + offsets[move];
	}
	return size + (steps - own) * step;
}

static int64_t own_size(const struct finder *f, size_t dim)
{
	return f->own->shape.values[dim].integer;
}

static bool is_within_reach(const struct finder *f, const struct shape *shape)
{
	double growth = 1;

	for (size_t i = 0; i < shape->task->dim_count; i++) {
		double ratio = shape->task->dims[i].is_size
				       ? (double)shape->values[i].integer / (double)own_size(f, i)
				       : 1;

		if (ratio < 0.5 || ratio > 2)
			return false;
		growth *= ratio;
	}
	return growth <= f->max_growth;
}

/* Takes @shape if the config can run there. */
static bool try_shape(struct finder *f, const struct shape *shape)
{
	autoworkload *workload = NULL;
	struct error ignored;
	struct config config;

	if (!is_within_reach(f, shape) ||
	    workload_new(shape, f->own->target, &workload, &ignored) < 0 ||
	    workload_read_config(workload, f->config, &config, &ignored) < 0 ||
	    arguments_check(workload, &config, &ignored) < 0)
		return false;
	workload_free(f->out->workload);
	*f->out = (struct nearby_shape){ STEAL(workload), config };
	f->shape = *shape;
	return true;
}

/* Sizes that are equal, or multiples of this one, may have to stay so. */
static bool try_size(struct finder *f, size_t dim, int64_t size)
{
	int64_t own = own_size(f, dim);
	struct shape shape = f->shape;
	bool has_others = false;

	shape.values[dim] = value_integer(size);
	if (try_shape(f, &shape))
		return true;
	for (size_t i = 0; i < shape.task->dim_count; i++) {
		if (i != dim && shape.task->dims[i].is_size && own_size(f, i) % own == 0) {
			shape.values[i] = value_integer(own_size(f, i) / own * size);
			has_others = true;
		}
	}
	return has_others && try_shape(f, &shape);
}

static void move_size(struct finder *f, size_t dim, enum move move)
{
	int64_t own = own_size(f, dim);

	for (int64_t step = 1; step <= own; step += step < LARGEST_DIVISOR ? 1 : step) {
		int64_t size =
			own % step == 0 || (step & (step - 1)) == 0 ? moved(own, move, step) : own;

		if (size != own && try_size(f, dim, size))
			return;
	}
}

bool nearby_shape_find(const struct workload *own, const struct config *config, size_t pattern,
		       double max_growth, struct nearby_shape *out)
{
	autojson *json = config_to_json(own, config);
	struct finder f = { own, json, max_growth, own->shape, out };

	*out = (struct nearby_shape){ 0 };
	/* Sizes that shrink go first, and make room for those that grow. */
	for (int grows = 0; grows <= 1; grows++) {
		for (size_t dim = 0, count = 0; dim < own->task->dim_count; dim++) {
			enum move move = patterns[pattern][count % PATTERN_LENGTH];

			if (!own->task->dims[dim].is_size)
				continue;
			count++;
			if ((moved(own_size(&f, dim), move, 1) > own_size(&f, dim)) == grows)
				move_size(&f, dim, move);
		}
	}
	return out->workload != NULL;
}
