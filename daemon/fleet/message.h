/* What members send each other. Each reader gives ERR_INPUT for what no member would have sent. */
#pragma once

#include "daemon/engine/settings.h"
#include "protocol/job.h"
#include "store/replication/entries.h"
#include "task/device.h"

#define FLEET_PROTOCOL 1

/* A host's announcement of the devices that it offers. */
struct announcement {
	json_t *json; /* owns the rest, as it does in each kind */
	const char *member, *host;
	double seconds; /* for which it holds; 0 from a host that leaves */
	bool is_hello;	/* from one that wants to hear from all the others */
	struct device *devices[MAX_HOST_DEVICES];
	size_t device_count;
};

/* A job in a queue. Its request has yet to be checked. */
struct offer {
	json_t *json;
	const char *job_id, *member, *host;
	json_t *request;
};

/* How one attempt at a job stands. Its pointers are borrowed. */
struct job_report {
	const char *job_id;
	int64_t attempt;
	enum job_state state;
	json_t *lost;	/* the names of the hosts that died with the job */
	json_t *status; /* those fields of job_report_status_of() that have changed */
};

/* One message in the log. It has its sender's entries above @after, up to @last. */
struct log_message {
	json_t *json;
	const char *member, *host;
	int64_t after, last;
	struct entries *entries;
	struct job_report *reports;
	size_t report_count;
};

/* Start from a zeroed one, and free it even after an error. */
int announcement_read(const char *bytes, size_t count, struct announcement *out, struct error *err);
void announcement_free(struct announcement *announcement);
int offer_read(const char *bytes, size_t count, struct offer *out, struct error *err);
void offer_free(struct offer *offer);
int log_message_read(const char *bytes, size_t count, struct log_message *out, struct error *err);
void log_message_free(struct log_message *message);

json_t *job_report_to_json(const struct job_report *report);
/* The fields of a job's status that a report carries. */
json_t *job_report_status_of(const struct job *job);
/* Sets those that @report has in @job. */
int job_report_apply(const struct job_report *report, struct job *job, struct error *err);
