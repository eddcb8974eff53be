/* What the store serves for a job's workload. */
#pragma once

#include "daemon/jobs/spec.h"
#include "store/lookup/lookup.h"

struct query query_of(const struct job_plan *spec);
/* 1 with the best record's answer, or 0 if there is none. */
int find_answer(struct txn *txn, const struct query *query, json_t **out);
/* Before @trial is stored: if it takes an answer away, the job's status says so in "withdrawn". */
int note_withdrawal(struct txn *txn, const struct job_plan *spec, uint64_t job,
		    const struct trial *trial);
