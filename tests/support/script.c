#include "tests/support/script.h"

#include <math.h>

static int scripted_prepare(struct measurer *self, const struct config *config, struct error *err)
{
	struct script *script = CONTAINER_OF(self, struct script, measurer);

	assert_ok(workload_check(script->tuning.workload, config, err));
	return 0;
}

/* From one race to the next, the machine is up to 1.8 times slower. */
static int scripted_race(struct measurer *self, const struct race *race,
			 const struct cancel_token *cancel, struct race_result *out,
			 struct error *err)
{
	struct script *script = CONTAINER_OF(self, struct script, measurer);
	size_t number = script->races++;
	double drift = 1 + 0.8 * (double)(number * 7 % 5) / 4;

	(void)cancel;
	if (race->kind == RACE_PLAYOFF && script->has_no_time_for_playoff)
		return fail(err, ERR_STOPPED, "the time ran out");
	out->failed = -1;
	for (size_t i = 0; i < race->count && out->failed < 0; i++) {
		double cost = script->cost(&race->configs[i], race->kind, number);

		out->outcomes[i] =
			(struct outcome){ .seconds = cost * drift, .samples = 9, .rounds = 9 };
		out->outcomes[i].ratio = out->outcomes[i].seconds / out->outcomes[0].seconds;
		if (cost <= 0) {
			out->failed = (int)i;
			outcome_fail(&out->outcomes[i], cost < 0 ? TRIAL_WRONG : TRIAL_CRASH,
				     "y[%d] is off", race->configs[i].picks[0]);
		}
	}
	return 0;
}

static int note_trial(struct trial_sink *self, const struct trial *trial, bool budgeted,
		      struct error *err)
{
	struct script *script = CONTAINER_OF(self, struct script, sink);

	(void)err;
	if (budgeted) {
		expect(script->tried_count < MAX_RECORDED, "too many trials");
		script->scores[script->tried_count] = trial->score;
		script->tried[script->tried_count++] = trial->config;
	}
	return 0;
}

static int note_playoff(struct trial_sink *self, const struct trial *ranking, size_t count,
			size_t leader_count, struct error *err)
{
	struct script *script = CONTAINER_OF(self, struct script, sink);

	(void)leader_count, (void)err;
	script->winner = ranking[0];
	for (script->ranked_count = 0; script->ranked_count < count; script->ranked_count++)
		script->ranking[script->ranked_count] = ranking[script->ranked_count].config;
	return 0;
}

static void release_script(void *script)
{
	history_free(&((struct script *)script)->history);
	free(script);
}

struct script *script_of(const char *fields, const char *strategy, size_t trials,
			 scripted_cost *cost)
{
	struct script *script = keep_until_end(calloc(1, sizeof(*script)), release_script);

	script->measurer =
		(struct measurer){ .batch = 2, .prepare = scripted_prepare, .race = scripted_race };
	script->sink = (struct trial_sink){ .trial = note_trial, .playoff = note_playoff };
	script->cost = cost;
	script->tuning = (struct tuning){
		.workload = workload_of(task_of(fields), "", "llvm"),
		.strategy = strategy_find(strategy, &test_error),
		.seed = 1,
		.trials = trials,
		.cancel.deadline = INFINITY,
		.history = &script->history,
		.measurer = &script->measurer,
		.sink = &script->sink,
	};
	return script;
}

struct script *tuned(struct script *script)
{
	assert_ok(tune(&script->tuning, &test_error));
	for (size_t i = 0; i < script->tried_count; i++)
		for (size_t j = 0; j < i; j++)
			assert_false(config_equal(&script->tried[i], &script->tried[j]));
	return script;
}
