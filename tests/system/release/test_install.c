/* What `make install` gives, after it has been moved, and the library as a program uses it. */
#include <signal.h>

#include "base/directory.h"
#include "base/paths.h"
#include "lib/autotune.h"
#include "tests/support/gated.h"

#define ONNX_CASE "/usr/share/libonnx-testdata/data/node/test_gemm_all_attributes"

static void an_installation_works_wherever_it_is_put(STATE)
{
	const char *symbols;

	/* libtool cannot install to a path with a space in it, but what it installs can be moved to
	 * one. */
	run_ok("staging=$(mktemp -d) && MAKEFLAGS= make -s -C '%s' install DESTDIR=\"$staging\" && "
	       "mv \"$staging\"'%s' moved && rm -r \"$staging\"",
	       build_path(""), PREFIX);
	setenv("PATH", format("%s/moved/bin:/usr/bin:/bin", getenv("HOME")), 1);
	run_ok("test -s moved/share/man/man1/autotune.1 -a -s moved/share/man/man3/libautotune.3 "
	       "-a -s moved/share/man/man8/autotuned.8");
	run_ok("autotune tune gemm m=9 n=9 k=9 --trials 2");
	run_ok("autotune tune moved/share/doc/autotuned/examples/saxpy/saxpy.json n=4096 --trials "
	       "2");

#ifdef HAVE_ONNX
	if (access(ONNX_CASE, F_OK) == 0)
		run_ok("autotune run " ONNX_CASE "/model.onnx --expect " ONNX_CASE
		       "/test_data_set_0");
#endif

	run_ok("%s moved/share/doc/autotuned/examples/lookup.c -o lookup $(pkg-config "
	       "--define-variable=prefix=moved "
	       "--cflags --libs moved/lib/pkgconfig/libautotune.pc)",
	       COMPILER);
	assert_contains(run_ok("LD_LIBRARY_PATH=moved/lib ./lookup m=9,n=9,k=9").out, "model");
	assert_contains(
		run_ok("LD_LIBRARY_PATH=moved/lib AUTOTUNE_SOCKET=none ./lookup m=9,n=9,k=9").out,
		"default");

	symbols = run_ok("nm -D --defined-only moved/lib/libautotune.so | awk '$2 != \"A\" { print "
			 "$3 }' | sort")
			  .out;
	assert_string_equal(symbols, run_ok("grep -o 'autotune_[a-z_]*(' moved/include/autotune.h "
					    "| sed 's/($/@@LIBAUTOTUNE_1/' | sort -u")
					     .out);
}

static void remove_staging(void *path)
{
	directory_remove(path);
}

static void the_service_is_installed_and_an_edited_config_stays(STATE)
{
	char *staging = mkdtemp(format("/tmp/autotuned-staging.XXXXXX"));
	const char *make =
		format("MAKEFLAGS= make -s -C '%s' DESTDIR='%s'", build_path(""), staging);
	const char *config = format("%s%s/autotuned.conf", staging, SYSCONFDIR);
	const char *files;

	keep_until_end(staging, remove_staging);
	run_ok("%s install-data", make);
	files = run_ok("find '%s' -type f -name 'autotuned*' -exec cat {} +", staging).out;
	assert_contains(files,
			"ExecStart=" BINDIR "/autotuned --config " SYSCONFDIR "/autotuned.conf\n");
	assert_contains(files, "ExecStart=" BINDIR "/autotune pull");
	assert_contains(files, "ListenStream=" SYSTEM_SOCKET "\n");
	assert_contains(files, "OnCalendar=");
	assert_contains(files, "g autotune ");
	assert_contains(files, "d /run/lock/autotuned ");
	assert_contains(read_file(config), "[daemon]");
	write_file(config, "# mine\n");
	run_ok("%s install-data-local && %s uninstall-local", make, make);
	assert_string_equal(read_file(config), "# mine\n");
}

