#include "measure/check/checker.h"

int checker_call(struct checker *c, unsigned poison)
{
	const struct device_handle *handle = &c->ref->buffers->handle;

	c->state->failure_status = TRIAL_LAUNCH;
	if (handle->backend->poison_next_run)
		handle->backend->poison_next_run(handle->context, poison_bytes[poison]);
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

int check_state_note(struct check_state *state, const struct candidate *candidate, unsigned kind,
		     struct error *err)
{
	bool is_new = true;
	uint64_t sum = 0;

	for (size_t i = 0; i < workload_buffers_arg_count(candidate->buffers); i++)
		if (workload_buffers_is_output(candidate->buffers, i) &&
		    buffer_add_to_sum(candidate_argument(candidate, i), &sum, err) < 0)
			return failure(err);
	for (unsigned i = 0; i < POISON_COUNT; i++)
		is_new &= !state->has_sum[i] || state->sums[i] != sum;
	state->varies |= state->has_sum[kind] && state->sums[kind] != sum;
	state->has_sum[kind] = true;
	state->sums[kind] = sum;
	return is_new;
}
