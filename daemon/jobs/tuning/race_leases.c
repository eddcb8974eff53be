#include "daemon/jobs/tuning/race_leases.h"

#include <inttypes.h>
#include <math.h>
#include <sodium.h>
#include <stdio.h>

#include "daemon/jobs/tuning/leases.h"

#define ASK_SECONDS 1
/* For a cancellation or the end of a budget, which nobody announces. */
#define LOOK_AGAIN_SECONDS 0.05
/* A client that is silent this many times longer than expected may be dead, and loses the lock. */
#define OVERDUE_RATIO 4
#define OVERDUE_SECONDS 10

static void await_change(struct race_leases *leases, double seconds)
{
	struct timespec until = clock_timespec(clock_now() + seconds);

	pthread_cond_clockwait(&leases->changed, &leases->mutex, CLOCK_MONOTONIC, &until);
}

/* NULL if the runs are on another machine. A command runs here, whatever target it is for. */
static const char *device_to_lock(const struct job_plan *plan, enum lock_mode mode)
{
	const struct device *device = plan->resolved.device;

	if (!device)
		return plan->method == METHOD_COMMAND ? CPU_DEVICE : NULL;
	return mode == LOCK_TO_TIME && !device->uses_host_cores ? device->id : CPU_DEVICE;
}

static void release_lock(struct race_leases *leases)
{
	device_lock_release(&leases->lock);
	leases->has_lock = false;
}

static int take_lock(struct race_leases *leases, enum lease_step step,
		     const struct cancel_token *cancel, struct error *err)
{
	enum lock_mode mode = step == STEP_TIME ? LOCK_TO_TIME : LOCK_TO_COMPILE;
	const char *device = device_to_lock(leases->recorder->plan, mode);

	if (leases->has_lock && leases->lock_mode == mode)
		return 0;
	release_lock(leases);
	leases->lock.missed = false;
	if (device &&
	    device_lock_take(&leases->lock, &leases->locking, device, mode, cancel, err) < 0)
		return failure(err);
	leases->has_lock = true;
	leases->lock_mode = mode;
	return 0;
}

static int await_asker(struct race_leases *leases, const struct cancel_token *cancel,
		       struct error *err)
{
	const struct job_spec *spec = &leases->recorder->plan->spec;
	double since = clock_now();
	int status = 0;

	pthread_mutex_lock(&leases->mutex);
	while (leases->askers == 0 && (status = cancel_check(cancel, err)) == 0 &&
	       (status = leases_check_silence(spec, clock_now() - since, err)) == 0) {
		if (clock_now() > since + ASK_SECONDS)
			release_lock(leases);
		await_change(leases, LOOK_AGAIN_SECONDS);
	}
	pthread_mutex_unlock(&leases->mutex);
	return status;
}

/* With the mutex held. A lease that kills its client would kill each of its successors too. */
static int await_report(struct race_leases *leases, double expected,
			const struct cancel_token *cancel, struct error *err)
{
	const struct job_plan *plan = leases->recorder->plan;
	double allowed = (double)leases->lease.run_count * plan->limits.trial_timeout;
	double overdue = OVERDUE_SECONDS + (expected > 0 ? OVERDUE_RATIO * expected
							 : leases->locking.settings->lock_wait);

	while (leases->result) {
		double waited = clock_now() - leases->heard_at;

		if (leases->grants > MAX_LEASE_ATTEMPTS) {
			*leases->result = (struct lease_result){ .is_unanswered = true };
			outcome_fail(&leases->result->report.failure, TRIAL_CRASH,
				     "its lease was handed out %d times, and nothing was told",
				     MAX_LEASE_ATTEMPTS);
			break;
		}
		if (cancel_check(cancel, err) < 0 ||
		    leases_check_silence(&plan->spec, waited - allowed, err) < 0)
			return failure(err);
		if (waited > (leases->grants > 0 ? overdue : ASK_SECONDS))
			release_lock(leases);
		await_change(leases, LOOK_AGAIN_SECONDS);
	}
	return 0;
}

static int store_note(struct race_leases *leases, json_t *note, struct error *err)
{
	if (!note || json_equal(note, leases->stored_note))
		return 0;
	json_decref(leases->stored_note);
	leases->stored_note = json_incref(note);
	return recorder_commit(leases->recorder, &(struct job_commit){ .note = note }, err);
}

