#include "daemon/jobs/scheduler.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "daemon/engine/heap.h"
#include "daemon/fleet/fleet.h"
#include "daemon/jobs/job.h"
#include "daemon/jobs/run_queue.h"
#include "task/target/target.h"

/* A job whose end could not be written, as on a full disk, must not be adopted again at once. */
#define PAUSE_AFTER_FAULT_SECONDS 10
/* It doubles for a job each time, so that even one whose trials take longer gets on. */
#define FIRST_SLICE_SECONDS 600
#define REPLAY_LANE "replay"
#define BUCKETS 4096

struct ticket {
	struct place place;
	struct scheduler *scheduler;
	struct ticket *next_in_bucket;
	bool detached;
	double slice; /* how long it runs before it may have to give way */
	atomic_bool is_giving_way;
	bool has_ended; /* before it could give way */
	atomic_int stop;
};

struct scheduler {
	struct engine *engine;
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	struct run_queue *lanes;
	struct ticket *buckets[BUCKETS]; /* by id */
	size_t count, running;
	uint64_t settled; /* every job up to this one has ended or is ours */
	atomic_uint changes;
	bool stopping;
	_Atomic double paused_until;
	uint64_t faulted_job;
	struct error fault;
};

static void dispatch(struct scheduler *scheduler);

int scheduler_new(struct engine *engine, struct scheduler **out, struct error *err)
{
	*out = malloc(sizeof(**out));
	if (!*out)
		return fail_memory(err);
	**out = (struct scheduler){ .engine = engine,
				    .mutex = PTHREAD_MUTEX_INITIALIZER,
				    .changed = PTHREAD_COND_INITIALIZER };
	return 0;
}

static void announce_locked(struct scheduler *scheduler)
{
	scheduler->changes++;
	pthread_cond_broadcast(&scheduler->changed);
}

static struct ticket *ticket_of(struct place *place)
{
	return CONTAINER_OF(place, struct ticket, place);
}

/* Where the job's ticket is, or would be. This and all that take a ticket need the mutex. */
static struct ticket **link_to(struct scheduler *scheduler, uint64_t id)
{
	struct ticket **link = &scheduler->buckets[id % BUCKETS];

	while (*link && (*link)->place.id != id)
		link = &(*link)->next_in_bucket;
	return link;
}

static void each_ticket(struct scheduler *scheduler, void (*visit)(struct ticket *ticket))
{
	for (size_t i = 0; i < BUCKETS; i++)
		for (struct ticket *ticket = scheduler->buckets[i], *next; ticket; ticket = next) {
			next = ticket->next_in_bucket;
			visit(ticket);
		}
}

static void retire(struct ticket *ticket)
{
	struct scheduler *scheduler = ticket->scheduler;

	*link_to(scheduler, ticket->place.id) = ticket->next_in_bucket;
	scheduler->count--;
	run_queue_leave(&ticket->place, clock_now());
	jobs_release(scheduler->engine->store, ticket->place.id);
	free(ticket);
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
	scheduler->settled = 0;
}

/* A job that was cancelled while it gave way must not wait for another turn just to end. */
static int end_if_cancelled(struct txn *txn, void *context)
{
	struct ticket *ticket = context;
	autojson *changes = json_object();
	autojson *job = NULL;

	if (jobs_get(txn, ticket->place.id, &job) < 0)
		return failure(txn->err);
	ticket->has_ended = job_has_ended(job) || json_get_bool(job, "cancel_requested");
	return ticket->has_ended && !job_has_ended(job)
		       ? job_end(txn, ticket->place.id, "cancelled", changes)
		       : 0;
}

static void send_back(struct ticket *ticket)
{
	run_queue_send_back(&ticket->place, clock_now());
	ticket->is_giving_way = false;
	ticket->slice *= 2;
	ticket->stop = STOP_NONE;
}

