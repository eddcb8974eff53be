#include "daemon/jobs/tuning/current_answer.h"

#include "store/records/jobs.h"

struct query job_plan_query(const struct job_plan *plan)
{
	const struct resolved_workload *resolved = &plan->resolved;
	bool is_ours = plan->method == METHOD_MEASURED;

	return (struct query){
		.shape = &resolved->shape,
		.target = resolved->target,
		.compiler = is_ours ? resolved->device->compiler : NULL,
		.driver = is_ours ? resolved->device->driver : NULL,
		.cache = plan->cache,
		.filter = plan->spec.filter,
	};
}

int current_answer_find(struct txn *txn, const struct query *query, struct answer *out)
{
	autoanswer answer = { 0 };
	int status = lookup_best(txn, query, MATCH_KIND, &answer);

	if (status < 0)
		return status == ERR_NO_ANSWER ? 0 : status;
	return answer_copy(&answer, out, txn->err) < 0 ? failure(txn->err) : 1;
}

static int is_answer(struct txn *txn, const struct query *query, const json_t *config)
{
	autoanswer answer = { 0 };
	int found = current_answer_find(txn, query, &answer);

	return found <= 0 ? found : json_equal(answer.config, config);
}

/* A wrong config is lost to every query, and any other only to queries like the job's. */
static int was_served(struct txn *txn, const struct job_plan *plan, const struct outcome *outcome,
		      const json_t *config)
{
	struct query query = job_plan_query(plan);
	int found = is_answer(txn, &query, config);

	if (found != 0 || (outcome->status != TRIAL_WRONG && !outcome->varies))
		return found;
	for (query.cache = CACHE_COLD; query.cache < CACHE_ANY; query.cache++)
		if ((found = is_answer(txn, &query, config)) != 0)
			return found;
	query.filter = (struct filter){ .reproducible = outcome->varies };
	return is_answer(txn, &query, config);
}

int current_answer_note_loss(struct txn *txn, const struct job_plan *plan, uint64_t id,
			     const struct trial *trial)
{
	const struct outcome *outcome = &trial->outcome;
	autojson *config = NULL;
	autojob job = { 0 };
	autotext reason = { 0 };
	int found;

	if (outcome->status == TRIAL_TIMEOUT ||
	    (outcome->status == TRIAL_OK && !(outcome->varies && plan->spec.filter.reproducible)))
		return 0;
	config = config_to_json(plan->workload, &trial->config);
	found = was_served(txn, plan, outcome, config);
	if (found <= 0)
		return found;
	if (jobs_load(txn, id, &job) < 0)
		return failure(txn->err);
	/* The first is the answer that users had before the job. */
	if (job.withdrawn.config)
		return 0;
	if (outcome->varies)
		text_add(&reason, VARIES_REASON);
	else
		text_printf(&reason, "it failed, as %s: %.*s", trial_status_name(outcome->status),
			    (int)strcspn(outcome->reason, "\n"), outcome->reason);
	job.withdrawn.config = config;
	job.withdrawn.reason = text_string(&reason);
	return jobs_save(txn, &job);
}
