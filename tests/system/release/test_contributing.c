/* Keeps the pages for contributors in step with the code. */
#include "tests/support/harness.h"

static void the_examples_compile(STATE)
{
	const char *at = read_file(source_path("docs/contributing.md"));
	int count = 0;

	for (; (at = strstr(at, "```c\n")); count++) {
		at += strlen("```c\n");
		write_file("example.c", format("%.*s", (int)(strstr(at, "```") - at), at));
		run_ok("cc -fsyntax-only -Wall -Wextra -Werror -I'%s' -include '%s' "
		       "$(pkg-config --cflags jansson lmdb zlib) example.c",
		       source_path(""), build_path("config.h"));
	}
	assert_int_equal(count, 2);
}

static void the_files_that_they_name_exist(STATE)
{
	const char *missing =
		run_ok("cd '%s' && grep -ohE '`[a-z]+/[a-z_/]+[.](c|h|inc)`' docs/architecture.md "
		       "docs/contributing.md | tr -d '`' | sort -u | while read -r path; do "
		       "[ -e $path ] || echo $path; done",
		       source_path(""))
			.out;

	/* The reader writes these two. */
	assert_string_equal(missing, "formats/toy.c\ngraph/onnx/lower/binarizer.c\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_examples_compile),
		TEST(the_files_that_they_name_exist),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
