/* Whether a new job stays on this host, and if not, which queue it joins. */
#include <sodium.h>

#include "daemon/fleet/member.h"
#include "daemon/fleet/parts.h"
#include "store/records/outbound_jobs.h"

static int refuse(struct fleet *fleet, const struct device *own, const struct error *why_not,
		  struct error *err)
{
	if (fleet_require_link(fleet, err) < 0)
		return fail_at(err, "%s, and without --wait the job cannot be queued",
			       why_not->message);
	return fail_input(err,
			  "no host of the fleet offers %s, and with --wait the job would wait for "
			  "one; %s",
			  own ? "a device of that model" : "such a device", why_not->message);
}

static int on_placement(struct fleet *fleet, struct placement *placement,
			const struct error *why_not, struct error *err)
{
	struct selector selector = { .target = placement->target, .device = placement->device };
	const struct device *own = placement->own, *home = placement->home;
	CLEANUP(device_freep) struct device *remote = NULL;
	struct digest id;

	if (home && !placement->target && !placement->spread)
		return 0;
	if (own) {
		placement->queue = home && !placement->target ? queue_of(own, SAME_SETUP)
							      : selector_queue(&selector, own);
		selector.queue = placement->queue.string;
	}
	if (fleet_require_link(fleet, err) == 0 &&
	    roster_choose(fleet->roster, &selector, &remote, err) < 0)
		return failure(err);
	if (!remote && home)
		return 0;
	if (!remote && !placement->wait)
		return refuse(fleet, own, why_not, err);
	if (remote && !home) {
		placement->queue = selector_queue(&selector, remote);
		placement->remote_target = STEAL(remote->target);
	}
	randombytes_buf(&id, sizeof(id));
	placement->id = digest_hex(&id);
	placement->is_outbound = true;
	return 0;
}

static int on_outbound(struct fleet *fleet, struct txn *txn, const struct job *job,
		       const json_t *request)
{
	size_t size = json_dumpb(request, NULL, 0, JSON_COMPACT) + ENVELOPE_BYTES;

	if (size > fleet->max_bytes)
		return fail(txn->err, ERR_TOO_LARGE,
			    "with its sources and data, the job takes %zu bytes, and the fleet's "
			    "broker carries at most %zu; raise max_payload there",
			    size, (size_t)fleet->max_bytes);
	return outbound_save(txn, job->fleet.id, &(struct outbound_note){ .job = job->id });
}

const struct fleet_hooks placement_hooks = { on_placement, on_outbound, fleet_send_part,
					     fleet_withdraw_part };
