#include <math.h>

#include "measure/check/checking.h"
#include "measure/check/self_test.h"

/* Of an output, what may be NaN or infinite before other inputs are tried, and in the end. */
#define FEW_NONFINITE 0.125
#define MOST_NONFINITE 0.5
/* So few floats may all be near zero by chance, and their errors are not. */
#define FEW_ELEMENTS 8

static int capture_truth(struct checking *c, enum input_set inputs)
{
	const struct workload_buffers *buffers = c->truth->buffers;

	if (checking_change_inputs(c, inputs, OUTLIER_NONE) < 0 ||
	    truth_reset(c->truth, c->err) < 0)
		return failure(c->err);
	/* A second call with the other poison finds outputs that are also read. */
	for (unsigned poison = 0; poison < POISON_COUNT; poison++) {
		if (checking_call(c, poison) < 0 || truth_capture(c->truth, c->entrant, c->err) < 0)
			return failure(c->err);
		if (!truth_header(c->truth)->shows_poison &&
		    (c->verdict->seconds > CHEAP_SECONDS ||
		     (buffers->is_nearby && buffers->for_reference)))
			break;
	}
	return truth_validate(c->truth, c->entrant, c->err);
}

/* How far from zero the outputs with few floats are. Infinite if there are no such outputs. */
static double distance_from_zero(const struct truth *truth)
{
	double sum = INFINITY;

	for (size_t i = 0; i < workload_buffers_arg_count(truth->buffers); i++)
		if (truth_takes_limits(truth, i) &&
		    truth->buffers->buffers[i].count < FEW_ELEMENTS &&
		    truth_header(truth)->typical[i] > 0)
			sum = (isinf(sum) ? 0 : sum) + log(truth_header(truth)->typical[i]);
	return sum;
}

static bool is_worth_trying(const struct checking *c, enum input_set inputs, bool has_some)
{
	if (inputs == INPUTS_USUAL)
		return true;
	return workload_buffers_has_inputs(c->truth->buffers, inputs) &&
	       (inputs == INPUTS_POSITIVE ? !has_some : c->verdict->seconds <= CHEAP_SECONDS);
}

/* Takes the inputs whose outputs say most. At a nearby shape, any are better than none. */
int establish_truth(struct checking *c)
{
	enum input_set best = INPUTS_USUAL;
	double furthest = -INFINITY;
	int status;

	for (enum input_set inputs = best; inputs < INPUTS_COUNT && furthest < INFINITY; inputs++) {
		if (!is_worth_trying(c, inputs, furthest > -INFINITY))
			continue;
		if (capture_truth(c, inputs) < 0)
			return failure(c->err);
		status = self_test_outputs(c->truth, FEW_NONFINITE, c->err);
		if (status < 0 && status != ERR_INPUT)
			return status;
		if (status == 0 && distance_from_zero(c->truth) > furthest) {
			furthest = distance_from_zero(c->truth);
			best = inputs;
		}
	}
	if (c->truth->buffers->inputs != best && capture_truth(c, best) < 0)
		return failure(c->err);
	status = furthest > -INFINITY ? 0 : self_test_outputs(c->truth, MOST_NONFINITE, c->err);
	return status == ERR_INPUT && c->truth->buffers->is_nearby ? 0 : status;
}
