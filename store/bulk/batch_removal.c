#include "store/bulk/batch_removal.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/clock.h"
#include "store/records/index.h"
#include "store/records/verdict.h"
#include "store/store.h"

#define DELETES_PER_COMMIT 4000
#define LOCK_POLL_SECONDS 0.02

struct sweep {
	uint64_t id;
	bool is_done;
};

int batches_lock(struct store *store, const struct cancel_token *cancel, int *fd, struct error *err)
{
	autofree char *path = format_string("%s/batches.lock", store->dir);

	*fd = open(path, (store_is_read_only(store) ? O_RDONLY : O_RDWR | O_CREAT) | O_CLOEXEC,
		   0666);
	/* Then nothing has ever been imported, or this is a copy. */
	if (*fd < 0 && errno == ENOENT && store_is_read_only(store))
		return 0;
	while (*fd < 0 || flock(*fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			return fail_errno(err, "cannot lock %s", path);
		if (cancel_check(cancel, err) < 0)
			return failure(err);
		clock_sleep(LOCK_POLL_SECONDS);
	}
	return 0;
}

/* The series' record lies in the map, which its own deletion changes, so a copy is decoded. */
static int unregister(struct txn *txn, const struct scan *entry)
{
	autotext copy = { 0 };
	const struct machine *machine;
	struct series_info info;

	text_add_bytes(&copy, entry->value.mv_data, entry->value.mv_size);
	if (series_decode(txn, &entry->key, &(MDB_val){ copy.length, copy.data }, &info) < 0 ||
	    machine_get(txn, &info.setup, &machine) < 0)
		return failure(txn->err);
	return series_unregister(txn, &info, machine->target);
}

/* These lie among those of other batches, since their keys only end in its id. */
static int delete_verdicts(struct txn *txn, uint64_t id, size_t *left)
{
	autoscan scan = scan_of(txn, TABLE_VERDICTS, NULL);
	int more = 0;

	while (more >= 0 && *left > 0 && (more = scan_next(&scan)) > 0) {
		if (verdict_batch(&scan) == id) {
			more = scan_delete(&scan);
			--*left;
		}
	}
	return MIN(more, 0);
}

/* Every key of a batch's in these tables starts with its id. */
static int delete_some(struct txn *txn, void *context)
{
	static const enum table tables[] = { TABLE_SERIES, TABLE_TRIALS, TABLE_RANKS,
					     TABLE_SEEN,   TABLE_LINES,	 TABLE_BATCHES };
	struct sweep *sweep = context;
	struct key prefix = key_of_number(sweep->id);
	size_t left = DELETES_PER_COMMIT;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		autoscan scan = scan_of(txn, tables[i], &prefix);
		int more = tables[i] == TABLE_BATCHES ? delete_verdicts(txn, sweep->id, &left) : 0;

		for (; more >= 0 && left > 0 && (more = scan_seek(&scan, &prefix)) > 0; left--)
			more = tables[i] == TABLE_SERIES ? unregister(txn, &scan)
							 : scan_delete(&scan);
		if (more < 0)
			return more;
	}
	sweep->is_done = left > 0;
	return 0;
}

static int find_dead(struct store *store, struct sweep *out, struct error *err)
{
	autotxn txn = { 0 };
	autoscan scan = scan_of(&txn, TABLE_BATCHES, NULL);
	struct batch batch = { 0 };
	int more = store_read(store, &txn, err);

	while (more >= 0 && (more = batch_next(&scan, &batch)) > 0 && batch.is_live)
		continue;
	*out = (struct sweep){ .id = batch.id };
	return more;
}

int batches_sweep(struct store *store, const struct cancel_token *cancel, struct error *err)
{
	struct sweep sweep;
	int found;

	while ((found = find_dead(store, &sweep, err)) > 0) {
		while (!sweep.is_done) {
			if (cancel_check(cancel, err) < 0 ||
			    store_write(store, delete_some, &sweep, err) < 0)
				return failure(err);
			store_yield();
		}
	}
	return found;
}

static int retire_package(struct txn *txn, void *context)
{
	const char *name = context;
	struct batch batch;
	int found = batch_find_package(txn, name, &batch);

	if (found <= 0)
		return found < 0 ? found
				 : fail(txn->err, ERR_NOT_FOUND, "no package '%s' is installed",
					name);
	batch.is_live = false;
	return batch_put(txn, &batch);
}

int package_remove(struct store *store, const char *name, const struct cancel_token *cancel,
		   struct error *err)
{
	autoclose int lock = -1;

	if (batches_lock(store, cancel, &lock, err) < 0 ||
	    store_write(store, retire_package, (void *)name, err) < 0)
		return failure(err);
	return batches_sweep(store, cancel, err);
}
