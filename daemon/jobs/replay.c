#include "daemon/jobs/replay.h"

/* A lost trial is only looked up again, so it is not worth a sync of its own. */
#define COMMIT_SECONDS 0.25
#define MAX_HELD_TRIALS 512

/* The request's table has a row for each config: its picks, then its result or its failure. */
struct replay {
	struct measurer measurer;
	struct journal journal;
	struct recorder *recorder;
	const json_t *table;
	struct trial *held;
	size_t held_count;
	double committed_at;
};

static int add_row(json_t *table, const struct job_plan *spec, const json_t *trial,
		   struct error *err)
{
	const char *status = json_get_string(trial, "status");
	json_t *row = json_array();
	struct config config;

	if (json_push(table, row, err) < 0 ||
	    workload_read_config(spec->workload, json_object_get(trial, "config"), &config, err) <
		    0)
		return failure(err);
	for (size_t i = 0; i < spec->workload->task->param_count; i++)
		if (json_push(row, json_integer(config.picks[i]), err) < 0)
			return failure(err);
	return json_push(
		row,
		streq(status, trial_status_name(TRIAL_OK))
			? json_incref(json_object_get(trial, spec->workload->task->goal == GOAL_TIME
								     ? "seconds"
								     : "figure"))
			: json_pack("{s:s, s:s}", "status", status, "reason",
				    json_get_string(trial, "reason")),
		err);
}

int replay_attach(struct job_plan *spec, const json_t *trials, struct error *err)
{
	json_t *table = json_array(), *trial;
	size_t i;

	if (json_put(spec->request, RECORDING_FIELD, table, err) < 0)
		return failure(err);
	json_array_foreach(trials, i, trial)
		if (add_row(table, spec, trial, err) < 0)
			return failure(err);
	spec->method = METHOD_RECORDED;
	return replay_list(spec, err);
}

int replay_list(struct job_plan *spec, struct error *err)
{
	json_t *row;
	size_t i;

	json_array_foreach(json_object_get(spec->request, RECORDING_FIELD), i, row) {
		struct config config = { 0 };
		ssize_t position;

		for (size_t j = 0; j < spec->workload->task->param_count; j++)
			config.picks[j] = (uint16_t)json_integer_value(json_array_get(row, j));
		position = config_set_add(&spec->listed, &config);
		if (position < 0)
			return fail_memory(err);
		if ((size_t)position != i)
			return fail_input(err, "the recording has two spellings of one config");
	}
	return 0;
}

static int prepare_nothing(struct measurer *self, const struct config *config, struct error *err)
{
	(void)self, (void)config, (void)err;
	return 0;
}

static int look_up(const struct replay *replay, const struct config *config, struct outcome *out,
		   struct error *err)
{
	const struct job_plan *spec = replay->recorder->spec;
	const json_t *row =
		json_array_get(replay->table, (size_t)config_set_find(&spec->listed, config));
	const json_t *result = json_array_get(row, spec->workload->task->param_count);

	if (!result)
		return fail(err, ERR_FAILED, "the search asked for a config that was not recorded");
	if (json_is_number(result) && spec->workload->task->goal != GOAL_TIME)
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
		if (look_up(replay, &race->entrants[i], &out->outcomes[i], err) < 0)
			return failure(err);
		if (out->outcomes[i].status != TRIAL_OK)
			out->failed = (int)i;
	}
	return cancel_check(cancel, err);
}

static int commit(struct replay *replay, struct error *err)
{
	struct entry entry = { .trials = replay->held,
			       .count = replay->held_count,
			       .budgeted = true };
	int status = entry.count > 0 ? recorder_keep(replay->recorder, &entry, err) : 0;

	replay->held_count = 0;
	replay->committed_at = clock_now();
	return status;
}

static int hold_trial(struct journal *self, const struct trial *trial, bool budgeted,
		      struct error *err)
{
	struct replay *replay = CONTAINER_OF(self, struct replay, journal);

	if (!budgeted)
		return recorder_keep(replay->recorder,
				     &(struct entry){ .trials = trial, .count = 1 }, err);
	replay->held[replay->held_count++] = *trial;
	if (replay->held_count < MAX_HELD_TRIALS &&
	    clock_now() < replay->committed_at + COMMIT_SECONDS)
		return 0;
	return commit(replay, err);
}

int replay_run(struct recorder *recorder, const struct tuning *tuning, struct error *err)
{
	autofree struct trial *held = calloc(MAX_HELD_TRIALS, sizeof(*held));
	struct replay replay = {
		.measurer = { .batch = 1, .prepare = prepare_nothing, .race = race },
		.journal = { .trial = hold_trial }, /* an external task has no play-off */
		.recorder = recorder,
		.table = json_object_get(recorder->spec->request, RECORDING_FIELD),
		.held = held,
		.committed_at = clock_now(),
	};
	struct tuning own = *tuning;
	int status;

	if (!held)
		return fail_memory(err);
	own.champion = NULL;
	own.measurer = &replay.measurer;
	own.journal = &replay.journal;
	status = tune(&own, err);
	return commit(&replay, err) < 0 ? failure(err) : status;
}
