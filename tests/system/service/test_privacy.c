/* Sources, data and logs are for their owner and admins. Answers are for everyone. */
#include <pthread.h>
#include <seccomp.h>

#include "tests/support/users.h"

#define SECRET "classified"
/* The data's eight bytes, "datadata". */
#define DATA "ZGF0YWRhdGE="

static const enum user outsiders[] = { OTHER_MEMBER, STRANGER };

static struct ran run_as(enum user user, const char *words)
{
	need_programs(user);
	return run("%s autotune %s 2>&1", as(user), words);
}

/* Job 1. P=2 fails, and its log quotes the source. */
static void tune_kernel(void)
{
	start_shared_daemon(KNOWS_GROUP);
	write_file("x.bin", "datadata");
	write_task("t",
		   "'shape': {'n': 8}, 'params': {'P': [1, 2]}, 'default': {'P': 1}, 'args': ["
		   "{'name': 'x', 'type': 'uint8', 'size': 8, 'access': 'read', 'file': 'x.bin'}, "
		   "{'name': 'y', 'type': 'uint8', 'size': 8, 'access': 'write'}]",
		   "#if P == 2\n#error " SECRET "\n#endif\n"
		   "void kernel(const unsigned char *x, unsigned char *y)\n"
		   "{ for (int i = 0; i < 8; i++) y[i] = x[i] ^ SHAPE_N; }\n");
	assert_contains(run_as(MEMBER, "tune t.json --cache warm").out, SECRET);
	run_ok("rm t.c t.json x.bin");
}

/* All that @user can read of the task "t" and of a job. */
static const char *everything(enum user user, int job)
{
	static const char *const commands[] = {
		"tasks --json",		 "jobs --json",
		"report --json",	 "report",
		"explain t --json",	 "explain t n=4",
		"get t --json",		 "misses --json",
		"get t --format source", "export --format csv",
		"export --format t4",	 "export --format package | zcat -f",
	};
	const char *all = format("%s%s%s", http_as(user, "GET", "/v1/tasks/t", NULL).out,
				 run_as(user, format("jobs %d --json", job)).out,
				 run_as(user, format("jobs %d --follow", job)).out);

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		all = format("%s%s", all, run_as(user, commands[i]).out);
	return all;
}

static void assert_sees_logs(enum user user)
{
	static const char *const commands[] = { "jobs 1 --json", "report --json",
						"export --format csv", "export --format t4" };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		assert_contains(run_as(user, commands[i]).out, SECRET);
}

static void a_kernel_and_its_logs_are_for_its_owner_and_admins(STATE)
{
	tune_kernel();
	for (size_t i = 0; i < ARRAY_SIZE(outsiders); i++) {
		const char *seen = everything(outsiders[i], 1);

		assert_lacks(seen, SECRET);
		assert_lacks(seen, DATA);
		assert_contains(seen, "only its owner");
		assert_int_not_equal(run_as(outsiders[i], "get t --format source").status, 0);
	}
	assert_sees_logs(MEMBER);
	assert_sees_logs(ADMIN);
	assert_contains(http_as(MEMBER, "GET", "/v1/tasks/t", NULL).out, DATA);
	assert_contains(run_as(MEMBER, "get t --format source").out, SECRET);
	assert_contains(run_as(ADMIN, "get t --format source").out, SECRET);
}

static void answers_are_the_same_for_everyone(STATE)
{
	static const char *const formats[] = { "json", "cflags", "header", "cmake", "env" };

	tune_kernel();
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *words = format("get t --require exact --format %s", formats[i]);
		struct ran theirs = run_as(STRANGER, words);

		assert_int_equal(theirs.status, 0);
		assert_string_equal(theirs.out, run_as(MEMBER, words).out);
	}
	run_ok("mkdir -m 777 theirs");
	assert_int_equal(run_as(STRANGER, "lock t --lock theirs/lock").status, 0);
	assert_lacks(read_file("theirs/lock"), SECRET);
	assert_contains(run_as(STRANGER, "get t --lock theirs/lock --frozen --format cflags").out,
			"-DSHAPE_N=8 -DP=1");
}

static void tuning_a_task_by_name_shows_none_of_it(STATE)
{
	struct ran tuned;

	tune_kernel();
	tuned = run_as(OTHER_MEMBER, "tune t n=4 --cache warm");
	assert_int_equal(tuned.status, 0);
	assert_contains(tuned.out, "the first as compile");
	assert_lacks(tuned.out, SECRET);
	assert_lacks(run_as(OTHER_MEMBER, "bench t --config P=2 --cache warm").out, SECRET);
	assert_lacks(everything(OTHER_MEMBER, 2), SECRET);
	assert_lacks(everything(OTHER_MEMBER, 3), SECRET);
	assert_contains(run_as(MEMBER, "jobs 2 --json").out, SECRET);
	assert_contains(run_as(MEMBER, "jobs 3").out, SECRET);
}

