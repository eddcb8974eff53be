/* The commands that start a job: tune and bench. */
#include <inttypes.h>

#include "base/clock.h"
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

/* A spec, with the JSON that it borrows from. */
struct job_request {
	struct job_spec spec;
	json_t *config, *toolchain;
};

static void job_request_free(struct job_request *request)
{
	json_decref(request->config);
	json_decref(request->toolchain);
}

#define autorequest CLEANUP(job_request_free) struct job_request

static int read_integer(const char *option, const char *word, int64_t *out, struct error *err)
{
	if (!word || parse_integer(word, out))
		return 0;
	return fail_input(err, "--%s must be a whole number below 2**63, not '%s'", option, word);
}

static int read_duration(const char *field, const char *word, double *out, struct error *err)
{
	return word && duration_parse(word, out, err) < 0 ? fail_at(err, "%s", field) : 0;
}

/* Takes JSON, such as an answer of `get --json` or its config, or else pairs. */
static int read_config(const char *word, json_t **out, struct error *err)
{
	autojson *config = NULL;
	const char *name;
	json_t *json;

	if (word[0] == '{') {
		if (json_parse(word, strlen(word), &config, err) < 0)
			return fail_at(err, "--config");
		json = json_object_get(config, "config");
		*out = json_incref(json_is_object(json) ? json : config);
		return 0;
	}
	if (pairs_to_json((char *const[]){ (char *)word }, 1, &config, err) < 0)
		return fail_at(err, "--config");
	json_object_foreach(config, name, json)
		if (json_put(config, name, value_to_json(value_from_word(json_string_value(json))),
			     err) < 0)
			return failure(err);
	*out = STEAL(config);
	return 0;
}

/* What the options say, but for the config and the compiler. */
static int read_spec(const struct invocation *invocation, const char *kind, struct job_spec *out,
		     struct error *err)
{
	const char *const *options = invocation->options;
	const char *priority = options[OPTION_PRIORITY], *cache = options[OPTION_CACHE];

	*out = JOB_SPEC_INIT;
	out->kind = kind;
	out->method = method_name(METHOD_MEASURED);
	out->device = options[OPTION_DEVICE];
	out->target_text = options[OPTION_TARGET];
	out->strategy = options[OPTION_STRATEGY];
	out->has_seed = options[OPTION_SEED];
	out->retune = options[OPTION_RETUNE];
	out->detach = options[OPTION_DETACH];
	out->wait = options[OPTION_WAIT];
	if (invocation_filter(invocation, &out->filter, err) < 0 ||
	    read_integer("trials", options[OPTION_TRIALS], &out->trials, err) < 0 ||
	    read_integer("seed", options[OPTION_SEED], &out->seed, err) < 0 ||
	    read_duration("budget", options[OPTION_BUDGET], &out->budget, err) < 0 ||
	    read_duration("trial_timeout", options[OPTION_TRIAL_TIMEOUT], &out->trial_timeout,
			  err) < 0 ||
	    (priority && priority_parse(priority, &out->priority, err) < 0) ||
	    (cache && cache_mode_parse(cache, &out->cache, err) < 0))
		return failure(err);
	return options[OPTION_TRIALS] ? job_spec_check_trials(out, err) : 0;
}

/* All but the task and its shape. */
static int read_request(const struct invocation *invocation, const char *kind,
			struct job_request *out, struct error *err)
{
	const char *config = invocation->options[OPTION_CONFIG];

	out->toolchain = json_object();
	if (read_spec(invocation, kind, &out->spec, err) < 0 ||
	    (config && read_config(config, &out->config, err) < 0) ||
	    job_add_toolchain(out->toolchain,
			      callers_compiler(invocation->options[OPTION_COMPILER]), err) < 0)
		return failure(err);
	out->spec.config = out->config;
	out->spec.compiler = json_string_value(json_object_get(out->toolchain, "compiler"));
	out->spec.environment = json_object_get(out->toolchain, "environment");
	return 0;
}

