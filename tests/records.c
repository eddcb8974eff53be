#include "tests/records.h"

#include "store/lookup.h"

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

static int add(struct txn *txn, void *context)
{
	const struct addition *addition = context;
	const struct workload *workload = addition->records.workload;
	const struct setup setup = { workload->target->text,
				     compiler_of(addition->records),
				     "",
				     cache_mode_name(addition->records.cache),
				     addition->records.cache,
				     workload->task->source_hash };
	size_t count = json_array_size(addition->list);
	struct trial *trials = keep_until_end(calloc(count + 1, sizeof(*trials)), free);
	struct series series;

	if (series_open(txn, workload, &setup, &series) < 0)
		return failure(txn->err);
	for (size_t i = 0; i < count; i++) {
		double score = number_at(json_array_get(addition->list, i), "1");

		trials[i] = (struct trial){
			.score = score,
			.outcome = { .seconds = score, .ratio = score, .samples = 1 }
		};
		if (score == 0)
			outcome_fail(&trials[i].outcome, TRIAL_WRONG, "%4000s", "a long reason");
		if (workload_read_config(workload, at(json_array_get(addition->list, i), "0"),
					 &trials[i].config, txn->err) < 0 ||
		    (!addition->served &&
		     series_add_trial(txn, &series, &trials[i], 1, NOT_LISTED) < 0))
			return failure(txn->err);
	}
	return addition->served
		       ? series_add_playoff(txn, &series,
					    &(struct placing){ trials, count, addition->served,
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

json_t *answer_for(struct records asker)
{
	const struct query query = { &asker.workload->shape,
				     asker.workload->target,
				     compiler_of(asker),
				     NULL,
				     asker.cache,
				     NULL,
				     asker.filter };
	bool is_exact;
	autotext text = { 0 };
	autotxn txn = { 0 };

	assert_ok(store_read(store_of(asker), &txn, &test_error));
	assert_ok(lookup_answer(&txn, &query, MATCH_DEFAULT, &text, &is_exact));
	return keep_json(json_loads(text.data, 0, NULL));
}
