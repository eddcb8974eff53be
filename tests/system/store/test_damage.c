#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/random.h"
#include "store/check/check.h"
#include "store/db/table.h"
#include "store/store.h"
#include "tests/support/filled_store.h"
#include "tests/support/tvm_log.h"

#define PAGE_BYTES ((size_t)sysconf(_SC_PAGESIZE))

struct spoiling {
	enum table table;
	const char *value;
};

static struct text image_of(const char *path)
{
	struct text image = { 0 };

	assert_ok(file_read(path, SIZE_MAX, &image, &test_error));
	keep_until_end(image.data, free);
	return image;
}

/* The message if a store with this file is refused, and nothing in it changes; NULL if it opens. */
static const char *refusal_of(const void *bytes, size_t count)
{
	autostore *store = NULL;
	autotext after = { 0 };
	struct error err;

	directory_remove("copy");
	assert_ok(directory_create("copy", &test_error));
	assert_ok(file_write("copy/data.mdb", bytes, count, &test_error));
	if (store_open("copy", &store, &err) == 0)
		return NULL;
	assert_ok(file_read("copy/data.mdb", SIZE_MAX, &after, &test_error));
	assert_true(after.length == count && memcmp(text_string(&after), bytes, count) == 0);
	assert_true(unlink("copy/data.mdb") == 0 && rmdir("copy") == 0);
	return format("%s", err.message);
}

static size_t count_refused_pages(struct text image, bool with_zeros)
{
	char *copy = keep_until_end(malloc(image.length), free);
	struct random random = { 1 };
	size_t refused = 0;

	for (size_t at = 0; at < image.length; at += PAGE_BYTES) {
		memcpy(copy, image.data, image.length);
		for (size_t i = 0; i < PAGE_BYTES; i++)
			copy[at + i] = (char)(with_zeros ? 0 : random_next(&random));
		refused += memcmp(copy, image.data, image.length) == 0 ||
			   refusal_of(copy, image.length);
	}
	return refused;
}

/* Free pages hold nothing, and only they may be spoilt. The rest include the free list's own. */
static void any_page_in_use_that_is_spoilt_gets_the_store_refused(STATE)
{
	struct text image;
	size_t in_use;

	fill_store();
	in_use = 2 + (size_t)integer_at(run_ok("autotune check --json").json, "pages");
	image = image_of("store/data.mdb");
	assert_null(refusal_of(image.data, image.length));
	assert_true(in_use > 30 && in_use < image.length / PAGE_BYTES);
	assert_int_equal(count_refused_pages(image, false), in_use);
	assert_true(count_refused_pages(image, true) >= in_use);
}

static void no_flipped_bit_crashes_a_check(STATE)
{
	struct random random = { 2 };
	autoclose int fd = -1;
	struct text image;
	size_t found = 0;

	fill_store();
	run_ok("autotune backup backup");
	image = image_of("backup");
	fd = open("backup", O_WRONLY | O_CLOEXEC);
	for (int i = 0; i < 600; i++) {
		size_t at = random_below(&random, image.length / PAGE_BYTES) * PAGE_BYTES +
			    random_below(&random, i % 2 ? PAGE_BYTES : 32);
		char flipped = (char)(image.data[at] ^ 1 << random_below(&random, 8));
		autofindings findings = { 0 };

		assert_int_equal(pwrite(fd, &flipped, 1, (off_t)at), 1);
		assert_ok(check_path("backup", &findings, &test_error));
		assert_int_equal(pwrite(fd, image.data + at, 1, (off_t)at), 1);
		found += findings.fault_count > 0;
	}
	assert_true(found > 150);
}

static void a_store_that_is_cut_short_is_refused(STATE)
{
	struct text image;

	fill_store();
	run_ok("autotune backup backup");
	image = image_of("backup");
	assert_non_null(strstr(refusal_of("", 0), "the file is empty"));
	for (size_t size = 100; size < image.length; size += PAGE_BYTES)
		assert_non_null(strstr(refusal_of(image.data, size), "cut short"));
}

