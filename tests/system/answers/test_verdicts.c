/* Configs that are wrong, that vary or that were not checked nearby, and what may be served. */
#include "store/lookup/lookup.h"
#include "store/replication/entries.h"
#include "store/replication/sharing.h"
#include "task/load/load.h"
#include "tests/support/records.h"

#define HERE "llvm -model=a"
#define SPACE "'shape': {'m': 16, 'n': 16}, 'sizes': ['m', 'n'], 'default': {'P': 1}, "
#define FIELDS SPACE "'params': {'P': [1, 2, 3, 4]}"
#define EDITED FIELDS ", 'files': {'t.c': 'int edited;'}"
#define TWO_THEN_THREE "[[{'P': 2}, 1], [{'P': 3}, 2]]"
#define GET "autotune get t.json --target '" HERE "' "

static struct records of(const char *fields, const char *shape)
{
	return (struct records){ .workload = workload_of(task_of(fields), shape, HERE) };
}

static struct records at_shape(const char *shape)
{
	return of(FIELDS, shape);
}

static struct records reproducible(struct records asker)
{
	asker.filter.reproducible = true;
	return asker;
}

static struct records in(struct store *store, struct records records)
{
	records.store = store;
	return records;
}

static int64_t best(struct records asker)
{
	return integer_at(answer_for(asker), "config.P");
}

static void assert_skips(struct records asker, int64_t answer, const char *reason)
{
	assert_int_equal(best(asker), answer);
	assert_contains(string_at(answer_for(asker), "skipped"), reason);
}

static void assert_no_answer(struct records asker, const char *reason)
{
	assert_contains(string_at(answer_for(asker), "error.message"), reason);
}

static void a_config_is_lent_only_as_far_as_it_was_checked(STATE)
{
	add_trials(at_shape(""), TWO_THEN_THREE);
	assert_skips(at_shape("m=17"), 1, "tuned for m=16 n=16 and never checked");
	add_check(at_shape(""), "{'P': 3}", 4);
	assert_skips(at_shape("m=17"), 3, "tuning that shape again");
	add_check(at_shape(""), "{'P': 2}", 2);
	add_check(at_shape(""), "{'P': 2}", 1);
	assert_int_equal(best(at_shape("m=32")), 2);
	assert_int_equal(best(at_shape("m=32,n=8")), 2);
	assert_skips(at_shape("m=32,n=17"), 3, "only up to 2 times");
	assert_int_equal(best(at_shape("m=33,n=8")), 1);

	add_check(at_shape(""), "{'P': 2}", 0);
	add_check(at_shape(""), "{'P': 2}", 4);
	assert_skips(at_shape("m=15"), 3, "it is wrong at an odd size");
	assert_int_equal(best(at_shape("")), 2);
	write_file("t.json", dump(definition_of(FIELDS)));
	assert_contains(run_ok("autotune explain t.json m=15 --target '" HERE "'").out,
			"it is wrong at an odd size");
}

static void a_check_holds_for_one_source_and_domain(STATE)
{
	add_trials(at_shape(""), TWO_THEN_THREE);
	add_check(at_shape(""), "{'P': 2}", 4);
	assert_int_equal(best(of(SPACE "'params': {'P': [1, 2]}", "m=17")), 2);
	assert_int_equal(best(of(FIELDS ", 'constraints': ['m > P']", "m=17")), 1);
	assert_int_equal(best(of(EDITED, "m=17")), 1);
	assert_int_equal(best(of(EDITED, "")), 2);
}

static void an_external_task_is_lent_unchecked(STATE)
{
	struct task *task;

	assert_ok(task_parse(parse("{'name': 'e', 'backend': 'external', " FIELDS "}"), &task,
			     &test_error));
	add_trials((struct records){ .workload = workload_of(task, "", HERE) }, TWO_THEN_THREE);
	assert_int_equal(best((struct records){ .workload = workload_of(task, "m=17", HERE) }), 2);
	add_trials((struct records){ .workload = workload_of(task, "", "cuda") },
		   "[[{'P': 2}, 0, 'wrong']]");
	assert_int_equal(best((struct records){ .workload = workload_of(task, "m=17", HERE) }), 3);
	task_free(task);
}

