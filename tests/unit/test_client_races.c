/* Whole jobs of the tuner and a scripted client, whose runs are noisy, drift, and fail. */
#include <math.h>

#include "daemon/jobs/tuning/client_measurer.h"
#include "task/load/load.h"
#include "tests/support/harness.h"
#include "tuner/tuner.h"

#define CONFIGS 12
#define JOBS 200
#define FEW_JOBS 20
#define RUN_SECONDS 0.1
#define BETTER 7

struct world {
	const char *goal;
	double truth[CONFIGS];
	double noise;	     /* relative: the standard deviation of a run */
	double offset_noise; /* the same, but added */
	bool drifts;	     /* by a factor of two and back, within a few hundred runs */
	double bursts;	     /* the share of runs that other load makes up to three times slower */
	double failure_rates[CONFIGS];
};

struct scripted_client {
	struct race_client client;
	struct trial_sink sink;
	const struct world *world;
	struct random random;
	size_t step, runs[CONFIGS];
	struct trial winner;
};

static double uniform(struct scripted_client *self)
{
	return ((double)(random_next(&self->random) >> 11) + 0.5) / 0x1p53;
}

static double normal(struct scripted_client *self)
{
	double radius = sqrt(-2 * log(uniform(self)));

	return radius * cos(2 * M_PI * uniform(self));
}

static double run_once(struct scripted_client *self, size_t config)
{
	const struct world *world = self->world;
	double factor = exp(world->noise * normal(self));

	self->runs[config]++;
	if (world->drifts)
		factor *= 1.5 + 0.5 * sin((double)self->step++ / 50);
	if (uniform(self) < world->bursts)
		factor *= 1 + 2 * uniform(self);
	return factor * world->truth[config] + world->offset_noise * normal(self);
}

static int serve(struct race_client *client, const struct race_lease *lease, double expected,
		 const struct cancel_token *cancel, struct lease_result *out, struct error *err)
{
	struct scripted_client *self = CONTAINER_OF(client, struct scripted_client, client);
	struct race_report *report = &out->report;

	(void)expected, (void)cancel;
	*out = (struct lease_result){ .seconds = RUN_SECONDS * (double)lease->run_count };
	while (lease->step == STEP_TIME && report->count < lease->run_count) {
		size_t config = (size_t)json_get_integer(
			json_array_get(lease->configs, lease->order[report->count]), "P");

		if (uniform(self) < self->world->failure_rates[config]) {
			outcome_fail(&report->failure, TRIAL_CRASH, "scripted");
			break;
		}
		report->results[report->count++] = run_once(self, config);
	}
	return race_report_check(report, lease, err);
}

static void end_race(struct race_client *client)
{
	(void)client;
}

static int keep_trial(struct trial_sink *sink, const struct trial *trial, bool budgeted,
		      struct error *err)
{
	(void)sink, (void)budgeted, (void)err;
	expect(trial->outcome.status != TRIAL_OK || isnormal(trial->score), "a score of %g",
	       trial->score);
	return 0;
}

static int keep_playoff(struct trial_sink *sink, const struct trial *ranking, size_t count,
			size_t leader_count, struct error *err)
{
	(void)count, (void)leader_count, (void)err;
	CONTAINER_OF(sink, struct scripted_client, sink)->winner = ranking[0];
	return 0;
}

static void release_task(void *task)
{
	task_free(task);
}

static const struct workload *workload_for(const struct world *world)
{
	struct task *task;

	assert_ok(task_parse(parse(format("{'name': 'x', 'backend': 'external', 'goal': '%s', "
					  "'params': {'P': 'range(%d)'}, 'default': {'P': 0}}",
					  world->goal ? world->goal : "time", CONFIGS)),
			     &task, &test_error));
	keep_until_end(task, release_task);
	return workload_of(task, "", "llvm");
}

/* The winner is the default unless a play-off says otherwise. */
static struct scripted_client run_job(const struct workload *workload, const struct world *world,
				      uint64_t seed)
{
	struct scripted_client self = { .client = { serve, end_race },
					.sink = { .trial = keep_trial, .playoff = keep_playoff },
					.world = world,
					.random = { seed },
					.step = seed * 37 };
	CLEANUP(history_free) struct history history = { 0 };
	CLEANUP(client_measurer_free) struct client_measurer measurer;
	struct tuning tuning = { .workload = workload,
				 .strategy = strategy_find("random", &test_error),
				 .seed = seed,
				 .trials = SIZE_MAX,
				 .cancel.deadline = INFINITY,
				 .history = &history,
				 .measurer = &measurer.measurer,
				 .sink = &self.sink };

	client_measurer_init(&measurer, &tuning, &self.client);
	assert_ok(tune(&tuning, &test_error));
	return self;
}

