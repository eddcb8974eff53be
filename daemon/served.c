#include "daemon/served.h"

#include "store/jobs.h"

struct query query_of(const struct order *order)
{
	const struct subject *subject = &order->subject;
	bool is_ours = order->method == METHOD_MEASURED;

	return (struct query){
		.shape = &subject->shape,
		.target = subject->target,
		.compiler = is_ours ? subject->device->compiler : NULL,
		.driver = is_ours ? subject->device->driver : NULL,
		.cache = order->cache,
		.filter = order->filter,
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
static int was_served(struct txn *txn, const struct order *order, const struct outcome *outcome,
		      const json_t *config)
{
	struct query query = query_of(order);
	int found;

	found = is_answer(txn, &query, config);
	if (found != 0 || (outcome->status != TRIAL_WRONG && !outcome->varies))
		return found;
	query.cache = order->cache == CACHE_COLD ? CACHE_WARM : CACHE_COLD;
	found = is_answer(txn, &query, config);
	if (found != 0)
		return found;
	query.cache = CACHE_ANY;
	query.filter = (struct filter){ .reproducible = outcome->varies };
	return is_answer(txn, &query, config);
}

int note_withdrawal(struct txn *txn, const struct order *order, uint64_t job,
		    const struct trial *trial)
{
	const struct outcome *outcome = &trial->outcome;
	autojson *config = NULL;
	autojson *status = NULL;
	autojson *changes = NULL;
	autotext reason = { 0 };
	int found;

	if (outcome->status == TRIAL_TIMEOUT ||
	    (outcome->status == TRIAL_OK && !(outcome->varies && order->filter.reproducible)))
		return 0;
	config = config_to_json(order->workload, &trial->config);
	found = was_served(txn, order, outcome, config);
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
