/* A step of a race that a client measures, and the client's report on it. */
#pragma once

#include "protocol/trial.h"

#define MAX_LEASE_RUNS 192

enum lease_step {
	STEP_PREPARE, /* build one config, untimed */
	STEP_TIME,
	STEP_CHECK, /* see that one config is right at another shape */
};

/* Its JSON is borrowed. */
struct race_lease {
	const char *id;
	enum lease_step step;
	json_t *configs;
	uint8_t order[MAX_LEASE_RUNS]; /* positions in @configs */
	size_t run_count;
	json_t *keep;	/* to prepare: the other configs that may be timed again */
	json_t *shape;	/* to check at, or in the job of a range, to take any step at */
	double seconds; /* after which a report is of no use; may be infinite */
};

struct race_report {
	double results[MAX_LEASE_RUNS]; /* times or figures, in the lease's order */
	size_t count;
	struct outcome failure; /* of the run after those; TRIAL_OK if there is none */
	json_t *note;		/* borrowed; may be NULL */
};

json_t *race_lease_to_json(const struct race_lease *lease);
int race_lease_from_json(json_t *json, struct race_lease *out, struct error *err);

json_t *race_report_to_json(const struct race_report *report);
int race_report_from_json(json_t *json, enum goal goal, struct race_report *out, struct error *err);
/* ERR_INPUT unless it has a result for each timed run before a failure, and no others. */
int race_report_check(const struct race_report *report, const struct race_lease *lease,
		      struct error *err);

/* What any client's report must meet. An error names @field. */
int reported_time_check(const char *field, double seconds, struct error *err);
int reported_note_check(const json_t *note, struct error *err);
