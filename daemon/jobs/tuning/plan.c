#include "daemon/jobs/tuning/plan.h"

#include <math.h>
#include <sodium.h>

#include "daemon/jobs/tuning/device_choice.h"
#include "daemon/workers/devices.h"
#include "store/records/tasks.h"
#include "task/t1/budget.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/options.h"
#include "task/workload/argument.h"
#include "tuner/range/range_tuner.h"
#include "tuner/space_count.h"

#define DEFAULT_TRIALS 100
#define DEFAULT_TIMEOUT_SECONDS 10
/* A command may well be a whole build, or a whole training run. */
#define EXTERNAL_TIMEOUT_SECONDS 600
#define EXAMPLE_SECONDS 2
#define COUNTING_SECONDS 0.2
#define BUDGET_COUNTING_SECONDS 5
/* Of more configs than this, a fraction is near enough when estimated. */
#define MAX_COUNTED_CONFIGS 100000
#define MOST_TRIALS 1e15
/* So that 0.07 of 100 is 7. */
#define ROUNDING 1e-9

static int check_ownership(struct engine *engine, struct job_plan *plan, struct error *err)
{
	uint32_t owner = NO_OWNER;

	if (catalog_is_private(engine->catalog, plan->resolved.shared, NO_OWNER, &owner, err) < 0)
		return failure(err);
	plan->is_own_task = owner == 0 || owner == geteuid();
	return 0;
}

/* A device that only the fleet may have says no more here than which back end is meant. */
static int resolve(struct engine *engine, struct job_plan *plan, struct error *err)
{
	struct workload_words words = plan->spec.words;
	const struct device *own;

	if (plan->may_leave && words.device &&
	    devices_find(engine->devices, words.device, &own, err) == ERR_NOT_FOUND) {
		const struct backend_kind *kind = backend_kind_of_device(words.device);

		words.device = kind ? kind->name : NULL;
	}
	if (workload_resolve(engine, &words, &plan->resolved, err) < 0)
		return failure(err);
	return words.task_name ? check_ownership(engine, plan, err) : 0;
}

/* While no device is known, the workload keeps the target that was asked for. */
static int choose_device(struct engine *engine, struct job_plan *plan, struct error *err)
{
	const struct workload_words *words = &plan->spec.words;
	struct resolved_workload *resolved = &plan->resolved;
	struct placement *placement = &plan->placement;

	if (words->target_text || words->target_object)
		placement->target = resolved->target;
	else
		placement->device = words->device ? words->device : resolved->shared->task->backend;
	placement->spread = plan->spec.spread;
	placement->wait = plan->spec.wait;
	if (device_choose(engine, placement, plan->may_leave, err) < 0)
		return failure(err);
	resolved->device = placement->home;
	if (placement->home)
		resolved->target = placement->home->target;
	else if (placement->remote_target)
		resolved->target = placement->remote_target;
	return 0;
}

static int plan_measured(struct engine *engine, struct job_plan *plan, struct error *err)
{
	const struct job_spec *spec = &plan->spec;

	if (spec->configs || spec->idle_timeout > 0)
		return fail_input(err, "only the job of an external task takes \"%s\"",
				  spec->configs ? "configs" : "idle_timeout");
	if (spec->method && method_named(spec->method) != METHOD_MEASURED)
		return fail_input(err,
				  "%s is no external task, so its method is measured, not '%s'",
				  plan->resolved.shared->task->name, spec->method);
	plan->method = METHOD_MEASURED;
	plan->cache = spec->cache == CACHE_ANY ? CACHE_COLD : spec->cache;
	return choose_device(engine, plan, err);
}

int job_plan_refuse_external(const struct job_plan *plan, struct error *err)
{
	return fail_input(err,
			  "%s is an external task, with no kernel to run; tune it with "
			  "`autotune tune FILE -- COMMAND`, with --name and --param in "
			  "place of FILE, or through /v1/leases",
			  plan->resolved.shared->task->name);
}

static int plan_external(struct job_plan *plan, struct error *err)
{
	const struct job_spec *spec = &plan->spec;
	enum method asked = spec->method ? method_named(spec->method) : METHOD_REPORTED;

	if (asked == METHOD_MEASURED)
		return job_plan_refuse_external(plan, err);
	if (asked != METHOD_REPORTED && asked != METHOD_COMMAND)
		return fail_input(err, "method must be reported or command, not '%s'",
				  spec->method);
	if (spec->words.device && !plan->resolved.device)
		return fail_input(err,
				  "this host has no such device; name the machine with a target");
	if (spec->cache == CACHE_COLD || spec->cache == CACHE_MODEL)
		return fail_input(err, "cache: nothing is flushed for an external task");
	plan->method = spec->recording ? METHOD_RECORDED : asked;
	plan->cache = CACHE_WARM;
	return 0;
}

