#include "daemon/jobs/scheduler.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/hash_table.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/engine/heap.h"
#include "daemon/engine/job_changes.h"
#include "daemon/jobs/kinds/table.h"
#include "daemon/jobs/run_queue.h"
#include "daemon/jobs/runner.h"
#include "store/records/jobs.h"

/* A job whose end could not be written, as on a full disk, must not be adopted again at once. */
#define PAUSE_AFTER_FAULT_SECONDS 10
/* It doubles for a job each time, so that even one whose trials take longer gets on. */
#define FIRST_SLICE_SECONDS 600
/* Outbound jobs wait here until they end, so that they count towards the limits. None starts. */
#define OUTBOUND_QUEUE "fleet"

struct scheduled_job {
	struct queue_entry entry;
	struct scheduler *scheduler;
	const struct job_kind *kind;
	bool is_detached;
	double slice; /* how long it runs before it may be preempted */
	atomic_bool is_preempted;
	bool has_ended; /* before it could be preempted */
	atomic_int stop;
};

struct job_by_id {
	uint64_t id;
	struct scheduled_job *job;
};

struct scheduler {
	struct engine *engine;
	pthread_mutex_t mutex; /* for the rest, and for every struct scheduled_job */
	pthread_cond_t job_stopped;
	struct run_queue *queues;
	struct hash_table jobs;
	size_t running;
	uint64_t adopted; /* every job up to this one has ended or is ours */
	bool is_stopping;
	_Atomic double paused_until;
	uint64_t faulted_job;
	struct error fault;
};

static void dispatch(struct scheduler *scheduler);

struct scheduler *scheduler_new(struct engine *engine)
{
	struct scheduler *scheduler = xmalloc(sizeof(*scheduler));

	*scheduler = (struct scheduler){ .engine = engine,
					 .mutex = PTHREAD_MUTEX_INITIALIZER,
					 .job_stopped = PTHREAD_COND_INITIALIZER,
					 .jobs = HASH_TABLE(uint64_t, struct job_by_id) };
	return scheduler;
}

static struct scheduled_job *job_of(struct queue_entry *entry)
{
	return CONTAINER_OF(entry, struct scheduled_job, entry);
}

static struct scheduled_job *job_at(const struct scheduler *scheduler, size_t position)
{
	return ((struct job_by_id *)scheduler->jobs.items)[position].job;
}

static struct scheduled_job *find_job(const struct scheduler *scheduler, uint64_t id)
{
	const struct job_by_id *found = hash_table_find(&scheduler->jobs, &id);

	return found ? found->job : NULL;
}

static void drop(struct scheduled_job *job)
{
	struct scheduler *scheduler = job->scheduler;

	hash_table_remove(&scheduler->jobs, &job->entry.id);
	run_queue_leave(&job->entry, clock_now());
	jobs_release(scheduler->engine->store, job->entry.id);
	free(job);
}

static void put_on_hold(struct scheduler *scheduler, uint64_t id, struct error *err)
{
	error_prefix(err, "job %" PRIu64 " is on hold", id);
	/* While the disk is full, every job fails after every pause. One line says it all. */
	if (err->kind != ERR_NO_SPACE || scheduler->fault.kind != ERR_NO_SPACE ||
	    clock_now() > scheduler->paused_until + PAUSE_AFTER_FAULT_SECONDS)
		log_error("%s", err->message);
	scheduler->fault = *err;
	scheduler->faulted_job = id;
	scheduler->paused_until = clock_now() + PAUSE_AFTER_FAULT_SECONDS;
	scheduler->adopted = 0;
}

/* A job that was cancelled while it was being preempted must not wait for a turn just to end. */
static int end_if_cancelled(struct txn *txn, void *context)
{
	struct scheduled_job *job = context;
	autojob stored = { 0 };

	if (jobs_load(txn, job->entry.id, &stored) < 0)
		return failure(txn->err);
	job->has_ended = job_is_finished(&stored) || stored.cancel_requested;
	if (job_is_finished(&stored) || !stored.cancel_requested)
		return 0;
	return jobs_save_as(txn, &stored, JOB_CANCELLED);
}

static void requeue(struct scheduled_job *job)
{
	run_queue_requeue(&job->entry, clock_now());
	job->is_preempted = false;
	job->slice *= 2;
	job->stop = STOP_NONE;
}

static void *job_thread(void *context)
{
	struct scheduled_job *job = context;
	struct scheduler *scheduler = job->scheduler;
	struct error err;
	int status = job_run(scheduler->engine, job->entry.id, job->kind, &job->stop, &err);

	heap_shrink();
	if (status == 0 && job->is_preempted)
		status = store_write(scheduler->engine->store, end_if_cancelled, job, &err);
	pthread_mutex_lock(&scheduler->mutex);
	if (status < 0)
		put_on_hold(scheduler, job->entry.id, &err);
	if (status == 0 && job->is_preempted && !job->has_ended)
		requeue(job);
	else
		drop(job);
	scheduler->running--;
	dispatch(scheduler);
	pthread_cond_broadcast(&scheduler->job_stopped);
	job_changes_announce(scheduler->engine->job_changes);
	eventfd_write(scheduler->engine->wake_fd, 1);
	pthread_mutex_unlock(&scheduler->mutex);
	return NULL;
}

