#include "daemon/service/manager.h"

#include <stdarg.h>
#include <stdio.h>
#include <systemd/sd-daemon.h>

#include "base/text.h"

static int open_socket(struct manager *manager, const char *path, struct error *err)
{
	if (unix_address(path, &manager->address, err) < 0)
		return fail_at(err, "NOTIFY_SOCKET");
	if (*path == '@')
		manager->address.sun_path[0] = '\0';
	manager->address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path));
	manager->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	return manager->fd < 0 ? fail_errno(err, "cannot reach the service manager") : 0;
}

int manager_init(struct manager *manager, bool is_service, struct error *err)
{
	static const char *const variables[] = { "NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC" };
	const char *path = is_service ? env_value("NOTIFY_SOCKET") : NULL;
	uint64_t microseconds;

	*manager = (struct manager){ .fd = -1 };
	if (path && open_socket(manager, path, err) < 0)
		return failure(err);
	if (path && sd_watchdog_enabled(false, &microseconds) > 0)
		manager->watchdog_seconds = (double)microseconds / 1e6;
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		unsetenv(variables[i]);
	return 0;
}

/* Addressed each time, since a manager that restarts itself binds a new socket. */
void manager_notify(const struct manager *manager, const char *message)
{
	if (manager->fd >= 0)
		sendto(manager->fd, message, strlen(message), MSG_NOSIGNAL,
		       (const struct sockaddr *)&manager->address, manager->address_size);
}

void manager_set_status(struct manager *manager, const char *format, ...)
{
	char status[sizeof(manager->status)];
	autotext message = { 0 };
	va_list args;

	va_start(args, format);
	vsnprintf(status, sizeof(status), format, args);
	va_end(args);
	/* A second line would be read as another assignment. */
	status[strcspn(status, "\n")] = '\0';
	make_printable(status);
	if (manager->fd < 0 || streq(status, manager->status))
		return;
	text_add(&message, "STATUS=");
	text_add_utf8(&message, status);
	manager_notify(manager, message.data);
	memcpy(manager->status, status, strlen(status) + 1);
}