static void wrong_in_one_series_is_wrong_in_all(STATE)
{
	const struct records elsewhere = { .workload = workload_of(task_of(FIELDS), "", "cuda"),
					   .compiler = "cc 9",
					   .cache = CACHE_WARM };

	add_trials(at_shape(""), TWO_THEN_THREE);
	add_trials(at_shape("m=64"), TWO_THEN_THREE);
	add_check(at_shape(""), "{'P': 2}", 4);
	add_trials(elsewhere, "[[{'P': 2}, 0, 'wrong'], [{'P': 2}, 1]]");
	add_playoff(at_shape(""), TWO_THEN_THREE, 2);
	run_ok("autotune prune --older-than 0 --keep 1 && autotune check");
	assert_skips(at_shape(""), 3, "found wrong at this shape");
	assert_int_equal(best(elsewhere), 1);
	assert_skips(at_shape("m=17"), 1, "found wrong");
	assert_int_equal(best(at_shape("m=64")), 2);
	assert_skips(of(EDITED, ""), 3, "found wrong under the source");
	add_trials(of(EDITED, ""), TWO_THEN_THREE);
	assert_int_equal(best(of(EDITED, "")), 2);
}

static void exports_and_reports_do_not_call_it_right(STATE)
{
	const char *export =
		"autotune export --format t4 t -o t4.json && grep -c '\"correctness\": *1' t4.json";

	add_trials(at_shape(""), "[[{'P': 2}, 0, 'wrong'], [{'P': 2}, 1], [{'P': 3}, 2]]");
	add_playoff(at_shape(""), TWO_THEN_THREE, 2);
	assert_string_equal(run_ok("%s", export).out, "1\n");
	assert_int_equal(
		integer_at(run_ok("autotune report --json").json, "series.0.leaders.0.config.P"),
		3);
}

static void a_verdict_knows_its_config_in_any_spelling(STATE)
{
	const char *one = "'params': {'P': [1, 2], 'Q': [1]}",
		   *other = "'params': {'Q': [1.0], 'P': [2.0, 1.0]}";

	add_trials(of(one, ""), "[[{'P': 2, 'Q': 1}, 1], [{'P': 1, 'Q': 1}, 2]]");
	add_trials(of(other, ""), "[[{'P': 2, 'Q': 1}, 0, 'wrong']]");
	assert_skips(of(one, ""), 1, "found wrong");
}

static void wrong_near_the_asked_shape_ends_lending(STATE)
{
	add_trials(at_shape(""), TWO_THEN_THREE);
	add_check(at_shape(""), "{'P': 2}", 4);
	add_trials(at_shape("m=30"), "[[{'P': 2}, 0, 'wrong']]");
	assert_int_equal(best(at_shape("m=30")), 1);
	assert_skips(at_shape("m=29"), 1, "or one near it");
	assert_int_equal(best(at_shape("m=14")), 2);
	assert_int_equal(best(at_shape("")), 2);
}

static void a_default_that_failed_is_not_served(STATE)
{
	static const char *const statuses[] = { "wrong", "crash", "timeout" };

	write_file("t.json", dump(definition_of(FIELDS)));
	add_trials(at_shape("m=8"), "[[{'P': 1}, 1]]");
	add_check(at_shape("m=8"), "{'P': 1}", 4);
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
		add_trials(at_shape(format("m=%zu", 12 - i)),
			   format("[[{'P': 1}, 0, '%s']]", statuses[i]));
	run_ok("autotune prune --older-than 0");
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++) {
		struct ran ran = run_expecting(3, GET "m=%zu --format header", 12 - i);

		assert_contains(ran.err, statuses[i]);
		assert_string_equal(ran.out, "");
	}
	add_trials(at_shape("m=13"), "[[{'P': 1}, 0, 'compile']]");
	run_ok(GET "m=13");
	run_ok("autotune get t.json m=11 --target 'llvm -model=b'");
	run_expecting(3, "autotune get t.json m=12 --target 'llvm -model=b'");
	add_trials(at_shape("m=12"), "[[{'P': 4}, 9]]");
	assert_int_equal(best(at_shape("m=12")), 4);
	add_trials(at_shape("m=10"), "[[{'P': 1}, 9], [{'P': 1}, 0, 'timeout']]");
	assert_int_equal(best(at_shape("m=10")), 1);
}

