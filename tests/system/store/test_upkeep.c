#include <sys/resource.h>

#include "base/clock.h"
#include "tests/support/filled_store.h"
#include "tests/support/tvm_log.h"
#include "tests/support/users.h"
#include "tests/support/web_server.h"

#define CONFIGS 12

static const char external_job[] =
	"{'task': {'name': 'e', 'backend': 'external', 'params': {'P': [1, 2, 3, 4, 5]}, "
	"'default': {'P': 1}}, 'strategy': 'exhaustive'}";

static void write_big_log(void)
{
	autotext text = { 0 };

	for (int i = 0; i < 3000; i++)
		text_add(&text, tvm_line("cuda", 100 + i, 7, "0.5"));
	write_file("big.log", text.data);
}

static void a_backup_is_compact_private_and_can_be_restored(STATE)
{
	const char *everything = "autotune export --format csv; autotune jobs --json", *before;

	write_big_log();
	fill_store();
	start_daemon("--devices none");
	run_ok("cp big.log big_v1.0.log && autotune packages install big_v1.0.log && "
	       "autotune packages remove big");
	before = run_ok("%s", everything).out;
	assert_true(integer_at(run_ok("autotune backup backup --json").json, "bytes") <
		    strtol(run_ok("stat -c %%s store/data.mdb").out, NULL, 10) / 4);
	assert_string_equal(run_ok("stat -c %%a backup").out, "600\n");
	run_ok("autotune backup - | cmp - backup");
	assert_contains(run_ok("autotune check backup").out, "No faults");
	assert_contains(run_expecting(2, "autotune backup store/data.mdb").err, "store's own file");
	assert_contains(run_expecting(2, "autotune check nothing").err, "cannot read nothing");

	run_ok("install -D -m 600 backup restored/data.mdb");
	unsetenv("AUTOTUNE_SOCKET");
	setenv("AUTOTUNE_STORE", "restored", 1);
	assert_string_equal(run_ok("%s", everything).out, before);
	run_ok("autotune import big.log && autotune check");
}

static void backups_and_checks_are_whole_beside_a_writer(STATE)
{
	write_big_log();
	start_daemon("--devices none");
	run_ok("head -300 big.log > p_v1.0.log");
	run_ok("while test ! -e done; do autotune packages install p_v1.0.log && "
	       "autotune packages remove p || exit; done & "
	       "for i in 1 2 3 4 5 6; do autotune backup backup && autotune check backup && "
	       "autotune check && autotune check store || touch bad; done; "
	       "touch done; wait $! && test ! -e bad");
}

static void the_umask_decides_who_may_read_a_store(STATE)
{
	run_ok("umask 077 && autotune tune --name echo --param P=1 --minimise -- echo {P}");
	assert_string_equal(run_ok("find store -perm /077").out, "");
}

static void only_admins_look_after_the_store(STATE)
{
	start_shared_daemon(KNOWS_GROUP);
	assert_refused(http_as(MEMBER, "GET", "/v1/backup", NULL), 403, "only root");
	assert_refused(http_as(MEMBER, "GET", "/v1/check", NULL), 403, "only root");
	assert_refused(http_as(MEMBER, "POST", "/v1/prune", NULL), 403, "only root");
	assert_int_equal(http_as(ADMIN, "POST", "/v1/prune", NULL).status, 200);
}

static struct records with_values(const char *values, const char *shape)
{
	const struct task *task =
		task_of(format("'shape': {'n': 8}, 'sizes': ['n'], 'params': {'P': '%s'}", values));

	return (struct records){ .workload = workload_of(task, shape, "llvm -model=a") };
}

/* Each config is the only one that fits some task, and one is ruled out by a failure. */
static const char *all_answers(void)
{
	autotext text = { 0 };

	for (int i = 1; i <= CONFIGS; i++)
		for (int n = 8; n <= 10; n++)
			text_add(&text, dump(answer_for(with_values(format("[%d, 11]", i),
								    format("n=%d", n)))));
	return format("%s", text.data);
}

static const char *stored_configs(void)
{
	return run_ok("autotune export --format t4 t n=8 | grep -o '\"P\": *[0-9]*' | "
		      "tr -dc '0-9\\n' | sort -nu | xargs")
		.out;
}

