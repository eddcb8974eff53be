#include "measure/check/check.h"

#include <math.h>

#include "base/file.h"
#include "measure/check/dissent.h"
#include "measure/check/limits.h"
#include "measure/check/outliers.h"
#include "measure/check/self_test.h"
#include "measure/check/verification.h"

/* Of an output, what may be NaN or infinite before other inputs are tried, and in the end. */
#define FEW_NONFINITE 0.125
#define MOST_NONFINITE 0.5
/* So few floats may all be near zero by chance, which would make their limits too tight. */
#define FEW_ELEMENTS 8

static int capture_reference(struct checker *c, enum input_set inputs)
{
	const struct workload_buffers *buffers = c->ref->buffers;

	if (checker_change_inputs(c, inputs, OUTLIER_NONE) < 0 ||
	    reference_reset(c->ref, c->err) < 0)
		return failure(c->err);
	/* A second call with the other poison finds outputs that are also read. */
	for (unsigned poison = 0; poison < POISON_COUNT; poison++) {
		if (checker_call(c, poison) < 0 ||
		    reference_capture(c->ref, c->candidate, c->err) < 0)
			return failure(c->err);
		if (!reference_header(c->ref)->shows_poison &&
		    (c->state->seconds > CHEAP_SECONDS ||
		     (buffers->is_nearby && buffers->for_reference)))
			break;
	}
	return reference_validate(c->ref, c->candidate, c->err);
}

/* How far from zero the outputs with few floats are. Infinite if there are no such outputs. */
static double distance_from_zero(const struct reference_output *ref)
{
	double sum = INFINITY;

	for (size_t i = 0; i < workload_buffers_arg_count(ref->buffers); i++)
		if (reference_takes_limits(ref, i) && ref->buffers->args[i].count < FEW_ELEMENTS &&
		    reference_header(ref)->typical[i] > 0)
			sum = (isinf(sum) ? 0 : sum) + log(reference_header(ref)->typical[i]);
	return sum;
}

static bool is_worth_trying(const struct checker *c, enum input_set inputs, bool has_some)
{
	if (inputs == INPUTS_USUAL)
		return true;
	return workload_buffers_has_inputs(c->ref->buffers, inputs) &&
	       (inputs == INPUTS_POSITIVE ? !has_some : c->state->seconds <= CHEAP_SECONDS);
}

/*
 * Chooses the inputs on which the right outputs show the most, and takes the candidate's outputs
 * for them as the reference output. At a nearby shape, any inputs are better than none.
 */
static int choose_inputs(struct checker *c)
{
	enum input_set best = INPUTS_USUAL;
	double furthest = -INFINITY;
	int status;

	for (enum input_set inputs = best; inputs < INPUTS_COUNT && furthest < INFINITY; inputs++) {
		if (!is_worth_trying(c, inputs, furthest > -INFINITY))
			continue;
		if (capture_reference(c, inputs) < 0)
			return failure(c->err);
		status = self_test_outputs(c->ref, FEW_NONFINITE, c->err);
		if (status < 0 && status != ERR_INPUT)
			return status;
		if (status == 0 && distance_from_zero(c->ref) > furthest) {
			furthest = distance_from_zero(c->ref);
			best = inputs;
		}
	}
	if (c->ref->buffers->inputs != best && capture_reference(c, best) < 0)
		return failure(c->err);
	status = furthest > -INFINITY ? 0 : self_test_outputs(c->ref, MOST_NONFINITE, c->err);
	return status == ERR_INPUT && c->ref->buffers->is_nearby ? 0 : status;
}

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

static int compare_first_call(struct checker *c)
{
	if ((c->defines_reference && choose_inputs(c) < 0) || check_outliers(c) < 0)
		return failure(c->err);
	if (c->ref->buffers->for_reference)
		return 0;
	if (checker_call(c, 0) < 0 ||
	    (c->ref->limit_count > 0 && !c->ref->limits.bytes && learn_limits(c) < 0) ||
	    check_outputs(c->ref, c->candidate, 0, c->state, c->err) < 0)
		return failure(c->err);
	return c->ref->buffers->is_nearby ? 0 : test_tolerances_once(c);
}

int check_first_call(struct reference_output *ref, struct candidate *candidate,
		     struct check_state *state, struct error *err)
{
	struct checker c = { ref, candidate, state, !reference_header(ref), err };
	int status;

	if (ref->buffers->workload->task->verify_entry)
		return verify_first_call(&c);
	status = compare_first_call(&c);
	if (status == ERR_CANDIDATE && state->failure_status == TRIAL_WRONG)
		note_dissent(&c);
	return status;
}

int check_outputs(const struct reference_output *ref, const struct candidate *candidate,
		  unsigned poison, struct check_state *state, struct error *err)
{
	int is_new;

	if (ref->buffers->workload->task->verify_entry)
		return verify_outputs(ref, candidate, poison, state, err);
	is_new = check_state_note(state, candidate,
				  reference_header(ref)->shows_poison ? poison : 0, err);
	return is_new <= 0 ? is_new : reference_compare(ref, candidate, poison, err);
}
