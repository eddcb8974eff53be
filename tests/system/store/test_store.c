#include <math.h>
#include <sys/stat.h>

#include "store/db/table.h"
#include "store/store.h"
#include "tests/support/records.h"

static const char machine[] = "llvm -model=a -mtriple=x86_64-linux-gnu";

static struct records with_values(const char *values)
{
	const struct task *task = task_of(format(
		"'shape': {'n': 8}, 'sizes': ['n'], 'params': {'P': '%s'}, 'default': {'P': 1}",
		values));

	return (struct records){ .workload = workload_of(task, "", machine) };
}

static int64_t best(struct records asker)
{
	return integer_at(answer_for(asker), "config.P");
}

static void the_best_success_answers(STATE)
{
	struct records records = with_values("[1, 2, 3, 4]");

	assert_string_equal(string_at(answer_for(records), "match"), "default");
	add_trials(records, "[[{'P': 1}, 1], [{'P': 2}, 0.5], [{'P': 3}, 0], [{'P': 4}, 0.7]]");
	assert_int_equal(best(records), 2);
	assert_string_equal(string_at(answer_for(records), "match"), "model");
	assert_true(number_at(answer_for(records), "seconds") == 0.5);
	assert_int_equal(best(with_values("[1, 3, 4]")), 4);
}

static void a_later_trial_of_a_config_replaces_the_earlier(STATE)
{
	struct records records = with_values("[1, 2, 3]");

	add_trials(records, "[[{'P': 1}, 1], [{'P': 2}, 0.5], [{'P': 3}, 0.6], [{'P': 2}, 0.9]]");
	assert_int_equal(best(records), 3);
	add_playoff(records, "[[{'P': 3}, 0.6], [{'P': 2}, 0.9]]", 2);
	add_trials(records, "[[{'P': 3}, 0]]");
	assert_int_equal(best(records), 2);
}

static void the_latest_playoff_outranks_single_trials(STATE)
{
	struct records records = with_values("[1, 2, 3, 4]");

	add_trials(records, "[[{'P': 1}, 1], [{'P': 2}, 0.1], [{'P': 3}, 0.6], [{'P': 4}, 0.7]]");
	add_playoff(records, "[[{'P': 3}, 0.5], [{'P': 1}, 1]]", 1);
	assert_int_equal(best(records), 3);
	/* The default was there only to be beaten, and does not hide the trials that beat it. */
	assert_int_equal(best(with_values("[1, 4]")), 4);
	add_playoff(records, "[[{'P': 4}, 0.801], [{'P': 3}, 0.8]]", 2);
	assert_int_equal(best(records), 4);
}

static void tuning_a_smaller_space_does_not_spoil_the_larger(STATE)
{
	struct records large = with_values("[1, 2, 3]"), small = with_values("[1, 2]");

	add_playoff(large, "[[{'P': 3}, 0.5], [{'P': 2}, 0.6]]", 2);
	add_playoff(small, "[[{'P': 2}, 0.6], [{'P': 1}, 1]]", 2);
	assert_int_equal(best(small), 2);
	assert_int_equal(best(large), 3);
}

static void cache_methods_are_never_compared(STATE)
{
	struct records cold = with_values("[1, 2, 3]"), warm = cold, any = cold;

	warm.cache = CACHE_WARM;
	any.cache = CACHE_ANY;
	add_trials(warm, "[[{'P': 2}, 0.1]]");
	assert_int_equal(best(any), 2);
	assert_string_equal(string_at(answer_for(cold), "match"), "default");
	add_trials(cold, "[[{'P': 3}, 0.9]]");
	assert_int_equal(best(any), 3);
	assert_int_equal(best(warm), 2);
}

static void a_stale_record_serves_until_there_is_a_fresh_one(STATE)
{
	struct records old = with_values("[1, 2, 3]"), new = old;

	new.compiler = "cc 2";
	add_trials(old, "[[{'P': 2}, 0.1]]");
	assert_json(at(answer_for(new), "stale"), "['compiler']");
	add_trials(new, "[[{'P': 3}, 0.9]]");
	assert_int_equal(best(new), 3);
	assert_int_equal(best(old), 2);
	assert_json(at(answer_for(new), "stale"), "[]");
}