static int serve(struct race_client *client, const struct race_lease *lease, double expected,
		 const struct cancel_token *cancel, struct lease_result *out, struct error *err)
{
	struct race_leases *leases = CONTAINER_OF(client, struct race_leases, client);
	autojson *note = NULL;
	uint64_t number;
	int status;

	if (await_asker(leases, cancel, err) < 0 || take_lock(leases, lease->step, cancel, err) < 0)
		return failure(err);
	/* Random, so that a report on a lease from before a restart fits none. */
	randombytes_buf(&number, sizeof(number));
	pthread_mutex_lock(&leases->mutex);
	snprintf(leases->id, sizeof(leases->id), "%" PRIu64 RACE_LEASE_MARK "%" PRIx64,
		 leases->recorder->job->id, number);
	leases->lease = *lease;
	leases->lease.id = leases->id;
	leases->deadline = cancel->deadline;
	leases->heard_at = clock_now();
	leases->grants = 0;
	leases->result = out;
	pthread_cond_broadcast(&leases->changed);
	status = await_report(leases, expected, cancel, err);
	leases->result = NULL;
	note = STEAL(leases->note);
	pthread_mutex_unlock(&leases->mutex);
	out->contended = !leases->has_lock || leases->lock.missed;
	return status < 0 ? status : store_note(leases, note, err);
}

static void end_race(struct race_client *client)
{
	release_lock(CONTAINER_OF(client, struct race_leases, client));
}

void race_leases_init(struct race_leases *leases, struct recorder *recorder)
{
	*leases = (struct race_leases){
		.client = { serve, end_race },
		.recorder = recorder,
		.locking = { recorder->settings,
			     device_lock_wait(recorder->settings, recorder->plan->limits.budget),
			     false },
		.lock.fd = -1,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
}

void race_leases_close(struct race_leases *leases)
{
	pthread_mutex_lock(&leases->mutex);
	leases->is_closed = true;
	pthread_cond_broadcast(&leases->changed);
	pthread_mutex_unlock(&leases->mutex);
}

void race_leases_free(struct race_leases *leases)
{
	release_lock(leases);
	json_decref(leases->stored_note);
}

static bool has_lease_to_grant(const struct race_leases *leases)
{
	return leases->result && leases->grants <= MAX_LEASE_ATTEMPTS &&
	       clock_now() < leases->deadline;
}

/* The reply is printed after the mutex is released, so it shares no JSON with the job's thread. */
bool race_leases_ask(struct race_leases *leases, json_t *granted)
{
	double give_up = clock_now() + ASK_SECONDS;
	bool is_open;

	pthread_mutex_lock(&leases->mutex);
	leases->askers++;
	if (leases->result && leases->grants == MAX_LEASE_ATTEMPTS)
		leases->grants++;
	pthread_cond_broadcast(&leases->changed);
	while (!has_lease_to_grant(leases) && !leases->is_closed && clock_now() < give_up)
		await_change(leases, give_up - clock_now());
	if (has_lease_to_grant(leases)) {
		autojson *json = NULL;

		leases->grants++;
		leases->granted_at = leases->heard_at = clock_now();
		leases->lease.seconds = leases->deadline - leases->granted_at;
		json = race_lease_to_json(&leases->lease);
		json_array_append_new(granted, json_deep_copy(json));
	}
	leases->askers--;
	is_open = !leases->is_closed;
	pthread_mutex_unlock(&leases->mutex);
	return is_open;
}

void race_leases_renew(struct race_leases *leases)
{
	pthread_mutex_lock(&leases->mutex);
	leases->heard_at = clock_now();
	pthread_mutex_unlock(&leases->mutex);
}

int race_leases_tell(struct race_leases *leases, const char *id, const struct race_report *report,
		     struct error *err)
{
	int kept;

	pthread_mutex_lock(&leases->mutex);
	kept = leases->result && streq(id, leases->id);
	if (kept && race_report_check(report, &leases->lease, err) < 0)
		kept = failure(err);
	if (kept > 0) {
		*leases->result =
			(struct lease_result){ .report = *report,
					       .seconds = clock_now() - leases->granted_at };
		leases->result->report.note = NULL;
		leases->result = NULL;
		leases->note = json_deep_copy(report->note);
		pthread_cond_broadcast(&leases->changed);
	}
	pthread_mutex_unlock(&leases->mutex);
	return kept;
}
