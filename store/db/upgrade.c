#include "store/db/upgrade.h"

#include "store/records/setups.h"
#include "store/upgrade.h"

/* Moves on to the next wrong trial of a scan. Most trials need not be parsed to tell. */
static int next_wrong_trial(struct scan *scan, json_t **out)
{
	static const char mark[] = "\"status\":\"wrong\"";
	int more;

	while ((more = scan_next(scan)) > 0) {
		autojson *trial = NULL;

		if (scan->key.mv_size != TRIAL_KEY_BYTES ||
		    !memmem(scan->value.mv_data, scan->value.mv_size, mark, strlen(mark)))
			continue;
		if (record_parse_json(scan->txn, scan->value.mv_data, scan->value.mv_size, &trial) <
		    0)
			return failure(scan->txn->err);
		if (streq(json_get_string(trial, "status"), trial_status_name(TRIAL_WRONG))) {
			*out = STEAL(trial);
			break;
		}
	}
	return more;
}

/* An import that is being deleted has trials, but no series. */
static int draw_verdict(struct txn *txn, const MDB_val *trial_key, const json_t *trial)
{
	struct key key = key_of(trial_key->mv_data, sizeof(struct digest));
	struct digest series;
	int found = table_has(txn, TABLE_SERIES, &key);

	memcpy(&series, key.bytes, sizeof(series));
	return found <= 0 ? found : verdict_draw(txn, &series, trial, true);
}

int upgrade_tables(struct txn *txn, void *context)
{
	autoscan scan = { 0 };
	int more;

	(void)context;
	if (txn_check(txn, environment_open_tables(txn->store, txn->mdb, MDB_CREATE)) < 0 ||
	    counter_set(txn, FORMAT_KEY, STORE_FORMAT) < 0 ||
	    scan_start(&scan, txn, TABLE_TRIALS, NULL) < 0)
		return failure(txn->err);
	do {
		autojson *trial = NULL;

		more = next_wrong_trial(&scan, &trial);
		if (more > 0 && draw_verdict(txn, &scan.key, trial) < 0)
			return failure(txn->err);
	} while (more > 0);
	return more;
}

static int find_in_series(struct txn *txn, const struct digest *series, const struct digest *config)
{
	struct key prefix = key_of(series, sizeof(*series));
	autoscan scan = { 0 };
	int more = scan_start(&scan, txn, TABLE_TRIALS, &prefix);

	while (more >= 0) {
		autojson *trial = NULL;
		struct digest id;

		more = next_wrong_trial(&scan, &trial);
		if (more <= 0)
			break;
		if (config_id_of_json(json_object_get(trial, "config"), &id, txn->err) < 0)
			return failure(txn->err);
		if (digest_equal(&id, config))
			break;
	}
	return more;
}

/* @level is the start of the index's keys for one of the family's levels. */
static int find_at_level(struct txn *txn, struct key level, struct scope scope,
			 const struct digest *config)
{
	autoscan scan = { 0 };
	int more;

	index_add_sizes(&level, scope.place);
	if (scan_start(&scan, txn, TABLE_INDEX, &level) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		struct index_entry entry;
		int found = index_decode(&scan, &entry);

		if (found == 0 && digest_equal(&entry.machine->setup.source, scope.source))
			found = find_in_series(txn, &entry.header.series, config);
		if (found != 0)
			return found;
	}
	return more;
}

int find_wrong_trial(struct txn *txn, struct scope scope, const struct digest *config)
{
	const struct key family = key_of(&scope.place->family, sizeof(struct digest));
	autoscan scan = { 0 };
	int more;

	if (scan_start(&scan, txn, TABLE_INDEX, &family) < 0)
		return failure(txn->err);
	for (more = scan_next(&scan); more > 0;) {
		uint64_t level = key_number_at(&scan.key, family.length);
		struct key start = family, next = family;
		int found;

		key_add_number(&start, level);
		key_add_number(&next, level + 1);
		found = find_at_level(txn, start, scope, config);
		if (found != 0 || level == UINT64_MAX)
			return found;
		more = scan_seek(&scan, &next);
	}
	return more;
}
