#include "protocol/job_results.h"

json_t *job_leader_to_json(const struct job_leader *leader)
{
	const struct timing *timing = &leader->timing;

	if (!leader->config)
		return NULL;
	return json_pack("{s:O, s:o, s:o*, s:o, s:o, s:o*, s:o*}", "config", leader->config,
			 "seconds", timing->has_figure ? json_null() : json_real(timing->seconds),
			 "figure", timing->has_figure ? json_real(timing->figure) : NULL, "speedup",
			 timing->speedup > 0 ? json_real(timing->speedup) : json_null(),
			 "speedup_interval", interval_to_json(timing->speedup_interval), "reported",
			 timing->reported ? json_true() : NULL, "gain_over_first",
			 leader->gain_over_first > 0 ? json_real(leader->gain_over_first) : NULL);
}

struct job_leader job_leader_from_json(const json_t *json)
{
	return (struct job_leader){ json_get_present(json, "config"), timing_from_json(json),
				    json_get_number(json, "gain_over_first") };
}

static json_t *side_to_json(const struct comparison_side *side)
{
	json_t *json = json_pack("{s:O}", "config", side->config);

	json_object_update_new(json, outcome_to_json(&side->outcome));
	return json;
}

json_t *comparison_to_json(const struct comparison *comparison)
{
	if (!comparison->candidate.config)
		return NULL;
	return json_pack("{s:f, s:o, s:o, s:o}", "speedup", comparison->speedup, "speedup_interval",
			 interval_to_json(comparison->speedup_interval), "candidate",
			 side_to_json(&comparison->candidate), "default",
			 side_to_json(&comparison->base));
}

static int side_from_json(const json_t *json, struct comparison_side *out, struct error *err)
{
	out->config = json_object_get(json, "config");
	if (!json_is_object(out->config) || outcome_from_json(json, &out->outcome, err) < 0)
		return fail_input(err,
				  "each side of a job's result needs a config and its outcome");
	return 0;
}

int comparison_from_json(const json_t *json, struct comparison *out, struct error *err)
{
	out->candidate.config = out->base.config = NULL;
	out->speedup = json_get_number(json, "speedup");
	out->speedup_interval = interval_from_json(json_object_get(json, "speedup_interval"));
	if (json && (side_from_json(json_object_get(json, "candidate"), &out->candidate, err) < 0 ||
		     side_from_json(json_object_get(json, "default"), &out->base, err) < 0))
		return failure(err);
	return 0;
}
