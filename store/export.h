/* Writes records out. The same records always give the same bytes. */
#pragma once

#include "core/clock.h"
#include "core/target.h"
#include "store/store.h"

struct export
{
	int fd;
	const struct patience *patience;
	const struct target *target; /* may be NULL */
	const char *name, *version;  /* of a package */
};

/* Every AutoTVM line as it came in, or with a target, the line that answers each workload for it.
 */
int export_autotvm(struct store *store, const struct export *export, struct error *err);
/*
 * A package of the successes that were measured or imported here. With a target, only those of
 * machines that share its most specific level.
 */
int export_package(struct store *store, const struct export *export, struct error *err);
