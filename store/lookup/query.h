/* What a lookup is asked: a request whose names have been resolved. */
#pragma once

#include "protocol/trial.h"
#include "task/autotvm.h"
#include "task/workload/filter.h"

/* It has a shape or an AutoTVM workload. */
struct query {
	const struct shape *shape;
	const struct target *target;
	const char *compiler, *driver; /* NULL where the asker's are unknown */
	enum cache_mode cache;
	const struct tvm_workload *tvm;
	struct filter filter;
	bool takes_unchecked; /* from another shape too, since the asker will check it */
};
