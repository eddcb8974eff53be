/* autotune doctor, on a sound host and on broken ones. */
#include "protocol/enforcement.h"
#include "tests/support/harness.h"

static json_t *check_named(struct ran ran, const char *name)
{
	json_t *check;
	size_t i;

	json_array_foreach(at(ran.json, "checks"), i, check)
		if (streq(string_at(check, "name"), name))
			return check;
	expect(false, "no check of %s in %s", name, ran.out);
}

static void assert_check(struct ran ran, const char *name, const char *status, const char *finding)
{
	json_t *check = check_named(ran, name);

	assert_string_equal(string_at(check, "status"), status);
	assert_contains(string_at(check, "finding"), finding);
	assert_int_equal(json_is_string(at(check, "advice")), !streq(status, "ok"));
}

static void a_sound_host_passes_and_nothing_is_stored(STATE)
{
	struct ran ran = run_ok("autotune doctor --json");

	assert_check(ran, "access", "ok", "query and tune");
	assert_check(ran, "cpu:0", "ok", "built and ran");
#ifdef HAVE_OPENCL
	assert_check(ran, "opencl:0", "ok", "built and ran");
#endif
	if (kernel_has_landlock() && kernel_has_seccomp())
		assert_check(ran, "confinement", "ok", "could not open the store");
	assert_json(at(run_ok("autotune jobs --json").json, "jobs"), "[]");
	assert_string_equal(run_ok("ls store/scratch").out, "");
}

static void each_fault_is_named_with_its_cure(STATE)
{
	struct ran ran;

	setenv("OCL_ICD_VENDORS", format("%s/outbox", getenv("HOME")), 1);
	assert_check(run_expecting(1, "autotune doctor --json --socket nobody"), "engine", "failed",
		     "nobody");
	assert_check(run_expecting(1, "AUTOTUNE_CC=no-such-cc autotune doctor --json"), "compiler",
		     "failed", "'no-such-cc' does not run");
	write_file("bare-cc", "#!/bin/sh\nexec cc -nostdinc \"$@\"\n");
	ran = run_expecting(1, "chmod +x bare-cc && AUTOTUNE_CC=./bare-cc autotune doctor");
	assert_contains(ran.out, "stdint.h");
	assert_contains(ran.out, "needs the C library's headers");

	configure(
		"lock_dir = /nonexistent\n[daemon]\ndevices = cpu,opencl\n[confine]\nmode = off\n");
	ran = run_expecting(1, "chmod o+w store && autotune doctor --json");
	assert_check(ran, "opencl", "failed", "none");
	assert_check(ran, "locks", "warning", "/nonexistent");
	assert_check(ran, "store", "warning", "any user");
	assert_check(ran, "confinement", "warning", "turned off");
}

static void a_store_that_goes_bad_under_a_daemon_is_found(STATE)
{
	start_daemon("--devices none");
	run_ok("cp store/data.mdb copy && dd if=/dev/urandom of=store/data.mdb bs=4096 seek=2 "
	       "count=1 conv=notrunc");
	assert_check(run_expecting(1, "autotune doctor --json"), "store", "failed", "damaged");
	assert_int_equal(http("GET", "/v1/health", NULL).status, 500);
	run_ok("mv copy store/data.mdb");
	assert_check(run_expecting(1, "autotune doctor --json"), "engine", "failed", "replaced");
}

static void a_hole_in_the_confinement_is_found(STATE)
{
	if (!kernel_has_landlock() || !kernel_has_seccomp())
		skip();
	configure(format("[daemon]\ndevices = cpu\n[confine]\nreadable = %s/store/data.mdb\n",
			 getenv("HOME")));
	assert_check(run_expecting(1, "autotune doctor --json"), "confinement", "failed",
		     "it opened the store");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_sound_host_passes_and_nothing_is_stored),
		TEST(each_fault_is_named_with_its_cure),
		TEST(a_store_that_goes_bad_under_a_daemon_is_found),
		TEST(a_hole_in_the_confinement_is_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
