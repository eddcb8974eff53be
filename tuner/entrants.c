#include "tuner/entrants.h"

#include <assert.h>
#include <math.h>

#define LEADERS 6
#define SIMPLE_LEADERS 2
#define SEARCHED_LEADERS 128 /* for the simple ones */
#define WORST_LEADER 1.25    /* times the best score */
#define DOUBTFUL_ERRORS 8    /* a chained score gathers those of several trials */

static_assert(LEADERS + SIMPLE_LEADERS + MAX_FAVOURITES + 2 <= RACE_MAX_CONFIGS,
	      "the champion and the default too");

int entrants_find(const struct race *race, const struct config *config)
{
	for (size_t i = 0; config && i < race->count; i++)
		if (config_equal(&race->configs[i], config))
			return (int)i;
	return -1;
}

static void add(const struct tuning *tuning, const struct config *config, struct race *race)
{
	if (config && observation_succeeded(history_find(tuning->history, config)) &&
	    entrants_find(race, config) < 0)
		race->configs[race->count++] = *config;
}

/* Many trials that also change what does not matter get many chances to be lucky. */
static void add_simpler(const struct tuning *tuning, const struct config *base,
			const struct observation *const *ranked, size_t count, struct race *race)
{
	size_t end = race->count + SIMPLE_LEADERS;
	size_t most = config_distance(tuning->workload, base, &race->configs[0]) / 2;

	for (size_t i = 0; i < count && race->count < end; i++) {
		const struct config config = history_config(tuning->history, ranked[i]);

		if (config_distance(tuning->workload, base, &config) <= most)
			add(tuning, &config, race);
	}
}

static size_t count_within(const struct observation *const *ranked, size_t count, double ratio)
{
	while (count > 0 && ranked[count - 1]->score > ratio * ranked[0]->score)
		count--;
	return count;
}

/* How far behind the best a trial may be, and yet be the better config. */
static double doubtful_ratio(const struct observation *const *ranked, size_t count)
{
	double error = 0;

	for (size_t i = 0; i < MIN(count, RACE_MAX_CONFIGS); i++)
		error += ranked[i]->error / (double)MIN(count, RACE_MAX_CONFIGS);
	return exp(DOUBTFUL_ERRORS * error);
}

static size_t count_free_places(const struct tuning *tuning, const struct config *base,
				const struct race *race)
{
	bool awaits_base = base && entrants_find(race, base) < 0;
	bool awaits_champion = tuning->champion && entrants_find(race, tuning->champion) < 0 &&
			       !(base && config_equal(base, tuning->champion));

	return RACE_MAX_CONFIGS - race->count - awaits_base - awaits_champion;
}

size_t entrants_choose(const struct tuning *tuning, const struct config *base, struct race *race)
{
	const struct observation *ranked[SEARCHED_LEADERS];
	size_t count = history_leaders(tuning->history, ranked, SEARCHED_LEADERS);
	size_t near = count_within(ranked, count, WORST_LEADER);
	size_t doubtful = count_within(ranked, count, doubtful_ratio(ranked, count));

	for (race->count = 0; race->count < MIN(near, LEADERS); race->count++)
		race->configs[race->count] = history_config(tuning->history, ranked[race->count]);
	for (size_t i = 0; tuning->favourites && i < tuning->favourites->count; i++)
		add(tuning, &tuning->favourites->configs[i], race);
	if (count > 0 && base && has_many_params(tuning->workload))
		add_simpler(tuning, base, ranked, near, race);
	for (size_t i = 0; i < doubtful && count_free_places(tuning, base, race) > 0; i++) {
		const struct config config = history_config(tuning->history, ranked[i]);

		add(tuning, &config, race);
	}
	count = race->count;
	add(tuning, tuning->champion, race);
	add(tuning, base, race);
	return count;
}
