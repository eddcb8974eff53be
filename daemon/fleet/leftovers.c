#include "daemon/fleet/leftovers.h"

#include "store/records/jobs.h"
#include "store/replication/sharing.h"

static int end_if_left(struct txn *txn, uint64_t id, bool stays)
{
	autojob job = { 0 };

	if (jobs_load(txn, id, &job) < 0)
		return failure(txn->err);
	if (job_is_inbound(&job)) {
		job.warning = "the daemon stopped, and the job went back to the fleet";
		return jobs_save_as(txn, &job, JOB_CANCELLED);
	}
	if (stays || !job_is_outbound(&job))
		return 0;
	job_set_error(&job, &(struct error){ ERR_FAILED, "the daemon has left the fleet" });
	if (sharing_add_withdrawal(txn, job.fleet.id) < 0)
		return failure(txn->err);
	return jobs_save_as(txn, &job, JOB_FAILED);
}

static int clear(struct txn *txn, void *context)
{
	const struct engine *engine = context;
	bool stays = engine->settings->fleet.url;
	uint64_t id = 0;
	int more;

	while ((more = jobs_next_queued(txn, &id)) > 0)
		if (end_if_left(txn, id, stays) < 0)
			return failure(txn->err);
	return more < 0 || stays ? more : sharing_end(txn);
}

int leftovers_clear(struct engine *engine, struct error *err)
{
	autotxn txn = { 0 };
	int was_member =
		store_read(engine->store, &txn, err) < 0 ? failure(err) : sharing_is_on(&txn);

	txn_end(&txn);
	if (was_member <= 0 || store_is_read_only(engine->store))
		return MIN(was_member, 0);
	return store_write(engine->store, clear, engine, err);
}
