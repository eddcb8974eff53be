#include "cli/commands/query_words.h"
#include "lib/ask.h"
#include "tuner/space_count.h"

#define COUNTING_SECONDS 10
#define TOO_MANY_TO_COUNT 1e8

static json_t *count_to_json(double count)
{
	return count < 0x1p53 ? json_integer((json_int_t)count) : json_real(count);
}

static int describe(struct invocation *invocation, const struct workload *workload,
		    struct error *err)
{
	const struct cancel_token cancel = { .deadline = clock_now() + COUNTING_SECONDS };
	const struct task *task = workload->task;
	autojson *json = NULL;
	struct space space;
	double legal;
	int is_exact;

	space_init(&space, workload, &cancel, err);
	is_exact = space_count(&space, TOO_MANY_TO_COUNT, &legal);
	if (is_exact < 0)
		return is_exact;
	json = json_pack("{s:s, s:s, s:{}, s:o, s:o, s:b}", "task", task->name, "backend",
			 task->backend, "params", "combinations",
			 count_to_json(space_combinations(&space)), "legal", count_to_json(legal),
			 "exact", is_exact);
	if (workload_list_values(workload, json_object_get(json, "params"), err) < 0)
		return failure(err);
	if (invocation_print_json(invocation, json))
		return 0;
	for (size_t i = 0; i < task->param_count; i++) {
		autotext values = { 0 };

		text_add_value(&values, workload->values[i]);
		invocation_print(invocation, "%-24s %s", task->params[i].name,
				 text_string(&values));
	}
	invocation_print(invocation,
			 is_exact ? "%.0f of %.15g combinations are legal"
				  : "about %.2g of %.3g combinations are legal",
			 legal, space_combinations(&space));
	return 0;
}

static int run_space(struct invocation *invocation, struct error *err)
{
	CLEANUP(local_workload_free) struct local_workload local = { 0 };
	autoquerywords request = { 0 };
	autoreply reply = { 0 };

	if (query_words_read(invocation, &request, err) < 0 ||
	    ask_for_task(&invocation->connection, &request, &reply, err) < 0 ||
	    local_workload_make(&request, reply.task, &local, err) < 0)
		return failure(err);
	return describe(invocation, local.workload, err);
}

const struct command space_command = {
	.name = "space",
	.synopsis = "TASK [DIM=VALUE...]",
	.summary = "List a task's values, and count its legal configs",
	.options = OPTIONS(&target_option),
	.min_words = 1,
	.max_words = SIZE_MAX,
	.run = run_space,
};
