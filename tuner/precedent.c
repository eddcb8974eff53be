#include "tuner/precedent.h"

void precedents_free(struct precedents *precedents)
{
	for (size_t i = 0; i < MAX_PRECEDENTS; i++) {
		config_set_free(&precedents->items[i].configs);
		free(precedents->items[i].speeds);
	}
	*precedents = (struct precedents){ 0 };
}

int precedent_add(struct precedent *precedent, const struct config *config, double speed,
		  struct error *err)
{
	size_t count = precedent->configs.count;
	ssize_t at;

	if (!array_reserve(&precedent->speeds, &precedent->capacity, count, sizeof(float)) ||
	    (at = config_set_add(&precedent->configs, config)) < 0)
		return fail_memory(err);
	if ((size_t)at == count || speed > precedent->speeds[at])
		precedent->speeds[at] = (float)speed;
	return 0;
}
