/* The legal configs of a workload. They are never listed, so there may be any number. */
#pragma once

#include "base/cancel.h"
#include "base/clock.h"
#include "base/random.h"
#include "task/workload/filter.h"
#include "tuner/config_set.h"

struct space {
	const struct workload *workload;
	const struct cancel_token *cancel; /* a walk through a sparse space can be long */
	const struct config_set *listed;   /* if not NULL, no others are legal */
	struct filter filter;		   /* nor are those that it rules out */
	size_t param_count;
	struct value slots[SLOT_COUNT];
	struct error *err;
};

void space_init(struct space *space, const struct workload *workload,
		const struct cancel_token *cancel, struct error *err);

static inline size_t space_values(const struct space *space, size_t param)
{
	return space->workload->values[param].count;
}

/* So many that most are taken not to matter, as with a compiler's flags. */
bool has_many_params(const struct workload *workload);
/* In how many parameters they differ. */
size_t config_distance(const struct workload *workload, const struct config *a,
		       const struct config *b);

/* The number of combinations, legal or not. */
double space_combinations(const struct space *space);

/* These return 1 for yes, 0 for no, or an error. */
int space_contains(struct space *space, const struct config *config);
/* Draws uniformly until a config is legal, at most @tries times. */
int space_draw(struct space *space, struct random *random, size_t tries, struct config *out);
/* One try that redraws each value until it fits those before: not uniform, but far luckier. */
int space_probe(struct space *space, struct random *random, struct config *out);
/* Moves @config to the first legal one at or after it, counting the last parameter fastest. */
int space_seek(struct space *space, struct config *config);
/* The same, but it also gives up, on its way there, when it has counted *@steps down to zero. */
int space_seek_within(struct space *space, struct config *config, size_t *steps);
/* Moves @config to the next combination, legal or not. False after the last. */
bool space_step(const struct space *space, struct config *config);
/* Moves @config to the first legal one after it. */
int space_advance(struct space *space, struct config *config);

/*
 * Any legal config, the default if possible. ERR_INPUT, with a reason, if there is none, or
 * ERR_NO_ANSWER if none is found that fits the filter.
 */
int space_example(struct space *space, struct config *out);
