#include "store/db/snapshot.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

struct contents {
	struct tree trees[TABLE_COUNT];
	bool has[TABLE_COUNT];
	size_t known_count;
	uint64_t format;
};

int snapshot_open(struct snapshot *snapshot, const char *path, struct findings *findings,
		  struct error *err)
{
	struct pages *pages = &snapshot->pages;
	struct store *view = &snapshot->view;
	int status;

	environment_init(view);
	view->seal.dir = view->dir = xstrdup(path);
	snapshot->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (snapshot->fd < 0)
		return fail_errno(err, "cannot read %s", path);
	status = pages_open(pages, snapshot->fd, findings, err);
	if (status <= 0)
		return status < 0 ? fail_at(err, "%s", path) : 0;
	/* So far LMDB reads only the meta pages. The map has room for a backup's later commit. */
	if (environment_map(view, path, MDB_RDONLY | MDB_NOSUBDIR | MDB_NOLOCK,
			    pages->count * pages->size + FIRST_MAP_BYTES, err) < 0)
		return failure(err);
	return store_read(view, &snapshot->txn, err);
}

/* A pin never looks at the map, so it does without the lock that keeps the map in place. */
static int pin(struct snapshot *snapshot, struct store *store, struct error *err)
{
	struct txn txn;

	if (store_read(store, &txn, err) < 0)
		return failure(err);
	snapshot->source = store;
	store->pin_count++;
	snapshot->pin = txn_detach(&txn);
	return 0;
}

int snapshot_take(struct snapshot *snapshot, struct store *store, struct findings *findings,
		  struct error *err)
{
	int status;

	pthread_mutex_lock(&store->write_lock);
	status = seal_hold_writers(store->seal.data_fd, err);
	if (status == 0)
		status = pin(snapshot, store, err);
	if (status == 0)
		status = snapshot_open(snapshot, store->seal.data_path, findings, err);
	/* Writers through another mount cannot see the pin. */
	if (status == 0 && store_is_read_only(store))
		status = seal_hold_writers(snapshot->fd, err);
	seal_release_writers(store->seal.data_fd);
	pthread_mutex_unlock(&store->write_lock);
	return status;
}

void snapshot_close(struct snapshot *snapshot)
{
	txn_end(&snapshot->txn);
	if (snapshot->view.dir)
		environment_release(&snapshot->view);
	pages_close(&snapshot->pages);
	close_descriptor(&snapshot->fd);
	if (snapshot->pin) {
		mdb_txn_abort(snapshot->pin);
		snapshot->source->pin_count--;
	}
}

static bool key_is(const MDB_val *key, const char *name)
{
	return key->mv_size == strlen(name) && memcmp(key->mv_data, name, key->mv_size) == 0;
}

static void note_table(const MDB_val *key, const MDB_val *value, void *context)
{
	struct contents *contents = context;

	for (size_t i = 0; i < TABLE_COUNT; i++) {
		if (!key_is(key, table_names[i]) || value->mv_size != sizeof(struct tree))
			continue;
		memcpy(&contents->trees[i], value->mv_data, sizeof(struct tree));
		contents->has[i] = true;
		contents->known_count++;
	}
}

static void note_format(const MDB_val *key, const MDB_val *value, void *context)
{
	struct contents *contents = context;

	if (key_is(key, FORMAT_KEY) && value->mv_size == sizeof(contents->format))
		contents->format = key_number_at(value, 0);
}

static int walk_table_pages(struct pages *pages, struct contents *contents, enum table table)
{
	char name[64];

	snprintf(name, sizeof(name), "the table %s", table_names[table]);
	if (!contents->has[table])
		return findings_add(pages->findings, "%s is missing", name);
	return pages_walk(pages, &contents->trees[table], name,
			  table == TABLE_META ? note_format : NULL, contents);
}

/* 1 if the other tables are worth a look, as they are not in another program's file. */
static int identify(struct pages *pages, struct contents *contents)
{
	struct findings *findings = pages->findings;

	if (pages_walk(pages, &pages->catalog, "the list of tables", note_table, contents) < 0)
		return failure(pages->err);
	if (findings->fault_count > 0)
		return 0;
	if (contents->has[TABLE_META] && walk_table_pages(pages, contents, TABLE_META) < 0)
		return failure(pages->err);
	if (format_is_known(contents->format) || findings->fault_count > 0)
		return 1;
	if (contents->format == 0 && contents->known_count > TABLE_COUNT / 2)
		return findings_add(findings, "the table meta, or the format in it, is missing");
	findings->is_foreign = true;
	if (contents->format == 0)
		return findings_add(findings, "it is an LMDB database, but not an autotuned store; "
					      "name another directory");
	return findings_add(findings,
			    "it has format %" PRIu64 ", and this version reads up to format %d; "
			    "upgrade autotuned",
			    contents->format, STORE_FORMAT);
}

int snapshot_check_pages(struct snapshot *snapshot)
{
	struct pages *pages = &snapshot->pages;
	struct contents contents = { 0 };
	int status;

	if (pages->findings->fault_count > 0)
		return 0;
	/* The trees lead all over the file, which is slow unless it is cached. */
	posix_fadvise(pages->fd, 0, 0, POSIX_FADV_WILLNEED);
	status = identify(pages, &contents);
	if (status <= 0)
		return status;
	for (enum table table = TABLE_META + 1; table < TABLE_COUNT; table++)
		if ((table != TABLE_VERDICTS || contents.has[table]) &&
		    walk_table_pages(pages, &contents, table) < 0)
			return failure(pages->err);
	if (pages_account(pages) < 0)
		return failure(pages->err);
	if (pages->findings->fault_count > 0)
		return 0;
	status = environment_open_tables(&snapshot->view, snapshot->txn.mdb, 0);
	return txn_check(&snapshot->txn, status) < 0 ? failure(pages->err) : 1;
}
