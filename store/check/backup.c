#include "store/check/backup.h"

#include "store/db/snapshot.h"

int backup_write(struct store *store, int fd, struct error *err)
{
	autofindings findings = { 0 };
	autosnapshot snapshot = { .fd = -1 };
	int code;

	if (snapshot_take(&snapshot, store, &findings, err) < 0 ||
	    snapshot_check_pages(&snapshot) < 0)
		return failure(err);
	if (findings_refuse(&findings, store->dir, err) < 0) {
		seal_break(&store->seal);
		return failure(err);
	}
	/* This copies the latest commit. The pin of an earlier one protects its pages too. */
	code = mdb_env_copyfd2(snapshot.view.env, fd, MDB_CP_COMPACT);
	if (code == MDB_SUCCESS)
		return 0;
	return fail(err, errno_is_no_space(code) ? ERR_NO_SPACE : ERR_FAILED,
		    "cannot copy the store %s: %s", store->dir, mdb_strerror(code));
}
