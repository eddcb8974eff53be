#include "tuner/nearby.h"

#include <math.h>
#include <stdio.h>

#include "task/workload/argument.h"
#include "tuner/nearby_shapes.h"
#include "tuner/reference_config.h"

#define MAX_LEADERS 32
/* Configs to check in one job: where all patterns take little time, and where they do not. */
#define MAX_CHEAP_CHECKS 12
#define MAX_COSTLY_CHECKS 3
/* For one config. The main patterns, and a largest shape of twice the own, may take longer. */
#define WANTED_SECONDS 1.2
#define LARGEST_SHAPE_SECONDS 0.5
#define LARGEST_SHARE 0.4 /* of a time budget */
#define SECONDS_PER_SHAPE 0.01
#define SECONDS_PER_ELEMENT 1e-7 /* to fill the buffers, and to find the limits of the check */

static const char *const failures[] = {
	[TRIAL_COMPILE] = "it does not compile",
	[TRIAL_LAUNCH] = "it does not start",
	[TRIAL_CRASH] = "it crashes",
	[TRIAL_TIMEOUT] = "it hangs",
	[TRIAL_WRONG] = "it is wrong",
};

struct checker {
	const struct tuning *tuning;
	size_t pattern_count;
	double max_growth;
	struct config passed[MAX_LEADERS]; /* and so may answer for other shapes */
	size_t passed_count, checked_count;
	struct race_result result;
	struct error *err;
};

/* The shapes for one config. */
struct shape_list {
	struct nearby_shape shapes[NEARBY_PATTERNS];
	size_t count;
};

static void shape_list_free(struct shape_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		workload_free(list->shapes[i].workload);
}

static bool is_applicable(const struct tuning *tuning)
{
	return tuning->measurer->prepare_nearby && task_count_sizes(tuning->workload->task) > 0;
}

/* Of the reference and a few calls of the kernel, at the job's own shape. */
static double check_seconds(const struct tuning *tuning)
{
	const struct observation *best;
	double call = history_leaders(tuning->history, &best, 1) > 0 ? best->seconds : 0;

	return tuning->measurer->nearby_costs.reference_seconds + 4 * call;
}

static double affordable_growth(const struct tuning *tuning)
{
	double most = exp2((double)task_count_sizes(tuning->workload->task));

	return fmin(most,
		    fmax(2, exp2(floor(log2(LARGEST_SHAPE_SECONDS / check_seconds(tuning))))));
}

static double count_elements(const struct workload *workload)
{
	struct value slots[SLOT_COUNT];
	struct argument argument;
	struct error ignored;
	double count = 0;

	workload_bind(workload, NULL, slots);
	for (size_t i = 0; i < workload->task->arg_count; i++) {
		enum access access = workload->task->args[i].access;

		if (access != ACCESS_SCALAR && access != ACCESS_SCRATCH &&
		    params_needed(workload->task->args[i].size) == 0 &&
		    argument_evaluate(workload, i, slots, &argument, &ignored) == 0)
			count += (double)argument.count;
	}
	return count;
}

static double shape_seconds(const struct tuning *tuning)
{
	return SECONDS_PER_SHAPE + SECONDS_PER_ELEMENT * count_elements(tuning->workload) +
	       check_seconds(tuning) + tuning->measurer->nearby_costs.build_seconds;
}

static size_t affordable_patterns(const struct tuning *tuning)
{
	return (size_t)fmin(fmax(WANTED_SECONDS / shape_seconds(tuning), NEARBY_MAIN_PATTERNS),
			    NEARBY_PATTERNS);
}

double nearby_reserve(const struct tuning *tuning, double budget)
{
	double seconds = (double)affordable_patterns(tuning) * shape_seconds(tuning) +
			 affordable_growth(tuning) * check_seconds(tuning);

	/* Half of the checks prove nothing. */
	if (!is_applicable(tuning) || seconds > 2 * LARGEST_SHARE * budget)
		return 0;
	return fmin(seconds, LARGEST_SHARE * budget);
}

static bool is_same_shape(const struct workload *a, const struct workload *b)
{
	for (size_t i = 0; i < a->task->dim_count; i++)
		if (!value_equal(a->shape.values[i], b->shape.values[i]))
			return false;
	return true;
}

static void find_shapes(const struct checker *c, const struct config *config,
			struct shape_list *out)
{
	for (size_t pattern = 0; pattern < c->pattern_count; pattern++) {
		struct nearby_shape *shape = &out->shapes[out->count];
		bool is_new = nearby_shape_find(c->tuning->workload, config, pattern, c->max_growth,
						shape);

		for (size_t i = 0; i < out->count && is_new; i++)
			is_new = !is_same_shape(out->shapes[i].workload, shape->workload);
		if (is_new)
			out->count++;
		else
			workload_free(shape->workload);
	}
}

/* Whether a config that passed can answer there, under every filter that this one fits. */
static bool is_covered(const struct checker *c, const struct nearby_shape *shape)
{
	struct config_properties own, other;
	struct error ignored;

	for (size_t i = 0; i < c->passed_count; i++) {
		autojson *json = config_to_json(c->tuning->workload, &c->passed[i]);
		struct config config;

		if (workload_read_config(shape->workload, json, &config, &ignored) == 0 &&
		    properties_of(shape->workload, &config, &other, &ignored) == 0 &&
		    properties_of(shape->workload, &shape->config, &own, &ignored) == 0 &&
		    properties_cover(other, own))
			return true;
	}
	return false;
}

