/* The "auto" strategy, on made-up costs. */
#include <math.h>

#include "base/statistics.h"
#include "tests/support/made_up_flags.h"
#include "tests/support/script.h"

static double bowl(const struct config *config, enum race_kind kind, size_t race)
{
	double cost = 1;

	(void)kind, (void)race;
	for (size_t i = 0; i < 6; i++)
		cost += 0.02 * pow(config->picks[i] - (double)(i + 1), 2);
	return config->picks[0] + config->picks[1] > 11 ? 0 : cost;
}

/* With a reference, the strategy chooses the first trial too. */
static const char big_space[] = "'reference': {'entry': 'plain'}, 'params': {'a': 'range(10, 18)', "
				"'b': 'range(10, 18)', 'c': "
				"'range(10, 18)', 'd': 'range(10, 18)',"
				"'e': 'range(10, 18)', 'f': 'range(10, 18)'}";

#define SEEDS 4

static double noisy_bowl(const struct config *config, enum race_kind kind, size_t race)
{
	struct random random = { quick_hash(race, config, sizeof(*config)) };
	double noise = kind == RACE_TRIAL ? (double)random_below(&random, 1000) / 1e4 : 0;

	return bowl(config, kind, race) * (1 + noise);
}

/* How far the winner is from the bowl's bottom, on average. */
static double mean_gap(const char *strategy, size_t trials, scripted_cost *cost,
		       const struct priors *priors)
{
	double sum = 0;

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct script *script = script_of(big_space, strategy, trials, cost);

		script->tuning.seed = seed;
		script->tuning.priors = priors;
		sum += bowl(&tuned(script)->ranking[0], RACE_TRIAL, 0) - 1;
	}
	return sum / SEEDS;
}

#define assert_less(a, b) expect((a) < (b), "%s is %g, and %s is %g", #a, a, #b, b)

static void auto_closes_most_of_the_gap_that_random_leaves(STATE)
{
	double by_chance = mean_gap("random", 60, bowl, NULL),
	       exact = mean_gap("auto", 60, bowl, NULL),
	       noisy = mean_gap("auto", 60, noisy_bowl, NULL);

	assert_less(exact, by_chance / 4);
	assert_less(noisy, by_chance / 2);
}

static void release_priors(void *priors)
{
	priors_free(priors);
	free(priors);
}

static const struct priors *learnt_from(scripted_cost *cost)
{
	struct priors *priors = keep_until_end(calloc(1, sizeof(*priors)), release_priors);
	const struct script *script = tuned(script_of(big_space, "auto", 60, cost));
	double best = cost(&script->ranking[0], RACE_TRIAL, 0);

	priors->items[priors->count++].weight = 1;
	for (size_t i = 0; i < script->tried_count; i++) {
		double own = cost(&script->tried[i], RACE_TRIAL, 0);

		prior_add_speed(priors->items, &script->tried[i], own > 0 ? best / own : 0);
	}
	return priors;
}

static double tilted_bowl(const struct config *config, enum race_kind kind, size_t race)
{
	return bowl(config, kind, race) * (1 + 0.03 * config->picks[5]);
}

static void a_like_prior_saves_trials(STATE)
{
	double cold = mean_gap("auto", 10, bowl, NULL),
	       warm = mean_gap("auto", 10, bowl, learnt_from(tilted_bowl));

	assert_less(warm, cold / 4);
}

static double upturned_bowl(const struct config *config, enum race_kind kind, size_t race)
{
	double cost = bowl(config, kind, race);

	return cost > 0 ? 1 / cost : 1;
}

static void a_misleading_prior_costs_few_trials(STATE)
{
	double cold = mean_gap("auto", 40, bowl, NULL),
	       misled = mean_gap("auto", 55, bowl, learnt_from(upturned_bowl));

	assert_less(misled, cold + 0.01);
}

static void a_batch_of_pending_configs_still_leads_to_the_best(STATE)
{
	struct script *script = script_of(big_space, "auto", 96, bowl);

	script->measurer.batch = MEASURER_MAX_BATCH;
	assert_less(bowl(&tuned(script)->ranking[0], RACE_TRIAL, 0), 1.07);
}

static double rising(const struct config *config, enum race_kind kind, size_t race)
{
	(void)kind, (void)race;
	return 1 + config->picks[0] + config->picks[1] + config->picks[2];
}

/* Each has 10**12 combinations, of which one in 10**4 is legal. */
static void huge_sparse_spaces_are_searched_without_a_list(STATE)
{
	static const char *const constraints[] = {
		"'(a + 3*b + 7*c + 11*d + 97*e + 101*f) % 10000 == 5000'", "'a == b', 'e + f == 99'"
	};

	for (size_t i = 0; i < ARRAY_SIZE(constraints); i++) {
		const char *fields = format(
			"'params': {'a': 'range(100)', 'b': 'range(100)', 'c': 'range(100)', 'd': "
			"'range(100)', 'e': 'range(100)', 'f': 'range(100)'}, 'constraints': [%s]",
			constraints[i]);

		assert_int_equal(tuned(script_of(fields, "auto", 20, rising))->tried_count, 20);
	}
}

static double best_at_the_far_corner(const struct config *config, enum race_kind kind, size_t race)
{
	return 1 / rising(config, kind, race);
}

