#include "store/bulk/spared_trials.h"

#include "store/records/trials.h"

#define SCORE_OF_BASE 1.0

static int add_placed(const struct stored_trial *trial, void *placed)
{
	json_array_append(placed, trial->config);
	return 0;
}

/* The ranks come best first, so one that is older than all before it was once the best. */
static void note_if_anchor(struct spared_trials *spared, uint64_t number)
{
	if (spared->anchor_count > 0 && number > spared->anchors[spared->anchor_count - 1])
		return;
	array_grow(&spared->anchors, &spared->anchor_capacity, spared->anchor_count,
		   sizeof(number));
	spared->anchors[spared->anchor_count++] = number;
}

int spared_trials_find(struct txn *txn, const struct digest *series, uint64_t keep,
		       struct spared_trials *out)
{
	struct key prefix = ranks_prefix(series, TIER_TRIAL);
	autoplayoff playoff = { 0 };
	autoscan scan = scan_of(txn, TABLE_RANKS, &prefix);
	struct rank rank;
	int more;

	*out = (struct spared_trials){ .placed = json_array() };
	if (playoff_get(txn, series, &playoff) < 0 ||
	    trials_each_ranked(txn, series, TIER_PLAYOFF, add_placed, out->placed) < 0)
		return failure(txn->err);
	for (size_t i = 0; i < playoff.count; i++)
		add_placed(&playoff.places[i], out->placed);
	for (uint64_t count = 0; (more = rank_next(&scan, &rank)) > 0; count++) {
		note_if_anchor(out, rank.number);
		if (count < keep) {
			out->last_score = rank.score;
			out->last_number = rank.number;
		}
	}
	return more;
}

void spared_trials_free(struct spared_trials *spared)
{
	free(spared->anchors);
	json_decref(spared->placed);
	*spared = (struct spared_trials){ 0 };
}

bool spared_trials_include(const struct spared_trials *spared, const struct stored_trial *trial,
			   uint64_t number)
{
	for (size_t i = 0; i < spared->anchor_count; i++)
		if (spared->anchors[i] == number)
			return true;
	for (size_t i = 0; i < json_array_size(spared->placed); i++)
		if (json_equal(json_array_get(spared->placed, i), trial->config))
			return true;
	return trial->score == SCORE_OF_BASE || trial->score < spared->last_score ||
	       (trial->score == spared->last_score && number <= spared->last_number);
}
