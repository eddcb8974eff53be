/* A search whose device is a recording: each outcome is looked up. */
#include "base/memory.h"
#include "daemon/jobs/kinds/kind.h"
#include "daemon/jobs/tuning/search.h"

/* A lost trial is only looked up again, so it is not worth a sync of its own. */
#define COMMIT_SECONDS 0.25
#define MAX_HELD_TRIALS 512

struct replay {
	struct measurer measurer;
	struct trial_sink sink;
	struct recorder *recorder;
	struct trial *held;
	size_t held_count;
	double committed_at;
};

/* The stored request has a row for each config: its picks, then its result or its failure. */
static json_t *row_of(const struct task *task, const struct config *config, const json_t *trial)
{
	const char *status = json_get_string(trial, "status");
	json_t *row = json_array();

	for (size_t i = 0; i < task->param_count; i++)
		json_array_append_new(row, json_integer(config->picks[i]));
	if (streq(status, trial_status_name(TRIAL_OK)))
		json_array_append(row, json_object_get(trial, task->goal == GOAL_TIME ? "seconds"
										      : "figure"));
	else
		json_array_append_new(row, json_pack("{s:s, s:s}", "status", status, "reason",
						     json_get_string(trial, "reason")));
	return row;
}

/* A config's position in the plan's list is that of its row. */
static int list_rows(struct job_plan *plan, struct error *err)
{
	json_t *row;
	size_t i;

	json_array_foreach(plan->spec.recording, i, row) {
		struct config config = { 0 };

		for (size_t j = 0; j < plan->workload->task->param_count; j++)
			config.picks[j] = (uint16_t)json_integer_value(json_array_get(row, j));
		if ((size_t)config_set_add(&plan->listed, &config) != i)
			return fail_input(err, "the recording has two spellings of one config");
	}
	return 0;
}

/* The request gains the recording, so that the job can be resumed like any other. */
static int admit_replay(struct submission *submission, struct error *err)
{
	struct job_plan *plan = &submission->plan;
	struct config config;
	json_t *trial;
	size_t i;

	json_array_foreach(submission->recording, i, trial) {
		if (workload_read_config(plan->workload, json_object_get(trial, "config"), &config,
					 err) < 0)
			return failure(err);
		json_array_append_new(plan->spec.recording,
				      row_of(plan->workload->task, &config, trial));
	}
	return list_rows(plan, err);
}

static int prepare_nothing(struct measurer *self, const struct config *config, struct error *err)
{
	(void)self, (void)config, (void)err;
	return 0;
}

static int look_up(const struct replay *replay, const struct config *config, struct outcome *out,
		   struct error *err)
{
	const struct job_plan *plan = replay->recorder->plan;
	const json_t *row = json_array_get(plan->spec.recording,
					   (size_t)config_set_find(&plan->listed, config));
	const json_t *result = json_array_get(row, plan->workload->task->param_count);

	if (!result)
		return fail(err, ERR_FAILED, "the search asked for a config that was not recorded");
	if (json_is_number(result) && plan->workload->task->goal != GOAL_TIME)
		*out = (struct outcome){ .has_figure = true, .figure = json_number_value(result) };
	else if (json_is_number(result))
		*out = (struct outcome){ .seconds = json_number_value(result) };
	else if (outcome_from_json(result, out, err) < 0)
		return failure(err);
	out->reported = true;
	return 0;
}

static int race(struct measurer *self, const struct race *race, const struct cancel_token *cancel,
		struct race_result *out, struct error *err)
{
	const struct replay *replay = CONTAINER_OF(self, struct replay, measurer);

	out->failed = -1;
	for (size_t i = 0; i < race->count && out->failed < 0; i++) {
		if (look_up(replay, &race->configs[i], &out->outcomes[i], err) < 0)
			return failure(err);
		if (out->outcomes[i].status != TRIAL_OK)
			out->failed = (int)i;
	}
	return cancel_check(cancel, err);
}

static int commit_held(struct replay *replay, struct error *err)
{
	struct job_commit commit = { .trials = replay->held,
				     .count = replay->held_count,
				     .budgeted = true };
	int status = commit.count > 0 ? recorder_commit(replay->recorder, &commit, err) : 0;

	replay->held_count = 0;
	replay->committed_at = clock_now();
	return status;
}

static int hold_trial(struct trial_sink *self, const struct trial *trial, bool budgeted,
		      struct error *err)
{
	struct replay *replay = CONTAINER_OF(self, struct replay, sink);

	if (!budgeted)
		return recorder_commit(replay->recorder,
				       &(struct job_commit){ .trials = trial, .count = 1 }, err);
	replay->held[replay->held_count++] = *trial;
	if (replay->held_count < MAX_HELD_TRIALS &&
	    clock_now() < replay->committed_at + COMMIT_SECONDS)
		return 0;
	return commit_held(replay, err);
}

static int run_replay(struct job_run *run, struct error *err)
{
	struct tuning *tuning = &run->recorder.tuning;
	autofree struct trial *held = xcalloc(MAX_HELD_TRIALS, sizeof(*held));
	struct replay replay = {
		.measurer = { .batch = 1,
			      .has_one_result = true,
			      .prepare = prepare_nothing,
			      .race = race },
		.sink = { .trial = hold_trial }, /* a recording has no play-off */
		.recorder = &run->recorder,
		.held = held,
	};
	int status;

	if (list_rows(&run->plan, err) < 0 || job_search_open(&run->recorder, err) < 0)
		return failure(err);
	tuning->champion = NULL;
	tuning->measurer = &replay.measurer;
	tuning->sink = &replay.sink;
	replay.committed_at = clock_now();
	status = tune(tuning, err);
	return commit_held(&replay, err) < 0 ? failure(err) : status;
}

const struct job_kind replay_job = {
	.name = "tune",
	.methods = METHOD_BIT(METHOD_RECORDED),
	.is_search = true,
	.queue = "replay",
	.concurrency = { .each = 4, .all = 8 },
	.needs_service = true,
	.admit = admit_replay,
	.run = run_replay,
};
