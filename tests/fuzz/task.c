/* Task files and T1 documents, with the shapes, configs and arguments that are made of them. */
#include "task/load/load.h"
#include "task/t1/t1.h"
#include "task/target/parse.h"
#include "task/workload/argument.h"
#include "task/workload/filter.h"
#include "tests/fuzz/fuzz.h"

#define TARGET "opencl -max_threads_per_block=256 -max_shared_memory_per_block=4096"

/* As the daemon gets it in a query, it must be the task that the client has. */
static void check_travels(const struct task *task)
{
	autojson *query = NULL;
	autojson *received = NULL;
	autotask *again = NULL;
	autotext sent = { 0 };

	must(accepted(task_to_query(task, &query, &fuzz_error)));
	text_add_json(&sent, query, JSON_COMPACT);
	must(accepted(json_parse(text_string(&sent), sent.length, &received, &fuzz_error)));
	must(accepted(task_parse(received, &again, &fuzz_error)));
	must(digest_equal(&task->identity, &again->identity));
	must(digest_equal(&task->source_hash, &again->source_hash));
	must(digest_equal(&task->definition_hash, &again->definition_hash));
}

static void check_config(const struct workload *workload, const struct config *config)
{
	autojson *json = config_to_json(workload, config);
	const struct filter strictest = { .limits_workspace = true, .reproducible = true };
	struct config again;

	must(json && accepted(workload_read_config(workload, json, &again, &fuzz_error)));
	must(config_equal(config, &again));
	accepted(arguments_check(workload, config, &fuzz_error));
	if (accepted(filter_default(&strictest, workload, &again, &fuzz_error)))
		must(workload_check(workload, &again, &fuzz_error) == 0 &&
		     filter_check(&strictest, workload, &again, &fuzz_error) == 0);
}

static void check_workload(const struct shape *shape)
{
	autoworkload *workload = NULL;
	autotarget *target = NULL;
	struct config config = { 0 };

	must(accepted(target_parse(TARGET, &target, &fuzz_error)));
	if (!accepted(workload_new(shape, target, &workload, &fuzz_error)))
		return;
	for (size_t i = 0; i < shape->task->param_count; i++) {
		must(workload->values[i].count > 0);
		config.picks[i] = (uint16_t)(workload->values[i].count - 1);
	}
	if (accepted(workload_check(workload, &config, &fuzz_error)))
		check_config(workload, &config);
	if (accepted(workload_default(workload, &config, &fuzz_error)))
		check_config(workload, &config);
}

static void check_shape(const struct shape *shape)
{
	autojson *json = shape_to_json(shape);
	struct shape again;

	shape_init(&again, shape->task);
	must(json && accepted(shape_read_json(&again, json, &fuzz_error)));
	for (size_t i = 0; i < shape->task->dim_count; i++)
		must(value_equal(shape->values[i], again.values[i]));
}

static bool check_task(json_t *document, const char *pairs)
{
	autofree char *storage = strdup(pairs);
	autotask *task = NULL;
	struct shape shape;

	if (!accepted(task_parse(document, &task, &fuzz_error)))
		return false;
	check_travels(task);
	shape_init(&shape, task);
	if (!accepted(shape_read_pairs(&shape, storage, &fuzz_error)))
		return false;
	check_shape(&shape);
	check_workload(&shape);
	return true;
}

/* A task, and after any "@" a shape for it. */
bool fuzz_task(const struct text *input)
{
	const char *text = text_string(input), *mark = strchrnul(text, '@');
	autojson *document = NULL;

	return accepted(json_parse(text, (size_t)(mark - text), &document, &fuzz_error)) &&
	       check_task(document, *mark ? mark + 1 : "");
}

bool fuzz_t1(const struct text *input)
{
	autojson *document = NULL;
	autojson *before = NULL;
	bool is_taken;

	if (!accepted(json_parse(text_string(input), input->length, &document, &fuzz_error)) ||
	    !t1_recognise(document))
		return false;
	before = json_deep_copy(document);
	is_taken = check_task(document, "");
	must(json_equal(document, before));
	return is_taken;
}
