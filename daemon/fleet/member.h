/* The state of a member, and the parts that its thread runs in turn. Private to daemon/fleet/. */
#pragma once

#include <pthread.h>

#include "daemon/fleet/bus.h"
#include "daemon/fleet/fleet.h"
#include "daemon/fleet/roster.h"
#include "store/replication/sharing.h"

/* What a message takes besides a request, or besides its entries. */
#define ENVELOPE_BYTES 1024

enum tally {
	TALLY_MESSAGES_SENT,
	TALLY_BYTES_SENT,
	TALLY_MESSAGES_READ,
	TALLY_BYTES_READ,
	TALLY_TRIALS_READ,
	TALLY_REFUSED,
	TALLY_JOBS_TAKEN,
	TALLY_TAKEOVERS,
	TALLY_COUNT,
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
	atomic_bool has_looked; /* the first try to connect is over, and the others have answered */
	pthread_mutex_t mutex;
	struct error problem; /* under the mutex */
	atomic_size_t max_bytes;
	_Atomic uint64_t backlog, tallies[TALLY_COUNT];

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

	/* relay.c */
	struct bookmark bookmark;
	uint64_t sent;	     /* the number of our last entry that went out on this connection */
	uint64_t searched;   /* the journal has none of ours between that and this number */
	uint64_t sent_after; /* the log's end when those began to go out */
	double send_at;
	double refill_at; /* when to send what others have not sent again, or INFINITY */

	/* guests.c and sent.c */
	struct guest *guests;
	struct sent_job *sent_jobs;
	uint64_t last_seen_job;
	double review_at;
};

/* Of news that must arrive before others give up on this host. */
static inline double fleet_pulse(const struct fleet *fleet)
{
	return fleet->settings->takeover_after / 3;
}

/* fleet.c. Takes over @fields, and adds those that every message has. */
void text_add_message(struct text *text, const struct fleet *fleet, json_t *fields);
/* Logs and counts a message that is bad input, and passes any other error on. */
int fleet_refuse(struct fleet *fleet, const char *what, struct error *err);

/* presence.c: this host's announcements, and the others'. */
int presence_say_hello(struct fleet *fleet, struct error *err);
int presence_keep(struct fleet *fleet, struct error *err);
int presence_hear(struct fleet *fleet, const struct delivery *delivery, struct error *err);
int presence_say_goodbye(struct fleet *fleet, struct error *err);

/* relay.c: between the store and the log. */
int relay_open(struct fleet *fleet, struct error *err);
/* Applies a list of the log's messages, in one commit. */
int relay_read(struct fleet *fleet, const struct delivery *first, struct error *err);
/* Sends new entries, and then the guests' reports. Unless it @is_urgent, they may wait for more. */
int relay_send(struct fleet *fleet, bool is_urgent, struct error *err);
/* After the log has lost messages, takes on the entries that no other member has sent again. */
int relay_refill(struct fleet *fleet, struct error *err);
/* Takes over @report. */
int relay_report(struct fleet *fleet, json_t *report, struct error *err);

/* guests.c: the jobs that this host runs for the fleet. */
int guests_give_back_unbegun(struct fleet *fleet, struct error *err);
int guests_reconnect(struct fleet *fleet, struct error *err);
int guests_receive(struct fleet *fleet, const struct delivery *delivery, struct error *err);
/* True if one cannot start until more of the log is read. */
bool guests_await_log(const struct fleet *fleet);
/* Stops those that are no longer ours. It needs no broker. */
int guests_heed_notes(struct fleet *fleet, struct error *err);
int guests_tend(struct fleet *fleet, struct error *err);
/* Appends what has changed to @reports. 1 if a guest has ended, or else 0. */
int guests_report(struct fleet *fleet, struct txn *txn, json_t *reports);
/* Once the broker has those reports. */
int guests_confirm(struct fleet *fleet, struct error *err);
void guests_free(struct fleet *fleet);

/* sent.c: the jobs that this host has sent out. */
int sent_hear(struct txn *txn, const struct bulletin *bulletin, json_t *report);
void sent_reconnect(struct fleet *fleet);
int sent_tend(struct fleet *fleet, struct error *err);
void sent_free(struct fleet *fleet);
