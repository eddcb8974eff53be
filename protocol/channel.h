/* How the daemon and a worker talk: JSON messages on a socket, and one page of shared memory. */
#pragma once

#include <stdatomic.h>

#include "base/json.h"

/* The descriptors that a worker starts with. */
#define WORKER_CHANNEL_FD 3
#define WORKER_PULSE_FD 4

/*
 * What a worker is doing, for the daemon to watch. A message per call would wake the daemon in
 * the middle of timings.
 */
struct pulse {
	atomic_uint beats;   /* rises as each call of a kernel starts, and as it ends */
	atomic_uint entrant; /* who is to blame if the worker dies now */
	atomic_bool in_kernel;
};

/* A message is its length in 32 bits, then JSON. */
int channel_send(int fd, const json_t *message, struct error *err);
/* Blocks. Returns 1 with a message, or 0 if the other side has gone. */
int channel_receive(int fd, json_t **message, struct error *err);