static void pruning_spares_the_leaders_and_changes_no_answer(STATE)
{
	struct records records = with_values("range(1, 13)", "");
	const char *before;
	json_t *counted;

	add_trials(records, "[[{'P': 1}, 1], [{'P': 2}, 2], [{'P': 3}, 0.8], [{'P': 4}, 0.9],"
			    "[{'P': 5}, 0.5], [{'P': 6}, 0.6], [{'P': 7}, 0.7], [{'P': 8}, 0],"
			    "[{'P': 9}, 3], [{'P': 10}, 4], [{'P': 11}, 9], [{'P': 9}, 5]]");
	add_playoff(records, "[[{'P': 5}, 0.5], [{'P': 1}, 1]]", 1);
	add_playoff(records, "[[{'P': 5}, 0.5], [{'P': 7}, 0.7]]", 1);
	add_trials(with_values("range(1, 13)", "n=9"), "[[{'P': 2}, 0]]");
	for (int i = 1; i <= CONFIGS; i++)
		add_check(records, format("{'P': %d}", i), 2);
	before = all_answers();
	assert_int_equal(integer_at(run_ok("autotune prune --keep 1 --json").json, "bytes"), 0);
	counted = run_ok("autotune prune --older-than 0 --keep 2 --dry-run --json").json;
	assert_int_equal(integer_at(counted, "trials"), 6);
	assert_int_equal(integer_at(counted, "playoffs"), 1);
	json_object_set(counted, "dry_run", json_false());
	assert_true(
		json_equal(counted, run_ok("autotune prune --older-than 0 --keep 2 --json").json));
	assert_string_equal(stored_configs(), "1 3 5 6 7 8\n");
	assert_string_equal(all_answers(), before);
	run_ok("autotune check");

	/* A pruned trial is overruled like any other. */
	add_trials(records, "[[{'P': 4}, 0]]");
	assert_int_equal(integer_at(answer_for(with_values("[4, 11]", "")), "config.P"), 11);
	run_ok("autotune check");
	assert_contains(run_expecting(2, "autotune prune --keep 0").err, "above zero");
	assert_contains(run_expecting(2, "autotune prune --older-than soon").err, "the age");
}

static void pruning_goes_on_across_commits(STATE)
{
	autotext list = { 0 };

	for (int i = 2; i < 1500; i++)
		text_printf(&list, ", [{'P': %d}, %d]", i, i);
	add_trials(with_values("range(1, 1500)", ""), format("[[{'P': 1}, 1] %s]", list.data));
	assert_int_equal(integer_at(run_ok("autotune prune --older-than 0 --json").json, "trials"),
			 1499 - 20);
	run_ok("autotune check");
}

static void tell_next(int job, const char *result)
{
	json_t *leased = http("POST", "/v1/leases", format("{'job': %d}", job)).json;

	assert_json(
		at(http("POST", format("/v1/leases/%s", string_at(leased, "leases.0.id")), result)
			   .json,
		   "kept"),
		"true");
}

static void pruning_deletes_ended_jobs_and_spares_what_others_use(STATE)
{
	const char *results[] = { "{'seconds': 1}", "{'seconds': 2}", "{'seconds': 3}",
				  "{'status': 'compile', 'reason': 'cause\\nlog'}" };
	const char *prune = "autotune prune --older-than 0 --keep 1 --json";
	json_t *pruned;

	start_daemon("--devices none");
	assert_int_equal(http("POST", "/v1/jobs", external_job).status, 201);
	for (size_t i = 0; i < ARRAY_SIZE(results); i++)
		tell_next(1, results[i]);
	assert_int_equal(integer_at(run_ok("%s", prune).json, "bytes"), 0);
	run_ok("autotune cancel 1");
	assert_int_equal(http("POST", "/v1/jobs", external_job).status, 201);
	pruned = run_ok("%s", prune).json;
	assert_true(integer_at(pruned, "jobs") == 1 && integer_at(pruned, "trials") == 0);
	assert_int_equal(http("GET", "/v1/jobs/1", NULL).status, 404);
	tell_next(2, "{'seconds': 4}");
	pruned = run_ok("%s", prune).json;
	assert_true(integer_at(pruned, "trials") == 3 && integer_at(pruned, "logs") == 1);
	assert_contains(run_ok("autotune export --format csv").out, "cause");
	assert_lacks(run_ok("autotune export --format csv").out, "log");
	run_ok("autotune check");
}

