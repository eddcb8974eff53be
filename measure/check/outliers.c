#include "measure/check/outliers.h"

#include <math.h>

/* An output this small may well sum up inputs so many times larger, without showing each part. */
#define SUMMARY_ELEMENTS 64
#define SUMMARY_RATIO 16
#define OUTLIER_TOLERANCE 0.05
/* A change that no order of summing would round away. */
#define CLEAR_ULPS 16

/*
 * The largest of many random numbers, for one, is about that of any part of them. So are the
 * largest of each row of a single input, unless there are so many rows that one ends in its
 * largest.
 */
static bool is_summary(const struct candidate *candidate, size_t index)
{
	const struct workload_buffers *buffers = candidate->buffers;
	const struct task_arg *spec = workload_buffers_arg(buffers, index);
	size_t count = candidate_argument(candidate, index)->count, inputs = 0, longest = 0;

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

bool has_summary(const struct candidate *candidate)
{
	for (size_t i = 0; i < workload_buffers_arg_count(candidate->buffers); i++)
		if (is_summary(candidate, i))
			return true;
	return false;
}

int fail_on_outlier(enum outlier outlier, struct error *err)
{
	return fail_at(err, "when the inputs end in a %s value",
		       outlier == OUTLIER_HIGH ? "high" : "low");
}

struct outliers {
	const struct candidate *candidate;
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

	return is_summary(outliers->candidate, index) &&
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
		if (is_summary(c->candidate, i) &&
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
			return fail_on_outlier(ref->outlier, c->err);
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

int check_outliers(struct checker *c)
{
	CLEANUP(outliers_close) struct outliers outliers = { .candidate = c->candidate };
	struct reference_output *high = &outliers.refs[0], *low = &outliers.refs[1];
	struct workload_buffers *buffers = c->ref->buffers;

	if (!has_summary(c->candidate))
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