struct ranged_shape job_plan_shapes(const struct job_plan *plan)
{
	return (struct ranged_shape){ &plan->resolved.range, &plan->resolved.shape,
				      plan->resolved.target, workload_may_have_config };
}

/* A search of a range starts in its middle, and that is the plan's workload. */
static int plan_range(struct job_plan *plan, struct error *err)
{
	const struct job_spec *spec = &plan->spec;
	struct resolved_workload *resolved = &plan->resolved;
	const struct range_box whole = range_bounds(&resolved->range);
	struct range_point middle;

	if (!job_plan_has_range(plan))
		return spec->variants > 0 ? fail_input(err, "variants: only a range has variants, "
							    "such as n=16..4096")
					  : 0;
	if (!plan->is_search || spec->recording || spec->configs)
		return fail_input(err, "shape: %s takes one value for each size",
				  spec->configs ? "a job with \"configs\"" : "this kind of job");
	if (plan->method != METHOD_MEASURED && !spec->race)
		return fail_input(err, "the configs of a range are raced, so %s",
				  plan->method == METHOD_COMMAND ? "it cannot go with --repeat"
								 : "its job needs \"race\": true");
	if (range_find_middle(job_plan_shapes(plan), &whole, GRAIN_ODD, &middle, err) < 0)
		return fail_at(err, "no size of the range will do");
	resolved->shape = range_shape_at(&resolved->range, &resolved->shape, middle);
	return 0;
}

/* The workload gets its own copy of the task, whose hash the job settles when it starts. */
static int make_workload(struct job_plan *plan, struct error *err)
{
	struct resolved_workload *resolved = &plan->resolved;
	const struct task *task = resolved->shared->task;

	if (filter_check_task(&plan->spec.filter, task, err) < 0)
		return failure(err);
	resolved_workload_set_source(resolved, task->source_hash);
	return workload_new(&resolved->shape, resolved->target, &plan->workload, err);
}

/* A T1 task may set the limits of its own jobs. */
static int apply_task_budget(const struct workload *workload, struct job_limits *limits,
			     struct error *err)
{
	const struct cancel_token cancel = { .deadline = clock_now() + BUDGET_COUNTING_SECONDS };
	struct t1_budget budget;
	struct space space;
	double legal;
	int found = t1_read_budget(workload->task->definition, &budget, err);

	if (found <= 0)
		return found;
	if (isfinite(budget.fraction)) {
		space_init(&space, workload, &cancel, err);
		if (space_count(&space, MAX_COUNTED_CONFIGS, &legal) < 0)
			return failure(err);
		budget.count = fmin(budget.count, budget.fraction * legal);
	}
	limits->budget = isfinite(budget.seconds) ? budget.seconds : 0;
	limits->trials =
		budget.count < MOST_TRIALS ? (int64_t)fmax(ceil(budget.count - ROUNDING), 1) : 0;
	return 0;
}

/* For telling the time left when the space ends before the budget. */
static int64_t count_configs(const struct job_plan *plan)
{
	const struct cancel_token cancel = { .deadline = clock_now() + COUNTING_SECONDS };
	int64_t count = (int64_t)config_set_count(&plan->listed);
	struct config config = { 0 };
	struct error ignored;
	struct space space;
	int found;

	if (count > 0)
		return count;
	space_init(&space, plan->workload, &cancel, &ignored);
	space.filter = plan->spec.filter;
	if (space_combinations(&space) > MAX_COUNTED_CONFIGS)
		return SPACE_UNCOUNTED;
	for (found = space_seek(&space, &config); found > 0; found = space_advance(&space, &config))
		count++;
	return found == 0 ? count : SPACE_UNCOUNTED;
}

/* At its roundest size, where constraints leave the most. 0 if they are too many to count. */
static size_t count_range_configs(const struct job_plan *plan)
{
	const struct ranged_shape shapes = job_plan_shapes(plan);
	const struct range_box whole = range_bounds(shapes.range);
	struct range_point point = box_diagonal_point(shapes.range, &whole, 1, GRAIN_ROUND);
	autoworkload *workload = NULL;
	struct job_plan there = *plan;
	int64_t count;
	struct error ignored;

	if (range_find_valid(shapes, &whole, &point) &&
	    range_workload_new(shapes, point, &workload, &ignored) == 0)
		there.workload = workload;
	count = count_configs(&there);
	return (size_t)MAX(count, 0);
}

