#include "daemon/engine/metrics.h"

#include <math.h>
#include <stdatomic.h>

#include "daemon/engine/prometheus.h"

#define LATENCY "autotuned_query_duration_seconds"

static const double latency_bounds[] = { 1e-6, 2.5e-6, 5e-6, 1e-5,  2.5e-5, 5e-5, 1e-4,	   2.5e-4,
					 5e-4, 1e-3,   5e-3, 0.025, 0.1,    1,	  INFINITY };
static const enum error_kind refusal_kinds[] = { ERR_FORBIDDEN, ERR_TOO_LARGE, ERR_BUSY };

static struct {
	_Atomic uint64_t answers[MATCH_MODEL + 1], no_answers, errors;
	_Atomic uint64_t latencies[ARRAY_SIZE(latency_bounds)], nanoseconds;
	_Atomic uint64_t trials[TRIAL_WRONG + 1];
	_Atomic uint64_t refusals[ARRAY_SIZE(refusal_kinds)];
	_Atomic uint64_t opened, closed, timeouts;
} counts;

static void add(_Atomic uint64_t *counter, uint64_t amount)
{
	atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

static void count_query(_Atomic uint64_t *outcome, double seconds)
{
	size_t bucket = 0;

	while (bucket + 1 < ARRAY_SIZE(latency_bounds) && seconds > latency_bounds[bucket])
		bucket++;
	add(outcome, 1);
	add(&counts.latencies[bucket], 1);
	add(&counts.nanoseconds, (uint64_t)(seconds * 1e9));
}

void metrics_count_answer(enum match match, double seconds)
{
	count_query(&counts.answers[match], seconds);
}

void metrics_count_unanswered(enum error_kind kind, double seconds)
{
	count_query(kind == ERR_NO_ANSWER ? &counts.no_answers : &counts.errors, seconds);
}

void metrics_count_trial(enum trial_status status)
{
	add(&counts.trials[status], 1);
}

void metrics_count_refusal(enum error_kind kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(refusal_kinds); i++)
		if (refusal_kinds[i] == kind)
			add(&counts.refusals[i], 1);
}

void metrics_count_connection(int change)
{
	add(change > 0 ? &counts.opened : &counts.closed, 1);
}

void metrics_count_timeout(void)
{
	add(&counts.timeouts, 1);
}

static void add_queries(struct text *page)
{
	const char *name = "autotuned_queries_total";

	prometheus_begin(page, name, "counter", "Queries, by how well the answer matched.");
	for (size_t i = 0; i < ARRAY_SIZE(counts.answers); i++)
		prometheus_add(page, name, LABELS("match", match_name((enum match)i)),
			       (double)counts.answers[i]);
	prometheus_add(page, name, LABELS("match", "none"), (double)counts.no_answers);
	prometheus_add(page, name, LABELS("match", "error"), (double)counts.errors);
}

static void add_latency(struct text *page)
{
	uint64_t total = 0;

	prometheus_begin(page, LATENCY, "histogram", "The time to find one query's answer.");
	for (size_t i = 0; i < ARRAY_SIZE(latency_bounds); i++) {
		autotext bound = { 0 };

		prometheus_add_number(&bound, latency_bounds[i]);
		total += counts.latencies[i];
		prometheus_add(page, LATENCY "_bucket", LABELS("le", text_string(&bound)),
			       (double)total);
	}
	prometheus_add(page, LATENCY "_sum", NULL, (double)counts.nanoseconds / 1e9);
	prometheus_add(page, LATENCY "_count", NULL, (double)total);
}

static void add_trials(struct text *page)
{
	const char *name = "autotuned_trials_total";

	prometheus_begin(page, name, "counter", "Trials that jobs have stored, by status.");
	for (size_t i = 0; i < ARRAY_SIZE(counts.trials); i++)
		prometheus_add(page, name,
			       LABELS("status", trial_status_name((enum trial_status)i)),
			       (double)counts.trials[i]);
}

static void add_clients(struct text *page)
{
	const char *name = "autotuned_refusals_total";
	uint64_t closed = counts.closed, opened = counts.opened;

	prometheus_begin(page, name, "counter", "Requests and connections that were refused.");
	for (size_t i = 0; i < ARRAY_SIZE(refusal_kinds); i++)
		prometheus_add(page, name, LABELS("reason", error_info(refusal_kinds[i])->code),
			       (double)counts.refusals[i]);
	prometheus_add_single(page, "autotuned_open_connections", "gauge",
			      "Connections that are open.", (double)(opened - closed));
	prometheus_add_single(page, "autotuned_connections_total", "counter",
			      "Connections that were let in.", (double)opened);
	prometheus_add_single(page, "autotuned_connection_timeouts_total", "counter",
			      "Connections that were cut off as idle or slow.",
			      (double)counts.timeouts);
}

void metrics_add_counts(struct text *page)
{
	add_queries(page);
	add_latency(page);
	add_trials(page);
	add_clients(page);
}
