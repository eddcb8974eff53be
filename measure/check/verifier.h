/* Shows a candidate's outputs, or garbage in their place, to the task's own verify. */
#pragma once

#include "measure/candidate/candidate.h"
#include "measure/candidate/hook.h"

struct verifier {
	const struct candidate *candidate;
	struct hook_arguments arguments; /* verify sees the outputs in these copies */
	double timeout;
	struct hook_result result; /* of the call that decided */
};

/*
 * Takes the arguments as the candidate's last call left them. verify has taken @usual_seconds on
 * right outputs, or 0 if that is not known. Close it either way.
 */
int verifier_open(struct verifier *verifier, const struct candidate *candidate,
		  double usual_seconds, struct error *err);
void verifier_close(struct verifier *verifier);
#define autoverifier CLEANUP(verifier_close) struct verifier

/* The copy of an output, which may be changed. NULL for any other argument. */
void *verifier_output(const struct verifier *verifier, size_t index);
/* Makes the copies of the outputs those of the candidate again. */
int verifier_restore(struct verifier *verifier, struct error *err);
/* 1 if verify accepts the copies, and 0 if it rejects them or dies. They are then undefined. */
int verifier_accepts(struct verifier *verifier, struct error *err);
