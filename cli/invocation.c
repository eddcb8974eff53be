#include "cli/invocation.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "task/task.h"

#define CALL_SECONDS 120

void invocation_free(struct invocation *invocation)
{
	connection_close(&invocation->connection);
	text_free(&invocation->output);
	free(STEAL(invocation->uses));
}

const char *option_next(const struct invocation *invocation, const struct option_spec *option,
			size_t *next)
{
	while (*next < invocation->use_count) {
		const struct option_use *use = &invocation->uses[(*next)++];

		if (use->option == option)
			return use->value;
	}
	return NULL;
}

const char *option_value(const struct invocation *invocation, const struct option_spec *option)
{
	const char *last = NULL, *value;

	for (size_t next = 0; (value = option_next(invocation, option, &next));)
		last = value;
	return last;
}

const struct option_spec *option_first_given(const struct invocation *invocation,
					     const struct option_spec *const *options)
{
	while (*options && !option_given(invocation, *options))
		options++;
	return *options;
}

void text_add_shell_option(struct text *command, const struct option_spec *option,
			   const char *value)
{
	if (!value)
		return;
	text_printf(command, " --%s ", option->name);
	text_add_shell_word(command, value);
}

void text_add_given_options(struct text *command, const struct invocation *invocation,
			    const struct option_spec *const *options)
{
	for (; *options; options++)
		text_add_shell_option(command, *options, option_value(invocation, *options));
}

int pairs_to_json(char *const *words, size_t count, json_t **out, struct error *err)
{
	autojson *object = json_object();

	for (size_t i = 0; i < count; i++)
		if (pairs_read(words[i], object, err) < 0)
			return failure(err);
	*out = STEAL(object);
	return 0;
}

int invocation_filter(const struct invocation *invocation, struct filter *out, struct error *err)
{
	return filter_parse(option_value(invocation, &workspace_limit_option),
			    option_given(invocation, &reproducible_option) ? "true" : NULL, out,
			    err);
}

int invocation_goal(const struct invocation *invocation, const char **out, struct error *err)
{
	bool minimises = option_given(invocation, &minimise_option);
	bool maximises = option_given(invocation, &maximise_option);

	if (minimises && maximises)
		return fail_input(err, "give --minimise or --maximise, not both");
	*out = minimises ? goal_name(GOAL_MINIMISE) : maximises ? goal_name(GOAL_MAXIMISE) : NULL;
	return 0;
}

int invocation_call(struct invocation *invocation, const char *method, const char *path,
		    const json_t *body, json_t **reply, struct error *err)
{
	return connection_call(
		&invocation->connection,
		&(struct http_call){
			.method = method, .path = path, .body = body, .timeout = CALL_SECONDS },
		reply, err);
}

void invocation_print(struct invocation *invocation, const char *format, ...)
{
	autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	line = vformat_string(format, args);
	va_end(args);
	make_printable(line);
	text_add_line(&invocation->output, line);
}

bool invocation_print_json(struct invocation *invocation, const json_t *json)
{
	if (!option_given(invocation, &json_option))
		return false;
	text_add_json(&invocation->output, json, 0);
	text_add(&invocation->output, "\n");
	return true;
}

int invocation_flush(struct invocation *invocation, struct error *err)
{
	struct text *output = &invocation->output;
	int status = 0;

	if (write_all(STDOUT_FILENO, output->data, output->length) < 0)
		status = fail_errno(err, "cannot write to standard output");
	text_free(output);
	return status;
}

int invocation_end(struct invocation *invocation, int status, struct error *err)
{
	struct error ignored;
	int printed = invocation_flush(invocation, status < 0 ? &ignored : err);

	if (status < 0 || printed < 0)
		log_error("%s", err->message);
	invocation_free(invocation);
	return status < 0 || printed < 0 ? error_info(err->kind)->exit_status : 0;
}
