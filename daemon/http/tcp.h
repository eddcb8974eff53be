/* Listening on the network. */
#pragma once

#include "base/error.h"

struct tcp_name {
	char string[96];
};

/* @address is a HOST:PORT from the settings. @name gets it in numbers, as it is bound. */
int tcp_listen(const char *address, int *fd, struct tcp_name *name, struct error *err);
