/* The tuning loop, and what every strategy must do. */
#include <math.h>

#include "tests/support/script.h"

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
	assert_int_equal(script->ranking[0].picks[0], 5);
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

static double first_is_lucky_in_trials(const struct config *config, enum race_kind kind,
				       size_t race)
{
	return config->picks[0] == 0 && kind == RACE_TRIAL ? 0.75
							   : later_is_faster(config, kind, race);
}

static void the_playoff_overrules_a_lucky_trial(STATE)
{
	assert_int_equal(tuned(script_of(six_configs, "exhaustive", 100, first_is_lucky_in_trials))
				 ->ranking[0]
				 .picks[0],
			 5);
}

static size_t disturbed_race;

static double disturbed_once(const struct config *config, enum race_kind kind, size_t race)
{
	return later_is_faster(config, kind, race) *
	       (race == disturbed_race && config->picks[0] == 2 ? 3 : 1);
}

/* The anchor is slowed down in a race that it should win, or lose, or in the rematch. */
static void one_disturbed_race_skews_no_score(STATE)
{
	for (disturbed_race = 1; disturbed_race < 5; disturbed_race++) {
		struct script *script =
			tuned(script_of(six_configs, "exhaustive", 100, disturbed_once));

		for (size_t i = 0; i < 6; i++)
			assert_true(fabs(script->scores[i] -
					 1.1 / (1 + 0.05 * script->tried[i].picks[0])) < 1e-12);
	}
}

static void the_champion_defends_its_place_outside_the_budget(STATE)
{
	struct script *script = script_of(six_configs, "exhaustive", 1, later_is_faster);
	const struct config champion = { { 4 } };

	script->tuning.champion = &champion;
	assert_int_equal(tuned(script)->tried_count, 1);
	assert_int_equal(script->ranking[0].picks[0], 4);
}

static void with_no_time_for_a_playoff_only_a_clear_lead_wins(STATE)
{
	for (uint16_t holder = 1; holder < 5; holder += 3) {
		struct script *script = script_of(six_configs, "exhaustive", 100, later_is_faster);
		const struct config champion = { { holder } };

		script->tuning.champion = &champion;
		script->has_no_time_for_playoff = true;
		assert_int_equal(tuned(script)->ranking[0].picks[0], holder == 4 ? 4 : 5);
	}
}

static double all_equal(const struct config *config, enum race_kind kind, size_t race)
{
	(void)config, (void)kind, (void)race;
	return 1;
}

static double all_beat_the_default(const struct config *config, enum race_kind kind, size_t race)
{
	(void)kind, (void)race;
	return config->picks[0] == 2 ? 2 : 1;
}

static void a_tie_goes_to_the_default_and_else_to_the_champion(STATE)
{
	const struct config champion = { { 4 } };

	for (int i = 0; i < 3; i++) {
		struct script *script = script_of(six_configs, "exhaustive", 100,
						  i < 2 ? all_equal : all_beat_the_default);

		script->tuning.champion = i > 0 ? &champion : NULL;
		assert_int_equal(tuned(script)->ranking[0].picks[0], i < 2 ? 2 : 4);
	}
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
	assert_int_equal(script->ranking[0].picks[0], 5);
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
	assert_int_equal(script->ranking[0].picks[0], 4);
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

static void no_strategy_waits_for_a_walk_to_a_far_corner(STATE)
{
	const char *fields =
		"'params': {'a': 'range(1000)', 'b': 'range(1000)', 'c': 'range(1000)', 'd': "
		"'range(1000)'}, 'constraints': ['a + b + c + d > 3775']";

	for (size_t i = 0; i < ARRAY_SIZE(strategies); i++)
		assert_int_equal(
			tuned(script_of(fields, strategies[i], 2, later_is_faster))->tried_count,
			2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(scores_are_ratios_to_the_default_despite_drift),
		TEST(every_strategy_finds_exactly_the_legal_configs),
		TEST(chained_constraints_equal_a_brute_force_filter),
		TEST(one_disturbed_race_skews_no_score),
		TEST(the_playoff_overrules_a_lucky_trial),
		TEST(the_champion_defends_its_place_outside_the_budget),
		TEST(with_no_time_for_a_playoff_only_a_clear_lead_wins),
		TEST(a_tie_goes_to_the_default_and_else_to_the_champion),
		TEST(the_first_success_stands_in_for_a_failed_default),
		TEST(a_config_that_fails_later_cannot_win_or_hurt_others),
		TEST(the_commonest_cause_ignores_numbers),
		TEST(no_strategy_waits_for_a_walk_to_a_far_corner),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
