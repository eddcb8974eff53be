/* The search and the tuning loop, on a scripted device whose speed drifts. */
#include <math.h>

#include "tests/harness.h"
#include "tuner/tuner.h"

#define MAX_RECORDED 1024

struct script {
	struct measurer measurer;
	struct journal journal;
	struct history history;
	struct tuning tuning;
	/* Zero or less for a failure. @race counts from 0. */
	double (*cost)(const struct config *config, enum race_kind kind, size_t race);
	bool has_no_time_for_playoff;
	size_t races, tried_count, place_count;
	struct config tried[MAX_RECORDED], places[RACE_MAX_ENTRANTS];
	double scores[MAX_RECORDED];
};

static int scripted_prepare(struct measurer *self, const struct config *config, struct error *err)
{
	struct script *script = CONTAINER_OF(self, struct script, measurer);

	assert_ok(workload_check(script->tuning.workload, config, err));
	return 0;
}

/* From one race to the next, the machine is up to 1.8 times slower. */
static int scripted_race(struct measurer *self, const struct race *race,
			 const struct patience *patience, struct race_result *out,
			 struct error *err)
{
	struct script *script = CONTAINER_OF(self, struct script, measurer);
	size_t number = script->races++;
	double drift = 1 + 0.8 * (double)(number * 7 % 5) / 4;

	(void)patience;
	if (race->kind == RACE_PLAYOFF && script->has_no_time_for_playoff)
		return fail(err, ERR_STOPPED, "the time ran out");
	out->failed = -1;
	for (size_t i = 0; i < race->count && out->failed < 0; i++) {
		double cost = script->cost(&race->entrants[i], race->kind, number);

		out->outcomes[i] =
			(struct outcome){ .seconds = cost * drift, .samples = 9, .rounds = 9 };
		out->outcomes[i].ratio = out->outcomes[i].seconds / out->outcomes[0].seconds;
		if (cost <= 0) {
			out->failed = (int)i;
			outcome_fail(&out->outcomes[i], cost < 0 ? TRIAL_WRONG : TRIAL_CRASH,
				     "y[%d] is off", race->entrants[i].picks[0]);
		}
	}
	return 0;
}

static int note_trial(struct journal *self, const struct trial *trial, bool budgeted,
		      struct error *err)
{
	struct script *script = CONTAINER_OF(self, struct script, journal);

	(void)err;
	if (budgeted) {
		expect(script->tried_count < MAX_RECORDED, "too many trials");
		script->scores[script->tried_count] = trial->score;
		script->tried[script->tried_count++] = trial->config;
	}
	return 0;
}

static int note_playoff(struct journal *self, const struct trial *places, size_t count,
			size_t served, struct error *err)
{
	struct script *script = CONTAINER_OF(self, struct script, journal);

	(void)served, (void)err;
	for (script->place_count = 0; script->place_count < count; script->place_count++)
		script->places[script->place_count] = places[script->place_count].config;
	return 0;
}

static void release_script(void *script)
{
	history_free(&((struct script *)script)->history);
	free(script);
}

static struct script *script_of(const char *fields, const char *strategy, size_t trials,
				double (*cost)(const struct config *config, enum race_kind kind,
					       size_t race))
{
	struct script *script = keep_until_end(calloc(1, sizeof(*script)), release_script);

	script->measurer = (struct measurer){ 2, false, scripted_prepare, scripted_race };
	script->journal = (struct journal){ note_trial, note_playoff };
	script->cost = cost;
	script->tuning = (struct tuning){
		.workload = workload_of(task_of(fields), "", "llvm"),
		.strategy = strategy_find(strategy, &test_error),
		.seed = 1,
		.trials = trials,
		.patience.deadline = INFINITY,
		.history = &script->history,
		.measurer = &script->measurer,
		.journal = &script->journal,
	};
	return script;
}

static struct script *tuned(struct script *script)
{
	assert_ok(tune(&script->tuning, &test_error));
	for (size_t i = 0; i < script->tried_count; i++)
		for (size_t j = 0; j < i; j++)
			assert_false(config_equal(&script->tried[i], &script->tried[j]));
	return script;
}

static const char *const strategies[] = { "auto", "random", "exhaustive" };
static const char six_configs[] = "'params': {'P': 'range(6)'}, 'default': {'P': 2}";

static double later_is_faster(const struct config *config, enum race_kind kind, size_t race)
{
	(void)kind, (void)race;
	return 1 / (1 + 0.05 * (config->picks[0] + config->picks[1] + config->picks[2]));
}

