/*
 * Every member of a fleet keeps a note of each job that any of them has sent out, so that any can
 * take it over. Notes go by the job's id in the fleet, which JSON calls its "errand".
 */
#pragma once

#include "protocol/job.h"
#include "store/db/store.h"

struct key;

/* Its pointers are borrowed, from @json if it was loaded. */
struct outbound_note {
	int64_t time; /* Unix time of its last change; 0 if there is no such note */
	uint64_t job; /* its number here, if this host sent it */
	int64_t tried, failed;
	bool is_withdrawn; /* by its sender */
	bool is_over;	   /* no more trials are counted */

	/* From the latest report. */
	int64_t attempt; /* 0 if there has been none */
	enum job_state state;
	const char *member, *host;
	json_t *lost; /* the names of the hosts that died with it */
	double elapsed;
	json_t *ending; /* the status that it finished with */

	json_t *json;
};

void outbound_note_free(struct outbound_note *note);
#define autonote CLEANUP(outbound_note_free) struct outbound_note

/* NULL gives the note of a job that is unknown. */
struct outbound_note outbound_note_from_json(json_t *json);

/* ERR_INPUT unless @id is 32 hexadecimal digits. */
int outbound_check_id(const char *id, struct error *err);
int outbound_load(struct txn *txn, const char *id, struct outbound_note *out);
int outbound_save(struct txn *txn, const char *id, const struct outbound_note *note);
/* Notes that its sender no longer wants the job, and if @is_over, ends its count of trials. */
int outbound_mark_withdrawn(struct txn *txn, const char *id, bool is_over);

/* The rest is private to store/. */
int outbound_key(const char *id, struct key *out, struct error *err);
/* 1 if it has a trial whose key starts as @config does, or else 0. */
int outbound_has_counted(struct txn *txn, const char *id, const struct key *config);
/*
 * Counts the trial with that key, unless one of its config has been counted. If the job was sent
 * from here, the trial also joins its list.
 */
int outbound_count_trial(struct txn *txn, const char *id, const struct key *trial, bool has_failed);
