#include "daemon/jobs/ask_tell.h"

#include <pthread.h>

#include "daemon/jobs/scheduler.h"

/* For the end of a budget or of a client's time, which nobody announces. */
#define LOOK_AGAIN_SECONDS 0.1

struct desk {
	struct leases leases;
	struct desk *next;
	unsigned visitors;     /* under the mutex of all desks */
	pthread_mutex_t mutex; /* for the leases and what follows */
	bool is_closed;
};

struct desks {
	pthread_mutex_t mutex;
	pthread_cond_t left;
	struct desk *first;
};

struct desks *desks_new(void)
{
	struct desks *desks = malloc(sizeof(*desks));

	if (desks)
		*desks = (struct desks){ .mutex = PTHREAD_MUTEX_INITIALIZER,
					 .left = PTHREAD_COND_INITIALIZER };
	return desks;
}

void desks_free(struct desks *desks)
{
	free(desks);
}

static void add_desk(struct desks *desks, struct desk *desk)
{
	pthread_mutex_lock(&desks->mutex);
	desk->next = desks->first;
	desks->first = desk;
	pthread_mutex_unlock(&desks->mutex);
}

static void remove_desk(struct desks *desks, struct desk *desk)
{
	struct desk **link = &desks->first;

	pthread_mutex_lock(&desks->mutex);
	while (*link != desk)
		link = &(*link)->next;
	*link = desk->next;
	while (desk->visitors > 0)
		pthread_cond_wait(&desks->left, &desks->mutex);
	pthread_mutex_unlock(&desks->mutex);
}

static int await_verdict(struct desk *desk, struct scheduler *scheduler, struct error *err)
{
	for (;;) {
		unsigned seen = scheduler_changes(scheduler);
		int verdict;

		pthread_mutex_lock(&desk->mutex);
		verdict = leases_verdict(&desk->leases, err);
		desk->is_closed = verdict != 0;
		pthread_mutex_unlock(&desk->mutex);
		if (verdict != 0)
			return MIN(verdict, 0);
		scheduler_await_change(scheduler, seen, LOOK_AGAIN_SECONDS);
	}
}

int desk_serve(struct recorder *recorder, const struct tuning *tuning, const json_t *status,
	       struct error *err)
{
	struct engine *engine = recorder->engine;
	struct desk desk = { .mutex = PTHREAD_MUTEX_INITIALIZER };
	int result = leases_open(&desk.leases, recorder, tuning, status, err);

	if (result == 0) {
		add_desk(engine->desks, &desk);
		scheduler_announce(engine->scheduler);
		result = await_verdict(&desk, engine->scheduler, err);
		remove_desk(engine->desks, &desk);
	}
	leases_free(&desk.leases);
	return result;
}

struct leases *desk_enter(struct engine *engine, uint64_t job)
{
	struct error ignored;
	struct desk *desk;

	pthread_mutex_lock(&engine->desks->mutex);
	for (desk = engine->desks->first; desk && desk->leases.recorder->job != job;)
		desk = desk->next;
	if (desk)
		desk->visitors++;
	pthread_mutex_unlock(&engine->desks->mutex);
	if (!desk)
		return NULL;
	pthread_mutex_lock(&desk->mutex);
	if (!desk->is_closed && !leases_are_over(&desk->leases) &&
	    cancel_check(&desk->leases.tuning->cancel, &ignored) == 0)
		return &desk->leases;
	desk_leave(&desk->leases);
	return NULL;
}

void desk_leave(struct leases *leases)
{
	struct desk *desk = CONTAINER_OF(leases, struct desk, leases);
	struct desks *desks = leases->recorder->engine->desks;

	pthread_mutex_unlock(&desk->mutex);
	pthread_mutex_lock(&desks->mutex);
	desk->visitors--;
	pthread_cond_broadcast(&desks->left);
	pthread_mutex_unlock(&desks->mutex);
}
