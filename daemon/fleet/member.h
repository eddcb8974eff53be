/* The state of a member, which all of its parts share. Private to daemon/fleet/. */
#pragma once

#include <pthread.h>

#include "daemon/engine/engine.h"
#include "daemon/fleet/broker/bus.h"
#include "daemon/fleet/roster.h"
#include "store/replication/sharing.h"

/* What a message takes besides a request, or besides its entries. */
#define ENVELOPE_BYTES 1024

enum fleet_counter {
	COUNTER_MESSAGES_SENT,
	COUNTER_BYTES_SENT,
	COUNTER_MESSAGES_READ,
	COUNTER_BYTES_READ,
	COUNTER_TRIALS_READ,
	COUNTER_REFUSED,
	COUNTER_JOBS_TAKEN,
	COUNTER_TAKEOVERS,
	COUNTER_COUNT,
};

struct fleet {
	struct engine *engine;
	const struct fleet_settings *settings;
	struct digest_hex member;
	char host[MAX_HOST_NAME + 1];
	struct text url; /* without any password */
	struct roster *roster;
	pthread_t thread;
	bool has_thread;

	/* Other threads read these. */
	atomic_bool is_connected;
	atomic_bool has_tried; /* the first try to connect is over, and the others have answered */
	pthread_mutex_t mutex;
	struct error problem; /* under the mutex */
	atomic_size_t max_bytes;
	_Atomic uint64_t backlog, counters[COUNTER_COUNT];

	struct bus *bus;
	double linked_at; /* when it last connected, or lost the connection */
	unsigned connections;
	struct delivery *unread, **unread_end; /* of the log */
	size_t unread_count;
	double read_at;

	/* presence.c */
	const struct device *offered[MAX_HOST_DEVICES];
	size_t offered_count;
	uint64_t devices_version;
	double announce_at;

	/* log_reader.c and log_writer.c */
	struct bookmark bookmark;
	uint64_t sent;	     /* the number of our last entry that went out on this connection */
	uint64_t searched;   /* the journal has none of ours between that and this number */
	uint64_t sent_after; /* the log's end when those began to go out */
	double send_at;
	double refill_at; /* when to send what others have not sent again, or INFINITY */

	/* inbound.c and outbound.c */
	struct inbound_job *inbound_jobs;
	struct outbound_job *outbound; /* oldest first */
	size_t outbound_count, outbound_capacity;
	uint64_t last_seen_job;
	double review_at;
};

/* The interval for news that must arrive before others give up on this host. */
static inline double heartbeat_seconds(const struct fleet *fleet)
{
	return fleet->settings->takeover_after / 3;
}

/* Takes over @fields, and adds those that every message has. */
void text_add_message(struct text *text, const struct fleet *fleet, json_t *fields);
/* Logs and counts a message that is bad input, and passes any other error on. */
int fleet_refuse(struct fleet *fleet, const char *what, struct error *err);
/* Waits a moment, if need be, for the first try to connect. */
void fleet_await_first_try(const struct fleet *fleet);
/* After that wait, fails with the reason if the broker cannot be reached. */
int fleet_require_link(struct fleet *fleet, struct error *err);
