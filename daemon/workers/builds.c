#include "daemon/workers/builds.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include "daemon/workers/device_lock.h"

#define KEPT_BUILDS 256
#define MIN_COMPILE_SECONDS 30
#define WAIT_SLICE_SECONDS 0.025

enum build_state {
	BUILD_UNUSED,
	BUILD_QUEUED,
	BUILD_RUNNING,
	BUILD_DONE,
};

struct slot {
	enum build_state state;
	uint64_t requested; /* when last, in requests */
	json_t *spec;
	struct built built;
};

struct builds {
	const struct worker_config *shop;
	json_t *opening;
	bool are_per_shape;
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	pthread_t *threads;
	size_t thread_count;
	atomic_int stop;
	bool closing;
	bool failed; /* by a fault of the host, which ends the job */
	struct error error;
	uint64_t requests;
	struct slot slots[KEPT_BUILDS];
};

json_t *build_order(const struct workload *workload, const struct config *config)
{
	return json_pack("{s:o, s:o}", "config", config_to_json(workload, config), "shape",
			 shape_to_json(&workload->shape));
}

int build_with(struct worker *worker, const struct worker_config *shop, const json_t *spec,
	       const struct cancel_token *cancel, struct built *out, struct error *err)
{
	double seconds = fmax(shop->timeout, MIN_COMPILE_SECONDS);
	autojson *request = json_pack("{s:s, s:O, s:O, s:s}", "do", "build", "config",
				      json_object_get(spec, "config"), "shape",
				      json_object_get(spec, "shape"), "path", out->path);
	autolock lock = { .fd = -1 };
	autojson *reply = NULL;
	struct casualty casualty;
	int status =
		device_lock_take(&lock, shop->locking, CPU_DEVICE, LOCK_TO_COMPILE, cancel, err);
	double start = clock_now();

	if (status == 0)
		status = worker_call(worker, request,
				     &(struct call_limits){ cancel, seconds, seconds }, &reply,
				     &casualty, err);
	out->seconds = clock_now() - start;
	if (status > 0)
		out->outcome = (struct outcome){ .status = TRIAL_OK };
	else if (status == 0)
		outcome_fail(&out->outcome,
			     casualty.outcome.status == TRIAL_TIMEOUT ? TRIAL_TIMEOUT
								      : TRIAL_COMPILE,
			     "the compiler %s", casualty.outcome.reason);
	else if (status == ERR_CANDIDATE)
		outcome_fail(&out->outcome, TRIAL_COMPILE, "%s", err->message);
	if (status < 0 && status != ERR_CANDIDATE)
		return status;
	return tracker_note_build(shop->tracker, worker, out->path, cancel, err);
}

static struct slot *oldest(struct builds *builds, enum build_state state)
{
	struct slot *found = NULL;

	for (struct slot *slot = builds->slots; slot < builds->slots + KEPT_BUILDS; slot++)
		if (slot->state == state && (!found || slot->requested < found->requested))
			found = slot;
	return found;
}

static struct slot *find(struct builds *builds, const json_t *spec)
{
	for (struct slot *slot = builds->slots; slot < builds->slots + KEPT_BUILDS; slot++)
		if (slot->state != BUILD_UNUSED &&
		    (builds->are_per_shape ? json_equal(slot->spec, spec)
					   : json_equal(json_object_get(slot->spec, "config"),
							json_object_get(spec, "config"))))
			return slot;
	return NULL;
}

static void *builder_thread(void *context)
{
	struct builds *builds = context;
	const struct cancel_token cancel = { INFINITY, &builds->stop, STOP_NOW };
	autoworker worker = { .scratch = builds->shop->scratch, .opening = builds->opening };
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
		status = build_with(&worker, builds->shop, slot->spec, &cancel, &slot->built, &err);
		pthread_mutex_lock(&builds->mutex);
		slot->state = status == 0 ? BUILD_DONE : BUILD_UNUSED;
		if (status < 0 && status != ERR_STOPPED) {
			builds->failed = true;
			builds->error = err;
		}
		pthread_cond_broadcast(&builds->changed);
	}
	pthread_mutex_unlock(&builds->mutex);
	return NULL;
}

int builds_new(const struct worker_config *shop, size_t width, struct builds **out,
	       struct error *err)
{
	struct builds *builds = calloc(1, sizeof(*builds));

	if (!builds)
		return fail_memory(err);
	builds->shop = shop;
	builds->are_per_shape = task_builds_per_shape(shop->workload->task);
	builds->opening = worker_config_opening(shop, "build");
	builds->threads = calloc(width, sizeof(*builds->threads));
	pthread_mutex_init(&builds->mutex, NULL);
	pthread_cond_init(&builds->changed, NULL);
	while (builds->opening && builds->threads && builds->thread_count < width &&
	       pthread_create(&builds->threads[builds->thread_count], NULL, builder_thread,
			      builds) == 0)
		builds->thread_count++;
	if (builds->thread_count == 0) {
		builds_free(builds);
		return fail_memory(err);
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
		json_decref(builds->slots[i].spec);
	json_decref(builds->opening);
	free(builds->threads);
	free(builds);
}

static void remove_file(const struct builds *builds, const struct slot *slot)
{
	autofree char *path = format_string("%s/%s", builds->shop->scratch, slot->built.path);

	if (path && slot->state == BUILD_DONE)
		unlink(path);
}

int builds_request(struct builds *builds, const struct workload *workload,
		   const struct config *config, struct error *err)
{
	autojson *spec = build_order(workload, config);
	struct slot *slot;

	if (!spec)
		return fail_memory(err);
	pthread_mutex_lock(&builds->mutex);
	slot = find(builds, spec);
	if (!slot &&
	    ((slot = oldest(builds, BUILD_UNUSED)) || (slot = oldest(builds, BUILD_DONE)))) {
		remove_file(builds, slot);
		slot->state = BUILD_QUEUED;
		json_decref(slot->spec);
		slot->spec = json_incref(spec);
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

	if (builds->failed) {
		*err = builds->error;
		return failure(err);
	}
	pthread_cond_clockwait(&builds->changed, &builds->mutex, CLOCK_MONOTONIC, &until);
	return cancel_check(cancel, err);
}

int builds_wait(struct builds *builds, const struct workload *workload, const struct config *config,
		const struct cancel_token *cancel, struct built *out, struct error *err)
{
	autojson *spec = build_order(workload, config);
	struct slot *slot = NULL;
	int status = spec ? 0 : fail_memory(err);

	pthread_mutex_lock(&builds->mutex);
	while (status == 0 && (!(slot = find(builds, spec)) || slot->state != BUILD_DONE))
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
