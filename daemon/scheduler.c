#include "daemon/scheduler.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "core/clock.h"
#include "core/log.h"
#include "core/target.h"
#include "daemon/job.h"

/* A job whose end could not be written, as on a full disk, must not be adopted again at once. */
#define PAUSE_AFTER_FAULT_SECONDS 10

struct ticket {
	struct scheduler *scheduler;
	struct ticket *next;
	uint64_t id;
	bool running, detached;
	atomic_int stop;
	char device[];
};

struct scheduler {
	struct engine *engine;
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	struct ticket *tickets; /* oldest first */
	size_t running;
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

static void retire(struct ticket *ticket)
{
	struct scheduler *scheduler = ticket->scheduler;
	struct ticket **link = &scheduler->tickets;

	while (*link != ticket)
		link = &(*link)->next;
	*link = ticket->next;
	jobs_release(scheduler->engine->store, ticket->id);
	free(ticket);
}

static void *job_thread(void *context)
{
	struct ticket *ticket = context;
	struct scheduler *scheduler = ticket->scheduler;
	struct error err;
	int status = job_run(scheduler->engine, ticket->id, &ticket->stop, &err);

	pthread_mutex_lock(&scheduler->mutex);
	if (status < 0) {
		error_prefix(&err, "job %" PRIu64 " is on hold", ticket->id);
		log_error("%s", err.message);
		scheduler->fault = err;
		scheduler->faulted_job = ticket->id;
		scheduler->paused_until = clock_now() + PAUSE_AFTER_FAULT_SECONDS;
	}
	retire(ticket);
	scheduler->running--;
	dispatch(scheduler);
	announce_locked(scheduler);
	eventfd_write(scheduler->engine->wake_fd, 1);
	pthread_mutex_unlock(&scheduler->mutex);
	return NULL;
}

static bool is_external(const struct ticket *ticket)
{
	return streq(ticket->device, EXTERNAL_BACKEND);
}

static bool device_is_busy(const struct scheduler *scheduler, const struct ticket *waiting)
{
	if (is_external(waiting))
		return false;
	for (const struct ticket *ticket = scheduler->tickets; ticket != waiting;
	     ticket = ticket->next)
		if (streq(ticket->device, waiting->device))
			return true;
	return false;
}

/* With the mutex held. If no thread can be had, the next tick tries again. */
static void dispatch(struct scheduler *scheduler)
{
	for (struct ticket *ticket = scheduler->tickets; ticket && !scheduler->stopping;
	     ticket = ticket->next) {
		pthread_t thread;

		if (ticket->running || device_is_busy(scheduler, ticket) ||
		    pthread_create(&thread, NULL, job_thread, ticket) != 0)
			continue;
		pthread_detach(thread);
		ticket->running = true;
		scheduler->running++;
	}
}

int scheduler_add(struct scheduler *scheduler, uint64_t id, const char *device, bool detached,
		  struct error *err)
{
	struct ticket *ticket = calloc(1, sizeof(*ticket) + strlen(device) + 1);
	struct ticket **link = &scheduler->tickets;

	if (!ticket) {
		jobs_release(scheduler->engine->store, id);
		return fail_memory(err);
	}
	ticket->scheduler = scheduler;
	ticket->id = id;
	ticket->detached = detached;
	memcpy(ticket->device, device, strlen(device) + 1);
	pthread_mutex_lock(&scheduler->mutex);
	while (*link)
		link = &(*link)->next;
	*link = ticket;
	dispatch(scheduler);
	pthread_mutex_unlock(&scheduler->mutex);
	return 0;
}

int scheduler_adopt(struct scheduler *scheduler, uint64_t only, struct error *err)
{
	struct store *store = scheduler->engine->store;
	autotxn txn = { 0 };
	uint64_t id = 0;
	int more;

	if (clock_now() < scheduler->paused_until)
		return 0;
	if (store_read(store, &txn, err) < 0)
		return failure(err);
	while ((more = jobs_next_queued(&txn, &id)) > 0) {
		autojson *status = NULL;

		if ((only && id != only) || jobs_is_claimed(store, id))
			continue;
		if (jobs_get(&txn, id, &status) < 0 ||
		    (jobs_claim(store, id) &&
		     scheduler_add(scheduler, id, json_get_string(status, "device"), true, err) <
			     0))
			return failure(err);
	}
	return more;
}

static void cancel(struct ticket *ticket)
{
	int expected = STOP_NONE;

	atomic_compare_exchange_strong(&ticket->stop, &expected, STOP_SOON);
}

int scheduler_heed_cancels(struct scheduler *scheduler, struct error *err)
{
	autotxn txn = { 0 };
	int status = store_read(scheduler->engine->store, &txn, err);

	pthread_mutex_lock(&scheduler->mutex);
	dispatch(scheduler);
	for (struct ticket *ticket = scheduler->tickets; ticket && status == 0;
	     ticket = ticket->next) {
		autojson *job = NULL;

		if (ticket->running && (status = jobs_get(&txn, ticket->id, &job)) == 0 &&
		    json_get_bool(job, "cancel_requested"))
			cancel(ticket);
	}
	pthread_mutex_unlock(&scheduler->mutex);
	/* A job newer than the transaction is for the next tick. */
	return status == ERR_NOT_FOUND ? 0 : status;
}

bool scheduler_wind_down(struct scheduler *scheduler)
{
	bool idle;

	pthread_mutex_lock(&scheduler->mutex);
	for (struct ticket *ticket = scheduler->tickets; ticket; ticket = ticket->next) {
		if (!ticket->detached)
			cancel(ticket);
		else if (is_external(ticket))
			ticket->stop = STOP_NOW;
	}
	idle = !scheduler->tickets;
	pthread_mutex_unlock(&scheduler->mutex);
	return idle;
}

void scheduler_stop(struct scheduler *scheduler)
{
	pthread_mutex_lock(&scheduler->mutex);
	scheduler->stopping = true;
	for (struct ticket *ticket = scheduler->tickets; ticket; ticket = ticket->next)
		ticket->stop = STOP_NOW;
	announce_locked(scheduler);
	while (scheduler->running > 0)
		pthread_cond_wait(&scheduler->changed, &scheduler->mutex);
	pthread_mutex_unlock(&scheduler->mutex);
}

void scheduler_free(struct scheduler *scheduler)
{
	while (scheduler && scheduler->tickets)
		retire(scheduler->tickets);
	free(scheduler);
}

bool scheduler_holds(struct scheduler *scheduler, uint64_t id)
{
	bool holds = false;

	pthread_mutex_lock(&scheduler->mutex);
	for (const struct ticket *ticket = scheduler->tickets; ticket; ticket = ticket->next)
		holds |= ticket->id == id;
	pthread_mutex_unlock(&scheduler->mutex);
	return holds;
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
