#include "daemon/order.h"

#include <sodium.h>

#include "core/argument.h"
#include "daemon/devices.h"

#define DEFAULT_TRIALS 100
#define DEFAULT_TIMEOUT_SECONDS 10
#define EXAMPLE_SECONDS 2

static int read_duration(const char *field, json_t *json, double *out, struct error *err)
{
	autotext text = { 0 };

	if (!json)
		return 0;
	if (json_is_string(json))
		text_add(&text, json_string_value(json));
	else
		text_add_json(&text, json, JSON_COMPACT);
	return duration_parse(text_string(&text), out, err) < 0 ? fail_at(err, "%s", field) : 0;
}

static int read_fields(json_t *request, struct subject_words *words, struct order *out,
		       struct error *err)
{
	json_t *task = NULL, *shape = NULL, *budget = NULL, *timeout = NULL;
	const char *kind = "tune", *strategy = "auto", *cache = "cold";
	bool detach; /* the scheduler's concern */
	const struct field fields[] = {
		{ "kind", FIELD_STRING, &kind, OPTIONAL },
		{ "task", FIELD_ANY, &task, REQUIRED },
		{ "shape", FIELD_ANY, &shape, OPTIONAL },
		{ "device", FIELD_STRING, &words->device, OPTIONAL },
		{ "trials", FIELD_INTEGER, &out->trials, OPTIONAL },
		{ "budget", FIELD_ANY, &budget, OPTIONAL },
		{ "trial_timeout", FIELD_ANY, &timeout, OPTIONAL },
		{ "strategy", FIELD_STRING, &strategy, OPTIONAL },
		{ "seed", FIELD_INTEGER, &out->seed, OPTIONAL },
		{ "cache", FIELD_STRING, &cache, OPTIONAL },
		{ "retune", FIELD_BOOL, &out->retune, OPTIONAL },
		{ "detach", FIELD_BOOL, &detach, OPTIONAL },
		{ "config", FIELD_OBJECT, &out->config, OPTIONAL },
	};

	out->seed = randombytes_random() >> 1;
	out->timeout = DEFAULT_TIMEOUT_SECONDS;
	if (json_read_fields(request, fields, ARRAY_SIZE(fields), err) < 0 ||
	    subject_words_from_json(words, task, shape, NULL, err) < 0 ||
	    read_duration("budget", budget, &out->budget, err) < 0 ||
	    read_duration("trial_timeout", timeout, &out->timeout, err) < 0 ||
	    cache_mode_parse(cache, &out->cache, err) < 0 ||
	    !(out->strategy = strategy_find(strategy, err)))
		return failure(err);
	/* Otherwise a hang would take each short job's whole budget, and never be recorded. */
	if (budget && !timeout)
		out->timeout = MIN(out->timeout, out->budget / 3);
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

int order_read(struct engine *engine, json_t *request, struct order *out, struct error *err)
{
	struct subject *subject = &out->subject;
	struct subject_words words = { 0 };

	out->request = json_incref(request);
	if (read_fields(request, &words, out, err) < 0 ||
	    subject_resolve(engine, &words, subject, err) < 0)
		return failure(err);
	if (!subject->device && devices_find(engine->devices, subject->shared->task->backend,
					     &subject->device, err) < 0) {
		err->kind = ERR_INPUT;
		return failure(err);
	}
	if (!devices_offers(engine->devices, subject->device))
		return fail_input(err, "the daemon is set not to run jobs on %s",
				  subject->device->id);
	return workload_new(&subject->shape, subject->device->target, &out->workload, err);
}

void order_free(struct order *order)
{
	workload_free(order->workload);
	subject_free(&order->subject);
	json_decref(order->request);
}

int order_check(const struct order *order, struct error *err)
{
	const struct patience patience = { .deadline = clock_now() + EXAMPLE_SECONDS };
	struct config example;
	struct space space;
	int status;

	space_init(&space, order->workload, &patience, err);
	status = space_example(&space, &example);
	/* In a space this sparse, the job itself must do the looking. */
	if (status == ERR_STOPPED)
		return 0;
	if (status < 0 || arguments_check(order->workload, &example, err) < 0)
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

	if (workload_default(order->workload, out, err) < 0)
		return failure(err);
	config = config_to_json(order->workload, out);
	if (json_object_update(config, order->config) < 0)
		return fail_memory(err);
	if (workload_read_config(order->workload, config, out, err) == 0)
		return 0;
	err->kind = ERR_INPUT;
	return fail_at(err, "config");
}

json_t *order_to_request(const struct order *order)
{
	const struct shared_task *shared = order->subject.shared;
	autojson *request = json_copy(order->request);

	if (json_object_update_new(request,
				   json_pack("{s:o, s:o, s:s, s:I}", "task",
					     shared->built_in ? json_string(shared->task->name)
							      : json_incref(shared->task->bundle),
					     "shape", shape_to_json(&order->subject.shape),
					     "device", order->subject.device->id, "seed",
					     (json_int_t)order->seed)) < 0)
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

json_t *order_to_status(const struct order *order)
{
	const struct task *task = order->workload->task;

	return json_pack("{s:s, s:s, s:s, s:o, s:s, s:s, s:I, s:s, s:{s:o, s:o, s:f}, s:o}", "kind",
			 order->is_bench ? "bench" : "tune", "task", task->name, "backend",
			 task->backend, "shape", shape_to_json(&order->subject.shape), "device",
			 order->subject.device->id, "strategy", order->strategy->name, "seed",
			 (json_int_t)order->seed, "cache", cache_mode_name(order->cache), "limits",
			 "trials", order->trials > 0 ? json_integer(order->trials) : json_null(),
			 "budget", order->budget > 0 ? json_real(order->budget) : json_null(),
			 "trial_timeout", order->timeout, "operations",
			 operations_of(order->workload));
}
