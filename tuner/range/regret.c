#include "tuner/range/regret.h"

#include <math.h>

#include "base/statistics.h"

#define MOST_SIZES 12
#define FEWEST_SIZES 3
#define RIVALS 3
#define DRAWS_PER_SIZE 8

static bool find_serving(const struct site *site, const struct regions *regions, struct config *out)
{
	const struct region *region = regions_find(regions, site->point);
	const struct tuning *tuning = site->tuning;
	struct error ignored;
	json_t *json;

	for (size_t i = 0; region && (json = region_config_at(region, i)); i++)
		if (workload_read_config(tuning->workload, json, out, &ignored) == 0 &&
		    filter_check(&tuning->filter, tuning->workload, out, &ignored) == 0)
			return true;
	return filter_default(&tuning->filter, tuning->workload, out, &ignored) == 0;
}

/* 0 if the config that serves @site has no time there. */
static double regret_at(const struct survey *s, const struct site *site,
			const struct regions *regions)
{
	const struct history *history = site->tuning->history;
	const struct observation *own;
	struct config config;
	double best;

	if (!find_serving(site, regions, &config) ||
	    !observation_succeeded(own = history_find(history, &config)))
		return 0;
	best = own->score;
	for (size_t i = 0; i < s->contender_count; i++) {
		if (site->standings[i].state != STANDING_MEASURED || s->contenders[i].is_banned)
			continue;
		config = site_config(site, i);
		best = fmin(best, observation_score(history_find(history, &config)));
	}
	return own->score / best;
}

/* The contenders that the choice expects to do best here. */
static void add_rivals(const struct survey *s, const struct site *site, struct config_set *configs)
{
	while (config_set_count(configs) < 1 + RIVALS) {
		double least = INFINITY;
		struct config best;

		for (size_t i = 0; i < s->contender_count; i++) {
			struct config config;

			if (site->standings[i].state == STANDING_ILLEGAL ||
			    s->contenders[i].is_banned || site->standings[i].loss >= least)
				continue;
			config = site_config(site, i);
			if (config_set_find(configs, &config) < 0) {
				least = site->standings[i].loss;
				best = config;
			}
		}
		if (isinf(least))
			return;
		config_set_add(configs, &best);
	}
}

static int measure_at(struct survey *s, struct site *site, const struct regions *regions)
{
	CLEANUP(config_set_free) struct config_set configs = { 0 };
	struct config serving;
	int status;

	if (!find_serving(site, regions, &serving))
		return 0;
	if (survey_update(s) < 0)
		return failure(s->err);
	config_set_add(&configs, &serving);
	add_rivals(s, site, &configs);
	status = site_try(s, site, &configs);
	if (observation_failed(history_find(site->tuning->history, &serving)))
		site->is_held_out = s->has_weights = false;
	return MIN(status, 0);
}

/* The golden ratio spreads however many there is time for, along the first axis. */
static int hold_out_site(struct survey *s, double *share, struct site **out)
{
	const struct range_box whole = range_bounds(s->range);

	for (int draws = 0; draws < DRAWS_PER_SIZE; draws++) {
		double shares[RANGE_MAX_AXES];
		struct range_point point;
		int has_room;

		*share = fmod(*share + (sqrt(5) - 1) / 2, 1);
		for (size_t i = 0; i < RANGE_MAX_AXES; i++)
			shares[i] = i == 0 ? *share : random_uniform(&s->random);
		point = box_point(s->range, &whole, shares, GRAIN_ANY);
		if (!range_find_valid(s->job->shapes, &whole, &point) || survey_find_site(s, point))
			continue;
		has_room = survey_add_site(s, point, out);
		if (has_room > 0)
			(*out)->is_held_out = true;
		return has_room;
	}
	return 0;
}

static int measure_unseen(struct survey *s, const struct regions *regions)
{
	double share = random_uniform(&s->random);
	size_t count = 0;
	struct site *site;
	int status = 0;

	for (site = s->sites; site < s->sites + s->site_count && status == 0; site++) {
		count += site->is_held_out;
		if (site->is_held_out && regret_at(s, site, regions) == 0)
			status = measure_at(s, site, regions);
	}
	for (; status == 0 && count < MOST_SIZES &&
	       survey_trials_left(s) >= (count < FEWEST_SIZES ? 2 : 1 + RIVALS) &&
	       (status = hold_out_site(s, &share, &site)) > 0;
	     count++)
		status = measure_at(s, site, regions);
	return status == ERR_STOPPED ? 0 : status;
}

static void sum_up(const struct survey *s, const struct regions *regions, bool is_unseen,
		   struct regret *out)
{
	size_t count = 0;

	*out = (struct regret){ .is_unseen = is_unseen };
	for (const struct site *site = s->sites; site < s->sites + s->site_count; site++) {
		double regret = site->is_held_out == is_unseen ? regret_at(s, site, regions) : 0;

		if (regret == 0)
			continue;
		out->mean += (regret - out->mean) / (double)++count;
		out->worst = fmax(out->worst, regret);
		if (count <= MAX_REGRET_SAMPLES)
			out->samples[count - 1] = (struct regret_sample){ site->point, regret };
	}
	out->count = count <= MAX_REGRET_SAMPLES ? count : 0;
}

/* A held-out site at which its config fails joins the choice, and so raises this too. */
static size_t count_faults(const struct survey *s)
{
	size_t count = 0;

	for (size_t i = 0; i < s->cover.variant_count; i++)
		count += s->contenders[s->cover.variants[i]].is_banned;
	for (size_t i = 0; i < s->site_count; i++)
		count += !s->sites[i].is_held_out;
	return count;
}

int survey_measure_regret(struct survey *s, struct regions *regions)
{
	size_t faults = count_faults(s);

	if (measure_unseen(s, regions) < 0 || survey_update(s) < 0)
		return failure(s->err);
	if (count_faults(s) > faults)
		return 1;
	sum_up(s, regions, true, &regions->regret);
	if (regions->regret.mean == 0)
		sum_up(s, regions, false, &regions->regret);
	return 0;
}
