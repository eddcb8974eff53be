#include "tuner/history.h"

#include <ctype.h>
#include <math.h>

#include "base/memory.h"
#include "base/statistics.h"

void history_free(struct history *history)
{
	for (size_t i = 0; i < history->count; i++)
		free(history->items[i].cause);
	free(history->items);
	config_set_free(&history->configs);
	*history = (struct history){ 0 };
}

struct observation *history_find(const struct history *history, const struct config *config)
{
	ssize_t position = history ? config_set_find(&history->configs, config) : -1;

	return position < 0 ? NULL : &history->items[position];
}

struct observation *history_mark_pending(struct history *history, const struct config *config)
{
	struct observation *known = history_find(history, config);

	if (known)
		return known;
	array_grow(&history->items, &history->capacity, history->count, sizeof(*known));
	config_set_add(&history->configs, config);
	history->items[history->count] = (struct observation){ .pending = true };
	return &history->items[history->count++];
}

void history_add(struct history *history, const struct trial *trial)
{
	struct observation *observation = history_mark_pending(history, &trial->config);
	const struct outcome *outcome = &trial->outcome;

	free(observation->cause);
	*observation = (struct observation){
		.status = outcome->status,
		.varies = outcome->varies,
		.score = trial->score,
		.error = median_error(outcome->spread, outcome->rounds),
		.seconds = outcome->seconds,
		.figure = outcome->figure,
	};
	if (outcome->status != TRIAL_OK)
		observation->cause = xstrndup(outcome->reason, strcspn(outcome->reason, "\n"));
}

int history_compare_configs(const struct history *history, const struct observation *a,
			    const struct observation *b)
{
	return config_set_compare(&history->configs, (size_t)(a - history->items),
				  (size_t)(b - history->items));
}

size_t history_leaders(const struct history *history, const struct observation **leaders,
		       size_t limit)
{
	size_t count = 0;

	for (size_t i = 0; i < history->count; i++) {
		const struct observation *item = &history->items[i];
		size_t at = count;

		if (!observation_succeeded(item))
			continue;
		for (; at > 0 && leaders[at - 1]->score > item->score; at--)
			if (at < limit)
				leaders[at] = leaders[at - 1];
		if (at < limit)
			leaders[at] = item;
		count = MIN(count + 1, limit);
	}
	return count;
}

/* Causes that differ only in their numbers, such as an element's index, are one cause. */
static uint64_t cause_class(const struct observation *failure)
{
	uint64_t hash = QUICK_HASH_START + failure->status;

	for (const char *at = failure->cause; *at; at++)
		if (isalpha((unsigned char)*at) && *at != 'e')
			hash = quick_hash(hash, at, 1);
	return hash;
}

struct cause {
	uint64_t class;
	size_t count;
	const struct observation *first;
};

int history_explain_failure(const struct history *history, struct error *err)
{
	CLEANUP(hash_table_free) struct hash_table causes = HASH_TABLE(uint64_t, struct cause);
	struct cause commonest = { 0 }, *cause;
	size_t count = 0;

	for (size_t i = 0; i < history->count; i++) {
		if (!history->items[i].cause)
			continue;
		count++;
		cause = hash_table_add(&causes, &(uint64_t){ cause_class(&history->items[i]) });
		if (cause->count++ == 0)
			cause->first = &history->items[i];
		if (cause->count > commonest.count ||
		    (cause->count == commonest.count && cause->class < commonest.class))
			commonest = *cause;
	}
	if (!commonest.first)
		return fail(err, ERR_FAILED, "the time ran out before the first trial ended");
	return fail(err, ERR_FAILED,
		    "every trial failed; the commonest cause, in %zu of %zu, is %s: %s",
		    commonest.count, count, trial_status_name(commonest.first->status),
		    commonest.first->cause);
}

double observation_score(const struct observation *observation)
{
	return observation_succeeded(observation) ? observation->score : INFINITY;
}
