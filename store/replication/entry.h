/* One checked entry. Only the files of this folder include it. */
#pragma once

#include "store/records/journal.h"
#include "store/records/record.h"
#include "store/records/stored_trial.h"
#include "store/replication/entries.h"

struct entry {
	enum entry_kind kind;
	uint64_t number;
	json_t *body;	      /* to be stored as it came, with any fields of a later release */
	struct record record; /* its series, and the rank of a successful trial */

	/* What the body says, by kind. */
	struct stored_trial trial;
	struct task *task;
	const char *withdrawn_job;
};

struct entries {
	json_t *list;
	struct record_reader reader;
	size_t count;
	struct entry items[];
};
