/* /metrics, and the TCP port for monitoring. */
#include <netinet/in.h>
#include <regex.h>

#include "daemon/engine/prometheus.h"
#include "tests/support/gated.h"
#include "tests/support/tvm_log.h"
#include "tests/support/users.h"

#define NAME "[a-zA-Z_][a-zA-Z0-9_]*"
#define LABEL NAME "=\"([^\"\\]|\\\\[\"\\n])*\""
#define NUMBER "-?[0-9]+(\\.[0-9]+)?(e[-+][0-9]+)?"
#define LATENCY "autotuned_query_duration_seconds"

static bool matches(const char *line, const char *pattern)
{
	regex_t regex;
	bool found;

	assert_int_equal(regcomp(&regex, format("^%s$", pattern), REG_EXTENDED | REG_NOSUB), 0);
	found = regexec(&regex, line, 0, NULL, 0) == 0;
	regfree(&regex);
	return found;
}

/* The first line that breaks the format, or NULL. Each family is HELP, TYPE, then its samples. */
static const char *first_bad_line(const char *page)
{
	json_t *seen = keep_json(json_object());
	const char *sample = "# no family yet";
	char *rest = format("%s", page), *line;

	while ((line = strsep(&rest, "\n")) && rest) {
		const char *key;

		if (matches(line, "# HELP " NAME " [^\\]+")) {
			const char *name = line + strlen("# HELP ");

			key = format("# %.*s", (int)strcspn(name, " "), name);
			line = strsep(&rest, "\n");
			if (!matches(line,
				     format("# TYPE %s (counter|gauge|histogram)", key + 2)) ||
			    matches(line, ".*_total [a-z]+") != matches(line, ".* counter"))
				return line;
			sample = format("%s%s(\\{" LABEL "(," LABEL ")*})? " NUMBER, key + 2,
					matches(line, ".* histogram") ? "_(bucket|sum|count)" : "");
		} else if (matches(line, sample)) {
			key = format("%.*s", (int)(strrchr(line, ' ') - line), line);
		} else {
			return line;
		}
		if (json_object_get(seen, key))
			return line;
		json_object_set_new(seen, key, json_true());
	}
	return line && *line ? line : NULL;
}

static void the_checker_finds_faults(STATE)
{
	static const char *const faults[] = { "a 1",	    "b 1\n",	       "a{x=y} 1\n",
					      "a 1\na 2\n", "a{x=\"\"\"} 1\n", "a one\n",
					      "\n" };
	const char *head = "# HELP a A.\n# TYPE a gauge\n";

	assert_null(first_bad_line(format("%sa 1\na{x=\"\\\"\",y=\"\"} 1e-06\n", head)));
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		expect(first_bad_line(format("%s%s", head, faults[i])), "%s passes", faults[i]);
	assert_non_null(first_bad_line("# HELP a A.\n# TYPE a counter\n"));
}

static void a_label_may_hold_anything(STATE)
{
	autotext page = { 0 };

	prometheus_add(&page, "a", LABELS("x", "\"} 1\n\\", "y", "\xe9"), 12345678901);
	assert_string_equal(text_string(&page),
			    "a{x=\"\\\"} 1\\n\\\\\",y=\"\\\\xe9\"} 12345678901\n");
}

static double queries(const char *match)
{
	return metric(format("autotuned_queries_total{match=\"%s\"}", match));
}

