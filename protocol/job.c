#include "protocol/job.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/memory.h"

static const char *const state_names[JOB_STATE_COUNT] = { "queued", "running", "done", "failed",
							  "cancelled" };
static const char *const method_names[METHOD_COUNT] = { "measured", "reported", "command",
							"recorded" };

const char *job_state_name(enum job_state state)
{
	return state_names[state];
}

int job_state_parse(const char *name, enum job_state *out, struct error *err)
{
	int found = name_index(state_names, JOB_STATE_COUNT, name);

	if (found < 0)
		return fail_input(err, "'%s' is no job's state", name);
	*out = (enum job_state)found;
	return 0;
}

const char *method_name(enum method method)
{
	return method_names[method];
}

enum method method_named(const char *name)
{
	int found = name_index(method_names, METHOD_COUNT, name);

	return found < 0 ? METHOD_COUNT : (enum method)found;
}

struct job job_new(uint32_t owner)
{
	return (struct job){ .state = JOB_QUEUED,
			     .owner = owner,
			     .created = time(NULL),
			     .priority = PRIORITY_NORMAL };
}

void job_free(struct job *job)
{
	free(job->leases);
	answer_free(&job->best);
	json_decref(job->json);
	json_decref(job->held);
	*job = (struct job){ 0 };
}

json_t *job_hold(struct job *job, json_t *json)
{
	if (!json)
		return NULL;
	if (!job->held)
		job->held = json_array();
	json_array_append_new(job->held, json);
	return json;
}

const char *job_hold_string(struct job *job, const char *string)
{
	return string ? json_string_value(job_hold(job, json_text(string))) : NULL;
}

int job_set_state(struct job *job, enum job_state state, struct error *err)
{
	if (job_is_finished(job))
		return fail(err, ERR_FAILED, "job %" PRIu64 " is %s, and cannot become %s", job->id,
			    job_state_name(job->state), job_state_name(state));
	job->state = state;
	if (job_is_finished(job))
		job->lease_count = 0;
	return 0;
}

void job_set_leases(struct job *job, const struct lease *leases, size_t count)
{
	free(job->leases);
	job->leases = xmemdup(leases, count * sizeof(*leases));
	job->lease_count = count;
}

int job_set_best(struct job *job, const struct answer *best, struct error *err)
{
	struct answer copy = { 0 };

	if (best->config && answer_copy(best, &copy, err) < 0)
		return failure(err);
	answer_free(&job->best);
	job->best = copy;
	return 0;
}

void job_set_error(struct job *job, const struct error *cause)
{
	job->error.code = error_info(cause->kind)->code;
	job->error.message = job_hold_string(job, cause->message);
}

int job_get_error(const struct job *job, struct error *err)
{
	if (!job->error.code)
		return 0;
	error_set(err, error_kind_of_code(job->error.code), "%s", job->error.message);
	return failure(err);
}

struct timing job_timing(const struct job *job)
{
	return job_has_best(job) ? job->best.timing : job->leader.timing;
}

/* These two give NULL for a field that is absent or null. */
static json_t *get(const json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);

	return json_is_null(value) ? NULL : value;
}

