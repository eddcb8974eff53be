#include "store/db/store.h"

#include "base/clock.h"
#include "store/db/environment.h"
#include "store/db/guard.h"

void store_allow_deletion(struct store *store)
{
	store->seal.is_ignored = true;
}

int store_check_health(struct store *store, struct error *err)
{
	autotxn txn = { 0 };

	return seal_check(&store->seal, err) < 0 ? failure(err) : store_read(store, &txn, err);
}

bool store_is_read_only(const struct store *store)
{
	return store->seal.write_errno != 0;
}

const char *store_dir(const struct store *store)
{
	return store->dir;
}

int txn_check(struct txn *txn, int code)
{
	if (code == MDB_SUCCESS)
		return 0;
	txn->map_full = code == MDB_MAP_FULL;
	return environment_fail(txn->store, code, txn->err);
}

void txn_set_damaged(struct txn *txn, const char *what)
{
	txn->undecoded = what;
	seal_break(&txn->store->seal);
	error_set(txn->err, ERR_FAILED,
		  "the store %s is damaged: %s does not decode; run `autotune check`",
		  txn->store->dir, what);
}

/* Keeps the map in place. False if the environment is of no use until it is opened again. */
static bool hold_map(struct store *store)
{
	pthread_rwlock_rdlock(&store->map_lock);
	guard_watch(&store->seal);
	return store->env && !store->is_unmapped;
}

static void release_map(struct store *store)
{
	guard_watch(NULL);
	pthread_rwlock_unlock(&store->map_lock);
}

/* Doubles the map, or only adopts the size that another process gave it. */
static int remap(struct store *store, bool grow)
{
	MDB_envinfo info;
	int code = MDB_SUCCESS;

	pthread_rwlock_wrlock(&store->map_lock);
	if (store->env && !store->is_unmapped) {
		mdb_env_info(store->env, &info);
		code = mdb_env_set_mapsize(store->env, grow ? 2 * info.me_mapsize : 0);
		store->is_unmapped = code != MDB_SUCCESS;
	}
	pthread_rwlock_unlock(&store->map_lock);
	return code;
}

/* After a failure to write a meta page or to grow the map, LMDB will not even read. */
static int reopen(struct store *store, struct error *err)
{
	int status;

	pthread_rwlock_wrlock(&store->map_lock);
	if (store->pin_count > 0) {
		status = fail(err, ERR_BUSY,
			      "the store %s is waiting for a backup or a check to end", store->dir);
	} else {
		status = environment_reopen(store, err);
		store->is_unmapped = false;
	}
	pthread_rwlock_unlock(&store->map_lock);
	return status;
}

static int begin(struct store *store, unsigned flags, struct txn *txn, struct error *err)
{
	int code, status;

	*txn = (struct txn){ .store = store, .err = err, .hold = -1 };
	do {
		code = hold_map(store) ? mdb_txn_begin(store->env, NULL, flags, &txn->mdb)
				       : MDB_PANIC;
		if (code == MDB_SUCCESS)
			return 0;
		release_map(store);
		if (code == MDB_PANIC)
			status = reopen(store, err);
		else
			status = txn_check(txn,
					   code == MDB_MAP_RESIZED ? remap(store, false) : code);
	} while (status == 0);
	txn->mdb = NULL;
	return status;
}

int store_read(struct store *store, struct txn *txn, struct error *err)
{
	autoclose int hold = -1;

	*txn = (struct txn){ 0 };
	if ((store_is_read_only(store) && seal_take_hold(&store->seal, &hold, err) < 0) ||
	    begin(store, MDB_RDONLY, txn, err) < 0)
		return failure(err);
	txn->hold = steal_descriptor(&hold);
	return 0;
}

void txn_end(struct txn *txn)
{
	cache_release(STEAL(txn->setups));
	if (!txn->mdb)
		return;
	mdb_txn_abort(STEAL(txn->mdb));
	close_descriptor(&txn->hold);
	release_map(txn->store);
}

MDB_txn *txn_detach(struct txn *txn)
{
	close_descriptor(&txn->hold);
	release_map(txn->store);
	return STEAL(txn->mdb);
}

static int commit(struct txn *txn)
{
	int code = mdb_txn_commit(STEAL(txn->mdb));

	release_map(txn->store);
	return txn_check(txn, code);
}

/* If a backup is copied over a store in use, LMDB's lock file goes on counting the old commits. */
static int check_follows_file(struct txn *txn)
{
	MDB_envinfo info;

	mdb_env_info(txn->store->env, &info);
	if (mdb_txn_id(txn->mdb) == info.me_last_txnid + 1)
		return 0;
	return fail(txn->err, ERR_FAILED, "%s was replaced while in use; restart the daemon",
		    txn->store->seal.data_path);
}

int txn_write(struct store *store, int (*change)(struct txn *txn, void *context), void *context,
	      struct error *err)
{
	struct txn txn;
	int status;

	do {
		status = begin(store, 0, &txn, err);
		if (status == 0)
			status = check_follows_file(&txn);
		if (status == 0)
			status = change(&txn, context);
		if (status == 0)
			status = commit(&txn);
		txn_end(&txn);
	} while (status < 0 && txn.map_full && txn_check(&txn, remap(store, true)) == 0);
	return status;
}

/* Neither our lock nor LMDB's is fair. */
void store_yield(void)
{
	clock_sleep(0.001);
}

void store_sweep_readers(struct store *store)
{
	if (hold_map(store))
		mdb_reader_check(store->env, NULL);
	release_map(store);
}

uint64_t store_version(struct store *store)
{
	MDB_envinfo info = { 0 };

	if (hold_map(store))
		mdb_env_info(store->env, &info);
	release_map(store);
	return info.me_last_txnid;
}