static void it_goes_on_past_what_the_model_holds_with_values_of_any_kind(STATE)
{
	struct script *script =
		tuned(script_of("'params': {'tile_x': [1e300, 1e-300, 2, 0.5, 7, 8], 'tile_y': "
				"'range(1, 9)', 'mode': ['a', 'b', 0, -1, true]}",
				"auto", SIZE_MAX, best_at_the_far_corner));

	assert_int_equal(script->tried_count, 6 * 8 * 5);
	assert_true(config_equal(&script->ranking[0], &(struct config){ { 5, 7, 4 } }));
}

static void a_seed_repeats_the_search(STATE)
{
	static const char *const strategies[] = { "auto", "random" };

	for (size_t i = 0; i < ARRAY_SIZE(strategies); i++) {
		struct script *first = tuned(script_of(big_space, strategies[i], 20, bowl));
		struct script *other = script_of(big_space, strategies[i], 20, bowl);

		assert_memory_equal(first->tried,
				    tuned(script_of(big_space, strategies[i], 20, bowl))->tried,
				    sizeof(first->tried));
		other->tuning.seed = 2;
		assert_memory_not_equal(first->tried, tuned(other)->tried, sizeof(first->tried));
	}
}

static struct made_up_flags flags;

static double noisy_flags(const struct config *config, enum race_kind kind, size_t race)
{
	struct random random = { quick_hash(race, config, flags.count * sizeof(*config->picks)) };

	return made_up_flags_time(&flags, config) *
	       exp(kind == RACE_TRIAL ? 0.005 * random_normal(&random) : 0);
}

static struct script *script_of_flags(size_t count, const char *more, const char *strategy,
				      size_t trials)
{
	const char *fields;

	made_up_flags_init(&flags, count, &(struct random){ count });
	fields = dump(keep_json(made_up_flags_fields(&flags)));
	return script_of(format("%.*s%s", (int)strlen(fields) - 2, fields + 1, more), strategy,
			 trials, noisy_flags);
}

static void of_200_flags_it_sets_those_that_help_and_few_others(STATE)
{
	const struct config *winner = tuned(script_of_flags(200, "", "auto", 300))->ranking;
	const struct config *by_chance = tuned(script_of_flags(200, "", "random", 300))->ranking;

	assert_less(made_up_flags_time(&flags, winner), 1.025 * made_up_flags_best_time());
	assert_less(1.1 * made_up_flags_time(&flags, winner),
		    made_up_flags_time(&flags, by_chance));
	assert_in_range(made_up_flags_count_idle(&flags, winner), 0, 10);
}

/* The scripted device refuses an illegal config. */
static void the_most_parameters_are_searched_within_their_constraints(STATE)
{
	struct script *script = tuned(script_of_flags(
		TASK_MAX_PARAMS,
		", 'constraints': ['F1 == F2', 'F3 + F4 + F5 + F1023 <= 1', 'not F6']", "auto",
		40));

	assert_int_equal(script->tried_count, 40);
	assert_less(made_up_flags_time(&flags, script->ranking), 1.0);
}

static double one_size_among_flags(const struct config *config, enum race_kind kind, size_t race)
{
	(void)kind, (void)race;
	return (1 + fabs(config->picks[0] - 70.0) / 100) * (config->picks[7] ? 0.8 : 1);
}

static void a_long_list_among_many_flags_is_searched_without_a_default(STATE)
{
	const char *params = "'SIZE': 'range(100)'";
	const struct config *winner;

	for (int i = 0; i < 40; i++)
		params = format("%s, 'F%d': [0, 1]", params, i);
	winner =
		tuned(script_of(format("'params': {%s}", params), "auto", 80, one_size_among_flags))
			->ranking;
	assert_less(one_size_among_flags(winner, RACE_TRIAL, 0), 0.8 * 1.05);
}

static void a_set_tells_apart_configs_that_differ_only_in_a_late_pick(STATE)
{
	CLEANUP(config_set_free) struct config_set set = { 0 };

	for (size_t i = 0; i < TASK_MAX_PARAMS; i++) {
		struct config config = { { 1 } };

		config.picks[i] = 2;
		assert_int_equal(config_set_find(&set, &config), -1);
		assert_int_equal(config_set_add(&set, &config), i);
		assert_int_equal(config_set_add(&set, &(struct config){ { 2 } }), 0);
		assert_int_equal(config_set_get(&set, i / 2).picks[i / 2], 2);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(auto_closes_most_of_the_gap_that_random_leaves),
		TEST(a_like_prior_saves_trials),
		TEST(a_misleading_prior_costs_few_trials),
		TEST(a_batch_of_pending_configs_still_leads_to_the_best),
		TEST(huge_sparse_spaces_are_searched_without_a_list),
		TEST(it_goes_on_past_what_the_model_holds_with_values_of_any_kind),
		TEST(a_seed_repeats_the_search),
		TEST(of_200_flags_it_sets_those_that_help_and_few_others),
		TEST(the_most_parameters_are_searched_within_their_constraints),
		TEST(a_long_list_among_many_flags_is_searched_without_a_default),
		TEST(a_set_tells_apart_configs_that_differ_only_in_a_late_pick),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
