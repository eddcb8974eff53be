/* The public API, on top of lib/ask.c. */
#include "base/clock.h"
#include "lib/autotune.h"
#include "lib/lock/confirm.h"

/* The first four are two pairs, and setting one of a pair clears the other. */
enum option {
	OPTION_SOCKET,
	OPTION_STORE,
	OPTION_TARGET,
	OPTION_DEVICE,
	OPTION_COMPILER,
	OPTION_CACHE,
	OPTION_REQUIRE,
	OPTION_WORKSPACE_LIMIT,
	OPTION_REPRODUCIBLE,
	OPTION_TIMEOUT,
	OPTION_LOCK,
	OPTION_FROZEN,
	OPTION_COUNT,
};

static const char *const option_names[OPTION_COUNT] = {
	"socket",  "store",	      "target",	      "device",	 "compiler", "cache",
	"require", "workspace-limit", "reproducible", "timeout", "lock",     "frozen"
};

struct autotune {
	char *options[OPTION_COUNT];
	double timeout;
	struct connection connection;
	struct error error;
};

struct autotune_answer {
	struct reply reply;
};

static int to_errno(int status)
{
	if (status >= 0)
		return 0;
	return status == ERR_NO_ANSWER		      ? -ENOENT
	       : error_info(status)->exit_status == 2 ? -EINVAL
						      : -EIO;
}

struct autotune *autotune_new(void)
{
	return calloc(1, sizeof(struct autotune));
}

void autotune_free(struct autotune *context)
{
	if (!context)
		return;
	connection_close(&context->connection);
	for (size_t i = 0; i < OPTION_COUNT; i++)
		free(context->options[i]);
	free(context);
}

static int set(struct autotune *context, const char *name, const char *value, struct error *err)
{
	int option = name ? name_index(option_names, OPTION_COUNT, name) : -1;
	char *copy;

	if (option < 0)
		return fail_input(err, "there is no setting '%s'", name ? name : "");
	if (option == OPTION_TIMEOUT && !value)
		context->timeout = 0;
	if (option == OPTION_TIMEOUT)
		return value ? duration_parse(value, &context->timeout, err) : 0;
	if (option == OPTION_FROZEN && value && !pattern_matches("@(true|false|1|0)", value))
		return fail_input(err, "frozen must be true or false, not '%s'", value);
	copy = value ? strdup(value) : NULL;
	if (value && !copy)
		return fail_memory(err);
	free(context->options[option]);
	context->options[option] = copy;
	if (value && option <= OPTION_DEVICE)
		free(STEAL(context->options[option ^ 1]));
	if (option <= OPTION_STORE) {
		connection_close(&context->connection);
		context->connection.socket_path = context->options[OPTION_SOCKET];
		context->connection.store = context->options[OPTION_STORE];
	}
	return 0;
}

int autotune_set(struct autotune *context, const char *name, const char *value)
{
	return to_errno(set(context, name, value, &context->error));
}

const char *autotune_error(const struct autotune *context)
{
	return context->error.message;
}

/* An answer that the lock file should have given is less than was asked for. */
static int ask_for_answer(struct autotune *context, const struct query_request *request,
			  struct reply *reply, struct error *err)
{
	const char *path = context->options[OPTION_LOCK];
	autotext why_not = { 0 };

	path = path ? path : env_value(LOCK_FILE_VARIABLE);
	if (ask_lock_first(&context->connection, path ? path : DEFAULT_LOCK_FILE,
			   pattern_matches("@(true|1)", context->options[OPTION_FROZEN]), request,
			   reply, &why_not, err) < 0)
		return failure(err);
	if (why_not.length > 0)
		text_printf(&reply->warning, "%s%s", reply->warning.length > 0 ? "; " : "",
			    why_not.data);
	return text_check(&why_not, err) < 0 ? failure(err) : text_check(&reply->warning, err);
}

static int get(struct autotune *context, const char *task, const char *shape,
	       struct autotune_answer *answer, struct error *err)
{
	char *const *options = context->options;
	struct query_request request = {
		.words.task_name = task,
		.words.shape_pairs = shape,
		.words.target_text = options[OPTION_TARGET],
		.words.device = options[OPTION_DEVICE],
		.compiler = callers_compiler(options[OPTION_COMPILER]),
		.cache = options[OPTION_CACHE],
		.require = options[OPTION_REQUIRE],
		.timeout = context->timeout,
	};

	if (!task)
		return fail_input(err, "no task is given");
	if (!answer)
		return fail_memory(err);
	if (filter_parse(options[OPTION_WORKSPACE_LIMIT], options[OPTION_REPRODUCIBLE],
			 &request.filter, err) < 0 ||
	    ask_for_answer(context, &request, &answer->reply, err) < 0)
		return failure(err);
	task_free(STEAL(answer->reply.task));
	return text_check(&answer->reply.text, err);
}

int autotune_get(struct autotune *context, const char *task, const char *shape,
		 struct autotune_answer **answer)
{
	struct autotune_answer *made = calloc(1, sizeof(*made));
	int status = get(context, task, shape, made, &context->error);

	if (status < 0)
		autotune_answer_free(made);
	else
		*answer = made;
	return to_errno(status);
}

void autotune_answer_free(struct autotune_answer *answer)
{
	if (!answer)
		return;
	reply_free(&answer->reply);
	free(answer);
}

static bool find_value(const struct autotune_answer *answer, const char *name, struct value *out)
{
	return value_from_json(json_object_get(answer->reply.best.config, name), out);
}

int autotune_answer_integer(const struct autotune_answer *answer, const char *name,
			    long long *value)
{
	struct value found;

	if (!find_value(answer, name, &found))
		return -ENOENT;
	if (!value_is_integer(found))
		return -EINVAL;
	*value = found.integer;
	return 0;
}

int autotune_answer_number(const struct autotune_answer *answer, const char *name, double *value)
{
	struct value found;

	if (!find_value(answer, name, &found))
		return -ENOENT;
	if (!value_is_number(found))
		return -EINVAL;
	*value = value_number(found);
	return 0;
}

int autotune_answer_string(const struct autotune_answer *answer, const char *name,
			   const char **value)
{
	struct value found;

	if (!find_value(answer, name, &found))
		return -ENOENT;
	if (found.kind != VALUE_STRING)
		return -EINVAL;
	*value = found.string;
	return 0;
}

const char *autotune_answer_match(const struct autotune_answer *answer)
{
	return match_name(answer->reply.best.match);
}

const char *autotune_answer_warning(const struct autotune_answer *answer)
{
	return answer->reply.warning.data;
}

const char *autotune_answer_json(const struct autotune_answer *answer)
{
	return answer->reply.text.data;
}
