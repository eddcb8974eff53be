/* `autotune get` as a build uses it, and the command line in general. */
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "protocol/unix_socket.h"
#include "tests/support/gated.h"

#define CONNECT_MILLISECONDS 30000

static void write_awkward_task(void)
{
	write_task("t",
		   "'shape': {'n': 4}, 'params': {'TYPE': ['unsigned int'], 'TEXT': ['\\'$(x); "
		   "`y`\\''], 'FAST': [true], 'RATE': [0.5]},"
		   "'default': {'TYPE': 'unsigned int', 'TEXT': '\\'$(x); `y`\\'', 'FAST': true, "
		   "'RATE': 0.5}",
		   "#include <stdio.h>\nvoid kernel(void) {}\nint main(void) { TYPE n = SHAPE_N; "
		   "printf(\"%u %s %d %g\", n, TEXT, FAST, RATE); }\n");
}

static void every_format_carries_values_as_text(STATE)
{
	const char *printed = "9 $(x); 'y' 1 0.5";

	write_awkward_task();
	write_file("Makefile",
		   "all:\n\t@cc $(shell autotune get t.json n=9 --format cflags) t.c && ./a.out\n");
	assert_string_equal(run_ok("MAKEFLAGS= make -s").out, printed);
	assert_string_equal(run_ok("autotune get t.json n=9 --format header -o t.h && cc -include "
				   "t.h t.c && ./a.out")
				    .out,
			    printed);
	assert_string_equal(
		run_ok("autotune get t.json n=9 --format source | cc -x c - && ./a.out").out,
		printed);
	assert_string_equal(
		run_ok("eval \"$(autotune get t.json --format env)\"; printf %%s \"$TEXT$SHAPE_N\"")
			.out,
		"\"$(x); 'y'\"4");
	assert_contains(run_ok("autotune get t.json --format cmake").out,
			"set(TEXT \"\\\"\\$(x)\\; 'y'\\\"\")\nset(FAST 1)\n");
	assert_true(
		json_is_true(at(run_ok("autotune get t.json --format json").json, "config.FAST")));
}

static void a_stored_task_can_be_asked_for_by_name(STATE)
{
	write_gated_task("[1, 50]", 50);
	run_ok("autotune get t.json");
	assert_contains(run_expecting(2, "autotune get t").err, "no task 't'");
	run_ok("autotune tune t.json && mv t.c kept.c && rm t.json");
	assert_string_equal(run_ok("autotune get t --format cflags").out, "-DP=1\n");
	assert_string_equal(run_ok("autotune get t").err, "");
	assert_contains(run_ok("autotune get t --format source").out, read_file("kept.c"));
	assert_contains(run_ok("autotune tasks").out, "t (cpu, stored)");
	run_ok("autotune get t --require exact --target \"$(autotune target)\"");
}

static void a_replaced_file_keeps_its_mode_unless_it_is_a_backup(STATE)
{
	run_ok("umask 022 && touch g.h all.csv copy && chmod 660 g.h all.csv copy && "
	       "autotune get gemm --format header -o g.h && autotune export --format csv -o "
	       "all.csv && "
	       "autotune backup copy");
	assert_string_equal(run_ok("test -s g.h && stat -c %%a g.h all.csv copy").out,
			    "660\n660\n600\n");
}

static void a_long_line_is_printed_whole(STATE)
{
	write_task("t", format("'params': {'P': ['x%05000d_end']}, 'args': []", 0), "");
	assert_contains(run_ok("autotune space t.json").out, "_end");
}

static void output_is_written_only_when_it_changes(STATE)
{
	struct stat before, after;

	run_ok("autotune get gemm m=5 --format header -o g.h");
	assert_int_equal(stat("g.h", &before), 0);
	run_ok("autotune get gemm m=5 --format header -o g.h");
	run_expecting(2, "autotune get gemm m=none --format header -o g.h");
	assert_int_equal(stat("g.h", &after), 0);
	assert_int_equal(before.st_ino, after.st_ino);
	assert_memory_equal(&before.st_mtim, &after.st_mtim, sizeof(before.st_mtim));
	assert_contains(run_ok("autotune get gemm m=6 --format header -o g.h && cat g.h").out,
			"#define SHAPE_M 6\n");
	assert_contains(run_expecting(1, "autotune get gemm > /dev/full").err, "No space left");
}

static void only_a_missing_default_or_a_requirement_gives_status_3(STATE)
{
	write_task("t", "'params': {'P': [1]}", "");
	assert_contains(run_expecting(3, "autotune get t.json").err, "no default");
	assert_contains(run_expecting(3, "autotune get gemm --require kind").err,
			"no usable record");
	assert_contains(run_expecting(3, "autotune get gemm --require kind --socket none").err,
			"cannot reach");
	assert_contains(run_expecting(3, "autotune get t --socket none").err, "unknown");
}