static int run_job(struct invocation *invocation, const struct job_spec *spec, struct error *err)
{
	autojson *request = job_spec_to_json(spec);
	autojob job = { 0 };

	if (job_call(invocation, "POST", "/v1/jobs", request, &job, err) < 0)
		return failure(err);
	if (spec->detach) {
		invocation->connection.engine_stays = true;
		if (!job_print_json(invocation, &job))
			invocation_print(invocation, "%" PRIu64, job.id);
		return 0;
	}
	if (job_wait(invocation, &job, true, job.is_search && !invocation->options[OPTION_QUIET],
		     err) < 0)
		return failure(err);
	return job_print_result(invocation, &job, err);
}

static int run_on_words(struct invocation *invocation, const char *kind, struct error *err)
{
	autorequest request = { 0 };
	autojson *task = NULL;
	autojson *shape = NULL;
	autotask *file = NULL;

	if (read_request(invocation, kind, &request, err) < 0 ||
	    task_word_to_json(invocation->words[0], &file, &task, err) < 0 ||
	    pairs_to_json(invocation->words + 1, invocation->word_count - 1, &shape, err) < 0)
		return failure(err);
	request.spec.task = task;
	request.spec.shape = shape;
	return run_job(invocation, &request.spec, err);
}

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
	if (!invocation->options[OPTION_QUIET])
		log_info("tuning %s %s%s", json_get_string(miss, "task"),
			 json_get_string(miss, "shape"), text_string(&options));
}

static int finish_miss(struct batch *batch, struct error *err)
{
	struct invocation *invocation = batch->jobs->invocation;
	autojob job = { 0 };
	void *miss;

	if (job_set_wait(batch->jobs, !invocation->options[OPTION_QUIET], &job, &miss, err) < 0)
		return failure(err);
	/* They end in any order, so each result needs its heading. */
	if (batch->jobs->width > 1 && !invocation->options[OPTION_JSON])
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
	spec->task = json_object_get(miss, "task");
	spec->shape = json_object_get(miss, "shape");
	spec->device = *device ? device : NULL;
	spec->target_text = *device ? NULL : json_get_string(miss, "target");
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
		return tolerate(batch, run_job(jobs->invocation, &spec, err), err);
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

/* The budget is for each. */
static int tune_misses(struct invocation *invocation, struct error *err)
{
	autojobset jobs = { .invocation = invocation };
	autorequest request = { 0 };
	struct batch batch = { &jobs, &request.spec, 0 };
	autojson *reply = NULL;
	size_t elsewhere = 0, i;
	json_t *miss;

	if (read_request(invocation, "tune", &request, err) < 0 ||
	    invocation_call(invocation, "GET", "/v1/misses", NULL, &reply, err) < 0 ||
	    job_set_fit_to_fleet(&jobs, NULL, err) < 0)
		return failure(err);
	json_array_foreach(json_object_get(reply, "misses"), i, miss) {
		if (!is_tunable(miss, invocation->options[OPTION_DEVICE]))
			elsewhere++;
		else if (start_miss(&batch, miss, err) < 0)
			return failure(err);
	}
	while (jobs.count > 0)
		if (finish_miss(&batch, err) < 0)
			return failure(err);
	if (elsewhere > 0 && !invocation->options[OPTION_QUIET])
		log_warning("%zu of the misses are for other devices; `autotune misses` lists them",
			    elsewhere);
	return batch.failed > 0 ? fail(err, ERR_FAILED, "%zu of the misses could not be tuned",
					  batch.failed)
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
	struct job_spec spec;

	if (misplaced != OPTION_COUNT)
		return fail_input(err, "--%s is not for a command, which runs here and as it is",
				  option_name(misplaced));
	if (read_spec(invocation, "tune", &spec, err) < 0)
		return failure(err);
	return program_tune(invocation, spec, err);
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
