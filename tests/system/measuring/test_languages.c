/* Kernels in C++ and Fortran, of several sources, with libraries, and with flags as parameters. */
#include "tests/support/staleness.h"
#include "tests/support/users.h"

#define OUTPUT "{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write', 'expect': {'fill': 7}}"
#define TWO_CONFIGS "'params': {'P': [1, 2]}, 'default': {'P': 1}, "
#define SAXPY_ARGS                                                                    \
	"'shape': {'n': 256}, 'args': [{'name': 'n', 'type': 'int64', 'value': 'n'}," \
	"{'name': 'a', 'type': 'float32', 'value': 2.5},"                             \
	"{'name': 'x', 'type': 'float32', 'size': 'n', 'access': 'read'},"            \
	"{'name': 'y', 'type': 'float32', 'size': 'n', 'access': 'readwrite'}],"      \
	"'reference': {'source': 'reference.c', 'entry': 'saxpy'}"

static void write_json(const char *fields)
{
	write_file("t.json", quotes(format("{'name': 't', %s}", fields)));
	write_file("reference.c", "void saxpy(long n, float a, const float *x, float *y)\n"
				  "{ for (long i = 0; i < n; i++) y[i] += a * x[i]; }\n");
}

static const char *tune_all(const char *prefix)
{
	struct ran job = run_ok("%s autotune tune t.json --strategy exhaustive --json", prefix);

	return statuses_of(job.json);
}

static void expect_refusal(const char *cause)
{
	struct ran ran = run("autotune tune t.json --trials 1 --retune");

	assert_int_not_equal(ran.status, 0);
	assert_contains(ran.err, cause);
}

static void need(const char *program)
{
	if (run("command -v %s", program).status != 0)
		skip();
}

/* Has CC and FC log each file that they compile. */
static const char *logging_compilers(void)
{
	const char *here = keep_until_end(realpath(".", NULL), free);

	for (int i = 0; i < 2; i++)
		write_file(
			i ? "bin/fc" : "bin/mycc",
			format("#!/bin/sh\nfor w; do case $w in *.c|*.[fF]90) basename $w;; esac; "
			       "done >> '%s/outbox/log'\nexec %s \"$@\"\n",
			       here, i ? "gfortran" : "cc"));
	run_ok("chmod +x bin/*");
	return "CC=bin/mycc FC=bin/fc";
}

static long compiles_of(const char *file)
{
	return strtol(run("grep -cx %s outbox/log", file).out, NULL, 10);
}

static void a_template_is_tuned_and_checked(STATE)
{
	need("c++");
	write_file(
		"include/demo/saxpy.hpp",
		"#pragma once\n#include <cstdint>\n#include <vector>\nnamespace demo {\n"
		"template <int BLOCK, class T> void saxpy(std::int64_t n, T a, const T *x, T *y)\n"
		"{ std::vector<T> z(x, x + n - (BLOCK == 3));\n"
		"  for (auto i = 0U; i < z.size(); i++) y[i] += a * z[i]; }\n}\n");
	write_file("k.cpp", "#include <demo/saxpy.hpp>\n");
	write_json("'source': 'k.cpp', 'entry': 'demo::saxpy<BLOCK>', 'include_dirs': ['include'],"
		   "'options': ['-std=c++17', '-Wall', '-Werror'],"
		   "'params': {'BLOCK': [1, 3]}, 'default': {'BLOCK': 1}," SAXPY_ARGS);
	assert_string_equal(tune_all(""), "ok wrong");
	assert_stale("CC=clang", "[]");
	assert_stale("CXX='c++ -ffast-math'", "['compiler']");
	run_ok("CC='cc -O1' autotune get t --require exact");
	run_expecting(3, "CXX='c++ -ffast-math' autotune get t --require exact");
	run_ok("autotune lock t.json && autotune get t.json --frozen --require exact");
	run_expecting(3, "autotune get t.json --frozen --require exact --compiler 'c++ -O1'");
}

static void the_generated_call_gives_clang_no_warning(STATE)
{
	need("clang++");
	write_file("k.cpp", "template <int N> void kernel(int *y) { *y = 7; }\n");
	write_json("'source': 'k.cpp', 'entry': 'kernel<P>', 'compiler': 'clang++', " TWO_CONFIGS
		   "'options': ['-Wall', '-Wextra', '-Wpedantic', '-Werror'], 'args': [" OUTPUT
		   "]");
	assert_string_equal(tune_all(""), "ok ok");
}

