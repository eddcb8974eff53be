#include "daemon/jobs/tuning/range_parts.h"

#include "daemon/engine/job_changes.h"
#include "store/records/jobs.h"

#define LOOK_AGAIN_SECONDS 0.1
/* A host that adds no trial for this many times the limit on one may be dead. */
#define SILENCE_IN_TIMEOUTS 6

int range_parts_send(struct range_parts *parts, struct range_point point, size_t trials,
		     double seconds, struct error *err)
{
	const struct recorder *recorder = parts->recorder;
	const struct job_plan *plan = recorder->plan;
	const struct engine *engine = recorder->engine;
	struct job_plan part = *plan;
	autojson *request = NULL;

	/* Another user's task must not become this one's to read. */
	if (!engine->fleet_hooks || plan->method != METHOD_MEASURED ||
	    recorder->job->has_task_owner || parts->count == MAX_PARTS)
		return 0;
	for (size_t i = 0; i < plan->resolved.range.axis_count; i++) {
		struct range_axis *axis = &part.resolved.range.axes[i];

		axis->from = axis->to = axis->list[0] = point.at[i];
		axis->count = 1;
	}
	part.spec.is_part = part.spec.spread = part.spec.detach = true;
	part.spec.wait = false;
	part.spec.trials = (int64_t)trials;
	part.spec.budget = seconds;
	part.spec.trial_timeout = plan->limits.trial_timeout;
	request = job_plan_to_request(&part);
	parts->items[parts->count].point = point;
	parts->count += (size_t)engine->fleet_hooks->send_part(
		engine->fleet, recorder->job, request, &parts->items[parts->count].job, err);
	return 0;
}

static int read_job(const struct engine *engine, uint64_t id, struct job *out, struct error *err)
{
	autotxn txn = { 0 };

	return store_read(engine->store, &txn, err) < 0 ? failure(err) : jobs_load(&txn, id, out);
}

static int await_part(const struct recorder *recorder, uint64_t id,
		      const struct cancel_token *cancel, struct error *err)
{
	const struct engine *engine = recorder->engine;
	double patience = SILENCE_IN_TIMEOUTS * recorder->plan->limits.trial_timeout;
	double heard_at = clock_now();
	int64_t tried = 0;

	for (;;) {
		unsigned seen = job_changes_count(engine->job_changes);
		autojob job = { 0 };

		if (cancel_check(cancel, err) < 0 || read_job(engine, id, &job, err) < 0)
			return failure(err);
		heard_at = job.tried > tried ? clock_now() : heard_at;
		tried = job.tried;
		if (job_is_finished(&job))
			return (int)tried;
		if (job.state == JOB_QUEUED || clock_now() > heard_at + patience)
			return engine->fleet_hooks->withdraw_part(engine->fleet, id, err) < 0
				       ? failure(err)
				       : (int)tried;
		job_changes_await(engine->job_changes, seen, LOOK_AGAIN_SECONDS);
	}
}

int range_parts_collect(struct range_parts *parts, struct range_point point,
			const struct cancel_token *cancel, struct error *err)
{
	for (size_t i = 0; i < parts->count; i++) {
		if (parts->items[i].job && point_equal(parts->items[i].point, point)) {
			int made = await_part(parts->recorder, parts->items[i].job, cancel, err);

			parts->items[i].job = made < 0 ? parts->items[i].job : 0;
			return made;
		}
	}
	return 0;
}

void range_parts_free(struct range_parts *parts)
{
	struct error ignored;

	for (size_t i = 0; i < parts->count; i++) {
		const struct engine *engine = parts->recorder->engine;

		if (parts->items[i].job)
			engine->fleet_hooks->withdraw_part(engine->fleet, parts->items[i].job,
							   &ignored);
	}
}