static void nor_is_one_that_failed_its_check_nearby(STATE)
{
	write_file("reference.c",
		   "void reference(int *y, int n)\n{\n\twhile (n--)\n\t\ty[n] = 7;\n}\n");
	write_task("t",
		   "'shape': {'n': 64}, 'sizes': ['n'], 'params': {'P': [1]}, 'default': {'P': 1},"
		   "'reference': {'source': 'reference.c', 'entry': 'reference'},"
		   "'args': [{'name': 'y', 'type': 'int32', 'size': 'n', 'access': 'write'},"
		   "{'name': 'n', 'type': 'int32', 'value': 'n'}]",
		   "void kernel(int *y, int n)\n{\n\tfor (n &= ~3; n--;)\n\t\ty[n] = 7;\n}\n");
	run_ok("autotune tune t.json");
	assert_contains(run_expecting(3, "autotune get t.json n=63").err, "it is wrong");
	run_ok("autotune get t.json n=64 --cache warm && autotune get t.json n=256");
	run_ok("autotune tune t.json n=96 && autotune get t.json n=96 --require exact");
	run_ok("sed -i 's/\"sizes\"/\"requires\": [\"n %% 4 == 0\"], &/' t.json && "
	       "autotune get t.json n=60");
}

static void a_config_that_varied_is_never_reproducible(STATE)
{
	add_trials(at_shape(""), TWO_THEN_THREE);
	add_check(at_shape(""), "{'P': 2}", 4);
	assert_true(json_is_true(at(answer_for(at_shape("")), "reproducible")));
	add_playoff(at_shape(""), "[[{'P': 2}, 1, 'varies'], [{'P': 3}, 2]]", 1);
	add_trials(at_shape(""), TWO_THEN_THREE);
	for (int m = 16; m <= 17; m++) {
		json_t *answer = answer_for(at_shape(format("m=%d", m)));

		assert_int_equal(integer_at(answer, "config.P"), 2);
		assert_true(json_is_false(at(answer, "reproducible")));
	}
	assert_skips(reproducible(at_shape("")), 3, "different bits");
	assert_skips(reproducible(at_shape("m=17")), 1, "different bits");

	add_trials(at_shape(""), "[[{'P': 1}, 5, 'varies']]");
	assert_no_answer(reproducible(at_shape("m=17")), "different bits");
	assert_true(json_is_false(
		at(answer_for(of(FIELDS ", 'requires': ['m > 0']", "m=17")), "reproducible")));
	assert_int_equal(best(reproducible(at_shape("m=33"))), 1);
}

static void a_winner_that_varies_spares_the_reproducible_answer(STATE)
{
	add_trials(at_shape(""), "[[{'P': 4}, 1.9], [{'P': 3}, 2], [{'P': 2}, 1, 'varies']]");
	add_playoff(reproducible(at_shape("")), "[[{'P': 3}, 1.9], [{'P': 4}, 2]]", 1);
	add_playoff(at_shape(""), "[[{'P': 2}, 1], [{'P': 1}, 5]]", 1);
	assert_int_equal(best(at_shape("")), 2);
	assert_int_equal(best(reproducible(at_shape(""))), 3);
}

