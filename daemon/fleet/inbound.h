/* The jobs that this host runs for the fleet, and its reports on them. */
#pragma once

#include "daemon/fleet/member.h"
#include "store/records/outbound_jobs.h"

struct inbound_job {
	struct inbound_job *next;
	struct offer offer;
	const struct device *device;
	char receipt[sizeof(((struct delivery *)NULL)->receipt)];
	double renew_at;
	uint64_t awaited; /* it starts once the log is read this far, with all earlier attempts */
	uint64_t id;	  /* its number here; 0 until it starts */
	int64_t attempt;
	json_t *lost;
	/* Whole reports, which own their status: the last that the broker has, and the next. */
	struct job_report told, telling;
	bool is_stopping;
};

/* It borrows @status. */
struct job_report inbound_report(const struct inbound_job *job, enum job_state state,
				 json_t *status);
/* Answers the broker for @job, and frees it. */
int inbound_release(struct fleet *fleet, struct inbound_job *job, enum ack ack, struct error *err);
int inbound_give_back_unstarted(struct fleet *fleet, struct error *err);
int inbound_reconnect(struct fleet *fleet, struct error *err);
void inbound_free(struct fleet *fleet);

int inbound_read_note(struct fleet *fleet, const struct inbound_job *job, struct outbound_note *out,
		      struct error *err);
/* Stops those that were withdrawn, or that another host has taken. It needs no broker. */
int inbound_stop_unwanted(struct fleet *fleet, struct error *err);
/* Appends what has changed to @reports. 1 if a job has ended, or else 0. */
int inbound_add_reports(struct fleet *fleet, struct txn *txn, json_t *reports);
/* Once the broker has those reports. */
int inbound_confirm_reports(struct fleet *fleet, struct error *err);
