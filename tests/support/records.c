#include "tests/support/records.h"

#include "store/lookup/lookup.h"

static struct store *store;

struct addition {
	struct records records;
	json_t *list;
	size_t served; /* 0 for single trials */
};

static void close_store(void *pointer)
{
	store_close(pointer);
	store = NULL;
}

struct store *test_store(void)
{
	if (!store) {
		assert_ok(store_open("store", &store, &test_error));
		keep_until_end(store, close_store);
	}
	return store;
}

static const char *compiler_of(struct records records)
{
	return records.compiler ? records.compiler : "cc 1";
}

static struct store *store_of(struct records records)
{
	return records.store ? records.store : test_store();
}

static int open_series(struct txn *txn, struct records records, struct series *out)
{
	const struct workload *workload = records.workload;
	const struct setup setup = { .target = workload->target->text,
				     .compiler = compiler_of(records),
				     .driver = "",
				     .method = cache_mode_name(records.cache),
				     .cache = records.cache,
				     .source = workload->task->source_hash };

	return series_open(txn, workload, &setup, out);
}

static int add(struct txn *txn, void *context)
{
	const struct addition *addition = context;
	const struct workload *workload = addition->records.workload;
	size_t count = json_array_size(addition->list);
	struct trial *trials = keep_until_end(calloc(count + 1, sizeof(*trials)), free);
	struct series series;

	if (open_series(txn, addition->records, &series) < 0)
		return failure(txn->err);
	for (size_t i = 0; i < count; i++) {
		double score = number_at(json_array_get(addition->list, i), "1");
		const json_t *third = json_array_get(json_array_get(addition->list, i), 2);
		const char *word = third ? json_string_value(third) : "";
		enum trial_status status = TRIAL_CRASH;

		trials[i] = (struct trial){
			.score = score,
			.outcome = { .seconds = score, .ratio = score, .samples = 1 }
		};
		if (streq(word, "varies"))
			trials[i].outcome.varies = true;
		else if (*word)
			assert_ok(trial_status_parse(word, &status, &test_error));
		if (score == 0)
			outcome_fail(&trials[i].outcome, status, "%4000s", "a long reason");
		if (workload_read_config(workload, at(json_array_get(addition->list, i), "0"),
					 &trials[i].config, txn->err) < 0 ||
		    (!addition->served &&
		     series_add_trial(txn, &series, &trials[i], 1, NOT_LISTED) < 0))
			return failure(txn->err);
	}
	return addition->served ? series_add_playoff(
					  txn, &series,
					  &(struct playoff_result){ trials, count, addition->served,
								    addition->records.filter },
					  1)
				: 0;
}

void add_playoff(struct records records, const char *list, size_t served)
{
	assert_ok(store_write(store_of(records), add,
			      &(struct addition){ records, parse(list), served }, &test_error));
}

void add_trials(struct records records, const char *list)
{
	add_playoff(records, list, 0);
}

struct checking {
	struct records records;
	struct nearby_check check;
};

static int write_check(struct txn *txn, void *context)
{
	const struct checking *checking = context;
	struct series series;

	return open_series(txn, checking->records, &series) < 0
		       ? failure(txn->err)
		       : series_add_nearby(txn, &series, &checking->check);
}

void add_check(struct records records, const char *config, double max_growth)
{
	struct checking checking = { records,
				     { .max_growth = max_growth, .has_fault = max_growth == 0 } };

	stpcpy(checking.check.reason, max_growth == 0 ? "it is wrong at an odd size" : "");
	assert_ok(workload_read_config(records.workload, parse(config), &checking.check.config,
				       &test_error));
	assert_ok(store_write(store_of(records), write_check, &checking, &test_error));
}

json_t *answer_for(struct records asker)
{
	const struct query query = { .shape = &asker.workload->shape,
				     .target = asker.workload->target,
				     .compiler = compiler_of(asker),
				     .cache = asker.cache,
				     .filter = asker.filter };
	autotxn txn = { 0 };
	autoanswer answer = { 0 };
	int status;

	assert_ok(store_read(store_of(asker), &txn, &test_error));
	status = lookup_best(&txn, &query, MATCH_DEFAULT, &answer);
	if (status == ERR_NO_ANSWER)
		return keep_json(error_to_json(&test_error));
	assert_ok(status);
	return keep_json(answer_to_json(&answer));
}
