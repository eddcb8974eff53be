/* Which changes make a config fail, alone or in pairs. One that a success had is cleared. */
#pragma once

#include "tuner/changes.h"

#define MAX_CONFLICTS 32

struct suspects {
	double *risks; /* for each change: minus the logarithm of the chance that it is harmless */
	/* Two changes that have each worked, but never together. */
	struct conflict {
		size_t changes[2];
		size_t failures; /* that had both */
	} conflicts[MAX_CONFLICTS];
	size_t conflict_count;
};

void suspects_find(struct suspects *out, const struct changes *changes);
void suspects_free(struct suspects *suspects);
