#include "cli/jobs/tune_misses.h"

#include "base/log.h"
#include "cli/jobs/job_set.h"
#include "cli/jobs/request.h"
#include "task/target/parse.h"

struct batch {
	struct job_set *jobs;
	const struct job_spec *spec; /* what the jobs have in common */
	size_t failed;
};

/* One miss that fails does not stop the rest, but Ctrl-C does. */
static int tolerate(struct batch *batch, int status, struct error *err)
{
	if (status >= 0 || status == ERR_STOPPED || status == ERR_UNREACHABLE ||
	    status == ERR_FORBIDDEN)
		return status;
	log_error("%s", err->message);
	batch->failed++;
	return 0;
}

static void announce_miss(const struct invocation *invocation, json_t *miss)
{
	autotext options = { 0 };
	struct filter filter;
	struct error ignored;

	if (filter_from_json(miss, &filter, &ignored) == 0)
		text_add_filter(&options, &filter);
	if (!option_given(invocation, &quiet_option))
		log_info("tuning %s %s%s", json_get_string(miss, "task"),
			 json_get_string(miss, "shape"), text_string(&options));
}

static int finish_miss(struct batch *batch, struct error *err)
{
	struct invocation *invocation = batch->jobs->invocation;
	autojob job = { 0 };
	void *miss;

	if (job_set_wait(batch->jobs, !option_given(invocation, &quiet_option), &job, &miss, err) <
	    0)
		return failure(err);
	/* They end in any order, so each result needs its heading. */
	if (batch->jobs->width > 1 && !option_given(invocation, &json_option))
		invocation_print(invocation, "%s %s", json_get_string(miss, "task"),
				 json_get_string(miss, "shape"));
	return tolerate(batch, job_print_result(invocation, &job, err), err);
}

static int spec_for_miss(json_t *miss, struct job_spec *spec, struct error *err)
{
	const char *device = json_get_string(
		miss, *json_get_string(miss, "tunable_on") ? "tunable_on" : "device");
	const char *cache = json_get_string(miss, "cache");
	struct filter filter;

	if (filter_from_json(miss, &filter, err) < 0)
		return failure(err);
	if (filter.limits_workspace)
		spec->filter.workspace_limit = filter.workspace_limit;
	spec->filter.limits_workspace |= filter.limits_workspace;
	spec->filter.reproducible |= filter.reproducible;
	spec->words = (struct workload_words){
		.task_name = json_get_string(miss, "task"),
		.shape_pairs = json_get_string(miss, "shape"),
		.device = *device ? device : NULL,
		.target_text = *device ? NULL : json_get_string(miss, "target"),
	};
	spec->spread = json_get_bool(miss, "in_fleet");
	return *cache ? cache_mode_parse(cache, &spec->cache, err) : 0;
}

static int start_miss(struct batch *batch, json_t *miss, struct error *err)
{
	struct job_set *jobs = batch->jobs;
	struct job_spec spec = *batch->spec;
	autojson *request = NULL;
	int status;

	if (spec_for_miss(miss, &spec, err) < 0)
		return failure(err);
	if (spec.detach) {
		announce_miss(jobs->invocation, miss);
		return tolerate(batch, job_submit_and_print(jobs->invocation, &spec, err), err);
	}
	request = job_spec_to_json(&spec);
	while ((status = job_set_add(jobs, request, miss, err)) == 0)
		if (finish_miss(batch, err) < 0)
			return failure(err);
	announce_miss(jobs->invocation, miss);
	return tolerate(batch, status, err);
}

static bool is_tunable(const json_t *miss, const char *device)
{
	const char *tunable_on = json_get_string(miss, "tunable_on");
	autotarget *target = NULL;
	struct error ignored;

	if (*tunable_on)
		return !device || after_prefix(tunable_on, device);
	if (!device || !json_get_bool(miss, "in_fleet"))
		return json_get_bool(miss, "in_fleet");
	if (*json_get_string(miss, "device"))
		return after_prefix(json_get_string(miss, "device"), device);
	return target_parse(json_get_string(miss, "target"), &target, &ignored) == 0 &&
	       streq(target_backend(target), device);
}

int tune_misses(struct invocation *invocation, struct error *err)
{
	autojobset jobs = { .invocation = invocation };
	autojobrequest request = { 0 };
	struct batch batch = { &jobs, &request.spec, 0 };
	autojson *reply = NULL;
	size_t elsewhere = 0, i;
	json_t *miss;

	if (job_request_from_options(invocation, "tune", &request, err) < 0 ||
	    invocation_call(invocation, "GET", "/v1/misses", NULL, &reply, err) < 0 ||
	    job_set_fit_to_fleet(&jobs, NULL, err) < 0)
		return failure(err);
	json_array_foreach(json_object_get(reply, "misses"), i, miss) {
		if (!is_tunable(miss, option_value(invocation, &device_option)))
			elsewhere++;
		else if (start_miss(&batch, miss, err) < 0)
			return failure(err);
	}
	while (jobs.count > 0)
		if (finish_miss(&batch, err) < 0)
			return failure(err);
	if (elsewhere > 0 && !option_given(invocation, &quiet_option))
		log_warning("%zu of the misses are for other devices; `autotune misses` lists them",
			    elsewhere);
	return batch.failed > 0
		       ? fail(err, ERR_FAILED, "%zu of the misses could not be tuned", batch.failed)
		       : 0;
}
