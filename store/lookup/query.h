/* What a lookup is asked: a request whose names have been resolved. */
#pragma once

#include "protocol/trial.h"
#include "task/autotvm.h"
#include "task/workload/filter.h"
#include "task/workload/range.h"

/* It has a shape or an AutoTVM workload. */
struct query {
	const struct shape *shape;
	const struct range *range; /* of that shape, or NULL */
	const struct target *target;
	const char *compiler, *driver; /* NULL where the asker's are unknown */
	enum cache_mode cache;
	const struct tvm_workload *tvm;
	struct filter filter;
	bool takes_unchecked; /* from another shape too, since the asker will check it */
	bool may_open;	      /* the shape, if the config is from an open range */
};
