#include "cli/jobs/request.h"

#include <inttypes.h>

#include "base/clock.h"
#include "cli/jobs/following.h"
#include "cli/jobs/job_view.h"
#include "expr/value.h"
#include "lib/local_query.h"
#include "task/load/outside_files.h"

const struct option_spec detach_option = {
	.name = "detach", .help = "print the job's number, and do not wait for it"
};
const struct option_spec priority_option = {
	.name = "priority",
	.value = "LEVEL",
	.help = "low, normal or high, among waiting jobs (normal)"
};
const struct option_spec config_option = {
	.name = "config",
	.value = "PAIRS",
	.help = "such as A=1,B=2, or JSON; the rest as in the default"
};

const struct option_spec variants_option = {
	.name = "variants", .value = "N", .help = "for a range: at most N configs cover it (8)"
};

void job_request_free(struct job_request *request)
{
	json_decref(request->config);
	json_decref(request->toolchain);
}

static int read_integer(const struct invocation *invocation, const struct option_spec *option,
			int64_t *out, struct error *err)
{
	const char *word = option_value(invocation, option);

	if (!word || parse_integer(word, out))
		return 0;
	return fail_input(err, "--%s must be a whole number below 2**63, not '%s'", option->name,
			  word);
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
		json_object_set_new(config, name,
				    value_to_json(value_from_word(json_string_value(json))));
	*out = STEAL(config);
	return 0;
}

int job_spec_from_options(const struct invocation *invocation, const char *kind,
			  struct job_spec *out, struct error *err)
{
	const char *priority = option_value(invocation, &priority_option);
	const char *cache = option_value(invocation, &cache_option);

	*out = JOB_SPEC_INIT;
	out->kind = kind;
	out->method = method_name(METHOD_MEASURED);
	out->words.device = option_value(invocation, &device_option);
	out->words.target_text = option_value(invocation, &target_option);
	out->strategy = option_value(invocation, &strategy_option);
	out->has_seed = option_given(invocation, &seed_option);
	out->retune = option_given(invocation, &retune_option);
	out->detach = option_given(invocation, &detach_option);
	out->wait = option_given(invocation, &wait_option);
	if (invocation_filter(invocation, &out->filter, err) < 0 ||
	    read_integer(invocation, &trials_option, &out->trials, err) < 0 ||
	    read_integer(invocation, &variants_option, &out->variants, err) < 0 ||
	    (option_given(invocation, &variants_option) && job_spec_check_variants(out, err) < 0) ||
	    read_integer(invocation, &seed_option, &out->seed, err) < 0 ||
	    read_duration("budget", option_value(invocation, &budget_option), &out->budget, err) <
		    0 ||
	    read_duration("trial_timeout", option_value(invocation, &trial_timeout_option),
			  &out->trial_timeout, err) < 0 ||
	    (priority && priority_parse(priority, &out->priority, err) < 0) ||
	    (cache && cache_mode_parse(cache, &out->cache, err) < 0))
		return failure(err);
	return option_given(invocation, &trials_option) ? job_spec_check_trials(out, err) : 0;
}

int job_request_from_options(const struct invocation *invocation, const char *kind,
			     struct job_request *out, struct error *err)
{
	const char *config = option_value(invocation, &config_option);

	out->toolchain = json_object();
	if (job_spec_from_options(invocation, kind, &out->spec, err) < 0 ||
	    (config && read_config(config, &out->config, err) < 0) ||
	    job_add_toolchain(out->toolchain,
			      callers_compiler(option_value(invocation, &compiler_option)),
			      err) < 0)
		return failure(err);
	out->spec.config = out->config;
	out->spec.compiler = json_string_value(json_object_get(out->toolchain, "compiler"));
	out->spec.environment = json_object_get(out->toolchain, "environment");
	return 0;
}

int job_submit_and_print(struct invocation *invocation, const struct job_spec *spec,
			 struct error *err)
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
	if (job_wait(invocation, &job, true,
		     job.is_search && !option_given(invocation, &quiet_option), err) < 0)
		return failure(err);
	return job_print_result(invocation, &job, err);
}

int job_submit_words(struct invocation *invocation, const char *kind, struct error *err)
{
	autojobrequest request = { 0 };
	autojson *task = NULL;
	autojson *shape = NULL;
	autojson *with_copies = NULL;
	autotask *file = NULL;

	if (job_request_from_options(invocation, kind, &request, err) < 0 ||
	    task_word_to_json(invocation->words[0], &file, &task, err) < 0 ||
	    pairs_to_json(invocation->words + 1, invocation->word_count - 1, &shape, err) < 0)
		return failure(err);
	if (file && task_with_outside_files(file, &with_copies, err) < 0)
		return failure(err);
	request.spec.words.task_name = json_string_value(task);
	request.spec.words.task_definition = with_copies;
	request.spec.words.shape_object = shape;
	return job_submit_and_print(invocation, &request.spec, err);
}
