/* The CMake functions build the code that was timed, and the examples in C++ and Fortran work. */
#include "tests/support/staleness.h"

#define PRINT_KERNEL                                \
	"#include <stdio.h>\nvoid kernel(int *);\n" \
	"int main(void) { int y; kernel(&y); printf(\"%d\", y); }\n"

static void write_project(const char *enabled, const char *lines)
{
	write_file("CMakeLists.txt",
		   format("cmake_minimum_required(VERSION 3.16)\nproject(demo %s)\n"
			  "find_package(Autotune REQUIRED)\n%s\n",
			  enabled, lines));
}

static const char *configure_project(const char *directory, const char *options)
{
	setenv("AUTOTUNE_STORE", format("%s/store", getenv("HOME")), 1);
	unsetenv("MAKEFLAGS");
	return run_ok("cmake -S '%s' -B 'the build' -DAutotune_DIR='%s' %s", directory,
		      source_path("etc"), options)
		.out;
}

static const char *build_and_run(const char *programs)
{
	return run_ok("cmake --build 'the build' >&2 && cd 'the build' && for p in %s; do ./$p; "
		      "done",
		      programs)
		.out;
}

static void copy_example(const char *name)
{
	run_ok("cp -r '%s/%s' example && chmod -R u+w example", source_path("examples"), name);
}

static void the_cxx_example_links_two_exports_of_a_template(STATE)
{
	copy_example("sort");
	assert_string_equal(
		statuses_of(run_ok("autotune tune example/sort.json n=100 --trials 2 --json").json),
		"ok ok");
	configure_project("example", "");
	assert_string_equal(build_and_run("demo"), "0 1 ... 99\n0 1 ... 99999\n");
	run_ok("autotune get example/sort.json n=100 --compiler c++ --require exact");
}

static void the_fortran_example_uses_the_tuned_module(STATE)
{
	copy_example("heat");
	assert_string_equal(
		statuses_of(run_ok("autotune tune example/heat.json --trials 2 --json").json),
		"ok ok");
	configure_project("example", "");
	assert_string_equal(build_and_run("demo"), "0.25 1.00\n");
}

/* Its default is the one value that @option has. */
static void write_task_with(const char *option)
{
	write_task(
		"t",
		format("'params': {'F': ['%s']}, 'default': {'F': '%s'}, 'options': ['{F}'],"
		       "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
		       option, option),
		"#ifdef _OPENMP\n#include <omp.h>\n#else\n#define omp_get_max_threads() 0\n#endif\n"
		"void kernel(int *y) { *y = 1 + (omp_get_max_threads() > 0); }\n");
}

static void a_new_answers_options_count_in_the_same_build(STATE)
{
	write_file("main.c", PRINT_KERNEL);
	write_task_with("-g");
	/* By its name, so that no change of a file makes CMake configure again. */
	run_ok("autotune tune t.json");
	write_project("C", "add_executable(source main.c)\nautotune_source(source tuned.c TASK t)\n"
			   "add_executable(header main.c t.c)\nautotune_header(header t.h TASK t)");
	configure_project(".", "");
	assert_string_equal(build_and_run("source header"), "11");
	assert_lacks(run_ok("cmake --build 'the build'").out, "Building");
	write_task_with("-fopenmp");
	run_ok("touch -r main.c t.c && autotune tune t.json");
	assert_string_equal(build_and_run("source header"), "22");
}

/* Which of -O2 and -march=native the targets' generated sources are compiled with. */
static const char *standard_options(void)
{
	return run_ok("cmake --build 'the build' >&2 && cd 'the build' && for t in usual native; "
		      "do "
		      "readelf -p .GCC.command.line CMakeFiles/$t.dir/$t.c.o >line; "
		      "printf '%%s%%s ' $(grep -c -e -O2 line) $(grep -c -e -msse4.2 line); done")
		.out;
}

static void sources_are_optimised_and_native_only_if_asked(STATE)
{
	const char *said;

	if (run("cc -march=native -dM -E -xc /dev/null | grep -q SSE4_2 && cc -v 2>&1 | grep "
		"'^gcc'")
		    .status != 0)
		skip();
	write_value_task("", "", "1");
	write_project(
		"C",
		"add_compile_options(-frecord-gcc-switches)\n"
		"add_library(usual OBJECT)\nautotune_source(usual usual.c TASK t.json)\n"
		"add_library(native OBJECT)\nautotune_source(native native.c TASK t.json NATIVE)");
	said = configure_project(".", "");
	assert_contains(said, "-march=native, which usual does not get");
	assert_lacks(said, "which native");
	assert_string_equal(standard_options(), "10 11 ");
	run_ok("rm -r 'the build'");
	assert_lacks(configure_project(".", "-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_BUILD_TYPE=Debug"),
		     "-march");
	assert_string_equal(standard_options(), "00 00 ");
}

static void a_task_in_three_languages_links_twice(STATE)
{
	write_task(
		"t",
		"'sources': ['lib/t.f90', 'more.cpp'], 'shape': {'n': 1}, 'params': {'P': [1, 2]},"
		"'default': {'P': 'n'}, 'options': ['-std=c++11', '-std=c11'], 'libraries': ['z'],"
		"'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
		"#include <zlib.h>\nint tens(void), ones(void);\n"
		"void kernel(int *y) { *y = tens() + ones() + !zlibVersion(); }\n");
	write_file("lib/t.f90",
		   "module m\ncontains\ninteger function tens() bind(C)\ntens = 10 * P\n"
		   "end function\nend module\n");
	write_file("more.cpp", "extern \"C\" int ones() { return P * (__cplusplus == 201103); }\n");
	write_file("main.c",
		   "#include <stdio.h>\nvoid a_kernel(int *), b_kernel(int *);\nint main(void)"
		   "{ int a, b; a_kernel(&a); b_kernel(&b); printf(\"%d %d\", a, b); }\n");
	write_project("C CXX Fortran", "add_executable(demo main.c)\n"
				       "autotune_source(demo a TASK t.json SHAPE n=1 PREFIX a_)\n"
				       "autotune_source(demo b TASK t.json SHAPE n=2 PREFIX b_)");
	configure_project(".", run("command -v ninja").status == 0 ? "-GNinja" : "");
	assert_string_equal(build_and_run("demo"), "11 22");
}

static void a_language_that_the_project_lacks_is_named(STATE)
{
	copy_example("heat");
	run_ok("sed -i 's/demo Fortran/demo NONE/' example/CMakeLists.txt");
	assert_contains(
		run_expecting(1, "cmake -S example -B out -DAutotune_DIR='%s'", source_path("etc"))
			.err,
		"has a source in Fortran");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_cxx_example_links_two_exports_of_a_template),
		TEST(the_fortran_example_uses_the_tuned_module),
		TEST(a_new_answers_options_count_in_the_same_build),
		TEST(sources_are_optimised_and_native_only_if_asked),
		TEST(a_task_in_three_languages_links_twice),
		TEST(a_language_that_the_project_lacks_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
