/* `get --format source` gives code that builds, does what was timed, and links with its like. */
#include "cli/source/options.h"
#include "cli/source/source_file.h"
#include "task/load/load.h"
#include "tests/support/staleness.h"

#define OUTPUT "{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}"
#define STRICTLY "-O1 -Wall -Wextra -Werror"
#define GET "autotune get t.json --quiet --format source"

/* The default's P is the shape's n, so that two exports differ without any tuning. */
static void write_task_file(const char *fields)
{
	json_t *task = definition_of(
		"'shape': {'n': 1}, 'params': {'P': [1, 2, 3]}, 'default': {'P': 'n'},"
		"'args': [" OUTPUT "]");

	json_object_update(task, parse(format("{%s}", fields)));
	json_object_del(task, "files");
	write_file("t.json", dump(task));
}

/* A program that prints what a_@entry and B_@entry give. */
static void write_main(const char *entry)
{
	write_file("main.c", format("#include <stdio.h>\nvoid a_%s(int *), B_%s(int *);\n"
				    "int main(void) { int a, b; a_%s(&a); B_%s(&b); "
				    "printf(\"%%d %%d\", a, b); }\n",
				    entry, entry, entry, entry));
	run_ok("cc -c main.c");
}

static const char *two_files_print(const char *extension, const char *compile)
{
	return run_ok(GET " n=1 --prefix a_ >a.%s && " GET " n=2 --prefix B_ >b.%s && "
			  "%s a.%s b.%s main.o >&2 && ./a.out",
		      extension, extension, compile, extension, extension)
		.out;
}

static void write_c_sources(void)
{
	write_task_file("'sources': ['lib/t.c'], 'libraries': ['m']");
	write_file("pair.h", "struct pair { int a, b; };\nint sum(struct pair *pair);\n"
			     "extern int calls;\nstatic int hidden;\n");
	write_file("t.c", "#include \"pair.h\"\n#define SCALE 100\n"
			  "typedef struct { char c; } item;\nenum { SIZE = sizeof(item) };\n"
			  "static int a_sum, B_calls;\nstatic double y1 = 0;\nstatic int "
			  "helper(void) { return SCALE * P; }\n"
			  "void kernel(int *y) { struct pair p = { helper(), SIZE }; hidden++;\n"
			  "*y = sum(&p); *y += calls * 10000 + (int)y1 + a_sum + B_calls; }\n");
	write_file("lib/t.c",
		   "#define _GNU_SOURCE\n#include <math.h>\n#include <stdlib.h>\n"
		   "#include \"../pair.h\"\n#define SCALE 10\n"
		   "#define DEFINE(name) int name##_of(int x) { return x * SCALE; }\nDEFINE(ten)\n"
		   "typedef struct { int i; } item;\nenum { SIZE = sizeof(item) };\nint calls;\n"
		   "static int helper(void) { return (int)exp10(hidden) * SIZE; }\n"
		   "static int quot(void) { return div(7, 7).quot; }\n"
		   "int sum(struct pair *p) { calls += quot(); return p->a + p->b + "
		   "ten_of(helper()); }\n");
}

static void sources_in_c_keep_their_own_names_in_one_file(STATE)
{
	write_c_sources();
	write_main("kernel");
	assert_string_equal(two_files_print("c", "cc -Wl,--no-as-needed -lm " STRICTLY),
			    "10141 10241");
	assert_string_equal(two_files_print("c", "cc -Wl,--no-as-needed -lm -flto -O2"),
			    "10141 10241");
	if (run("command -v clang").status == 0)
		assert_string_equal(run_ok("export CC=clang; " GET
					   " --prefix a_ >a.c && clang " STRICTLY
					   " a.c b.c main.o -lm && ./a.out")
					    .out,
				    "10141 10241");
	assert_string_equal(
		run_ok(GET " >all.c && cc -O1 -c all.c && nm -gj --defined-only all.o").out,
		"calls\nkernel\nsum\nten_of\n");
}

static void a_directory_gets_a_file_for_each_source(STATE)
{
	write_c_sources();
	write_main("kernel");
	assert_string_equal(run_ok(GET " --prefix a_ -o out/").out, "a_t.c\na_t_1.c\n");
	assert_string_equal(
		run_ok(GET " n=2 --prefix B_ -o out >&2 && cc -O1 out/*.c main.o -lm && ./a.out")
			.out,
		"10141 10241");
	run_expecting(2, GET " -o .");
	assert_lacks(read_file("t.c"), "A config for");
}

