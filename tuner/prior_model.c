#include "tuner/prior_model.h"

#include "base/memory.h"
#include "tuner/regression.h"

static int by_speed(const void *first, const void *second)
{
	const float *a = *(const float *const *)first, *b = *(const float *const *)second;

	if (*a != *b)
		return *a > *b ? -1 : 1;
	return a < b ? -1 : 1;
}

void prior_model_init(struct prior_model *model, const struct axes *axes, const struct prior *prior)
{
	size_t count = config_set_count(&prior->configs);
	autofree const float **ranked = xcalloc(count + 1, sizeof(*ranked));
	struct column speeds = { .count = MIN(count, GAUSSIAN_MAX_POINTS) }, whitened;
	const struct config *points[GAUSSIAN_MAX_POINTS];

	*model = (struct prior_model){ .gaussian = gaussian_new(axes),
				       .weight = (float)prior->weight };
	for (size_t i = 0; i < count; i++)
		ranked[i] = &prior->speeds[i];
	qsort(ranked, count, sizeof(*ranked), by_speed);
	for (size_t i = 0; i < speeds.count; i++) {
		size_t at =
			(size_t)(ranked[gaussian_sample(i, speeds.count, count)] - prior->speeds);

		points[i] = config_set_at(&prior->configs, at);
		speeds.at[i] = prior->speeds[at];
		if (i < PRIOR_BEST_CONFIGS)
			model->best[model->best_count++] = points[i];
	}
	gaussian_set_points(model->gaussian, points, speeds.count);
	whitened = speeds;
	/* A search tries the promising ones, so those that it left out are mostly slower. */
	model->base = 0.75f * column_centre(&whitened, model->gaussian);
	for (size_t i = 0; i < speeds.count; i++)
		speeds.at[i] -= model->base;
	gaussian_set_values(model->gaussian, speeds.at, speeds.count);
}

void prior_model_free(struct prior_model *model)
{
	free(model->gaussian);
}

float prior_model_speed(const struct prior_model *model, const struct config *config)
{
	return model->base + gaussian_mean(model->gaussian, config);
}
