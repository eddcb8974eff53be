#include "store/upgrade.h"

#include "store/records/index.h"
#include "store/records/verdict_writer.h"
#include "store/records/wrong_trials.h"

int upgrade_tables(struct txn *txn, void *context)
{
	autoscan scan = scan_of(txn, TABLE_TRIALS, NULL);
	autostored_trial trial = { 0 };
	struct series_info info;
	int more;

	(void)context;
	if (txn_check(txn, environment_open_tables(txn->store, txn->mdb, MDB_CREATE)) < 0 ||
	    counter_set(txn, FORMAT_KEY, STORE_FORMAT) < 0)
		return failure(txn->err);
	while ((more = wrong_trial_next(&scan, &trial)) > 0) {
		int found = series_find(txn, scan.key.mv_data, &info);

		if (found < 0 || (found && verdict_add_implied(txn, &info.id, &trial, true) < 0))
			return failure(txn->err);
	}
	return more;
}