static void records_cross_models_but_not_architectures(STATE)
{
	struct records records = with_values("[1, 2]"), other = records;

	add_trials(records, "[[{'P': 2}, 0.5]]");
	other.workload =
		workload_of(records.workload->task, "", "llvm -model=b -mtriple=x86_64-linux-gnu");
	assert_string_equal(string_at(answer_for(other), "match"), "key");
	assert_contains(string_at(answer_for(other), "origin.target"), "-model=a");
	other.workload =
		workload_of(records.workload->task, "", "llvm -model=a -mtriple=aarch64-linux-gnu");
	assert_string_equal(string_at(answer_for(other), "match"), "default");
}

/* The daemon had the store open at its first size, and must follow another process's growth. */
static void the_map_grows_under_a_running_daemon(STATE)
{
	struct records records = with_values("range(1, 2000)");
	autotext failures = { 0 };
	struct stat file;

	start_daemon("--devices none");
	for (int i = 0; i < 1000; i++)
		text_printf(&failures, "[{'P': %d}, 0],", i + 3);
	for (int i = 0; i < 20; i++)
		add_trials(records, format("[%s [{'P': 2}, 0.5]]", failures.data));
	assert_int_equal(stat("store/data.mdb", &file), 0);
	assert_true(file.st_size > 128 << 20);
	assert_int_equal(integer_at(http("POST", "/v1/best",
					 format("{'task': %s, 'target': '%s'}",
						dump(records.workload->task->definition), machine))
					    .json,
				    "config.P"),
			 2);
}

static int put_nan(struct txn *txn, void *context)
{
	struct key key = key_of_number(1);

	(void)context;
	return table_put_json(txn, TABLE_JOBS, &key, json_pack("{s:f}", "elapsed", NAN));
}

static int add_nan_trial(struct txn *txn, void *workload)
{
	const struct setup setup = {
		((struct workload *)workload)->target->text, "", "", "", CACHE_COLD, { { 0 } }
	};
	struct series series;

	if (series_open(txn, workload, &setup, &series) < 0)
		return failure(txn->err);
	return series_add_trial(txn, &series, &(struct trial){ .score = NAN }, 0, NOT_LISTED);
}

static void what_json_cannot_hold_is_not_stored(STATE)
{
	assert_int_equal(store_write(test_store(), put_nan, NULL, &test_error), ERR_FAILED);
	assert_contains(test_error.message, "is not JSON");
	assert_int_equal(store_write(test_store(), add_nan_trial,
				     (void *)with_values("[1]").workload, &test_error),
			 ERR_FAILED);
	assert_contains(test_error.message, "not finite");
	run_ok("autotune check");
}

static int claim_next_format(struct txn *txn, void *context)
{
	struct key key = key_of("format", strlen("format")), next = key_of_number(STORE_FORMAT + 1);

	(void)context;
	return table_put(txn, TABLE_META, &key, next.bytes, next.length);
}

static void other_stores_are_refused_and_left_alone(STATE)
{
	assert_ok(store_write(test_store(), claim_next_format, NULL, &test_error));
	run_ok("mkdir junk && yes | head -c 20000 > junk/data.mdb && cksum */data.mdb > before");
	assert_contains(run_expecting(1, "autotune tune gemm").err,
			format("has format %d", STORE_FORMAT + 1));
	assert_contains(run_expecting(1, "autotuned --store junk --socket socket").err,
			"not an LMDB file");
	assert_contains(run_ok("autotune get gemm --store junk").err, "not an LMDB file");
	run_ok("cksum */data.mdb | cmp - before");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_best_success_answers),
		TEST(a_later_trial_of_a_config_replaces_the_earlier),
		TEST(the_latest_playoff_outranks_single_trials),
		TEST(tuning_a_smaller_space_does_not_spoil_the_larger),
		TEST(cache_methods_are_never_compared),
		TEST(a_stale_record_serves_until_there_is_a_fresh_one),
		TEST(records_cross_models_but_not_architectures),
		TEST(the_map_grows_under_a_running_daemon),
		TEST(what_json_cannot_hold_is_not_stored),
		TEST(other_stores_are_refused_and_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
