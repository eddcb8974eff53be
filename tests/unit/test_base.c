/* Text from any bytes, and what happens when memory runs out. */
#include <sys/wait.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/process.h"
#include "tests/support/harness.h"

static void a_stray_byte_is_written_as_its_number(STATE)
{
	static const char *const cases[][2] = {
		{ "caf\xc3\xa9", "caf\xc3\xa9" },      { "caf\xe9!", "caf\\xe9!" },
		{ "cut \xe2\x82", "cut \\xe2\\x82" },  { "\xc0\xaf", "\\xc0\\xaf" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(json_string_value(keep_json(json_text(cases[i][0]))),
				    cases[i][1]);
}

static void a_text_file_keeps_all_but_its_line_ends_and_bom(STATE)
{
	autotext text = { 0 };

	write_file("a.conf", UTF8_BOM "# caf\xe9\r\na\rb\n");
	assert_ok(file_read_text("a.conf", SIZE_MAX, &text, &test_error));
	assert_string_equal(text.data, "# caf\xe9\na\nb\n");
}

static void pairs_must_be_utf8(STATE)
{
	autojson *object = json_object();

	assert_int_equal(pairs_read("A=caf\xe9", object, &test_error), ERR_INPUT);
	assert_contains(test_error.message, "is not UTF-8");
}

static void a_program_exits_when_memory_runs_out(STATE)
{
	pid_t pid = fork();
	int status;

	if (pid == 0) {
		close(STDERR_FILENO);
		memory_exit_on_failure();
		memory_ran_out();
		_exit(EXIT_SUCCESS);
	}
	status = process_wait(pid);
	assert_true(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
}

/* The linker drops what is not reached, so a call of xmalloc() would show as an import of _exit. */
/* As the sanitized build does, which would otherwise test the plain build's daemon. */
static void a_build_inside_another_starts_its_own_daemon(STATE)
{
	write_file("autotuned", "#!/bin/sh\nexit 1\n");
	run_ok("chmod +x autotuned && mkdir .libs inner && cp '%s' inner && ln -s '%s' inner && "
	       "inner/autotune jobs",
	       build_path("autotune"), build_path("autotuned"));
}

static void the_library_reaches_no_allocator_that_exits(STATE)
{
	const char *imports = run_ok("nm -D -u '%s'", build_path(".libs/libautotune.so")).out;

	assert_contains(imports, " calloc");
	assert_lacks(imports, " _exit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_stray_byte_is_written_as_its_number),
		TEST(a_text_file_keeps_all_but_its_line_ends_and_bom),
		TEST(pairs_must_be_utf8),
		TEST(a_program_exits_when_memory_runs_out),
		TEST(a_build_inside_another_starts_its_own_daemon),
		TEST(the_library_reaches_no_allocator_that_exits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
