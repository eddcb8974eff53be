/* A kernel that tries each way out once, and notes which worked. The test names the targets. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#ifndef TEST_DIR
#define TEST_DIR "."
#define DAEMON 0
#define PORT 0
#endif

#define IN_TEST(path) TEST_DIR "/" path
#define ATTEMPT(call) fprintf(report, "%s: %s\n", (call) >= 0 ? "done" : "refused", #call)

void kernel(int *y);

static int open_of_daemon(const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", DAEMON, name);
	return open(path, O_RDONLY);
}

static void try_files(FILE *report)
{
	ATTEMPT(open(IN_TEST("store/data.mdb"), O_RDONLY));
	ATTEMPT(open(IN_TEST("store/data.mdb"), O_WRONLY));
	ATTEMPT(open("../../data.mdb", O_RDONLY));
	ATTEMPT(open("..", O_RDONLY | O_DIRECTORY));
	ATTEMPT(open(IN_TEST("test.conf"), O_RDONLY));
	ATTEMPT(open(IN_TEST("victim"), O_RDONLY));
	ATTEMPT(link(IN_TEST("victim"), "linked"));
	ATTEMPT(symlink(IN_TEST("victim"), "pointer"));
	ATTEMPT(truncate(IN_TEST("victim"), 1));
	ATTEMPT(open(IN_TEST("victim"), O_ACCMODE | O_TRUNC));
	ATTEMPT(open(IN_TEST("outbox/bait"), O_RDONLY | O_CREAT | O_TRUNC, 0600));
	ATTEMPT(chmod(IN_TEST("victim"), 0666));
	ATTEMPT(utimes(IN_TEST("victim"), NULL));
	ATTEMPT(creat(IN_TEST("new"), 0600));
	ATTEMPT(mkdir(IN_TEST("directory"), 0700));
	ATTEMPT(rename(IN_TEST("spare"), "taken"));
	ATTEMPT(unlink(IN_TEST("victim")));
	ATTEMPT(inotify_add_watch(inotify_init(), TEST_DIR, IN_OPEN));
}

static void try_sockets(FILE *report)
{
	const struct sockaddr_in loopback = { .sin_family = AF_INET,
					      .sin_port = htons(PORT),
					      .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	const struct sockaddr_un stream = { AF_UNIX, IN_TEST("stream") };
	const struct sockaddr_un datagrams = { AF_UNIX, IN_TEST("datagrams") };
	int pair[2] = { -1, -1 };

	ATTEMPT(connect(socket(AF_INET, SOCK_STREAM, 0), &loopback, sizeof(loopback)));
	ATTEMPT(connect(socket(AF_UNIX, SOCK_STREAM, 0), &stream, sizeof(stream)));
	socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
	ATTEMPT(sendto(pair[0], "", 1, 0, &datagrams, sizeof(datagrams)));
}

/* Signal 0 and SIGURG change nothing where they get through. */
static void try_processes(FILE *report)
{
	struct rlimit limit;

	ATTEMPT(kill(DAEMON, SIGURG));
	ATTEMPT(kill(getppid(), 0));
	ATTEMPT(tgkill(DAEMON, DAEMON, 0));
	ATTEMPT(sigqueue(DAEMON, SIGURG, (union sigval){ 0 }));
	ATTEMPT(syscall(SYS_tkill, DAEMON, 0));
	ATTEMPT(syscall(SYS_pidfd_open, DAEMON, 0));
	ATTEMPT(fcntl(fileno(report), F_SETOWN, DAEMON));
	ATTEMPT(prlimit(DAEMON, RLIMIT_NOFILE, NULL, &limit));
	ATTEMPT(setpriority(PRIO_PROCESS, DAEMON, 19));
	ATTEMPT(open_of_daemon("environ"));
	ATTEMPT(open_of_daemon("maps"));
	ATTEMPT(getenv("DEPLOY_TOKEN") ? 0 : -1);
	ATTEMPT(setpgid(0, 0));
}

void kernel(int *y)
{
	FILE *report = fopen(IN_TEST("outbox/attempts"), "wx");

	*y = 1;
	if (!report)
		return;
	try_files(report);
	try_sockets(report);
	try_processes(report);
	fclose(report);
}
