/* What the steps of a candidate's first check share. */
#pragma once

#include "measure/check/reference_output.h"

/* A call that takes no longer is repeated wherever that tells us more. */
#define CHEAP_SECONDS 0.25

/* What is known of one candidate's outputs. Start from a zeroed one. */
struct check_state {
	enum trial_status failure_status; /* what an ERR_CANDIDATE stands for */
	bool has_sum[POISON_COUNT];
	uint64_t sums[POISON_COUNT]; /* of outputs that were right */
	double seconds;		     /* of the last untimed call */
	bool varies;
};

struct checker {
	struct reference_output *ref;
	struct candidate *candidate;
	struct check_state *state;
	bool defines_reference; /* there was no reference output, so this candidate's becomes it */
	struct error *err;
};

/* Makes an untimed call, and checks what it must not have written to. */
int checker_call(struct checker *c, unsigned poison);
int checker_change_inputs(struct checker *c, enum input_set inputs, enum outlier outlier);
/*
 * Notes the bits that the last call gave, as those of runs of that @kind, which all give the same
 * unless the candidate varies. Returns 1 if they are new, and so still to be judged.
 */
int check_state_note(struct check_state *state, const struct candidate *candidate, unsigned kind,
		     struct error *err);
