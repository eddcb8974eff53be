#include "daemon/workers/requests.h"

#include <math.h>

#include "daemon/workers/dependency_tracker.h"

#define MIN_COMPILE_SECONDS 30 /* for each file */
#define VERSION_SECONDS 30
#define LONGEST_RACE_SECONDS 3600
/* Of the time left, what a race may plan to use. The rest is for its last checks and the commit. */
#define PLANNED_SHARE 0.8

struct build_spec build_spec_of(const struct workload *workload, const struct config *config)
{
	return (struct build_spec){ shape_to_json(&workload->shape),
				    config_to_json(workload, config) };
}

void build_spec_free(struct build_spec *spec)
{
	json_decref(spec->shape);
	json_decref(spec->config);
}

int worker_build(struct worker *worker, const struct build_spec *spec,
		 const struct cancel_token *cancel, struct build_result *out, struct error *err)
{
	const struct worker_config *config = worker->config;
	const struct worker_request request = { WORKER_DO_BUILD,
						.build = { spec->shape, spec->config, out->path } };
	double files = 1 + (double)config->workload->task->source_count;
	double seconds = fmax(config->timeout, MIN_COMPILE_SECONDS) * files, start;
	const struct call_limits limits = { cancel, seconds, seconds };
	CLEANUP(worker_reply_free) struct worker_reply reply = { 0 };
	autolock lock = { .fd = -1 };
	struct worker_death death;
	int status;

	if (device_lock_share_cpu(&lock, config->locking, cancel, err) < 0)
		return failure(err);
	start = clock_now();
	status = worker_ask(worker, &request, &limits, &reply, &death, err);
	out->seconds = clock_now() - start;
	if (status > 0)
		out->outcome = (struct outcome){ .status = TRIAL_OK };
	else if (status == 0)
		outcome_fail(&out->outcome,
			     death.outcome.status == TRIAL_TIMEOUT ? TRIAL_TIMEOUT : TRIAL_COMPILE,
			     "the compiler %s", death.outcome.reason);
	else if (status == ERR_CANDIDATE)
		outcome_fail(&out->outcome, TRIAL_COMPILE, "%s", err->message);
	else
		return status;
	return tracker_note_build(config->tracker, worker, out->path, cancel, err);
}

static void race_request_free(struct worker_request *request)
{
	json_decref(request->race.shape);
	for (size_t i = 0; i < request->race.count; i++)
		json_decref(request->race.configs[i]);
}

int worker_race(struct worker *worker, const struct race *race, const char *const *paths,
		const struct call_limits *limits, struct race_result *out, struct error *err)
{
	const struct workload *workload = race->nearby ? race->nearby : worker->config->workload;
	double seconds_left = limits->cancel->deadline - clock_now();
	CLEANUP(race_request_free) struct worker_request request = { .action = WORKER_DO_RACE };
	CLEANUP(worker_reply_free) struct worker_reply reply = { 0 };
	struct worker_death death;
	int status;

	request.race = (struct race_request){
		.kind = race->kind,
		.shape = race->nearby ? shape_to_json(&workload->shape) : NULL,
		.count = race->count,
		.wanted_seconds = race->wanted_seconds,
		.max_seconds = fmin(PLANNED_SHARE * seconds_left, LONGEST_RACE_SECONDS),
		.compares_runs = race->compares_runs,
	};
	for (size_t i = 0; i < race->count; i++) {
		request.race.configs[i] = config_to_json(workload, &race->configs[i]);
		request.race.paths[i] = paths[i];
	}
	status = worker_ask(worker, &request, limits, &reply, &death, err);
	if (status < 0)
		return status;
	if (status > 0 && reply.outcome_count != race->count)
		return fail(err, ERR_FAILED, "the worker reports on %zu configs, and %zu raced",
			    reply.outcome_count, race->count);
	*out = reply.race;
	if (status == 0) {
		out->failed = (int)MIN(death.config, race->count - 1);
		out->outcomes[out->failed] = death.outcome;
	}
	return 0;
}

int worker_compiler_version(struct worker *worker, const char *command,
			    const struct cancel_token *cancel, struct text *version,
			    struct error *err)
{
	const struct worker_request request = { WORKER_DO_COMPILER, .compiler = command };
	const struct call_limits limits = { cancel, VERSION_SECONDS, VERSION_SECONDS };
	CLEANUP(worker_reply_free) struct worker_reply reply = { 0 };
	struct worker_death death;

	if (worker_ask(worker, &request, &limits, &reply, &death, err) < 0)
		return failure(err);
	if (reply.compiler_version)
		text_add(version, reply.compiler_version);
	return 0;
}
