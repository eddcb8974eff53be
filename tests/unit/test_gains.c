/* What a job says that it gained, on a simulated device whose true times are known. */
#include <math.h>

#include "base/statistics.h"
#include "protocol/timing_stats.h"
#include "tests/support/script.h"
#include "tuner/playoff.h"

#define JOBS 200

static const char twelve_configs[] = "'params': {'P': 'range(12)'}, 'default': {'P': 0}";

struct host {
	const char *name;
	double call_seconds;
	double noise;	  /* of each run */
	double placement; /* the same for a config all through a race */
	double drift;	  /* from one run to the next */
	double stalls;	  /* the share of runs that other load slows, by up to 2.3 times */
};

static const struct host hosts[] = {
	{ "a quiet kernel", 0.004, .noise = 0.01, .placement = 0.004 },
	{ "a drifting kernel", 0.004, .noise = 0.03, .placement = 0.01, .drift = 0.03 },
	{ "a kernel under load", 0.004, .noise = 0.05, .placement = 0.015, .drift = 0.02,
	  .stalls = 0.25 },
	{ "a slow kernel", 0.2, .noise = 0.02, .placement = 0.01, .drift = 0.01, .stalls = 0.03 },
};

static struct device_state {
	const struct host *host;
	struct random random;
	double slowness;
	int better;	/* the config that differs, or -1 */
	double speedup; /* that it has */
	size_t samples, samples_left;
	double sample_noise; /* in place of the host's, unless 0 */
} device;

static double true_speedup(const struct config *config)
{
	return config->picks[0] == device.better ? device.speedup : 1;
}

static double run_once(const struct config *config, double noise)
{
	const struct host *host = device.host;
	struct random *random = &device.random;
	double stall = random_uniform(random) < host->stalls ? 1.3 * random_uniform(random) : 0;

	device.slowness =
		fmin(fmax(device.slowness * exp(host->drift * random_normal(random)), 1), 1.8);
	return host->call_seconds / true_speedup(config) * device.slowness * (1 + stall) *
	       exp(noise * random_normal(random));
}

/* By the rules of a real race. */
static int simulate_race(struct measurer *self, const struct race *asked,
			 const struct cancel_token *cancel, struct race_result *out,
			 struct error *err)
{
	static struct timing_stats stats;
	double placements[RACE_MAX_CONFIGS], seconds[RACE_MAX_CONFIGS], elapsed = 0;
	bool is_sample = asked->kind == RACE_SAMPLE;
	double noise =
		is_sample && device.sample_noise > 0 ? device.sample_noise : device.host->noise;
	struct race race = *asked;

	(void)self, (void)cancel;
	if (is_sample && device.samples++ >= device.samples_left)
		return fail(err, ERR_STOPPED, "the time ran out");
	race.max_seconds = INFINITY;
	stats = (struct timing_stats){ .race = &race };
	for (size_t i = 0; i < race.count; i++)
		placements[i] = exp(device.host->placement * random_normal(&device.random));
	do {
		for (size_t turn = 0; turn < race.count; turn++) {
			size_t i = timing_stats_turn(&stats, stats.rounds, turn);

			seconds[i] = stats.times[i].is_eliminated
					     ? 0
					     : placements[i] * run_once(&race.configs[i], noise);
			elapsed += seconds[i];
		}
		timing_stats_add_round(&stats, seconds);
	} while (timing_stats_goes_on(&stats, elapsed));
	out->failed = -1;
	for (size_t i = 0; i < race.count; i++)
		assert_true(timing_stats_outcome(&stats, i, &out->outcomes[i]));
	return 0;
}

static struct script *job_on(const struct host *host, int better, double speedup)
{
	struct script *script = script_of(twelve_configs, "exhaustive", 100, NULL);

	device = (struct device_state){ host, { 1 }, 1, better, speedup, .samples_left = SIZE_MAX };
	script->measurer.race = simulate_race;
	return script;
}

/* With an empty store, but for the champion. */
static const struct trial *winner_of(struct script *script)
{
	history_free(&script->history);
	script->tried_count = 0;
	return &tuned(script)->winner;
}

static bool holds(struct interval interval, double truth)
{
	return interval.low <= truth && truth <= interval.high;
}

static void assert_often(const struct host *host, const char *what, int count)
{
	print_message("%s: %s in %d of %d\n", host->name, what, count, JOBS);
	assert_true(count >= 0.95 * JOBS);
}

static void among_identical_configs_the_default_stays(STATE)
{
	for (const struct host *host = hosts; host < hosts + ARRAY_SIZE(hosts); host++) {
		struct script *script = job_on(host, -1, 1);
		int stays = 0;

		for (int i = 0; i < JOBS; i++) {
			const struct trial *winner = winner_of(script);

			stays += winner->config.picks[0] == 0;
			assert_int_equal(winner->config.picks[0] == 0,
					 holds(winner->speedup_interval, 1));
			assert_true(holds(winner->speedup_interval, winner->speedup));
		}
		assert_often(host, "the default stays", stays);
	}
}

