#include "daemon/order.h"

#include <sodium.h>

#include "core/argument.h"
#include "core/build_environment.h"
#include "daemon/devices.h"
#include "daemon/fleet/placement.h"
#include "daemon/task_budget.h"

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

const char *method_name(enum method method)
{
	return method_names[method];
}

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

static int read_fields(json_t *request, struct subject_words *words, struct order *out,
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
	    subject_words_from_json(words, task, shape, target, err) < 0 ||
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

static json_t *given(const struct order *order, const char *field)
{
	json_t *json = json_object_get(order->request, field);

	return json_is_null(json) ? NULL : json;
}

static int check_measured(const struct order *order, struct error *err)
{
	static const char *const external_fields[] = { "configs", "idle_timeout" };
	const char *method = json_string_value(given(order, "method"));

	for (size_t i = 0; i < ARRAY_SIZE(external_fields); i++)
		if (given(order, external_fields[i]))
			return fail_input(err, "only the job of an external task takes \"%s\"",
					  external_fields[i]);
	if (method && !streq(method, method_names[METHOD_MEASURED]))
		return fail_input(err,
				  "%s is no external task, so its method is measured, not '%s'",
				  order->subject.shared->task->name, method);
	return 0;
}

/* With no device known yet, the subject keeps the target that was asked for. */
static int choose_device(struct engine *engine, struct order *order, const char *device,
			 bool may_leave, struct error *err)
{
	struct subject *subject = &order->subject;
	struct demand demand = { .spreads = order->spreads,
				 .waits = order->waits,
				 .may_leave = may_leave };
	struct placement placement = { 0 };
	int status;

	if (given(order, "target"))
		demand.wish.target = subject->target;
	else
		demand.wish.device = device ? device : subject->shared->task->backend;
	status = placement_choose(engine, &demand, &placement, err);
	order->route = placement.route;
	subject->device = placement.home;
	if (placement.target) {
		target_free(subject->own_target);
		subject->target = subject->own_target = placement.target;
	}
	if (placement.home)
		subject->target = placement.home->target;
	return status;
}

static int choose_method(struct order *order, struct error *err)
{
	const char *method = json_string_value(given(order, "method"));
	int found = method ? name_index(method_names, METHOD_RECORDED, method) : METHOD_REPORTED;

	if (order->is_bench || found == METHOD_MEASURED)
		return fail_input(err,
				  "%s is an external task, with no kernel to run; tune it with "
				  "`autotune tune FILE -- COMMAND`, with --name and --param in "
				  "place of FILE, or through /v1/leases",
				  order->subject.shared->task->name);
	if (found < 0)
		return fail_input(err, "method must be reported or command, not '%s'", method);
	if (given(order, "device") && !order->subject.device)
		return fail_input(err,
				  "this host has no such device; name the machine with a target");
	if (given(order, "cache") && order->cache == CACHE_COLD)
		return fail_input(err, "cache: nothing is flushed for an external task");
	order->method = given(order, RECORDING_FIELD) ? METHOD_RECORDED : (enum method)found;
	order->cache = CACHE_WARM;
	return 0;
}

static int read_listed(struct order *order, json_t *configs, struct error *err)
{
	struct config config;
	json_t *json;
	size_t i;

	if (configs && json_array_size(configs) == 0)
		return fail_input(err, "\"configs\" is empty");
	json_array_foreach(configs, i, json) {
		if (workload_read_config(order->workload, json, &config, err) < 0) {
			err->kind = ERR_INPUT;
			return fail_at(err, "configs[%zu]", i);
		}
		if (config_set_add(&order->listed, &config) < 0)
			return fail_memory(err);
	}
	return 0;
}

/* Without the share, a hang would take each short job's whole budget, and never be recorded. */
static double default_timeout(const struct order *order)
{
	double timeout = order->method == METHOD_MEASURED ? DEFAULT_TIMEOUT_SECONDS
							  : EXTERNAL_TIMEOUT_SECONDS;

	return order->budget > 0 ? MIN(timeout, order->budget / 3) : timeout;
}

/* A device that only the fleet may have says no more here than which back end is meant. */
static int resolve(struct engine *engine, struct subject_words words, bool may_leave,
		   struct subject *out, struct error *err)
{
	const struct device *own;

	if (may_leave && words.device &&
	    devices_find(engine->devices, words.device, &own, err) == ERR_NOT_FOUND)
		words.device = device_name_backend(words.device);
	return subject_resolve(engine, &words, out, err);
}

static int read_order(struct engine *engine, json_t *request, bool may_leave, struct order *out,
		      struct error *err)
{
	struct subject *subject = &out->subject;
	struct subject_words words = { 0 };

	out->request = json_incref(request);
	if (read_fields(request, &words, out, err) < 0 ||
	    resolve(engine, words, may_leave, subject, err) < 0)
		return failure(err);
	if (subject->shared->task->is_external
		    ? choose_method(out, err) < 0
		    : check_measured(out, err) < 0 ||
			      choose_device(engine, out, words.device, may_leave, err) < 0)
		return failure(err);
	/* The workload gets the task's copy, whose hash the job settles when it starts. */
	if (filter_check_task(&out->filter, subject->shared->task, err) < 0 ||
	    subject_set_source_hash(subject, subject->shared->task->source_hash, err) < 0 ||
	    workload_new(&subject->shape, subject->target, &out->workload, err) < 0 ||
	    order_take_task_budget(out, err) < 0)
		return failure(err);
	if (out->timeout == 0)
		out->timeout = default_timeout(out);
	return read_listed(out, given(out, "configs"), err);
}

int order_read(struct engine *engine, json_t *request, struct order *out, struct error *err)
{
	return read_order(engine, request, false, out, err);
}

int order_receive(struct engine *engine, json_t *request, struct order *out, struct error *err)
{
	return read_order(engine, request, engine->fleet != NULL, out, err);
}

bool order_allows(const struct order *order, const struct config *config)
{
	struct error ignored;

	return (order->listed.count == 0 || config_set_find(&order->listed, config) >= 0) &&
	       filter_check(&order->filter, order->workload, config, &ignored) == 0;
}

void order_free(struct order *order)
{
	config_set_free(&order->listed);
	workload_free(order->workload);
	subject_free(&order->subject);
	json_decref(order->request);
	json_decref(order->route);
}

int order_check(const struct order *order, struct error *err)
{
	const struct patience patience = { .deadline = clock_now() + EXAMPLE_SECONDS };
	struct config example;
	struct traits traits;
	struct space space;
	int status;

	/* What fits an unknown device is for its host to say. */
	if (order->route && !json_object_get(order->route, "queue"))
		return 0;
	space_init(&space, order->workload, &patience, err);
	space.filter = order->filter;
	status = space_example(&space, &example);
	/* In a space this sparse, the job itself must do the looking. */
	if (status == ERR_STOPPED)
		return 0;
	if (status < 0 || arguments_check(order->workload, &example, err) < 0 ||
	    traits_of(order->workload, &example, &traits, err) < 0)
		return fail_at(err, "task %s", order->workload->task->name);
	if (order->is_bench && workload_default(order->workload, &example, err) < 0) {
		err->kind = ERR_INPUT;
		return fail_at(err, "there is nothing to compare with");
	}
	return order->config ? order_given_config(order, &example, err) : 0;
}

int order_given_config(const struct order *order, struct config *out, struct error *err)
{
	autojson *config = NULL;

	if (filter_default(&order->filter, order->workload, out, err) < 0)
		return failure(err);
	config = config_to_json(order->workload, out);
	if (json_object_update(config, order->config) < 0)
		return fail_memory(err);
	if (workload_read_config(order->workload, config, out, err) == 0 &&
	    filter_check(&order->filter, order->workload, out, err) == 0)
		return 0;
	err->kind = ERR_INPUT;
	return fail_at(err, "config");
}

json_t *order_to_request(const struct order *order)
{
	const struct shared_task *shared = order->subject.shared;
	const struct device *device = order->subject.device;
	autojson *request = json_copy(order->request);

	json_object_del(request, device ? "target" : "device");
	if (json_object_update_new(request,
				   json_pack("{s:o, s:o, s:s, s:I}", "task",
					     shared->built_in ? json_string(shared->task->name)
							      : json_incref(shared->task->bundle),
					     "shape", shape_to_json(&order->subject.shape),
					     device ? "device" : "target",
					     device ? device->id : order->subject.target->text,
					     "seed", (json_int_t)order->seed)) < 0)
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
static json_t *count_configs(const struct order *order)
{
	const struct patience patience = { .deadline = clock_now() + COUNTING_SECONDS };
	struct config config = { 0 };
	json_int_t count = 0;
	struct error ignored;
	struct space space;
	int found;

	if (order->listed.count > 0)
		return json_integer((json_int_t)order->listed.count);
	space_init(&space, order->workload, &patience, &ignored);
	space.filter = order->filter;
	if (space_combinations(&space) > MAX_COUNTED_CONFIGS)
		return json_null();
	for (found = space_seek(&space, &config); found > 0; found = space_advance(&space, &config))
		count++;
	return found == 0 ? json_integer(count) : json_null();
}

static json_t *external_details(const struct order *order)
{
	bool leases = order->method != METHOD_RECORDED;

	return json_pack("{s:s, s:s, s:o*, s:o*}", "method", method_name(order->method), "goal",
			 goal_name(order->workload->task->goal), "leases",
			 leases ? json_array() : NULL, "leases_issued",
			 leases ? json_integer(0) : NULL);
}

json_t *order_to_status(const struct order *order)
{
	const struct task *task = order->workload->task;
	const struct device *device = order->subject.device;
	autojson *status = json_pack(
		"{s:s, s:s, s:s, s:o, s:s, s:s, s:I, s:s, s:{s:o, s:o, s:f}, s:o, s:s}", "kind",
		order->is_bench ? "bench" : "tune", "task", task->name, "backend", task->backend,
		"shape", shape_to_json(&order->subject.shape), "device",
		task->is_external ? EXTERNAL_BACKEND
		: device	  ? device->id
				  : task->backend,
		"strategy", order->strategy->name, "seed", (json_int_t)order->seed, "cache",
		cache_mode_name(order->cache), "limits", "trials",
		order->trials > 0 ? json_integer(order->trials) : json_null(), "budget",
		order->budget > 0 ? json_real(order->budget) : json_null(), "trial_timeout",
		order->timeout, "operations", operations_of(order->workload), "priority",
		priority_names[order->priority]);
	struct error ignored;

	if (filter_to_json(&order->filter, status, &ignored) < 0)
		return NULL;
	if (!order->is_bench && json_object_set_new(status, "space_size", count_configs(order)) < 0)
		return NULL;
	if (order->route && json_object_set(status, "fleet", order->route) < 0)
		return NULL;
	if (task->is_external && json_object_update_new(status, external_details(order)) < 0)
		return NULL;
	return STEAL(status);
}
