/* flag-search: how well the strategies do on made-up compiler flags, under noise. */
#include <math.h>
#include <stdio.h>

#include "base/log.h"
#include "base/statistics.h"
#include "task/load/load.h"
#include "task/target/parse.h"
#include "tests/support/made_up_flags.h"
#include "tuner/tuner.h"

#define PLAYOFF_ROUNDS 50

struct contest {
	size_t flag_count, seeds;
	double noise; /* of a trial's ratio */
};

struct device {
	struct measurer measurer;
	struct trial_sink sink;
	struct made_up_flags flags;
	struct random random;
	double noise;
	struct config winner;
	size_t failures;
};

static int prepare(struct measurer *self, const struct config *config, struct error *err)
{
	(void)self, (void)config, (void)err;
	return 0;
}

static int run_race(struct measurer *self, const struct race *race,
		    const struct cancel_token *cancel, struct race_result *out, struct error *err)
{
	struct device *device = CONTAINER_OF(self, struct device, measurer);
	double first = made_up_flags_time(&device->flags, race->configs);
	unsigned rounds = race->kind == RACE_PLAYOFF ? PLAYOFF_ROUNDS : 1;

	(void)cancel, (void)err;
	out->failed = -1;
	for (size_t i = 0; i < race->count && out->failed < 0; i++) {
		double time = made_up_flags_time(&device->flags, &race->configs[i]);
		double error =
			i == 0 ? 0 : device->noise / sqrt(rounds) * random_normal(&device->random);

		out->outcomes[i] = (struct outcome){ .seconds = time,
						     .ratio = time / first * exp(error),
						     .spread = device->noise,
						     .rounds = rounds };
		if (time == 0) {
			out->failed = (int)i;
			outcome_fail(&out->outcomes[i], TRIAL_COMPILE, "made up");
		}
	}
	return 0;
}

static int note_trial(struct trial_sink *self, const struct trial *trial, bool budgeted,
		      struct error *err)
{
	(void)budgeted, (void)err;
	CONTAINER_OF(self, struct device, sink)->failures += trial->outcome.status != TRIAL_OK;
	return 0;
}

static int note_playoff(struct trial_sink *self, const struct trial *ranking, size_t count,
			size_t leader_count, struct error *err)
{
	(void)count, (void)leader_count, (void)err;
	CONTAINER_OF(self, struct device, sink)->winner = ranking[0].config;
	return 0;
}

static int report(const struct contest *contest, struct tuning tuning, struct error *err)
{
	double speed = 0, idle = 0, failures = 0, seeds = (double)contest->seeds;

	for (tuning.seed = 1; tuning.seed <= contest->seeds; tuning.seed++) {
		CLEANUP(history_free) struct history history = { 0 };
		struct device device = { { .batch = 2, .prepare = prepare, .race = run_race },
					 { .trial = note_trial, .playoff = note_playoff },
					 .random = { ~tuning.seed },
					 .noise = contest->noise };

		made_up_flags_init(&device.flags, contest->flag_count, &device.random);
		tuning.history = &history;
		tuning.measurer = &device.measurer;
		tuning.sink = &device.sink;
		if (tune(&tuning, err) < 0)
			return failure(err);
		speed += made_up_flags_best_time() /
			 made_up_flags_time(&device.flags, &device.winner);
		idle += (double)made_up_flags_count_idle(&device.flags, &device.winner);
		failures += (double)device.failures / (double)tuning.trials;
	}
	printf("%-6s after %3zu trials: %.3f of the best speed, %5.1f idle flags set, %2.0f%% "
	       "failed\n",
	       tuning.strategy->name, tuning.trials, speed / seeds, idle / seeds,
	       100 * failures / seeds);
	return 0;
}

static int run_contest(const struct contest *contest, struct error *err)
{
	static const char *const strategies[] = { "random", "auto" };
	autojson *definition =
		made_up_flags_fields(&(struct made_up_flags){ .count = contest->flag_count });
	struct tuning tuning = { .cancel.deadline = INFINITY };
	autotask *task = NULL;
	autotarget *target = NULL;
	autoworkload *workload = NULL;
	struct shape shape;

	json_object_update_new(definition,
			       json_pack("{s:s, s:s}", "name", "flags", "backend", "external"));
	if (task_parse(definition, &task, err) < 0 || target_parse("llvm", &target, err) < 0)
		return failure(err);
	shape_init(&shape, task);
	if (workload_new(&shape, target, &workload, err) < 0)
		return failure(err);
	tuning.workload = workload;
	printf("the default has %.3f of the best speed\n", made_up_flags_best_time());
	for (size_t i = 0; i < ARRAY_SIZE(strategies); i++) {
		tuning.strategy = strategy_find(strategies[i], err);
		for (tuning.trials = 50; tuning.trials <= 400; tuning.trials *= 2)
			if (report(contest, tuning, err) < 0)
				return failure(err);
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct error err = { ERR_INPUT,
			     "usage: flag-search FLAGS NOISE SEEDS, such as 200 0.02 20" };
	struct contest contest = { 0 };

	if (argc == 4)
		contest = (struct contest){ strtoul(argv[1], NULL, 10), strtoul(argv[3], NULL, 10),
					    strtod(argv[2], NULL) };
	if (contest.flag_count < ROLE_COUNT || contest.seeds == 0 ||
	    run_contest(&contest, &err) < 0) {
		log_error("%s", err.message);
		return 1;
	}
	return 0;
}
