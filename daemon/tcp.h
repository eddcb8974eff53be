/* Listening on the network. */
#pragma once

#include "core/error.h"

struct tcp_name {
	char string[96];
};

/* @address is HOST:PORT, with an IPv6 host in brackets. @name gets it in numbers, as it is bound.
 */
int tcp_listen(const char *address, int *fd, struct tcp_name *name, struct error *err);
