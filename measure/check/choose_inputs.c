#include "measure/check/choose_inputs.h"

#include <math.h>

#include "measure/check/self_test.h"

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

/* At a nearby shape, any inputs are better than none. */
int choose_inputs(struct checker *c)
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
