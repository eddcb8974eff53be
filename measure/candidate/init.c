#include "measure/candidate/init.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/memory.h"
#include "measure/candidate/hook.h"

static int copy_arguments(const struct init *init, const struct plan *plan,
			  struct hook_arguments *out, struct error *err)
{
	for (size_t i = 0; i < init->workload->task->arg_count; i++) {
		const struct buffer *input = init->inputs[i];

		if (!plan->operand_of[i] || !plan->operand_of[i]->is_buffer)
			continue;
		if (hook_argument_make(out, plan, i, input, err) < 0 ||
		    (input && buffer_read(input, 0, input->bytes, out->addresses[i], err) < 0))
			return failure(err);
	}
	return 0;
}

/* The rest of a copy's last page was zeros. */
static int check_bounds(const struct plan *plan, const struct hook_arguments *arguments,
			struct error *err)
{
	const struct task *task = plan->workload->task;

	for (size_t i = 0; i < task->arg_count; i++) {
		const struct mapping *copy = &arguments->copies[i];
		const struct argument *argument = &plan->arguments[i];

		for (size_t at = dtype_bytes(argument->type, argument->count); at < copy->bytes;
		     at++)
			if (copy->start[at] != 0)
				return fail_input(err, "init (%s) overran %s: wrote past its end",
						  task->init_entry, task->args[i].name);
	}
	return 0;
}

static int save_inputs(const struct init *init, const struct hook_arguments *arguments,
		       struct error *err)
{
	autofree char *draft = format_string("%s.%d", init->path, getpid());
	autoclose int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	for (size_t i = 0; fd >= 0 && i < init->workload->task->arg_count; i++) {
		const struct buffer *input = init->inputs[i];

		if (input && write_all(fd, arguments->addresses[i], input->bytes) < 0)
			return fail_errno(err, "cannot keep the inputs that init made");
	}
	return fd < 0 || rename(draft, init->path) < 0
		       ? fail_errno(err, "cannot keep the inputs that init made")
		       : 0;
}

static int run_init(const struct init *init, struct error *err)
{
	CLEANUP(hook_arguments_free) struct hook_arguments arguments = { 0 };
	autofree char *build = path_of_init_build(init->workload);
	autoplan plan = { 0 };
	const struct hook hook = { build, &plan, &arguments, init->heartbeat,
				   LONGEST_HOOK_SECONDS };
	struct hook_result result;

	if (plan_init(&plan, init->workload, init->config, true, err) < 0 ||
	    copy_arguments(init, &plan, &arguments, err) < 0 || hook_call(&hook, &result, err) < 0)
		return failure(err);
	if (!result.has_returned)
		return fail_input(err, "init (%s) %s", init->workload->task->init_entry,
				  result.account);
	return check_bounds(&plan, &arguments, err) < 0 ? failure(err)
							: save_inputs(init, &arguments, err);
}

static int load_input(const struct init *init, size_t index, FILE *file, struct error *err)
{
	struct buffer *input = init->inputs[index];
	autofree void *bytes = malloc(input->bytes);
	uint64_t filled = input->content_sum;

	if (!bytes)
		return fail_memory(err);
	if (fread(bytes, input->bytes, 1, file) != 1)
		return fail(err, ERR_FAILED, "cannot read the inputs that init made");
	if (buffer_upload(input, bytes, err) < 0 || buffer_seal(input, err) < 0)
		return failure(err);
	init->has_changed[index] = input->content_sum != filled;
	return 0;
}

int init_apply(const struct init *init, struct error *err)
{
	int status = 0;
	FILE *file;

	if (access(init->path, F_OK) < 0 && run_init(init, err) < 0)
		return failure(err);
	file = fopen(init->path, "re");
	if (!file)
		return fail_errno(err, "cannot read the inputs that init made");
	for (size_t i = 0; i < init->workload->task->arg_count && status == 0; i++)
		if (init->inputs[i])
			status = load_input(init, i, file, err);
	fclose(file);
	return status;
}
