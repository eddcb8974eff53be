#include "tests/support/compiling.h"

#include <ctype.h>

#include "measure/candidate/plan.h"
#include "task/load/load.h"
#include "tests/support/cards.h"
#include "tests/support/in_process.h"

#define MAX_TRIED_VALUES 12

static void release_task(void *task)
{
	task_free(task);
}

const struct task *load_task(const char *name)
{
	struct task *task;

	assert_ok(task_load(format("%s.json", name), &task, &test_error));
	return keep_until_end(task, release_task);
}

const char *build_failure(const struct task *task, json_t *device, const struct config *config)
{
	struct session *session = open_session(task, device, "'role': 'build'");
	const struct device_handle *handle = &session->buffers.handle;
	autoplan plan = { 0 };

	if (plan_init(&plan, session->workload, config, false, &test_error) < 0 ||
	    plan_build(&plan, handle->backend, handle->context, "./built", &test_error) < 0)
		return format("%s", test_error.message);
	return NULL;
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strstr(at, word)); at++)
		if ((at == text || !is_in_name(at[-1])) && !is_in_name(at[strlen(word)]))
			return true;
	return false;
}

size_t configs_to_compile(const struct task *task, const char *source,
			  struct config configs[MAX_TRIED_CONFIGS])
{
	const struct workload *workload = workload_of(task, "", H100);
	size_t count = 1;

	memset(configs, 0, MAX_TRIED_CONFIGS * sizeof(*configs));
	for (size_t i = 0; i < task->param_count; i++) {
		if (!has_word(source, task->params[i].name))
			continue;
		for (size_t pick = 1; pick < MIN(workload->values[i].count, MAX_TRIED_VALUES);
		     pick++) {
			expect(count < MAX_TRIED_CONFIGS, "%s has too many parameters", task->name);
			configs[count++].picks[i] = (uint16_t)pick;
		}
	}
	return count;
}
