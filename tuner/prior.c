#include "tuner/prior.h"

void priors_free(struct priors *priors)
{
	for (size_t i = 0; i < MAX_PRIORS; i++) {
		config_set_free(&priors->items[i].configs);
		free(priors->items[i].speeds);
	}
	*priors = (struct priors){ 0 };
}

int prior_add(struct prior *prior, const struct config *config, double speed, struct error *err)
{
	size_t count = prior->configs.count;
	ssize_t at;

	if (!array_reserve(&prior->speeds, &prior->capacity, count, sizeof(float)) ||
	    (at = config_set_add(&prior->configs, config)) < 0)
		return fail_memory(err);
	if ((size_t)at == count || speed > prior->speeds[at])
		prior->speeds[at] = (float)speed;
	return 0;
}
