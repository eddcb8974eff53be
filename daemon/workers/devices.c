#include "daemon/workers/devices.h"

#include <math.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "daemon/workers/worker.h"
#include "task/backend_kind.h"
#include "task/toolchain/compiler.h"

#define PROBE_SECONDS 30
#define MAX_DEVICES 64

/* What one probe of one back end found. */
struct inventory {
	json_t *described;  /* the list that the worker gave */
	struct error error; /* why it gave none; its kind is 0 if it did */
	struct device *devices[MAX_DEVICES];
	size_t count;
	char *compiler; /* the CPU's: its file, or NULL */
	_Atomic uint64_t compiler_stamp;
	struct inventory *earlier; /* kept, since queries and jobs may still hold its devices */
};

struct devices {
	const struct settings *_Atomic *settings;
	pthread_mutex_t probing;
	atomic_uint version;
	struct inventory *_Atomic inventories[BACKEND_COUNT];
};

struct devices *devices_new(const struct settings *_Atomic *settings)
{
	struct devices *devices = xcalloc(1, sizeof(*devices));

	devices->settings = settings;
	pthread_mutex_init(&devices->probing, NULL);
	return devices;
}

static void inventory_free(struct inventory *inventory)
{
	if (!inventory)
		return;
	inventory_free(inventory->earlier);
	for (size_t i = 0; i < inventory->count; i++)
		device_free(inventory->devices[i]);
	json_decref(inventory->described);
	free(inventory->compiler);
	free(inventory);
}

DEFINE_CLEANUP(struct inventory, inventory_free)

void devices_free(struct devices *devices)
{
	for (size_t i = 0; devices && i < BACKEND_COUNT; i++)
		inventory_free(devices->inventories[i]);
	free(devices);
}

/* True if the settings name @device, or with NULL, any of @kind. */
static bool is_listed(const struct settings *settings, const struct backend_kind *kind,
		      const struct device *device)
{
	autofree char *copy = settings->devices ? xstrdup(settings->devices) : NULL;
	char *rest = copy, *name;

	while ((name = strsep(&rest, ", ")))
		if (device ? device_matches(device, name) : after_prefix(name, kind->name) != NULL)
			return true;
	return !settings->devices;
}

bool devices_offers(const struct devices *devices, const struct device *device)
{
	return is_listed(*devices->settings, device->kind, device);
}

/* A driver that crashes or hangs costs only its back end, so only the CPU's error is returned. */
static int ask_worker(const struct settings *settings, const struct backend_kind *kind,
		      struct inventory *out, struct error *err)
{
	const struct worker_request request = { WORKER_DO_DESCRIBE,
						.describe = { kind->name, settings->compiler } };
	const struct cancel_token cancel = { .deadline = INFINITY };
	const struct call_limits limits = { &cancel, PROBE_SECONDS, PROBE_SECONDS };
	CLEANUP(worker_reply_free) struct worker_reply reply = { 0 };
	autoworker worker = { 0 };
	struct worker_death death;
	int status;

	/* The CPU is described even so, because a query with no target means this host. */
	if (!kind->is_host && !is_listed(settings, kind, NULL))
		status = fail(err, ERR_NOT_FOUND, "the daemon is set not to use it");
	else
		status = worker_ask(&worker, &request, &limits, &reply, &death, err);
	if (status == 0)
		status = fail(err, ERR_FAILED, "looking for devices, the worker %s",
			      death.outcome.reason);
	if (status < 0)
		out->error = *err;
	out->described = reply.devices ? STEAL(reply.devices) : json_array();
	return status < 0 && kind->is_host ? status : 0;
}

static uint64_t stamp_of(const char *path)
{
	struct stat status;

	if (!path || stat(path, &status) < 0)
		return 0;
	return quick_hash(QUICK_HASH_START ^ status.st_ino, &status.st_ctim,
			  sizeof(status.st_ctim));
}

static bool is_same_inventory(const struct inventory *a, const struct inventory *b)
{
	return json_equal(a->described, b->described) &&
	       streq(a->error.message, b->error.message) &&
	       streq(a->compiler ? a->compiler : "", b->compiler ? b->compiler : "");
}

