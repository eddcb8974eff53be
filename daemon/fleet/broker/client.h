/* The state of the NATS client. Private to this folder. */
#pragma once

#include <nats/nats.h>
#include <pthread.h>

#include "base/digest.h"
#include "base/hash_table.h"
#include "base/json.h"
#include "daemon/engine/settings.h"

#define LOG_STREAM "AUTOTUNED_LOG"
#define JOB_STREAM "AUTOTUNED_JOBS"
#define REPLY_MILLISECONDS 3000

struct subject_text {
	char string[192];
};

struct hold {
	struct digest job; /* a hash of its id */
	natsSubscription *subscription;
};

struct bus {
	const struct fleet_settings *settings;
	const char *member;
	struct job_changes *changes;

	/* Shared with the client's threads. */
	pthread_mutex_t mutex;
	natsConnection *connection;
	struct delivery *first, **last;

	jsCtx *jetstream;
	natsInbox *inbox;
	natsSubscription *subscriptions[3];
	struct hash_table holds;
	json_t *asked_until; /* by queue, for those whose consumer is known to exist */

	char *reader; /* the name of our consumer of the log */
	uint64_t read_count;
	size_t awaited; /* of the messages that were last asked for */
	double pulled_at;
	double heard_at; /* when the broker last sent one, or said that it has none */
};

struct subject_text subject_format(const char *format, ...) PRINTF_LIKE(1, 2);
/* 0 for NATS_OK. Otherwise an error that says what could not be done, and why. */
int bus_check(natsStatus status, const char *doing, struct error *err);
