/* What to export, in any format. The same records always give the same bytes. */
#pragma once

#include "base/cancel.h"
#include "store/db/store.h"
#include "task/target/target.h"

struct export
{
	int fd;
	const char *scratch_dir; /* for what cannot be written in one pass */
	const struct cancel_token *cancel;
	const struct target *target; /* may be NULL */
	const char *name, *version;  /* of a package */
	const char *task, *shape;    /* as in struct series_filter */
	uint32_t viewer;	     /* likewise */
};
