#include "daemon/fleet/leftovers.h"

#include "daemon/fleet/fleet.h"
#include "daemon/jobs/job.h"
#include "store/replication/sharing.h"

static int end_if_left(struct txn *txn, uint64_t id, bool stays)
{
	autojson *changes = NULL;
	autojson *status = NULL;

	if (jobs_get(txn, id, &status) < 0)
		return failure(txn->err);
	if (job_is_guest(status)) {
		changes = json_pack("{s:s}", "warning",
				    "the daemon stopped, and the job went back to the fleet");
		return job_end(txn, id, "cancelled", changes);
	}
	if (stays || !job_is_sent(status))
		return 0;
	changes = error_to_json(&(struct error){ ERR_FAILED, "the daemon has left the fleet" });
	return job_withdraw(txn, status) < 0 ? failure(txn->err)
					     : job_end(txn, id, "failed", changes);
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