static int check_locked(struct records asker, const char *config, bool is_lent)
{
	const struct query query = { .shape = &asker.workload->shape, .filter = asker.filter };
	autotxn txn = { 0 };

	assert_ok(store_read(test_store(), &txn, &test_error));
	return lookup_check_answer(&txn, &query,
				   &(struct answer){ .config = parse(config),
						     .match = MATCH_MODEL,
						     .exact_shape = !is_lent });
}

static void an_earlier_answer_can_be_checked(STATE)
{
	add_trials(at_shape(""), "[[{'P': 2}, 0, 'wrong'], [{'P': 3}, 1, 'varies']]");
	assert_int_equal(check_locked(at_shape(""), "{'P': 2}", false), ERR_NO_ANSWER);
	assert_int_equal(check_locked(at_shape("m=17"), "{'P': 2}", false), 0);
	assert_int_equal(check_locked(at_shape("m=17"), "{'P': 2}", true), ERR_NO_ANSWER);
	assert_int_equal(check_locked(at_shape(""), "{'P': 3}", false), 0);
	assert_int_equal(check_locked(reproducible(at_shape("")), "{'P': 3}", false),
			 ERR_NO_ANSWER);
}

static void close_store(void *store)
{
	store_close(store);
}

static struct store *other_store(const char *dir)
{
	struct store *store;

	assert_ok(store_open(dir, &store, &test_error));
	return keep_until_end(store, close_store);
}

/* One verdict of each kind. */
static void learn(struct store *store)
{
	add_trials(in(store, at_shape("")),
		   "[[{'P': 2}, 0, 'wrong'], [{'P': 3}, 2], [{'P': 4}, 3]]");
	add_playoff(in(store, at_shape("")), "[[{'P': 3}, 2, 'varies'], [{'P': 4}, 3]]", 2);
	add_check(in(store, at_shape("")), "{'P': 4}", 2);
}

static void assert_learnt(struct store *store)
{
	assert_skips(in(store, at_shape("")), 3, "found wrong");
	assert_int_equal(best(in(store, reproducible(at_shape("")))), 4);
	assert_int_equal(best(in(store, at_shape("m=17"))), 4);
}

static void verdicts_come_and_go_with_a_package(STATE)
{
	const char *package = "repository/farm-1.jsonl.gz";

	learn(other_store("farm"));
	add_trials(at_shape(""), "[[{'P': 2}, 1], [{'P': 3}, 2], [{'P': 4}, 3]]");
	run_ok("autotune pack repository --name farm --key key --new-key --store farm && "
	       "autotune packages install %s && autotune check",
	       package);
	assert_learnt(test_store());
	run_ok("autotune packages remove farm && autotune check");
	assert_int_equal(best(at_shape("")), 2);
	assert_int_equal(best(at_shape("m=17")), 1);

	run_ok("autotune import %s", package);
	assert_int_equal(integer_at(run_ok("autotune import %s --json", package).json, "imported"),
			 0);
	run_ok("mkdir restored && autotune backup restored/data.mdb && autotune check restored");
	assert_learnt(other_store("restored"));
}

static int join(struct txn *txn, void *context)
{
	(void)context;
	return sharing_begin(txn, "host", &(struct digest){ 0 });
}

static int apply(struct txn *txn, void *entries)
{
	return entries_apply(txn, entries, &(uint64_t){ 0 });
}

static size_t deliver(struct store *from, struct store *to)
{
	json_t *list = parse("[]"), *entry;
	struct entries *entries;
	uint64_t number = 0;
	autotxn txn = { 0 };

	assert_ok(store_read(from, &txn, &test_error));
	while (sharing_next(&txn, &number, &entry) > 0)
		json_array_insert_new(list, 0, entry);
	txn_end(&txn);
	assert_ok(entries_read(list, &entries, &test_error));
	assert_ok(store_write(to, apply, entries, &test_error));
	entries_free(entries);
	return json_array_size(list);
}

