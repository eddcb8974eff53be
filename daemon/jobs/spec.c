#include "daemon/jobs/spec.h"

#include <sodium.h>

#include "daemon/fleet/placement.h"
#include "daemon/jobs/task_budget.h"
#include "daemon/workers/devices.h"
#include "task/argument.h"
#include "task/toolchain/build_environment.h"

#define DEFAULT_TRIALS 100
#define DEFAULT_TIMEOUT_SECONDS 10
/* A command may well be a whole build, or a whole training run. */
#define EXTERNAL_TIMEOUT_SECONDS 600
#define DEFAULT_IDLE_SECONDS 3600
#define EXAMPLE_SECONDS 2
#define COUNTING_SECONDS 0.2
#define MAX_COUNTED_CONFIGS 100000

static const char *const method_names[] = { "measured", "reported", "command", "recorded" };

const char *const priority_names[PRIORITY_COUNT] = { "low", "normal", "high" };

int read_duration(const char *field, json_t *json, double *out, struct error *err)
{
	autotext text = { 0 };

	if (!json)
		return 0;
	if (json_is_string(json))
		text_add(&text, json_string_value(json));
	else
		text_add_json(&text, json, JSON_COMPACT);
	if (text_check(&text, err) < 0)
		return failure(err);
	return duration_parse(text_string(&text), out, err) < 0 ? fail_at(err, "%s", field) : 0;
}

static int read_priority(const char *name, enum priority *out, struct error *err)
{
	int found = name_index(priority_names, PRIORITY_COUNT, name);

	if (found < 0)
		return fail_input(err, "priority must be low, normal or high, not '%s'", name);
	*out = (enum priority)found;
	return 0;
}

static int read_fields(json_t *request, struct workload_words *words, struct job_plan *out,
		       struct error *err)
{
	json_t *task = NULL, *shape = NULL, *target = NULL, *budget = NULL, *timeout = NULL;
	json_t *idle_timeout = NULL, *configs, *filter_part;
	const char *kind = "tune", *strategy = "auto", *cache = "cold", *method;
	const char *priority = "normal";
	bool detach; /* the scheduler's concern */
	const struct field fields[] = {
		{ "kind", FIELD_STRING, &kind, OPTIONAL },
		{ "task", FIELD_ANY, &task, REQUIRED },
		{ "shape", FIELD_ANY, &shape, OPTIONAL },
		{ "device", FIELD_STRING, &words->device, OPTIONAL },
		{ "target", FIELD_ANY, &target, OPTIONAL },
		{ "method", FIELD_STRING, &method, OPTIONAL },
		{ "configs", FIELD_ARRAY, &configs, OPTIONAL },
		{ "idle_timeout", FIELD_ANY, &idle_timeout, OPTIONAL },
		{ "trials", FIELD_INTEGER, &out->trials, OPTIONAL },
		{ "budget", FIELD_ANY, &budget, OPTIONAL },
		{ "trial_timeout", FIELD_ANY, &timeout, OPTIONAL },
		{ "strategy", FIELD_STRING, &strategy, OPTIONAL },
		{ "seed", FIELD_INTEGER, &out->seed, OPTIONAL },
		{ "cache", FIELD_STRING, &cache, OPTIONAL },
		{ "workspace_limit", FIELD_ANY, &filter_part, OPTIONAL },
		{ "reproducible", FIELD_ANY, &filter_part, OPTIONAL },
		{ "retune", FIELD_BOOL, &out->retune, OPTIONAL },
		{ "priority", FIELD_STRING, &priority, OPTIONAL },
		{ "detach", FIELD_BOOL, &detach, OPTIONAL },
		{ "spread", FIELD_BOOL, &out->spreads, OPTIONAL },
		{ "wait", FIELD_BOOL, &out->waits, OPTIONAL },
		{ "config", FIELD_OBJECT, &out->config, OPTIONAL },
		{ "compiler", FIELD_STRING, &out->compiler, OPTIONAL },
		{ "environment", FIELD_OBJECT, &out->environment, OPTIONAL },
	};

