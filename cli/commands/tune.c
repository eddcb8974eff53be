/* The commands that start a job: tune and bench. */
#include <inttypes.h>

#include "base/log.h"
#include "cli/jobs/job_set.h"
#include "cli/program/tune.h"
#include "expr/value.h"
#include "lib/query_request.h"

#define KERNEL_OPTIONS                                                                  \
	(TAKES(CACHE) | TAKES(DETACH) | TAKES(WAIT) | TAKES(PRIORITY) | TAKES(MISSES) | \
	 TAKES(COMPILER) | FILTER_OPTIONS)
#define COMMAND_OPTIONS                                                                 \
	(TAKES(NAME) | TAKES(PARAM) | TAKES(WHERE) | TAKES(DEFAULT) | TAKES(MINIMISE) | \
	 TAKES(MAXIMISE) | TAKES(REPEAT))

static int put_string(json_t *request, const char *field, const char *value, struct error *err)
{
	return value ? json_put(request, field, json_text(value), err) : 0;
}

static int put_integer(json_t *request, const char *field, const char *value, struct error *err)
{
	int64_t integer;

	if (!value)
		return 0;
	if (!parse_integer(value, &integer))
		return fail_input(err, "--%s must be a whole number below 2**63, not '%s'", field,
				  value);
	return json_put(request, field, json_integer(integer), err);
}

/* Takes JSON, such as an answer of `get --json` or its config, or else pairs. */
static int put_config(json_t *request, const char *given, struct error *err)
{
	autojson *config = NULL;
	const char *name;
	json_t *json;

	if (!given)
		return 0;
	if (given[0] == '{') {
		if (json_parse(given, strlen(given), &config, err) < 0)
			return fail_at(err, "--config");
		json = json_object_get(config, "config");
		return json_put(request, "config",
				json_incref(json_is_object(json) ? json : config), err);
	}
	if (pairs_to_json((char *const[]){ (char *)given }, 1, &config, err) < 0)
		return fail_at(err, "--config");
	json_object_foreach(config, name, json)
		if (json_put(config, name, value_to_json(value_from_word(json_string_value(json))),
			     err) < 0)
			return failure(err);
	return json_put(request, "config", STEAL(config), err);
}

/* All but the task and its shape. */
static int make_request(const struct invocation *invocation, const char *kind, json_t **out,
			struct error *err)
{
	const char *const *options = invocation->options;
	struct filter filter;

	if (invocation_filter(invocation, &filter, err) < 0 ||
	    json_give(out,
		      json_pack("{s:s, s:s, s:b, s:b}", "kind", kind, "method", "measured",
				"retune", options[OPTION_RETUNE] != NULL, "detach",
				options[OPTION_DETACH] != NULL),
		      err) < 0 ||
	    filter_to_json(&filter, *out, err) < 0 ||
	    put_string(*out, "device", options[OPTION_DEVICE], err) < 0 ||
	    put_string(*out, "target", options[OPTION_TARGET], err) < 0 ||
	    (options[OPTION_WAIT] && json_put(*out, "wait", json_true(), err) < 0) ||
	    put_string(*out, "budget", options[OPTION_BUDGET], err) < 0 ||
	    put_string(*out, "trial_timeout", options[OPTION_TRIAL_TIMEOUT], err) < 0 ||
	    put_string(*out, "strategy", options[OPTION_STRATEGY], err) < 0 ||
	    put_string(*out, "priority", options[OPTION_PRIORITY], err) < 0 ||
	    put_string(*out, "cache", options[OPTION_CACHE], err) < 0 ||
	    put_integer(*out, "trials", options[OPTION_TRIALS], err) < 0 ||
	    put_integer(*out, "seed", options[OPTION_SEED], err) < 0)
		return failure(err);
	return put_config(*out, options[OPTION_CONFIG], err);
}

static int run_job(struct invocation *invocation, const json_t *request, struct error *err)
{
	bool shows_progress = !invocation->options[OPTION_QUIET] &&
			      streq(json_get_string(request, "kind"), "tune");
	autojson *job = NULL;

	if (invocation_call(invocation, "POST", "/v1/jobs", request, &job, err) < 0)
		return failure(err);
	if (invocation->options[OPTION_DETACH]) {
		invocation->connection.engine_stays = true;
		if (!invocation_print_json(invocation, job))
			invocation_print(invocation, "%" PRId64, json_get_integer(job, "id"));
		return 0;
	}
	if (job_follow(invocation, &job, true, shows_progress, err) < 0)
		return failure(err);
	return job_print_result(invocation, job, err);
}

