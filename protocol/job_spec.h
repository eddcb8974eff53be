/* A request for a job on a workload: the body of POST /v1/jobs, and what the queue keeps of it. */
#pragma once

#include "protocol/trial.h"
#include "protocol/workload_words.h"
#include "task/workload/filter.h"

/* In the stored request of a replay, and in none that a client may send. */
#define RECORDING_FIELD "$recording"

enum priority {
	PRIORITY_LOW,
	PRIORITY_NORMAL,
	PRIORITY_HIGH,
	PRIORITY_COUNT,
};

/* Its pointers are borrowed. What the request leaves open is NULL or 0, unless a comment says. */
struct job_spec {
	const char *kind;
	struct workload_words words;
	const char *method; /* which ones are allowed depends on the task */
	const char *strategy;
	enum cache_mode cache; /* CACHE_ANY if it is left open */
	struct filter filter;
	bool has_seed;
	int64_t seed;
	bool retune;
	bool race; /* the client of an external task times configs in turns, as the engine says */

	int64_t trials;
	int64_t variants;	      /* that may cover a range */
	double budget, trial_timeout; /* in seconds */
	double idle_timeout;	      /* how long a client that holds no lease may be silent */

	enum priority priority;
	bool detach;  /* the job outlives its client */
	bool spread;  /* any device of the fleet with the same setup will do */
	bool is_part; /* of a job on a range: it only searches one size, and decides nothing */
	bool wait;    /* for a host of the fleet, if none has the device yet */

	json_t *config;	      /* to compare with the default */
	json_t *configs;      /* the only ones to try */
	json_t *recording;    /* the outcomes to replay */
	const char *compiler; /* the caller's command */
	json_t *environment;  /* the caller's variables */
};

/* A spec that leaves everything open. */
#define JOB_SPEC_INIT ((struct job_spec){ .cache = CACHE_ANY, .priority = PRIORITY_NORMAL })

/* Checks all that can be checked without the task. @out borrows from @json. */
int job_spec_from_json(json_t *json, struct job_spec *out, struct error *err);
json_t *job_spec_to_json(const struct job_spec *spec);

/* For a spec in which that count was given. */
int job_spec_check_variants(const struct job_spec *spec, struct error *err);
int job_spec_check_trials(const struct job_spec *spec, struct error *err);

const char *priority_name(enum priority priority);
int priority_parse(const char *name, enum priority *out, struct error *err);
/* Reads the value of @field, a number of seconds or a string with units. NULL changes nothing. */
int duration_from_json(const char *field, const json_t *json, double *out, struct error *err);
