/* The daemon as a service manager meets it: sockets, notices, reloads and the journal. */
#include <poll.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/process.h"
#include "protocol/unix_socket.h"
#include "tests/support/gated.h"

#define PATIENCE_SECONDS 60
#define DAEMON "autotuned --devices cpu 2>>daemon.log"

static int bound_socket(const char *path, int type)
{
	int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;

	assert_ok(unix_address(path, &address, &test_error));
	assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	return fd;
}

/* Stands in for the manager of the daemons that start from now on. */
static int listen_for_notices(void)
{
	setenv("NOTIFY_SOCKET", format("%s/notices", getenv("HOME")), 1);
	return bound_socket("notices", SOCK_DGRAM);
}

/* NULL if none comes in time. */
static const char *next_notice(int notices, double seconds)
{
	char notice[512] = "";

	if (poll(&(struct pollfd){ notices, POLLIN, 0 }, 1, (int)(1000 * seconds)) <= 0)
		return NULL;
	assert_true(recv(notices, notice, sizeof(notice) - 1, 0) > 0);
	return format("%s", notice);
}

/* Returns the notices up to and with the first that has @part, one on a line. */
static const char *await_notice(int notices, const char *part)
{
	const char *heard = "";

	for (double start = clock_now(); !strstr(heard, part);) {
		const char *notice = next_notice(notices, 1);

		heard = notice ? format("%s%s\n", heard, notice) : heard;
		expect(clock_now() - start < PATIENCE_SECONDS, "no %s in: %s", part, heard);
	}
	return heard;
}

static const char *reload(pid_t daemon, int notices)
{
	kill(daemon, SIGHUP);
	await_notice(notices, "RELOADING=1\nMONOTONIC_USEC=");
	return await_notice(notices, "READY=1");
}

static pid_t activate(int listener)
{
	const char *command = "LISTEN_PID=$$ LISTEN_FDS=1 exec " DAEMON;
	pid_t pid;

	assert_ok(process_spawn(&(struct spawn){ (const char *[]){ "sh", "-c", command, NULL },
						 { -1, -1, -1, listener },
						 4,
						 false },
				&pid, &test_error));
	return pid;
}

static void an_activated_daemon_uses_its_managers_places_and_tells_no_job(STATE)
{
	autoclose int notices = listen_for_notices();
	pid_t daemon;

	write_task("t",
		   "'params': {'P': [1]}, 'default': {'P': 1}, 'args': [{'name': 'y', 'type': "
		   "'int32', 'size': 1, 'access': 'write'}]",
		   "#include <string.h>\nextern char **environ;\nvoid kernel(int *y)\n{\n*y = 1;\n"
		   "for (char **e = environ; *e; e++)\n"
		   "if (!strncmp(*e, \"NOTIFY_\", 7) || !strncmp(*e, \"LISTEN_\", 7) || "
		   "!strncmp(*e, \"WATCHDOG_\", 9))\n__builtin_trap();\n}\n");
	daemon = start(
		"systemd-socket-activate --listen \"$PWD/socket\" --fdname api -E AUTOTUNE_CONFIG "
		"-E ASAN_OPTIONS -E UBSAN_OPTIONS -E NOTIFY_SOCKET -E WATCHDOG_USEC=60000000 "
		"-E STATE_DIRECTORY=state:other -E CACHE_DIRECTORY=cache " DAEMON);
	run_ok("timeout 60 sh -c 'until grep -q Listening daemon.log; do sleep 0.01; done'");
	assert_string_equal(statuses_of(run_ok("autotune tune t.json --socket socket --json").json),
			    "ok");
	run_ok("test -s state/data.mdb -a -d cache/autotuned-* -a ! -e state/scratch");
	await_notice(notices, "READY=1");
	assert_int_equal(finish(daemon, SIGTERM), 0);
	await_notice(notices, "STOPPING=1");
	assert_int_equal(access("socket", F_OK), 0);
}

static void a_private_engine_leaves_another_services_manager_alone(STATE)
{
	autoclose int notices = listen_for_notices();

	write_gated_task("[1]", 1);
	run_ok("CACHE_DIRECTORY=cache autotune tune t.json && test ! -e cache");
	assert_null(next_notice(notices, 0));
}

static void an_inherited_socket_serves_one_daemon_after_another(STATE)
{
	autoclose int listener = bound_socket("socket", SOCK_STREAM);

	assert_int_equal(listen(listener, 8), 0);
	for (int i = 0; i < 2; i++) {
		pid_t daemon = activate(listener);

		assert_int_equal(http("GET", "/v1/health", NULL).status, 200);
		assert_int_equal(finish(daemon, SIGTERM), 0);
	}
}

static void a_socket_of_the_wrong_kind_is_refused(STATE)
{
	autoclose int datagrams = bound_socket("socket", SOCK_DGRAM);

	assert_int_equal(WEXITSTATUS(finish(activate(datagrams), 0)), 2);
	assert_contains(read_file("daemon.log"), "one ListenStream=");
}

static void the_status_counts_jobs_and_names_a_failure(STATE)
{
	autoclose int notices = listen_for_notices();

	start_daemon("--devices cpu");
	assert_contains(await_notice(notices, "READY=1"), "STATUS=Answering queries, with 0 jobs");
	write_task("t",
		   "'params': {'P': [1]}, 'default': {'P': 1}, 'args': [{'name': 'y', 'type': "
		   "'int32', 'size': 1, 'access': 'write'}]",
		   "#include <unistd.h>\nvoid kernel(int *y) { pause(); }");
	run_ok("autotune tune t.json --detach --trial-timeout 10m");
	await_notice(notices, "with 1 job ");
	run_expecting(2, "autotuned --config 'absent\nREADY=1'");
	assert_lacks(await_notice(notices, "absent"), "READY=1");
}

