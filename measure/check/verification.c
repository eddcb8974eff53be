#include "measure/check/verification.h"

#include "measure/check/garbage.h"
#include "measure/check/outliers.h"

/* Running out of time on garbage is one way to reject it, so that need not take long. */
#define GARBAGE_TIME_FACTOR 10

/* Leaves @verifier open. A wrong config stays wrong for good, so a timeout is not called that. */
static int judge(struct verifier *verifier, const struct reference_output *ref,
		 const struct candidate *candidate, struct check_state *state, struct error *err)
{
	int accepts =
		verifier_open(verifier, candidate, reference_header(ref)->verify_seconds, err);

	if (accepts == 0)
		accepts = verifier_accepts(verifier, err);
	if (accepts != 0)
		return MIN(accepts, 0);
	state->failure_status = verifier->result.timed_out ? TRIAL_TIMEOUT : TRIAL_WRONG;
	return fail(err, ERR_CANDIDATE, "verify (%s) %s",
		    ref->buffers->workload->task->verify_entry, verifier->result.account);
}

int verify_outputs(const struct reference_output *ref, const struct candidate *candidate,
		   unsigned poison, struct check_state *state, struct error *err)
{
	autoverifier verifier = { 0 };
	/* What a kernel leaves alone differs with the poison, so each has its own sum. */
	int is_new = check_state_note(state, candidate, poison, err);

	return is_new <= 0 ? is_new : judge(&verifier, ref, candidate, state, err);
}

/* On the present inputs. If verify accepts the outputs, @test gives it garbage in their place. */
static int call_and_judge(struct checker *c, int (*test)(struct verifier *, struct error *))
{
	autoverifier verifier = { 0 };

	if (checker_call(c, 0) < 0 || judge(&verifier, c->ref, c->candidate, c->state, c->err) < 0)
		return failure(c->err);
	if (reference_header(c->ref)->verify_seconds == 0)
		reference_header(c->ref)->verify_seconds = verifier.result.seconds;
	verifier.timeout = 1 + GARBAGE_TIME_FACTOR * verifier.result.seconds;
	return test ? test(&verifier, c->err) : 0;
}

static bool was_rejected(const struct checker *c, int status)
{
	return status == ERR_CANDIDATE && c->state->failure_status == TRIAL_WRONG &&
	       !c->ref->buffers->is_corrupt;
}

/* A right sum may lie near zero by chance, so verify gets other inputs before it is refused. */
static int choose_inputs(struct checker *c)
{
	int status = call_and_judge(c, garbage_test_all);
	const struct error refusal = *c->err;

	if (status != ERR_INPUT)
		return status;
	for (enum input_set inputs = INPUTS_POSITIVE; inputs < INPUTS_COUNT; inputs++) {
		if (!workload_buffers_has_inputs(c->ref->buffers, inputs))
			continue;
		if (checker_change_inputs(c, inputs, OUTLIER_NONE) < 0)
			return failure(c->err);
		reference_header(c->ref)->inputs = inputs;
		status = call_and_judge(c, garbage_test_all);
		if (status != ERR_INPUT && !was_rejected(c, status))
			return status;
	}
	*c->err = refusal;
	return failure(c->err);
}

static int judge_on_outliers(struct checker *c)
{
	for (enum outlier outlier = OUTLIER_HIGH; outlier <= OUTLIER_LOW; outlier++) {
		if (checker_change_inputs(c, c->ref->buffers->inputs, outlier) < 0)
			return failure(c->err);
		if (call_and_judge(c, NULL) < 0)
			return fail_on_outlier(outlier, c->err);
	}
	return 0;
}

/* A verify may be written for the usual inputs alone, and the job's first config shows whether. */
static int verify_outliers(struct checker *c)
{
	struct reference_header *header = reference_header(c->ref);
	bool decides = c->defines_reference && !c->ref->buffers->is_nearby;
	int status;

	if (!has_summary(c->candidate) || header->skips_outliers)
		return 0;
	status = judge_on_outliers(c);
	if (decides && was_rejected(c, status))
		header->skips_outliers = true;
	else if (status < 0)
		return status;
	return checker_change_inputs(c, c->ref->buffers->inputs, OUTLIER_NONE);
}

/* verify is built for each config, and may check nothing under some. */
int verify_first_call(struct checker *c)
{
	int status;

	if (c->defines_reference && reference_reset(c->ref, c->err) < 0)
		return failure(c->err);
	if (c->ref->buffers->is_nearby)
		status = call_and_judge(c, NULL);
	else if (c->defines_reference)
		status = choose_inputs(c);
	else
		status = call_and_judge(c, garbage_test_unchanged);
	if (status < 0 || check_state_note(c->state, c->candidate, 0, c->err) < 0 ||
	    verify_outliers(c) < 0 || checker_call(c, 1) < 0)
		return failure(c->err);
	return verify_outputs(c->ref, c->candidate, 1, c->state, c->err);
}