static void *job_thread(void *context)
{
	struct ticket *ticket = context;
	struct scheduler *scheduler = ticket->scheduler;
	struct error err;
	int status = job_run(scheduler->engine, ticket->place.id, &ticket->stop, &err);

	heap_shrink();
	if (status == 0 && ticket->is_giving_way)
		status = store_write(scheduler->engine->store, end_if_cancelled, ticket, &err);
	pthread_mutex_lock(&scheduler->mutex);
	if (status < 0)
		put_on_hold(scheduler, ticket->place.id, &err);
	if (status == 0 && ticket->is_giving_way && !ticket->has_ended)
		send_back(ticket);
	else
		retire(ticket);
	scheduler->running--;
	dispatch(scheduler);
	announce_locked(scheduler);
	eventfd_write(scheduler->engine->wake_fd, 1);
	pthread_mutex_unlock(&scheduler->mutex);
	return NULL;
}

static void give_way_if_due(struct ticket *ticket, double now)
{
	int expected = STOP_NONE;

	if (now - ticket->place.started < ticket->slice ||
	    !run_queue_is_owed(&ticket->place, now) ||
	    !atomic_compare_exchange_strong(&ticket->stop, &expected, STOP_NOW))
		return;
	ticket->is_giving_way = true;
	log_info("job %" PRIu64 " gives way, and will go on later", ticket->place.id);
}

/* With the mutex held. If no thread can be had, the next tick tries again. */
static void dispatch(struct scheduler *scheduler)
{
	double now = clock_now();

	for (struct run_queue *lane = scheduler->lanes; lane && !scheduler->stopping;
	     lane = lane->next) {
		struct place *place;
		pthread_t thread;

		while ((place = run_queue_next(lane, now)) &&
		       pthread_create(&thread, NULL, job_thread, ticket_of(place)) == 0) {
			pthread_detach(thread);
			run_queue_start(place, now);
			scheduler->running++;
		}
		for (place = lane->running.first; place; place = place->next)
			give_way_if_due(ticket_of(place), now);
	}
}

static struct allowance width_of(const char *lane)
{
	if (streq(lane, EXTERNAL_BACKEND))
		return (struct allowance){ 128, 512 };
	if (streq(lane, FLEET_LANE))
		return (struct allowance){ 0, 0 };
	return streq(lane, REPLAY_LANE) ? (struct allowance){ 4, 8 } : (struct allowance){ 1, 1 };
}

/* NULL if memory ran out. */
static struct run_queue *find_lane(struct scheduler *scheduler, const char *name)
{
	struct run_queue **link = &scheduler->lanes;

	while (*link && !streq((*link)->name, name))
		link = &(*link)->next;
	if (!*link)
		*link = run_queue_new(name, width_of(name));
	return *link;
}

static enum priority priority_of(const json_t *status)
{
	int found = name_index(priority_names, PRIORITY_COUNT, json_get_string(status, "priority"));

	return found < 0 ? PRIORITY_NORMAL : (enum priority)found;
}

/* A pull and an external job hold no device. */
static bool can_give_way(const json_t *status)
{
	return !streq(json_get_string(status, "kind"), "pull") &&
	       !streq(json_get_string(status, "device"), EXTERNAL_BACKEND);
}

static int add_ticket(struct scheduler *scheduler, const json_t *status, bool detached,
		      struct error *err)
{
	const char *device = json_get_string(status, "device");
	bool is_replay = streq(json_get_string(status, "method"), method_name(METHOD_RECORDED));
	struct run_queue *lane = find_lane(scheduler, is_replay		    ? REPLAY_LANE
						      : job_is_sent(status) ? FLEET_LANE
									    : device);
	autofree struct ticket *ticket = malloc(sizeof(*ticket));
	uint64_t id = (uint64_t)json_get_integer(status, "id");