static int run_on_words(struct invocation *invocation, const char *kind, struct error *err)
{
	autojson *request = NULL;
	autotask *file = NULL;
	json_t *task, *shape;

	if (make_request(invocation, kind, &request, err) < 0 ||
	    job_add_toolchain(request, callers_compiler(invocation->options[OPTION_COMPILER]),
			      err) < 0 ||
	    task_word_to_json(invocation->words[0], &file, &task, err) < 0 ||
	    json_put(request, "task", task, err) < 0 ||
	    pairs_to_json(invocation->words + 1, invocation->word_count - 1, &shape, err) < 0 ||
	    json_put(request, "shape", shape, err) < 0)
		return failure(err);
	return run_job(invocation, request, err);
}

struct campaign {
	struct job_set *jobs;
	json_t *request; /* what the jobs have in common */
	size_t failed;
};

/* One miss that fails does not stop the rest, but Ctrl-C does. */
static int tolerate(struct campaign *campaign, int status, struct error *err)
{
	if (status >= 0 || status == ERR_STOPPED || status == ERR_UNREACHABLE ||
	    status == ERR_FORBIDDEN)
		return status;
	log_error("%s", err->message);
	campaign->failed++;
	return 0;
}

static void announce_miss(const struct invocation *invocation, json_t *miss)
{
	autotext options = { 0 };
	struct filter filter;
	struct error ignored;

	if (filter_from_json(miss, &filter, &ignored) == 0)
		text_add_filter(&options, &filter);
	if (!invocation->options[OPTION_QUIET])
		log_info("tuning %s %s%s", json_get_string(miss, "task"),
			 json_get_string(miss, "shape"), text_string(&options));
}

static int finish_miss(struct campaign *campaign, struct error *err)
{
	struct invocation *invocation = campaign->jobs->invocation;
	autojson *job = NULL;
	void *miss;

	if (job_set_take(campaign->jobs, !invocation->options[OPTION_QUIET], &job, &miss, err) < 0)
		return failure(err);
	/* They end in any order, so each result needs its heading. */
	if (campaign->jobs->width > 1 && !invocation->options[OPTION_JSON])
		invocation_print(invocation, "%s %s", json_get_string(miss, "task"),
				 json_get_string(miss, "shape"));
	return tolerate(campaign, job_print_result(invocation, job, err), err);
}

static int request_for_miss(const struct campaign *campaign, json_t *miss, json_t **out,
			    struct error *err)
{
	const char *device = json_get_string(
		miss, *json_get_string(miss, "tunable_on") ? "tunable_on" : "device");
	const char *cache = json_get_string(miss, "cache");
	struct filter filter;

	*out = json_copy(campaign->request);
	json_object_del(*out, "device");
	if (filter_from_json(miss, &filter, err) < 0 || filter_to_json(&filter, *out, err) < 0 ||
	    put_string(*out, "task", json_get_string(miss, "task"), err) < 0 ||
	    put_string(*out, "shape", json_get_string(miss, "shape"), err) < 0 ||
	    put_string(*out, *device ? "device" : "target",
		       *device ? device : json_get_string(miss, "target"), err) < 0 ||
	    (json_get_bool(miss, "in_fleet") && json_put(*out, "spread", json_true(), err) < 0))
		return failure(err);
	return put_string(*out, "cache", *cache ? cache : NULL, err);
}

