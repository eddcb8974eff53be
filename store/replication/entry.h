/* One checked entry. Only the files of this folder include it. */
#pragma once

#include "store/records/journal.h"
#include "store/records/record.h"
#include "store/replication/entries.h"

struct entry {
	enum entry_kind kind;
	uint64_t number;
	json_t *body;
	struct record record; /* its series, and the rank of a successful trial */
	struct task *task;
};

struct entries {
	json_t *list;
	struct record_reader reader;
	size_t count;
	struct entry items[];
};
