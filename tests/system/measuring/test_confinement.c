/*
 * Kernels and compilers that try to get out, against files, sockets and processes of the test's.
 * Each attempt is also made with confinement off, to show that it would have worked.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "protocol/enforcement.h"
#include "protocol/unix_socket.h"
#include "tests/support/harness.h"

#define ARGS "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]"

static const char *home(void)
{
	if (!kernel_has_landlock() || !kernel_has_seccomp()) {
		print_message("this kernel cannot confine\n");
		skip();
	}
	return getenv("HOME");
}

static void close_kept(void *fd)
{
	close(*(int *)fd);
	free(fd);
}

static int keep_descriptor(int fd)
{
	int *kept = keep_until_end(malloc(sizeof(int)), close_kept);

	expect(fd >= 0, "%s", strerror(errno));
	return *kept = fd;
}

static void bind_unix(const char *path, int type)
{
	int fd = keep_descriptor(socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
	struct sockaddr_un address;

	assert_ok(unix_address(path, &address, &test_error));
	assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	assert_true(type == SOCK_DGRAM || listen(fd, 16) == 0);
}

static int listen_on_loopback(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = keep_descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
	socklen_t size = sizeof(address);

	assert_int_equal(bind(fd, (struct sockaddr *)&address, size), 0);
	assert_int_equal(listen(fd, 16), 0);
	assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &size), 0);
	return ntohs(address.sin_port);
}

/* What tests/support/escapes.c reports: a line for each attempt, led by "done" or "refused". */
static const char *attempts_under(const char *mode, int port)
{
	pid_t daemon;

	configure(format("[confine]\nmode = %s\n", mode));
	write_file("victim", "secret");
	write_file("spare", "");
	daemon = start_daemon("--devices cpu");
	write_task("t", ARGS,
		   format("#define TEST_DIR \"%s\"\n#define DAEMON %d\n#define PORT %d\n%s", home(),
			  daemon, port, read_file(source_path("tests/support/escapes.c"))));
	assert_string_equal(statuses_of(run_ok("autotune tune t.json --json").json), "ok");
	finish(daemon, SIGTERM);
	return run_ok("cat outbox/attempts && rm outbox/attempts").out;
}

static void a_kernel_reaches_nothing_outside(STATE)
{
	int port = listen_on_loopback();
	const char *confined, *unconfined;

	home();
	bind_unix("stream", SOCK_STREAM);
	bind_unix("datagrams", SOCK_DGRAM);
	setenv("DEPLOY_TOKEN", "secret", 1);
	confined = attempts_under("required", port);
	assert_contains(confined, "refused");
	assert_lacks(confined, "done");
	assert_string_equal(read_file("victim"), "secret");
	unconfined = attempts_under("off", port);
	assert_contains(unconfined, "done");
	assert_lacks(unconfined, "refused");
}

static json_t *tune_kernel(const char *fields, const char *head, const char *body)
{
	write_task("t", format("%s%s", fields, ARGS),
		   format("#define _GNU_SOURCE\n#include <assert.h>\n#include <fcntl.h>\n"
			  "#include <stdio.h>\n#include <stdlib.h>\n#include <sys/resource.h>\n"
			  "#include <unistd.h>\n%s\nvoid kernel(int *y)\n{\n%s;\n*y = 1;\n}\n",
			  head, body));
	return at(run("autotune tune t.json --retune --json").json, "trials.0");
}

static void a_kernel_has_its_scratch_space_and_no_descriptor_of_ours(STATE)
{
	home();
	keep_descriptor(open("test.conf", O_RDONLY));
	assert_string_equal(
		string_at(
			tune_kernel(
				"", "",
				"for (int fd = 3; fd < 1024; fd++) assert(fcntl(fd, F_GETFD) < 0);"
				"assert(close(creat(\"mine\", 0600)) == 0 && unlink(\"mine\") == "
				"0)"),
			"status"),
		"ok");
}

static void whatever_a_kernel_leaves_in_its_scratch_space_is_removed(STATE)
{
	tune_kernel("", "#include <sys/stat.h>",
		    "for (int i = 0; i < 300 && mkdir(\"a directory with a long name\", 0300) == "
		    "0; i++)"
		    "assert(chdir(\"a directory with a long name\") == 0)");
	assert_string_equal(run_ok("ls -A store/scratch").out, "");
}

