#include "daemon/watchdog.h"

#include <poll.h>

#define PROBES_PER_PERIOD 4

static int send_probe(struct http *http)
{
	static const char request[] =
		"GET /v1/health HTTP/1.1\r\nHost: autotuned\r\nConnection: close\r\n\r\n";
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return -1;
	http_add_client(http, ends[1]);
	send(ends[0], request, strlen(request), MSG_NOSIGNAL);
	return ends[0];
}

void watchdog_tick(struct watchdog *watchdog, struct http *http, const struct manager *manager)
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
		watchdog->probe = send_probe(http);
		watchdog->next_probe = clock_now() + manager->watchdog_seconds / PROBES_PER_PERIOD;
	}
}

void watchdog_free(struct watchdog *watchdog)
{
	close_descriptor(&watchdog->probe);
}