static void a_cxx_signature_must_suit_the_args(STATE)
{
	static const char *const cases[][2] = {
		{ "long n, float a, const double *x, float *y", "x is a buffer of float32" },
		{ "long n, int a, const float *x, float *y", "a is float32 in the task" },
		{ "long n, float a, const float *x", "too many arguments" },
	};

	need("c++");
	write_json("'source': 'k.cc', 'entry': 'kernel', " TWO_CONFIGS SAXPY_ARGS);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_file("k.cc", format("void kernel(%s) {}\n", cases[i][0]));
		expect_refusal(cases[i][1]);
	}
	write_file("k.cc",
		   "struct cell { float value; };\nvoid kernel(char *) {}\n"
		   "void kernel(long long n, const float &a, const cell *x, float *__restrict y)\n"
		   "{ for (long i = 0; i < n; i++) y[i] += a * x[i].value; }\n");
	assert_string_equal(tune_all(""), "ok ok");
}

#define FORTRAN_KERNEL(declaration)                                                            \
	"subroutine Saxpy(n, a, x, y) bind(C)\n use iso_c_binding\n use steps\n use Helpers\n" \
	" integer(c_int64_t), value :: n\n real(c_float), intent(in) :: a\n " declaration "\n" \
	" call add(n * step / step, a * one() * P / P, real(x), y)\nend\n"

static void fortran_modules_are_compiled_in_order_and_once(STATE)
{
	const char *compilers = logging_compilers();

	need("gfortran");
	write_file("k.F90", FORTRAN_KERNEL("real(c_float) :: x(n), y(n)"));
	write_file("helpers.f90", "module helpers ! of src/*.f90\n use, non_intrinsic :: kinds\n"
				  " interface\n real function one() bind(C)\n end\n end interface\n"
				  "contains\n subroutine add(n, a, x, y)\n integer(8) n\n"
				  " real(sp) a, x(n), y(n)\n y = y + a * x\n end\nend\n");
	write_file("kinds.f90", "MODULE Kinds\n include 'kinds.inc'\nend\n");
	write_file("kinds.inc", "integer, parameter :: sp = 4\n");
	write_file("steps.F90", "module steps\n integer, parameter :: step = Q\nend\n");
	write_file("one.c", "float one(void) { return 1; }\n");
	write_json("'source': 'k.F90', 'entry': 'Saxpy', 'options': ['-std=gnu11'],"
		   "'sources': ['helpers.f90', 'one.c', 'steps.F90', 'kinds.f90'],"
		   "'params': {'P': [1, 2], 'Q': [1, 2]}, 'default': {'P': 1, 'Q': 1}," SAXPY_ARGS);
	assert_string_equal(tune_all(compilers), "ok ok ok ok");
	assert_int_equal(compiles_of("k.F90"), 4);
	assert_int_equal(compiles_of("steps.F90"), 2);
	assert_int_equal(compiles_of("helpers.f90"), 1);
	assert_int_equal(compiles_of("one.c"), 1);
	assert_stale("", "[]");
	assert_stale("CC='cc -O1'", "['compiler']");

	write_file("k.F90", FORTRAN_KERNEL("real(c_double) :: x(n); real :: y(n)"));
	expect_refusal("x is a buffer of float32 in the task, but Saxpy declares it as 'double *'");
	write_file("k.F90", FORTRAN_KERNEL("real(c_float) :: x(n), y(:)"));
	expect_refusal("Saxpy has an argument of assumed shape");
	write_file("k.F90", "subroutine saxpy(n)\nend\n");
	expect_refusal("the entry needs bind(C)");
	write_file("k.F90", "subroutine saxpy() bind(C)\n use absent\nend\n");
	expect_refusal("k.F90:2:");
}

/* Each file gives P's value, so one that was wrongly taken for unreached fails the second config.
 */
static void a_parameter_reaches_a_source_in_any_way(STATE)
{
	const char *compilers = logging_compilers();

	write_file("outside/far.h", "#ifdef PAR\n#define FAR PAR\n#else\n#define FAR 1\n#endif\n");
	write_file("k.c", "int plain(void), pasted(void), far(void);\n"
			  "void kernel(int *y) { *y = plain() + pasted() + far() - 2 * PAR; }\n");
	write_file("lib/plain.c", "/* PAR */ void absent(void); void unused(void) { absent(); }\n"
				  "int plain(void) { return 7; }\n");
	write_file("pasted.c", "#define CAT(a, b) a##b\nint pasted(void) { return CAT(PA, R); }\n");
	write_file("far.c", "#include <far.h>\nint far(void) { return FAR; }\n");
	write_json("'source': 'k.c', 'entry': 'kernel', 'sources': ['lib/plain.c', 'pasted.c', "
		   "'far.c'],"
		   "'params': {'PAR': [1, 2, 3]}, 'default': {'PAR': 1}, 'args': [" OUTPUT "]");
	assert_string_equal(tune_all(format("CPATH=outside %s", compilers)), "ok ok ok");
	assert_int_equal(compiles_of("plain.c"), 1);
	assert_stale("CPATH=outside", "[]");
	write_file("outside/far.h", "#define FAR PAR\n");
	assert_stale("CPATH=outside", "['source']");
}

