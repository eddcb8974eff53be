#include "measure/check/checking.h"

/* An output this small may well sum up inputs so many times larger, without showing each part. */
#define SUMMARY_ELEMENTS 64
#define SUMMARY_RATIO 16
#define OUTLIER_TOLERANCE 0.05

/* The largest of many random numbers is about that of any part of them, and so it is with others.
 */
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

/* This looks only for what is grossly wrong, as no limits are known for these inputs. */
static int compare_summaries(struct checking *c, const struct truth *truth)
{
	for (size_t i = 0; i < rig_arg_count(truth->rig); i++) {
		struct comparison comparison;

		if (!is_summary(truth->rig, i))
			continue;
		comparison = truth_comparison(truth, c->entrant, 0, i);
		if (comparison.buffer->type->class == DTYPE_FLOAT)
			comparison.tolerance = OUTLIER_TOLERANCE;
		if (comparison_run(comparison, 0, c->err) < 0)
			return fail_at(c->err, "when the inputs end in their %s value",
				       truth->outlier == OUTLIER_HIGH ? "highest" : "lowest");
	}
	return 0;
}

static int check_outlier(struct checking *c, enum outlier outlier)
{
	CLEANUP(truth_close) struct truth truth = { 0 };
	struct rig *rig = c->truth->rig;

	if (checking_change_inputs(c, rig->inputs, outlier) < 0 ||
	    truth_open(&truth, rig, c->err) < 0 || checking_call(c, 0) < 0)
		return failure(c->err);
	if (!c->gives_truth && truth_header(&truth))
		return compare_summaries(c, &truth);
	if (truth_reset(&truth, c->err) < 0 || truth_capture(&truth, c->entrant, c->err) < 0)
		return failure(c->err);
	return truth_save(&truth, c->err);
}

int check_outliers(struct checking *c)
{
	const struct rig *rig = c->truth->rig;
	bool has_summary = false;

	for (size_t i = 0; i < rig_arg_count(rig); i++)
		has_summary |= is_summary(rig, i);
	if (has_summary &&
	    (check_outlier(c, OUTLIER_HIGH) < 0 || check_outlier(c, OUTLIER_LOW) < 0))
		return failure(c->err);
	return checking_change_inputs(c, rig->inputs, OUTLIER_NONE);
}
