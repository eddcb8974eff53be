#include "store/records/stored_trial.h"

#include <stdio.h>

void stored_trial_init(struct stored_trial *out, const struct workload *workload,
		       const struct trial *trial)
{
	*out = (struct stored_trial){
		.config = config_to_json(workload, &trial->config),
		.outcome = trial->outcome,
		.score = trial->score,
		.timeout = trial->timeout,
		.terms = trial->terms,
		.speedup = interval_is_set(trial->speedup_interval) ? trial->speedup : 0,
		.speedup_interval = trial->speedup_interval,
	};
}

void stored_trial_free(struct stored_trial *trial)
{
	json_decref(STEAL(trial->config));
}

static void add_origin(json_t *json, const struct stored_trial *trial)
{
	if (trial->job || trial->time) {
		json_object_set_new(json, "job", json_integer((json_int_t)trial->job));
		json_object_set_new(json, "time", json_integer(trial->time));
	}
	if (trial->is_default)
		json_object_set_new(json, "default", json_true());
	if (trial->speedup > 0)
		json_object_set_new(json, "speedup", json_real(trial->speedup));
	if (interval_is_set(trial->speedup_interval))
		json_object_set_new(json, "speedup_interval",
				    interval_to_json(trial->speedup_interval));
	if (*trial->fleet_job) {
		json_object_set_new(json, "errand", json_string(trial->fleet_job));
		json_object_set_new(json, "budgeted", json_boolean(trial->is_budgeted));
	}
}

json_t *stored_trial_to_json(const struct stored_trial *trial)
{
	static const char *const details[] = { "ratio", "spread", "samples", "rounds" };
	autojson *json = json_pack("{s:O}", "config", trial->config);
	bool ok = trial->outcome.status == TRIAL_OK;

	if (json_object_update_new(json, outcome_to_json(&trial->outcome)) < 0 ||
	    json_object_set_new(json, ok ? "score" : "timeout",
				json_real(ok ? trial->score : trial->timeout)) < 0)
		return NULL;
	if (!ok && trial->terms)
		json_object_set_new(json, "terms", json_integer(trial->terms));
	for (size_t i = 0; trial->is_summary && i < ARRAY_SIZE(details); i++)
		json_object_del(json, details[i]);
	add_origin(json, trial);
	return STEAL(json);
}

int stored_trial_from_json(const json_t *json, struct stored_trial *out, struct error *err)
{
	json_t *config = json_object_get(json, "config");

	if (!json_is_object(config))
		return fail_input(err, "a trial must be an object with a config");
	if (outcome_from_json(json, &out->outcome, err) < 0)
		return err->kind = ERR_INPUT;
	out->config = json_incref(config);
	out->score = json_get_number(json, "score");
	out->timeout = json_get_number(json, "timeout");
	out->terms = (uint32_t)json_get_integer(json, "terms");
	out->job = (uint64_t)json_get_integer(json, "job");
	out->time = (int64_t)json_get_integer(json, "time");
	out->is_default = json_get_bool(json, "default");
	out->speedup = json_get_number(json, "speedup");
	out->speedup_interval = interval_from_json(json_object_get(json, "speedup_interval"));
	snprintf(out->fleet_job, sizeof(out->fleet_job), "%s", json_get_string(json, "errand"));
	out->is_budgeted = json_get_bool(json, "budgeted");
	out->is_summary = false;
	return 0;
}
