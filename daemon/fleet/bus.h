/*
 * What a fleet needs of its broker: one log that all members read, a queue of jobs for each kind of
 * device, and announcements. For one thread. After any error but ERR_TOO_LARGE, connect anew.
 */
#pragma once

#include "base/digest.h"
#include "daemon/engine/settings.h"

struct bus;

struct delivery {
	struct delivery *next;
	enum delivery_kind {
		DELIVERY_LOG,
		DELIVERY_JOB,
		DELIVERY_BEACON,
		DELIVERY_STATUS, /* the bus keeps these to itself */
	} kind;
	uint64_t position, backlog; /* in the log, and how many messages follow */
	uint64_t count;		    /* of those since the log was last followed */
	struct digest_hex queue;
	char receipt[256]; /* for bus_answer(); it stays good over a new connection */
	size_t size;
	char data[];
};

enum verdict {
	VERDICT_DONE,
	VERDICT_WORKING,
	VERDICT_GIVE_BACK,
	VERDICT_LATER,
};

/* Another thread calls @wake when there is something to receive. */
int bus_new(const struct fleet_settings *settings, const char *member, void (*wake)(void *context),
	    void *context, struct bus **out, struct error *err);
void bus_free(struct bus *bus);

/* Creates the streams if they are missing. */
int bus_connect(struct bus *bus, struct error *err);
void bus_disconnect(struct bus *bus);
/* Of one message. */
size_t bus_max_bytes(const struct bus *bus);
/* Never waits. 1 with a delivery for free(), or 0. */
int bus_receive(struct bus *bus, struct delivery **out, struct error *err);

/* To one member, or with NULL, to all. */
int bus_announce(struct bus *bus, const char *member, const struct text *message,
		 struct error *err);

/* 0 if the log has lost the message at @position, or has another there. 1 if it was only old. */
int bus_log_has(struct bus *bus, uint64_t position, uint64_t hash, struct error *err);
int bus_log_end(struct bus *bus, uint64_t *position, struct error *err);
/* Has all messages after @position delivered, in order. */
int bus_log_follow(struct bus *bus, uint64_t position, struct error *err);
/* Returns once the broker has stored it. */
int bus_log_append(struct bus *bus, const struct text *message, struct error *err);

/* Adds an errand to a queue, unless it is there. */
int bus_offer(struct bus *bus, const char *queue, const char *errand, const struct text *message,
	      struct error *err);
/* Has one job delivered, if the queue has one soon. Asking again meanwhile does nothing. */
int bus_ask_for_job(struct bus *bus, const char *queue, struct error *err);
/* A job that gets no answer for takeover_after goes to another member. */
int bus_answer(struct bus *bus, const char *receipt, enum verdict verdict, struct error *err);

/* Until it lets go or its connection ends, this member says that it runs the errand. */
int bus_hold(struct bus *bus, const char *errand, struct error *err);
void bus_let_go(struct bus *bus, const char *errand);
/* 1 if any member says so, or else 0. */
int bus_is_held(struct bus *bus, const char *errand, struct error *err);

static inline uint64_t bus_hash(const void *bytes, size_t count)
{
	return quick_hash(QUICK_HASH_START, bytes, count);
}