static int set_limits(struct job_plan *plan, struct error *err)
{
	const struct job_spec *spec = &plan->spec;
	struct job_limits *limits = &plan->limits;

	*limits = (struct job_limits){ spec->trials, spec->budget, spec->trial_timeout };
	if (spec->trials == 0 && spec->budget == 0 && job_plan_has_range(plan)) {
		limits->trials = (int64_t)range_default_trials(&plan->resolved.range,
							       count_range_configs(plan));
	} else if (spec->trials == 0 && spec->budget == 0) {
		limits->trials = streq(plan->strategy->name, "exhaustive") ? 0 : DEFAULT_TRIALS;
		if (plan->is_search && apply_task_budget(plan->workload, limits, err) < 0)
			return failure(err);
	}
	if (spec->trial_timeout > 0)
		return 0;
	limits->trial_timeout = plan->method == METHOD_MEASURED ? DEFAULT_TIMEOUT_SECONDS
								: EXTERNAL_TIMEOUT_SECONDS;
	/* Or a hang would take each short job's whole budget, and never be recorded. */
	if (limits->budget > 0)
		limits->trial_timeout = MIN(limits->trial_timeout, limits->budget / 3);
	return 0;
}

static int list_configs(struct job_plan *plan, struct error *err)
{
	struct config config;
	json_t *json;
	size_t i;

	if (plan->spec.configs && json_array_size(plan->spec.configs) == 0)
		return fail_input(err, "\"configs\" is empty");
	json_array_foreach(plan->spec.configs, i, json) {
		if (workload_read_config(plan->workload, json, &config, err) < 0) {
			err->kind = ERR_INPUT;
			return fail_at(err, "configs[%zu]", i);
		}
		config_set_add(&plan->listed, &config);
	}
	return 0;
}

int job_plan_make(struct engine *engine, json_t *request, struct job_plan *plan, struct error *err)
{
	struct job_spec *spec = &plan->spec;

	if (job_spec_from_json(request, spec, err) < 0 ||
	    !(plan->strategy = strategy_find(spec->strategy ? spec->strategy : "auto", err)))
		return failure(err);
	if (plan->is_search && spec->config)
		return fail_input(err, "only a bench job takes a config");
	if (!spec->has_seed)
		spec->seed = randombytes_random() >> 1;
	spec->has_seed = true;
	if (resolve(engine, plan, err) < 0 ||
	    (plan->resolved.shared->task->is_external ? plan_external(plan, err)
						      : plan_measured(engine, plan, err)) < 0 ||
	    plan_range(plan, err) < 0 || make_workload(plan, err) < 0 || set_limits(plan, err) < 0)
		return failure(err);
	return list_configs(plan, err);
}

void job_plan_free(struct job_plan *plan)
{
	config_set_free(&plan->listed);
	workload_free(plan->workload);
	resolved_workload_free(&plan->resolved);
	target_free(plan->placement.remote_target);
}

bool job_plan_allows(const struct job_plan *plan, const struct config *config)
{
	struct error ignored;

	return (config_set_count(&plan->listed) == 0 ||
		config_set_find(&plan->listed, config) >= 0) &&
	       filter_check(&plan->spec.filter, plan->workload, config, &ignored) == 0;
}

static double count_bytes(const struct workload *workload)
{
	struct value slots[SLOT_COUNT];
	struct argument argument;
	struct error ignored;
	double bytes = 0;

	workload_bind(workload, NULL, slots);
	for (size_t i = 0; i < workload->task->arg_count; i++) {
		if (params_needed(workload->task->args[i].size) > 0 ||
		    workload->task->args[i].access == ACCESS_SCALAR)
			continue;
		if (argument_evaluate(workload, i, slots, &argument, &ignored) == 0)
			bytes += (double)argument.count * argument.type->bits / 8;
	}
	return bytes;
}

/* Or the job would fail only when it came to that end. */
static int check_largest_size(const struct job_plan *plan, struct error *err)
{
	const struct ranged_shape shapes = job_plan_shapes(plan);
	const struct range_box whole = range_bounds(shapes.range);
	const struct device *device = plan->resolved.device;
	double memory = device ? (double)json_get_integer(device->json, "memory_bytes") : 0;
	struct range_point point = whole.to;
	autoworkload *workload = NULL;
	struct config config;

	if (memory == 0)
		memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
	if (!range_find_valid(shapes, &whole, &point))
		return 0;
	if (range_workload_new(shapes, point, &workload, err) < 0 ||
	    (workload_default(workload, &config, err) == 0 &&
	     arguments_check(workload, &config, err) < 0))
		return fail_at(err, "shape: the range is too large: at its end");
	if (device && count_bytes(workload) > memory)
		return fail_input(err,
				  "shape: the range is too large: at its end the arguments take "
				  "%.3g GB, and the device has %.3g GB",
				  count_bytes(workload) / 1e9, memory / 1e9);
	return 0;
}