static void damage_in_place_is_refused_by_every_way_in(STATE)
{
	const char *message;

	fill_store();
	run_ok("truncate -s 40K store/data.mdb && cksum store/*.* store/seal > before");
	message = run_expecting(1, "autotuned --store store --socket socket").err;
	assert_contains(message, "is damaged, and is left as it is");
	assert_contains(message, "restore a backup");
	assert_contains(run_expecting(1, "autotune import tvm.log").err, "cut short");
	assert_contains(run_ok("autotune get gemm").err, "cut short");
	assert_contains(run_expecting(1, "autotune check").out, "cut short");
	assert_json(at(run_expecting(1, "autotune check store --json").json, "sound"), "false");
	run_ok("cksum store/*.* store/seal | cmp - before");
}

static void a_running_daemon_does_not_write_into_damage(STATE)
{
	pid_t daemon;

	fill_store();
	daemon = start_daemon("--devices none");
	run_ok("dd if=/dev/zero of=store/data.mdb bs=4K seek=2 count=500 conv=notrunc && "
	       "cksum store/data.mdb > before");
	assert_contains(run_expecting(1, "autotune prune").err, "is damaged");
	assert_contains(run_expecting(1, "autotune backup backup").err, "is damaged");
	run_ok("cksum store/data.mdb | cmp - before && test ! -e backup");
	run_ok("truncate -s 0 store/data.mdb");
	assert_int_equal(WEXITSTATUS(finish(daemon, 0)), 1);
	assert_contains(read_file("daemon.log"), "may be damaged; run `autotune check`");
}

static void a_daemon_does_not_write_into_a_file_that_was_replaced(STATE)
{
	start_daemon("--devices none");
	run_ok("autotune backup backup && autotune tune --name e --param P=1 -- true");
	run_ok("dd if=backup of=store/data.mdb conv=notrunc");
	assert_contains(run_expecting(1, "autotune prune").err, "replaced while in use");
	run_ok("mv backup store/data.mdb");
	assert_contains(run_expecting(1, "autotune prune").err, "replaced while in use");
}

static int spoil(struct txn *txn, void *context)
{
	const struct spoiling *spoiling = context;
	autoscan scan = scan_of(txn, spoiling->table, NULL);
	struct key key;

	if (scan_next(&scan) != 1)
		return fail(txn->err, ERR_FAILED, "table %d is empty", spoiling->table);
	key = key_of(scan.key.mv_data, scan.key.mv_size);
	return spoiling->value ? table_put(txn, spoiling->table, &key, spoiling->value,
					   strlen(spoiling->value))
			       : table_delete(txn, spoiling->table, &key);
}

/*
 * Restores "backup" as the store "spoilt", and replaces an entry of it, or for NULL deletes that.
 */
static void spoil_first_entry(enum table table, const char *value)
{
	autostore *store = NULL;

	run_ok("install -D backup spoilt/data.mdb");
	assert_ok(store_open("spoilt", &store, &test_error));
	assert_ok(store_write(store, spoil, &(struct spoiling){ table, value }, &test_error));
}

static void a_record_that_does_not_decode_is_named(STATE)
{
	fill_store();
	run_ok("autotune backup backup");
	for (enum table table = 0; table < TABLE_COUNT; table++) {
		struct text image;

		/* These are empty, or hold only keys. */
		if (table == TABLE_QUEUE || table == TABLE_SOURCES || table == TABLE_PRUNED ||
		    table == TABLE_NAMES || table == TABLE_SEEN || table >= TABLE_JOURNAL)
			continue;
		spoil_first_entry(table, "{");
		image = image_of("spoilt/data.mdb");
		assert_non_null(strstr(refusal_of(image.data, image.length),
				       format("does not decode (table %s, ", table_names[table])));
	}
}

