/* Stores that cannot be written, and those of format 1. */
#include <signal.h>
#include <sys/resource.h>

#include "store/db/table.h"
#include "store/store.h"
#include "tests/support/records.h"

#define FIELDS "'shape': {'n': 8}, 'sizes': ['n'], 'params': {'P': [1, 2, 3]}, 'default': {'P': 1}"
#define ASK "t.json --target 'llvm -model=a' "

static int drop_verdicts(struct txn *txn, void *context)
{
	(void)context;
	if (txn_check(txn, mdb_drop(txn->mdb, txn->store->tables[TABLE_VERDICTS], true)) < 0)
		return failure(txn->err);
	return counter_set(txn, FORMAT_KEY, 1);
}

/* P=2 was the best here, and on another machine it was wrong and then right. */
static void make_store(bool is_old)
{
	const struct task *task = task_of(FIELDS);
	autostore *store = NULL;
	struct records here = { .workload = workload_of(task, "", "llvm -model=a") },
		       there = { .workload = workload_of(task, "", "cuda -model=b") };

	write_file("t.json", dump(definition_of(FIELDS)));
	assert_ok(store_open("store", &store, &test_error));
	here.store = there.store = store;
	add_trials(here, "[[{'P': 2}, 1], [{'P': 3}, 2]]");
	add_trials(there, "[[{'P': 2}, 0, 'wrong'], [{'P': 2}, 1]]");
	if (is_old)
		assert_ok(store_write(store, drop_verdicts, NULL, &test_error));
}

static void an_old_store_gains_the_verdicts_of_its_trials(STATE)
{
	make_store(true);
	run_ok("autotune check store");
	assert_string_equal(run_ok("autotune get " ASK "--format cflags").out, "-DP=3\n");
	run_ok("autotune prune --older-than 0 && autotune check");
	assert_string_equal(run_ok("autotune get " ASK "--format cflags").out, "-DP=3\n");
}

static void need_mounts(void)
{
	if (run("unshare -Urm mount -t tmpfs tmpfs outbox").status != 0) {
		print_message("this host lets no user mount a file system\n");
		skip();
	}
}

/* There, "mounted" shows the store read-only. */
static struct ran run_mounted(const char *command)
{
	write_file("script", format("set -e\nmkdir -p mounted\nmount --bind -o ro store mounted\n"
				    "export AUTOTUNE_STORE=mounted TMPDIR=outbox\n%s\n",
				    command));
	return run("unshare -Urm sh script");
}

static void assert_answers_read_only(void)
{
	static const char *const reads[][2] = {
		{ "get " ASK "--format cflags", "-DP=3" },
		{ "explain " ASK, "found wrong" },
		{ "export --format csv", "llvm -model=a" },
		{ "export --format t4 t", "\"P\"" },
		{ "report -o /dev/stdout", "<svg" },
		{ "check --json", "\"sound\": true" },
		{ "backup copy && autotune check copy --json", "\"sound\": true" },
	};
	static const char *const writes[] = { "tune --name e --param P=1 -- true {P}",
					      "prune --older-than 0", "import t.json" };
	const char *before = run_ok("cat store/* | cksum").out;

	for (size_t i = 0; i < ARRAY_SIZE(reads); i++) {
		struct ran ran = run_mounted(format("autotune %s", reads[i][0]));

		expect(ran.status == 0 && strstr(ran.out, reads[i][1]), "%s: %s%s", reads[i][0],
		       ran.out, ran.err);
	}
	assert_lacks(run_mounted("autotune get " ASK "n=99").err, "Read-only");
	for (size_t i = 0; i < ARRAY_SIZE(writes); i++) {
		struct ran ran = run_mounted(format("autotune %s", writes[i]));

		expect(ran.status == 1 && strstr(ran.err, "Read-only file system"), "%s: %s",
		       writes[i], ran.err);
	}
	assert_string_equal(run_ok("cat store/* | cksum").out, before);
}

static void a_read_only_store_answers(STATE)
{
	need_mounts();
	make_store(false);
	assert_answers_read_only();
}

static void so_does_the_bare_file_of_an_old_one(STATE)
{
	need_mounts();
	make_store(true);
	run_ok("find store -type f ! -name data.mdb -delete");
	assert_answers_read_only();
}

static void a_read_only_daemon_sees_what_is_written_through_another_mount(STATE)
{
	struct ran ran;

	need_mounts();
	run_ok("autotune tune --name e --param P=2 --minimise -- echo {P}");
	ran = run_mounted(
		"autotuned --socket socket --devices none 2>log & trap \"kill $!; wait\" EXIT\n"
		"until autotune jobs --socket socket >/dev/null 2>&1; do kill -0 $!; sleep 0.02; "
		"done\n"
		"autotune get e --socket socket --require exact --format cflags\n"
		"autotune tune --name e --param P=2,1 --minimise --store store -- echo {P} >&2\n"
		"autotune get e --socket socket --require exact --format cflags");
	expect(streq(ran.out, "-DP=2\n-DP=1\n"), "%s%s%s", ran.out, ran.err, read_file("log"));
}

static int change_nothing(struct txn *txn, void *context)
{
	(void)txn, (void)context;
	return 0;
}

static void close_store(void *store)
{
	store_close(store);
}

static void an_old_store_with_no_room_answers_and_is_upgraded_later(STATE)
{
	struct records asker = { .workload = workload_of(task_of(FIELDS), "", "llvm -model=a") };
	struct rlimit usual;
	int status;

	make_store(true);
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4096, usual.rlim_max });
	status = store_open("store", &asker.store, &test_error);
	setrlimit(RLIMIT_FSIZE, &usual);
	assert_ok(status);
	keep_until_end(asker.store, close_store);
	assert_false(store_has_table(asker.store, TABLE_VERDICTS));
	assert_int_equal(integer_at(answer_for(asker), "config.P"), 3);
	assert_ok(store_write(asker.store, change_nothing, NULL, &test_error));
	assert_true(store_has_table(asker.store, TABLE_VERDICTS));
	assert_int_equal(integer_at(answer_for(asker), "config.P"), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_old_store_gains_the_verdicts_of_its_trials),
		TEST(a_read_only_store_answers),
		TEST(so_does_the_bare_file_of_an_old_one),
		TEST(a_read_only_daemon_sees_what_is_written_through_another_mount),
		TEST(an_old_store_with_no_room_answers_and_is_upgraded_later),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
