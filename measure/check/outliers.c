#include "measure/check/checking.h"

/* An output this small may well sum up inputs so many times larger, without showing each part. */
#define SUMMARY_ELEMENTS 64
#define SUMMARY_RATIO 16
#define OUTLIER_TOLERANCE 0.05

/* The largest of many random numbers, for one, is about that of any part of them. */
static bool is_summary(const struct rig *rig, size_t index)
{
	const struct task_arg *spec = rig_arg(rig, index);
	size_t count = rig->buffers[index].count;

	if (!task_arg_is_output(spec) || count > SUMMARY_ELEMENTS || spec->states_tolerance ||
	    fixed_data_is_given(&spec->expected))
		return false;
	for (size_t i = 0; i < rig_arg_count(rig); i++)
		if (rig_is_random(rig, i) && rig->buffers[i].count >= SUMMARY_RATIO * count)
			return true;
	return false;
}

struct outliers {
	struct truth truths[2]; /* high and low */
};

static void outliers_close(struct outliers *outliers)
{
	for (size_t i = 0; i < ARRAY_SIZE(outliers->truths); i++)
		truth_close(&outliers->truths[i]);
}

/* An output that neither outlier moves has nothing to show here. */
static bool tells_them_apart(const struct outliers *outliers, size_t index)
{
	const struct truth *high = &outliers->truths[0], *low = &outliers->truths[1];

	return is_summary(high->rig, index) &&
	       memcmp(truth_expected(high, index), truth_expected(low, index),
		      high->rig->buffers[index].bytes) != 0;
}

static int call_on(struct checking *c, const struct truth *truth)
{
	if (checking_change_inputs(c, truth->rig->inputs, truth->outlier) < 0)
		return failure(c->err);
	return checking_call(c, 0);
}

static int capture(struct checking *c, struct truth *truth)
{
	if (call_on(c, truth) < 0 || truth_reset(truth, c->err) < 0 ||
	    truth_capture(truth, c->entrant, c->err) < 0)
		return failure(c->err);
	return truth_save(truth, c->err);
}

/* This looks only for what is grossly wrong, as no limits are known for these inputs. */
static int compare(struct checking *c, const struct outliers *outliers, const struct truth *truth)
{
	for (size_t i = 0; i < rig_arg_count(truth->rig); i++) {
		struct comparison comparison;

		if (!tells_them_apart(outliers, i))
			continue;
		if (truth->rig->outlier != truth->outlier && call_on(c, truth) < 0)
			return failure(c->err);
		comparison = truth_comparison(truth, c->entrant, 0, i);
		if (comparison.buffer->type->class == DTYPE_FLOAT)
			comparison.tolerance = OUTLIER_TOLERANCE;
		if (comparison_run(comparison, 0, c->err) < 0)
			return fail_at(c->err, "when the inputs end in their %s value",
				       truth->outlier == OUTLIER_HIGH ? "highest" : "lowest");
	}
	return 0;
}

int check_outliers(struct checking *c)
{
	CLEANUP(outliers_close) struct outliers outliers = { 0 };
	struct truth *high = &outliers.truths[0], *low = &outliers.truths[1];
	struct rig *rig = c->truth->rig;
	bool has_summary = false;

	for (size_t i = 0; i < rig_arg_count(rig); i++)
		has_summary |= is_summary(rig, i);
	if (!has_summary)
		return 0;
	if (truth_open(high, rig, OUTLIER_HIGH, c->err) < 0 ||
	    truth_open(low, rig, OUTLIER_LOW, c->err) < 0)
		return failure(c->err);
	if (c->gives_truth || !truth_header(high) || !truth_header(low)
		    ? capture(c, high) < 0 || capture(c, low) < 0
		    : compare(c, &outliers, high) < 0 || compare(c, &outliers, low) < 0)
		return failure(c->err);
	return checking_change_inputs(c, rig->inputs, OUTLIER_NONE);
}
