#include "daemon/engine/job_changes.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/memory.h"

struct job_changes {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	atomic_uint count;
	atomic_bool is_stopping;
};

struct job_changes *job_changes_new(void)
{
	struct job_changes *changes = xmalloc(sizeof(*changes));

	*changes = (struct job_changes){ .mutex = PTHREAD_MUTEX_INITIALIZER,
					 .changed = PTHREAD_COND_INITIALIZER };
	return changes;
}

void job_changes_free(struct job_changes *changes)
{
	free(changes);
}

unsigned job_changes_count(const struct job_changes *changes)
{
	return changes->count;
}

bool job_changes_await(struct job_changes *changes, unsigned seen, double seconds)
{
	struct timespec until = clock_timespec(clock_now() + seconds);

	pthread_mutex_lock(&changes->mutex);
	if (changes->count == seen && !changes->is_stopping)
		pthread_cond_clockwait(&changes->changed, &changes->mutex, CLOCK_MONOTONIC, &until);
	pthread_mutex_unlock(&changes->mutex);
	return !changes->is_stopping;
}

void job_changes_announce(struct job_changes *changes)
{
	pthread_mutex_lock(&changes->mutex);
	changes->count++;
	pthread_cond_broadcast(&changes->changed);
	pthread_mutex_unlock(&changes->mutex);
}

void job_changes_stop(struct job_changes *changes)
{
	changes->is_stopping = true;
	job_changes_announce(changes);
}
