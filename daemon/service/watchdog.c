#include "daemon/service/watchdog.h"

#include <poll.h>

#define PROBES_PER_PERIOD 4

/* As a client would, if we can. A restart would not cure a deleted socket or a full backlog. */
static int connect_to_self(const struct watchdog *watchdog)
{
	const int type = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
	autoclose int fd = socket(AF_UNIX, type, 0);
	struct sockaddr_un address;
	struct error ignored;
	int ends[2];

	if (fd >= 0 && unix_address(watchdog->socket, &address, &ignored) == 0 &&
	    connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0)
		return steal_descriptor(&fd);
	if (socketpair(AF_UNIX, type, 0, ends) < 0)
		return -1;
	http_add_client(watchdog->http, ends[1]);
	return ends[0];
}

static int send_probe(const struct watchdog *watchdog)
{
	static const char request[] =
		"GET /v1/health HTTP/1.1\r\nHost: autotuned\r\nConnection: close\r\n\r\n";
	int fd = connect_to_self(watchdog);

	if (fd >= 0)
		send(fd, request, strlen(request), MSG_NOSIGNAL);
	return fd;
}

void watchdog_tick(struct watchdog *watchdog, const struct manager *manager)
{
	if (manager->watchdog_seconds <= 0)
		return;
	/* A refusal counts, or any user could have us killed by using up the connections. */
	if (watchdog->probe >= 0 &&
	    poll(&(struct pollfd){ watchdog->probe, POLLIN, 0 }, 1, 0) > 0) {
		close_descriptor(&watchdog->probe);
		manager_say_alive(manager);
	}
	if (watchdog->probe < 0 && clock_now() >= watchdog->next_probe) {
		watchdog->probe = send_probe(watchdog);
		watchdog->next_probe = clock_now() + manager->watchdog_seconds / PROBES_PER_PERIOD;
	}
}

void watchdog_free(struct watchdog *watchdog)
{
	close_descriptor(&watchdog->probe);
}
