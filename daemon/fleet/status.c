/* How a member stands, for `autotune devices`, the doctor and monitoring. */
#include "daemon/engine/prometheus.h"
#include "daemon/fleet/member.h"

static int count_unsent(struct fleet *fleet, struct bookmark *bookmark, size_t *count,
			struct error *err)
{
	autotxn txn = { 0 };

	if (store_read(fleet->engine->store, &txn, err) < 0 || bookmark_get(&txn, bookmark) < 0)
		return failure(err);
	return sharing_count(&txn, bookmark->echoed, count);
}

int fleet_describe(struct fleet *fleet, json_t **out, struct error *err)
{
	struct error problem;
	bool is_connected = fleet_check_link(fleet, &problem) == 0;
	autojson *hosts = json_array();
	struct bookmark bookmark;
	size_t unsent;

	if (count_unsent(fleet, &bookmark, &unsent, err) < 0 ||
	    (is_connected && roster_list(fleet->roster, hosts, err) < 0))
		return failure(err);
	return json_give(out,
			 json_pack("{s:s, s:s, s:s, s:b, s:o, s:I, s:I, s:I, s:O}", "url",
				   fleet->url.data, "name", fleet->host, "member",
				   fleet->member.string, "connected", is_connected, "problem",
				   is_connected ? json_null() : json_text(problem.message),
				   "position", (json_int_t)bookmark.position, "backlog",
				   (json_int_t)fleet->backlog, "unsent", (json_int_t)unsent,
				   "hosts", hosts),
			 err);
}

int fleet_add_metrics(struct fleet *fleet, struct text *page, struct error *err)
{
	static const char *const counters[TALLY_COUNT][2] = {
		{ "autotuned_fleet_sent_messages_total", "Messages added to the fleet's log." },
		{ "autotuned_fleet_sent_bytes_total", "Their bytes." },
		{ "autotuned_fleet_read_messages_total", "Messages read from the fleet's log." },
		{ "autotuned_fleet_read_bytes_total", "Their bytes." },
		{ "autotuned_fleet_read_trials_total", "Trials in them that the store lacked." },
		{ "autotuned_fleet_refused_messages_total", "Messages refused as bad input." },
		{ "autotuned_fleet_jobs_total", "Jobs taken from the fleet's queues." },
		{ "autotuned_fleet_takeovers_total", "Those that another host had begun." },
	};
	struct bookmark bookmark;
	size_t unsent;

	if (count_unsent(fleet, &bookmark, &unsent, err) < 0)
		return failure(err);
	prometheus_add_single(page, "autotuned_fleet_connected", "gauge",
			      "1 while the broker can be reached.", fleet->is_connected);
	prometheus_add_single(page, "autotuned_fleet_hosts", "gauge",
			      "Other members that are known to be there.",
			      fleet->is_connected ? (double)roster_size(fleet->roster) : 0);
	prometheus_add_single(page, "autotuned_fleet_backlog_messages", "gauge",
			      "Messages in the log that have yet to be read.",
			      (double)fleet->backlog);
	prometheus_add_single(page, "autotuned_fleet_unsent_entries", "gauge",
			      "Trials and other records that have yet to reach the log.",
			      (double)unsent);
	for (size_t i = 0; i < TALLY_COUNT; i++)
		prometheus_add_single(page, counters[i][0], "counter", counters[i][1],
				      (double)fleet->tallies[i]);
	return 0;
}
