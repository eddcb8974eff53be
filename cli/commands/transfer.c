#include "cli/commands/transfer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "lib/query_request.h"

void text_add_parameter(struct text *path, const char *name, const char *value)
{
	if (!value)
		return;
	text_printf(path, "%c%s=", strchr(text_string(path), '?') ? '&' : '?', name);
	text_add_url_part(path, value);
}

int text_add_goal(struct text *path, const struct invocation *invocation, struct error *err)
{
	bool minimises = invocation->options[OPTION_MINIMISE];
	bool maximises = invocation->options[OPTION_MAXIMISE];

	if (minimises && maximises)
		return fail_input(err, "give --minimise or --maximise, not both");
	if (minimises || maximises)
		text_add_parameter(path, "goal",
				   goal_name(minimises ? GOAL_MINIMISE : GOAL_MAXIMISE));
	return 0;
}

int text_add_selection(struct text *path, const struct invocation *invocation, size_t word_count,
		       struct error *err)
{
	const char *word = word_count > 0 ? invocation->words[0] : NULL;
	autotask *task = NULL;
	autotext shape = { 0 };

	if (word && names_a_file(word) && task_load(word, &task, err) < 0)
		return failure(err);
	for (size_t i = 1; i < word_count; i++)
		text_printf(&shape, i > 1 ? ",%s" : "%s", invocation->words[i]);
	text_add_parameter(path, "task", task ? task->name : word);
	text_add_parameter(path, "shape", shape.data);
	text_add_parameter(path, "target", invocation->options[OPTION_TARGET]);
	return text_check(&shape, err) < 0 ? failure(err) : text_check(path, err);
}

int transfer_export(struct invocation *invocation, size_t word_count, const char *format,
		    const char *version, int fd, struct error *err)
{
	autojson *reply = NULL;
	autotext path = { 0 };

	text_add(&path, "/v1/export");
	text_add_parameter(&path, "format", format);
	text_add_parameter(&path, "name", invocation->options[OPTION_NAME]);
	text_add_parameter(&path, "version", version);
	if (text_add_selection(&path, invocation, word_count, err) < 0)
		return failure(err);
	return connection_call(&invocation->connection,
			       &(struct http_call){ .method = "GET",
						    .path = path.data,
						    .timeout = TRANSFER_SECONDS,
						    .download = &fd },
			       &reply, err);
}

int transfer_open(const char *file, int *fd, struct error *err)
{
	struct stat status;

	*fd = streq(file, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			       : open(file, O_RDONLY | O_CLOEXEC);
	if (*fd >= 0 && fstat(*fd, &status) == 0) {
		if (!S_ISDIR(status.st_mode))
			return 0;
		errno = EISDIR;
	}
	return fail_errno_as(err, ERR_INPUT, "cannot read %s", file);
}

int transfer_upload(struct invocation *invocation, const struct text *path, const char *file,
		    int fd, json_t **reply, struct error *err)
{
	const struct http_call call = {
		.method = "POST", .path = path->data, .timeout = TRANSFER_SECONDS, .upload = &fd
	};

	if (text_check(path, err) < 0 ||
	    connection_call(&invocation->connection, &call, reply, err) < 0)
		return fail_at(err, "%s", file);
	return 0;
}
