#include "daemon/jobs/tuning/ask_tell.h"

#include <pthread.h>
#include <sys/queue.h>

#include "base/memory.h"
#include "daemon/engine/job_changes.h"

/* For the end of a budget or of a client's time, which nobody announces. */
#define LOOK_AGAIN_SECONDS 0.1

struct ask_tell_state {
	struct leases leases;
	LIST_ENTRY(ask_tell_state) link;
	unsigned users;	       /* under the mutex of the registry */
	pthread_mutex_t mutex; /* for the leases and what follows */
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

static int await_end(struct ask_tell_state *state, struct job_changes *changes, struct error *err)
{
	for (;;) {
		unsigned seen = job_changes_count(changes);
		int end;

		pthread_mutex_lock(&state->mutex);
		end = leases_check_end(&state->leases, err);
		state->is_closed = end != 0;
		pthread_mutex_unlock(&state->mutex);
		if (end != 0)
			return MIN(end, 0);
		job_changes_await(changes, seen, LOOK_AGAIN_SECONDS);
	}
}

int ask_tell_serve(struct recorder *recorder, struct error *err)
{
	struct ask_tell_registry *registry = recorder->engine->ask_tell;
	struct job_changes *changes = recorder->engine->job_changes;
	struct ask_tell_state state = { .mutex = PTHREAD_MUTEX_INITIALIZER };
	int result = leases_open(&state.leases, recorder, err);

	if (result == 0) {
		pthread_mutex_lock(&registry->mutex);
		LIST_INSERT_HEAD(&registry->states, &state, link);
		pthread_mutex_unlock(&registry->mutex);
		job_changes_announce(changes);
		result = await_end(&state, changes, err);

		pthread_mutex_lock(&registry->mutex);
		LIST_REMOVE(&state, link);
		while (state.users > 0)
			pthread_cond_wait(&registry->released, &registry->mutex);
		pthread_mutex_unlock(&registry->mutex);
	}
	leases_free(&state.leases);
	return result;
}

struct leases *ask_tell_acquire(struct engine *engine, uint64_t job)
{
	struct error ignored;
	struct ask_tell_state *state;

	pthread_mutex_lock(&engine->ask_tell->mutex);
	state = LIST_FIRST(&engine->ask_tell->states);
	while (state && state->leases.recorder->job->id != job)
		state = LIST_NEXT(state, link);
	if (state)
		state->users++;
	pthread_mutex_unlock(&engine->ask_tell->mutex);
	if (!state)
		return NULL;
	pthread_mutex_lock(&state->mutex);
	if (!state->is_closed && !leases_are_over(&state->leases) &&
	    cancel_check(&state->leases.tuning->cancel, &ignored) == 0)
		return &state->leases;
	ask_tell_release(&state->leases);
	return NULL;
}

void ask_tell_release(struct leases *leases)
{
	struct ask_tell_state *state = CONTAINER_OF(leases, struct ask_tell_state, leases);
	struct ask_tell_registry *registry = leases->recorder->engine->ask_tell;

	pthread_mutex_unlock(&state->mutex);
	pthread_mutex_lock(&registry->mutex);
	state->users--;
	pthread_cond_broadcast(&registry->released);
	pthread_mutex_unlock(&registry->mutex);
}
