#include "store/upgrade.h"

#include "store/records/index.h"
#include "store/records/verdict_writer.h"
#include "store/records/wrong_trials.h"

static int add_verdict(const struct scan *entry, const struct stored_trial *trial)
{
	struct series_info info;
	int found = series_find(entry->txn, entry->key.mv_data, &info);

	return found <= 0 ? found : verdict_add_implied(entry->txn, &info.id, trial, true);
}

int upgrade_tables(struct txn *txn, void *context)
{
	CLEANUP(json_scanner_free) struct json_scanner scanner = { 0 };
	autoscan scan = scan_of(txn, TABLE_TRIALS, NULL);
	int more;

	(void)context;
	if (txn_check(txn, environment_open_tables(txn->store, txn->mdb, MDB_CREATE)) < 0 ||
	    counter_set(txn, FORMAT_KEY, STORE_FORMAT) < 0)
		return failure(txn->err);
	do {
		autostored_trial trial = { 0 };

		more = wrong_trial_next(&scan, &scanner, &trial);
		if (more > 0 && add_verdict(&scan, &trial) < 0)
			return failure(txn->err);
	} while (more > 0);
	return more;
}
