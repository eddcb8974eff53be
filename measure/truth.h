/*
 * The right outputs, one set for each poison, since a reference may leave elements alone. They are
 * kept in a file, so that a worker that replaces another need not compute them again.
 */
#pragma once

#include "measure/rig.h"

struct truth {
	struct rig *rig;
	char *sets; /* NULL while unknown */
	size_t set_bytes, set_count;
	bool from_file;
	const double *tolerances; /* by argument, of the config that made the rig's outputs */
	size_t offsets[TASK_MAX_ARGS];
};

/* Maps the rig's truth file, if there is one yet. */
int truth_open(struct truth *truth, struct rig *rig, struct error *err);
void truth_close(struct truth *truth);

/*
 * Takes the rig's outputs as the next set. Returns 1 if poison shows in them, else 0. Where the
 * task spells an output out, that is taken instead, and ERR_CANDIDATE means that the rig's differs.
 */
int truth_capture(struct truth *truth, struct error *err);
/* ERR_CANDIDATE if the captured sets show that their kernel is no authority. */
int truth_validate(const struct truth *truth, struct error *err);
int truth_save(const struct truth *truth, struct error *err);

/* ERR_CANDIDATE, naming the first wrong element, unless the rig's outputs are right. */
int truth_compare(const struct truth *truth, unsigned poison, struct error *err);
