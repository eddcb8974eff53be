#include "daemon/jobs/tuning/ask_tell.h"

#include <pthread.h>
#include <sys/queue.h>

#include "base/memory.h"
#include "daemon/engine/job_changes.h"
#include "daemon/jobs/tuning/range_job.h"

/* For the end of a budget or of a client's time, which nobody announces. */
#define LOOK_AGAIN_SECONDS 0.1

struct ask_tell_state {
	struct job_leases leases;
	struct recorder *recorder;
	LIST_ENTRY(ask_tell_state) link;
	unsigned users;	       /* under the mutex of the registry */
	pthread_mutex_t mutex; /* for single leases and what follows */
	bool is_closed;
};

struct ask_tell_registry {
	pthread_mutex_t mutex;
	pthread_cond_t released;
	LIST_HEAD(, ask_tell_state) states;
};

struct ask_tell_registry *ask_tell_registry_new(void)
{
	struct ask_tell_registry *registry = xmalloc(sizeof(*registry));

	*registry = (struct ask_tell_registry){ .mutex = PTHREAD_MUTEX_INITIALIZER,
						.released = PTHREAD_COND_INITIALIZER };
	return registry;
}

void ask_tell_registry_free(struct ask_tell_registry *registry)
{
	free(registry);
}

static void register_job(struct ask_tell_state *state)
{
	struct engine *engine = state->recorder->engine;

	pthread_mutex_lock(&engine->ask_tell->mutex);
	LIST_INSERT_HEAD(&engine->ask_tell->states, state, link);
	pthread_mutex_unlock(&engine->ask_tell->mutex);
	job_changes_announce(engine->job_changes);
}

/* Returns once no request uses it. */
static void unregister_job(struct ask_tell_state *state)
{
	struct ask_tell_registry *registry = state->recorder->engine->ask_tell;

	pthread_mutex_lock(&registry->mutex);
	LIST_REMOVE(state, link);
	while (state->users > 0)
		pthread_cond_wait(&registry->released, &registry->mutex);
	pthread_mutex_unlock(&registry->mutex);
}

static int await_end(struct ask_tell_state *state, struct error *err)
{
	struct job_changes *changes = state->recorder->engine->job_changes;

	for (;;) {
		unsigned seen = job_changes_count(changes);
		int end;

		pthread_mutex_lock(&state->mutex);
		end = leases_check_end(state->leases.single, err);
		state->is_closed = end != 0;
		pthread_mutex_unlock(&state->mutex);
		if (end != 0)
			return MIN(end, 0);
		job_changes_await(changes, seen, LOOK_AGAIN_SECONDS);
	}
}

/* The requests step the search, and the job's thread only waits. */
static int serve_single(struct recorder *recorder, struct error *err)
{
	CLEANUP(leases_free) struct leases leases = { 0 };
	struct ask_tell_state state = { .leases.single = &leases,
					.recorder = recorder,
					.mutex = PTHREAD_MUTEX_INITIALIZER };
	int status;

	if (leases_open(&leases, recorder, err) < 0)
		return failure(err);
	register_job(&state);
	status = await_end(&state, err);
	unregister_job(&state);
	return status;
}

/* The job's thread runs the tuner, as it does for a kernel. */
static int serve_raced(struct recorder *recorder, struct error *err)
{
	CLEANUP(race_leases_free) struct race_leases leases;
	CLEANUP(client_measurer_free) struct client_measurer measurer;
	struct ask_tell_state state = { .leases.raced = &leases, .recorder = recorder };
	struct tuning tuning = recorder->tuning;
	int status;

	race_leases_init(&leases, recorder);
	client_measurer_init(&measurer, &tuning, &leases.client);
	tuning.measurer = &measurer.measurer;
	register_job(&state);
	status = job_plan_has_range(recorder->plan) ? range_job_run(recorder, &leases.client, err)
						    : tune(&tuning, err);
	race_leases_close(&leases);
	unregister_job(&state);
	return status;
}

int ask_tell_serve(struct recorder *recorder, struct error *err)
{
	return recorder->plan->spec.race ? serve_raced(recorder, err) : serve_single(recorder, err);
}

struct job_leases *ask_tell_acquire(struct engine *engine, uint64_t job)
{
	struct error ignored;
	struct ask_tell_state *state;

	pthread_mutex_lock(&engine->ask_tell->mutex);
	state = LIST_FIRST(&engine->ask_tell->states);
	while (state && state->recorder->job->id != job)
		state = LIST_NEXT(state, link);
	if (state)
		state->users++;
	pthread_mutex_unlock(&engine->ask_tell->mutex);
	if (!state)
		return NULL;
	if (state->leases.raced)
		return &state->leases;
	pthread_mutex_lock(&state->mutex);
	if (!state->is_closed && !leases_are_over(state->leases.single) &&
	    cancel_check(&state->recorder->tuning.cancel, &ignored) == 0)
		return &state->leases;
	ask_tell_release(&state->leases);
	return NULL;
}

void ask_tell_release(struct job_leases *leases)
{
	struct ask_tell_state *state = CONTAINER_OF(leases, struct ask_tell_state, leases);
	struct ask_tell_registry *registry = state->recorder->engine->ask_tell;

	if (leases->single)
		pthread_mutex_unlock(&state->mutex);
	pthread_mutex_lock(&registry->mutex);
	state->users--;
	pthread_cond_broadcast(&registry->released);
	pthread_mutex_unlock(&registry->mutex);
}