static void a_gain_of_a_tenth_is_found_and_lies_in_the_interval(STATE)
{
	for (const struct host *host = hosts; host < hosts + ARRAY_SIZE(hosts); host++) {
		struct script *script = job_on(host, -1, 1.1);
		int found = 0, covered = 0;

		for (int i = 0; i < JOBS; i++) {
			const struct trial *winner;

			device.better = 1 + i % 11;
			winner = winner_of(script);
			found += winner->config.picks[0] == device.better;
			covered += holds(winner->speedup_interval, true_speedup(&winner->config));
		}
		assert_often(host, "it is found", found);
		assert_often(host, "the interval holds", covered);
	}
}

static void noisy_trials_leave_more_of_a_budget_for_the_verdict(STATE)
{
	const struct config base = { 0 };
	double quiet = playoff_reserve(&tuned(job_on(&hosts[0], -1, 1))->tuning, &base, 100);
	double noisy = playoff_reserve(&tuned(job_on(&hosts[2], -1, 1))->tuning, &base, 100);

	assert_true(quiet < 10 && noisy > 20 && noisy < 34);
}

static const struct config champion = { { 5 } };

static struct script *second_job(double true_gain)
{
	struct script *script = job_on(&hosts[0], 5, true_gain);

	script->tuning.champion = &champion;
	script->tuning.champion_timing =
		(struct timing){ 1, 1.2, .speedup_interval = { 1.15, 1.25 } };
	return script;
}

static void a_champion_whose_gain_has_gone_gives_way(STATE)
{
	const struct trial *winner = winner_of(second_job(1));

	assert_int_equal(winner->config.picks[0], 0);
	assert_true(winner->speedup == 1);
}

static void a_champion_keeps_a_gain_that_cannot_be_tested(STATE)
{
	for (size_t samples = 0; samples <= 2; samples += 2) {
		struct script *script = second_job(1.2);

		device.samples_left = samples;
		device.sample_noise = 0.3;
		assert_int_equal(winner_of(script)->config.picks[0], 5);
		assert_true(script->winner.speedup_interval.low == 1.15);
	}
}

static void with_no_time_to_confirm_the_default_stays_with_a_warning(STATE)
{
	struct script *script = job_on(&hosts[0], 5, 2);
	const char *warning = NULL;

	script->tuning.warning = &warning;
	device.samples_left = 1;
	assert_int_equal(winner_of(script)->config.picks[0], 0);
	assert_contains(warning, "no time to confirm");
	device.samples_left = device.samples + 3;
	warning = NULL;
	assert_int_equal(winner_of(script)->config.picks[0], 5);
	assert_null(warning);
}

static double lucky_until_confirmed(const struct config *config, enum race_kind kind, size_t race)
{
	(void)race;
	return config->picks[0] != 7 ? 1 : kind == RACE_SAMPLE ? 0.8 : 0.5;
}

static void the_gain_comes_from_runs_that_chose_nothing(STATE)
{
	const struct trial *winner =
		winner_of(script_of(twelve_configs, "exhaustive", 100, lucky_until_confirmed));

	assert_float_equal(winner->speedup, 1.25, 1e-6);
	assert_true(holds(winner->speedup_interval, 1.25) && winner->speedup_interval.high < 1.27);
}

static double crashes_when_confirmed(const struct config *config, enum race_kind kind, size_t race)
{
	(void)race;
	return config->picks[0] == 11 && kind == RACE_SAMPLE ? 0 : 1 - 0.02 * config->picks[0];
}

static void a_winner_that_fails_at_last_makes_way_for_the_next(STATE)
{
	struct script *script =
		script_of(twelve_configs, "exhaustive", 100, crashes_when_confirmed);

	assert_int_equal(winner_of(script)->config.picks[0], 10);
	assert_int_equal(history_find(&script->history, &(struct config){ { 11 } })->status,
			 TRIAL_CRASH);
}

static int measure_sizes(struct measurer *self, const struct race *race,
			 const struct cancel_token *cancel, struct race_result *out,
			 struct error *err)
{
	(void)self, (void)cancel, (void)err;
	device.samples += race->kind == RACE_SAMPLE;
	out->failed = -1;
	for (size_t i = 0; i < race->count; i++) {
		out->outcomes[i] =
			(struct outcome){ .has_figure = true,
					  .is_exact = true,
					  .figure = 1e4 - (race->configs[i].picks[0] == 3) };
		out->outcomes[i].ratio = out->outcomes[i].figure / out->outcomes[0].figure;
	}
	return 0;
}

static void an_exact_figure_wins_by_any_margin_in_one_sample(STATE)
{
	struct script *script = job_on(&hosts[0], -1, 1);

	script->measurer.race = measure_sizes;
	assert_int_equal(winner_of(script)->config.picks[0], 3);
	assert_true(script->winner.speedup_interval.low == script->winner.speedup_interval.high);
	assert_int_equal(device.samples, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(among_identical_configs_the_default_stays),
		TEST(a_gain_of_a_tenth_is_found_and_lies_in_the_interval),
		TEST(noisy_trials_leave_more_of_a_budget_for_the_verdict),
		TEST(a_champion_whose_gain_has_gone_gives_way),
		TEST(a_champion_keeps_a_gain_that_cannot_be_tested),
		TEST(with_no_time_to_confirm_the_default_stays_with_a_warning),
		TEST(the_gain_comes_from_runs_that_chose_nothing),
		TEST(a_winner_that_fails_at_last_makes_way_for_the_next),
		TEST(an_exact_figure_wins_by_any_margin_in_one_sample),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
