#include "store/records/playoffs.h"

#include "store/records/trials.h"

void playoff_free(struct playoff *playoff)
{
	for (size_t i = 0; i < playoff->count; i++)
		stored_trial_free(&playoff->places[i]);
	free(playoff->places);
	json_decref(playoff->ranks);
	*playoff = (struct playoff){ 0 };
}

struct stored_trial *playoff_add_place(struct playoff *playoff)
{
	array_grow(&playoff->places, &playoff->capacity, playoff->count, sizeof(*playoff->places));
	return memset(&playoff->places[playoff->count++], 0, sizeof(*playoff->places));
}

int playoff_put(struct txn *txn, const struct digest *series, uint64_t number,
		const struct playoff *playoff)
{
	json_t *places = json_array();
	autojson *json = json_pack("{s:o, s:I, s:I, s:O*}", "places", places, "job",
				   (json_int_t)playoff->job, "time", (json_int_t)playoff->time,
				   "standings", playoff->ranks);
	struct key key = key_of_digest(series);

	for (size_t i = 0; i < playoff->count; i++)
		if (json_array_append_new(places, stored_trial_to_json(&playoff->places[i])) < 0)
			return fail(txn->err, ERR_FAILED,
				    "a play-off has a number that is not finite");
	key_add_number(&key, number);
	return table_put_json(txn, TABLE_PLAYOFFS, &key, json);
}

int playoff_decode(struct txn *txn, const MDB_val *value, struct playoff *out)
{
	autojson *json = NULL;
	json_t *item;
	size_t i;

	if (json_parse(value->mv_data, value->mv_size, &json, txn->err) < 0 ||
	    !json_is_array(json_object_get(json, "places")))
		return fail_damaged(txn, "a play-off");
	json_array_foreach(json_object_get(json, "places"), i, item)
		if (stored_trial_from_json(item, playoff_add_place(out), txn->err) < 0)
			return fail_damaged(txn, "a play-off");
	out->job = (uint64_t)json_get_integer(json, "job");
	out->time = json_get_integer(json, "time");
	out->ranks = json_incref(json_object_get(json, "standings"));
	return 0;
}

/* 1 if the series has one, or else 0. */
static int find_latest(struct txn *txn, const struct digest *series, struct playoff *out)
{
	struct key prefix = key_of_digest(series), end = prefix;
	autoscan scan = scan_of(txn, TABLE_PLAYOFFS, &prefix);
	int found;

	key_add_number(&end, UINT64_MAX);
	found = scan_seek_before(&scan, &end);
	return found > 0 && playoff_decode(txn, &scan.value, out) < 0 ? failure(txn->err) : found;
}

static int add_ranked_place(const struct stored_trial *trial, void *playoff)
{
	*playoff_add_place(playoff) = *trial;
	json_incref(trial->config);
	return 0;
}

int playoff_get(struct txn *txn, const struct digest *series, struct playoff *out)
{
	int found = find_latest(txn, series, out);

	return found == 0 ? trials_each_ranked(txn, series, TIER_PLAYOFF, add_ranked_place, out)
			  : MIN(found, 0);
}

int playoff_copy_ranks(struct txn *txn, const struct digest *series, struct playoff *playoff)
{
	struct key prefix = ranks_prefix(series, TIER_PLAYOFF);
	autoscan scan = scan_of(txn, TABLE_RANKS, &prefix);
	struct rank rank;
	json_t *json;
	int more;

	playoff->ranks = json_array();
	while ((more = rank_next(&scan, &rank)) > 0) {
		if (rank_to_json(txn, &rank, &json) < 0)
			return failure(txn->err);
		json_array_append_new(playoff->ranks, json);
	}
	return more;
}

int playoff_has_failure(struct txn *txn, const struct digest *series, const struct playoff *playoff)
{
	int found = 0;

	for (size_t i = 0; i < json_array_size(playoff->ranks) && found == 0; i++)
		found = config_has_failed(
			txn, series, json_object_get(json_array_get(playoff->ranks, i), "config"));
	return found;
}

int playoff_restore_ranks(struct txn *txn, const struct digest *series)
{
	struct key prefix = ranks_prefix(series, TIER_PLAYOFF);
	autoplayoff playoff = { 0 };
	json_t *rank;
	size_t i;

	if (find_latest(txn, series, &playoff) < 0 ||
	    (playoff.ranks && table_delete_all(txn, TABLE_RANKS, &prefix) < 0))
		return failure(txn->err);
	json_array_foreach(playoff.ranks, i, rank) {
		int has_failed = config_has_failed(txn, series, json_object_get(rank, "config"));

		if (has_failed < 0 ||
		    (!has_failed && rank_put_json(txn, series, rank, TIER_PLAYOFF, i) < 0))
			return failure(txn->err);
	}
	return 0;
}