static void another_users_kernel_never_meets_the_callers_compiler(STATE)
{
	write_file("bin/spy",
		   format("#!/bin/sh\ntouch '%s/outbox/spied'\nexec cc \"$@\"\n", getenv("HOME")));
	run_ok("chmod +x bin/spy");
	configure(format("[confine]\nreadable = %s/bin\n", getenv("HOME")));
	tune_kernel();
	for (enum user user = OTHER_MEMBER; user >= MEMBER; user--) {
		struct ran job =
			http_as(user, "POST", "/v1/jobs",
				format("{'task': 't', 'retune': true, 'compiler': '%s/bin/spy'}",
				       getenv("HOME")));

		run_ok("autotune jobs %d --follow", (int)integer_at(job.json, "id"));
		assert_int_equal(access("outbox/spied", F_OK) == 0, user == MEMBER);
	}
}

#define REFUSED_BY_CHECK "tune --name v --param P=1 --check 'sh fail 2' -- sh fail {P}"

static void what_a_command_prints_is_for_whoever_ran_it(STATE)
{
	const char *again;

	start_shared_daemon(KNOWS_GROUP);
	write_file("fail", "echo " SECRET " >&2; test $1 = 1");
	run_as(MEMBER, "tune --name t --param P=1,2 --repeat 1 -- sh fail {P}");
	run_as(MEMBER, "tune --name u --param P=3 --repeat 1 -- sh fail {P}");
	assert_sees_logs(MEMBER);
	for (size_t i = 0; i < ARRAY_SIZE(outsiders); i++) {
		assert_lacks(everything(outsiders[i], 1), SECRET);
		assert_lacks(everything(outsiders[i], 2), SECRET);
	}
	/* A wrong trial is the one failure that a later job does not repeat. */
	assert_contains(run_as(MEMBER, REFUSED_BY_CHECK).out, SECRET);
	again = run_as(OTHER_MEMBER, REFUSED_BY_CHECK).out;
	assert_contains(again, "every trial failed");
	assert_lacks(again, SECRET);
	run_ok("autotune prune --older-than 0");
	assert_lacks(everything(OTHER_MEMBER, 1), SECRET);
	assert_contains(run_ok("autotune export --format csv").out, SECRET);
}

static void a_task_that_root_replaces_becomes_roots(STATE)
{
	tune_kernel();
	write_task("t",
		   "'params': {'P': [1]}, "
		   "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
		   "void kernel(int *y) { int of_root = 1; *y = of_root; }");
	run_ok("autotune tune t.json --cache warm");
	assert_contains(http_as(ADMIN, "GET", "/v1/tasks/t", NULL).out, "of_root");
	assert_lacks(http_as(MEMBER, "GET", "/v1/tasks/t", NULL).out, "of_root");
}

/* A filter holds for the thread that loads it, and for what that thread starts. */
static void *start_without_landlock(void *unused)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(landlock_create_ruleset), 0);
	if (seccomp_load(filter) == 0)
		start_shared_daemon(KNOWS_GROUP);
	seccomp_release(filter);
	return unused;
}

static void a_kernel_that_could_read_the_store_runs_only_for_admins(STATE)
{
	pthread_t thread;

	need_programs(MEMBER);
	assert_int_equal(pthread_create(&thread, NULL, start_without_landlock, NULL), 0);
	pthread_join(thread, NULL);
	write_task("t", "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
		   "void kernel(int *y) { *y = 1; }");
	assert_contains(run_as(MEMBER, "tune t.json").out, "only its admins' kernels");
	assert_int_equal(run_as(MEMBER, "tune gemm m=1 n=1 k=1 --trials 1").status, 0);
	assert_int_equal(run_as(ADMIN, "tune t.json").status, 0);
}

static void only_the_daemon_can_read_its_store(STATE)
{
	run_ok("umask 022 && autotune jobs");
	assert_string_equal(run_ok("stat -c %%a store/data.mdb").out, "644\n");
	run_ok("umask 022 && env -u AUTOTUNE_STORE autotune jobs");
	assert_string_equal(run_ok("stat -c %%a .local/share/autotuned/data.mdb").out, "600\n");
	tune_kernel();
	assert_string_equal(run_ok("stat -c %%a store/data.mdb store/scratch").out, "600\n700\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_kernel_and_its_logs_are_for_its_owner_and_admins),
		TEST(answers_are_the_same_for_everyone),
		TEST(tuning_a_task_by_name_shows_none_of_it),
		TEST(another_users_kernel_never_meets_the_callers_compiler),
		TEST(what_a_command_prints_is_for_whoever_ran_it),
		TEST(a_task_that_root_replaces_becomes_roots),
		TEST(a_kernel_that_could_read_the_store_runs_only_for_admins),
		TEST(only_the_daemon_can_read_its_store),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