static const char *get_string(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static int read_workload(const json_t *json, struct job *job, struct error *err)
{
	const json_t *limits = get(json, "limits"), *size = json_object_get(json, "space_size");
	const char *method = get_string(json, "method");

	job->method = method ? method_named(method) : METHOD_MEASURED;
	if (job->method == METHOD_COUNT)
		return fail_input(err, "'%s' is no job's method", method);
	for (enum goal goal = GOAL_TIME; goal <= GOAL_MAXIMISE; goal++)
		if (streq(json_get_string(json, "goal"), goal_name(goal)))
			job->goal = goal;
	job->backend = json_get_string(json, "backend");
	job->shape = get(json, "shape");
	job->operations = get(json, "operations");
	job->strategy = json_get_string(json, "strategy");
	job->seed = json_get_integer(json, "seed");
	job->limits = (struct job_limits){ json_get_integer(limits, "trials"),
					   json_get_number(limits, "budget"),
					   json_get_number(limits, "trial_timeout") };
	job->is_search = size;
	job->space_size = json_is_integer(size) ? json_integer_value(size) : SPACE_UNCOUNTED;
	job->has_task_owner = get(json, "task_owner");
	job->task_owner = (uint32_t)json_get_integer(json, "task_owner");
	if (cache_mode_parse(json_get_string(json, "cache"), &job->cache, err) < 0 ||
	    priority_parse(json_get_string(json, "priority"), &job->priority, err) < 0)
		return failure(err);
	return filter_from_json(json, &job->filter, err);
}

static void read_progress(const json_t *json, struct job *job)
{
	const json_t *download = get(json, "download");

	job->elapsed = json_get_number(json, "elapsed");
	job->tried = json_get_integer(json, "tried");
	job->failed = json_get_integer(json, "failed");
	job->reused = json_get_integer(json, "reused");
	job->setup = get(json, "setup");
	job->default_config = get(json, "default");
	job->leader = job_leader_from_json(get(json, "leader"));
	job->download.file = get_string(download, "file");
	job->download.bytes = json_get_integer(download, "bytes");
	job->download.total = json_get_integer(download, "total");
}

static int read_leases(const json_t *json, struct job *job, struct error *err)
{
	const json_t *leases = get(json, "leases"), *each;
	size_t i;

	if (!leases)
		return 0;
	if (json_array_size(leases) > MAX_LEASES)
		return fail_input(err, "a job has at most %d leases", MAX_LEASES);
	job->has_leases = true;
	job->leases_issued = json_get_integer(json, "leases_issued");
	job->note = get(json, "note");
	job->lease_count = json_array_size(leases);
	job->leases = xcalloc(job->lease_count, sizeof(*job->leases));
	json_array_foreach(leases, i, each) {
		struct lease *lease = &job->leases[i];

		snprintf(lease->id, sizeof(lease->id), "%s", json_get_string(each, "id"));
		lease->config = get(each, "config");
		lease->attempt = json_get_integer(each, "attempt");
		lease->seconds = json_get_number(each, "seconds");
		lease->expires = json_get_number(each, "expires");
	}
	return 0;
}

static int read_results(const json_t *json, struct job *job, struct error *err)
{
	const json_t *withdrawn = get(json, "withdrawn"), *error = get(json, "error");

	if ((get(json, "best") && answer_from_json(get(json, "best"), &job->best, err) < 0) ||
	    comparison_from_json(get(json, "result"), &job->result, err) < 0)
		return failure(err);
	job->packages = get(json, "packages");
	job->withdrawn.config = get(withdrawn, "config");
	job->withdrawn.reason = json_get_string(withdrawn, "reason");
	job->error.code = error ? json_get_string(error, "code") : NULL;
	job->error.message = json_get_string(error, "message");
	job->warning = get_string(json, "warning");
	job->unconfined = get_string(json, "unconfined");
	job->trials = get(json, "trials");
	return 0;
}

static void read_fleet(const json_t *json, struct job *job)
{
	const json_t *fleet = get(json, "fleet");

	job->fleet = (struct job_fleet){
		.id = get_string(fleet, "errand"),
		.queue = get_string(fleet, "queue"),
		.target = get_string(fleet, "target"),
		.device = get_string(fleet, "device"),
		.home = get_string(fleet, "home"),
		.wait = json_get_bool(fleet, "wait"),
		.from = get_string(fleet, "from"),
		.member = get_string(fleet, "member"),
		.inherited = json_get_integer(fleet, "inherited"),
	};
	job->host = get_string(json, "host");
	job->lost_hosts = get(json, "lost_hosts");
}

int job_from_json(json_t *json, struct job *job, struct error *err)
{
	autojob read = {
		.id = (uint64_t)json_get_integer(json, "id"),
		.kind = json_get_string(json, "kind"),
		.cancel_requested = json_get_bool(json, "cancel_requested"),
		.owner = (uint32_t)json_get_integer(json, "owner"),
		.created = json_get_integer(json, "created"),
		.device = json_get_string(json, "device"),
		.priority = PRIORITY_NORMAL,
		.task = get_string(json, "task"),
		.json = json_incref(json),
	};

	if (job_state_parse(json_get_string(json, "state"), &read.state, err) < 0 ||
	    (read.task && read_workload(json, &read, err) < 0) || read_leases(json, &read, err) < 0)
		return failure(err);
	read_progress(json, &read);
	if (read_results(json, &read, err) < 0)
		return failure(err);
	read_fleet(json, &read);
	job_free(job);
	*job = read;
	read = (struct job){ 0 };
	return 0;
}

/* Takes over @value. With NULL the field stays absent, or if it was there, becomes null. */
static void put(json_t *object, const char *key, json_t *value)
{
	if (value || json_object_get(object, key))
		json_object_set_new(object, key, value ? value : json_null());
}

static void put_string(json_t *object, const char *key, const char *value)
{
	put(object, key, value ? json_text(value) : NULL);
}

static json_t *or_null(json_t *value)
{
	return value ? json_incref(value) : json_null();
}

static void write_workload(json_t *json, const struct job *job)
{
	const struct job_limits *limits = &job->limits;

	put_string(json, "task", job->task);
	put_string(json, "backend", job->backend);
	put(json, "shape", json_incref(job->shape));
	put_string(json, "device", job->device);
	put_string(json, "strategy", job->strategy);
	put(json, "seed", json_integer(job->seed));
	put_string(json, "cache", cache_mode_name(job->cache));
	put(json, "limits",
	    json_pack("{s:o?, s:o?, s:f}", "trials",
		      limits->trials > 0 ? json_integer(limits->trials) : NULL, "budget",
		      limits->budget > 0 ? json_real(limits->budget) : NULL, "trial_timeout",
		      limits->trial_timeout));
	put(json, "operations", or_null(job->operations));
	put_string(json, "priority", priority_name(job->priority));
	filter_to_json(&job->filter, json, &(struct error){ 0 });
	if (job->is_search)
		put(json, "space_size",
		    job->space_size == SPACE_UNCOUNTED ? json_null()
						       : json_integer(job->space_size));
	if (job->method != METHOD_MEASURED) {
		put_string(json, "method", method_name(job->method));
		put_string(json, "goal", goal_name(job->goal));
	}
	if (job->has_task_owner)
		put(json, "task_owner", json_integer(job->task_owner));
}

json_t *lease_to_json(const struct lease *lease)
{
	json_t *json = json_object();

	put_string(json, "id", lease->id);
	put(json, "config", json_incref(lease->config));
	if (lease->attempt > 0) {
		put(json, "attempt", json_integer(lease->attempt));
		put(json, "seconds", json_real(lease->seconds));
		put(json, "expires", json_real(lease->expires));
	}
	return json;
}

static void write_leases(json_t *json, const struct job *job)
{
	json_t *leases = json_array();

	for (size_t i = 0; i < job->lease_count; i++)
		json_array_append_new(leases, lease_to_json(&job->leases[i]));
	put(json, "leases", leases);
	put(json, "leases_issued", json_integer(job->leases_issued));
	put(json, "note", json_incref(job->note));
}

static void write_progress(json_t *json, const struct job *job)
{
	put(json, "leader",
	    job->setup && !job_has_leader(job) ? json_null() : job_leader_to_json(&job->leader));
	put(json, "default", json_incref(job->default_config));
	put(json, "setup", json_incref(job->setup));
	if (job->setup)
		put(json, "reused", json_integer(job->reused));
	if (job->download.file)
		put(json, "download",
		    json_pack("{s:o, s:I, s:I}", "file", json_text(job->download.file), "bytes",
			      (json_int_t)job->download.bytes, "total",
			      (json_int_t)job->download.total));
	if (job->cancel_requested)
		put(json, "cancel_requested", json_true());
}

static void write_results(json_t *json, const struct job *job)
{
	if (job->withdrawn.config)
		put(json, "withdrawn",
		    json_pack("{s:O, s:o}", "config", job->withdrawn.config, "reason",
			      json_text(job->withdrawn.reason)));
	put_string(json, "unconfined", job->unconfined);
	put(json, "result", comparison_to_json(&job->result));
	put(json, "packages", json_incref(job->packages));
	if (job->error.code)
		put(json, "error",
		    json_pack("{s:o, s:o}", "code", json_text(job->error.code), "message",
			      json_text(job->error.message)));
	put_string(json, "warning", job->warning);
	/* The answer for a range is not one config, and so is not left for "best" alone to show. */
	if (job->best.regions.count > 0)
		regions_to_json(&job->best.regions, json, &(struct error){ 0 });
}

/* An answer leaves out an interval that it lacks, and a job says so. */
static json_t *best_to_json(const struct job *job)
{
	json_t *json = job_has_best(job) ? answer_to_json(&job->best) : json_null();

	if (job_has_best(job) && !json_object_get(json, "speedup_interval"))
		put(json, "speedup_interval", json_null());
	return json;
}

static json_t *fleet_to_json(const struct job_fleet *fleet)
{
	json_t *json = json_object();

	put_string(json, "errand", fleet->id);
	put_string(json, "queue", fleet->queue);
	put_string(json, "target", fleet->target);
	put_string(json, "device", fleet->device);
	put_string(json, "home", fleet->home);
	put_string(json, "from", fleet->from);
	put_string(json, "member", fleet->member);
	if (fleet->from)
		put(json, "inherited", json_integer(fleet->inherited));
	else
		put(json, "wait", json_boolean(fleet->wait));
	return json;
}

json_t *job_to_json(const struct job *job)
{
	json_t *json = job->json ? json_copy(job->json) : json_object();

	put(json, "id", json_integer((json_int_t)job->id));
	put_string(json, "state", job_state_name(job->state));
	put(json, "owner", json_integer(job->owner));
	put(json, "created", json_integer(job->created));
	put(json, "elapsed", json_real(job->elapsed));
	put(json, "tried", json_integer(job->tried));
	put(json, "failed", json_integer(job->failed));
	put(json, "best", best_to_json(job));
	put_string(json, "kind", job->kind);
	if (job->task)
		write_workload(json, job);
	else
		put_string(json, "device", job->device);
	if (job->has_leases)
		write_leases(json, job);
	put(json, "fleet", job->fleet.id ? fleet_to_json(&job->fleet) : NULL);
	write_progress(json, job);
	write_results(json, job);
	put_string(json, "host", job->host);
	put(json, "lost_hosts", json_incref(job->lost_hosts));
	put(json, "trials", json_incref(job->trials));
	return json;
}
