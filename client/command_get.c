#include "client/ask.h"
#include "client/command.h"
#include "client/format.h"
#include "core/clock.h"
#include "core/file.h"
#include "core/log.h"

static const struct format *choose_format(const struct invocation *invocation, struct error *err)
{
	const char *name = invocation->options[OPTION_FORMAT];

	if (!invocation->options[OPTION_JSON])
		return format_find(name ? name : "text", err);
	if (name && !streq(name, "json")) {
		error_set(err, ERR_INPUT, "give --json or --format %s, not both", name);
		return NULL;
	}
	return format_find("json", err);
}

static int print(struct invocation *invocation, const struct format *format,
		 const struct question *question, struct reply *reply, struct text *text,
		 struct error *err)
{
	struct printable printable = { .answer = reply->answer };
	autofree char *storage = NULL;
	struct shape shape;

	if (format->needs_task) {
		if (ask_for_task(&invocation->connection, question, reply, err) < 0 ||
		    shape_from_question(question, reply->task, &shape, &storage, err) < 0)
			return failure(err);
		printable.shape = &shape;
	}
	format->print(text, &printable);
	return text_check(text, err);
}

static int run_get(struct invocation *invocation, struct error *err)
{
	const char *const *options = invocation->options;
	const char *timeout =
		options[OPTION_TIMEOUT] ? options[OPTION_TIMEOUT] : env_value("AUTOTUNE_TIMEOUT");
	const struct format *format = choose_format(invocation, err);
	struct question question = { invocation->words[0],
				     NULL,
				     options[OPTION_TARGET],
				     options[OPTION_DEVICE],
				     options[OPTION_CACHE],
				     options[OPTION_REQUIRE],
				     0 };
	autoreply reply = { 0 };
	autojson *shape = NULL;
	autotext content = { 0 };

	if (!format ||
	    pairs_to_json(invocation->words + 1, invocation->word_count - 1, &shape, err) < 0)
		return failure(err);
	if (timeout && duration_parse(timeout, &question.timeout, err) < 0)
		return fail_at(err, "timeout");
	question.shape = shape;
	if (ask(&invocation->connection, &question, &reply, err) < 0 ||
	    print(invocation, format, &question, &reply,
		  options[OPTION_OUTPUT] ? &content : &invocation->output, err) < 0)
		return failure(err);
	if (reply.warning.length > 0 && !options[OPTION_QUIET])
		log_warning("%s", reply.warning.data);
	return options[OPTION_OUTPUT] ? file_update(options[OPTION_OUTPUT], &content, err) : 0;
}

const struct command get_command = {
	"get",
	"TASK [DIM=VALUE...]",
	"Print the best known config",
	TAKES(DEVICE) | TAKES(TARGET) | TAKES(CACHE) | TAKES(REQUIRE) | TAKES(FORMAT) |
		TAKES(OUTPUT) | TAKES(TIMEOUT) | TAKES(QUIET),
	1,
	SIZE_MAX,
	run_get,
};
