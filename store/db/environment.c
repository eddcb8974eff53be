#include "store/db/environment.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/replacement.h"
#include "store/db/guard.h"

#define MAX_TABLES 32
#define MAX_READERS 2048
#define LOCK_FILE_BYTES ((MAX_READERS + 2) * 64)
#define PROBE_BYTES (1 << 20)

const char *const table_names[TABLE_COUNT] = {
	"meta",	   "tasks",    "jobs",	  "queue",   "job_trials",    "setups",	  "index", "trials",
	"ranks",   "playoffs", "series",  "names",   "batches",	      "seen",	  "lines", "misses",
	"sources", "pruned",   "journal", "errands", "errand_trials", "verdicts",
};

/* LMDB calls a short write EIO, so we find out whether a file as large as ours could grow. */
static int cause_of_io_error(const struct store *store)
{
	autoclose int probe = -1;
	struct stat data = { 0 };
	struct error ignored;
	int code;

	fstat(store->seal.data_fd, &data);
	code = file_create_nameless(store->dir, &probe, &ignored) < 0
		       ? errno
		       : posix_fallocate(probe, data.st_size, PROBE_BYTES);
	return errno_is_no_space(code) ? code : EIO;
}

int environment_fail(struct store *store, int code, struct error *err)
{
	if (code == EIO)
		code = cause_of_io_error(store);
	if (errno_is_no_space(code))
		return fail(err, ERR_NO_SPACE,
			    "the store %s has no room for this write: %s; make room and try again",
			    store->dir, mdb_strerror(code));
	if (code != MDB_CORRUPTED && code != MDB_PAGE_NOTFOUND && code != MDB_BAD_TXN)
		return fail(err, ERR_FAILED, "the store %s: %s", store->dir, mdb_strerror(code));
	seal_break(&store->seal);
	return fail(err, ERR_FAILED, "the store %s is damaged: %s; run `autotune check`",
		    store->dir, mdb_strerror(code));
}

static void environment_close(struct store *store)
{
	if (store->env)
		mdb_env_close(STEAL(store->env));
}

int environment_map(struct store *store, const char *path, unsigned flags, size_t map_bytes,
		    struct error *err)
{
	int code = mdb_env_create(&store->env), fd;

	if (code == MDB_SUCCESS)
		code = mdb_env_set_maxdbs(store->env, MAX_TABLES);
	if (code == MDB_SUCCESS)
		code = mdb_env_set_maxreaders(store->env, MAX_READERS);
	if (code == MDB_SUCCESS)
		code = mdb_env_set_mapsize(store->env, map_bytes);
	if (code == MDB_SUCCESS)
		code = mdb_env_open(store->env, path, flags | MDB_NOTLS, 0666);
	if (code == MDB_SUCCESS)
		code = mdb_env_get_fd(store->env, &fd);
	if (code != MDB_SUCCESS) {
		environment_close(store);
		return environment_fail(store, code, err);
	}
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	guard_install(store->env);
	return 0;
}

int environment_open_tables(struct store *store, MDB_txn *txn, unsigned flags)
{
	size_t count = 0;

	for (; count < TABLE_COUNT; count++) {
		int code = mdb_dbi_open(txn, table_names[count], flags, &store->tables[count]);

		if (code == MDB_NOTFOUND && count == TABLE_VERDICTS)
			break;
		if (code != MDB_SUCCESS)
			return code;
	}
	/* Readers may use a new table only once it is committed. */
	if (!(flags & MDB_CREATE))
		store->table_count = count;
	return MDB_SUCCESS;
}

static int put_or_check_format(struct store *store, MDB_txn *txn, bool is_new)
{
	uint64_t format = htobe64(STORE_FORMAT);
	MDB_val key = { strlen(FORMAT_KEY), (char[]){ FORMAT_KEY } },
		value = { sizeof(format), &format };
	int code;

	if (is_new)
		return mdb_put(txn, store->tables[TABLE_META], &key, &value, 0);
	code = mdb_get(txn, store->tables[TABLE_META], &key, &value);
	if (code != MDB_SUCCESS)
		return code;
	memcpy(&format, value.mv_data, MIN(value.mv_size, sizeof(format)));
	return value.mv_size == sizeof(format) && format_is_known(be64toh(format))
		       ? MDB_SUCCESS
		       : MDB_VERSION_MISMATCH;
}

