/* A local device, as a worker describes it. The daemon knows devices in no other way. */
#pragma once

#include "task/backend_kind.h"

#define CPU_DEVICE "cpu"

struct device {
	json_t *json;	   /* owns the strings */
	const char *id;	   /* stays the same when devices come and go */
	const char *alias; /* short, and by position: "opencl:0" */
	const char *backend;
	const struct backend_kind *kind; /* EXTERNAL_KIND for one that is unknown here */
	const char *name;
	const char *compiler;
	const char *driver;
	const char *flush;    /* how caches are emptied; part of the cold method's name */
	bool uses_host_cores; /* so it cannot be timed beside a compiler or the CPU back end */
	struct target *target;
};

int device_from_json(json_t *json, struct device **out, struct error *err);
void device_free(struct device *device);
DEFINE_CLEANUP(struct device, device_free)

/* True if @name is the device's id or alias, or its back end's name. */
bool device_matches(const struct device *device, const char *name);
/* The name of backend_kind_of_device(), or NULL. */
const char *device_name_backend(const char *name);
