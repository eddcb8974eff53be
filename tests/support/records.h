/* Puts trials in the test's store directly, as if some machine had measured them. */
#pragma once

#include "store/records/series.h"
#include "store/store.h"
#include "tests/support/harness.h"

/* Opened once per test. */
struct store *test_store(void);

struct records {
	const struct workload *workload;
	const char *compiler; /* "cc 1" if NULL */
	enum cache_mode cache;
	struct filter filter;
	struct store *store; /* the test's if NULL */
};

/*
 * @list is JSON, of [config, score] pairs. A score of 0 is a crash, or the status in a third item.
 * After a success, that may be "varies".
 */
void add_trials(struct records records, const char *list);
void add_playoff(struct records records, const char *list, size_t served);
/* At nearby shapes. */
void add_check(struct records records, const char *config, double max_growth);
/* The answer to an asker with that workload, compiler and cache, or the error if there is none. */
json_t *answer_for(struct records asker);
