/* Small runs of tests/stress/kills and tests/stress/faults. */
#include "tests/support/harness.h"

static const char *run_bench(const char *script, const char *options)
{
	return run_ok("TMPDIR=\"$PWD\" python3 -B '%s' %s", source_path(script), options).out;
}

static void kills_lose_nothing_that_was_acknowledged(STATE)
{
	assert_non_null(
		strstr(run_bench("tests/stress/kills.py", "--kills 10 --seed 1"), "10 kills: "));
}

static void failed_allocations_and_writes_do_no_harm(STATE)
{
	const char *out;

#ifdef __SANITIZE_ADDRESS__
	print_message("AddressSanitizer does not work under another allocator\n");
	skip();
#endif
	out = run_bench("tests/stress/faults.py", "--depth 1 install");
	assert_contains(out, " error");
	assert_contains(out, " exit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(kills_lose_nothing_that_was_acknowledged),
		TEST(failed_allocations_and_writes_do_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
