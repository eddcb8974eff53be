#include "tests/support/users.h"

#include <grp.h>
#include <stdio.h>

#include "base/clock.h"
#include "protocol/unix_socket.h"

#define FIRST_UID 61000
#define TUNING_GID 61100
#define MANY_GROUPS 2000
#define MANY_MEMBERS 20000
#define PATIENCE_SECONDS 60

static void skip_because(const char *reason)
{
	print_message("%s\n", reason);
	skip();
}

uid_t uid_of(enum user user)
{
	if (user != ADMIN && geteuid() != 0)
		skip_because("only root can act as other users");
	return user == ADMIN ? geteuid() : FIRST_UID + user;
}

static gid_t gid_of(enum user user)
{
	return user == MEMBER ? TUNING_GID : uid_of(user);
}

const char *as(enum user user)
{
	return format("setpriv --reuid %u --regid %u --groups %u", uid_of(user), gid_of(user),
		      user == OTHER_MEMBER ? TUNING_GID : gid_of(user));
}

void need_programs(enum user user)
{
	if (run("%s '%s' --version", as(user), build_path("autotune")).status != 0)
		skip_because("other users cannot run the built programs");
}

/* In a mount namespace of its own, so that the machine's groups stay as they are. */
static const char *with_group(void)
{
	const char *prefix =
		"unshare --mount sh -c 'mount --bind group /etc/group && exec \"$@\"' -";
	autotext entry = { 0 };

	text_printf(&entry, "autotune:x:%d:first", TUNING_GID);
	for (int i = 0; i < MANY_MEMBERS; i++)
		text_printf(&entry, ",user%d", i);
	write_file("group", format("%s\n", text_string(&entry)));
	if (run("%s true", prefix).status != 0)
		skip_because("no mount namespace can be had here");
	return prefix;
}

static bool try_connect(int fd)
{
	struct sockaddr_un address;

	return unix_address("socket", &address, &test_error) == 0 &&
	       connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0;
}

static bool is_listening(void)
{
	autoclose int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	return try_connect(fd);
}

pid_t start_shared_daemon(unsigned traits)
{
	pid_t pid;

	if (traits & IS_SERVICE_USER) {
		need_programs(SERVICE_USER);
		run_ok("chown -R %u .", uid_of(SERVICE_USER));
	}
	pid = start("%s %s %s --store store --socket socket --devices cpu 2>>daemon.log",
		    traits & KNOWS_GROUP ? with_group() : "",
		    traits & IS_SERVICE_USER ? as(SERVICE_USER) : "",
		    traits & HAS_FAKE_CLOCK ? "autotuned-fake-clock" : "autotuned");
	setenv("AUTOTUNE_SOCKET", "socket", 1);
	for (double start = clock_now(); !is_listening(); clock_sleep(0.005))
		expect(clock_now() - start < PATIENCE_SECONDS, "the daemon did not start: %s",
		       read_file("daemon.log"));
	assert_int_equal(http_as(ADMIN, "GET", "/v1/health", NULL).status, 200);
	return pid;
}

void skip_seconds(int seconds)
{
	run_ok("truncate -s +%d skipped", seconds);
}

/* A socket keeps the ids that it was connected with. */
static bool try_connect_as(int fd, enum user user)
{
	gid_t own[MANY_GROUPS], groups[MANY_GROUPS], own_gid = getegid();
	int own_count = getgroups(MANY_GROUPS, own);
	uid_t uid = uid_of(user);
	bool connected;

	for (gid_t i = 0; i < MANY_GROUPS; i++)
		groups[i] = (user == OTHER_MEMBER ? TUNING_GID : TUNING_GID - 1) - i;
	connected = own_count >= 0 && setgroups(MANY_GROUPS, groups) == 0 &&
		    setegid(gid_of(user)) == 0 && seteuid(uid) == 0 && try_connect(fd);
	return seteuid(0) == 0 && setegid(own_gid) == 0 && setgroups((size_t)own_count, own) == 0 &&
	       connected;
}

static void close_kept(void *fd)
{
	close(*(int *)fd);
	free(fd);
}

int connect_as(enum user user)
{
	const struct timeval cancel = { .tv_sec = PATIENCE_SECONDS };
	int *fd = keep_until_end(malloc(sizeof(*fd)), close_kept);

	*fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	expect(user == ADMIN ? try_connect(*fd) : try_connect_as(*fd, user), "cannot connect");
	setsockopt(*fd, SOL_SOCKET, SO_RCVTIMEO, &cancel, sizeof(cancel));
	setsockopt(*fd, SOL_SOCKET, SO_SNDTIMEO, &cancel, sizeof(cancel));
	return *fd;
}

void send_text(int fd, const char *text)
{
	assert_int_equal(send(fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

void send_request(int fd, const char *method, const char *path, const char *body)
{
	send_text(fd, format("%s %s HTTP/1.1\r\nHost: x\r\nContent-Length: %zu\r\n\r\n%s", method,
			     path, body ? strlen(body) : 0, body ? quotes(body) : ""));
}

struct ran receive_reply(int fd)
{
	char head[1024] = "", *body;
	const char *field;
	struct ran reply;
	size_t length;

	for (size_t i = 0; !strstr(head, "\r\n\r\n"); i++)
		expect(i + 1 < sizeof(head) && recv(fd, &head[i], 1, 0) == 1, "no reply: %s", head);
	field = strstr(head, "Content-Length:");
	length = field ? strtoul(strchr(field, ' '), NULL, 10) : 0;
	body = keep_until_end(calloc(1, length + 1), free);
	expect(length == 0 || recv(fd, body, length, MSG_WAITALL) == (ssize_t)length,
	       "the reply is cut short");
	reply = (struct ran){ (int)strtol(head + strlen("HTTP/1.1"), NULL, 10), body,
			      format("%s", head), json_loads(body, 0, NULL) };
	if (reply.json)
		keep_json(reply.json);
	return reply;
}

struct ran http_as(enum user user, const char *method, const char *path, const char *body)
{
	int fd = connect_as(user);
	struct ran reply;

	send_request(fd, method, path, body);
	reply = receive_reply(fd);
	shutdown(fd, SHUT_RDWR);
	return reply;
}

void check_refused(struct ran reply, int status, const char *cause, const char *file, int line)
{
	if (reply.status != status ||
	    !strstr(json_get_string(json_object_get(reply.json, "error"), "message"), cause))
		fail_test(file, line, "not %d with '%s', but %d: %s", status, cause, reply.status,
			  reply.out);
}

double metric(const char *sample)
{
	const char *page = http("GET", "/metrics", NULL).out;
	const char *line = strstr(page, format("\n%s ", sample));

	expect(line, "no %s in: %s", sample, page);
	return strtod(line + strlen(sample) + 2, NULL);
}

void wait_for_metric(const char *sample, double value)
{
	for (double start = clock_now(); metric(sample) != value; clock_sleep(0.01))
		expect(clock_now() - start < PATIENCE_SECONDS, "%s is %g, not %g", sample,
		       metric(sample), value);
}
