/* Finds verdicts. */
#pragma once

#include "store/records/trials.h"
#include "store/records/verdict.h"

/* 1 if any config of the task and source is wrong or varies, at any shape; or else 0. */
int verdicts_have_faults(struct txn *txn, struct scope scope);

enum extent {
	AT_SHAPE,
	IN_REACH, /* or at any shape that is near enough to lend to it */
};

/* For VERDICT_WRONG and VERDICT_VARIES: 1 if there is such a verdict, or else 0. */
int verdict_find(struct txn *txn, struct scope scope, enum verdict_kind kind,
		 const struct digest *config, enum extent extent);

/*
 * The same for any shape in reach of the box from the scope's sizes to @to. VERDICT_NEARBY_FAULT
 * needs a @domain.
 */
int verdict_find_near_box(struct txn *txn, struct scope scope, const struct shape_key *to,
			  enum verdict_kind kind, const struct digest *domain,
			  const struct digest *config);

/* 1 if two runs of the config have ever given different bits at its shape, or else 0. */
int verdict_find_variation(struct txn *txn, const struct workload *workload,
			   const struct config *config);

struct nearby_entry {
	struct digest config;
	double max_growth;
	MDB_val verdict;
	bool is_met; /* for the caller's use; false at first */
};

struct nearby_list {
	struct nearby_entry *items; /* one for each config */
	size_t count, capacity;
	struct json_scanner scanner;
};

/* Replaces what @out holds with the checks at that shape. */
int nearby_list_read(struct txn *txn, struct scope scope, const struct digest *domain,
		     struct nearby_list *out);
struct nearby_entry *nearby_list_find(const struct nearby_list *list, const struct digest *config);
void nearby_list_free(struct nearby_list *list);

/* 1 with a check under @domain in which the config had a fault, at another shape in reach. */
int nearby_find_fault(struct txn *txn, struct scope scope, const struct digest *domain,
		      const struct digest *config, json_t **out);

/* For VERDICT_WRONG and VERDICT_VARIES: visits those at the workload's shape, as trials. */
int verdicts_each_fault(struct txn *txn, const struct workload *workload, enum verdict_kind kind,
			int (*visit)(const struct trial *trial, void *context), void *context);
