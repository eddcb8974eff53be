/* What the store answers for a job's workload. */
#pragma once

#include "daemon/jobs/tuning/plan.h"
#include "store/lookup/lookup.h"

struct query job_plan_query(const struct job_plan *plan);
/* 1 with the best record's answer, which outlasts @txn, or 0 if there is none. */
int current_answer_find(struct txn *txn, const struct query *query, struct answer *out);
/* Before @trial is stored: if it takes an answer away, job @id says so in "withdrawn". */
int current_answer_note_loss(struct txn *txn, const struct job_plan *plan, uint64_t id,
			     const struct trial *trial);
