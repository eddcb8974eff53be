/* The sites of a survey, and the trials there. */
#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "tuner/range/survey.h"
#include "tuner/tuner.h"

#define MOST_KNOWN_SITES (2 * MAX_SITES / 3)
#define PRIORS_FROM_SITES 4
/* Contenders are all good, and so take longer to tell apart than the configs of a search. */
#define CONTENDER_TRIAL_SECONDS 0.05
#define LEAST_WEIGHT 0.01
#define SMOOTHING 0.25

/* The radical inverse, which spreads any number of points evenly. */
static double halton(size_t index, unsigned base)
{
	double share = 0, digit = 1;

	for (; index > 0; index /= base) {
		digit /= base;
		share += digit * (double)(index % base);
	}
	return share;
}

/* The corners come first. Repeats stay, as they give a small size its true weight. */
static void fill_pool(struct survey *s)
{
	static const unsigned bases[RANGE_MAX_AXES] = { 2, 3, 5, 7 };
	static const enum grain grains[] = { GRAIN_ODD, GRAIN_ANY, GRAIN_ROUND, GRAIN_ANY,
					     GRAIN_ANY };
	const struct range_box whole = range_bounds(s->range);
	size_t corners = (size_t)1 << s->range->axis_count;

	for (size_t i = 0; i < POOL_SIZE; i++) {
		double shares[RANGE_MAX_AXES];
		struct range_point *point = &s->pool[s->pool_count];

		for (size_t axis = 0; axis < RANGE_MAX_AXES; axis++)
			shares[axis] = i < corners ? (double)(i >> axis & 1)
						   : halton(i - corners + 1, bases[axis]);
		*point = box_point(s->range, &whole, shares,
				   i < corners ? GRAIN_ANY : grains[i % ARRAY_SIZE(grains)]);
		s->pool_count += range_find_valid(s->job->shapes, &whole, point);
	}
}

/* Each size of a list counts alike. */
static void list_pool(struct survey *s)
{
	const struct ranged_shape shapes = s->job->shapes;
	struct range_point point = range_bounds(s->range).from;

	do
		if (range_find_valid(shapes, &(struct range_box){ point, point }, &point))
			s->pool[s->pool_count++] = point;
	while (range_step(s->range, &point));
}

int survey_new(const struct range_tuning *job, struct survey **out, struct error *err)
{
	struct survey *s = *out = xcalloc(1, sizeof(*s));
	struct site *site;

	s->job = job;
	s->range = job->shapes.range;
	s->cancel = job->base->cancel;
	s->random.state = job->base->seed;
	s->trials_done = job->trials_done;
	s->err = err;
	s->problem.range = s->range;
	s->problem.variants = job->variants;
	s->problem.max_regions = MAX_SITES;
	(range_is_listed(s->range) ? list_pool : fill_pool)(s);
	if (survey_add_site(s, range_point_of(s->range, job->shapes.shape), &site) < 0)
		return failure(err);
	for (size_t i = 0; i < MIN(job->known_count, MOST_KNOWN_SITES); i++)
		if (survey_add_site(s, job->known[i], &site) < 0)
			return failure(err);
	return 0;
}

void survey_free(struct survey *survey)
{
	for (size_t i = 0; survey && i < survey->site_count; i++)
		config_set_free(&survey->sites[i].configs);
	for (size_t i = 0; survey && i < survey->contender_count; i++)
		json_decref(survey->contenders[i].config);
	free(survey);
}

struct site *survey_find_site(struct survey *s, struct range_point point)
{
	for (size_t i = 0; i < s->site_count; i++)
		if (point_equal(s->sites[i].point, point))
			return &s->sites[i];
	return NULL;
}

int survey_fail_at(const struct survey *s, struct range_point point)
{
	const struct task *task = s->job->shapes.shape->task;
	autotext sizes = { 0 };

	if (s->err->kind == ERR_STOPPED)
		return ERR_STOPPED;
	for (size_t i = 0; i < s->range->axis_count; i++)
		text_printf(&sizes, " %s=%" PRId64, task->dims[s->range->axes[i].dim].name,
			    point.at[i]);
	return fail_at(s->err, "at%s", sizes.data);
}

void site_place_contender(const struct survey *s, struct site *site, size_t contender)
{
	const struct workload *workload = site->tuning->workload;
	struct standing *standing = &site->standings[contender];
	struct config config;
	struct error ignored;

	if (workload_read_config(workload, s->contenders[contender].config, &config, &ignored) <
		    0 ||
	    filter_check(&site->tuning->filter, workload, &config, &ignored) < 0)
		return;
	standing->state = STANDING_UNTRIED;
	standing->position = config_set_add(&site->configs, &config);
}

int survey_add_site(struct survey *s, struct range_point point, struct site **out)
{
	struct range_host *host = s->job->host;
	size_t index = s->site_count;
	struct site *site = &s->sites[index];

	*out = survey_find_site(s, point);
	if (*out || index == MAX_SITES)
		return *out != NULL;
	if (host->open(host, point, &site->tuning, s->err) < 0)
		return survey_fail_at(s, point);
	site->point = point;
	site->is_searched = site->tuning->history->count >= SEARCHED_TRIALS;
	for (size_t i = 0; i < index; i++)
		s->distances[i][index] = s->distances[index][i] =
			point_distance(point, s->sites[i].point);
	for (size_t i = 0; i < s->contender_count; i++)
		site_place_contender(s, site, i);
	s->site_count++;
	s->has_weights = false;
	*out = site;
	return 1;
}

