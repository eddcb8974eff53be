/* What members send each other. Each reader gives ERR_INPUT for what no member would have sent. */
#pragma once

#include "daemon/engine/settings.h"
#include "store/replication/entries.h"
#include "task/device.h"

#define FLEET_PROTOCOL 1
#define MAX_HOST_DEVICES 192

/* A host's announcement of the devices that it offers. */
struct beacon {
	json_t *json; /* owns the rest, as it does in each kind */
	const char *member, *host;
	double seconds; /* for which it holds; 0 from a host that leaves */
	bool is_hello;	/* from one that wants to hear from all the others */
	struct device *devices[MAX_HOST_DEVICES];
	size_t device_count;
};

/* A job in a queue. Its request has yet to be checked as an order. */
struct offer {
	json_t *json;
	const char *errand, *member, *host;
	json_t *request;
};

/* One message in the log. It has its sender's entries above @after, up to @last. */
struct bulletin {
	json_t *json;
	const char *member, *host;
	int64_t after, last;
	struct entries *entries;
	/*
	 * How errands stand: {"errand", "attempt", "state", "lost", "status"}. "lost" names the
	 * hosts that died with it, and "status" has those fields of the job's status that have
	 * changed.
	 */
	json_t *reports;
};

/* Start from a zeroed one, and free it even after an error. */
int beacon_read(const char *bytes, size_t count, struct beacon *out, struct error *err);
void beacon_free(struct beacon *beacon);
int offer_read(const char *bytes, size_t count, struct offer *out, struct error *err);
void offer_free(struct offer *offer);
int bulletin_read(const char *bytes, size_t count, struct bulletin *out, struct error *err);
void bulletin_free(struct bulletin *bulletin);

/* The fields of a job's status that a report carries. NULL if memory ran out. */
json_t *report_status_of(const json_t *status);
bool report_is_final(const json_t *report);
