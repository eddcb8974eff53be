/* The config file: its values, and the three places that list its keys. */
#include "daemon/engine/settings.h"
#include "tests/support/harness.h"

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
		{ "fleet", "url = broker:4222", "is nats://HOST:PORT" },
		{ "fleet", "url = nats://a:4222,", "is nats://HOST:PORT" },
		{ "fleet", "url = nats://:4222", "is nats://HOST:PORT" },
		{ "fleet", "name = a b", "letters, digits" },
		{ "fleet", "takeover_after = 10ms", "from 1s to 1h" },
		{ "fleet", "replicas = 6", "from 1 to 5" },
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

static void a_fleet_needs_both_halves_of_a_credential_and_a_build_with_nats(STATE)
{
	assert_contains(check(2, "[fleet]\nuser = u\n").err, "user and password_file go together");
	assert_contains(check(2, "[fleet]\nkey_file = k\n").err, "and key_file go together");
	assert_lacks(run_expecting(2, "autotuned --fleet u:secret@broker").err, "secret");
#ifndef HAVE_NATS
	assert_contains(
		run_expecting(2, "autotuned --socket socket --fleet nats://127.0.0.1:1").err,
		"built without NATS");
#endif
}

static void checking_a_good_file_starts_nothing(STATE)
{
	assert_string_equal(check(0, "[daemon]\nmetrics_listen = [::1]:9464\nsocket = socket\n"
				     "[confine]\nreadable = /a b:/c\nreadable = /d\n")
				    .out,
			    "c is in order\n");
	run_ok("test ! -e store -a ! -e socket");
}

static void a_comment_may_follow_a_value(STATE)
{
	configure("[daemon] # ours\ndevices = none\t# for now\nstore = a#b # and no other\n");
	unsetenv("AUTOTUNE_STORE");
	start("autotuned --socket socket");
	wait_for_file("a#b/data.mdb");
}

static void the_table_the_manual_and_the_shipped_file_have_the_same_keys(STATE)
{
	const char *keys = "";
	const char *shipped =
		run_ok("sed -E 's/^#([[a-z])/\\1/' '%s'", source_path("etc/autotuned.conf")).out;

	for (const struct setting_key *key = setting_keys; key->name; key++)
		keys = format("%s%s %s\n", keys, key->section, key->name);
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
		TEST(a_fleet_needs_both_halves_of_a_credential_and_a_build_with_nats),
		TEST(checking_a_good_file_starts_nothing),
		TEST(a_comment_may_follow_a_value),
		TEST(the_table_the_manual_and_the_shipped_file_have_the_same_keys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
