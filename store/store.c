/* The environment and its transactions. */
#include <fcntl.h>
#include <inttypes.h>

#include "core/clock.h"
#include "core/file.h"
#include "store/setups.h"

#define FIRST_MAP_BYTES ((size_t)64 << 20)
#define MAX_READERS 2048

static const char *const table_names[TABLE_COUNT] = {
	"meta",	   "tasks",  "jobs",  "queue",	  "job_trials", "setups",
	"index",   "trials", "ranks", "playoffs", "series",	"names",
	"batches", "seen",   "lines", "misses",	  "sources",
};

const char *store_dir(const struct store *store)
{
	return store->dir;
}

int txn_check(struct txn *txn, int code)
{
	if (code == MDB_SUCCESS)
		return 0;
	txn->map_full = code == MDB_MAP_FULL;
	return fail(txn->err, ERR_FAILED, "the store %s: %s", txn->store->dir, mdb_strerror(code));
}

/* Doubles the map, or only adopts the size that another process gave it. */
static int remap(struct store *store, bool grow)
{
	MDB_envinfo info;
	int code;

	pthread_rwlock_wrlock(&store->map_lock);
	mdb_env_info(store->env, &info);
	code = mdb_env_set_mapsize(store->env, grow ? 2 * info.me_mapsize : 0);
	pthread_rwlock_unlock(&store->map_lock);
	return code;
}

static int begin(struct store *store, unsigned flags, struct txn *txn, struct error *err)
{
	int code;

	*txn = (struct txn){ .store = store, .err = err };
	do {
		pthread_rwlock_rdlock(&store->map_lock);
		code = mdb_txn_begin(store->env, NULL, flags, &txn->mdb);
		if (code == MDB_SUCCESS)
			return 0;
		pthread_rwlock_unlock(&store->map_lock);
	} while (code == MDB_MAP_RESIZED && (code = remap(store, false)) == MDB_SUCCESS);
	txn->mdb = NULL;
	return txn_check(txn, code);
}

int store_read(struct store *store, struct txn *txn, struct error *err)
{
	return begin(store, MDB_RDONLY, txn, err);
}

void txn_end(struct txn *txn)
{
	if (!txn->mdb)
		return;
	mdb_txn_abort(STEAL(txn->mdb));
	pthread_rwlock_unlock(&txn->store->map_lock);
}

static int commit(struct txn *txn)
{
	int code = mdb_txn_commit(STEAL(txn->mdb));

	pthread_rwlock_unlock(&txn->store->map_lock);
	return txn_check(txn, code);
}

int store_write(struct store *store, int (*change)(struct txn *txn, void *context), void *context,
		struct error *err)
{
	struct txn txn;
	int status;

	pthread_mutex_lock(&store->write_lock);
	do {
		status = begin(store, 0, &txn, err);
		if (status == 0)
			status = change(&txn, context);
		if (status == 0)
			status = commit(&txn);
		txn_end(&txn);
	} while (status < 0 && txn.map_full && txn_check(&txn, remap(store, true)) == 0);
	pthread_mutex_unlock(&store->write_lock);
	return status;
}

/* Neither our lock nor LMDB's is fair. */
void store_yield(void)
{
	clock_sleep(0.001);
}

static int open_tables(struct txn *txn, unsigned flags)
{
	for (size_t i = 0; i < TABLE_COUNT; i++)
		if (txn_check(txn, mdb_dbi_open(txn->mdb, table_names[i], flags,
						&txn->store->tables[i])) < 0)
			return failure(txn->err);
	return 0;
}

/* 1 for a store of our format, 0 for an empty environment. */
static int check_format(struct txn *txn)
{
	struct store *store = txn->store;
	struct key key = key_of("format", strlen("format"));
	MDB_stat contents;
	MDB_val value;
	uint64_t format;
	MDB_dbi root;

	if (txn_check(txn, mdb_dbi_open(txn->mdb, NULL, 0, &root)) < 0 ||
	    txn_check(txn, mdb_stat(txn->mdb, root, &contents)) < 0)
		return failure(txn->err);
	if (contents.ms_entries == 0)
		return 0;
	if (mdb_dbi_open(txn->mdb, table_names[TABLE_META], 0, &store->tables[TABLE_META]) !=
		    MDB_SUCCESS ||
	    table_get(txn, TABLE_META, &key, &value) != 1 || value.mv_size != sizeof(format))
		return fail(txn->err, ERR_FAILED,
			    "%s holds an LMDB database that is not an autotuned store", store->dir);
	format = key_number_at(&value, 0);
	if (format != STORE_FORMAT)
		return fail(txn->err, ERR_FAILED,
			    "the store %s has format %" PRIu64 ", and this version reads "
			    "format %d; upgrade autotuned",
			    store->dir, format, STORE_FORMAT);
	return 1;
}

