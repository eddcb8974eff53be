#include "store/records/wrong_trials.h"

#include "store/records/index.h"
#include "store/records/trials.h"

/* A lookup may pass thousands of trials. Format 1 wrote compact JSON, so few need parsing. */
int wrong_trial_next(struct scan *scan, struct stored_trial *out)
{
	static const char mark[] = "\"status\":\"wrong\"";
	int more;

	while ((more = scan_next(scan)) > 0) {
		if (scan->key.mv_size != TRIAL_KEY_BYTES ||
		    !memmem(scan->value.mv_data, scan->value.mv_size, mark, strlen(mark)))
			continue;
		stored_trial_free(out);
		if (trial_decode(scan->txn, &scan->value, out) < 0)
			return failure(scan->txn->err);
		if (out->outcome.status == TRIAL_WRONG)
			break;
	}
	return more;
}

static int find_in_series(struct txn *txn, const struct digest *series, const struct digest *config)
{
	struct key prefix = key_of_digest(series);
	autoscan scan = scan_of(txn, TABLE_TRIALS, &prefix);
	autostored_trial trial = { 0 };
	struct digest id;
	int more;

	while ((more = wrong_trial_next(&scan, &trial)) > 0) {
		if (config_id_of_json(trial.config, &id, txn->err) < 0)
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

	index_add_sizes(&level, scope.shape_key);
	scan = scan_of(txn, TABLE_INDEX, &level);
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

int wrong_trial_find(struct txn *txn, struct scope scope, const struct digest *config)
{
	const struct key family = key_of(&scope.shape_key->family, sizeof(struct digest));
	autoscan scan = scan_of(txn, TABLE_INDEX, &family);
	int more;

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