	out->seed = randombytes_random() >> 1;
	out->idle_timeout = DEFAULT_IDLE_SECONDS;
	if (json_read_fields(request, fields, ARRAY_SIZE(fields), err) < 0 ||
	    workload_words_from_json(words, task, shape, target, err) < 0 ||
	    read_duration("budget", budget, &out->budget, err) < 0 ||
	    read_duration("trial_timeout", timeout, &out->timeout, err) < 0 ||
	    read_duration("idle_timeout", idle_timeout, &out->idle_timeout, err) < 0 ||
	    filter_from_json(request, &out->filter, err) < 0 ||
	    build_environment_check(out->environment, err) < 0 ||
	    read_priority(priority, &out->priority, err) < 0 ||
	    cache_mode_parse(cache, &out->cache, err) < 0 ||
	    !(out->strategy = strategy_find(strategy, err)))
		return failure(err);
	out->is_bench = streq(kind, "bench");
	if (!out->is_bench && !streq(kind, "tune"))
		return fail_input(err, "kind must be tune, bench or pull, not '%s'", kind);
	if (out->config && !out->is_bench)
		return fail_input(err, "only a bench job takes a config");
	if (json_is_integer(json_object_get(request, "trials")) && out->trials < 1)
		return fail_input(err, "trials must be at least 1");
	if (out->trials == 0 && !budget && !streq(strategy, "exhaustive"))
		out->trials = DEFAULT_TRIALS;
	return 0;
}

static json_t *given(const struct job_plan *spec, const char *field)
{
	json_t *json = json_object_get(spec->request, field);

	return json_is_null(json) ? NULL : json;
}

static int check_measured(const struct job_plan *spec, struct error *err)
{
	static const char *const external_fields[] = { "configs", "idle_timeout" };
	const char *method = json_string_value(given(spec, "method"));

	for (size_t i = 0; i < ARRAY_SIZE(external_fields); i++)
		if (given(spec, external_fields[i]))
			return fail_input(err, "only the job of an external task takes \"%s\"",
					  external_fields[i]);
	if (method && !streq(method, method_names[METHOD_MEASURED]))
		return fail_input(err,
				  "%s is no external task, so its method is measured, not '%s'",
				  spec->resolved.shared->task->name, method);
	return 0;
}

/* With no device known yet, the subject keeps the target that was asked for. */
static int choose_device(struct engine *engine, struct job_plan *spec, const char *device,
			 bool may_leave, struct error *err)
{
	struct resolved_workload *resolved = &spec->resolved;
	struct demand demand = { .spreads = spec->spreads,
				 .waits = spec->waits,
				 .may_leave = may_leave };
	struct placement placement = { 0 };
	int status;

	if (given(spec, "target"))
		demand.selector.target = resolved->target;
	else
		demand.selector.device = device ? device : resolved->shared->task->backend;
	status = placement_choose(engine, &demand, &placement, err);
	spec->route = placement.route;
	resolved->device = placement.home;
	if (placement.target) {
		target_free(resolved->own_target);
		resolved->target = resolved->own_target = placement.target;
	}
	if (placement.home)
		resolved->target = placement.home->target;
	return status;
}

static int choose_method(struct job_plan *spec, struct error *err)
{
	const char *method = json_string_value(given(spec, "method"));
	int found = method ? name_index(method_names, METHOD_RECORDED, method) : METHOD_REPORTED;

	if (spec->is_bench || found == METHOD_MEASURED)
		return fail_input(err,
				  "%s is an external task, with no kernel to run; tune it with "
				  "`autotune tune FILE -- COMMAND`, with --name and --param in "
				  "place of FILE, or through /v1/leases",
				  spec->resolved.shared->task->name);
	if (found < 0)
		return fail_input(err, "method must be reported or command, not '%s'", method);
	if (given(spec, "device") && !spec->resolved.device)
		return fail_input(err,
				  "this host has no such device; name the machine with a target");
	if (given(spec, "cache") && spec->cache == CACHE_COLD)
		return fail_input(err, "cache: nothing is flushed for an external task");
	spec->method = given(spec, RECORDING_FIELD) ? METHOD_RECORDED : (enum method)found;
	spec->cache = CACHE_WARM;
	return 0;
}

static int read_listed(struct job_plan *spec, json_t *configs, struct error *err)
{
	struct config config;
	json_t *json;
	size_t i;

	if (configs && json_array_size(configs) == 0)
		return fail_input(err, "\"configs\" is empty");
	json_array_foreach(configs, i, json) {
		if (workload_read_config(spec->workload, json, &config, err) < 0) {
			err->kind = ERR_INPUT;
			return fail_at(err, "configs[%zu]", i);
		}
		if (config_set_add(&spec->listed, &config) < 0)
			return fail_memory(err);
	}
	return 0;
}