static const char *complete(const char *words)
{
	return run_ok("bash -c '. \"$0\"; COMP_WORDS=(autotune \"$@\"); COMP_CWORD=$#; "
		      "_autotune autotune \"${!#}\"; echo \"${COMPREPLY[*]}\"' '%s' %s",
		      source_path("etc/bash-completion/autotune"), words)
		.out;
}

static void bash_completes_commands_and_their_own_options(STATE)
{
	assert_string_equal(complete("pac"), "pack packages\n");
	assert_string_equal(complete("--store get --json tun"), "tune\n");
	assert_string_equal(complete("--store = get tun"), "tune\n");
	assert_string_equal(complete("--store tun"), "\n");
	assert_string_equal(complete("get gemm --o"), "--output\n");
	assert_string_equal(complete("tune --trial"), "--trials --trial-timeout\n");
	assert_string_equal(complete("get --trial"), "\n");
	assert_string_equal(complete("tune -- gzip --trial"), "\n");
}

static void release_context(void *context)
{
	autotune_free(context);
}

static void release_answer(void *answer)
{
	autotune_answer_free(answer);
}

static struct autotune_answer *look_up(struct autotune *context, const char *task,
				       const char *shape)
{
	struct autotune_answer *answer = NULL;

	expect(autotune_get(context, task, shape, &answer) == 0, "%s", autotune_error(context));
	return keep_until_end(answer, release_answer);
}

static void the_library_reads_values_by_type(STATE)
{
	struct autotune *context = keep_until_end(autotune_new(), release_context);
	struct autotune_answer *answer;
	const char *string;
	long long integer;
	double number;

	write_task("t",
		   "'params': {'I': [3], 'R': [0.5], 'S': ['x']}, 'default': {'I': 3, 'R': 0.5, "
		   "'S': 'x'}",
		   "");
	answer = look_up(context, "t.json", NULL);
	assert_true(autotune_answer_integer(answer, "I", &integer) == 0 && integer == 3);
	assert_true(autotune_answer_number(answer, "R", &number) == 0 && number == 0.5);
	assert_true(autotune_answer_string(answer, "S", &string) == 0 && streq(string, "x"));
	assert_int_equal(autotune_answer_integer(answer, "R", &integer), -EINVAL);
	assert_int_equal(autotune_answer_string(answer, "none", &string), -ENOENT);
	assert_contains(autotune_answer_warning(answer), "default");
	assert_contains(autotune_answer_json(answer), "\"match\":\"default\"");

	assert_int_equal(autotune_get(context, "gemm", "m=0", &answer), -EINVAL);
	assert_contains(autotune_error(context), "m must be");
	assert_int_equal(autotune_set(context, "colour", "red"), -EINVAL);
	assert_int_equal(autotune_set(context, "require", "model"), 0);
	assert_int_equal(autotune_get(context, "gemm", NULL, &answer), -ENOENT);
}

static void a_context_outlives_its_daemon(STATE)
{
	struct autotune *context = keep_until_end(autotune_new(), release_context);
	pid_t daemon = start_daemon("");

	write_gated_task("[1]", 1);
	run_ok("autotune tune t.json");
	assert_int_equal(autotune_set(context, "timeout", "1m"), 0);
	assert_null(autotune_answer_warning(look_up(context, "t", "n=1")));
	finish(daemon, SIGKILL);
	daemon = start_daemon("");
	assert_string_equal(autotune_answer_match(look_up(context, "t.json", NULL)), "model");
	finish(daemon, SIGKILL);
	assert_string_equal(autotune_answer_match(look_up(context, "t.json", NULL)), "default");
	assert_int_equal(autotune_set(context, "store", "store"), 0);
	assert_string_equal(autotune_answer_match(look_up(context, "t.json", NULL)), "model");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_installation_works_wherever_it_is_put),
		TEST(the_service_is_installed_and_an_edited_config_stays),
		TEST(bash_completes_commands_and_their_own_options),
		TEST(the_library_reads_values_by_type),
		TEST(a_context_outlives_its_daemon),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
