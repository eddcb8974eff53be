/* The parts of a job's status that say what it has found. Their configs are borrowed. */
#pragma once

#include "protocol/answer.h"

/* The best single trial so far. Its speedup is a chain of ratios, and never confirmed. */
struct job_leader {
	json_t *config; /* NULL until a trial has succeeded */
	struct timing timing;
	double gain_over_first; /* success, if there is no default to compare with; or 0 */
};

struct comparison_side {
	json_t *config;
	struct outcome outcome;
};

/* What a bench job found. Its configs are NULL until it has. */
struct comparison {
	double speedup;
	struct interval speedup_interval;
	struct comparison_side candidate, base;
};

/* These write NULL for one without a config, and read NULL as such a one. */
json_t *job_leader_to_json(const struct job_leader *leader);
struct job_leader job_leader_from_json(const json_t *json);
json_t *comparison_to_json(const struct comparison *comparison);
int comparison_from_json(const json_t *json, struct comparison *out, struct error *err);
