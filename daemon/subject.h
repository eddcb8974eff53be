/* What a query or a job is about: a task, a shape, and a machine. */
#pragma once

#include "core/device.h"
#include "core/shape.h"
#include "daemon/catalog.h"
#include "daemon/engine.h"

/* As a request gives them. Of each pair, at most one is set. */
struct subject_words {
	const char *task_name;
	json_t *task_bundle;
	const char *shape_pairs;
	json_t *shape_object;
	const char *target_text;
	json_t *target_object;
	const char *device;
};

/* It may borrow strings from the words. */
struct subject {
	struct shared_task *shared;
	struct shape shape;
	const struct target *target;
	const struct device *device; /* NULL if the target is not one of this host's */
	char *own_pairs;
	struct target *own_target;
	struct task *own_task;	   /* a shallow copy, with another source hash */
	struct device *own_device; /* a copy with another compiler or driver */
};

/* Sorts the JSON forms of "task", "shape" and "target" into @words. Each may be NULL. */
int subject_words_from_json(struct subject_words *words, json_t *task, json_t *shape,
			    json_t *target, struct error *err);
/* Start from a zeroed subject, and free it even after an error. */
int subject_resolve(struct engine *engine, const struct subject_words *words, struct subject *out,
		    struct error *err);
/* Only the machine, which is this host's CPU unless the words name another. */
int subject_resolve_machine(struct engine *engine, const struct subject_words *words,
			    struct subject *out, struct error *err);
/* From then on the shape's task has this hash. Later calls keep that task's address. */
int subject_set_source_hash(struct subject *subject, struct digest hash, struct error *err);
/* From then on its device has these. Only once. */
int subject_set_toolchain(struct subject *subject, const char *compiler, const char *driver,
			  struct error *err);
void subject_free(struct subject *subject);
