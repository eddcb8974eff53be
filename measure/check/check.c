#include "measure/check/check.h"

#include "base/file.h"
#include "measure/check/choose_inputs.h"
#include "measure/check/limits.h"
#include "measure/check/outliers.h"
#include "measure/check/self_test.h"

/*
 * The first candidate to come within the type's tolerance shows how sensitive each element is. It
 * is fast where the reference may not be, and the limits are kept only if it meets them too.
 */
static int learn_limits(struct checker *c)
{
	if (reference_compare(c->ref, c->candidate, 0, c->err) < 0)
		return failure(c->err);
	c->state->failure_status = TRIAL_LAUNCH;
	return limits_compute(c->ref, c->candidate, c->err) < 0 ? failure(c->err)
								: checker_call(c, 0);
}

/* Configs may have tolerances of their own. An empty file marks those that have passed. */
static int test_tolerances_once(const struct checker *c)
{
	const struct plan *plan = &c->candidate->plan;
	struct digest digest = digest_of(plan->tolerances, sizeof(plan->tolerances));
	autofree char *mark = format_string("%s.tested-%s", c->ref->buffers->reference_path,
					    digest_hex(&digest).string);

	if (access(mark, F_OK) == 0)
		return 0;
	return self_test_tolerances(c->ref, c->candidate, c->err) < 0
		       ? failure(c->err)
		       : file_write(mark, "", 0, c->err);
}

int check_first_call(struct reference_output *ref, struct candidate *candidate,
		     struct check_state *state, struct error *err)
{
	struct checker c = { ref, candidate, state, !reference_header(ref), err };
	struct workload_buffers *buffers = ref->buffers;

	if ((c.defines_reference && choose_inputs(&c) < 0) || check_outliers(&c) < 0)
		return failure(err);
	if (buffers->for_reference)
		return 0;
	if (checker_call(&c, 0) < 0 ||
	    (ref->limit_count > 0 && !ref->limits.bytes && learn_limits(&c) < 0) ||
	    check_outputs(ref, candidate, 0, state, err) < 0)
		return failure(err);
	return buffers->is_nearby ? 0 : test_tolerances_once(&c);
}

int check_outputs(const struct reference_output *ref, const struct candidate *candidate,
		  unsigned poison, struct check_state *state, struct error *err)
{
	unsigned kind = reference_header(ref)->shows_poison ? poison : 0;
	uint64_t sum = 0;

	for (size_t i = 0; i < workload_buffers_arg_count(ref->buffers); i++)
		if (workload_buffers_is_output(ref->buffers, i) &&
		    buffer_add_to_sum(&ref->buffers->args[i], &sum, err) < 0)
			return failure(err);
	if (state->has_sum[kind] && state->sums[kind] == sum)
		return 0;
	state->varies |= state->has_sum[kind];
	state->has_sum[kind] = true;
	state->sums[kind] = sum;
	return reference_compare(ref, candidate, poison, err);
}