void survey_weigh_sites(struct survey *s)
{
	for (size_t i = 0; i < s->site_count; i++)
		s->sites[i].weight = LEAST_WEIGHT;
	for (size_t i = 0; i < s->pool_count; i++) {
		struct site *nearest = s->sites;
		double least = INFINITY;

		for (struct site *site = s->sites; site < s->sites + s->site_count; site++) {
			double distance = point_distance(site->point, s->pool[i]);

			if (distance < least && !site->is_held_out) {
				least = distance;
				nearest = site;
			}
		}
		nearest->weight += 1 / (double)s->pool_count;
	}
	s->has_weights = true;
}

static size_t count_trials(const struct history *history)
{
	size_t count = 0;

	for (size_t i = 0; i < history->count; i++)
		count += !history->items[i].pending;
	return count;
}

static void smooth(double *mean, double sample)
{
	*mean = *mean > 0 ? *mean + SMOOTHING * (sample - *mean) : sample;
}

static void note_time(struct survey *s, struct site *site, double seconds, size_t trials)
{
	double each = seconds / (double)trials;

	if (site->trial_seconds == 0)
		smooth(&s->site_seconds,
		       fmax(each / 2,
			    seconds - (double)trials *
					      (s->trial_seconds > 0 ? s->trial_seconds : each)));
	if (site->trial_seconds > 0 || trials > 1 || s->trial_seconds == 0)
		smooth(&s->trial_seconds, each);
	site->trial_seconds = each;
}

/* Returns how many it made. */
static int make_trials(struct survey *s, struct site *site, struct tuning *tuning, size_t trials)
{
	size_t before = count_trials(tuning->history), made;
	double started = clock_now();
	int status;

	tuning->trials = MIN(trials, survey_trials_left(s));
	tuning->cancel = s->cancel;
	tuning->seed = random_next(&s->random);
	if (tuning->trials == 0)
		return 0;
	status = tune_trials(tuning, s->err);
	made = count_trials(tuning->history) - before;
	s->trials_done += made;
	if (made > 0)
		note_time(s, site, clock_now() - started, made);
	return status < 0 ? survey_fail_at(s, site->point) : (int)made;
}

/* One that is pending was left so by an earlier stage, whose time ran out. */
static int propose_listed(struct search *search, struct config *out)
{
	uint16_t *next = search->cursor.picks;

	while (*next < config_set_count(search->space.listed)) {
		const struct observation *known;

		*out = config_set_get(search->space.listed, (*next)++);
		known = history_find(search->history, out);
		if (!known || known->pending)
			return 1;
	}
	return 0;
}

int site_try(struct survey *s, struct site *site, const struct config_set *configs)
{
	static const struct strategy in_listed_order = { .propose = propose_listed };
	struct tuning tuning = *site->tuning;

	tuning.strategy = &in_listed_order;
	tuning.listed = configs;
	tuning.champion = NULL;
	tuning.trial_seconds = CONTENDER_TRIAL_SECONDS;
	return make_trials(s, site, &tuning, config_set_count(configs));
}

int site_try_contender(struct survey *s, struct site *site, size_t contender)
{
	CLEANUP(config_set_free) struct config_set configs = { 0 };
	const struct config config = site_config(site, contender);

	config_set_add(&configs, &config);
	return site_try(s, site, &configs);
}

/* Configs that are illegal at @site are left out. */
static void learn_from(const struct site *site, const struct site *other, struct prior *out)
{
	const struct history *history = other->tuning->history;
	const struct observation *best;
	struct error ignored;

	if (history_leaders(history, &best, 1) == 0)
		return;
	for (const struct observation *trial = history->items;
	     trial < history->items + history->count; trial++) {
		struct config config = history_config(history, trial);
		autojson *json = config_to_json(other->tuning->workload, &config);

		if (!trial->pending &&
		    workload_read_config(site->tuning->workload, json, &config, &ignored) == 0)
			prior_add_speed(out, &config, best->score / observation_score(trial));
	}
	out->weight = 1 / (1 + point_distance(site->point, other->point) / 4);
}

static bool has_success(const struct prior *prior)
{
	for (size_t i = 0; i < config_set_count(&prior->configs); i++)
		if (prior->speeds[i] > 0)
			return true;
	return false;
}

static void learn_from_nearest(const struct survey *s, const struct site *site, struct priors *out)
{
	const double *distances = s->distances[site - s->sites];
	bool is_used[MAX_SITES] = { 0 };

	while (out->count < PRIORS_FROM_SITES) {
		struct prior *prior = &out->items[out->count];
		size_t nearest = MAX_SITES;

		for (size_t i = 0; i < s->site_count; i++)
			if (s->sites[i].is_searched && !is_used[i] && &s->sites[i] != site &&
			    (nearest == MAX_SITES || distances[i] < distances[nearest]))
				nearest = i;
		if (nearest == MAX_SITES)
			return;
		is_used[nearest] = true;
		config_set_free(&prior->configs);
		learn_from(site, &s->sites[nearest], prior);
		out->count += has_success(prior);
	}
}

int site_search(struct survey *s, struct site *site, size_t trials)
{
	CLEANUP(priors_free) struct priors priors = { 0 };
	struct range_host *host = s->job->host;
	struct tuning tuning = *site->tuning;
	int made;

	if (tuning.strategy->uses_priors)
		learn_from_nearest(s, site, &priors);
	if (priors.count > 0)
		tuning.priors = &priors;
	else if (tuning.strategy->uses_priors && host->load_priors(host, site->tuning, s->err) < 0)
		return failure(s->err);
	trials = MIN(trials, survey_trials_left(s));
	site->is_searched = true;
	made = make_trials(s, site, &tuning, trials);
	site->is_exhausted = made >= 0 && (size_t)made < trials;
	return made;
}

int site_served_by(const struct site *site, const struct cover_region *region)
{
	for (size_t i = 0; i < region->length; i++)
		if (site->standings[region->chain[i]].state != STANDING_ILLEGAL)
			return region->chain[i];
	return -1;
}