int job_plan_check(const struct job_plan *plan, struct error *err)
{
	const struct cancel_token cancel = { .deadline = clock_now() + EXAMPLE_SECONDS };
	struct config example;
	struct config_properties properties;
	struct space space;
	int status;

	/* What fits an unknown device is for its host to say. */
	if (plan->placement.is_outbound && !*plan->placement.queue.string)
		return 0;
	space_init(&space, plan->workload, &cancel, err);
	space.filter = plan->spec.filter;
	status = space_example(&space, &example);
	/* In a space this sparse, the job itself must do the looking. */
	if (status == ERR_STOPPED)
		return 0;
	if (status < 0 || arguments_check(plan->workload, &example, err) < 0 ||
	    properties_of(plan->workload, &example, &properties, err) < 0)
		return fail_at(err, "task %s", plan->workload->task->name);
	return job_plan_has_range(plan) && check_largest_size(plan, err) < 0 ? failure(err) : 1;
}

/*
 * Workers may read the paths that a task names only at the word of whoever sent it. One that is
 * asked for by name counts only if an admin stored it.
 */
static json_t *environment_with_paths(const struct job_plan *plan)
{
	const struct task *task = plan->resolved.shared->task;
	bool is_vouched_for = plan->spec.words.task_definition || plan->is_own_task;
	json_t *environment = json_object();
	autotext paths = { 0 };

	json_object_update(environment, plan->spec.environment);
	text_add_task_paths(&paths, task);
	/* So that it is not empty, which stands for a task that nobody vouches for. */
	text_add(&paths, task->compiler ? ":" : "");
	if (paths.length > 0 && !json_object_get(environment, TASK_PATHS_VARIABLE))
		json_object_set_new(environment, TASK_PATHS_VARIABLE,
				    json_string(is_vouched_for ? paths.data : ""));
	return environment;
}

json_t *job_plan_to_request(const struct job_plan *plan)
{
	const struct resolved_workload *resolved = &plan->resolved;
	const struct shared_task *shared = resolved->shared;
	autojson *shape = range_to_json(&resolved->range, &resolved->shape);
	autojson *environment = environment_with_paths(plan);
	struct job_spec spec = plan->spec;

	spec.environment = json_object_size(environment) > 0 ? environment : NULL;
	spec.words = (struct workload_words){
		.task_name = shared->built_in ? shared->task->name : NULL,
		.task_definition = shared->built_in ? NULL : shared->task->definition,
		.shape_object = shape,
		.device = resolved->device ? resolved->device->id : NULL,
		.target_text = resolved->device ? NULL : resolved->target->text,
	};
	return job_spec_to_json(&spec);
}

static json_t *operations_of(const struct workload *workload)
{
	struct value slots[SLOT_COUNT], count;
	struct error ignored;

	workload_bind(workload, NULL, slots);
	if (!workload->task->operations ||
	    expr_number(workload->task->operations, slots, &count, &ignored) < 0)
		return NULL;
	return value_to_json(count);
}

static struct job_fleet route_of(const struct placement *placement)
{
	return (struct job_fleet){
		.id = placement->id.string,
		.queue = *placement->queue.string ? placement->queue.string : NULL,
		.target = placement->target ? placement->target->text : NULL,
		.device = placement->device,
		.home = placement->home ? placement->home->id : NULL,
		.wait = placement->wait,
	};
}

void job_plan_describe(const struct job_plan *plan, struct job *job)
{
	const struct task *task = plan->workload->task;
	const struct device *device = plan->resolved.device;

	job->device = device && !task->is_external ? device->id : task->backend;
	job->priority = plan->spec.priority;
	job->task = task->name;
	job->backend = task->backend;
	job->shape = job_hold(job, range_to_json(&plan->resolved.range, &plan->resolved.shape));
	if (!job_plan_has_range(plan))
		job->operations = job_hold(job, operations_of(plan->workload));
	job->method = plan->method;
	job->goal = task->goal;
	job->strategy = plan->strategy->name;
	job->seed = plan->spec.seed;
	job->cache = plan->cache;
	job->filter = plan->spec.filter;
	job->limits = plan->limits;
	job->is_search = plan->is_search;
	if (plan->is_search)
		job->space_size = job_plan_has_range(plan) ? SPACE_UNCOUNTED : count_configs(plan);
	if (plan->placement.is_outbound)
		job->fleet = route_of(&plan->placement);
}
