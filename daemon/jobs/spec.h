/* A request for a job, checked. The same code reads it when it arrives and when its turn comes. */
#pragma once

#include "daemon/query/resolved_workload.h"
#include "protocol/job.h"
#include "tuner/strategy.h"

extern const char *const priority_names[PRIORITY_COUNT];

struct job_plan {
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
int job_plan_read(struct engine *engine, json_t *request, struct job_plan *out, struct error *err);
/* The same for one that has just arrived, and may yet go to a device of the fleet's. */
int job_plan_receive(struct engine *engine, json_t *request, struct job_plan *out,
		     struct error *err);
void job_plan_free(struct job_plan *spec);
#define autoplan CLEANUP(job_plan_free) struct job_plan

/* Reads the value of @field, a number of seconds or a string with units. NULL changes nothing. */
int read_duration(const char *field, json_t *json, double *out, struct error *err);
bool job_plan_allows(const struct job_plan *spec, const struct config *config);

/* Finds what can be known to be wrong without a compiler. */
int job_plan_check(const struct job_plan *spec, struct error *err);
/* The config to bench: the given values, and for the rest the default's under the filter. */
int job_plan_given_config(const struct job_plan *spec, struct config *out, struct error *err);
/* The request with every choice made, so that it means the same after a restart. */
json_t *job_plan_to_request(const struct job_plan *spec);
/* What the job's status says of the order. */
json_t *job_plan_to_status(const struct job_plan *spec);