static void a_limit_on_file_size_fails_the_write_clearly(STATE)
{
	struct rlimit limit = { 1 << 20, RLIM_INFINITY };
	pid_t daemon;

	write_big_log();
	fill_store();
	daemon = start_daemon("--devices none");
	assert_int_equal(prlimit(daemon, RLIMIT_FSIZE, &limit, NULL), 0);
	assert_contains(run_expecting(1, "autotune import big.log").err, "no room for this write");
	assert_int_equal(tvm_id("cuda", 5), 5);
	limit.rlim_cur = RLIM_INFINITY;
	assert_int_equal(prlimit(daemon, RLIMIT_FSIZE, &limit, NULL), 0);
	run_ok("autotune import big.log && autotune check");
	assert_int_equal(tvm_id("cuda", 100), 7);
}

static void a_result_that_found_no_room_can_be_told_again(STATE)
{
	pid_t daemon = start_daemon("--devices none");
	struct rlimit limit = { 4096, RLIM_INFINITY };

	http("POST", "/v1/jobs", external_job);
	http("POST", "/v1/leases", "{'job': 1}");
	assert_int_equal(prlimit(daemon, RLIMIT_FSIZE, &limit, NULL), 0);
	assert_refused(http("POST", "/v1/leases/1-1", "{'seconds': 1}"), 507, "File too large");
	limit.rlim_cur = RLIM_INFINITY;
	assert_int_equal(prlimit(daemon, RLIMIT_FSIZE, &limit, NULL), 0);
	assert_json(at(http("POST", "/v1/leases/1-1", "{'seconds': 2}").json, "job.leader.seconds"),
		    "2.0");
}

static void wait_for_hold(const struct web_server *server, int attempts)
{
	for (double start = clock_now();
	     server->requests < attempts || http("GET", "/v1/jobs/1?wait=0", NULL).status != 507;
	     clock_sleep(0.01))
		expect(clock_now() - start < 60, "the job is not on hold");
}

static void a_service_holds_a_job_quietly_until_there_is_room(STATE)
{
	const struct web_server *server = start_web_server();
	pid_t daemon = start_shared_daemon(HAS_FAKE_CLOCK);
	struct rlimit limit = { 1 << 20, RLIM_INFINITY };

	write_big_log();
	run_ok("mv big.log www/cuda_v0.10.log");
	assert_int_equal(prlimit(daemon, RLIMIT_FSIZE, &limit, NULL), 0);
	assert_contains(run_expecting(1, "autotune pull cuda").err, "no room for this write");
	skip_seconds(11);
	wait_for_hold(server, 2);
	assert_string_equal(run_ok("grep -c 'on hold' daemon.log").out, "1\n");
	assert_contains(http("GET", "/metrics", NULL).out, "\nautotuned_queue_on_hold 1\n");
	limit.rlim_cur = RLIM_INFINITY;
	assert_int_equal(prlimit(daemon, RLIMIT_FSIZE, &limit, NULL), 0);
	skip_seconds(11);
	run_ok("autotune jobs 1 --follow");
	assert_int_equal(tvm_id("cuda", 100), 7);
}

static void a_full_disk_fails_writes_and_nothing_else(STATE)
{
	if (run("mkdir disk && unshare -Urm mount -t tmpfs tmpfs disk").status != 0) {
		print_message("a user may not mount a tmpfs here\n");
		skip();
	}
	write_big_log();
	write_file("small.log", tvm_line("cuda -model=made-up", 1, 5, "0.5"));
	run_ok("unshare -Urm sh -x '%s'", source_path("tests/support/full-disk"));
}

static void a_miss_with_a_huge_name_is_not_kept(STATE)
{
	run_ok("autotune get gemm --target 'llvm -model=small' && "
	       "autotune get gemm --target 'llvm -model=%03000d'",
	       1);
	assert_int_equal(json_array_size(at(run_ok("autotune misses --json").json, "misses")), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_backup_is_compact_private_and_can_be_restored),
		TEST(backups_and_checks_are_whole_beside_a_writer),
		TEST(the_umask_decides_who_may_read_a_store),
		TEST(only_admins_look_after_the_store),
		TEST(pruning_spares_the_leaders_and_changes_no_answer),
		TEST(pruning_goes_on_across_commits),
		TEST(pruning_deletes_ended_jobs_and_spares_what_others_use),
		TEST(a_limit_on_file_size_fails_the_write_clearly),
		TEST(a_result_that_found_no_room_can_be_told_again),
		TEST(a_service_holds_a_job_quietly_until_there_is_room),
		TEST(a_full_disk_fails_writes_and_nothing_else),
		TEST(a_miss_with_a_huge_name_is_not_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
