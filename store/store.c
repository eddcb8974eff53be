#include "store/store.h"

#include <fcntl.h>

#include "base/directory.h"
#include "base/memory.h"
#include "store/check/check.h"
#include "store/db/environment.h"
#include "store/upgrade.h"

/* The caller keeps the writers out. */
static int refuse_if_damaged(struct seal *seal, struct error *err)
{
	autofindings findings = { 0 };

	if (seal_begin_check(seal, err) < 0 ||
	    check_before_use(seal->data_path, &findings, err) < 0)
		return failure(err);
	return seal_end_check(seal, &findings, err);
}

/* Checks the store whatever its seal says, and writes nothing. */
static int check_now(struct seal *seal, struct error *err)
{
	int status = seal_hold_writers(seal->data_fd, err);

	if (status == 0)
		status = refuse_if_damaged(seal, err);
	seal_release_writers(seal->data_fd);
	return status;
}

/* Waits for the other writers, and refuses a damaged store. */
static int begin_write(struct seal *seal, struct error *err)
{
	int status = seal_lock(seal, err);

	if (status > 0)
		status = refuse_if_damaged(seal, err);
	if (status == 0)
		status = seal_begin_write(seal, err);
	if (status < 0)
		seal_release_writers(seal->data_fd);
	return status;
}

static int write_checked(struct store *store, int (*change)(struct txn *txn, void *context),
			 void *context, struct error *err)
{
	int status;

	if (begin_write(&store->seal, err) < 0)
		return failure(err);
	status = txn_write(store, change, context, err);
	seal_end_write(&store->seal);
	return status;
}

static int upgrade_if_old(struct store *store, struct error *err)
{
	if (store->table_count == TABLE_COUNT)
		return 0;
	if (write_checked(store, upgrade_tables, NULL, err) < 0)
		return failure(err);
	/* A read that began before the commit must not look for the new tables. */
	pthread_rwlock_wrlock(&store->map_lock);
	store->table_count = TABLE_COUNT;
	pthread_rwlock_unlock(&store->map_lock);
	return 0;
}

int store_write(struct store *store, int (*change)(struct txn *txn, void *context), void *context,
		struct error *err)
{
	int status;

	pthread_mutex_lock(&store->write_lock);
	status = upgrade_if_old(store, err);
	if (status == 0)
		status = write_checked(store, change, context, err);
	pthread_mutex_unlock(&store->write_lock);
	return status;
}

static int check_and_seal(struct seal *seal, struct error *err)
{
	if (seal->write_errno)
		return check_now(seal, err);
	if (begin_write(seal, err) < 0)
		return failure(err);
	seal_create_file(seal);
	seal_end_write(seal);
	return 0;
}

/* A newer version's store has an intact seal too. A check can say what is the matter with it. */
static int explain_failure(struct store *store, struct error *err)
{
	struct error refusal;

	if (check_now(&store->seal, &refusal) < 0)
		*err = refusal;
	return failure(err);
}

static int prepare_for_writes(struct store *store, struct error *err)
{
	autofree char *path = format_string("%s/jobs.lock", store->dir);
	int status;

	store->claims_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (store->claims_fd >= 0)
		store->probe_fd = open(path, O_RDWR | O_CLOEXEC);
	if (store->probe_fd < 0)
		return fail_errno(err, "cannot open %s", path);
	/* On a full disk an old store answers as it is. The first write with room upgrades it. */
	status = upgrade_if_old(store, err);
	return status == ERR_NO_SPACE ? 0 : status;
}

static int open_store(const char *dir, bool always_checks, struct store **out, struct error *err)
{
	autostore *store = xmalloc(sizeof(*store));
	struct seal *seal = &store->seal;

	environment_init(store);
	if (access(dir, F_OK) < 0 && directory_create_durably(dir, err) < 0)
		return failure(err);
	store->dir = realpath(dir, NULL);
	if (!store->dir)
		return fail_errno(err, "cannot open the store %s", dir);
	if (environment_create(store, err) < 0 || seal_open(seal, store->dir, err) < 0)
		return failure(err);
	seal->is_broken = always_checks;
	if ((always_checks || !seal_is_intact(seal)) && check_and_seal(seal, err) < 0)
		return failure(err);
	if (environment_reopen(store, err) < 0)
		return explain_failure(store, err);
	if (!store_is_read_only(store) && prepare_for_writes(store, err) < 0)
		return failure(err);
	*out = STEAL(store);
	return 0;
}

int store_open(const char *dir, struct store **out, struct error *err)
{
	return open_store(dir, false, out, err);
}

int store_open_checked(const char *dir, struct store **out, struct error *err)
{
	return open_store(dir, true, out, err);
}

void store_close(struct store *store)
{
	if (store)
		environment_release(store);
	free(store);
}
