/* A fleet whose members have wrong clocks, or are restored from backups. */
#include <signal.h>
#include <time.h>

#include "store/records/journal.h"
#include "store/replication/sharing.h"
#include "store/store.h"
#include "tests/support/members.h"
#include "tests/support/staleness.h"

#define TEN_YEARS (10 * 366 * 86400LL)

/* One trial, with that figure. Each @n is another workload. */
static void report(const char *name, int n, int figure)
{
	const char *socket = format("%s.socket", name);
	const char *engine = access(socket, F_OK) == 0 ? format("--socket %s", socket)
						       : format("--store %s", name);

	write_file("t.json", quotes("{'name': 't', 'backend': 'external', 'shape': {'n': 1}, "
				    "'params': {'P': [1]}}"));
	write_file("figure", format("%d", figure));
	run_ok("autotune tune t.json n=%d --retune --repeat 1 --minimise %s -- "
	       "sh -c 'cat fig*' {P}",
	       n, engine);
}

static void await_same(const char *one, const char *other, size_t trials)
{
	await(count_trials_on(one) == trials && count_trials_on(other) == trials &&
	      integer_at(fleet_of(one), "unsent") == 0);
	assert_string_equal(trials_on(one), trials_on(other));
	on(one, "check");
	on(other, "check");
}

static int64_t figure_on(const char *name, int n)
{
	return (int64_t)number_at(on(name, format("get t n=%d --require exact --json", n)).json,
				  "figure");
}

static void start_member_ahead(const char *name, long long seconds)
{
	const char *path = format("%s", getenv("PATH"));

	run_ok("mkdir bin && ln -s '%s' bin/autotuned && truncate -s %lld ahead",
	       build_path("autotuned-fake-clock"), seconds);
	setenv("PATH", format("bin:%s", path), 1);
	start_member(name, "none");
	setenv("PATH", path, 1);
}

static void order_holds_when_a_clock_goes_years_ahead_and_back(STATE)
{
	start_broker("-js");
	start_member("desk", "none");
	start_member_ahead("odd", TEN_YEARS);
	report("odd", 1, 5);
	await_same("odd", "desk", 1);
	report("desk", 1, 6);
	await_same("desk", "odd", 2);
	assert_int_equal(figure_on("odd", 1), 6);
	unlink("ahead");
	report("odd", 1, 7);
	await_same("odd", "desk", 3);
	assert_int_equal(figure_on("desk", 1), 7);
}

static void change_store(const char *name, int (*change)(struct txn *, void *), void *context)
{
	autostore *store = NULL;

	assert_ok(store_open(name, &store, &test_error));
	assert_ok(store_write(store, change, context, &test_error));
}

static int number_by_a_clock_far_ahead(struct txn *txn, void *context)
{
	(void)context;
	return journal_advance_clock(txn, (uint64_t)(time(NULL) + TEN_YEARS) * 1000 << TAG_BITS);
}

static int read_bookmark(struct txn *txn, void *bookmark)
{
	return bookmark_get(txn, bookmark);
}

/* As release 0.1.0 left a member that had refused those messages. */
static int pass_over_the_log(struct txn *txn, void *bookmark)
{
	return bookmark_put(txn, bookmark) < 0 ? failure(txn->err)
					       : counter_set(txn, "journal_format", 0);
}

static void members_that_a_clock_had_split_agree_after_an_upgrade(STATE)
{
	struct bookmark end;
	pid_t odd;

	start_broker("-js");
	finish(start_member("desk", "none"), SIGTERM);
	change_store("odd", number_by_a_clock_far_ahead, NULL);
	odd = start_member("odd", "none");
	report("odd", 1, 5);
	await(integer_at(fleet_of("odd"), "unsent") == 0);
	finish(odd, SIGTERM);
	change_store("odd", read_bookmark, &end);
	end.echoed = 0;
	change_store("desk", pass_over_the_log, &end);
	start_member("odd", "none");
	start_member("desk", "none");
	await_same("odd", "desk", 1);
	report("desk", 1, 6);
	await_same("desk", "odd", 2);
	assert_int_equal(figure_on("odd", 1), 6);
}

/* "rig" then lacks the second trial, which "desk" and the log have. Returns the pid of "desk". */
static pid_t lose_a_trial_to_a_restore(void)
{
	pid_t desk = start_member("desk", "none"), buffers = start_member("rig", "none");

	report("rig", 1, 5);
	await_same("rig", "desk", 1);
	on("rig", "backup backup");
	report("rig", 2, 6);
	await_same("rig", "desk", 2);
	finish(buffers, SIGTERM);
	run_ok("rm -r rig && install -D -m 600 backup rig/data.mdb");
	return desk;
}

static void replace_broker(pid_t broker)
{
	finish(broker, SIGKILL);
	run_ok("rm -r broker");
	start_broker("-js");
}

static void new_trials_of_a_restored_member_are_not_taken_for_forgotten_ones(STATE)
{
	start_broker("-js");
	lose_a_trial_to_a_restore();
	report("rig", 2, 7);
	start_member("rig", "none");
	await_same("rig", "desk", 3);
	assert_int_equal(figure_on("rig", 2), figure_on("desk", 2));
}

static void a_restored_member_sends_again_what_it_had_read_back(STATE)
{
	pid_t broker = start_broker("-js"), desk = lose_a_trial_to_a_restore();

	start_member("rig", "none");
	await_same("rig", "desk", 2);
	finish(desk, SIGTERM);
	replace_broker(broker);
	start_member("late", "none");
	await_same("rig", "late", 2);
}

static void what_both_its_maker_and_the_broker_have_lost_comes_from_another_member(STATE)
{
	pid_t broker = start_broker("-js");

	lose_a_trial_to_a_restore();
	replace_broker(broker);
	start_member("rig", "none");
	await_same("desk", "rig", 2);
	assert_int_equal(figure_on("rig", 2), 6);
}

static void the_trials_and_tasks_of_a_member_that_is_gone_outlive_the_broker(STATE)
{
	pid_t broker = start_broker("-js"), desk = lose_a_trial_to_a_restore();

	finish(desk, SIGTERM);
	replace_broker(broker);
	start_member("desk", "none");
	start_member("late", "none");
	await_same("desk", "late", 2);
	assert_int_equal(figure_on("late", 2), 6);
}

static void a_member_learns_which_headers_another_read(STATE)
{
	const char *there = "CPATH=inc AUTOTUNE_SOCKET=second.socket";

	write_file("inc/v.h", "#define V 1\n");
	write_value_task("", "#include <v.h>", "V");
	start_broker("-js");
	start_member("first", "cpu");
	start_member("second", "cpu");
	run_ok("CPATH=inc autotune tune t.json --socket first.socket --budget 5m");
	await(run("%s autotune get t.json --require exact", there).status == 0);
	write_file("inc/v.h", "#define V 2\n");
	assert_stale(there, "['source']");
	on("second", "check");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(order_holds_when_a_clock_goes_years_ahead_and_back),
		TEST(members_that_a_clock_had_split_agree_after_an_upgrade),
		TEST(new_trials_of_a_restored_member_are_not_taken_for_forgotten_ones),
		TEST(a_restored_member_sends_again_what_it_had_read_back),
		TEST(what_both_its_maker_and_the_broker_have_lost_comes_from_another_member),
		TEST(a_member_learns_which_headers_another_read),
		TEST(the_trials_and_tasks_of_a_member_that_is_gone_outlive_the_broker),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
