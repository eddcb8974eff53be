/* A message that has come from the broker. */
#pragma once

#include "base/digest.h"

struct delivery {
	struct delivery *next;
	enum delivery_kind {
		DELIVERY_LOG,
		DELIVERY_JOB,
		DELIVERY_ANNOUNCEMENT,
		DELIVERY_STATUS, /* the bus keeps these to itself */
	} kind;
	uint64_t position, backlog; /* in the log, and how many messages follow */
	uint64_t count;		    /* of those since the log was last followed */
	struct digest_hex queue;
	char receipt[256]; /* for bus_answer(); it stays good over a new connection */
	size_t size;
	char data[];
};