static void write_cxx_sources(void)
{
	write_task_file("'source': 't.cpp', 'sources': ['more.cc'], 'entry': 'demo::sort<P * 2>',"
			"'include_dirs': ['.'], 'options': ['-std=c++17']");
	write_file("box.hpp", "struct box { int slots[P]; int count() const { return P; } };\n"
			      "template <typename T> T scaled(T x) { return x * P; }\n"
			      "inline int &counter() { static int count; return count; }\n"
			      "inline constexpr int width = P;\nextern const int zero;\nint "
			      "elsewhere(const box &b);\n");
	write_file(
		"t.cpp",
		"#include <algorithm>\n#include <array>\n#include \"box.hpp\"\n"
		"namespace { struct local { int v = 1; }; }\nstatic int base() { return 1000; }\n"
		"template <int N> int min(int x) { return std::min(x, N); }\n"
		"namespace demo { template <int N> void sort(int *y) {\n"
		"std::array<box, 2> boxes{}; const int *volatile w = &width;\n"
		"*y = base() * scaled(local().v) + 100 * min<N>(9) + 10 * *w + "
		"elsewhere(boxes[1]) + counter()++; } }\n");
	write_file("more.cc",
		   "#include \"box.hpp\"\nnamespace { struct local { int v = 0; }; }\n"
		   "const int zero = 0;\nstatic int base() { return local().v + zero; }\n"
		   "int elsewhere(const box &b) { return b.count() + base(); }\n");
}

/* Unoptimised, since only what is not inlined can be merged. */
static void the_linker_merges_no_template_of_two_configs(STATE)
{
	write_cxx_sources();
	write_main("demo_sort");
	assert_string_equal(two_files_print("cpp", "c++ -std=c++17 -Wall -Werror -D__OPTIMIZE__"),
			    "1211 2422");
}

static void the_linker_merges_no_operator_of_two_configs(STATE)
{
	static const char source[] =
		"#include <utility>\nstruct own { int v; int operator-() const; };\n"
		"int own::operator-() const { return P; }\n"
		"inline int operator~(own) { return 10 * P; }\n"
		"%s int operator!(std::pair<int, int>) { return 100 * P; }\n"
		"extern \"C\" void kernel(int *y) { *y = -own() + ~own() + !std::make_pair(0, 0); "
		"}\n";

	write_task_file("'source': 't.cpp'");
	write_file("t.cpp", format(source, "inline"));
	assert_contains(run_expecting(2, GET " --prefix a_").err, "cannot reach 'operator!(");
	write_file("t.cpp", format(source, "static"));
	write_main("kernel");
	assert_string_equal(two_files_print("cpp", "c++"), "111 222");
}

static void a_templates_parameter_may_have_the_name_of_the_tasks(STATE)
{
	write_task_file("'source': 't.cpp', 'entry': 'n::f<P>'");
	write_file("t.cpp", "namespace n { template <int P> void f(int *y) { *y = P; } }\n");
	write_main("n_f");
	assert_string_equal(two_files_print("cpp", "c++ " STRICTLY), "1 2");
}

static void a_cxx_entry_takes_what_it_took_when_it_was_timed(STATE)
{
	static const char *const entries[] = {
		"struct cell { int v; };\nnamespace n { void f(cell *y) { y->v = P; } }\n",
		"namespace n { template <class T> void f(T *y) { *y = P; } }\n",
	};

	write_task_file("'source': 't.cpp', 'entry': 'n::f'");
	write_main("n_f");
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		write_file("t.cpp", entries[i]);
		run_ok("autotune tune t.json --trials 1");
		run_ok("rm -r store");
		assert_string_equal(two_files_print("cpp", "c++ " STRICTLY), "1 2");
	}
}

