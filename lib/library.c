/* The public face of lib/ask.c. */
#include "base/clock.h"
#include "lib/ask.h"
#include "lib/autotune.h"

/* Each of the first four is cleared by its neighbour. */
enum setting {
	SET_SOCKET,
	SET_STORE,
	SET_TARGET,
	SET_DEVICE,
	SET_COMPILER,
	SET_CACHE,
	SET_REQUIRE,
	SET_WORKSPACE_LIMIT,
	SET_REPRODUCIBLE,
	SET_TIMEOUT,
	SETTING_COUNT,
};

static const char *const setting_names[SETTING_COUNT] = {
	"socket", "store",   "target",		"device",	"compiler",
	"cache",  "require", "workspace-limit", "reproducible", "timeout"
};

struct autotune {
	char *settings[SETTING_COUNT];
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
	       : error_face(status)->exit_status == 2 ? -EINVAL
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
	for (size_t i = 0; i < SETTING_COUNT; i++)
		free(context->settings[i]);
	free(context);
}

static int set(struct autotune *context, const char *name, const char *value, struct error *err)
{
	int setting = name ? name_index(setting_names, SETTING_COUNT, name) : -1;
	char *copy;

	if (setting < 0)
		return fail_input(err, "there is no setting '%s'", name ? name : "");
	if (setting == SET_TIMEOUT && !value)
		context->timeout = 0;
	if (setting == SET_TIMEOUT)
		return value ? duration_parse(value, &context->timeout, err) : 0;
	copy = value ? strdup(value) : NULL;
	if (value && !copy)
		return fail_memory(err);
	free(context->settings[setting]);
	context->settings[setting] = copy;
	if (value && setting <= SET_DEVICE)
		free(STEAL(context->settings[setting ^ 1]));
	if (setting <= SET_STORE) {
		connection_close(&context->connection);
		context->connection.socket_path = context->settings[SET_SOCKET];
		context->connection.store = context->settings[SET_STORE];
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

static int get(struct autotune *context, const char *task, const char *shape,
	       struct autotune_answer *answer, struct error *err)
{
	autojson *pairs = json_text(shape ? shape : "");
	char *const *settings = context->settings;
	struct question question = {
		.task = task,
		.shape = pairs,
		.target = settings[SET_TARGET],
		.device = settings[SET_DEVICE],
		.compiler = callers_compiler(settings[SET_COMPILER]),
		.cache = settings[SET_CACHE],
		.require = settings[SET_REQUIRE],
		.timeout = context->timeout,
	};

	if (!task)
		return fail_input(err, "no task is given");
	if (!answer || !pairs)
		return fail_memory(err);
	if (filter_parse(settings[SET_WORKSPACE_LIMIT], settings[SET_REPRODUCIBLE],
			 &question.filter, err) < 0 ||
	    ask(&context->connection, &question, &answer->reply, err) < 0)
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
	return value_from_json(
		json_object_get(json_object_get(answer->reply.answer, "config"), name), out);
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
	return json_get_string(answer->reply.answer, "match");
}

const char *autotune_answer_warning(const struct autotune_answer *answer)
{
	return answer->reply.warning.data;
}

const char *autotune_answer_json(const struct autotune_answer *answer)
{
	return answer->reply.text.data;
}
