#include "daemon/jobs/served.h"

#include "store/records/jobs.h"

struct query query_of(const struct job_plan *spec)
{
	const struct resolved_workload *resolved = &spec->resolved;
	bool is_ours = spec->method == METHOD_MEASURED;

	return (struct query){
		.shape = &resolved->shape,
		.target = resolved->target,
		.compiler = is_ours ? resolved->device->compiler : NULL,
		.driver = is_ours ? resolved->device->driver : NULL,
		.cache = spec->cache,
		.filter = spec->filter,
	};
}

int find_answer(struct txn *txn, const struct query *query, json_t **out)
{
	autotext text = { 0 };
	bool is_exact;
	int status = lookup_answer(txn, query, MATCH_KIND, &text, &is_exact);

	if (status < 0)
		return status == ERR_NO_ANSWER ? 0 : status;
	if (text_check(&text, txn->err) < 0 ||
	    json_parse(text.data, text.length, out, txn->err) < 0)
		return failure(txn->err);
	return 1;
}

static int is_answer(struct txn *txn, const struct query *query, const json_t *config)
{
	autojson *answer = NULL;
	int found = find_answer(txn, query, &answer);

	return found <= 0 ? found : json_equal(json_object_get(answer, "config"), config);
}

/* A wrong config is lost to every asker, and any other only to those like the job. */
static int was_served(struct txn *txn, const struct job_plan *spec, const struct outcome *outcome,
		      const json_t *config)
{
	struct query query = query_of(spec);
	int found;

	found = is_answer(txn, &query, config);
	if (found != 0 || (outcome->status != TRIAL_WRONG && !outcome->varies))
		return found;
	query.cache = spec->cache == CACHE_COLD ? CACHE_WARM : CACHE_COLD;
	found = is_answer(txn, &query, config);
	if (found != 0)
		return found;
	query.cache = CACHE_ANY;
	query.filter = (struct filter){ .reproducible = outcome->varies };
	return is_answer(txn, &query, config);
}

int note_withdrawal(struct txn *txn, const struct job_plan *spec, uint64_t job,
		    const struct trial *trial)
{
	const struct outcome *outcome = &trial->outcome;
	autojson *config = NULL;
	autojson *status = NULL;
	autojson *changes = NULL;
	autotext reason = { 0 };
	int found;

	if (outcome->status == TRIAL_TIMEOUT ||
	    (outcome->status == TRIAL_OK && !(outcome->varies && spec->filter.reproducible)))
		return 0;
	config = config_to_json(spec->workload, &trial->config);
	found = was_served(txn, spec, outcome, config);
	if (found <= 0)
		return found;
	if (jobs_get(txn, job, &status) < 0)
		return failure(txn->err);
	/* The first is the answer that users had before the job. */
	if (json_object_get(status, "withdrawn"))
		return 0;
	if (outcome->varies)
		text_add(&reason, VARIES_REASON);
	else
		text_printf(&reason, "it failed, as %s: %.*s", trial_status_name(outcome->status),
			    (int)strcspn(outcome->reason, "\n"), outcome->reason);
	changes = json_pack("{s:{s:O, s:o}}", "withdrawn", "config", config, "reason",
			    json_text(text_string(&reason)));
	return changes ? jobs_update(txn, job, changes) : fail_memory(txn->err);
}