static void a_reference_links_with_sources_that_need_a_flag(STATE)
{
	write_file("k.c", "int seven(void);\nvoid kernel(int *y) { *y = seven(); }\n");
	write_file("r.c", "int seven(void);\nvoid right(int *y) { *y = seven(); }\n");
	write_file("seven.c",
		   "int seven(void)\n{ int y;\n#pragma omp parallel\n#pragma omp single\n"
		   "y = 7; return y; }\n");
	write_json("'source': 'k.c', 'entry': 'kernel', 'sources': ['seven.c'], 'options': ['{F}'],"
		   "'params': {'F': ['-fopenmp', '']}, 'default': {'F': '-fopenmp'}, 'threads': 1,"
		   "'reference': {'source': 'r.c', 'entry': 'right'}, 'args': [" OUTPUT "]");
	assert_string_equal(tune_all(""), "ok ok");
}

static void headers_that_include_each_other_travel_once(STATE)
{
	for (int i = 0; i < 40; i++)
		write_file(format("include/h%d.h", i),
			   format("/* A header. */\n#ifndef H%d\n#define H%d 1\n#include <h%d.h>\n"
				  "#include \"h%d.h\"\n#endif /* H%d */\n",
				  i, i, MIN(i + 1, 39), MIN(i + 2, 39), i));
	write_file("config.h", "#define SIX 6\n");
	write_file("early.h", "#define ZERO 0\n");
	write_file("src/k.c",
		   "#if P == 1\n#include <h30.h>\n#endif\n#include <h0.h>\n"
		   "#if __has_include(\"../config.h\")\n#include \"../config.h\"\n#endif\n"
		   "void kernel(int *y) { *y = SIX + H30 * H39 + ZERO; }\n");
	write_json("'source': 'src/k.c', 'entry': 'kernel', " TWO_CONFIGS
		   "'options': ['-Iinclude', '-include', 'early.h'], 'args': [" OUTPUT "]");
	assert_string_equal(tune_all(""), "ok ok");
}

static void libraries_and_packages_count_in_staleness(STATE)
{
	const char *make = "cc -shared -fPIC -o lib/libseven.so seven.c";

	need("pkg-config");
	write_file("seven.c", "int seven(void) { return 7; }\n");
	write_file("include/seven.h", "int seven(void);\n");
	write_file("k.c", "#include <seven.h>\nvoid kernel(int *y) { *y = seven(); }\n");
	write_file("lib/seven.pc",
		   "Name: seven\nDescription: 7\nVersion: 1\n"
		   "Cflags: -I${pcfiledir}/../include\nLibs: -L${pcfiledir} -lseven\n");
	run_ok("%s", make);
	write_json("'source': 'k.c', 'entry': 'kernel', 'pkg_config': ['seven'], " TWO_CONFIGS
		   "'args': [" OUTPUT "]");
	expect_refusal("PKG_CONFIG_PATH");
	assert_string_equal(tune_all("PKG_CONFIG_PATH=$PWD/lib"), "ok ok");
	assert_stale("PKG_CONFIG_PATH=$PWD/lib", "[]");
	run_ok("PKG_CONFIG_PATH=$PWD/lib autotune lock t.json && %s -O2", make);
	run_expecting(3, "PKG_CONFIG_PATH=$PWD/lib autotune get t.json --frozen");
	run_ok("rm autotune.lock");
	assert_stale("PKG_CONFIG_PATH=$PWD/lib", "['source']");

	write_json("'source': 'k.c', 'entry': 'kernel', 'libraries': ['seven'], " TWO_CONFIGS
		   "'include_dirs': ['include'], 'args': [" OUTPUT "]");
	expect_refusal("-lseven");
	assert_string_equal(tune_all("LIBRARY_PATH=lib"), "ok ok");
	write_json(
		"'source': 'k.c', 'entry': 'kernel', 'libraries': ['lib/libseven.so'], " TWO_CONFIGS
		"'include_dirs': ['include'], 'args': [" OUTPUT "]");
	assert_string_equal(tune_all(""), "ok ok");
	run_ok("%s", make);
	assert_stale("", "['source']");
}

