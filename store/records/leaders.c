#include "store/records/leaders.h"

#include "store/records/survey.h"
#include "store/records/survey_entry.h"

#define SCORE_OF_BASE 1.0

static int add_place(const struct scan *entry, struct leaders *leaders)
{
	json_t *place = NULL;

	if (survey_rank_entry(entry, TIER_PLAYOFF, &place) < 0)
		return failure(entry->txn->err);
	return json_push(leaders->placed, place, entry->txn->err);
}

/* The ranks come best first, so one that is older than all before it was once the best. */
static int note_if_anchor(struct leaders *leaders, const struct rank *rank, struct error *err)
{
	if (leaders->anchor_count > 0 && rank->number > leaders->anchors[leaders->anchor_count - 1])
		return 0;
	if (!array_reserve(&leaders->anchors, &leaders->anchor_capacity, leaders->anchor_count,
			   sizeof(*leaders->anchors)))
		return fail_memory(err);
	leaders->anchors[leaders->anchor_count++] = rank->number;
	return 0;
}

int leaders_find(struct txn *txn, const struct digest *series, uint64_t keep, struct leaders *out)
{
	struct key prefix = key_of(series, sizeof(*series));
	autoscan scan = { 0 };
	struct rank rank;
	int more;

	*out = (struct leaders){ .placed = json_array() };
	if (survey_playoff(txn, series, out->placed) < 0 ||
	    scan_start(&scan, txn, TABLE_RANKS, &prefix) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		if (rank_decode(&scan, &rank) < 0 ||
		    (rank.tier == TIER_PLAYOFF ? add_place(&scan, out)
					       : note_if_anchor(out, &rank, txn->err)) < 0)
			return failure(txn->err);
		if (rank.tier == TIER_TRIAL && keep > 0) {
			out->last_of_best =
				(struct rank){ .score = rank.score, .number = rank.number };
			keep--;
		}
	}
	return more;
}

void leaders_free(struct leaders *leaders)
{
	free(leaders->anchors);
	json_decref(leaders->placed);
	*leaders = (struct leaders){ 0 };
}

bool leaders_include(const struct leaders *leaders, const json_t *trial, uint64_t number)
{
	const struct rank *last = &leaders->last_of_best;
	double score = json_get_number(trial, "score");
	json_t *place;
	size_t i;

	for (i = 0; i < leaders->anchor_count; i++)
		if (leaders->anchors[i] == number)
			return true;
	json_array_foreach(leaders->placed, i, place)
		if (json_equal(json_object_get(place, "config"), json_object_get(trial, "config")))
			return true;
	return score == SCORE_OF_BASE || score < last->score ||
	       (score == last->score && number <= last->number);
}
