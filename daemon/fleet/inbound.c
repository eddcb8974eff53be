#include "daemon/fleet/inbound.h"

#include "daemon/jobs/scheduler.h"
#include "store/records/jobs.h"

struct job_report inbound_report(const struct inbound_job *job, enum job_state state,
				 json_t *status)
{
	return (struct job_report){ job->offer.job_id, job->attempt, state, job->lost, status };
}

static void drop(struct fleet *fleet, struct inbound_job *job)
{
	struct inbound_job **link = &fleet->inbound_jobs;

	while (*link != job)
		link = &(*link)->next;
	*link = job->next;
	bus_release(fleet->bus, job->offer.job_id);
	offer_free(&job->offer);
	json_decref(job->lost);
	json_decref(job->told.status);
	json_decref(job->telling.status);
	free(job);
}

void inbound_free(struct fleet *fleet)
{
	while (fleet->inbound_jobs)
		drop(fleet, fleet->inbound_jobs);
}

int inbound_release(struct fleet *fleet, struct inbound_job *job, enum ack ack, struct error *err)
{
	int status;

	bus_release(fleet->bus, job->offer.job_id);
	status = bus_answer(fleet->bus, job->receipt, ack, err);
	drop(fleet, job);
	return status;
}

int inbound_give_back_unstarted(struct fleet *fleet, struct error *err)
{
	for (struct inbound_job *job = fleet->inbound_jobs, *next; job; job = next) {
		next = job->next;
		if (!job->id && inbound_release(fleet, job, ACK_GIVE_BACK, err) < 0)
			return failure(err);
	}
	return 0;
}

int inbound_reconnect(struct fleet *fleet, struct error *err)
{
	if (inbound_give_back_unstarted(fleet, err) < 0)
		return failure(err);
	for (struct inbound_job *job = fleet->inbound_jobs; job; job = job->next) {
		json_decref(STEAL(job->told.status));
		/* If the broker has lost its disk, that names another job. A new one comes. */
		job->receipt[0] = '\0';
		job->renew_at = 0;
		if (bus_hold(fleet->bus, job->offer.job_id, err) < 0)
			return failure(err);
	}
	return 0;
}

int inbound_read_note(struct fleet *fleet, const struct inbound_job *job, struct outbound_note *out,
		      struct error *err)
{
	autotxn txn = { 0 };

	if (store_read(fleet->engine->store, &txn, err) < 0)
		return failure(err);
	return outbound_load(&txn, job->offer.job_id, out);
}

static int request_cancel(struct txn *txn, void *id)
{
	autojob job = { 0 };

	if (jobs_load(txn, *(const uint64_t *)id, &job) < 0)
		return failure(txn->err);
	job.cancel_requested = true;
	return jobs_save(txn, &job);
}

/* One that was withdrawn reports its end. One that another host has ended or taken goes quietly. */
static int stop_if_unwanted(struct fleet *fleet, struct inbound_job *job, struct error *err)
{
	autonote note = { 0 };
	bool is_lost;

	if (inbound_read_note(fleet, job, &note, err) < 0)
		return failure(err);
	is_lost = note.ending || note.attempt > job->attempt;
	if (!job->is_stopping && (is_lost || note.is_withdrawn)) {
		if (store_write(fleet->engine->store, request_cancel, &job->id, err) < 0 ||
		    scheduler_stop_cancelled(fleet->engine->scheduler, err) < 0)
			return failure(err);
		job->is_stopping = true;
	}
	if (is_lost)
		drop(fleet, job);
	return 0;
}

int inbound_stop_unwanted(struct fleet *fleet, struct error *err)
{
	for (struct inbound_job *job = fleet->inbound_jobs, *next; job; job = next) {
		next = job->next;
		if (job->id && stop_if_unwanted(fleet, job, err) < 0)
			return failure(err);
	}
	return 0;
}

/* A job that this host cannot go on with is queued again, and that is not counted as a death. */
static int prepare_report(struct fleet *fleet, struct txn *txn, struct inbound_job *job)
{
	enum job_state state = fleet->has_thread ? JOB_RUNNING : JOB_QUEUED;
	autojob stored = { 0 };

	if (jobs_load(txn, job->id, &stored) < 0)
		return failure(txn->err);
	json_decref(job->telling.status);
	job->telling = inbound_report(job, job_is_finished(&stored) ? stored.state : state,
				      job_report_status_of(&stored));
	return 0;
}

/* Any report but the last leaves out what the one before has said. */
static void add_news(json_t *reports, const struct inbound_job *job)
{
	autojson *status = json_copy(job->telling.status);
	const struct job_report news = inbound_report(job, job->telling.state, status);
	const char *name;
	json_t *field;

	if (news.state == job->told.state && json_equal(status, job->told.status))
		return;
	if (!job_state_is_final(news.state))
		json_object_foreach(job->told.status, name, field)
			if (json_equal(field, json_object_get(status, name)))
				json_object_del(status, name);
	json_array_append_new(reports, job_report_to_json(&news));
}

int inbound_add_reports(struct fleet *fleet, struct txn *txn, json_t *reports)
{
	bool has_ended = false;

	for (struct inbound_job *job = fleet->inbound_jobs; job; job = job->next) {
		if (!job->id)
			continue;
		if (prepare_report(fleet, txn, job) < 0)
			return failure(txn->err);
		add_news(reports, job);
		has_ended |= job->telling.state != JOB_RUNNING;
	}
	return has_ended;
}

int inbound_confirm_reports(struct fleet *fleet, struct error *err)
{
	for (struct inbound_job *job = fleet->inbound_jobs, *next; job; job = next) {
		enum job_state state = job->telling.state;

		next = job->next;
		if (!job->telling.status)
			continue;
		json_decref(job->told.status);
		job->told = inbound_report(job, state, STEAL(job->telling.status));
		if (state != JOB_RUNNING &&
		    inbound_release(fleet, job, state == JOB_QUEUED ? ACK_GIVE_BACK : ACK_DONE,
				    err) < 0)
			return failure(err);
	}
	return 0;
}