static void headers_that_a_macro_or_an_option_names_are_pasted_in(STATE)
{
	write_task_file("'include_dirs': ['inc'], 'options': ['-include', 'first.h']");
	write_file("first.h", "#define HUNDREDS 300\n");
	write_file("inc/own.h", "#define ONES P\n");
	write_file("way1.h", "static int tens(void) { return 10; }\n");
	write_file("way2.h", "static int tens(void) { return 20; }\n");
	write_file("t.c", "#include <own.h>\n#if P == 1\n#define WAY \"way1.h\"\n#else\n"
			  "#define WAY \"way2.h\"\n#endif\n#include WAY\n"
			  "void kernel(int *y) { *y = HUNDREDS + tens() + ONES; }\n");
	write_main("kernel");
	assert_string_equal(two_files_print("c", "rm -r inc *.h && cc " STRICTLY), "311 322");
}

static void a_librarys_names_stay(STATE)
{
	write_file("lib.hpp", "namespace lib { struct cell { int v; int twice() const; }; }\n");
	write_file("lib.cpp",
		   "#include \"lib.hpp\"\nint lib::cell::twice() const { return 2 * v; }\n");
	write_file("t.cpp",
		   "#include \"lib.hpp\"\nnamespace lib { inline int own() { return P; } }\n"
		   "extern \"C\" void kernel(int *y) { *y = lib::cell{ lib::own() }.twice(); }\n");
	write_task_file("'source': 't.cpp', 'libraries': ['cell']");
	write_main("kernel");
	assert_string_equal(two_files_print("cpp", "c++ -D__OPTIMIZE__ lib.cpp"), "2 4");
}

static void write_fortran_sources(void)
{
	write_task_file("'source': 't.f90', 'sources': ['sizes.F90', 'old.f']");
	write_file("sizes.F90",
		   "MODULE Sizes\n  integer :: calls = 0\ncontains\n"
		   "  integer function scaled(x)\n    integer :: x\n    calls = calls + 1\n"
		   "    scaled = x * P\n  end function\nEND MODULE Sizes\n");
	write_file("old.f", "C     A comment, with a quote'\n      SUBROUTINE ADD(N)\n"
			    "      COMMON /SEEN/ K\n      K = K + 1\n      DO 10 I = 1, 2\n"
			    "      IF (I.GT.0.\n     &  AND.K.GT.0) N = N + K ! it's 1\n*\n     &  "
			    "* 201 / ITWO()\n   10 CONTINUE\n      END\n"
			    "      FUNCTION ITWO()\n      ITWO = 2.5\n      END\n");
	write_file("t.f90", format("subroutine Entry_Point(y) &\n  bind(C, name='kernel')\n"
				   "  use iso_c_binding\n  use sizes, only: scaled, calls\n"
				   "  integer(c_int) :: y\n  y = scaled(10); y = y + calls\n"
				   "y = y%111s+ 0; call add(y)\nend\n",
				   ""));
}

static void fortran_modules_and_procedures_get_the_prefix(STATE)
{
	write_fortran_sources();
	write_main("kernel");
	assert_string_equal(two_files_print("f90", "gfortran"), "211 221");
	assert_string_equal(two_files_print("F90", "gfortran"), "211 221");
}

static void write_mixed_sources(void)
{
	write_task_file(
		"'sources': ['half.f90', 'rest.cpp'], 'options': ['-std=c++17', '-std=c11']");
	write_file("t.c", "int half(int x), rest(void);\nint seed(void) { return 100 * P; }\n"
			  "void kernel(int *y) { *y = half(4) + rest(); }\n");
	write_file("half.f90",
		   "function half(x) bind(C)\n  use iso_c_binding\n  implicit none\n"
		   "  integer(c_int), value :: x\n  integer(c_int) :: half\n  interface\n"
		   "    function seed() bind(C)\n      import\n      integer(c_int) :: seed\n"
		   "    end function\n  end interface\n  half = x / 2 + seed()\nend function\n");
	write_file("rest.cpp",
		   "extern \"C\" int rest() { if constexpr (P > 1) return 20; return 10; }\n");
}

static void mixed_languages_need_a_directory(STATE)
{
	write_mixed_sources();
	write_main("kernel");
	assert_contains(run_expecting(2, GET).err, "t.c is C and half.f90 is Fortran");
	assert_string_equal(run_ok(GET " --prefix a_ -o out/ >&2 && " GET
				       " n=2 --prefix B_ -o out/ >&2 && "
				       "gfortran -O1 out/* main.o && ./a.out")
				    .out,
			    "112 222");
	assert_string_equal(run_ok("autotune get t.json --format env").out,
			    "P=1\nAUTOTUNE_OPTIONS=-std=c11\nAUTOTUNE_OPTIONS_CXX=-std=c++17\n");
}