static void scores_are_ratios_to_the_default_despite_drift(STATE)
{
	struct script *script = tuned(script_of(six_configs, "random", 100, later_is_faster));

	assert_int_equal(script->tried[0].picks[0], 2);
	for (size_t i = 0; i < 6; i++)
		assert_true(fabs(script->scores[i] - 1.1 / (1 + 0.05 * script->tried[i].picks[0])) <
			    1e-12);
	assert_int_equal(script->places[0].picks[0], 5);
}

static void every_strategy_finds_exactly_the_legal_configs(STATE)
{
	static const struct {
		const char *fields;
		size_t legal;
	} spaces[] = {
		{ "'params': {}", 1 },
		{ "'params': {'a': [0, 1]}", 2 },
		/* No legal config has a legal neighbour. */
		{ "'params': {'a': 'range(12)', 'b': 'range(12)', 'c': 'range(12)'}, "
		  "'constraints': ['a == b == c']",
		  12 },
		{ "'params': {'a': 'range(5)', 'b': 'range(5)'}, 'constraints': ['4 % (a - b) == "
		  "0']",
		  16 },
		{ "'params': {'a': 'range(999)', 'b': 'range(999)', 'c': 'range(999)'}, "
		  "'constraints': ['a in (5, 998)', 'b == a', 'c == b']",
		  2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++)
		for (size_t j = 0; j < ARRAY_SIZE(strategies); j++)
			assert_int_equal(tuned(script_of(spaces[i].fields, strategies[j], 100,
							 later_is_faster))
						 ->tried_count,
					 spaces[i].legal);
}

static void chained_constraints_equal_a_brute_force_filter(STATE)
{
	const char *fields = "'params': {'a': 'range(1, 9)', 'b': 'range(1, 9)', 'c': 'range(1, "
			     "9)'}, 'constraints': ['a*b<=8', 'b*c<=8']";

	for (size_t i = 0; i < ARRAY_SIZE(strategies); i++) {
		struct script *script =
			tuned(script_of(fields, strategies[i], SIZE_MAX, later_is_faster));

		for (int n = 0; n < 512; n++) {
			int a = n / 64 + 1, b = n / 8 % 8 + 1, c = n % 8 + 1;
			const struct config config = { { (uint16_t)(a - 1), (uint16_t)(b - 1),
							 (uint16_t)(c - 1) } };

			assert_int_equal(history_find(&script->history, &config) != NULL,
					 a * b <= 8 && b * c <= 8);
		}
	}
}

static double bowl(const struct config *config, enum race_kind kind, size_t race)
{
	double cost = 1;

	(void)kind, (void)race;
	for (size_t i = 0; i < 6; i++)
		cost += 0.02 * pow(config->picks[i] - (double)(i + 1), 2);
	return config->picks[0] + config->picks[1] > 11 ? 0 : cost;
}

static const char big_space[] = "'params': {'a': 'range(10, 18)', 'b': 'range(10, 18)', 'c': "
				"'range(10, 18)', 'd': 'range(10, 18)',"
				"'e': 'range(10, 18)', 'f': 'range(10, 18)'}";

static double mean_best_cost(const char *strategy)
{
	double sum = 0;

	for (uint64_t seed = 0; seed < 4; seed++) {
		struct script *script = script_of(big_space, strategy, 60, bowl);

		script->tuning.seed = seed;
		sum += bowl(&tuned(script)->places[0], RACE_TRIAL, 0);
	}
	return sum / 4;
}

static void auto_closes_most_of_the_gap_that_random_leaves(STATE)
{
	double by_model = mean_best_cost("auto") - 1, by_chance = mean_best_cost("random") - 1;

	expect(by_model < by_chance / 2, "auto is %g from the optimum, and random %g", by_model,
	       by_chance);
}

static void a_seed_repeats_the_search(STATE)
{
	for (size_t i = 0; i < 2; i++) {
		struct script *first = tuned(script_of(big_space, strategies[i], 20, bowl));
		struct script *other = script_of(big_space, strategies[i], 20, bowl);

		assert_memory_equal(first->tried,
				    tuned(script_of(big_space, strategies[i], 20, bowl))->tried,
				    sizeof(first->tried));
		other->tuning.seed = 2;
		assert_memory_not_equal(first->tried, tuned(other)->tried, sizeof(first->tried));
	}
}

static double first_is_lucky_in_trials(const struct config *config, enum race_kind kind,
				       size_t race)
{
	return config->picks[0] == 0 && kind == RACE_TRIAL ? 0.75
							   : later_is_faster(config, kind, race);
}

static void the_playoff_overrules_a_lucky_trial(STATE)
{
	assert_int_equal(tuned(script_of(six_configs, "exhaustive", 100, first_is_lucky_in_trials))
				 ->places[0]
				 .picks[0],
			 5);
}

static void the_champion_defends_its_place_outside_the_budget(STATE)
{
	struct script *script = script_of(six_configs, "exhaustive", 1, later_is_faster);
	const struct config champion = { { 4 } };

	script->tuning.champion = &champion;
	assert_int_equal(tuned(script)->tried_count, 1);
	assert_int_equal(script->places[0].picks[0], 4);
}

static void with_no_time_for_a_playoff_only_a_clear_lead_wins(STATE)
{
	for (uint16_t holder = 1; holder < 5; holder += 3) {
		struct script *script = script_of(six_configs, "exhaustive", 100, later_is_faster);
		const struct config champion = { { holder } };

		script->tuning.champion = &champion;
		script->has_no_time_for_playoff = true;
		assert_int_equal(tuned(script)->places[0].picks[0], holder == 4 ? 4 : 5);
	}
}

static double all_equal(const struct config *config, enum race_kind kind, size_t race)
{
	(void)config, (void)kind, (void)race;
	return 1;
}

static void a_tie_changes_nothing(STATE)
{
	struct script *script = script_of(six_configs, "exhaustive", 100, all_equal);
	const struct config champion = { { 4 } };

	assert_int_equal(
		tuned(script_of(six_configs, "exhaustive", 100, all_equal))->places[0].picks[0], 2);
	script->tuning.champion = &champion;
	assert_int_equal(tuned(script)->places[0].picks[0], 4);
}

static double default_fails(const struct config *config, enum race_kind kind, size_t race)
{
	return config->picks[0] == 2 ? 0 : later_is_faster(config, kind, race);
}

static void the_first_success_stands_in_for_a_failed_default(STATE)
{
	struct script *script = tuned(script_of(six_configs, "exhaustive", 100, default_fails));

	assert_int_equal(script->tried_count, 6);
	assert_true(script->scores[1] == 1);
	assert_int_equal(script->places[0].picks[0], 5);
}

static double anchor_and_leader_turn_flaky(const struct config *config, enum race_kind kind,
					   size_t race)
{
	if ((config->picks[0] == 2 && race == 3) || (config->picks[0] == 5 && kind == RACE_PLAYOFF))
		return -1;
	return later_is_faster(config, kind, race);
}

static void a_config_that_fails_later_cannot_win_or_hurt_others(STATE)
{
	struct script *script =
		tuned(script_of(six_configs, "exhaustive", 100, anchor_and_leader_turn_flaky));

	assert_int_equal(script->tried_count, 6);
	assert_int_equal(history_find(&script->history, &(struct config){ { 2 } })->status,
			 TRIAL_WRONG);
	assert_int_equal(history_find(&script->history, &(struct config){ { 3 } })->status,
			 TRIAL_OK);
	assert_int_equal(script->places[0].picks[0], 4);
}

static double mostly_wrong(const struct config *config, enum race_kind kind, size_t race)
{
	(void)kind, (void)race;
	return config->picks[0] == 2 || config->picks[0] == 0 ? 0 : -1;
}

static void the_commonest_cause_ignores_numbers(STATE)
{
	assert_int_equal(
		tune(&script_of(six_configs, "auto", 100, mostly_wrong)->tuning, &test_error),
		ERR_FAILED);
	assert_contains(test_error.message, "in 4 of 6, is wrong: y[");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(scores_are_ratios_to_the_default_despite_drift),
		TEST(every_strategy_finds_exactly_the_legal_configs),
		TEST(chained_constraints_equal_a_brute_force_filter),
		TEST(auto_closes_most_of_the_gap_that_random_leaves),
		TEST(a_seed_repeats_the_search),
		TEST(the_playoff_overrules_a_lucky_trial),
		TEST(the_champion_defends_its_place_outside_the_budget),
		TEST(with_no_time_for_a_playoff_only_a_clear_lead_wins),
		TEST(a_tie_changes_nothing),
		TEST(the_first_success_stands_in_for_a_failed_default),
		TEST(a_config_that_fails_later_cannot_win_or_hurt_others),
		TEST(the_commonest_cause_ignores_numbers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
