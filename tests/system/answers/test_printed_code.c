/* What `get` prints builds the code that was timed, and a file of it outlasts a silent daemon. */
#include "task/source/escape.h"
#include "tests/support/gated.h"
#include "tests/support/staleness.h"

#define MAIN                                         \
	"#include <stdio.h>\nvoid kernel(int *y);\n" \
	"int main(void) { int y; kernel(&y); printf(\"%d\", y); }\n"

static const char *const formats[] = {
	"text", "json", "cflags", "header", "cmake", "env", "source"
};

static void every_format_has_the_options(STATE)
{
	static const char *const builds[] = {
		"printf 'all:\\n\\tcc main.c t.c $(shell autotune get t.json n=40 --format "
		"cflags)' | "
		"MAKEFLAGS= make -sf -",
		"autotune get t.json n=40 --format header -o t.h && cc -include t.h main.c t.c",
		"autotune get t.json n=40 --format source -o out.c && cc -Wall -Werror main.c "
		"out.c",
		"eval \"$(autotune get t.json n=40 --format env)\" && "
		"eval cc -DP=$P -DSHAPE_N=$SHAPE_N main.c t.c \"$AUTOTUNE_OPTIONS\"",
	};

	write_file("main.c", MAIN);
	write_value_task("'-DK=3', '-O3', '-D', 'TWICE(x)=(2 * (x))', '-DGONE', '-UGONE', '-DP=9',"
			 "'-DN=SHAPE_N', '-DTEXT=\\'*/ ; $\\''",
			 "#ifdef GONE\n#error\n#endif",
			 "K * 1000 + P * 100 + TWICE(N) + sizeof(TEXT)");
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++)
		assert_string_equal(run_ok("rm -f a.out; %s && ./a.out", builds[i]).out, "3187");
}

static void a_macro_that_ends_in_a_backslash_leaves_the_next_line_alone(STATE)
{
	static const char *const builds[] = {
		"autotune get t.json --format header -o t.h && cc -include t.h main.c t.c",
		"autotune get t.json --format source -o out.c && cc main.c out.c",
	};

	write_file("main.c", MAIN);
	write_value_task("'-DFOLDER=dir\\\\'", "#ifndef P\n#define P 7\n#endif", "P");
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++)
		assert_string_equal(run_ok("rm -f a.out; %s && ./a.out", builds[i]).out, "1");
}

static void a_header_never_cuts_a_commands_value_short(STATE)
{
	run_ok("autotune tune --name bare --param URL=ftp://a --repeat 1 -- true {URL}");
	assert_contains(run_expecting(2, "autotune get bare --format header").err,
			"the value of URL holds a backslash or a comment");
	run_ok("autotune tune --name quoted --param 'URL=\"ftp://a\"' --repeat 1 -- true {URL}");
	assert_contains(run_ok("autotune get quoted --format header").out,
			"#define URL \"ftp://a\"\n");
}

static void a_source_asks_for_what_it_cannot_set(STATE)
{
	write_file("main.c", MAIN);
	write_value_task("'-O3', '-fopenmp'", "", "1");
	assert_contains(run_ok("autotune get t.json --format source | tee out.c").out,
			"#pragma GCC optimize(\"-O3\")");
	assert_contains(run_expecting(1, "cc main.c out.c").err, "timed with -fopenmp");
}

static void shape_macros_are_printed_where_an_outside_header_may_use_them(STATE)
{
	write_value_task("", "#include <math.h>\n#include <immintrin.h>", "1");
	assert_string_equal(run_ok("autotune get t.json --format cflags").out, "-DP=1\n");
	write_value_task("", "#include <sizes.h>", "1");
	assert_string_equal(run_ok("autotune get t.json --format cflags").out,
			    "-DSHAPE_N=1 -DP=1\n");
}