static void the_entry_sets_its_threads_and_puts_the_callers_back(STATE)
{
	static const char *const cases[][3] = {
		{ "c", "cc",
		  "void kernel(int *y)\n{\n*y = 0;\n#pragma omp parallel reduction(+: "
		  "y[0])\n++*y;\n"
		  "}\nint reduction(void) { return 0; }\n" },
		{ "f90", "gfortran",
		  "module m\ncontains\nsubroutine kernel(y) bind(C)\n  implicit none\n"
		  "  integer :: y\n  y = 0\n  !$omp parallel reduction(+: y)\n  y = y + 1\n"
		  "  !$omp end parallel\n  if (y == 2) return\n  y = y + 0\nend "
		  "subroutine\nend\n" },
	};

	write_file("main.c", "#include <omp.h>\n#include <stdio.h>\nvoid a_kernel(int *), "
			     "B_kernel(int *);\nint main(void) { int a, b; omp_set_num_threads(7);"
			     "a_kernel(&a); printf(\"%d \", omp_get_max_threads()); B_kernel(&b);"
			     "printf(\"%d %d %d\", a, b, omp_get_max_threads()); }\n");
	run_ok("cc -c main.c");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_file(format("t.%s", cases[i][0]), cases[i][2]);
		write_task_file(
			format("'source': 't.%s', 'options': ['-fopenmp'], 'threads': 'P + 1'",
			       cases[i][0]));
		assert_string_equal(
			two_files_print(cases[i][0], format("%s -O1 -fopenmp", cases[i][1])),
			"7 2 3 7");
	}
}

static void one_function_makes_the_calls_that_were_timed(STATE)
{
	write_task_file("'args': [{'name': 'k', 'type': 'int32', 'value': '5 * P'}," OUTPUT ","
			"{'name': 'tmp', 'type': 'int32', 'size': 'P', 'access': 'scratch'}],"
			"'entry_args': ['y', 'tmp', 'tmp'], 'before': ["
			"{'entry': 'fill', 'args': ['tmp', 'k']},"
			"{'entry': 'negate', 'args': ['tmp'], 'when': 'P == 2'}]");
	write_file("t.c", "void fill(int *tmp, int k) { *tmp = k; }\n"
			  "void negate(int *tmp) { *tmp *= -1; }\n"
			  "void kernel(int *y, int *a, int *b) { *y = *a + *b; }\n");
	write_file("main.c",
		   "#include <stdio.h>\nvoid a_kernel_all(int, int *, int *), "
		   "B_kernel_all(int, int *, int *);\nint main(void) { int a, b, t[2];"
		   "a_kernel_all(5, &a, t); B_kernel_all(10, &b, t); printf(\"%d %d\", a, b); }");
	run_ok("cc -c main.c");
	assert_string_equal(two_files_print("c", "cc " STRICTLY), "10 -20");
	assert_contains(read_file("b.c"), "B_kernel_all(k, y, tmp)");
	assert_contains(read_file("b.c"), "k is 10. */\n/* With this config, tmp has 2 elements.");
}

static void built_in_kernels_of_two_shapes_link(STATE)
{
	write_file(
		"main.c",
		"#include <stdio.h>\nvoid a_gemm(float *, float *, float *), "
		"b_gemm(float *, float *, float *);\nint main(void) { float x[4] = { 1, 2, 3, 4 },"
		"y[4]; a_gemm(x, x, y); b_gemm(x, x, y + 1); printf(\"%g %g\", y[0], y[1]); }");
	assert_string_equal(
		run_ok("get='autotune get --quiet --format source' &&"
		       "$get gemm m=1 n=1 k=2 --prefix a_ >a.c && $get gemm m=1 n=1 k=4 --prefix "
		       "b_ >b.c &&"
		       "$get conv2d size=2 c=1 k=1 filter=1 --prefix c_ >c.c && cc -O1 -w "
		       "-c a.c b.c c.c && cc main.c ?.o && ./a.out && ! nm -gj --defined-only c.o "
		       "| "
		       "grep -v ^c_conv2d")
			.out,
		"5 30");
	assert_contains(run_ok("autotune get gemm --target 'cuda -arch=sm_80' --format source "
			       "--prefix a_")
				.out,
			"#define gemm a_gemm\n");
	assert_contains(run_ok("autotune get gemm --target opencl --format source --prefix a_").out,
			"#define gemm a_gemm\n");
}

