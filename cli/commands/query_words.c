#include "cli/commands/query_words.h"

#include "base/clock.h"
#include "lib/lock/lockfile.h"

const struct option_spec query_timeout_option = {
	.name = "timeout", .value = "TIME", .help = "how long to wait for the daemon (150ms)"
};

/* An option's value, or else that of an environment variable. */
static const char *option_or_variable(const struct invocation *invocation,
				      const struct option_spec *option, const char *variable)
{
	return option_given(invocation, option) ? option_value(invocation, option)
						: env_value(variable);
}

void query_words_free(struct query_request *request)
{
	json_decref(request->words.shape_object);
}

int query_words_read(const struct invocation *invocation, struct query_request *request,
		     struct error *err)
{
	const char *timeout =
		option_or_variable(invocation, &query_timeout_option, "AUTOTUNE_TIMEOUT");

	*request = (struct query_request){
		.words.task_name = invocation->word_count > 0 ? invocation->words[0] : NULL,
		.workload = option_value(invocation, &workload_option),
		.words.target_text = option_value(invocation, &target_option),
		.words.device = option_value(invocation, &device_option),
		.compiler = callers_compiler(option_value(invocation, &compiler_option)),
		.cache = option_value(invocation, &cache_option),
		.require = option_value(invocation, &require_option),
	};
	if (timeout && duration_parse(timeout, &request->timeout, err) < 0)
		return fail_at(err, "timeout");
	if (invocation_filter(invocation, &request->filter, err) < 0 ||
	    (request->words.task_name &&
	     pairs_to_json(invocation->words + 1, invocation->word_count - 1,
			   &request->words.shape_object, err) < 0))
		return failure(err);
	return query_request_check(request, err);
}

const char *invocation_lock_path(const struct invocation *invocation)
{
	const char *path = option_or_variable(invocation, &lock_option, LOCK_FILE_VARIABLE);

	return path ? path : DEFAULT_LOCK_FILE;
}
