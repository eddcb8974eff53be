#include "daemon/workers/devices.h"

#include <math.h>
#include <pthread.h>
#include <sys/stat.h>

#include "daemon/workers/worker.h"
#include "task/task.h"
#include "task/toolchain/compiler.h"

#define PROBE_SECONDS 30
#define MAX_DEVICES 64

/* What one probe of one back end found. */
struct survey {
	json_t *reply;
	struct device *devices[MAX_DEVICES];
	size_t count;
	char *compiler; /* the CPU's: its file, or NULL */
	_Atomic uint64_t compiler_stamp;
	struct survey *earlier; /* kept, since queries and jobs may still hold its devices */
};

struct devices {
	const struct settings *_Atomic *settings;
	pthread_mutex_t probing;
	atomic_uint version;
	struct survey *_Atomic surveys[BACKEND_COUNT];
};

int devices_new(const struct settings *_Atomic *settings, struct devices **out, struct error *err)
{
	*out = calloc(1, sizeof(**out));
	if (!*out)
		return fail_memory(err);
	(*out)->settings = settings;
	pthread_mutex_init(&(*out)->probing, NULL);
	return 0;
}

static void survey_free(struct survey *survey)
{
	if (!survey)
		return;
	survey_free(survey->earlier);
	for (size_t i = 0; i < survey->count; i++)
		device_free(survey->devices[i]);
	json_decref(survey->reply);
	free(survey->compiler);
	free(survey);
}

DEFINE_CLEANUP(struct survey, survey_free)

void devices_free(struct devices *devices)
{
	for (size_t i = 0; devices && i < BACKEND_COUNT; i++)
		survey_free(devices->surveys[i]);
	free(devices);
}

/* True if the settings name @device, or with NULL, anything of @backend. */
static bool is_listed(const struct settings *settings, const char *backend,
		      const struct device *device)
{
	autofree char *copy = settings->devices ? strdup(settings->devices) : NULL;
	char *rest = copy, *name;

	while ((name = strsep(&rest, ", ")))
		if (device ? device_matches(device, name) : after_prefix(name, backend) != NULL)
			return true;
	return !settings->devices;
}

bool devices_offers(const struct devices *devices, const struct device *device)
{
	return is_listed(*devices->settings, device->backend, device);
}

/* Gives {"devices"} or {"error"}. A driver that crashes or hangs only costs its own back end. */
static int ask_worker(const struct settings *settings, const char *backend, json_t **reply,
		      struct error *err)
{
	autojson *request = json_pack("{s:s, s:s, s:o}", "do", "describe", "backend", backend,
				      "compiler", json_text(settings->compiler));
	const struct cancel_token cancel = { .deadline = INFINITY };
	bool is_cpu = streq(backend, CPU_DEVICE);
	autoworker worker = { 0 };
	struct casualty casualty;
	int status;

	/* The CPU is described even so, because a query with no target means this host. */
	if (!is_cpu && !is_listed(settings, backend, NULL))
		status = fail(err, ERR_NOT_FOUND, "the daemon is set not to use it");
	else
		status = worker_call(&worker, request,
				     &(struct call_limits){ &cancel, PROBE_SECONDS, PROBE_SECONDS },
				     reply, &casualty, err);
	if (status == 0)
		status = fail(err, ERR_FAILED, "looking for devices, the worker %s",
			      casualty.outcome.reason);
	if (status > 0 || is_cpu)
		return MIN(status, 0);
	json_decref(*reply);
	return json_give(reply, error_to_json(err), err);
}

static uint64_t stamp_of(const char *path)
{
	struct stat status;

	if (!path || stat(path, &status) < 0)
		return 0;
	return quick_hash(QUICK_HASH_START ^ status.st_ino, &status.st_ctim,
			  sizeof(status.st_ctim));
}

static bool is_same_survey(const struct survey *a, const struct survey *b)
{
	return json_equal(a->reply, b->reply) &&
	       streq(a->compiler ? a->compiler : "", b->compiler ? b->compiler : "");
}

