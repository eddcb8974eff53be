/* What a query or a job is about: a task, a shape, and a machine. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/query/catalog.h"
#include "protocol/workload_words.h"
#include "task/device.h"
#include "task/workload/range.h"

/* It may borrow strings from the words. */
struct resolved_workload {
	struct shared_task *shared;
	struct shape shape;
	struct range range; /* with no axes for that shape alone */
	const struct target *target;
	const struct device *device; /* NULL if the target is not one of this host's */
	char *own_pairs;
	struct target *own_target;
	struct task *own_task;	   /* a shallow copy, with another source hash */
	struct device *own_device; /* a copy with another compiler or driver */
};

/* Start from a zeroed @out, and free it even after an error. */
int workload_resolve(struct engine *engine, const struct workload_words *words,
		     struct resolved_workload *out, struct error *err);
/* Only the machine, which is this host's CPU unless the words name another. */
int workload_resolve_machine(struct engine *engine, const struct workload_words *words,
			     struct resolved_workload *out, struct error *err);
/* From then on the shape's task has this hash. Later calls keep that task's address. */
void resolved_workload_set_source(struct resolved_workload *resolved, struct digest hash);
/* From then on its device has these. Only once. */
int resolved_workload_set_toolchain(struct resolved_workload *resolved, const char *compiler,
				    const char *driver, struct error *err);
void resolved_workload_free(struct resolved_workload *resolved);
