#include "daemon/workers/builds.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include "base/memory.h"
#include "task/source/fixed_sizes.h"

#define KEPT_BUILDS 256
#define WAIT_SLICE_SECONDS 0.025

enum build_state {
	BUILD_UNUSED,
	BUILD_QUEUED,
	BUILD_RUNNING,
	BUILD_DONE,
};

struct slot {
	enum build_state state;
	uint64_t requested; /* the number of the last request for it */
	struct build_spec spec;
	struct build_result built;
};

struct builds {
	const struct worker_config *config;
	bool are_per_shape;
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	pthread_t *threads;
	size_t thread_count;
	atomic_int stop;
	bool closing;
	struct error error; /* a fault of the host, which ends the job; its kind is 0 until then */
	uint64_t requests;
	struct slot slots[KEPT_BUILDS];
};

static struct slot *oldest(struct builds *builds, enum build_state state)
{
	struct slot *found = NULL;

	for (struct slot *slot = builds->slots; slot < builds->slots + KEPT_BUILDS; slot++)
		if (slot->state == state && (!found || slot->requested < found->requested))
			found = slot;
	return found;
}

static struct slot *find(struct builds *builds, const struct build_spec *spec)
{
	for (struct slot *slot = builds->slots; slot < builds->slots + KEPT_BUILDS; slot++)
		if (slot->state != BUILD_UNUSED && json_equal(slot->spec.config, spec->config) &&
		    (!builds->are_per_shape || json_equal(slot->spec.shape, spec->shape)))
			return slot;
	return NULL;
}

static void *builder_thread(void *context)
{
	struct builds *builds = context;
	const struct cancel_token cancel = { INFINITY, &builds->stop, STOP_NOW };
	autoworker worker = { .config = builds->config, .role = WORKER_BUILD };
	struct error err;

	pthread_mutex_lock(&builds->mutex);
	while (!builds->closing) {
		struct slot *slot = oldest(builds, BUILD_QUEUED);
		int status;

		if (!slot) {
			pthread_cond_wait(&builds->changed, &builds->mutex);
			continue;
		}
		slot->state = BUILD_RUNNING;
		pthread_mutex_unlock(&builds->mutex);
		status = worker_build(&worker, &slot->spec, &cancel, &slot->built, &err);
		pthread_mutex_lock(&builds->mutex);
		slot->state = status == 0 ? BUILD_DONE : BUILD_UNUSED;
		if (status < 0 && status != ERR_STOPPED)
			builds->error = err;
		pthread_cond_broadcast(&builds->changed);
	}
	pthread_mutex_unlock(&builds->mutex);
	return NULL;
}

int builds_new(const struct worker_config *config, size_t width, struct builds **out,
	       struct error *err)
{
	struct builds *builds = xcalloc(1, sizeof(*builds));

	builds->config = config;
	builds->are_per_shape =
		task_builds_per_shape(config->workload->task) &&
		!(config->range && range_shares_builds(config->range, &config->workload->shape));
	builds->threads = xcalloc(width, sizeof(*builds->threads));
	pthread_mutex_init(&builds->mutex, NULL);
	pthread_cond_init(&builds->changed, NULL);
	while (builds->thread_count < width &&
	       pthread_create(&builds->threads[builds->thread_count], NULL, builder_thread,
			      builds) == 0)
		builds->thread_count++;
	if (builds->thread_count == 0) {
		builds_free(builds);
		return fail(err, ERR_FAILED, "cannot start a thread to compile on");
	}
	*out = builds;
	return 0;
}

void builds_free(struct builds *builds)
{
	if (!builds)
		return;
	pthread_mutex_lock(&builds->mutex);
	builds->closing = true;
	builds->stop = STOP_NOW;
	pthread_cond_broadcast(&builds->changed);
	pthread_mutex_unlock(&builds->mutex);
	for (size_t i = 0; i < builds->thread_count; i++)
		pthread_join(builds->threads[i], NULL);
	for (size_t i = 0; i < KEPT_BUILDS; i++)
		build_spec_free(&builds->slots[i].spec);
	free(builds->threads);
	free(builds);
}

static void remove_file(const struct builds *builds, const struct slot *slot)
{
	autofree char *path = format_string("%s/%s", builds->config->scratch, slot->built.path);
	autofree char *verify = format_string("%s.verify", path);

	if (slot->state != BUILD_DONE)
		return;
	unlink(path);
	unlink(verify);
}

int builds_request(struct builds *builds, const struct workload *workload,
		   const struct config *config, struct error *err)
{
	CLEANUP(build_spec_free) struct build_spec spec = build_spec_of(workload, config);
	struct slot *slot;

	pthread_mutex_lock(&builds->mutex);
	slot = find(builds, &spec);
	if (!slot &&
	    ((slot = oldest(builds, BUILD_UNUSED)) || (slot = oldest(builds, BUILD_DONE)))) {
		remove_file(builds, slot);
		slot->state = BUILD_QUEUED;
		build_spec_free(&slot->spec);
		slot->spec = (struct build_spec){ STEAL(spec.shape), STEAL(spec.config) };
		snprintf(slot->built.path, sizeof(slot->built.path), "./build-%ju",
			 (uintmax_t)builds->requests);
		pthread_cond_broadcast(&builds->changed);
	}
	if (slot)
		slot->requested = ++builds->requests;
	pthread_mutex_unlock(&builds->mutex);
	return slot ? 0 : fail(err, ERR_FAILED, "too many builds at once");
}

/* With the mutex held. */
static int wait_a_little(struct builds *builds, const struct cancel_token *cancel,
			 struct error *err)
{
	struct timespec until = clock_timespec(clock_now() + WAIT_SLICE_SECONDS);

	if (builds->error.kind < 0) {
		*err = builds->error;
		return failure(err);
	}
	pthread_cond_clockwait(&builds->changed, &builds->mutex, CLOCK_MONOTONIC, &until);
	return cancel_check(cancel, err);
}

int builds_wait(struct builds *builds, const struct workload *workload, const struct config *config,
		const struct cancel_token *cancel, struct build_result *out, struct error *err)
{
	CLEANUP(build_spec_free) struct build_spec spec = build_spec_of(workload, config);
	struct slot *slot = NULL;
	int status = 0;

	pthread_mutex_lock(&builds->mutex);
	while (status == 0 && (!(slot = find(builds, &spec)) || slot->state != BUILD_DONE))
		status = wait_a_little(builds, cancel, err);
	if (status == 0)
		*out = slot->built;
	pthread_mutex_unlock(&builds->mutex);
	return status;
}

int builds_drain(struct builds *builds, const struct cancel_token *cancel, struct error *err)
{
	int status = 0;

	pthread_mutex_lock(&builds->mutex);
	while (status == 0 && (oldest(builds, BUILD_QUEUED) || oldest(builds, BUILD_RUNNING)))
		status = wait_a_little(builds, cancel, err);
	pthread_mutex_unlock(&builds->mutex);
	return status;
}

void builds_abandon(struct builds *builds)
{
	struct slot *slot;

	pthread_mutex_lock(&builds->mutex);
	while ((slot = oldest(builds, BUILD_QUEUED)))
		slot->state = BUILD_UNUSED;
	builds->stop = STOP_NOW;
	while (oldest(builds, BUILD_RUNNING))
		pthread_cond_wait(&builds->changed, &builds->mutex);
	builds->stop = STOP_NONE;
	pthread_mutex_unlock(&builds->mutex);
}