	if (!lane || !ticket)
		return fail_memory(err);
	*ticket = (struct ticket){ .place = { .id = id, .priority = priority_of(status) },
				   .scheduler = scheduler,
				   .detached = detached,
				   .slice = can_give_way(status) ? FIRST_SLICE_SECONDS : INFINITY };
	if (!run_queue_join(lane, &ticket->place, (uint32_t)json_get_integer(status, "owner"),
			    clock_now()))
		return fail_memory(err);
	*link_to(scheduler, id) = STEAL(ticket);
	scheduler->count++;
	return 0;
}

int scheduler_check_room(struct scheduler *scheduler, uint32_t owner, struct error *err)
{
	const struct limit_settings *limits = &scheduler->engine->settings->limits;
	size_t held = 0, total;

	pthread_mutex_lock(&scheduler->mutex);
	for (const struct run_queue *lane = scheduler->lanes; lane; lane = lane->next)
		held += run_queue_count_of(lane, owner);
	total = scheduler->count;
	pthread_mutex_unlock(&scheduler->mutex);
	return allowance_check(allowance_of(limits->jobs_per_user, limits->jobs), held, total,
			       "unfinished jobs", err);
}

int scheduler_add(struct scheduler *scheduler, uint64_t id, bool detached, struct error *err)
{
	struct store *store = scheduler->engine->store;
	autojson *job = NULL;
	autotxn txn = { 0 };
	int status = store_read(store, &txn, err) < 0 ? failure(err) : jobs_get(&txn, id, &job);

	txn_end(&txn);
	pthread_mutex_lock(&scheduler->mutex);
	if (status == 0)
		status = add_ticket(scheduler, job, detached, err);
	if (status < 0)
		jobs_release(store, id);
	dispatch(scheduler);
	pthread_mutex_unlock(&scheduler->mutex);
	return status;
}

/* 1 if the job is ours now, or 0 if another engine has it. */
static int adopt(struct scheduler *scheduler, struct txn *txn, uint64_t id)
{
	autojson *job = NULL;
	int status;

	if (*link_to(scheduler, id))
		return 1;
	if (jobs_is_claimed(txn->store, id) || !jobs_claim(txn->store, id))
		return 0;
	status = jobs_get(txn, id, &job);
	/* Only a member can see to the fleet's jobs. */
	if (status == 0 && (scheduler->engine->fleet || !(job_is_sent(job) || job_is_guest(job))) &&
	    (status = add_ticket(scheduler, job, true, txn->err)) == 0)
		return 1;
	jobs_release(txn->store, id);
	return status;
}

static int adopt_all(struct scheduler *scheduler, struct txn *txn)
{
	uint64_t id = scheduler->settled;
	bool all_are_ours = true;
	int status;

	while ((status = jobs_next_queued(txn, &id)) > 0 &&
	       (status = adopt(scheduler, txn, id)) >= 0) {
		all_are_ours = all_are_ours && status > 0;
		if (all_are_ours)
			scheduler->settled = id;
	}
	return status;
}

static int adopt_if_queued(struct scheduler *scheduler, struct txn *txn, uint64_t id)
{
	uint64_t next = id - 1;
	int found = jobs_next_queued(txn, &next);

	return found > 0 && next == id ? adopt(scheduler, txn, id) : found;
}

/* None starts until all have their places, or the oldest would go first whatever its priority. */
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

static void cancel(struct ticket *ticket)
{
	int expected = STOP_NONE;

	atomic_compare_exchange_strong(&ticket->stop, &expected, STOP_SOON);
}

static int heed_cancel(struct ticket *ticket, struct txn *txn)
{
	autojson *job = NULL;
	int status = jobs_get(txn, ticket->place.id, &job);

	if (status == 0 && json_get_bool(job, "cancel_requested"))
		cancel(ticket);
	/* A job newer than the transaction is for the next tick. */
	return status == ERR_NOT_FOUND ? 0 : status;
}

