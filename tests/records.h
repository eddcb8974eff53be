/* Puts trials in the test's store directly, as if some machine had measured them. */
#pragma once

#include "store/series.h"
#include "tests/harness.h"

/* Opened once per test. */
struct store *test_store(void);

struct records {
	const struct workload *workload;
	const char *compiler; /* "cc 1" if NULL */
	enum cache_mode cache;
	struct filter filter;
	struct store *store; /* the test's if NULL */
};

/* @list is JSON, of [config, score] pairs. A score of 0 is a failure. */
void add_trials(struct records records, const char *list);
void add_playoff(struct records records, const char *list, size_t served);
/* The answer for the workload's shape and target, to an asker with that compiler and cache. */
json_t *answer_for(struct records asker);
