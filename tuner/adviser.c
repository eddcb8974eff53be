#include "tuner/adviser.h"

#include "tuner/regression.h"

static int by_speed(const void *first, const void *second)
{
	const float *a = *(const float *const *)first, *b = *(const float *const *)second;

	if (*a != *b)
		return *a > *b ? -1 : 1;
	return a < b ? -1 : 1;
}

int adviser_init(struct adviser *adviser, const struct axes *axes, const struct prior *prior,
		 struct error *err)
{
	size_t count = prior->configs.count;
	autofree const float **ranked = calloc(count + 1, sizeof(*ranked));
	struct column speeds = { .count = MIN(count, GAUSSIAN_MAX_POINTS) }, whitened;
	const struct config *points[GAUSSIAN_MAX_POINTS];

	*adviser =
		(struct adviser){ .gaussian = gaussian_new(axes), .weight = (float)prior->weight };
	if (!ranked || !adviser->gaussian)
		return fail_memory(err);
	for (size_t i = 0; i < count; i++)
		ranked[i] = &prior->speeds[i];
	qsort(ranked, count, sizeof(*ranked), by_speed);
	for (size_t i = 0; i < speeds.count; i++) {
		size_t at =
			(size_t)(ranked[gaussian_sample(i, speeds.count, count)] - prior->speeds);

		points[i] = &prior->configs.items[at];
		speeds.at[i] = prior->speeds[at];
		if (i < ADVISER_FAVOURITES)
			adviser->favourites[adviser->favourite_count++] = points[i];
	}
	gaussian_set_points(adviser->gaussian, points, speeds.count);
	whitened = speeds;
	/* A search tries the promising ones, so those that it left out are mostly slower. */
	adviser->base = 0.75f * column_centre(&whitened, adviser->gaussian);
	for (size_t i = 0; i < speeds.count; i++)
		speeds.at[i] -= adviser->base;
	gaussian_set_values(adviser->gaussian, speeds.at, speeds.count);
	return 0;
}

void adviser_free(struct adviser *adviser)
{
	free(adviser->gaussian);
}

float adviser_speed(const struct adviser *adviser, const struct config *config)
{
	return adviser->base + gaussian_mean(adviser->gaussian, config);
}
