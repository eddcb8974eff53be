/* The socket between the daemon and a worker. */
#pragma once

#include "base/json.h"

/* The descriptors that a worker starts with. */
#define WORKER_CHANNEL_FD 3
#define WORKER_HEARTBEAT_FD 4

/* A message is its length in 32 bits, then JSON. */
int channel_send(int fd, const json_t *message, struct error *err);
/* Blocks. Returns 1 with a message, or 0 if the other side has gone. */
int channel_receive(int fd, json_t **message, struct error *err);
