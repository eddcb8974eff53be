/* Stores that exchange entries, with no broker between them. */
#include <math.h>

#include "base/random.h"
#include "store/bulk/prune.h"
#include "store/check/check.h"
#include "store/db/table.h"
#include "store/replication/entries.h"
#include "store/replication/sharing.h"
#include "store/store.h"
#include "tests/support/records.h"

#define MEMBERS 3
#define SHAPES 2
#define CONFIGS 4

static const struct cancel_token endless = { .deadline = INFINITY };

static int begin(struct txn *txn, void *context)
{
	struct digest member;

	(void)context;
	return sharing_begin(txn, "host", &member);
}

static void close_store(void *store)
{
	store_close(store);
}

static struct store *open_member(const char *dir)
{
	struct store *store;

	assert_ok(store_open(dir, &store, &test_error));
	keep_until_end(store, close_store);
	assert_ok(store_write(store, begin, NULL, &test_error));
	return store;
}

static struct records records_in(struct store *store, uint64_t shape, uint64_t compiler)
{
	const struct task *task = task_of("'shape': {'n': 8}, 'sizes': ['n'], 'params': {'P': "
					  "'range(4)'}, 'default': {'P': 0}");

	return (struct records){ .workload =
					 workload_of(task, shape ? "n=12" : "n=8", "llvm -model=a"),
				 .compiler = compiler ? "cc 3" : "cc 1",
				 .store = store };
}

static json_t *journal_of(struct store *store)
{
	json_t *list = parse("[]"), *entry;
	uint64_t number = 0;
	autotxn txn = { 0 };

	assert_ok(store_read(store, &txn, &test_error));
	while (sharing_next(&txn, &number, &entry) > 0)
		json_array_append_new(list, entry);
	return list;
}

static int apply(struct txn *txn, void *entries)
{
	uint64_t trials = 0;

	return entries_apply(txn, entries, &trials);
}

/* That share of the entries, each time in another order. */
static void deliver(struct store *from, struct store *to, struct random *random, size_t percent)
{
	json_t *journal = journal_of(from), *list = parse("[]"), *entry;
	struct entries *entries;
	size_t i;

	json_array_foreach(journal, i, entry)
		if (random_below(random, 100) < percent)
			json_array_insert(list, random_below(random, json_array_size(list) + 1),
					  entry);
	assert_ok(entries_read(list, &entries, &test_error));
	assert_ok(store_write(to, apply, entries, &test_error));
	entries_free(entries);
}

static void assert_sound(struct store *store)
{
	autofindings findings = { 0 };

	assert_ok(check_store(store, &endless, &findings, &test_error));
	assert_string_equal(text_string(&findings.faults), "");
}

static size_t trials_in(struct store *store)
{
	autotxn txn = { 0 };
	size_t count;

	assert_ok(store_read(store, &txn, &test_error));
	assert_ok(series_count_all_trials(&txn, &count));
	return count;
}

/* Returns the count of new trials. Scores are coarse, so that there are ties. */
static size_t act(struct store *const *stores, struct random *random)
{
	struct store *store = stores[random_below(random, MEMBERS)];
	uint64_t shape = random_below(random, SHAPES), deed = random_below(random, 4);
	const struct records records = records_in(store, shape, random_below(random, 2));
	unsigned config = (unsigned)random_below(random, CONFIGS);
	double score = (double)random_below(random, 4) / 4;

	if (deed == 0)
		deliver(stores[random_below(random, MEMBERS)], store, random, 50);
	else if (deed == 1)
		add_playoff(records,
			    format("[[{'P': %u}, %f], [{'P': %u}, 2]]", config, score + 0.25,
				   (config + 1) % CONFIGS),
			    1 + random_below(random, 2));
	else
		add_trials(records, format("[[{'P': %u}, %f]]", config, score));
	return deed > 1;
}

static void answers_depend_on_neither_the_order_of_entries_nor_their_repeats(STATE)
{
	struct random random = { 1 };
	struct store *stores[MEMBERS];
	size_t trials = 0;

	for (size_t i = 0; i < MEMBERS; i++)
		stores[i] = open_member(format("store-%zu", i));
	for (size_t round = 0; round < 15; round++) {
		for (size_t i = 0; i < 10; i++)
			trials += act(stores, &random);
		for (size_t i = 0; i < (size_t)MEMBERS * MEMBERS; i++)
			deliver(stores[i / MEMBERS], stores[i % MEMBERS], &random, 100);
		for (size_t i = 0; i < (size_t)MEMBERS * SHAPES; i++) {
			struct records asker = records_in(stores[i / SHAPES], i % SHAPES, 0), first;

			/* It is as far from one compiler as from the other. */
			asker.compiler = round % 2 ? "cc 2" : "cc 1";
			first = asker;
			first.store = stores[0];
			assert_string_equal(dump(answer_for(asker)), dump(answer_for(first)));
			assert_int_equal(trials_in(asker.store), trials);
		}
	}
	for (size_t i = 0; i < MEMBERS; i++)
		assert_sound(stores[i]);
}

static uint64_t prune_all(struct store *store)
{
	struct pruned pruned;

	assert_ok(prune(store, &(struct pruning){ INFINITY, 1, false, &endless }, &pruned,
			&test_error));
	assert_sound(store);
	return pruned.trials;
}

static int note_all_echoed(struct txn *txn, void *context)
{
	(void)context;
	return bookmark_put(txn, &(struct bookmark){ .echoed = INT64_MAX });
}

static void pruning_spares_what_is_unsent_and_is_not_undone_by_a_repeat(STATE)
{
	struct store *sender = open_member("sender"), *reader = open_member("reader");
	struct random random = { 1 };

	add_trials(records_in(sender, 0, 0), "[[{'P': 1}, 1], [{'P': 2}, 0.5], [{'P': 3}, 0.7]]");
	assert_int_equal(prune_all(sender), 0);
	deliver(sender, reader, &random, 100);
	assert_int_equal(prune_all(reader), 1);
	deliver(sender, reader, &random, 100);
	assert_int_equal(trials_in(reader), 2);
	assert_ok(store_write(sender, note_all_echoed, NULL, &test_error));
	assert_int_equal(prune_all(sender), 1);
	assert_int_equal(json_array_size(journal_of(sender)), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(answers_depend_on_neither_the_order_of_entries_nor_their_repeats),
		TEST(pruning_spares_what_is_unsent_and_is_not_undone_by_a_repeat),

	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
