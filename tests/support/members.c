#include "tests/support/members.h"

const char *members_logs(void)
{
	return run("tail -n 15 ./*.log").out;
}

const char *broker_host(void)
{
	unsigned pid = (unsigned)getpid();

	return format("127.%u.%u.%u", 1 + (pid >> 16), pid >> 8 & 255, pid & 255);
}

const char *broker_url(void)
{
	return format("nats://%s:%d", broker_host(), BROKER_PORT);
}

pid_t start_broker(const char *options)
{
	pid_t pid;

	write_file("broker.log", "");
	pid = start(
		"env PATH=\"$PATH:/usr/sbin\" nats-server -a %s -p %d -sd broker %s 2>>broker.log",
		broker_host(), BROKER_PORT, options);
	await(strstr(read_file("broker.log"), "Server is ready"));
	return pid;
}

pid_t start_member_with(const char *name, const char *devices, const char *settings)
{
	pid_t pid;

	write_file(format("%s.conf", name),
		   format("%s[measure]\ndevice_lock = off\n"
			  "[fleet]\nurl = %s\nname = %s\ntakeover_after = 2s\n%s\n",
			  read_file("test.conf"), broker_url(), name, settings));
	pid = start(
		"autotuned --config %s.conf --store %s --socket %s.socket --devices %s 2>>%s.log",
		name, name, name, devices, name);
	await(run("autotune jobs --socket %s.socket", name).status == 0);
	return pid;
}

json_t *fleet_of(const char *name)
{
	return at(on(name, "devices --json").json, "fleet");
}

pid_t start_member(const char *name, const char *devices)
{
	pid_t pid = start_member_with(name, devices, "");

	await(json_get_bool(fleet_of(name), "connected"));
	return pid;
}

void await_hosts(const char *name, size_t count)
{
	await(json_array_size(at(fleet_of(name), "hosts")) == count);
}

json_t *job_on(const char *name, int job)
{
	return on(name, format("jobs %d --json", job)).json;
}

double metric_on(const char *name, const char *sample)
{
	const char *page =
		run_ok("curl -q -s --noproxy '*' --unix-socket %s.socket localhost/metrics", name)
			.out;
	const char *line = strstr(page, format("\n%s ", sample));

	return line ? strtod(line + strlen(sample) + 2, NULL) : -1;
}

const char *trials_on(const char *name)
{
	return run("autotune export --format csv --socket %s.socket | "
		   "sed -E '1d; s/,[0-9]*(,[0-9]{4}-[0-9]{2}-)/\\1/' | sort",
		   name)
		.out;
}

size_t count_trials_on(const char *name)
{
	return (size_t)metric_on(name, "autotuned_store_trials");
}