static int probe(struct devices *devices, const struct backend_kind *kind, struct error *err)
{
	CLEANUP(inventory_freep) struct inventory *inventory = xcalloc(1, sizeof(*inventory));
	const struct settings *settings = *devices->settings;
	struct inventory *present = devices->inventories[kind - backend_kinds];
	const json_t *found;

	if (kind->is_host)
		inventory->compiler = compiler_find(settings->compiler);
	inventory->compiler_stamp = stamp_of(inventory->compiler);
	if (ask_worker(settings, kind, inventory, err) < 0)
		return failure(err);
	if (present && is_same_inventory(present, inventory)) {
		present->compiler_stamp = inventory->compiler_stamp;
		return 0;
	}
	found = inventory->described;
	for (; inventory->count < MIN(json_array_size(found), MAX_DEVICES); inventory->count++)
		if (device_from_json(json_array_get(found, inventory->count),
				     &inventory->devices[inventory->count], err) < 0)
			return failure(err);
	inventory->earlier = present;
	devices->inventories[kind - backend_kinds] = STEAL(inventory);
	return 0;
}

/* Probes if there is none yet, or if it must be @afresh. NULL after an error. */
static const struct inventory *get_inventory(struct devices *devices,
					     const struct backend_kind *kind, bool afresh,
					     struct error *err)
{
	size_t at = (size_t)(kind - backend_kinds);
	int status = 0;

	if (afresh || !devices->inventories[at]) {
		pthread_mutex_lock(&devices->probing);
		if (afresh || !devices->inventories[at])
			status = probe(devices, kind, err);
		devices->version++;
		pthread_mutex_unlock(&devices->probing);
	}
	return status < 0 ? NULL : devices->inventories[at];
}

int devices_probe(struct devices *devices, const char *backend, struct error *err)
{
	return get_inventory(devices, backend_kind_find(backend), true, err) ? 0 : failure(err);
}

bool devices_compiler_has_changed(const struct devices *devices)
{
	const struct inventory *cpu = devices->inventories[HOST_KIND - backend_kinds];

	return cpu && cpu->compiler_stamp != stamp_of(cpu->compiler);
}

uint64_t devices_version(const struct devices *devices)
{
	return devices->version;
}

int devices_find(struct devices *devices, const char *name, const struct device **out,
		 struct error *err)
{
	const struct backend_kind *kind = backend_kind_of_device(name);
	const struct inventory *inventory;

	if (!kind)
		return fail_input(err, "'%s' is no device; `autotune devices` lists them", name);
	if (!(inventory = get_inventory(devices, kind, false, err)))
		return failure(err);
	*out = NULL;
	for (size_t i = 0; i < inventory->count; i++)
		if (device_matches(inventory->devices[i], name) &&
		    (!*out || !devices_offers(devices, *out)))
			*out = inventory->devices[i];
	if (*out)
		return 0;
	error_set(err, ERR_NOT_FOUND, "%s",
		  inventory->error.kind < 0 ? inventory->error.message
					    : "`autotune devices` lists those there are");
	return fail_at(err, "there is no device %s", name);
}

const struct device *devices_find_model(struct devices *devices, const struct target *target)
{
	const struct backend_kind *kind = backend_kind_of_target(target->kind);
	struct error ignored;
	const struct inventory *inventory =
		kind->is_external ? NULL : get_inventory(devices, kind, false, &ignored);

	for (size_t i = 0; inventory && i < inventory->count; i++)
		if (streq(inventory->devices[i]->target->model, target->model))
			return inventory->devices[i];
	return NULL;
}

size_t devices_list_offered(struct devices *devices, const struct device **out, size_t capacity)
{
	size_t count = 0;

	for (size_t i = 0; i < BACKEND_COUNT; i++) {
		const struct inventory *inventory = devices->inventories[i];

		for (size_t j = 0; inventory && j < inventory->count && count < capacity; j++)
			if (devices_offers(devices, inventory->devices[j]))
				out[count++] = inventory->devices[j];
	}
	return count;
}

static json_t *listing_of(const struct devices *devices, const struct device *device)
{
	json_t *entry = json_copy(device->json);

	json_object_set_new(entry, "target", json_string(device->target->text));
	json_object_set_new(entry, "offered", json_boolean(devices_offers(devices, device)));
	return entry;
}

int devices_to_json(struct devices *devices, json_t **out, struct error *err)
{
	autojson *list = json_array();
	autojson *unavailable = json_object();

	for (size_t i = 0; i < BACKEND_COUNT; i++) {
		const struct inventory *inventory =
			get_inventory(devices, &backend_kinds[i], false, err);

		if (!inventory)
			return failure(err);
		if (inventory->error.kind < 0)
			json_object_set_new(unavailable, backend_kinds[i].name,
					    json_text(inventory->error.message));
		for (size_t j = 0; j < inventory->count; j++)
			json_array_append_new(list, listing_of(devices, inventory->devices[j]));
	}
	*out = json_pack("{s:O, s:O}", "devices", list, "unavailable", unavailable);
	return 0;
}
