/* A job's status, as the store keeps it and as GET /v1/jobs/ID shows it. */
#pragma once

#include "protocol/job_results.h"
#include "protocol/job_spec.h"

#define MAX_LEASES 256
#define SPACE_UNCOUNTED (-1)

enum job_state {
	JOB_QUEUED,
	JOB_RUNNING,
	JOB_DONE,
	JOB_FAILED,
	JOB_CANCELLED,
	JOB_STATE_COUNT,
};

/* How its trials are timed. All but the first are for external tasks, and go into the setup. */
enum method {
	METHOD_MEASURED,
	METHOD_REPORTED,
	METHOD_COMMAND, /* reported by `autotune tune -- COMMAND` */
	METHOD_RECORDED,
	METHOD_COUNT,
};

struct job_limits {
	int64_t trials; /* 0 for no limit */
	double budget;	/* in seconds; 0 for no limit */
	double trial_timeout;
};

/* A config that a client has been given to measure. */
struct lease {
	char id[48]; /* the job's number, a dash, and the lease's number */
	json_t *config;
	int64_t attempt; /* 0 until it is first granted */
	double seconds;
	double expires; /* Unix time */
};

/* An outbound job is sent to another host, where it runs as an inbound job. */
struct job_fleet {
	const char *id; /* "errand": the same on every host. NULL for a job of this host alone */

	/* Of an outbound job. */
	const char *queue;	     /* NULL until a device that fits is known */
	const char *target, *device; /* one of them says what fits */
	const char *home;	     /* this host's device for it, or NULL */
	bool wait;

	/* Of an inbound job. */
	const char *from, *member; /* its sender's name and id */
	int64_t inherited;	   /* trials that other hosts made for it */
};

/*
 * What is absent is NULL. Only @best and @leases own what they point to. The rest lies in @json or
 * @held, or the caller keeps it alive. The members of type json_t only pass through to the user.
 */
struct job {
	uint64_t id;
	const char *kind;
	enum job_state state; /* job_set_state() changes it */
	bool cancel_requested;
	uint32_t owner;
	int64_t created; /* Unix time */
	const char *device;
	enum priority priority;

	/* Its workload, if it has a task. */
	const char *task, *backend;
	json_t *shape;
	json_t *operations; /* of one call: a number */
	enum method method;
	enum goal goal;
	const char *strategy;
	int64_t seed;
	enum cache_mode cache;
	struct filter filter;
	struct job_limits limits;
	bool is_search;	     /* it tries configs */
	int64_t space_size;  /* of a search; may be SPACE_UNCOUNTED */
	bool has_task_owner; /* it names another user's kernel, and that user gets its logs */
	uint32_t task_owner;

	/* Its progress. */
	double elapsed;
	int64_t tried, failed, reused;
	json_t *setup;
	json_t *default_config; /* of a task with many parameters, to show configs as changes to it
				 */
	struct job_leader leader;
	struct job_download {
		const char *file;
		int64_t bytes, total;
	} download;

	/* If a client measures its trials. */
	bool has_leases;
	struct lease *leases; /* those that await an outcome; job_set_leases() changes them */
	size_t lease_count;
	int64_t leases_issued;
	json_t *note; /* the client's latest */

	/* Its results. */
	struct answer best; /* the store's, or one with no config; job_set_best() changes it */
	struct comparison result;
	json_t *packages; /* what a pull did with each */
	struct {
		json_t *config;
		const char *reason;
	} withdrawn; /* an answer that its findings took away */
	struct {
		const char *code, *message;
	} error;
	const char *warning;
	const char *unconfined; /* what the kernel could not enforce */
	json_t *trials;		/* only in a reply */

	struct job_fleet fleet;
	const char *host;   /* where an outbound job last ran */
	json_t *lost_hosts; /* that died with it */

	json_t *json; /* that it was read from */
	json_t *held;
};

/* A job that has just been submitted, and has no id or kind yet. */
struct job job_new(uint32_t owner);
/* Leaves it zeroed. */
void job_free(struct job *job);
#define autojob CLEANUP(job_free) struct job

/* These give what lasts as long as @job. The first takes over @json. Both pass NULL through. */
json_t *job_hold(struct job *job, json_t *json);
const char *job_hold_string(struct job *job, const char *string);

/* On success it frees what @job had, which must be a job or zeroed. It keeps a hold on @json. */
int job_from_json(json_t *json, struct job *job, struct error *err);
/* Fields that it was read with and that this release does not know are kept. */
json_t *job_to_json(const struct job *job);
json_t *lease_to_json(const struct lease *lease);

const char *job_state_name(enum job_state state);
int job_state_parse(const char *name, enum job_state *out, struct error *err);
/*
 * ERR_FAILED if the job has finished. Any other may go to any state: a running one is queued again
 * when it is preempted, and a queued one is done if another host ran it. Its leases end with it.
 */
int job_set_state(struct job *job, enum job_state state, struct error *err);
void job_set_leases(struct job *job, const struct lease *leases, size_t count);
/* Keeps a copy of @best, which may have no config. */
int job_set_best(struct job *job, const struct answer *best, struct error *err);
void job_set_error(struct job *job, const struct error *cause);
/* Returns the error that the job has ended with, or 0. */
int job_get_error(const struct job *job, struct error *err);

const char *method_name(enum method method);
/* METHOD_COUNT if there is none of that name. */
enum method method_named(const char *name);

static inline bool job_state_is_final(enum job_state state)
{
	return state != JOB_QUEUED && state != JOB_RUNNING;
}

static inline bool job_is_finished(const struct job *job)
{
	return job_state_is_final(job->state);
}

static inline bool job_has_leader(const struct job *job)
{
	return job->leader.config;
}

static inline bool job_has_best(const struct job *job)
{
	return job->best.config;
}

/* Of its best, or until it has one, of its leader. Zeroed if it has neither. */
struct timing job_timing(const struct job *job);

static inline bool job_is_inbound(const struct job *job)
{
	return job->fleet.from;
}

static inline bool job_is_outbound(const struct job *job)
{
	return job->fleet.id && !job->fleet.from;
}