static void the_cmake_functions_compile_and_link_with_the_options(STATE)
{
	const char *here = readable_dir();

	write_file("main.c", MAIN);
	write_file("lib/v.c", "int value(void) { return 40; }\n");
	write_file("lib/v.h", "int value(void);\n");
	run_ok("cd lib && cc -c v.c && ar rcs libv.a v.o");
	write_value_task(format("'-I', '%s/lib', '-L%s/lib', '-lv', '-funsigned-char', '-DK=(3>2)'",
				here, here),
			 "#include <v.h>", "value() + K + ((char)-1 > 0)");
	write_file("CMakeLists.txt",
		   "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\n"
		   "find_package(Autotune REQUIRED)\n"
		   "add_executable(source main.c)\nautotune_source(source tuned.c TASK t.json)\n"
		   "add_executable(header main.c t.c)\nautotune_header(header t.h TASK t.json)\n");
	run_ok("cmake -S . -B out -DAutotune_DIR='%s' && cmake --build out", source_path("etc"));
	assert_string_equal(run_ok("out/source && out/header").out, "4242");
}

static void a_file_that_fits_outlasts_a_silent_daemon(STATE)
{
	write_gated_task("[1, 100]", 100);
	run_ok("autotune tune t.json");
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *get = format("autotune get t.json --format %s -o out", formats[i]);

		assert_lacks(run_ok("%s && cp out tuned && grep P out | head -n 1", get).out,
			     "P=100");
		assert_contains(run_ok("%s --socket none && cmp out tuned", get).err, "keeping");
		run_ok("%s --socket none n=2 && ! cmp out tuned", get);
		/* As on another machine, where only the file says what it holds. */
		run_ok("cp tuned out && rm -r .cache && %s --socket none && cmp out tuned", get);
		run_expecting(3, "%s --socket none --require model", get);
	}
}

static void a_kept_config_must_still_fit(STATE)
{
	const char *get = "autotune get t.json --format source -o out.c --socket none && cat out.c";

	write_gated_task("[1, 100]", 100);
	run_ok("autotune tune t.json && autotune get t.json --format source -o out.c");
	assert_contains(run_ok("echo '/* new */' >> t.c && %s", get).out, "#define P 1\n");
	assert_contains(read_file("out.c"), "/* new */");
	write_gated_task("[2, 100]", 100);
	assert_contains(run_ok("%s", get).out, "#define P 100\n");

	run_ok("autotune get gemm m=5 --format header -o g.h && rm -r .cache");
	assert_lacks(run_ok("autotune get gemm m=6 --format header -o g.h --socket none").err,
		     "keeping");
}

static void a_source_keeps_its_bytes(STATE)
{
	const char *literal = "\"\xe9 \xc3\xa9 \xf4\x8f\xbf\xa9\"";

	start_daemon("--devices cpu");
	write_file("text.h", format("\xef\xbb\xbf#define TEXT %s\r\n", literal));
	write_value_task("", "#include \"text.h\"\n_Static_assert(sizeof(TEXT) == 10, \"\");", "1");
	count_new_trials("");
	assert_contains(run_ok("autotune get t.json --format source").out, literal);
	assert_contains(run_ok("autotune get t --format source --require exact").out, literal);
	assert_contains(run_ok("autotune lock t && autotune get t --frozen --format source").out,
			literal);
}

static void any_bytes_come_back_from_json(STATE)
{
	static const char alphabet[] = "a\x80\x8f\xa9\xbd\xbe\xbf\xc3\xe9\xed\xf4\xf4\x8f\xff";
	unsigned seed = 1;

	for (int round = 0; round < 100000; round++) {
		autotext escaped = { 0 };
		autotext back = { 0 };
		char bytes[9] = "";

		for (size_t i = 0; i < sizeof(bytes) - 1; i++)
			bytes[i] = alphabet[(size_t)rand_r(&seed) % (sizeof(alphabet) - 1)];
		text_add_escaped(&escaped, bytes);
		assert_true(is_utf8(escaped.data));
		text_add_unescaped(&back, escaped.data);
		assert_string_equal(back.data, bytes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_format_has_the_options),
		TEST(a_macro_that_ends_in_a_backslash_leaves_the_next_line_alone),
		TEST(a_header_never_cuts_a_commands_value_short),
		TEST(a_source_asks_for_what_it_cannot_set),
		TEST(shape_macros_are_printed_where_an_outside_header_may_use_them),
		TEST(the_cmake_functions_compile_and_link_with_the_options),
		TEST(a_file_that_fits_outlasts_a_silent_daemon),
		TEST(a_kept_config_must_still_fit),
		TEST(a_source_keeps_its_bytes),
		TEST(any_bytes_come_back_from_json),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
