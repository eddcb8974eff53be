#include "measure/check/check.h"

#include <math.h>

#include "base/file.h"
#include "measure/check/limits.h"
#include "measure/check/self_test.h"

/* A call that takes no longer is repeated wherever that tells us more. */
#define CHEAP_SECONDS 0.25
/* Of an output, what may be NaN or infinite before other inputs are tried, and in the end. */
#define FEW_NONFINITE 0.125
#define MOST_NONFINITE 0.5
/* So few floats may all be near zero by chance, which would make their limits too tight. */
#define FEW_ELEMENTS 8

/* An output this small may well sum up inputs so many times larger, without showing each part. */
#define SUMMARY_ELEMENTS 64
#define SUMMARY_RATIO 16
#define OUTLIER_TOLERANCE 0.05
/* A change that no order of summing would round away. */
#define CLEAR_ULPS 16

/* What the steps of a candidate's first check share. */
struct checker {
	struct reference_output *ref;
	struct candidate *candidate;
	struct check_state *state;
	bool defines_reference; /* there was no reference output, so this candidate's becomes it */
	struct error *err;
};

/* Makes an untimed call, and checks what it must not have written to. */
static int checker_call(struct checker *c, unsigned poison)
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

static int checker_change_inputs(struct checker *c, enum input_set inputs, enum outlier outlier)
{
	const struct workload_buffers *buffers = c->ref->buffers;

	c->state->failure_status = TRIAL_LAUNCH;
	return inputs == buffers->inputs && outlier == buffers->outlier
		       ? 0
		       : candidate_change_inputs(c->candidate, inputs, outlier, c->err);
}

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
 * The largest of many random numbers, for one, is about that of any part of them. So are the
 * largest of each row of a single input, unless there are so many rows that one ends in its
 * largest.
 */
static bool is_summary(const struct workload_buffers *buffers, size_t index)
{
	const struct task_arg *spec = workload_buffers_arg(buffers, index);
	size_t count = buffers->args[index].count, inputs = 0, longest = 0;

	if (!task_arg_is_output(spec) || spec->states_tolerance ||
	    fixed_data_is_given(&spec->expected))
		return false;
	for (size_t i = 0; i < workload_buffers_arg_count(buffers); i++) {
		if (workload_buffers_is_random(buffers, i)) {
			inputs++;
			longest = MAX(longest, buffers->args[i].count);
		}
	}
	return longest / count >= SUMMARY_RATIO &&
	       (count <= SUMMARY_ELEMENTS ||
		(inputs == 1 && count / (longest / count) < SUMMARY_RATIO));
}

struct outliers {
	struct reference_output refs[2]; /* high and low */
	uint64_t sums[2][TASK_MAX_ARGS]; /* of the candidate's outputs for each */
};

static void outliers_close(struct outliers *outliers)
{
	for (size_t i = 0; i < ARRAY_SIZE(outliers->refs); i++)
		reference_close(&outliers->refs[i]);
}

/* An output that neither outlier moves has nothing to show here. */
static bool tells_them_apart(const struct outliers *outliers, size_t index)
{
	const struct reference_output *high = &outliers->refs[0], *low = &outliers->refs[1];

	return is_summary(high->buffers, index) &&
	       memcmp(reference_expected(high, index), reference_expected(low, index),
		      high->buffers->args[index].bytes) != 0;
}

/* Whether the outliers move the right output by more than rounding or a race between threads. */
static bool responds_clearly(const struct outliers *outliers, size_t index)
{
	const struct reference_output *high = &outliers->refs[0], *low = &outliers->refs[1];
	const struct buffer *buffer = &high->buffers->args[index];
	double clear = CLEAR_ULPS * ldexp(2, -(int)buffer->type->digits);

	if (buffer->type->class != DTYPE_FLOAT || !reference_header(high)->repeats ||
	    !reference_header(low)->repeats)
		return false;
	for (size_t i = 0; i < buffer->count; i++) {
		double a = dtype_value(buffer->type, reference_expected(high, index), i),
		       b = dtype_value(buffer->type, reference_expected(low, index), i);

		if (fabs(a - b) > clear * MAX(fabs(a), reference_header(high)->typical[index]))
			return true;
	}
	return false;
}