/* Writes only to a new store, so that opening one never waits for another process's writer. */
static int prepare_tables(struct store *store, bool is_new, struct error *err)
{
	MDB_txn *txn = NULL;
	int code;

	do
		code = mdb_txn_begin(store->env, NULL, is_new ? 0 : MDB_RDONLY, &txn);
	while (code == MDB_MAP_RESIZED &&
	       (code = mdb_env_set_mapsize(store->env, 0)) == MDB_SUCCESS);
	if (code == MDB_SUCCESS)
		code = environment_open_tables(store, txn, is_new ? MDB_CREATE : 0);
	if (code == MDB_SUCCESS)
		code = put_or_check_format(store, txn, is_new);
	if (code == MDB_SUCCESS)
		code = mdb_txn_commit(STEAL(txn));
	if (txn)
		mdb_txn_abort(txn);
	if (code == MDB_VERSION_MISMATCH)
		return fail(err, ERR_FAILED, "the store %s has another format", store->dir);
	return code == MDB_SUCCESS ? 0 : environment_fail(store, code, err);
}

/* LMDB maps this file with holes in it, and on a full disk a reader would die of touching one. */
static int reserve_lock_file(const struct store *store, struct error *err)
{
	autofree char *path = format_string("%s/lock.mdb", store->dir);
	autoclose int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	struct stat file;

	if (fd < 0 || fstat(fd, &file) < 0 ||
	    (file.st_blocks * S_BLKSIZE < LOCK_FILE_BYTES &&
	     fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, LOCK_FILE_BYTES) < 0 && errno != EOPNOTSUPP))
		return fail_errno(err, "cannot open the store %s", store->dir);
	return 0;
}

int environment_reopen(struct store *store, struct error *err)
{
	bool is_read_only = store->seal.write_errno != 0;
	autoclose int hold = -1;
	int status;

	environment_close(store);
	if ((is_read_only ? seal_take_hold(&store->seal, &hold, err)
			  : reserve_lock_file(store, err)) < 0 ||
	    environment_map(store, store->dir, is_read_only ? MDB_RDONLY | MDB_NOLOCK : 0,
			    FIRST_MAP_BYTES, err) < 0)
		return failure(err);
	mdb_reader_check(store->env, NULL);
	guard_watch(&store->seal);
	status = prepare_tables(store, false, err);
	guard_watch(NULL);
	if (status < 0)
		environment_close(store);
	return status;
}

static int write_empty_store(struct store *store, const char *path, struct error *err)
{
	int status = environment_map(store, path, MDB_NOSUBDIR | MDB_NOLOCK, FIRST_MAP_BYTES, err);

	if (status == 0)
		status = prepare_tables(store, true, err);
	environment_close(store);
	return status;
}

/* The file gets its name only when it is whole, so one that is not whole is damaged. */
int environment_create(struct store *store, struct error *err)
{
	autofree char *path = format_string("%s/" DATA_FILE, store->dir);
	autoreplacement draft = { .fd = -1 };
	autoclose int lock = -1;
	int status;

	if (access(path, F_OK) == 0)
		return 0;
	lock = open(store->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) < 0)
		return fail_errno(err, "cannot create the store %s", store->dir);
	if (access(path, F_OK) == 0 || errno != ENOENT)
		return 0;
	status = replacement_open(&draft, path, err);
	if (status == 0)
		status = write_empty_store(store, draft.temporary, err);
	return status < 0 ? status : replacement_commit_durably(&draft, err);
}

void environment_init(struct store *store)
{
	*store = (struct store){
		.map_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
		.write_lock = PTHREAD_MUTEX_INITIALIZER,
		.setups.lock = PTHREAD_MUTEX_INITIALIZER,
		.seal = { .data_fd = -1, .fd = -1 },
		.claims_fd = -1,
		.probe_fd = -1,
	};
}

void environment_release(struct store *store)
{
	environment_close(store);
	cache_release(store->setups.current);
	seal_close(&store->seal);
	close_descriptor(&store->claims_fd);
	close_descriptor(&store->probe_fd);
	free(store->dir);
}