/* Without the share, a hang would take each short job's whole budget, and never be recorded. */
static double default_timeout(const struct job_plan *spec)
{
	double timeout = spec->method == METHOD_MEASURED ? DEFAULT_TIMEOUT_SECONDS
							 : EXTERNAL_TIMEOUT_SECONDS;

	return spec->budget > 0 ? MIN(timeout, spec->budget / 3) : timeout;
}

/* A device that only the fleet may have says no more here than which back end is meant. */
static int resolve(struct engine *engine, struct workload_words words, bool may_leave,
		   struct resolved_workload *out, struct error *err)
{
	const struct device *own;

	if (may_leave && words.device &&
	    devices_find(engine->devices, words.device, &own, err) == ERR_NOT_FOUND)
		words.device = device_name_backend(words.device);
	return workload_resolve(engine, &words, out, err);
}

static int read_spec(struct engine *engine, json_t *request, bool may_leave, struct job_plan *out,
		     struct error *err)
{
	struct resolved_workload *resolved = &out->resolved;
	struct workload_words words = { 0 };

	out->request = json_incref(request);
	if (read_fields(request, &words, out, err) < 0 ||
	    resolve(engine, words, may_leave, resolved, err) < 0)
		return failure(err);
	if (resolved->shared->task->is_external
		    ? choose_method(out, err) < 0
		    : check_measured(out, err) < 0 ||
			      choose_device(engine, out, words.device, may_leave, err) < 0)
		return failure(err);
	/* The workload gets the task's copy, whose hash the job settles when it starts. */
	if (filter_check_task(&out->filter, resolved->shared->task, err) < 0 ||
	    resolved_workload_set_source_hash(resolved, resolved->shared->task->source_hash, err) <
		    0 ||
	    workload_new(&resolved->shape, resolved->target, &out->workload, err) < 0 ||
	    job_plan_take_task_budget(out, err) < 0)
		return failure(err);
	if (out->timeout == 0)
		out->timeout = default_timeout(out);
	return read_listed(out, given(out, "configs"), err);
}

int job_plan_read(struct engine *engine, json_t *request, struct job_plan *out, struct error *err)
{
	return read_spec(engine, request, false, out, err);
}

int job_plan_receive(struct engine *engine, json_t *request, struct job_plan *out,
		     struct error *err)
{
	return read_spec(engine, request, engine->fleet != NULL, out, err);
}

bool job_plan_allows(const struct job_plan *spec, const struct config *config)
{
	struct error ignored;

	return (spec->listed.count == 0 || config_set_find(&spec->listed, config) >= 0) &&
	       filter_check(&spec->filter, spec->workload, config, &ignored) == 0;
}

void job_plan_free(struct job_plan *spec)
{
	config_set_free(&spec->listed);
	workload_free(spec->workload);
	resolved_workload_free(&spec->resolved);
	json_decref(spec->request);
	json_decref(spec->route);
}

int job_plan_check(const struct job_plan *spec, struct error *err)
{
	const struct cancel_token cancel = { .deadline = clock_now() + EXAMPLE_SECONDS };
	struct config example;
	struct traits traits;
	struct space space;
	int status;

	/* What fits an unknown device is for its host to say. */
	if (spec->route && !json_object_get(spec->route, "queue"))
		return 0;
	space_init(&space, spec->workload, &cancel, err);
	space.filter = spec->filter;
	status = space_example(&space, &example);
	/* In a space this sparse, the job itself must do the looking. */
	if (status == ERR_STOPPED)
		return 0;
	if (status < 0 || arguments_check(spec->workload, &example, err) < 0 ||
	    traits_of(spec->workload, &example, &traits, err) < 0)
		return fail_at(err, "task %s", spec->workload->task->name);
	if (spec->is_bench && workload_default(spec->workload, &example, err) < 0) {
		err->kind = ERR_INPUT;
		return fail_at(err, "there is nothing to compare with");
	}
	return spec->config ? job_plan_given_config(spec, &example, err) : 0;
}