static int listen_on(const char *path)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;

	assert_ok(unix_address(path, &address, &test_error));
	assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	assert_int_equal(listen(fd, 1), 0);
	return fd;
}

static void expect_default_from(const char *socket, const char *cause)
{
	struct ran ran = run_ok("AUTOTUNE_TIMEOUT= autotune get gemm --socket %s --json", socket);

	assert_true(json_equal(ran.json, run_ok("autotune get gemm --json").json));
	assert_contains(ran.err, cause);
	assert_ptr_equal(strchr(ran.err, '\n') + 1, ran.err + strlen(ran.err));
}

static void a_missing_refusing_or_silent_socket_gives_the_default(STATE)
{
	autoclose int silent = listen_on("silent");

	assert_true(silent >= 0);
	close(listen_on("dead"));
	expect_default_from("missing", "No such file");
	expect_default_from("dead", "refused");
	expect_default_from("silent", "did not answer in time");
}

static void junk_from_a_socket_gives_the_default(STATE)
{
	static const char *const replies[] = {
		"SSH-2.0\r\n",
		"HTTP/1.1 200 OK\r\n\r\n{}",
		"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}",
		"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{",
		"HTTP/1.1 500 No\r\nContent-Length: 6\r\n\r\n<html>",
		"",
	};
	autoclose int listener = listen_on("junk");

	for (size_t i = 0; i < ARRAY_SIZE(replies); i++) {
		pid_t client = start("autotune get gemm --socket junk --json > out 2> err");
		int fd;

		expect(poll(&(struct pollfd){ listener, POLLIN, 0 }, 1, CONNECT_MILLISECONDS) == 1,
		       "autotune did not connect: %s", read_file("err"));
		fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
		assert_int_equal(write(fd, replies[i], strlen(replies[i])), strlen(replies[i]));
		close(fd);
		assert_int_equal(finish(client, 0), 0);
		assert_string_equal(string_at(run("cat out").json, "match"), "default");
		assert_contains(read_file("err"), "warning");
	}
}

static void with_no_flag_the_store_is_the_users_own(STATE)
{
	if (access("/run/autotuned.socket", F_OK) == 0)
		skip();
	run_ok("AUTOTUNE_STORE= XDG_DATA_HOME=\"$PWD/data\" autotune jobs && test -f "
	       "data/autotuned/data.mdb");
	run_ok("AUTOTUNE_STORE= autotune jobs && test -f .local/share/autotuned/data.mdb");
}

static void bad_usage_is_status_2(STATE)
{
	static const char *const cases[][2] = {
		{ "", "no command" },
		{ "tuen", "no command 'tuen'" },
		{ "get", "either a task or a --workload" },
		{ "get gemm --trials 3", "no option --trials" },
		{ "tune gemm --trials", "needs a value" },
		{ "tune gemm --trials ten", "'ten'" },
		{ "tune gemm --trials -1", "at least 1" },
		{ "tune gemm --budget 10x", "'10x' is not a duration" },
		{ "tune gemm --trial-timeout 0", "above zero" },
		{ "tune gemm --cache hot", "'hot'" },
		{ "tune gemm --device tpu", "'tpu' is no device" },
		{ "tune gemm --detach=1", "takes no value" },
		{ "get gemm --format xml", "unknown format 'xml'" },
		{ "get gemm --require best", "'best'" },
		{ "get gemm --store a --socket b", "not both" },
		{ "get gemm --target llvm --device cpu", "not both" },
		{ "jobs first", "'first'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ran ran = run_expecting(2, "autotune %s", cases[i][0]);

		assert_contains(ran.err, cases[i][1]);
		assert_string_equal(ran.out, "");
	}
}

static void the_manual_has_every_command_and_option(STATE)
{
	const char *manual = run_ok("sed 's/\\\\-/-/g' '%s'/*", source_path("man")).out;
	char *words = format("%s", run_ok("for c in $(autotune --help | awk '/^  /{print $1}'); do "
					  "echo \"autotune $c\";"
					  "autotune $c --help | grep -o -e '--[a-z-]*'; done; "
					  "autotuned --help | grep -o -e '--[a-z]*'")
					   .out);
	size_t count = 0;

	for (const char *word; (word = strsep(&words, "\n")); count++)
		assert_contains(manual, word);
	assert_true(count > 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_format_carries_values_as_text),
		TEST(a_stored_task_can_be_asked_for_by_name),
		TEST(output_is_written_only_when_it_changes),
		TEST(a_replaced_file_keeps_its_mode_unless_it_is_a_backup),
		TEST(a_long_line_is_printed_whole),
		TEST(only_a_missing_default_or_a_requirement_gives_status_3),
		TEST(a_missing_refusing_or_silent_socket_gives_the_default),
		TEST(junk_from_a_socket_gives_the_default),
		TEST(with_no_flag_the_store_is_the_users_own),
		TEST(bad_usage_is_status_2),
		TEST(the_manual_has_every_command_and_option),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
