#include "bench/kernels/layer.h"

#include <math.h>

#include "base/text.h"
#include "bench/kernels/product.h"

#define CHECKED_ELEMENTS 2000

static int64_t depth_of(const struct layer *l)
{
	return l->channels / l->groups * l->filter * l->filter;
}

int layer_init(struct layer *l, int64_t images, char *const *words, struct error *err)
{
	int64_t *const numbers[LAYER_WORDS] = { &l->size,   &l->channels, &l->filters,
						&l->filter, &l->stride,	  &l->groups };
	struct random random = { 3 };

	for (size_t i = 0; i < LAYER_WORDS; i++)
		if (!parse_integer(words[i], numbers[i]) || *numbers[i] < 1)
			return fail_input(err, "a layer is " LAYER_USAGE ", each above zero");
	l->images = images;
	l->pad = l->filter / 2;
	l->out_size = (l->size + 2 * l->pad - l->filter) / l->stride + 1;
	l->x_count = images * l->size * l->size * l->channels;
	l->w_count = l->filters * depth_of(l);
	l->y_count = images * l->out_size * l->out_size * l->filters;
	l->x = random_matrix(l->x_count, &random);
	l->w = random_matrix(l->w_count, &random);
	l->y = random_matrix(l->y_count, &random);
	return l->x && l->w && l->y ? 0 : fail_memory(err);
}

double layer_operations(const struct layer *l)
{
	return 2 * (double)l->y_count * (double)depth_of(l);
}

static double expected_at(const struct layer *l, int64_t at)
{
	int64_t k = at % l->filters, taps = l->filter * l->filter;
	int64_t image = at / l->filters / (l->out_size * l->out_size),
		pixel = at / l->filters % (l->out_size * l->out_size);
	int64_t first_channel = k / (l->filters / l->groups) * (l->channels / l->groups);
	double sum = 0;

	for (int64_t i = 0; i < depth_of(l); i++) {
		int64_t row = pixel / l->out_size * l->stride + i % taps / l->filter - l->pad;
		int64_t column = pixel % l->out_size * l->stride + i % l->filter - l->pad;

		if (row >= 0 && row < l->size && column >= 0 && column < l->size)
			sum += (double)l->w[k * depth_of(l) + i] *
			       l->x[((image * l->size + row) * l->size + column) * l->channels +
				    first_channel + i / taps];
	}
	return sum;
}

bool layer_is_right(const struct layer *l)
{
	struct random random = { 1 };

	for (int64_t sample = 0; sample < CHECKED_ELEMENTS; sample++) {
		int64_t at = sample < 2 ? sample * (l->y_count - 1)
					: (int64_t)random_below(&random, (uint64_t)l->y_count);

		if (!(fabs(expected_at(l, at) - l->y[at]) <= 1e-4 * sqrt((double)depth_of(l))))
			return false;
	}
	return true;
}