int scheduler_heed_cancels(struct scheduler *scheduler, struct error *err)
{
	autotxn txn = { 0 };
	int status = store_read(scheduler->engine->store, &txn, err);

	pthread_mutex_lock(&scheduler->mutex);
	dispatch(scheduler);
	for (const struct run_queue *lane = scheduler->lanes; lane; lane = lane->next)
		for (struct place *place = lane->running.first; place && status == 0;
		     place = place->next)
			status = heed_cancel(ticket_of(place), &txn);
	pthread_mutex_unlock(&scheduler->mutex);
	return status;
}

void scheduler_forget(struct scheduler *scheduler, uint64_t id)
{
	struct ticket *ticket;

	pthread_mutex_lock(&scheduler->mutex);
	ticket = *link_to(scheduler, id);
	if (ticket && !ticket->place.is_running)
		retire(ticket);
	pthread_mutex_unlock(&scheduler->mutex);
}

static void stop_now(struct ticket *ticket)
{
	ticket->stop = STOP_NOW;
}

static void wind_down(struct ticket *ticket)
{
	const char *lane = ticket->place.lane->name;

	if (!ticket->detached)
		cancel(ticket);
	else if (streq(lane, EXTERNAL_BACKEND) || streq(lane, REPLAY_LANE))
		stop_now(ticket);
}

bool scheduler_wind_down(struct scheduler *scheduler)
{
	bool idle;

	pthread_mutex_lock(&scheduler->mutex);
	each_ticket(scheduler, wind_down);
	idle = scheduler->count == 0;
	pthread_mutex_unlock(&scheduler->mutex);
	return idle;
}

void scheduler_stop(struct scheduler *scheduler)
{
	pthread_mutex_lock(&scheduler->mutex);
	scheduler->stopping = true;
	each_ticket(scheduler, stop_now);
	announce_locked(scheduler);
	while (scheduler->running > 0)
		pthread_cond_wait(&scheduler->changed, &scheduler->mutex);
	pthread_mutex_unlock(&scheduler->mutex);
}

void scheduler_free(struct scheduler *scheduler)
{
	if (!scheduler)
		return;
	each_ticket(scheduler, retire);
	for (struct run_queue *lane = scheduler->lanes, *next; lane; lane = next) {
		next = lane->next;
		run_queue_free(lane);
	}
	free(scheduler);
}

bool scheduler_holds(struct scheduler *scheduler, uint64_t id)
{
	bool holds;

	pthread_mutex_lock(&scheduler->mutex);
	holds = *link_to(scheduler, id);
	pthread_mutex_unlock(&scheduler->mutex);
	return holds;
}

bool scheduler_keeps_waiting(struct scheduler *scheduler, uint64_t id)
{
	const struct ticket *ticket;
	bool waits;

	pthread_mutex_lock(&scheduler->mutex);
	ticket = *link_to(scheduler, id);
	waits = ticket && !ticket->place.is_running;
	pthread_mutex_unlock(&scheduler->mutex);
	return waits;
}

void scheduler_each_lane(struct scheduler *scheduler,
			 void (*visit)(const struct run_queue *lane, void *context), void *context)
{
	pthread_mutex_lock(&scheduler->mutex);
	for (const struct run_queue *lane = scheduler->lanes; lane; lane = lane->next)
		visit(lane, context);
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

unsigned scheduler_changes(struct scheduler *scheduler)
{
	return scheduler->changes;
}

bool scheduler_await_change(struct scheduler *scheduler, unsigned seen, double seconds)
{
	struct timespec until = clock_timespec(clock_now() + seconds);
	bool stopping;

	pthread_mutex_lock(&scheduler->mutex);
	if (scheduler->changes == seen && !scheduler->stopping)
		pthread_cond_clockwait(&scheduler->changed, &scheduler->mutex, CLOCK_MONOTONIC,
				       &until);
	stopping = scheduler->stopping;
	pthread_mutex_unlock(&scheduler->mutex);
	return !stopping;
}

void scheduler_announce(struct scheduler *scheduler)
{
	pthread_mutex_lock(&scheduler->mutex);
	announce_locked(scheduler);
	pthread_mutex_unlock(&scheduler->mutex);
}
