/* Judges the entrants of one race. docs/checking.md gives the rules. */
#pragma once

#include "measure/check/reference_output.h"

/* What is known of one entrant's outputs. Start from a zeroed one. */
struct verdict {
	enum trial_status blame; /* what an ERR_CANDIDATE stands for */
	bool has_sum[POISON_COUNT];
	uint64_t sums[POISON_COUNT]; /* of outputs that were right */
	double seconds;		     /* of the last untimed call */
	bool varies;
};

/*
 * Makes a loaded entrant's first call, and judges it. If there is no truth yet, the entrant gives
 * it, and must be the first of its race. ERR_INPUT means that this task's check could not fail.
 */
int check_first_call(struct truth *truth, struct entrant *entrant, struct verdict *verdict,
		     struct error *err);
/* Judges the outputs of the entrant's last call, and compares their bits with earlier ones. */
int check_outputs(const struct truth *truth, const struct entrant *entrant, unsigned poison,
		  struct verdict *verdict, struct error *err);