static int start_miss(struct campaign *campaign, json_t *miss, struct error *err)
{
	struct job_set *jobs = campaign->jobs;
	autojson *request = NULL;
	int status;

	if (request_for_miss(campaign, miss, &request, err) < 0)
		return failure(err);
	if (jobs->invocation->options[OPTION_DETACH]) {
		announce_miss(jobs->invocation, miss);
		return tolerate(campaign, run_job(jobs->invocation, request, err), err);
	}
	while ((status = job_set_add(jobs, request, miss, err)) == 0)
		if (finish_miss(campaign, err) < 0)
			return failure(err);
	announce_miss(jobs->invocation, miss);
	return tolerate(campaign, status, err);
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

/* The budget is for each. */
static int tune_misses(struct invocation *invocation, struct error *err)
{
	autojobset jobs = { .invocation = invocation };
	struct campaign campaign = { &jobs, NULL, 0 };
	autojson *request = NULL;
	autojson *reply = NULL;
	size_t elsewhere = 0, i;
	json_t *miss;

	if (make_request(invocation, "tune", &request, err) < 0 ||
	    job_add_toolchain(request, callers_compiler(invocation->options[OPTION_COMPILER]),
			      err) < 0 ||
	    invocation_call(invocation, "GET", "/v1/misses", NULL, &reply, err) < 0 ||
	    job_set_fit_to_fleet(&jobs, NULL, err) < 0)
		return failure(err);
	campaign.request = request;
	json_array_foreach(json_object_get(reply, "misses"), i, miss) {
		if (!is_tunable(miss, invocation->options[OPTION_DEVICE]))
			elsewhere++;
		else if (start_miss(&campaign, miss, err) < 0)
			return failure(err);
	}
	while (jobs.count > 0)
		if (finish_miss(&campaign, err) < 0)
			return failure(err);
	if (elsewhere > 0 && !invocation->options[OPTION_QUIET])
		log_warning("%zu of the misses are for other devices; `autotune misses` lists them",
			    elsewhere);
	return campaign.failed > 0 ? fail(err, ERR_FAILED, "%zu of the misses could not be tuned",
					  campaign.failed)
				   : 0;
}

/* The first of @options that was given, or OPTION_COUNT. */
static enum option first_given(const struct invocation *invocation, uint64_t options)
{
	enum option option = 0;

	while (option < OPTION_COUNT && !(options >> option & 1 && invocation->options[option]))
		option++;
	return option;
}

static int tune_program(struct invocation *invocation, struct error *err)
{
	enum option misplaced = first_given(invocation, KERNEL_OPTIONS);
	autojson *request = NULL;

	if (misplaced != OPTION_COUNT)
		return fail_input(err, "--%s is not for a command, which runs here and as it is",
				  option_name(misplaced));
	if (make_request(invocation, "tune", &request, err) < 0)
		return failure(err);
	return program_tune(invocation, request, err);
}

static int run_tune(struct invocation *invocation, struct error *err)
{
	enum option for_command = first_given(invocation, COMMAND_OPTIONS);

	if (invocation->dashes_at < invocation->word_count)
		return tune_program(invocation, err);
	if (for_command != OPTION_COUNT)
		return fail_input(err, "--%s is for a command, which goes last, after --",
				  option_name(for_command));
	if (invocation->options[OPTION_MISSES] && invocation->options[OPTION_TARGET])
		return fail_input(err, "each miss has its own target; --device picks among them");
	if ((invocation->word_count > 0) == (invocation->options[OPTION_MISSES] != NULL))
		return fail_input(err, "usage: autotune tune %s", tune_command.synopsis);
	return invocation->word_count > 0 ? run_on_words(invocation, "tune", err)
					  : tune_misses(invocation, err);
}

static int run_bench(struct invocation *invocation, struct error *err)
{
	return run_on_words(invocation, "bench", err);
}

const struct command tune_command = {
	"tune",
	"TASK [DIM=VALUE...] | --misses | --name NAME --param P=1,2,4 -- COMMAND {P}",
	"Search for the best config, and store every trial",
	TAKES(DEVICE) | TAKES(TARGET) | TAKES(TRIALS) | TAKES(BUDGET) | TAKES(TRIAL_TIMEOUT) |
		TAKES(STRATEGY) | TAKES(SEED) | TAKES(RETUNE) | TAKES(QUIET) | KERNEL_OPTIONS |
		COMMAND_OPTIONS,
	0,
	SIZE_MAX,
	run_tune,
};

const struct command bench_command = {
	"bench",
	"TASK [DIM=VALUE...]",
	"Measure the stored config, or a given one, against the default",
	TAKES(DEVICE) | TAKES(TARGET) | TAKES(COMPILER) | TAKES(WAIT) | TAKES(CONFIG) |
		TAKES(CACHE) | TAKES(BUDGET) | TAKES(TRIAL_TIMEOUT) | TAKES(SEED) | TAKES(QUIET) |
		FILTER_OPTIONS,
	1,
	SIZE_MAX,
	run_bench,
};
