/* A search's trials as a table: each is a row, and makes some changes to a base config. */
#pragma once

#include "tuner/history.h"
#include "tuner/space.h"

#define MAX_ROWS 512 /* the latest trials */

struct row_set {
	uint64_t words[MAX_ROWS / 64];
};

/* Giving one parameter another value than the base's. A long list is cut into a few ranges. */
struct change {
	uint16_t param;
	uint16_t first, end; /* its picks */
	uint16_t best_pick;  /* the one of those that the best trial had */
	bool is_void;	     /* the base's value is its only one */
	struct row_set rows; /* that make it */
};

struct changes {
	struct change *items; /* by parameter */
	size_t count;
	size_t *starts; /* each parameter's first change, and then @count */
	struct config base;
	size_t row_count;
	struct row_set successes, failures;
	double costs[MAX_ROWS]; /* of the successes: the logarithms of their scores */
};

void changes_init(struct changes *changes, const struct space *space);
void changes_free(struct changes *changes);
/* Fills the rows afresh. A change keeps its position, whatever the base. */
void changes_read(struct changes *changes, const struct space *space, const struct history *history,
		  const struct config *base);

static inline bool row_set_has(const struct row_set *set, size_t row)
{
	return set->words[row / 64] >> row % 64 & 1;
}

struct row_set row_set_both(const struct row_set *a, const struct row_set *b);
bool row_sets_meet(const struct row_set *a, const struct row_set *b);
/* Puts the rows in @out, in order, and returns how many they are. */
size_t row_set_list(const struct row_set *set, uint16_t out[MAX_ROWS]);
size_t row_set_count(const struct row_set *set);
