/* The broker's streams: one log that all members read, and a job queue for each kind of device. */
#pragma once

#include "base/digest.h"

struct bus;

/* A message that has come from the broker. */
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

enum ack {
	ACK_DONE,
	ACK_WORKING,
	ACK_GIVE_BACK,
	ACK_LATER,
};

/* Of one message. */
size_t bus_max_bytes(const struct bus *bus);

/* 0 if the log has lost the message at @position, or has another there. 1 if it was only old. */
int bus_log_has(struct bus *bus, uint64_t position, uint64_t hash, struct error *err);
int bus_log_end(struct bus *bus, uint64_t *position, struct error *err);
/* Has all messages after @position delivered, in order. */
int bus_log_follow(struct bus *bus, uint64_t position, struct error *err);
/* Returns once the broker has stored it. */
int bus_log_append(struct bus *bus, const struct text *message, struct error *err);

/* Adds a job to a queue, unless it is there. */
int bus_offer(struct bus *bus, const char *queue, const char *job_id, const struct text *message,
	      struct error *err);
/* Has one job delivered, if the queue has one soon. Asking again meanwhile does nothing. */
int bus_ask_for_job(struct bus *bus, const char *queue, struct error *err);
/* A job that gets no answer for takeover_after goes to another member. */
int bus_answer(struct bus *bus, const char *receipt, enum ack ack, struct error *err);

static inline uint64_t bus_hash(const void *bytes, size_t count)
{
	return quick_hash(QUICK_HASH_START, bytes, count);
}

/* For bus.c. */
int streams_create(struct bus *bus, struct error *err);
/* Notes a delivery, or with NULL that none is left, and asks for more of the log when due. */
int streams_keep_reading(struct bus *bus, const struct delivery *delivery, struct error *err);
