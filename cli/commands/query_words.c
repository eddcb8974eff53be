#include "cli/commands/query_words.h"

#include "base/clock.h"
#include "cli/lock/lockfile.h"

void query_words_free(struct query_words *words)
{
	json_decref(words->question.shape);
}

int query_words_read(const struct invocation *invocation, struct query_words *out,
		     struct error *err)
{
	const char *const *options = invocation->options;
	const char *timeout =
		options[OPTION_TIMEOUT] ? options[OPTION_TIMEOUT] : env_value("AUTOTUNE_TIMEOUT");
	struct question *question = &out->question;

	*question = (struct question){
		.task = invocation->word_count > 0 ? invocation->words[0] : NULL,
		.workload = options[OPTION_WORKLOAD],
		.target = options[OPTION_TARGET],
		.device = options[OPTION_DEVICE],
		.compiler = callers_compiler(options[OPTION_COMPILER]),
		.cache = options[OPTION_CACHE],
		.require = options[OPTION_REQUIRE],
	};
	if (timeout && duration_parse(timeout, &question->timeout, err) < 0)
		return fail_at(err, "timeout");
	if (invocation_filter(invocation, &question->filter, err) < 0)
		return failure(err);
	if (question->task && pairs_to_json(invocation->words + 1, invocation->word_count - 1,
					    &question->shape, err) < 0)
		return failure(err);
	return question_check(question, err);
}

const char *invocation_lock_path(const struct invocation *invocation)
{
	const char *path = invocation->options[OPTION_LOCK] ? invocation->options[OPTION_LOCK]
							    : env_value("AUTOTUNE_LOCK");

	return path ? path : DEFAULT_LOCK_FILE;
}
