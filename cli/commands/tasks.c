#include "cli/command.h"
#include "expr/value.h"

static int run_tasks(struct invocation *invocation, struct error *err)
{
	autojson *reply = NULL;
	json_t *task;
	size_t i;

	if (invocation_call(invocation, "GET", "/v1/tasks", NULL, &reply, err) < 0)
		return failure(err);
	if (invocation_print_json(invocation, reply))
		return 0;
	json_array_foreach(json_object_get(reply, "tasks"), i, task) {
		const char *description = json_get_string(task, "description");
		autotext shape = { 0 };

		text_add_pairs(&shape, json_object_get(task, "shape"));
		invocation_print(invocation, "%s (%s, %s)%s%s\n  %s", json_get_string(task, "name"),
				 json_get_string(task, "backend"),
				 json_get_bool(task, "built_in") ? "built in" : "stored",
				 *description ? ": " : "", description, text_string(&shape));
	}
	return 0;
}

const struct command tasks_command = {
	.name = "tasks",
	.synopsis = "",
	.summary = "List the built-in and stored tasks",
	.run = run_tasks,
};
