/* Writes records out. The same records always give the same bytes. */
#pragma once

#include "store/records/selection.h"

struct export
{
	int fd;
	const char *scratch_dir; /* for what cannot be written in one pass */
	const struct cancel_token *cancel;
	const struct target *target; /* may be NULL */
	const char *name, *version;  /* of a package */
	const char *task, *shape;    /* as in a selection; for T4 and CSV */
	uint32_t viewer;	     /* likewise */
};

/*
 * Every AutoTVM line as it came in, or with a target, the line that answers each workload for it.
 */
int export_autotvm(struct store *store, const struct export *export, struct error *err);
/*
 * A package of the successes that were measured or imported here. With a target, only those of
 * machines that share its most specific level.
 */
int export_package(struct store *store, const struct export *export, struct error *err);

/* Every selected trial, and every selected AutoTVM line. docs/report.md describes both formats. */
int export_t4(struct store *store, const struct export *export, struct error *err);
int export_csv(struct store *store, const struct export *export, struct error *err);