int job_plan_given_config(const struct job_plan *spec, struct config *out, struct error *err)
{
	autojson *config = NULL;

	if (filter_default(&spec->filter, spec->workload, out, err) < 0)
		return failure(err);
	config = config_to_json(spec->workload, out);
	if (json_object_update(config, spec->config) < 0)
		return fail_memory(err);
	if (workload_read_config(spec->workload, config, out, err) == 0 &&
	    filter_check(&spec->filter, spec->workload, out, err) == 0)
		return 0;
	err->kind = ERR_INPUT;
	return fail_at(err, "config");
}

json_t *job_plan_to_request(const struct job_plan *spec)
{
	const struct shared_task *shared = spec->resolved.shared;
	const struct device *device = spec->resolved.device;
	autojson *request = json_copy(spec->request);

	json_object_del(request, device ? "target" : "device");
	if (json_object_update_new(request,
				   json_pack("{s:o, s:o, s:s, s:I}", "task",
					     shared->built_in ? json_string(shared->task->name)
							      : json_incref(shared->task->bundle),
					     "shape", shape_to_json(&spec->resolved.shape),
					     device ? "device" : "target",
					     device ? device->id : spec->resolved.target->text,
					     "seed", (json_int_t)spec->seed)) < 0)
		return NULL;
	return STEAL(request);
}

static json_t *operations_of(const struct workload *workload)
{
	struct value slots[SLOT_COUNT], count;
	struct error ignored;

	workload_bind(workload, NULL, slots);
	if (!workload->task->operations ||
	    expr_number(workload->task->operations, slots, &count, &ignored) < 0)
		return json_null();
	return value_to_json(count);
}

/* For telling the time left when the space ends before the budget. Null if there are many. */
static json_t *count_configs(const struct job_plan *spec)
{
	const struct cancel_token cancel = { .deadline = clock_now() + COUNTING_SECONDS };
	struct config config = { 0 };
	json_int_t count = 0;
	struct error ignored;
	struct space space;
	int found;

	if (spec->listed.count > 0)
		return json_integer((json_int_t)spec->listed.count);
	space_init(&space, spec->workload, &cancel, &ignored);
	space.filter = spec->filter;
	if (space_combinations(&space) > MAX_COUNTED_CONFIGS)
		return json_null();
	for (found = space_seek(&space, &config); found > 0; found = space_advance(&space, &config))
		count++;
	return found == 0 ? json_integer(count) : json_null();
}

static json_t *external_details(const struct job_plan *spec)
{
	bool leases = spec->method != METHOD_RECORDED;

	return json_pack("{s:s, s:s, s:o*, s:o*}", "method", method_name(spec->method), "goal",
			 goal_name(spec->workload->task->goal), "leases",
			 leases ? json_array() : NULL, "leases_issued",
			 leases ? json_integer(0) : NULL);
}

json_t *job_plan_to_status(const struct job_plan *spec)
{
	const struct task *task = spec->workload->task;
	const struct device *device = spec->resolved.device;
	autojson *status =
		json_pack("{s:s, s:s, s:s, s:o, s:s, s:s, s:I, s:s, s:{s:o, s:o, s:f}, s:o, s:s}",
			  "kind", spec->is_bench ? "bench" : "tune", "task", task->name, "backend",
			  task->backend, "shape", shape_to_json(&spec->resolved.shape), "device",
			  task->is_external ? EXTERNAL_BACKEND
			  : device	    ? device->id
					    : task->backend,
			  "strategy", spec->strategy->name, "seed", (json_int_t)spec->seed, "cache",
			  cache_mode_name(spec->cache), "limits", "trials",
			  spec->trials > 0 ? json_integer(spec->trials) : json_null(), "budget",
			  spec->budget > 0 ? json_real(spec->budget) : json_null(), "trial_timeout",
			  spec->timeout, "operations", operations_of(spec->workload), "priority",
			  priority_names[spec->priority]);
	struct error ignored;

	if (filter_to_json(&spec->filter, status, &ignored) < 0)
		return NULL;
	if (!spec->is_bench && json_object_set_new(status, "space_size", count_configs(spec)) < 0)
		return NULL;
	if (spec->route && json_object_set(status, "fleet", spec->route) < 0)
		return NULL;
	if (task->is_external && json_object_update_new(status, external_details(spec)) < 0)
		return NULL;
	return STEAL(status);
}
