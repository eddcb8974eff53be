/*
 * What the daemon tells its service manager, as in sd_notify(3). That function needs NOTIFY_SOCKET
 * to stay in the environment, where every job's code would find it. With no manager, nothing is
 * sent.
 */
#pragma once

#include "protocol/unix_socket.h"

struct manager {
	int fd; /* -1 if there is none */
	struct sockaddr_un address;
	socklen_t address_size;
	double watchdog_seconds; /* 0 if it keeps no watchdog */
	char status[256];
};

/*
 * Takes the manager's variables out of the environment, so no thread may run. Unless @is_service,
 * they were meant for the program that started us.
 */
int manager_init(struct manager *manager, bool is_service, struct error *err);

/* @message is lines of assignments, such as "READY=1". */
void manager_notify(const struct manager *manager, const char *message);
/* The line that `systemctl status` shows. It is sent only when it changes. */
void manager_set_status(struct manager *manager, const char *format, ...) PRINTF_LIKE(2, 3);