static void verdicts_reach_the_fleet_even_from_before_joining(STATE)
{
	struct store *early = other_store("early"), *late = other_store("late");
	struct store *readers[] = { other_store("first"), other_store("second") };

	assert_ok(store_write(early, join, NULL, &test_error));
	learn(early);
	learn(late);
	for (int i = 0; i < 2; i++)
		assert_ok(store_write(late, join, NULL, &test_error));
	deliver(early, readers[0]);
	assert_int_equal(deliver(late, readers[1]), 3);
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		add_trials(in(readers[i], at_shape("")),
			   "[[{'P': 2}, 1], [{'P': 3}, 2], [{'P': 4}, 3]]");
		add_playoff(in(readers[i], at_shape("")), TWO_THEN_THREE, 2);
		assert_learnt(readers[i]);
	}
	run_ok("autotune check early && autotune check late && autotune check first");
}

/* P=2 is far the faster, and is wrong while the file "broken" exists. */
static void write_fickle_task(void)
{
	write_task("t",
		   "'params': {'P': [1, 2]}, 'default': {'P': 1},"
		   "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
		   format("#include <unistd.h>\nvoid kernel(int *y)\n{\n"
			  "\tif (P == 1)\n\t\tusleep(20000);\n"
			  "\t*y = 7 + (P == 2 && access(\"%s/broken\", F_OK) == 0);\n}\n",
			  (char *)keep_until_end(realpath(".", NULL), free)));
}

static void a_job_withdraws_a_wrong_answer_and_none_brings_it_back(STATE)
{
	json_t *job;

	write_fickle_task();
	job = run_ok("autotune tune t.json --json").json;
	assert_int_equal(integer_at(job, "best.config.P"), 2);
	assert_null(json_object_get(job, "withdrawn"));
	job = run_ok("touch broken && autotune tune t.json --cache warm --json").json;
	assert_json(at(job, "withdrawn.config"), "{'P': 2}");
	assert_contains(string_at(job, "withdrawn.reason"), "wrong");
	assert_contains(run_ok("autotune jobs 2").out, "An answer was withdrawn, P=2");

	job = run_ok("rm broken && autotune tune t.json --retune --json").json;
	assert_string_equal(statuses_of(job), "ok");
	assert_int_equal(integer_at(job, "best.config.P"), 1);
	assert_null(json_object_get(job, "withdrawn"));
	assert_string_equal(run_ok("autotune get t.json --format cflags").out, "-DP=1\n");
}

static void a_filtered_job_does_not_build_on_a_config_that_varied(STATE)
{
	struct task *task;
	json_t *job;

	write_fickle_task();
	assert_ok(task_load("t.json", &task, &test_error));
	add_trials((struct records){ .workload = workload_of(task, "", HERE) },
		   "[[{'P': 2}, 1, 'varies']]");
	task_free(task);
	job = run_ok("autotune tune t.json --reproducible --json").json;
	assert_string_equal(statuses_of(job), "ok");
	assert_int_equal(integer_at(job, "leader.config.P"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_config_is_lent_only_as_far_as_it_was_checked),
		TEST(a_check_holds_for_one_source_and_domain),
		TEST(an_external_task_is_lent_unchecked),
		TEST(wrong_in_one_series_is_wrong_in_all),
		TEST(exports_and_reports_do_not_call_it_right),
		TEST(a_verdict_knows_its_config_in_any_spelling),
		TEST(wrong_near_the_asked_shape_ends_lending),
		TEST(a_default_that_failed_is_not_served),
		TEST(nor_is_one_that_failed_its_check_nearby),
		TEST(a_config_that_varied_is_never_reproducible),
		TEST(a_winner_that_varies_spares_the_reproducible_answer),
		TEST(an_earlier_answer_can_be_checked),
		TEST(verdicts_come_and_go_with_a_package),
		TEST(verdicts_reach_the_fleet_even_from_before_joining),
		TEST(a_job_withdraws_a_wrong_answer_and_none_brings_it_back),
		TEST(a_filtered_job_does_not_build_on_a_config_that_varied),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
