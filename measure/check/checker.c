#include "measure/check/checker.h"

int checker_call(struct checker *c, unsigned poison)
{
	c->state->failure_status = TRIAL_LAUNCH;
	if (candidate_call(c->candidate, poison, &c->state->seconds, c->err) < 0)
		return failure(c->err);
	c->state->failure_status = TRIAL_WRONG;
	if (workload_buffers_return_to_scratch(c->ref->buffers, c->err) < 0)
		return failure(c->err);
	return candidate_check_bounds(c->candidate, c->err);
}

int checker_change_inputs(struct checker *c, enum input_set inputs, enum outlier outlier)
{
	const struct workload_buffers *buffers = c->ref->buffers;

	c->state->failure_status = TRIAL_LAUNCH;
	return inputs == buffers->inputs && outlier == buffers->outlier
		       ? 0
		       : candidate_change_inputs(c->candidate, inputs, outlier, c->err);
}