/* Of t.json, with the prefixes a_ and B_. */
static void write_two_variants(const char *path)
{
	autosourcefile file = { .has_several = true };
	autotask *task = NULL;
	struct variant variant;
	struct shape shape;

	assert_ok(task_load("t.json", &task, &test_error));
	shape_init(&shape, task);
	for (int p = 1; p <= 2; p++) {
		json_t *config = parse(format("{'P': %d}", p));

		variant = (struct variant){ .shape = &shape,
					    .config = config,
					    .options = keep_json(task_options_list(task, config)),
					    .prefix = p == 1 ? "a_" : "B_" };
		assert_ok(source_file_add(&file, &variant, &test_error));
	}
	assert_ok(source_file_check(&file, &variant, &test_error));
	write_file(path, file.text.data);
}

static void variants_share_a_file(STATE)
{
	write_c_sources();
	write_main("kernel");
	write_two_variants("both.c");
	assert_string_equal(run_ok("cc " STRICTLY " both.c main.o -lm && ./a.out").out,
			    "10141 10241");
	write_fortran_sources();
	write_two_variants("both.f90");
	assert_string_equal(run_ok("gfortran both.f90 main.o && ./a.out").out, "211 221");
	write_cxx_sources();
	write_main("demo_sort");
	write_two_variants("both.cpp");
	assert_string_equal(run_ok("c++ -std=c++17 -O1 both.cpp main.o && ./a.out").out,
			    "1211 2422");
}

static void variants_of_gemm_share_a_file(STATE)
{
	autosourcefile file = { .has_several = true };
	autotask *task = NULL;
	struct variant variant;
	struct shape shape;

	assert_ok(task_load(source_path("kernels/gemm/cpu.json"), &task, &test_error));
	for (int k = 2; k <= 4; k += 2) {
		const char *words = format("m=1 n=%d k=%d", k - 1, k);

		shape_init(&shape, task);
		assert_ok(shape_read_pairs(&shape, format("m=1,n=%d,k=%d", k - 1, k), &test_error));
		variant = (struct variant){
			.shape = &shape,
			.config = at(run_ok("autotune get gemm %s --json", words).json, "config"),
			.prefix = k == 2 ? "a_" : "b_",
		};
		assert_ok(source_file_add(&file, &variant, &test_error));
	}
	assert_ok(source_file_check(&file, &variant, &test_error));
	text_add(&file.text,
		 "#include <stdio.h>\nint main(void) { float x[12] = { 1, 2, 3, 4 }, y[4];"
		 "a_gemm(x, x, y); b_gemm(x, x, y + 1); printf(\"%g %g\", y[0], y[1]); }\n");
	write_file("both.c", file.text.data);
	assert_string_equal(run_ok("cc -Wno-psabi " STRICTLY " both.c && ./a.out").out, "5 9");
}

static void what_would_be_other_code_is_refused(STATE)
{
	write_file("t.c", "int fast = 1;\n#define KIND_fast 2\n#define PASTE(x) KIND_##x\n"
			  "#define KIND(x) PASTE(x)\nvoid kernel(int *y) {\n"
			  "#if KIND(fast) == 2\n*y = 1;\n#endif\n}\n");
	write_task_file("");
	assert_contains(run_expecting(2, GET " --prefix a_").err, "other code than was timed");

	write_file("once.h", "#pragma once\nstatic inline int get() { return VALUE; }\n");
	write_file("t.cpp",
		   "#define VALUE 1\n#include \"once.h\"\nvoid kernel(int *y) { *y = get(); }\n");
	write_file("u.cpp",
		   "#define VALUE 2\n#include \"once.h\"\nint other() { return get(); }\n");
	write_task_file("'source': 't.cpp', 'sources': ['u.cpp']");
	assert_contains(run_expecting(2, GET).err, "the macros of u.cpp");
	write_file("once.h", "#pragma once\nstatic int count;\n");
	assert_contains(run_expecting(2, GET).err, "its own variable count");
	run_ok(GET " -o out/");
}