static int create_tables(struct txn *txn, void *context)
{
	struct key key = key_of("format", strlen("format")), format = key_of_number(STORE_FORMAT);

	(void)context;
	/* Another process may have been quicker. */
	if (check_format(txn) < 0 || open_tables(txn, MDB_CREATE) < 0)
		return failure(txn->err);
	return table_put(txn, TABLE_META, &key, format.bytes, format.length);
}

/* Writes only to a new store, so that opening one never waits for another process's writer. */
static int prepare_tables(struct store *store, struct error *err)
{
	autotxn txn = { 0 };
	int exists;

	if (store_read(store, &txn, err) < 0 || (exists = check_format(&txn)) < 0)
		return failure(err);
	if (exists)
		return open_tables(&txn, 0) < 0 ? failure(err) : commit(&txn);
	txn_end(&txn);
	return store_write(store, create_tables, NULL, err);
}

static int open_environment(struct store *store, struct error *err)
{
	int code = mdb_env_create(&store->env), fd;

	if (code == MDB_SUCCESS)
		code = mdb_env_set_maxdbs(store->env, 32);
	if (code == MDB_SUCCESS)
		code = mdb_env_set_maxreaders(store->env, MAX_READERS);
	if (code == MDB_SUCCESS)
		code = mdb_env_set_mapsize(store->env, FIRST_MAP_BYTES);
	if (code == MDB_SUCCESS)
		code = mdb_env_open(store->env, store->dir, MDB_NOTLS, 0666);
	if (code == MDB_SUCCESS)
		code = mdb_env_get_fd(store->env, &fd);
	if (code != MDB_SUCCESS)
		return fail(err, ERR_FAILED, "cannot open the store %s: %s", store->dir,
			    mdb_strerror(code));
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	store_sweep_readers(store);
	return 0;
}

static int open_claims(struct store *store, struct error *err)
{
	autofree char *path = format_string("%s/jobs.lock", store->dir);

	if (!path)
		return fail_memory(err);
	store->claims_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (store->claims_fd >= 0)
		store->probe_fd = open(path, O_RDWR | O_CLOEXEC);
	return store->probe_fd < 0 ? fail_errno(err, "cannot open %s", path) : 0;
}

int store_open(const char *dir, struct store **out, struct error *err)
{
	autostore *store = malloc(sizeof(*store));

	if (!store)
		return fail_memory(err);
	*store = (struct store){
		.map_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
		.write_lock = PTHREAD_MUTEX_INITIALIZER,
		.claims_fd = -1,
		.probe_fd = -1,
	};
	if (directory_create(dir, err) < 0)
		return failure(err);
	store->dir = realpath(dir, NULL);
	if (!store->dir)
		return fail_errno(err, "cannot open the store %s", dir);
	if (open_environment(store, err) < 0 || prepare_tables(store, err) < 0 ||
	    open_claims(store, err) < 0)
		return failure(err);
	*out = STEAL(store);
	return 0;
}

void store_close(struct store *store)
{
	if (!store)
		return;
	if (store->env)
		mdb_env_close(store->env);
	machines_free(store);
	close_descriptor(&store->claims_fd);
	close_descriptor(&store->probe_fd);
	free(store->dir);
	free(store);
}

void store_sweep_readers(struct store *store)
{
	mdb_reader_check(store->env, NULL);
}

uint64_t store_version(struct store *store)
{
	MDB_envinfo info;

	pthread_rwlock_rdlock(&store->map_lock);
	mdb_env_info(store->env, &info);
	pthread_rwlock_unlock(&store->map_lock);
	return info.me_last_txnid;
}