/* Leaves a checksum of each summary in @sums. */
static int call_on_outlier(struct checker *c, const struct reference_output *ref, uint64_t *sums)
{
	const struct workload_buffers *buffers = ref->buffers;

	if (checker_change_inputs(c, buffers->inputs, ref->outlier) < 0 || checker_call(c, 0) < 0)
		return failure(c->err);
	for (size_t i = 0; i < workload_buffers_arg_count(buffers); i++)
		if (is_summary(buffers, i) &&
		    buffer_add_to_sum(&buffers->args[i], &sums[i], c->err) < 0)
			return failure(c->err);
	return 0;
}

static int capture_outlier(struct checker *c, struct reference_output *ref)
{
	uint64_t first[TASK_MAX_ARGS] = { 0 }, second[TASK_MAX_ARGS] = { 0 };

	if (call_on_outlier(c, ref, first) < 0 || reference_reset(ref, c->err) < 0 ||
	    reference_capture(ref, c->candidate, c->err) < 0 ||
	    (c->state->seconds <= CHEAP_SECONDS && call_on_outlier(c, ref, second) < 0))
		return failure(c->err);
	reference_header(ref)->repeats = memcmp(first, second, sizeof(first)) == 0;
	return reference_save(ref, c->err);
}

/* This looks only for what is grossly wrong, as no limits are known for these inputs. */
static int compare_outlier(struct checker *c, struct outliers *outliers, size_t which)
{
	const struct reference_output *ref = &outliers->refs[which];

	for (size_t i = 0; i < workload_buffers_arg_count(ref->buffers); i++) {
		struct comparison comparison;

		if (!tells_them_apart(outliers, i))
			continue;
		if (ref->buffers->outlier != ref->outlier &&
		    call_on_outlier(c, ref, outliers->sums[which]) < 0)
			return failure(c->err);
		comparison = reference_comparison(ref, c->candidate, 0, i);
		if (comparison.buffer->type->class == DTYPE_FLOAT)
			comparison.tolerance = OUTLIER_TOLERANCE;
		if (comparison_run(comparison, 0, c->err) < 0)
			return fail_at(c->err, "when the inputs end in a %s value",
				       ref->outlier == OUTLIER_HIGH ? "high" : "low");
	}
	return 0;
}

/* One term of a long sum is within any tolerance, but it does change the bits. */
static int compare_outliers(struct checker *c, struct outliers *outliers)
{
	const struct workload_buffers *buffers = c->ref->buffers;

	if (compare_outlier(c, outliers, 0) < 0 || compare_outlier(c, outliers, 1) < 0)
		return failure(c->err);
	for (size_t i = 0; i < workload_buffers_arg_count(buffers); i++)
		if (tells_them_apart(outliers, i) && responds_clearly(outliers, i) &&
		    outliers->sums[0][i] == outliers->sums[1][i])
			return fail(
				c->err, ERR_CANDIDATE,
				"%s should depend on the last element of the inputs, but does not",
				buffers->args[i].name);
	return 0;
}

/* Checks a reduction on inputs in which only the last element is extreme. */
static int check_outliers(struct checker *c)
{
	CLEANUP(outliers_close) struct outliers outliers = { 0 };
	struct reference_output *high = &outliers.refs[0], *low = &outliers.refs[1];
	struct workload_buffers *buffers = c->ref->buffers;
	bool has_summary = false;

	for (size_t i = 0; i < workload_buffers_arg_count(buffers); i++)
		has_summary |= is_summary(buffers, i);
	if (!has_summary)
		return 0;
	if (reference_open(high, buffers, OUTLIER_HIGH, c->err) < 0 ||
	    reference_open(low, buffers, OUTLIER_LOW, c->err) < 0)
		return failure(c->err);
	if (c->defines_reference || !reference_header(high) || !reference_header(low)
		    ? capture_outlier(c, high) < 0 || capture_outlier(c, low) < 0
		    : compare_outliers(c, &outliers) < 0)
		return failure(c->err);
	return checker_change_inputs(c, buffers->inputs, OUTLIER_NONE);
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