static void shared_memory_objects_are_the_jobs_own(STATE)
{
	assert_string_equal(string_at(tune_kernel("", "#include <sys/mman.h>",
						  "assert(close(shm_open(\"/own\", O_RDWR | "
						  "O_CREAT | O_EXCL, 0600)) == 0);"
						  "assert(access(\"/dev/shm/own\", F_OK) < 0 && "
						  "shm_unlink(\"/own\") == 0)"),
				      "status"),
			    "ok");
}

static void the_compiler_reads_only_what_it_is_given(STATE)
{
	const char *include = format("#include <%s/headers/secret.h>", home());
	json_t *trial;

	write_file("headers/secret.h", "#error the password\n");
	trial = tune_kernel("", include, "");
	assert_contains(string_at(trial, "reason"), "Permission denied (builds are confined");
	assert_lacks(dump(trial), "password");
	trial = tune_kernel(format("'options': ['-Wl,-Map=%s/made'], ", home()), "", "");
	assert_string_equal(string_at(trial, "status"), "compile");
	run_expecting(1, "test -e made");
	configure(format("[confine]\nreadable = %s/headers\n", home()));
	assert_contains(string_at(tune_kernel("", include, ""), "reason"), "the password");
	assert_string_equal(statuses_of(run("autotune tune t.json --json").json), "");
	configure("mode = off\n");
	assert_string_equal(statuses_of(run("autotune tune t.json --json").json), "compile");
}

static void the_store_and_the_config_stay_closed_in_an_open_directory(STATE)
{
	const char *body =
		format("assert(chdir(\"%s\") == 0 && close(open(\"t.c\", O_RDONLY)) == 0);"
		       "assert(open(\"store/data.mdb\", O_RDONLY) < 0);"
		       "assert(open(\"test.conf\", O_RDONLY) < 0);"
		       "assert(open(\"link/data.mdb\", O_RDONLY) < 0)",
		       home());

	run_ok("ln -s store link");
	configure(format("[confine]\nreadable = %s\n", home()));
	assert_string_equal(string_at(tune_kernel("", "", body), "status"), "ok");
}

static void an_empty_device_can_be_the_config(STATE)
{
	setenv("AUTOTUNE_CONFIG", "/dev/null", 1);
	assert_string_equal(string_at(tune_kernel("", "", ""), "status"), "ok");
}

static void a_search_path_does_not_open_the_home_directory(STATE)
{
	setenv("PATH", format("%s:%s:%s/bin", getenv("PATH"), home(), home()), 1);
	write_file("bin/tool", "");
	write_file("signing.key", "");
	assert_string_equal(
		string_at(tune_kernel("", "",
				      format("assert(close(open(\"%s/bin/tool\", O_RDONLY)) == 0);"
					     "assert(open(\"%s/signing.key\", O_RDONLY) < 0)",
					     home(), home())),
			  "status"),
		"ok");
}

static void memory_and_files_have_a_limit(STATE)
{
	home();
	configure("[confine]\nmemory_mebibytes = 512\n");
	assert_contains(string_at(tune_kernel("", "#include <sys/mman.h>",
					      "assert(mmap(0, 1 << 30, PROT_WRITE, MAP_PRIVATE | "
					      "MAP_ANON, -1, 0) == MAP_FAILED);"
					      "pwrite(creat(\"big\", 0600), y, 1, 1 << 30)"),
				  "reason"),
			"SIGXFSZ");
	assert_contains(run_expecting(1, "autotune tune gemm m=20000 k=20000 n=1").err,
			"a needs 1526 MiB");
}