static int probe(struct devices *devices, size_t backend, struct error *err)
{
	CLEANUP(survey_freep) struct survey *survey = calloc(1, sizeof(*survey));
	const struct settings *settings = *devices->settings;
	struct survey *present = devices->surveys[backend];
	json_t *found;

	if (!survey)
		return fail_memory(err);
	if (streq(backend_names[backend], CPU_DEVICE))
		survey->compiler = compiler_find(settings->compiler);
	survey->compiler_stamp = stamp_of(survey->compiler);
	if (ask_worker(settings, backend_names[backend], &survey->reply, err) < 0)
		return failure(err);
	if (present && is_same_survey(present, survey)) {
		present->compiler_stamp = survey->compiler_stamp;
		return 0;
	}
	found = json_object_get(survey->reply, "devices");
	for (; survey->count < MIN(json_array_size(found), MAX_DEVICES); survey->count++)
		if (device_from_json(json_array_get(found, survey->count),
				     &survey->devices[survey->count], err) < 0)
			return failure(err);
	survey->earlier = present;
	devices->surveys[backend] = STEAL(survey);
	return 0;
}

static int get_survey(struct devices *devices, const char *backend, bool afresh,
		      const struct survey **out, struct error *err)
{
	size_t at = (size_t)name_index(backend_names, BACKEND_COUNT, backend);
	int status = 0;

	if (afresh || !devices->surveys[at]) {
		pthread_mutex_lock(&devices->probing);
		if (afresh || !devices->surveys[at])
			status = probe(devices, at, err);
		devices->version++;
		pthread_mutex_unlock(&devices->probing);
	}
	*out = devices->surveys[at];
	return status;
}

int devices_probe(struct devices *devices, const char *backend, struct error *err)
{
	const struct survey *survey;

	return get_survey(devices, backend, true, &survey, err);
}

bool devices_compiler_has_changed(const struct devices *devices)
{
	const struct survey *cpu = devices->surveys[0];

	return cpu && cpu->compiler_stamp != stamp_of(cpu->compiler);
}

uint64_t devices_version(const struct devices *devices)
{
	return devices->version;
}

int devices_find(struct devices *devices, const char *name, const struct device **out,
		 struct error *err)
{
	const char *backend = device_name_backend(name);
	const struct survey *survey;

	if (!backend)
		return fail_input(err, "'%s' is no device; `autotune devices` lists them", name);
	if (get_survey(devices, backend, false, &survey, err) < 0)
		return failure(err);
	*out = NULL;
	for (size_t i = 0; i < survey->count; i++)
		if (device_matches(survey->devices[i], name) &&
		    (!*out || !devices_offers(devices, *out)))
			*out = survey->devices[i];
	if (*out)
		return 0;
	if (error_from_json(survey->reply, err) == 0)
		error_set(err, ERR_NOT_FOUND, "`autotune devices` lists those there are");
	err->kind = ERR_NOT_FOUND;
	return fail_at(err, "there is no device %s", name);
}

const struct device *devices_find_model(struct devices *devices, const struct target *target)
{
	const struct survey *survey;
	const char *backend = target_backend(target);
	struct error ignored;

	if (streq(backend, EXTERNAL_BACKEND) ||
	    get_survey(devices, backend, false, &survey, &ignored) < 0)
		return NULL;
	for (size_t i = 0; i < survey->count; i++)
		if (streq(survey->devices[i]->target->model, target->model))
			return survey->devices[i];
	return NULL;
}

size_t devices_list_offered(struct devices *devices, const struct device **out, size_t capacity)
{
	size_t count = 0;

	for (size_t i = 0; i < BACKEND_COUNT; i++) {
		const struct survey *survey = devices->surveys[i];

		for (size_t j = 0; survey && j < survey->count && count < capacity; j++)
			if (devices_offers(devices, survey->devices[j]))
				out[count++] = survey->devices[j];
	}
	return count;
}

int devices_to_json(struct devices *devices, json_t **out, struct error *err)
{
	autojson *list = json_array();
	autojson *unavailable = json_object();

	for (size_t i = 0; i < BACKEND_COUNT; i++) {
		const struct survey *survey;

		if (get_survey(devices, backend_names[i], false, &survey, err) < 0)
			return failure(err);
		if (error_from_json(survey->reply, err) < 0 &&
		    json_put(unavailable, backend_names[i], json_text(err->message), err) < 0)
			return failure(err);
		for (size_t j = 0; j < survey->count; j++) {
			autojson *entry = json_copy(survey->devices[j]->json);

			if (json_put(entry, "target", json_string(survey->devices[j]->target->text),
				     err) < 0 ||
			    json_put(entry, "offered",
				     json_boolean(devices_offers(devices, survey->devices[j])),
				     err) < 0 ||
			    json_push(list, json_incref(entry), err) < 0)
				return failure(err);
		}
	}
	return json_give(out, json_pack("{s:O, s:O}", "devices", list, "unavailable", unavailable),
			 err);
}
