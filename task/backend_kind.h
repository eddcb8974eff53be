/*
 * The kinds of back end, with the facts about each that programs need which load no driver.
 * Every kind is listed, whether or not this build can run it. Ask a row; never compare its name.
 */
#pragma once

#include "task/target/target.h"

/* The kinds that run kernels. The table has one more row, the last, for external tasks. */
#define BACKEND_COUNT 3

#define EXTERNAL_BACKEND "external"

struct backend_kind {
	const char *name;		 /* part of stored keys: never rename */
	const char *language;		 /* of its kernels, as T1 files spell it */
	const char *const *target_kinds; /* that it runs on; like all lists here, ends in NULL */

	bool is_external; /* its trials are measured by others, on any device */
	bool is_host;	  /* a kernel is a C function, built by the host's compiler */

	/* What a task may use. */
	bool has_cxx_names; /* such as ns::add<float, 4> */
	bool has_symbols;   /* variables on the device, to which arguments are copied */
	bool has_tensor_maps;
	bool has_dynamic_shared_memory; /* which holds local buffers, so those are not passed */

	/* How its compiler and driver behave. */
	bool splits_options;	      /* at blanks, so one string may hold several */
	bool chooses_local_size;      /* if a launch states none */
	const char *const *variables; /* patterns of environment variables that steer its kernels */

	const char *probe_source; /* a kernel, probe(), that stores 1 in an int32 */
	const char *why_missing;  /* from a build; NULL if there is no more to say */
};

extern const struct backend_kind backend_kinds[BACKEND_COUNT + 1];

#define HOST_KIND (&backend_kinds[0])
#define EXTERNAL_KIND (&backend_kinds[BACKEND_COUNT])

/* NULL if there is none of that name. */
const struct backend_kind *backend_kind_find(const char *name);
/* The same, with ERR_INPUT and a list of the names. */
int backend_kind_parse(const char *name, const struct backend_kind **out, struct error *err);
/* The kind that a device's name, such as "opencl:0", starts with; NULL if there is none. */
const struct backend_kind *backend_kind_of_device(const char *device_name);
/* The kind that runs on targets of the kind @target_kind, or EXTERNAL_KIND. */
const struct backend_kind *backend_kind_of_target(const char *target_kind);
/* The name of that kind. */
const char *target_backend(const struct target *target);

/* For a name that was stored or received. False for one that is unknown. */
bool backend_is_external(const char *name);

/* Such as ns::add<float, 4>. */
bool is_cxx_name(const char *name);
/* Whether @name can name a function or a variable in a kernel. */
bool backend_takes_name(const struct backend_kind *kind, const char *name);

/* The back ends to seek a task under, one for each @attempt, then NULL. @backend may be NULL. */
const char *backend_to_try(const char *backend, size_t attempt);