static void preempt_if_due(struct scheduled_job *job, double now)
{
	int expected = STOP_NONE;

	if (now - job->entry.started < job->slice || !run_queue_should_preempt(&job->entry, now) ||
	    !atomic_compare_exchange_strong(&job->stop, &expected, STOP_NOW))
		return;
	job->is_preempted = true;
	log_info("job %" PRIu64 " gives way, and will go on later", job->entry.id);
}

/* With the mutex held. If no thread can be had, the next tick tries again. */
static void dispatch(struct scheduler *scheduler)
{
	double now = clock_now();

	for (struct run_queue *queue = scheduler->queues; queue && !scheduler->is_stopping;
	     queue = queue->next) {
		struct queue_entry *entry;
		pthread_t thread;

		while ((entry = run_queue_next(queue, now)) &&
		       pthread_create(&thread, NULL, job_thread, job_of(entry)) == 0) {
			pthread_detach(thread);
			run_queue_start(entry, now);
			scheduler->running++;
		}
		for (entry = queue->running.first; entry; entry = entry->next)
			preempt_if_due(job_of(entry), now);
	}
}

static struct run_queue *find_queue(struct scheduler *scheduler, const char *name,
				    struct allowance concurrency)
{
	struct run_queue **link = &scheduler->queues;

	while (*link && !streq((*link)->name, name))
		link = &(*link)->next;
	if (!*link)
		*link = run_queue_new(name, concurrency);
	return *link;
}

static void add_job(struct scheduler *scheduler, const struct job *stored, bool is_detached)
{
	const struct job_kind *kind = job_kind_find(stored->kind, stored->method);
	struct job_by_id *item = hash_table_add(&scheduler->jobs, &stored->id);
	struct run_queue *queue;

	if (job_is_outbound(stored))
		queue = find_queue(scheduler, OUTBOUND_QUEUE, (struct allowance){ 0, 0 });
	else
		queue = find_queue(scheduler, kind->queue ? kind->queue : stored->device,
				   kind->concurrency);
	item->job = xmalloc(sizeof(*item->job));
	*item->job = (struct scheduled_job){
		.entry = { .id = stored->id, .priority = stored->priority },
		.scheduler = scheduler,
		.kind = kind,
		.is_detached = is_detached,
		.slice = kind->is_preemptible ? FIRST_SLICE_SECONDS : INFINITY,
	};
	run_queue_join(queue, &item->job->entry, stored->owner, clock_now());
}

int scheduler_check_room(struct scheduler *scheduler, uint32_t owner, struct error *err)
{
	const struct limit_settings *limits = &scheduler->engine->settings->limits;
	size_t held = 0, total;

	pthread_mutex_lock(&scheduler->mutex);
	for (const struct run_queue *queue = scheduler->queues; queue; queue = queue->next)
		held += run_queue_count_of(queue, owner);
	total = scheduler->jobs.count;
	pthread_mutex_unlock(&scheduler->mutex);
	return allowance_check(allowance_of(limits->jobs_per_user, limits->jobs), held, total,
			       "unfinished jobs", err);
}

void scheduler_add(struct scheduler *scheduler, const struct job *job, bool is_detached)
{
	pthread_mutex_lock(&scheduler->mutex);
	add_job(scheduler, job, is_detached);
	dispatch(scheduler);
	pthread_mutex_unlock(&scheduler->mutex);
}

/* Only a member can see to the fleet's jobs, and only a later release to its own kinds. */
static bool can_run(const struct scheduler *scheduler, const struct job *job)
{
	return (scheduler->engine->fleet || !job->fleet.id) &&
	       job_kind_find(job->kind, job->method);
}

/* 1 if the job is ours now, or 0 if it is for another engine. */
static int adopt(struct scheduler *scheduler, struct txn *txn, uint64_t id)
{
	autojob job = { 0 };
	int status;

	if (find_job(scheduler, id))
		return 1;
	if (jobs_is_claimed(txn->store, id) || !jobs_claim(txn->store, id))
		return 0;
	status = jobs_load(txn, id, &job);
	if (status == 0 && can_run(scheduler, &job)) {
		add_job(scheduler, &job, true);
		return 1;
	}
	jobs_release(txn->store, id);
	return status;
}

static int adopt_all(struct scheduler *scheduler, struct txn *txn)
{
	uint64_t id = scheduler->adopted;
	bool all_are_ours = true;
	int status;

	while ((status = jobs_next_queued(txn, &id)) > 0 &&
	       (status = adopt(scheduler, txn, id)) >= 0) {
		all_are_ours = all_are_ours && status > 0;
		if (all_are_ours)
			scheduler->adopted = id;
	}
	return status;
}

static int adopt_if_queued(struct scheduler *scheduler, struct txn *txn, uint64_t id)
{
	uint64_t next = id - 1;
	int found = jobs_next_queued(txn, &next);

	return found > 0 && next == id ? adopt(scheduler, txn, id) : found;
}

