/* A trial as the store keeps it, and its one codec. It needs no task: the config is by name. */
#pragma once

#include "base/digest.h"
#include "protocol/trial.h"

struct stored_trial {
	json_t *config; /* its own reference */
	struct outcome outcome;
	double score, timeout;
	uint32_t terms;
	struct interval speedup_interval; /* of a place whose gain was confirmed, with "speedup" */

	/* A play-off's place has none of the rest. */
	uint64_t job;
	int64_t time;	 /* in Unix time */
	bool is_default; /* noted only of a timeout, since a default that hangs is not served */

	/* Kept only in a fleet, whose other members rank it and count it for its outbound job. */
	double speedup;
	char fleet_job[sizeof(struct digest_hex)]; /* that job's id, or empty */
	bool is_budgeted;

	bool is_summary; /* read from a rank, so it has only a config, a score and a result */
};

#define autostored_trial CLEANUP(stored_trial_free) struct stored_trial

typedef int trial_visitor(const struct stored_trial *trial, void *context);

void stored_trial_init(struct stored_trial *out, const struct workload *workload,
		       const struct trial *trial);
/* Takes a zeroed one too. */
void stored_trial_free(struct stored_trial *trial);

/* NULL if a number in it is not finite. */
json_t *stored_trial_to_json(const struct stored_trial *trial);
/* ERR_INPUT if @json is no trial. */
int stored_trial_from_json(const json_t *json, struct stored_trial *out, struct error *err);
