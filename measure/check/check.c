#include "measure/check/check.h"

#include "base/file.h"
#include "measure/check/checking.h"
#include "measure/check/limits.h"
#include "measure/check/self_test.h"

/* Whatever fails after a call that was made is a wrong result. */
int checking_call(struct checking *c, unsigned poison)
{
	c->verdict->blame = TRIAL_LAUNCH;
	if (entrant_call(c->entrant, poison, &c->verdict->seconds, c->err) < 0)
		return failure(c->err);
	c->verdict->blame = TRIAL_WRONG;
	if (workload_buffers_return_to_scratch(c->truth->buffers, c->err) < 0)
		return failure(c->err);
	return entrant_check_bounds(c->entrant, c->err);
}

int checking_change_inputs(struct checking *c, enum input_set inputs, enum outlier outlier)
{
	const struct workload_buffers *buffers = c->truth->buffers;

	c->verdict->blame = TRIAL_LAUNCH;
	return inputs == buffers->inputs && outlier == buffers->outlier
		       ? 0
		       : entrant_change_inputs(c->entrant, inputs, outlier, c->err);
}

/*
 * The first entrant to come within the type's tolerance shows how sensitive each element is. It is
 * fast where the reference may not be, and the limits are kept only if it meets them too.
 */
static int learn_limits(struct checking *c)
{
	if (truth_compare(c->truth, c->entrant, 0, c->err) < 0)
		return failure(c->err);
	c->verdict->blame = TRIAL_LAUNCH;
	return limits_compute(c->truth, c->entrant, c->err) < 0 ? failure(c->err)
								: checking_call(c, 0);
}

/* Configs may have tolerances of their own. An empty file marks those that have passed. */
static int test_tolerances_once(const struct checking *c)
{
	const struct plan *plan = &c->entrant->plan;
	struct digest digest = digest_of(plan->tolerances, sizeof(plan->tolerances));
	autofree char *mark = format_string("%s.tested-%s", c->truth->buffers->truth_path,
					    digest_hex(&digest).string);

	if (!mark)
		return fail_memory(c->err);
	if (access(mark, F_OK) == 0)
		return 0;
	return self_test_tolerances(c->truth, c->entrant, c->err) < 0
		       ? failure(c->err)
		       : file_write(mark, "", 0, c->err);
}

int check_first_call(struct truth *truth, struct entrant *entrant, struct verdict *verdict,
		     struct error *err)
{
	struct checking c = { truth, entrant, verdict, !truth_header(truth), err };
	struct workload_buffers *buffers = truth->buffers;

	if ((c.gives_truth && establish_truth(&c) < 0) || check_outliers(&c) < 0)
		return failure(err);
	if (buffers->for_reference)
		return 0;
	if (checking_call(&c, 0) < 0 ||
	    (truth->limit_count > 0 && !truth->limits.bytes && learn_limits(&c) < 0) ||
	    check_outputs(truth, entrant, 0, verdict, err) < 0)
		return failure(err);
	return buffers->is_nearby ? 0 : test_tolerances_once(&c);
}

int check_outputs(const struct truth *truth, const struct entrant *entrant, unsigned poison,
		  struct verdict *verdict, struct error *err)
{
	unsigned kind = truth_header(truth)->shows_poison ? poison : 0;
	uint64_t sum = 0;

	for (size_t i = 0; i < workload_buffers_arg_count(truth->buffers); i++)
		if (workload_buffers_is_output(truth->buffers, i) &&
		    buffer_add_to_sum(&truth->buffers->buffers[i], &sum, err) < 0)
			return failure(err);
	if (verdict->has_sum[kind] && verdict->sums[kind] == sum)
		return 0;
	verdict->varies |= verdict->has_sum[kind];
	verdict->has_sum[kind] = true;
	verdict->sums[kind] = sum;
	return truth_compare(truth, entrant, poison, err);
}