/* None starts until all are queued, or the oldest would go first whatever its priority. */
int scheduler_adopt(struct scheduler *scheduler, uint64_t only, struct error *err)
{
	autotxn txn = { 0 };
	int status = 0;

	if (store_read(scheduler->engine->store, &txn, err) < 0)
		return failure(err);
	pthread_mutex_lock(&scheduler->mutex);
	if (clock_now() >= scheduler->paused_until)
		status = only ? adopt_if_queued(scheduler, &txn, only) : adopt_all(scheduler, &txn);
	dispatch(scheduler);
	pthread_mutex_unlock(&scheduler->mutex);
	return MIN(status, 0);
}

static void cancel(struct scheduled_job *job)
{
	int expected = STOP_NONE;

	atomic_compare_exchange_strong(&job->stop, &expected, STOP_SOON);
}

static int stop_if_cancelled(struct scheduled_job *job, struct txn *txn)
{
	autojob stored = { 0 };
	int status = jobs_load(txn, job->entry.id, &stored);

	if (status == 0 && stored.cancel_requested)
		cancel(job);
	/* A job newer than the transaction is for the next tick. */
	return status == ERR_NOT_FOUND ? 0 : status;
}

int scheduler_stop_cancelled(struct scheduler *scheduler, struct error *err)
{
	autotxn txn = { 0 };
	int status = store_read(scheduler->engine->store, &txn, err);

	pthread_mutex_lock(&scheduler->mutex);
	dispatch(scheduler);
	for (const struct run_queue *queue = scheduler->queues; queue; queue = queue->next)
		for (struct queue_entry *entry = queue->running.first; entry && status == 0;
		     entry = entry->next)
			status = stop_if_cancelled(job_of(entry), &txn);
	pthread_mutex_unlock(&scheduler->mutex);
	return status;
}

void scheduler_forget(struct scheduler *scheduler, uint64_t id)
{
	struct scheduled_job *job;

	pthread_mutex_lock(&scheduler->mutex);
	job = find_job(scheduler, id);
	if (job && !job->entry.is_running)
		drop(job);
	pthread_mutex_unlock(&scheduler->mutex);
}

bool scheduler_wind_down(struct scheduler *scheduler)
{
	bool is_idle;

	pthread_mutex_lock(&scheduler->mutex);
	for (size_t i = 0; i < scheduler->jobs.count; i++) {
		struct scheduled_job *job = job_at(scheduler, i);

		if (!job->is_detached)
			cancel(job);
		else if (job->kind->needs_service)
			job->stop = STOP_NOW;
	}
	is_idle = scheduler->jobs.count == 0;
	pthread_mutex_unlock(&scheduler->mutex);
	return is_idle;
}

void scheduler_stop(struct scheduler *scheduler)
{
	pthread_mutex_lock(&scheduler->mutex);
	scheduler->is_stopping = true;
	for (size_t i = 0; i < scheduler->jobs.count; i++)
		job_at(scheduler, i)->stop = STOP_NOW;
	job_changes_stop(scheduler->engine->job_changes);
	while (scheduler->running > 0)
		pthread_cond_wait(&scheduler->job_stopped, &scheduler->mutex);
	pthread_mutex_unlock(&scheduler->mutex);
}

void scheduler_free(struct scheduler *scheduler)
{
	if (!scheduler)
		return;
	while (scheduler->jobs.count > 0)
		drop(job_at(scheduler, 0));
	hash_table_free(&scheduler->jobs);
	for (struct run_queue *queue = scheduler->queues, *next; queue; queue = next) {
		next = queue->next;
		run_queue_free(queue);
	}
	free(scheduler);
}

bool scheduler_holds(struct scheduler *scheduler, uint64_t id)
{
	bool holds;

	pthread_mutex_lock(&scheduler->mutex);
	holds = find_job(scheduler, id);
	pthread_mutex_unlock(&scheduler->mutex);
	return holds;
}

bool scheduler_keeps_waiting(struct scheduler *scheduler, uint64_t id)
{
	const struct scheduled_job *job;
	bool waits;

	pthread_mutex_lock(&scheduler->mutex);
	job = find_job(scheduler, id);
	waits = job && !job->entry.is_running;
	pthread_mutex_unlock(&scheduler->mutex);
	return waits;
}

void scheduler_each_queue(struct scheduler *scheduler,
			  void (*visit)(const struct run_queue *queue, void *context),
			  void *context)
{
	pthread_mutex_lock(&scheduler->mutex);
	for (const struct run_queue *queue = scheduler->queues; queue; queue = queue->next)
		visit(queue, context);
	pthread_mutex_unlock(&scheduler->mutex);
}

bool scheduler_is_paused(const struct scheduler *scheduler)
{
	return clock_now() < scheduler->paused_until;
}

int scheduler_check_job(struct scheduler *scheduler, uint64_t id, struct error *err)
{
	bool faulted;

	pthread_mutex_lock(&scheduler->mutex);
	faulted = scheduler->faulted_job == id && clock_now() < scheduler->paused_until;
	if (faulted)
		*err = scheduler->fault;
	pthread_mutex_unlock(&scheduler->mutex);
	return faulted ? failure(err) : 0;
}