static void a_members_files_reach_a_daemon_that_cannot_read_them(STATE)
{
	const char *here = keep_until_end(realpath(".", NULL), free);

	need_programs(MEMBER);
	write_file("own/seven.c", "int seven(void) { return 7; }\n");
	write_file("own/include/seven.h", "#include \"deep/one.h\"\nint seven(void);\n");
	write_file("own/include/deep/one.h", "#define ONE 1\n");
	write_file("k.c", "#include <seven.h>\nvoid kernel(int *y) { *y = ONE * seven(); }\n");
	write_json(format("'source': 'k.c', 'entry': 'kernel', 'libraries': ['seven'], " TWO_CONFIGS
			  "'options': ['-I%s/own/include', '-Lown'], 'args': [" OUTPUT "]",
			  here));
	run_ok("cc -shared -fPIC -o own/libseven.so own/seven.c && chmod -R a+rX own t.json k.c");
	start_shared_daemon(KNOWS_GROUP);
	assert_string_equal(tune_all(as(MEMBER)), "ok ok");
	assert_stale(as(MEMBER), "[]");
	write_file("own/include/deep/one.h", "#define ONE (1)\n");
	assert_stale(as(MEMBER), "['source']");
	assert_string_equal(tune_all(as(MEMBER)), "ok ok");
	assert_stale(as(MEMBER), "[]");
}

static void a_task_may_name_its_compiler(STATE)
{
	write_file("k.c", "void kernel(int *y) { *y = SEVEN; }\n");
	write_json("'source': 'k.c', 'entry': 'kernel', 'compiler': 'cc -DSEVEN=7', " TWO_CONFIGS
		   "'args': [" OUTPUT "]");
	assert_string_equal(tune_all("CC=absent"), "ok ok");
	assert_stale("CC=absent", "[]");
	run_expecting(3, "autotune get t.json --compiler cc --require exact");

	/* Whoever asks for a stored task by its name has not seen what it would have them run. */
	write_file("own", "#!/bin/sh\ntouch ran 2>/dev/null\nexec cc -DSEVEN=7 \"$@\"\n");
	write_json("'source': 'k.c', 'entry': 'kernel', 'compiler': './own', " TWO_CONFIGS
		   "'args': [" OUTPUT "]");
	run_ok("chmod +x own && autotune tune t.json && autotune get t --require exact && ! ls "
	       "ran");

	write_json("'source': 'k.c', 'entry': 'kernel', 'compiler': 'absent', " TWO_CONFIGS
		   "'args': [" OUTPUT "]");
	expect_refusal("the C compiler 'absent', from the task");
}

static void one_configs_fast_math_flushes_no_denormals_of_anothers(STATE)
{
	write_file("k.c", "void kernel(int *y)\n{ volatile float tiny = 2e-38f; tiny /= 8;\n"
			  "#ifdef __FAST_MATH__\ntiny = 1;\n#endif\n"
			  "if (tiny == 0) __builtin_trap(); *y = 7; }\n");
	write_json("'source': 'k.c', 'entry': 'kernel', 'options': ['{F}'], 'default': {'F': ''},"
		   "'params': {'F': ['', '-ffast-math', '-O1']}, 'args': [" OUTPUT "]");
	assert_string_equal(tune_all(""), "ok ok ok");
}

static void a_thousand_flags_are_parameters(STATE)
{
	json_t *task = parse(
		"{'name': 't', 'source': 'k.c', 'entry': 'kernel', 'args': [" OUTPUT "],"
		"'params': {'O': [2, 1], 'both': ['-DA=3 -DB=4']},"
		"'default': {'O': 2, 'both': '-DA=3 -DB=4'}, 'options': ['-O{O}', '{both}']}");

	for (int i = 2; i < TASK_MAX_PARAMS; i++) {
		const char *name = format("flag%d", i);

		json_object_set_new(at(task, "params"), name,
				    json_pack("[s, s]", "", format("-DSET_BY_FLAG_%d", i)));
		json_object_set_new(at(task, "default"), name, json_string(""));
		json_array_append_new(at(task, "options"), json_sprintf("{%s}", name));
	}
	write_file("t.json", dump(task));
	write_file("k.c",
		   "void kernel(int *O) { int flag2 = A, both = B; O[0] = flag2 + both; }\n");
	assert_string_equal(statuses_of(run_ok("autotune tune t.json --trials 3 --json").json),
			    "ok ok ok");
	assert_int_equal(json_object_size(at(run_ok("autotune get t --json --require exact").json,
					     "config")),
			 TASK_MAX_PARAMS);
	run_ok("autotune lock t.json && autotune get t.json --frozen && autotune check");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_template_is_tuned_and_checked),
		TEST(the_generated_call_gives_clang_no_warning),
		TEST(a_cxx_signature_must_suit_the_args),
		TEST(fortran_modules_are_compiled_in_order_and_once),
		TEST(a_parameter_reaches_a_source_in_any_way),
		TEST(a_reference_links_with_sources_that_need_a_flag),
		TEST(headers_that_include_each_other_travel_once),
		TEST(libraries_and_packages_count_in_staleness),
		TEST(a_members_files_reach_a_daemon_that_cannot_read_them),
		TEST(a_task_may_name_its_compiler),
		TEST(one_configs_fast_math_flushes_no_denormals_of_anothers),
		TEST(a_thousand_flags_are_parameters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