/* The write that spoilt it was our own, so the seal is intact, as after a disk's silent fault. */
static void a_service_finds_what_the_seal_hides(STATE)
{
	fill_store();
	run_ok("autotune backup backup");
	spoil_first_entry(TABLE_LINES, "{");
	setenv("AUTOTUNE_STORE", "spoilt", 1);
	run_ok("autotune jobs");
	run_expecting(1, "timeout 60 autotuned --store spoilt --socket socket");
	assert_contains(run_expecting(1, "autotune jobs").err, "a line does not decode");
	assert_contains(run_expecting(1, "autotune check").out, "a line does not decode");
}

static void tables_that_disagree_are_named(STATE)
{
	static const struct {
		enum table table;
		const char *fault;
	} cases[] = {
		{ TABLE_META, "above its counter" },
		{ TABLE_JOB_TRIALS, "fewer trials than it tried" },
		{ TABLE_SETUPS, "setup is missing" },
		{ TABLE_INDEX, "missing from the index" },
		{ TABLE_SERIES, "belongs to no series" },
		{ TABLE_NAMES, "missing from the names" },
		{ TABLE_BATCHES, "batch is missing" },
	};

	fill_store();
	run_ok("autotune backup backup");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		spoil_first_entry(cases[i].table, NULL);
		assert_non_null(
			strstr(run_expecting(1, "autotune check spoilt").out, cases[i].fault));
	}
}

static int drop_ranks(struct txn *txn, void *deletes)
{
	return txn_check(txn, mdb_drop(txn->mdb, txn->store->tables[TABLE_RANKS], deletes != NULL));
}

static void a_missing_table_is_named(STATE)
{
	fill_store();
	assert_ok(store_write(test_store(), drop_ranks, NULL, &test_error));
	assert_contains(run_expecting(1, "autotune check").out, "a successful trial has no rank");
	assert_ok(store_write(test_store(), drop_ranks, "", &test_error));
	assert_contains(run_expecting(1, "autotune jobs").err, "the table ranks is missing");
}

static void another_programs_database_is_refused(STATE)
{
	struct text image;
	MDB_env *env;
	MDB_txn *txn;
	MDB_dbi root;

	assert_int_equal(mdb_env_create(&env), 0);
	assert_int_equal(mdb_env_open(env, "other", MDB_NOSUBDIR, 0600), 0);
	assert_int_equal(mdb_txn_begin(env, NULL, 0, &txn), 0);
	assert_int_equal(mdb_dbi_open(txn, NULL, 0, &root), 0);
	assert_int_equal(mdb_put(txn, root, &(MDB_val){ 4, "meta" }, &(MDB_val){ 1, "x" }, 0), 0);
	assert_int_equal(mdb_txn_commit(txn), 0);
	mdb_env_close(env);
	image = image_of("other");
	assert_non_null(strstr(refusal_of(image.data, image.length), "not an autotuned store"));
}

static void a_changed_digit_of_a_config_is_not_served(STATE)
{
	const char *fields = "'params': {'P': [1, 2, 3]}, 'default': {'P': 1}";
	struct ran ran;

	write_file("t.json", dump(definition_of(fields)));
	add_trials((struct records){ .workload = workload_of(task_of(fields), "", "llvm") },
		   "[[{'P': 2}, 1]]");
	run_ok("mkdir copy && LC_ALL=C sed 's/{\"P\":2}/{\"P\":3}/g' store/data.mdb "
	       ">copy/data.mdb");
	ran = run_ok("autotune get t.json --target llvm --store copy --format cflags");
	assert_string_equal(ran.out, "-DP=1\n");
	assert_contains(ran.err, "a rank does not decode");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_changed_digit_of_a_config_is_not_served),
		TEST(any_page_in_use_that_is_spoilt_gets_the_store_refused),
		TEST(no_flipped_bit_crashes_a_check),
		TEST(a_store_that_is_cut_short_is_refused),
		TEST(damage_in_place_is_refused_by_every_way_in),
		TEST(a_running_daemon_does_not_write_into_damage),
		TEST(a_daemon_does_not_write_into_a_file_that_was_replaced),
		TEST(a_record_that_does_not_decode_is_named),
		TEST(a_service_finds_what_the_seal_hides),
		TEST(tables_that_disagree_are_named),
		TEST(a_missing_table_is_named),
		TEST(another_programs_database_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
