/* Lookups among very many shapes, and the memory that very many tasks leave behind. */
#include <malloc.h>

#include "base/random.h"
#include "store/lookup/lookup.h"
#include "store/records/shape_key.h"
#include "store/store.h"
#include "tests/support/records.h"

#define TARGET "llvm -model=a"
#define SHAPES 10000
#define ASKED "n=20000"
#define FIELDS                                                                                     \
	"'shape': {'n': 1}, 'sizes': ['n'], 'params': {'P': 'range(1, 9)'}, 'default': {'P': 1}, " \
	"'constraints': ['n != 20000 or P < 3']"
#define TASKS 4000
#define FAILED_CHECKS 25
#define QUERIES 400

static int add_series(struct txn *txn, const struct workload *workload, struct digest source,
		      uint16_t pick)
{
	const struct setup setup = { .target = workload->target->text,
				     .compiler = "cc 1",
				     .driver = "",
				     .method = "cold",
				     .source = source };
	const struct trial trial = { .config.picks = { pick },
				     .outcome = { .seconds = 1, .ratio = 1, .samples = 1 },
				     .score = 1 };
	struct series series;

	if (series_open(txn, workload, &setup, &series) < 0 ||
	    series_add_trial(txn, &series, &trial, 1, NOT_LISTED) < 0)
		return failure(txn->err);
	return series_add_nearby(txn, &series,
				 &(struct nearby_check){ .config = trial.config, .max_growth = 2 });
}

/* Each has a config that the asked shape rules out. */
static int add_shapes(struct txn *txn, void *context)
{
	struct workload *workload = context;

	for (int i = 1; i <= SHAPES; i++) {
		workload->shape.values[0].integer = 20000 + (i % 2 ? i : -i / 2);
		if (add_series(txn, workload, workload->task->source_hash, (uint16_t)(2 + i % 6)) <
		    0)
			return failure(txn->err);
	}
	return 0;
}

static void the_last_of_many_shapes_in_reach_is_found(STATE)
{
	const struct task *task = task_of(FIELDS);
	const struct records asker = { .workload = workload_of(task, ASKED, TARGET) },
			     furthest = { .workload = workload_of(task, "n=40000", TARGET) };

	assert_ok(
		store_write(test_store(), add_shapes, workload_of(task, "", TARGET), &test_error));
	assert_string_equal(string_at(answer_for(asker), "match"), "default");
	add_trials(furthest, "[[{'P': 2}, 1]]");
	add_check(furthest, "{'P': 2}", 1);
	assert_int_equal(integer_at(answer_for(asker), "origin.shape.n"), 40000);
}

static struct records records_at(const struct task *task, const uint64_t *sizes)
{
	const char *pairs = format("a=%d,b=%d,c=%d", (int)sizes[0], (int)sizes[1], (int)sizes[2]);

	return (struct records){ .workload = workload_of(task, pairs, TARGET) };
}

/* The store skips over the checks that are out of reach, and must miss no other. */
static void a_failed_check_counts_exactly_within_its_reach(STATE)
{
	const struct task *task = task_of("'shape': {'a': 1, 'b': 1, 'c': 1}, 'sizes': ['a', 'b', "
					  "'c'], 'params': {'P': [1, 2]}, 'default': {'P': 1}");
	struct random random = { 1 };
	uint64_t sizes[FAILED_CHECKS + QUERIES][3];
	size_t refused = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		for (size_t dim = 0; dim < 3; dim++)
			sizes[i][dim] = 1 + random_below(&random, 2U << random_below(&random, 6));
	for (size_t i = 0; i < FAILED_CHECKS; i++)
		add_check(records_at(task, sizes[i]), "{'P': 1}", 0);
	for (size_t i = FAILED_CHECKS; i < ARRAY_SIZE(sizes); i++) {
		const char *answer = dump(answer_for(records_at(task, sizes[i])));
		bool is_near = false;

		for (size_t j = 0; j < FAILED_CHECKS; j++) {
			double furthest = 1;

			for (size_t dim = 0; dim < 3; dim++)
				furthest = MAX(furthest, size_ratio(sizes[i][dim], sizes[j][dim]));
			is_near |= furthest > 1 && furthest <= 2;
		}
		assert_int_equal(strstr(answer, "failed a check near") != NULL, is_near);
		refused += is_near;
	}
	assert_in_range(refused, QUERIES / 10, QUERIES - QUERIES / 10);
}

/* A source of its own makes a setup of its own, and a shape of its own keeps it apart. */
static int add_versions(struct txn *txn, void *context)
{
	struct workload *workload = context;

	for (int i = 1; i <= TASKS; i++) {
		workload->shape.values[0].integer = i;
		if (add_series(txn, workload, digest_of(&i, sizeof(i)), 1) < 0)
			return failure(txn->err);
	}
	return 0;
}

static size_t memory_after_asking(struct workload *workload, int from, int to)
{
	const struct query query = { .shape = &workload->shape, .target = workload->target };

	for (int i = from; i <= to; i++) {
		autotxn txn = { 0 };
		autoanswer answer = { 0 };

		workload->shape.values[0].integer = i;
		assert_ok(store_read(test_store(), &txn, &test_error));
		assert_ok(lookup_best(&txn, &query, MATCH_MODEL, &answer));
	}
	return mallinfo2().uordblks;
}

static void memory_does_not_grow_with_the_tasks_asked_for(STATE)
{
	struct workload *workload = workload_of(task_of(FIELDS), "", TARGET);
	size_t early;

	assert_ok(store_write(test_store(), add_versions, workload, &test_error));
	early = memory_after_asking(workload, 1, 1);
	if (early == 0)
		skip();
	assert_in_range(memory_after_asking(workload, 2, TASKS), 0, early + TASKS * 1024);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_last_of_many_shapes_in_reach_is_found),
		TEST(a_failed_check_counts_exactly_within_its_reach),
		TEST(memory_does_not_grow_with_the_tasks_asked_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