/* The runaway holds a lock for as long as it lives, and the next trial waits for that. */
static void what_a_candidate_starts_ends_with_its_trial(STATE)
{
	write_task("t", "'params': {'P': [0, 1]}, " ARGS,
		   format("#include <fcntl.h>\n#include <sys/file.h>\n#include <unistd.h>\n"
			  "void kernel(int *y)\n{\n\tstatic int fd;\n\t*y = 1;\n"
			  "\tif (fd || access(\"ran\", F_OK) == 0 && P == 0)\n\t\treturn;\n"
			  "\tclose(creat(\"ran\", 0600));\n"
			  "\tfd = creat(\"%s/outbox/lock\", 0600);\n\tflock(fd, LOCK_EX);\n"
			  "\tif (P == 0 && fork() == 0 && (setsid(), setpgid(0, 0), 1))\n"
			  "\t\tsleep(600), _exit(0);\n\tclose(fd);\n}\n",
			  home()));
	assert_string_equal(statuses_of(run_ok("autotune tune t.json --strategy exhaustive "
					       "--trial-timeout 1m --json")
						.json),
			    "ok ok");
}

static void what_a_compiler_starts_ends_with_its_build(STATE)
{
	write_file("bin/cc", format("#!/bin/sh\n[ \"$1\" = --version ] && exec cc \"$@\"\n"
				    "exec 9>'%s/outbox/lock'\nflock 9\nsleep 30 >/dev/null 2>&1 &\n"
				    "exec cc \"$@\" 9>&-\n",
				    home()));
	run_ok("chmod +x bin/cc");
	setenv("AUTOTUNE_CC", "bin/cc", 1);
	assert_string_equal(
		string_at(tune_kernel("", "#include <sys/file.h>",
				      format("int fd = open(\"%s/outbox/lock\", O_RDONLY);"
					     "assert(flock(fd, LOCK_EX) == 0); close(fd)",
					     home())),
			  "status"),
		"ok");
}

#ifdef HAVE_OPENCL
static void a_drivers_compiler_is_confined_too(STATE)
{
	struct ran ran;

	write_file("secret.h", "#error the password\n");
	write_task("t", "'backend': 'opencl', 'entry': 'k', 'global': [1], " ARGS,
		   format("#include <%s/secret.h>\nkernel void k(global int *y) { *y = 1; }\n",
			  home()));
	ran = run_expecting(1, "autotune tune t.json --json");
	assert_contains(ran.out, "Permission denied");
	assert_lacks(ran.out, "password");
}
#endif

/* Runs @command as on a kernel that lacks Landlock, and gives all that it printed. */
static const char *run_without_landlock(const char *command)
{
	const char *script = format("{ %s; } >printed 2>&1", command);
	pid_t child = fork();

	if (child == 0) {
		scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

		seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(landlock_create_ruleset),
				 0);
		if (seccomp_load(filter) == 0)
			execl("/bin/sh", "sh", "-c", script, NULL);
		_exit(1);
	}
	assert_int_equal(waitpid(child, NULL, 0), child);
	return read_file("printed");
}

static void a_kernel_that_cannot_confine_is_named(STATE)
{
	const char *printed;

	home();
	write_task("t", ARGS, "void kernel(int *y) { *y = 1; }");
	printed = run_without_landlock("autotune tune t.json && echo tuned");
	assert_contains(printed, "warning: this kernel offers no Landlock");
	assert_contains(printed, "tuned");
	printed = run_without_landlock("autotuned --devices cpu --socket no/such/place");
	assert_contains(printed, "warning: this kernel offers no Landlock");
	configure("[confine]\nmode = required\n");
	printed = run_without_landlock("autotune tune t.json --retune || echo refused");
	assert_contains(printed, "confinement is required, but this kernel offers no Landlock");
	assert_contains(printed, "refused");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_kernel_reaches_nothing_outside),
		TEST(a_kernel_has_its_scratch_space_and_no_descriptor_of_ours),
		TEST(whatever_a_kernel_leaves_in_its_scratch_space_is_removed),
		TEST(shared_memory_objects_are_the_jobs_own),
		TEST(the_compiler_reads_only_what_it_is_given),
		TEST(the_store_and_the_config_stay_closed_in_an_open_directory),
		TEST(an_empty_device_can_be_the_config),
		TEST(a_search_path_does_not_open_the_home_directory),
		TEST(memory_and_files_have_a_limit),
		TEST(what_a_candidate_starts_ends_with_its_trial),
		TEST(what_a_compiler_starts_ends_with_its_build),
#ifdef HAVE_OPENCL
		TEST(a_drivers_compiler_is_confined_too),
#endif
		TEST(a_kernel_that_cannot_confine_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
