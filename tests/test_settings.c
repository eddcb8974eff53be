/* The config file: its values, and the three places that list its keys. */
#include "tests/harness.h"

static struct ran check(int status, const char *lines)
{
	write_file("c", lines);
	return run_expecting(status, "autotuned --check-config --config c");
}

static void a_bad_value_is_refused_at_its_line(STATE)
{
	static const char *const cases[][3] = {
		{ "confine", "readable = /opt:include", "'include' is no absolute path" },
		{ "confine", "writable = /a::/b", "'' is no absolute path" },
		{ "confine", "writable = /a:", "'' is no absolute path" },
		{ "confine", "mode = on", "none of auto, required and off" },
		{ "confine", "memory_mebibytes = 9223372036854775807", "from 1 to" },
		{ "limits", "jobs = 0", "from 1 to" },
		{ "measure", "reserved_cores = 3-2", "no list of CPUs" },
		{ "measure", "compiler =", "it has no value" },
		{ "daemon", "metrics_listen = 9464", "not HOST:PORT" },
		{ "daemon", "metrics_listen = :9464", "not HOST:PORT" },
		{ "daemon", "metrics_listen = localhost:", "not HOST:PORT" },
		{ "daemon", "metrics_listen = localhost:65536", "not HOST:PORT" },
		{ "daemon", "metrics_listen = ::1:9464", "not HOST:PORT" },
		{ "daemon", "metrics_listen = [::1:9464", "not HOST:PORT" },
		{ "daemon", "metrics_listen = http://localhost:9464", "not HOST:PORT" },
		{ "download", "tophub_location = /srv/tophub", "no http or https URL" },
		{ "repository", "url = http://localhost", "a plain name of its own" },
		{ "repository farm", "store = /srv", "no such setting" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *message =
			check(2, format("[%s]\n\n%s\n", cases[i][0], cases[i][1])).err;

		assert_contains(message, format("c:3: [%s] ", cases[i][0]));
		assert_contains(message, cases[i][2]);
	}
}

static void checking_a_good_file_starts_nothing(STATE)
{
	assert_string_equal(check(0, "[daemon]\nmetrics_listen = [::1]:9464\nsocket = socket\n"
				     "[confine]\nreadable = /a b:/c\nreadable = /d\n")
				    .out,
			    "c is in order\n");
	run_ok("test ! -e store -a ! -e socket");
}

static void the_table_the_manual_and_the_shipped_file_have_the_same_keys(STATE)
{
	const char *keys =
		run_ok("sed -nE 's/^\\t\\{ \"([a-z]+)\", \"([a-z_]+)\", read_.*/\\1 \\2/p' '%s'",
		       source_path("daemon/settings.c"))
			.out;
	const char *shipped =
		run_ok("sed -E 's/^#([[a-z])/\\1/' '%s'", source_path("etc/autotuned.conf")).out;

	assert_contains(keys, "measure compiler\n");
	check(0, shipped);
	assert_string_equal(
		keys, run_ok("awk -F'[][ ]' '/^\\[/ { s = $2 } /^[a-z]/ { print s, $1 }' c").out);
	assert_string_equal(keys, run_ok("awk -F'[][ ]+' '/^.S[HS] / { s = /\\[/ ? $2 : \"\" } "
					 "s && last == \".TP\" { print s, $2 } { last = $0 }' '%s'",
					 source_path("man/autotuned.8"))
					  .out);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_bad_value_is_refused_at_its_line),
		TEST(checking_a_good_file_starts_nothing),
		TEST(the_table_the_manual_and_the_shipped_file_have_the_same_keys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
