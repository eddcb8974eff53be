#include "daemon/workers/race_request.h"

#include <math.h>

#define LONGEST_RACE_SECONDS 3600
/* Of the time left, what a race may plan to use. The rest is for its last checks and the commit. */
#define PLANNED_SHARE 0.8

static int read_result(const json_t *reply, size_t count, struct race_result *out,
		       struct error *err)
{
	int64_t failed = json_get_integer(reply, "failed");

	if (failed >= (int64_t)count)
		return fail(err, ERR_FAILED, "the worker blames an entrant that does not exist");
	out->failed = (int)MAX(failed, -1);
	for (size_t i = 0; i < count; i++)
		if (outcome_from_json(json_array_get(json_object_get(reply, "outcomes"), i),
				      &out->outcomes[i], err) < 0)
			return failure(err);
	return 0;
}

int race_with(struct worker *worker, const struct race *race, json_t *entrants,
	      const struct call_limits *limits, struct race_result *out, struct error *err)
{
	double max_seconds = fmin(PLANNED_SHARE * (limits->cancel->deadline - clock_now()),
				  LONGEST_RACE_SECONDS);
	autojson *request = json_pack("{s:s, s:i, s:O, s:f, s:f, s:b, s:o*}", "do", "race", "kind",
				      (int)race->kind, "entrants", entrants, "wanted_seconds",
				      race->wanted_seconds, "max_seconds", max_seconds,
				      "compares_runs", race->compares_runs, "shape",
				      race->nearby ? shape_to_json(&race->nearby->shape) : NULL);
	autojson *reply = NULL;
	struct casualty casualty;
	int status = worker_call(worker, request, limits, &reply, &casualty, err);

	if (status != 0)
		return status < 0 ? status : read_result(reply, race->count, out, err);
	out->failed = (int)MIN(casualty.entrant, race->count - 1);
	out->outcomes[out->failed] = casualty.outcome;
	return 0;
}

json_t *entrant_to_json(const struct workload *workload, const struct config *config,
			const struct built *built)
{
	return json_pack("{s:o, s:s}", "config", config_to_json(workload, config), "path",
			 built->path);
}
