/* How far each output element moves when the inputs are perturbed a little. */
#pragma once

#include "measure/candidate/candidate.h"

/* Changes of one element, as magnitudes. */
struct response {
	double scattered; /* the largest, with each input element moved its own way */
	double coherent;  /* with all of them moved towards zero */
	double rounding;  /* what does not cancel between a move and its opposite */
};

struct sensitivity {
	double step;		     /* of the moves, relative to the input elements */
	double largest_input;	     /* in magnitude, of those that were moved */
	unsigned scattered;	     /* runs */
	bool is_partial;	     /* not all inputs could be moved, as integers cannot */
	void *inputs[TASK_MAX_ARGS]; /* copies of those that are floats */
	struct response *responses[TASK_MAX_ARGS];
};

#define MOST_SCATTERED_RUNS 8

/*
 * Runs @candidate, whose last call left its outputs in the buffers, on perturbed inputs. Each
 * output that @is_wanted gets responses. The inputs are put back, and the outputs left undefined.
 */
int sensitivity_measure(struct sensitivity *out, struct candidate *candidate, const bool *is_wanted,
			struct error *err);
/* Safe on a zeroed one. */
void sensitivity_free(struct sensitivity *sensitivity);