static struct world noisy_world(size_t kind, double default_result)
{
	static const struct world worlds[] = {
		{ .noise = 0.03 },
		{ .noise = 0.03, .drifts = true },
		{ .noise = 0.08, .drifts = true, .bursts = 0.1 },
	};
	struct world world = worlds[kind];

	for (size_t i = 0; i < CONFIGS; i++)
		world.truth[i] = default_result;
	return world;
}

struct tally {
	int won, covered;
	size_t runs;
};

static struct tally tally_jobs(const struct world *world, size_t winner, double speedup, int jobs)
{
	const struct workload *workload = workload_for(world);
	struct tally tally = { 0 };

	for (uint64_t seed = 1; seed <= (uint64_t)jobs; seed++) {
		struct scripted_client job = run_job(workload, world, seed);
		struct interval interval = job.winner.speedup_interval;
		bool has_won = job.winner.config.picks[0] == winner;

		tally.won += has_won;
		tally.covered += has_won && interval.low <= speedup && speedup <= interval.high;
		for (size_t i = 0; i < CONFIGS; i++)
			tally.runs += job.runs[i];
	}
	print_message(
		"config %zu won %d of %d jobs, %d with the truth in the interval; %zu runs each\n",
		winner, tally.won, jobs, tally.covered, tally.runs / (size_t)jobs);
	return tally;
}

static void among_equal_configs_the_default_stays(STATE)
{
	for (size_t kind = 0; kind < 3; kind++) {
		struct world world = noisy_world(kind, RUN_SECONDS);

		assert_in_range(tally_jobs(&world, 0, 1, JOBS).won, JOBS * 95 / 100, JOBS);
	}
}

static void a_tenth_is_found_and_its_interval_holds_the_truth(STATE)
{
	for (size_t kind = 0; kind < 3; kind++) {
		struct world world = noisy_world(kind, RUN_SECONDS);
		struct tally tally;

		world.truth[BETTER] *= 0.9;
		tally = tally_jobs(&world, BETTER, 1 / 0.9, JOBS);
		assert_in_range(tally.won, JOBS * 95 / 100, JOBS);
		assert_in_range(tally.covered, tally.won * 93 / 100, JOBS);
	}
}

static void figures_of_any_sign_are_raced_in_both_directions(STATE)
{
	static const struct {
		const char *goal;
		double usual, best;
	} cases[] = {
		{ "maximise", 100, 110 }, { "maximise", -10, -9 }, { "minimise", -10, -11 },
		{ "minimise", 0, -1 },	  { "minimise", 1, 0 },	   { "maximise", -0.5, 0.5 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct world world = noisy_world(0, cases[i].usual);

		world.goal = cases[i].goal;
		world.noise = 0.01;
		world.offset_noise = 0.1;
		assert_in_range(tally_jobs(&world, 0, 1, FEW_JOBS).won, FEW_JOBS - 1, FEW_JOBS);
		world.truth[BETTER] = cases[i].best;
		assert_in_range(tally_jobs(&world, BETTER, 1, FEW_JOBS).won, FEW_JOBS - 1,
				FEW_JOBS);
	}
}

static void an_exact_figure_is_only_seen_to_repeat_and_any_gain_wins(STATE)
{
	static const double cases[][2] = { { 1e6, 1e6 - 1 }, { 1, 0 }, { 0, -1 }, { -5, -5.001 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct world world = noisy_world(0, cases[i][0]);
		struct scripted_client job;

		world.goal = "minimise";
		world.noise = 0;
		assert_int_equal(run_job(workload_for(&world), &world, 1).winner.config.picks[0],
				 0);
		world.truth[BETTER] = cases[i][1];
		job = run_job(workload_for(&world), &world, 1);
		assert_int_equal(job.winner.config.picks[0], BETTER);
		assert_true(job.winner.outcome.figure == cases[i][1]);
		for (size_t j = 0; j < CONFIGS; j++)
			assert_int_equal(job.runs[j], j == 0 || j == BETTER ? 3 : 2);
	}
}

static void failures_count_against_a_config_only_if_they_are_its_own(STATE)
{
	struct world world = noisy_world(0, RUN_SECONDS);

	world.truth[BETTER] *= 0.5;
	for (size_t i = 0; i < CONFIGS; i++)
		world.failure_rates[i] = 0.05;
	assert_in_range(tally_jobs(&world, BETTER, 2, JOBS).won, JOBS * 95 / 100, JOBS);
	memset(world.failure_rates, 0, sizeof(world.failure_rates));
	world.failure_rates[BETTER] = 0.4;
	assert_in_range(tally_jobs(&world, BETTER, 2, JOBS).won, 0, JOBS * 5 / 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(among_equal_configs_the_default_stays),
		TEST(a_tenth_is_found_and_its_interval_holds_the_truth),
		TEST(figures_of_any_sign_are_raced_in_both_directions),
		TEST(an_exact_figure_is_only_seen_to_repeat_and_any_gain_wins),
		TEST(failures_count_against_a_config_only_if_they_are_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
