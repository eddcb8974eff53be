/* A request for a job, checked. The same code reads it when it arrives and when its turn comes. */
#pragma once

#include "daemon/query/resolved_workload.h"
#include "tuner/strategy.h"

/* In the stored request of a replay, and in none that a client sends. */
#define RECORDING_FIELD "$recording"

/* Who takes the times. All but the first are for external tasks. */
enum method {
	METHOD_MEASURED,
	METHOD_REPORTED,
	METHOD_COMMAND, /* reported by `autotune tune -- COMMAND` */
	METHOD_RECORDED,
};

enum priority {
	PRIORITY_LOW,
	PRIORITY_NORMAL,
	PRIORITY_HIGH,
	PRIORITY_COUNT,
};

extern const char *const priority_names[PRIORITY_COUNT];

struct job_spec {
	json_t *request;
	struct resolved_workload resolved;
	struct workload *workload;
	bool is_bench;
	bool retune;
	enum priority priority;

	enum method method;
	struct config_set listed; /* if it has any, no others are tried */
	struct filter filter;
	const struct strategy *strategy;
	enum cache_mode cache;
	int64_t seed;
	int64_t trials; /* 0 for no limit */
	double budget;	/* seconds; 0 for no limit */
	double timeout;
	double idle_timeout; /* for a client that has no lease running */
	json_t *config;	     /* to bench; NULL for the stored one */

	const char *compiler; /* the caller's command, or NULL for the engine's */
	json_t *environment;  /* the caller's variables; may be NULL */

	bool spreads, waits; /* as in struct demand */
	json_t *route;	     /* its status's "fleet" if it is sent out, or else NULL */
};

/* Start from a zeroed order, and free it even after an error. */
int job_spec_read(struct engine *engine, json_t *request, struct job_spec *out, struct error *err);
/* The same for one that has just arrived, and may yet go to a device of the fleet's. */
int job_spec_receive(struct engine *engine, json_t *request, struct job_spec *out,
		     struct error *err);
void job_spec_free(struct job_spec *spec);
#define autospec CLEANUP(job_spec_free) struct job_spec

const char *method_name(enum method method);
/* Reads the value of @field, a number of seconds or a string with units. NULL changes nothing. */
int read_duration(const char *field, json_t *json, double *out, struct error *err);
bool job_spec_allows(const struct job_spec *spec, const struct config *config);

/* Finds what can be known to be wrong without a compiler. */
int job_spec_check(const struct job_spec *spec, struct error *err);
/* The config to bench: the given values, and for the rest the default's under the filter. */
int job_spec_given_config(const struct job_spec *spec, struct config *out, struct error *err);
/* The request with every choice made, so that it means the same after a restart. */
json_t *job_spec_to_request(const struct job_spec *spec);
/* What the job's status says of the order. */
json_t *job_spec_to_status(const struct job_spec *spec);