static void queries_trials_and_packages_are_counted(STATE)
{
	struct ran reply;

	start_shared_daemon(0);
	write_gated_task("[1, " BAD_SYNTAX "]", 1);
	run_ok("autotune tune t.json --cache warm");
	write_file("llvm_v0.04.log", tvm_line("llvm", 1, 7, "1"));
	assert_int_equal(http_as(ADMIN, "POST", "/v1/packages?file=llvm_v0.04.log",
				 read_file("llvm_v0.04.log"))
				 .status,
			 200);
	for (int i = 0; i < 3; i++)
		http_as(ADMIN, "GET", "/v1/best?task=t", NULL);
	http_as(ADMIN, "GET", "/v1/best?task=gemm&require=model", NULL);
	http_as(ADMIN, "POST", "/v1/best",
		"[{'task': 't', 'target': 'llvm'}, {'task': 'none'}, {'task': 'none'},"
		" {'task': {'name': 'x', 'backend': 'external', 'params': {'a': ['}'], 'match': "
		"['model']}, 'default': {'a': '}', 'match': 'model'}}}]");

	reply = http_as(ADMIN, "GET", "/metrics", NULL);
	assert_contains(reply.err, "Content-Type: text/plain; version=0.0.4");
	expect(!first_bad_line(reply.out), "a bad line: %s", first_bad_line(reply.out));
	assert_int_equal(queries("model"), 3);
	assert_int_equal(queries("key"), 1);
	assert_int_equal(queries("default"), 1);
	assert_int_equal(queries("none"), 1);
	assert_int_equal(queries("error"), 2);
	assert_int_equal(metric(LATENCY "_count"), 8);
	assert_int_equal(metric(LATENCY "_bucket{le=\"+Inf\"}"), 8);
	assert_true(metric(LATENCY "_sum") > 0);
	assert_int_equal(metric("autotuned_trials_total{status=\"ok\"}"), 1);
	assert_int_equal(metric("autotuned_trials_total{status=\"compile\"}"), 1);
	assert_int_equal(metric("autotuned_store_size_bytes"),
			 strtol(run_ok("stat -c %%s store/data.mdb").out, NULL, 10));
	assert_in_range(metric("autotuned_package_age_seconds{package=\"llvm\",version=\"0.04\"}"),
			0, 600);
	assert_true(metric("process_resident_memory_bytes") >
		    metric("autotuned_anonymous_memory_bytes") / 2);
	assert_true(metric("process_open_fds") > 3);
}

static const char *announced_url(void)
{
	return run_ok("sed -n 's|.*metrics at \\(.*\\)/metrics|\\1|p' daemon.log | tr -d '\\n'")
		.out;
}

static struct ran fetch(const char *path, const char *options)
{
	struct ran ran = run_ok("curl -qsg --noproxy '*' -w '%%{stderr}%%{http_code}' %s '%s%s'",
				options, announced_url(), path);

	ran.status = (int)strtol(ran.err, NULL, 10);
	return ran;
}

static void the_port_serves_only_metrics_and_health(STATE)
{
	struct sockaddr_in port = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int crowd[9];

	configure("[daemon]\nmetrics_listen = 127.0.0.1:0");
	start_shared_daemon(0);
	assert_contains(fetch("/metrics", "").out, "autotuned_queries_total");
	assert_string_equal(string_at(fetch("/v1/health", "").json, "status"), "ok");
	assert_refused(fetch("/v1/best?task=gemm", ""), 404, "no route");
	assert_refused(fetch("/v1/jobs", "-d {}"), 404, "no route");
	assert_refused(fetch("/metrics", "-d {}"), 405, "POST");
	assert_refused(fetch("/metrics", "-X GET -d {}"), 413, "no body");

	wait_for_metric("autotuned_open_connections", 1);
	port.sin_port = htons((uint16_t)strtol(strrchr(announced_url(), ':') + 1, NULL, 10));
	for (size_t i = 0; i < ARRAY_SIZE(crowd); i++) {
		crowd[i] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
		assert_int_equal(connect(crowd[i], (struct sockaddr *)&port, sizeof(port)), 0);
	}
	assert_refused(receive_reply(crowd[8]), 429, "8 connections");
	assert_int_equal(http("GET", "/v1/health", NULL).status, 200);
	for (size_t i = 0; i < ARRAY_SIZE(crowd); i++)
		close(crowd[i]);

	/*
	 * A command's own engine leaves the port alone, and a second daemon says that it is taken.
	 */
	write_file("c", format("[daemon]\nmetrics_listen = %s\n", announced_url() + 7));
	run_ok("AUTOTUNE_CONFIG=c autotune jobs --store other");
	assert_contains(
		run_expecting(1, "autotuned --config c --store other --socket s --devices none")
			.err,
		"metrics_listen: cannot listen on");
}

static void the_port_may_be_on_ipv6(STATE)
{
	if (run("grep -q '^0\\{31\\}1 ' /proc/net/if_inet6").status != 0)
		skip();
	configure("[daemon]\nmetrics_listen = [::1]:0");
	start_shared_daemon(0);
	assert_contains(announced_url(), "http://[::1]:");
	assert_int_equal(fetch("/v1/health", "").status, 200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_checker_finds_faults),
		TEST(a_label_may_hold_anything),
		TEST(queries_trials_and_packages_are_counted),
		TEST(the_port_serves_only_metrics_and_health),
		TEST(the_port_may_be_on_ipv6),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
