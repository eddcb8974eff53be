#include "tuner/config_pool.h"

#define ENOUGH_CONFIGS 16384
#define MAX_ROUNDS 200
#define WANTED_PER_ROUND 1500
#define DRAWS_PER_ROUND 10000
#define PROBES_PER_ROUND 300

/* Work is counted and not timed, so that a seed repeats on any machine. */
int config_pool_grow(struct config_pool *pool, struct space *space, struct random *random)
{
	size_t found = 0, before = config_set_count(&pool->configs);

	if (pool->is_full)
		return 0;
	for (size_t i = 0; i < DRAWS_PER_ROUND + PROBES_PER_ROUND && found < WANTED_PER_ROUND;
	     i++) {
		struct config config;
		int legal = i < DRAWS_PER_ROUND ? space_draw(space, random, 1, &config)
						: space_probe(space, random, &config);

		if (legal < 0)
			return legal;
		if (legal)
			config_set_add(&pool->configs, &config);
		found += (size_t)legal;
	}
	pool->is_full = config_set_count(&pool->configs) >= ENOUGH_CONFIGS ||
			++pool->rounds == MAX_ROUNDS ||
			config_set_count(&pool->configs) - before < found / 50;
	return 0;
}