static void bad_requests_name_their_cause(STATE)
{
	static const char *const cases[][2] = {
		{ GET " --prefix 1a", "'1a' cannot start a name" },
		{ GET " --prefix 'a\n#error'", "cannot start a name" },
		{ GET " --prefix own_", "turns kernel into own_kernel" },
		{ GET " --native", "--native is for the formats" },
		{ "autotune get t.json --format cflags --prefix a_",
		  "--prefix is for the formats" },
		{ "autotune get t.json --format cflags --native --target llvm", "with --target" },
	};

	write_file("t.c", "extern int own_kernel;\nvoid kernel(int *y) { *y = own_kernel; }\n");
	write_task_file("");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(run_expecting(2, "%s", cases[i][0]).err, cases[i][1]);
	assert_contains(run(GET " --prefix a_ --compiler no-such-cc").err, "cannot run no-such-cc");
	write_file("t.c", "#include <absent.h>\n");
	assert_contains(run_expecting(2, GET " --prefix a_").err, "absent.h");
}

static void options_follow_the_config_in_every_format(STATE)
{
	write_file("t.c", "void kernel(int *y) { int O[1] = { P }; *y = *O; }\n");
	write_task_file("'params': {'P': [1], 'O': [3], 'U': ['-funroll-loops'], 'NONE': ['']},"
			"'default': {'P': 1, 'O': 3, 'U': '-funroll-loops', 'NONE': ''},"
			"'options': ['-O{O}', '{U}', '{NONE}'], 'libraries': ['z']");
	assert_string_equal(run_ok("autotune get t.json --format cflags").out,
			    "-DP=1 -O3 -funroll-loops -lz\n");
	assert_contains(run_ok("autotune get t.json --format cflags --native").out, "-DP=1 -O2 -m");
	assert_contains(
		run_ok("autotune get t.json --format cmake").out,
		"set(AUTOTUNE_OPTIONS -O3 -funroll-loops)\nset(AUTOTUNE_LINK_OPTIONS -lz)\n");
	assert_contains(run_ok("autotune get t.json --format env").out,
			"AUTOTUNE_OPTIONS='-O3 -funroll-loops -lz'\n");
	assert_contains(run_ok("autotune get t.json --format header --prefix a_").out,
			"-lz */\n#define a_P 1\n");
	assert_contains(run_ok(GET " | tee out.c").out, "with the options -O2 -m");
	assert_contains(run_ok("cc -c out.c").err, "compile it with -O2");
	assert_string_equal(run_ok("cc -O2 -c out.c").err, "");
}

static void options_that_are_parameters_outlast_a_silent_daemon(STATE)
{
	write_file("t.c", "void kernel(int *y) { *y = 1; }\n");
	write_task_file("'params': {'U': ['-funroll-loops']}, 'default': {'U': '-funroll-loops'},"
			"'options': ['{U}']");
	run_ok("autotune tune t.json && " GET " -o out/ && cp out/t.c tuned");
	write_task_file("'params': {'U': ['', '-funroll-loops']}, 'default': {'U': ''}, 'options': "
			"['{U}']");
	assert_contains(run_ok("autotune get t.json --format source -o out/ --socket none && cmp "
			       "out/t.c tuned")
				.err,
			"keeping");
	assert_contains(read_file("tuned"), "-funroll-loops");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(sources_in_c_keep_their_own_names_in_one_file),
		TEST(a_directory_gets_a_file_for_each_source),
		TEST(the_linker_merges_no_template_of_two_configs),
		TEST(the_linker_merges_no_operator_of_two_configs),
		TEST(a_templates_parameter_may_have_the_name_of_the_tasks),
		TEST(a_cxx_entry_takes_what_it_took_when_it_was_timed),
		TEST(headers_that_a_macro_or_an_option_names_are_pasted_in),
		TEST(a_librarys_names_stay),
		TEST(fortran_modules_and_procedures_get_the_prefix),
		TEST(mixed_languages_need_a_directory),
		TEST(the_entry_sets_its_threads_and_puts_the_callers_back),
		TEST(one_function_makes_the_calls_that_were_timed),
		TEST(built_in_kernels_of_two_shapes_link),
		TEST(variants_share_a_file),
		TEST(variants_of_gemm_share_a_file),
		TEST(what_would_be_other_code_is_refused),
		TEST(bad_requests_name_their_cause),
		TEST(options_follow_the_config_in_every_format),
		TEST(options_that_are_parameters_outlast_a_silent_daemon),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
