#include "tests/support/outcomes.h"

#include "task/load/load.h"

struct outcomes {
	const struct workload *workload;
	json_t *list;
	bool are_places;
};

static void release_task(void *task)
{
	task_free(task);
}

struct task *external_task(const char *fields)
{
	json_t *definition = parse("{'name': 't', 'backend': 'external', 'shape': {'n': 1}}");
	struct task *task;

	json_object_update(definition, parse(format("{%s}", fields)));
	assert_ok(task_parse(definition, &task, &test_error));
	return keep_until_end(task, release_task);
}

static void read_trial(const struct workload *workload, json_t *json, struct trial *out)
{
	json_object_update_missing(json, parse("{'status': 'ok', 'ratio': 1, 'samples': 5}"));
	*out = (struct trial){ .score = json_get_number(json, "score") };
	assert_ok(workload_read_config(workload, at(json, "config"), &out->config, &test_error));
	if (!streq(string_at(json, "status"), "ok"))
		json_object_del(json, "samples");
	assert_ok(outcome_from_json(json, &out->outcome, &test_error));
	if (out->score == 0)
		out->score = outcome_absolute_score(&out->outcome, workload->task->goal);
}

static int add(struct txn *txn, void *context)
{
	const struct outcomes *outcomes = context;
	const struct workload *workload = outcomes->workload;
	const struct setup setup = { workload->target->text,	 "cc 1", "", "cold", CACHE_COLD,
				     workload->task->source_hash };
	size_t count = json_array_size(outcomes->list);
	struct trial *trials = keep_until_end(calloc(count + 1, sizeof(*trials)), free);
	struct series series;
	int status = series_open(txn, workload, &setup, &series);

	for (size_t i = 0; i < count && status == 0; i++) {
		read_trial(workload, json_array_get(outcomes->list, i), &trials[i]);
		if (!outcomes->are_places)
			status = series_add_trial(txn, &series, &trials[i], 1, NOT_LISTED);
	}
	return status == 0 && outcomes->are_places
		       ? series_add_playoff(
				 txn, &series,
				 &(struct playoff_result){ trials, count, .served = count }, 1)
		       : status;
}

static void add_list(const struct workload *workload, const char *list, bool are_places)
{
	assert_ok(store_write(test_store(), add,
			      &(struct outcomes){ workload, parse(list), are_places },
			      &test_error));
}

void add_outcomes(const struct workload *workload, const char *list)
{
	add_list(workload, list, false);
}

void add_places(const struct workload *workload, const char *list)
{
	add_list(workload, list, true);
}

void add_many_outcomes(const char *pairs, int count)
{
	const struct task *task =
		external_task(format("'params': {'X': 'list(range(%d))'}", count));
	autotext list = { 0 };

	for (int i = 0; i < count; i++)
		text_printf(&list, "%s{'config': {'X': %d}, 'status': '%s', 'seconds': %d}",
			    i > 0 ? "," : "[", i, i % 10 == 9 ? "crash" : "ok", 2 * count - i);
	text_add(&list, "]");
	add_outcomes(workload_of(task, pairs, "llvm -model=a"), text_string(&list));
}