static void a_reload_takes_a_good_file_whole_and_a_bad_one_not_at_all(STATE)
{
	autoclose int notices = listen_for_notices();
	const char *original = read_file("test.conf");
	pid_t daemon;

	configure("[daemon]\ndevices = none");
	daemon = start_daemon("");
	configure("devices = cpu\n[limits]\njobs = few");
	assert_contains(reload(daemon, notices), "the last reload was refused");
	assert_contains(read_file("daemon.log"), "[limits] jobs: 'few'");
	assert_contains(run_ok("autotune devices").out, "takes no jobs");

	write_file("test.conf", original);
	configure("[daemon]\ndevices = cpu\n[measure]\nreserved_cores = 0");
	assert_contains(reload(daemon, notices), "queued or running\n");
	assert_lacks(run_ok("autotune devices").out, "takes no jobs");
	assert_string_equal(
		run_ok("grep restart daemon.log").out,
		"autotuned: warning: [measure] reserved_cores changes only with a restart\n");
	assert_int_equal(finish(daemon, SIGTERM), 0);
}

static void a_slow_probe_after_a_reload_holds_up_neither_queries_nor_the_watchdog(STATE)
{
	autoclose int notices = listen_for_notices();
	const char *here = getenv("HOME");
	pid_t daemon;

	setenv("WATCHDOG_USEC", "100000", 1);
	daemon = start_daemon("--devices cpu");
	await_notice(notices, "READY=1");
	write_file("slow-cc",
		   format("#!/bin/sh\ntouch '%s/reached'\n"
			  "until test -e '%s/open'; do sleep 0.01; done\nexec cc \"$@\"\n",
			  here, here));
	assert_int_equal(chmod("slow-cc", 0755), 0);
	configure("[measure]\ncompiler = ./slow-cc\n[confine]\nmode = off");
	kill(daemon, SIGHUP);
	await_notice(notices, "RELOADING=1");
	wait_for_file("reached");
	assert_int_equal(http("GET", "/v1/best?task=gemm", NULL).status, 200);
	assert_lacks(await_notice(notices, "WATCHDOG=1"), "READY=1");
	write_file("open", "");
	await_notice(notices, "READY=1");
}

static void a_failure_belongs_to_the_settings_that_its_job_began_with(STATE)
{
	autoclose int notices = listen_for_notices();
	pid_t daemon = start_daemon("--devices cpu"), job;

	await_notice(notices, "READY=1");
	write_gated_task("[" GATED ", " BAD_SYNTAX "]", 1003);
	job = start("autotune tune t.json --quiet");
	wait_for_file("reached");
	configure("[confine]\nmemory_mebibytes = 4000");
	reload(daemon, notices);
	write_file("open", "");
	assert_int_equal(finish(job, 0), 0);
	assert_string_equal(statuses_of(run_ok("autotune tune t.json --json").json), "compile");
	assert_string_equal(statuses_of(run_ok("autotune tune t.json --json").json), "");
}

static void expect_silence_while_frozen(pid_t daemon, const char *thread_name, int notices)
{
	pid_t thread = (pid_t)strtol(
		run_ok("cd /proc/%d/task && grep -lx %s */comm | grep -v ^%d/ | sort -n", daemon,
		       thread_name, daemon)
			.out,
		NULL, 10);
	int late = 0;

	assert_true(thread > 0);
	if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) < 0)
		skip();
	assert_int_equal(ptrace(PTRACE_INTERRUPT, thread, NULL, NULL), 0);
	assert_int_equal(waitpid(thread, NULL, __WALL), thread);
	while (next_notice(notices, 0))
		continue;
	/* One request may have got past it already. */
	while (late < 2 && next_notice(notices, 0.6))
		late++;
	assert_int_equal(ptrace(PTRACE_DETACH, thread, NULL, NULL), 0);
	assert_true(late < 2);
	await_notice(notices, "WATCHDOG=1");
}

static void the_watchdog_starves_only_while_a_thread_of_the_server_hangs(STATE)
{
	autoclose int notices = listen_for_notices();
	pid_t daemon;

	setenv("WATCHDOG_USEC", "100000", 1);
	daemon = start_daemon("--devices cpu");
	await_notice(notices, "WATCHDOG=1");
	expect_silence_while_frozen(daemon, "MHD-listen", notices);
	assert_int_equal(unlink("socket"), 0);
	for (int i = 0; i < 2; i++)
		await_notice(notices, "WATCHDOG=1");
}

static void every_line_in_the_journal_has_our_level(STATE)
{
	run_expecting(2, "exec 2>journal; JOURNAL_STREAM=$(stat -c %%d:%%i journal) autotuned "
			 "--config 'a\n<0>b'");
	assert_string_equal(run_ok("cut -c1-3 journal").out, "<3>\n<3>\n");
	assert_contains(run_expecting(2, "JOURNAL_STREAM=1:1 autotuned --config a").err,
			"autotuned: ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_activated_daemon_uses_its_managers_places_and_tells_no_job),
		TEST(a_private_engine_leaves_another_services_manager_alone),
		TEST(an_inherited_socket_serves_one_daemon_after_another),
		TEST(a_socket_of_the_wrong_kind_is_refused),
		TEST(the_status_counts_jobs_and_names_a_failure),
		TEST(a_reload_takes_a_good_file_whole_and_a_bad_one_not_at_all),
		TEST(a_slow_probe_after_a_reload_holds_up_neither_queries_nor_the_watchdog),
		TEST(a_failure_belongs_to_the_settings_that_its_job_began_with),
		TEST(the_watchdog_starves_only_while_a_thread_of_the_server_hangs),
		TEST(every_line_in_the_journal_has_our_level),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