static bool would_answer(const struct checker *c, const struct shape_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (!is_covered(c, &list->shapes[i]))
			return true;
	return false;
}

static int race_at(struct checker *c, const struct workload *workload, const struct config *config,
		   double seconds)
{
	const struct tuning *tuning = c->tuning;
	/* A kernel that hangs at an odd size is soon told from one that is merely slower. */
	const struct race race = { .kind = RACE_CHECK,
				   .configs = { *config },
				   .count = 1,
				   .nearby = workload,
				   .timeout = fmin(2 * tuning->timeout, 3 + 200 * seconds) };

	return tuning->measurer->race(tuning->measurer, &race, &tuning->cancel, &c->result, c->err);
}

/* With no reference, the right output comes from the same config as in a job at that shape. */
static int check_at(struct checker *c, const struct nearby_shape *shape, double seconds)
{
	struct reference_configs references = { .workload = shape->workload,
						.cancel = &c->tuning->cancel };
	struct config reference;
	int more;

	while ((more = reference_configs_next(&references, &reference, c->err)) > 0 &&
	       !config_equal(&reference, &shape->config)) {
		if (race_at(c, shape->workload, &reference, INFINITY) < 0)
			return failure(c->err);
		if (c->result.failed < 0)
			break;
	}
	return more < 0 ? more : race_at(c, shape->workload, &shape->config, seconds);
}

/* Every user sees the reason, so it has no values or logs. */
static void refuse(struct nearby_check *check, const struct workload *where, const char *outcome)
{
	const struct task *task = where->task;
	autotext sizes = { 0 };

	for (size_t i = 0; i < task->dim_count; i++) {
		if (task->dims[i].is_size) {
			text_printf(&sizes, " %s=", task->dims[i].name);
			text_add_value(&sizes, where->shape.values[i]);
		}
	}
	check->max_growth = 0;
	snprintf(check->reason, sizeof(check->reason), "at%s, %s", text_string(&sizes), outcome);
}

static int check_config(struct checker *c, const struct shape_list *list,
			struct nearby_check *check)
{
	struct measurer *measurer = c->tuning->measurer;
	double seconds = history_find(c->tuning->history, &check->config)->seconds;
	const struct nearby_shape *shape, *end = list->shapes + list->count;

	for (shape = list->shapes; shape < end; shape++)
		if (measurer->prepare_nearby(measurer, shape->workload, &shape->config, c->err) < 0)
			return failure(c->err);
	check->max_growth = c->max_growth;
	for (shape = list->shapes; shape < end && check->max_growth > 0; shape++) {
		int status = check_at(c, shape, seconds);

		if (status == ERR_INPUT)
			refuse(check, shape->workload, "the reference fails");
		else if (status < 0)
			return status;
		else if (c->result.failed >= 0)
			refuse(check, shape->workload, failures[c->result.outcomes[0].status]);
		check->has_fault = status >= 0 && c->result.failed >= 0 &&
				   c->result.outcomes[0].status > TRIAL_LAUNCH;
	}
	return c->tuning->sink->nearby(c->tuning->sink, check, c->err);
}

static int consider(struct checker *c, const struct config *config)
{
	struct trial_sink *sink = c->tuning->sink;
	CLEANUP(shape_list_free) struct shape_list list = { 0 };
	struct nearby_check check = { .config = *config };
	int is_known = sink->find_nearby(sink, &check, c->err);

	if (is_known < 0)
		return is_known;
	if (!is_known)
		find_shapes(c, config, &list);
	if (!is_known && would_answer(c, &list)) {
		c->checked_count++;
		if (check_config(c, &list, &check) < 0)
			return failure(c->err);
	}
	if (check.max_growth > 0 && c->passed_count < MAX_LEADERS)
		c->passed[c->passed_count++] = *config;
	return 0;
}

static bool has_done_enough(const struct checker *c)
{
	if (c->tuning->measurer->nearby_costs.build_seconds == 0 &&
	    c->pattern_count == NEARBY_PATTERNS)
		return c->checked_count >= MAX_CHEAP_CHECKS;
	return c->passed_count > 0 || c->checked_count >= MAX_COSTLY_CHECKS;
}

static int consider_all(struct checker *c, const struct config *ranked, size_t ranked_count)
{
	const struct observation *leaders[MAX_LEADERS];
	size_t count = history_leaders(c->tuning->history, leaders, MAX_LEADERS);

	for (size_t i = 0; i < ranked_count + count && !has_done_enough(c); i++) {
		const struct config config =
			i < ranked_count
				? ranked[i]
				: history_config(c->tuning->history, leaders[i - ranked_count]);

		if (cancel_check(&c->tuning->cancel, c->err) < 0 || consider(c, &config) < 0)
			return failure(c->err);
	}
	return 0;
}

int nearby_run(const struct tuning *tuning, const struct config *ranked, size_t count,
	       struct error *err)
{
	struct checker checker = { .tuning = tuning, .err = err };

	if (!is_applicable(tuning))
		return 0;
	checker.pattern_count = affordable_patterns(tuning);
	checker.max_growth = affordable_growth(tuning);
	/* The job's own result stands, though time ran out or a larger shape did not fit. */
	return consider_all(&checker, ranked, count) == ERR_NO_SPACE ? ERR_NO_SPACE : 0;
}
