#include "tuner/prior.h"

#include "base/memory.h"

void priors_free(struct priors *priors)
{
	for (size_t i = 0; i < MAX_PRIORS; i++) {
		config_set_free(&priors->items[i].configs);
		free(priors->items[i].speeds);
	}
	*priors = (struct priors){ 0 };
}

void prior_add_speed(struct prior *prior, const struct config *config, double speed)
{
	size_t count = config_set_count(&prior->configs);
	size_t at = config_set_add(&prior->configs, config);

	array_grow(&prior->speeds, &prior->capacity, count, sizeof(*prior->speeds));
	if (at == count || speed > prior->speeds[at])
		prior->speeds[at] = (float)speed;
}
