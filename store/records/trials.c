#include "store/records/trials.h"

struct key config_key(const struct digest *series, const json_t *config)
{
	struct key key = key_of_digest(series);
	autotext text = { 0 };
	struct digest digest;

	text_add_json(&text, config, JSON_COMPACT | JSON_SORT_KEYS);
	digest = digest_of(text_string(&text), text.length);
	key_add(&key, &digest, sizeof(digest));
	return key;
}

int trial_put(struct txn *txn, const struct key *key, const struct stored_trial *trial)
{
	autojson *json = stored_trial_to_json(trial);

	return json ? table_put_json(txn, TABLE_TRIALS, key, json)
		    : fail(txn->err, ERR_FAILED, "a trial has a number that is not finite");
}

int trial_decode(struct txn *txn, const MDB_val *value, struct stored_trial *out)
{
	autojson *json = NULL;

	if (json_parse(value->mv_data, value->mv_size, &json, txn->err) < 0 ||
	    stored_trial_from_json(json, out, txn->err) < 0)
		return fail_damaged(txn, "a trial");
	return 0;
}

int trial_next(struct scan *scan, struct stored_trial *out)
{
	int more = scan_next(scan);

	stored_trial_free(out);
	return more > 0 && trial_decode(scan->txn, &scan->value, out) < 0 ? failure(scan->txn->err)
									  : more;
}

int trial_decode_rank(const struct scan *entry, struct stored_trial *out)
{
	struct txn *txn = entry->txn;
	autojson *json = NULL;
	struct rank rank;

	if (rank_decode(entry, &rank) < 0 || rank_to_json(txn, &rank, &json) < 0)
		return failure(txn->err);
	json_object_set_new(json, "status", json_string(trial_status_name(TRIAL_OK)));
	if (stored_trial_from_json(json, out, txn->err) < 0)
		return fail_damaged(txn, "a rank");
	out->is_summary = true;
	return 0;
}

int trials_each_latest(struct txn *txn, const struct digest *series, trial_visitor *visit,
		       void *context)
{
	struct key prefix = key_of_digest(series);
	autoscan scan = scan_of(txn, TABLE_TRIALS, &prefix);
	int more, found;

	for (found = more = scan_next(&scan); more > 0;) {
		MDB_val key = scan.key, value = scan.value;
		autostored_trial trial = { 0 };

		if (key.mv_size < TRIAL_NUMBER_OFFSET)
			return fail_damaged(txn, "a trial's key");
		more = scan_next(&scan);
		if (more > 0 && scan.key.mv_size == key.mv_size &&
		    memcmp(scan.key.mv_data, key.mv_data, TRIAL_NUMBER_OFFSET) == 0)
			continue;
		if (more < 0 || trial_decode(txn, &value, &trial) < 0 || visit(&trial, context) < 0)
			return failure(txn->err);
	}
	return more < 0 ? more : found;
}

int trials_each_ranked(struct txn *txn, const struct digest *series, enum tier tier,
		       trial_visitor *visit, void *context)
{
	struct key prefix = ranks_prefix(series, tier);
	autoscan scan = scan_of(txn, TABLE_RANKS, &prefix);
	int more;

	while ((more = scan_next(&scan)) > 0) {
		autostored_trial trial = { 0 };

		if (trial_decode_rank(&scan, &trial) < 0 || visit(&trial, context) < 0)
			return failure(txn->err);
	}
	return more;
}

int trial_is_latest(struct txn *txn, const struct key *trial)
{
	struct key config = key_of(trial->bytes, TRIAL_NUMBER_OFFSET), after = *trial;
	autoscan scan = scan_of(txn, TABLE_TRIALS, &config);
	int more;

	key_add(&after, "", 1);
	for (more = scan_seek(&scan, &after); more > 0; more = scan_next(&scan)) {
		autostored_trial later = { 0 };

		if (trial_decode(txn, &scan.value, &later) < 0)
			return failure(txn->err);
		if (later.outcome.status != TRIAL_TIMEOUT)
			return 0;
	}
	return more < 0 ? more : 1;
}

/* Returns 1 if a pruned trial of the config had left its rank. */
static int unrank_pruned_trial(struct txn *txn, const struct key *config)
{
	MDB_val value;
	struct key rank;
	int found = table_get(txn, TABLE_PRUNED, config, &value);

	if (found <= 0)
		return found;
	rank = key_of(value.mv_data, MIN(value.mv_size, RANK_KEY_BYTES));
	if (table_delete(txn, TABLE_RANKS, &rank) < 0 ||
	    table_delete(txn, TABLE_PRUNED, config) < 0)
		return failure(txn->err);
	return 1;
}

int config_unrank(struct txn *txn, const struct digest *series, const struct key *config)
{
	autoscan scan = scan_of(txn, TABLE_TRIALS, config);
	autostored_trial earlier = { 0 };
	int more, found = unrank_pruned_trial(txn, config);

	if (found < 0)
		return failure(txn->err);
	for (; (more = trial_next(&scan, &earlier)) > 0; found = 1) {
		struct key key = rank_key(series, TIER_TRIAL, earlier.score,
					  key_number_at(&scan.key, TRIAL_NUMBER_OFFSET));

		if (table_delete(txn, TABLE_RANKS, &key) < 0)
			return failure(txn->err);
	}
	return more < 0 ? more : found;
}

int config_get_failure(struct txn *txn, const struct digest *series, const json_t *config,
		       enum trial_status *out)
{
	struct key prefix = config_key(series, config);
	autoscan scan = scan_of(txn, TABLE_TRIALS, &prefix);
	autostored_trial trial = { 0 };
	int more, is_known = table_has(txn, TABLE_PRUNED, &prefix);

	if (is_known < 0)
		return failure(txn->err);
	for (*out = TRIAL_OK; (more = trial_next(&scan, &trial)) > 0; is_known = true)
		if (trial.outcome.status != TRIAL_TIMEOUT || !is_known)
			*out = trial.outcome.status;
	return more < 0 ? more : *out != TRIAL_OK;
}

int config_has_failed(struct txn *txn, const struct digest *series, const json_t *config)
{
	enum trial_status status;
	int found = config_get_failure(txn, series, config, &status);

	return found <= 0 ? found : status != TRIAL_TIMEOUT;
}
