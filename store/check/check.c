#include "store/check/check.h"

#include <fcntl.h>
#include <math.h>
#include <sodium.h>
#include <sys/stat.h>

#include "store/check/audit.h"
#include "store/db/environment.h"
#include "store/db/snapshot.h"

#define SHOWN_KEY_BYTES 48
#define RECORDS_PER_CANCEL_CHECK 4096

static const struct cancel_token endless = { .deadline = INFINITY };

static void add_fault(struct findings *findings, enum table table, const MDB_val *key,
		      const char *subject, const char *predicate)
{
	char hex[2 * SHOWN_KEY_BYTES + 1];

	sodium_bin2hex(hex, sizeof(hex), key->mv_data, MIN(key->mv_size, SHOWN_KEY_BYTES));
	findings_add(findings, "%s%s (table %s, key %s)", subject, predicate, table_names[table],
		     hex);
}

static int check_table(struct audit *audit, enum table table, const struct cancel_token *cancel,
		       struct findings *findings)
{
	struct txn *txn = audit->txn;
	autoscan scan = scan_of(txn, table, NULL);
	int more;

	while ((more = scan_next(&scan)) > 0) {
		txn->undecoded = audit->disagreement = NULL;
		if (audit_entry(audit, table, &scan) < 0 && !txn->undecoded)
			return failure(txn->err);
		if (txn->undecoded)
			add_fault(findings, table, &scan.key, txn->undecoded, " does not decode");
		else if (audit->disagreement)
			add_fault(findings, table, &scan.key, audit->disagreement, "");
		if (++findings->records % RECORDS_PER_CANCEL_CHECK == 0 &&
		    cancel_check(cancel, txn->err) < 0)
			return failure(txn->err);
	}
	return more;
}

static int check_snapshot(struct snapshot *snapshot, bool compares,
			  const struct cancel_token *cancel)
{
	CLEANUP(audit_free) struct audit audit = { .txn = &snapshot->txn, .compares = compares };
	int status = snapshot_check_pages(snapshot);

	if (status <= 0)
		return status;
	for (enum table table = 0; table < snapshot->view.table_count; table++)
		if (check_table(&audit, table, cancel, snapshot->pages.findings) < 0)
			return failure(audit.txn->err);
	return 0;
}

static int check_file(const char *path, bool compares, struct findings *out, struct error *err)
{
	autosnapshot snapshot = { .fd = -1 };

	if (snapshot_open(&snapshot, path, out, err) < 0)
		return failure(err);
	return check_snapshot(&snapshot, compares, &endless);
}

int check_before_use(const char *path, struct findings *out, struct error *err)
{
	return check_file(path, false, out, err);
}

int check_store(struct store *store, const struct cancel_token *cancel, struct findings *out,
		struct error *err)
{
	autosnapshot snapshot = { .fd = -1 };

	if (snapshot_take(&snapshot, store, out, err) < 0 ||
	    check_snapshot(&snapshot, true, cancel) < 0)
		return failure(err);
	if (out->fault_count > 0)
		seal_break(&store->seal);
	return 0;
}

int check_path(const char *path, struct findings *out, struct error *err)
{
	struct stat status;
	bool is_store = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
	autofree char *file = format_string(is_store ? "%s/" DATA_FILE : "%s", path);
	autoclose int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno_as(err, ERR_INPUT, "cannot read %s", file);
	if (!S_ISREG(status.st_mode))
		return fail_input(err, "%s is neither a store nor a backup's file", path);
	return seal_hold_writers(fd, err) < 0 ? failure(err) : check_file(file, true, out, err);
}
