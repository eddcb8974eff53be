/* A T1 document's Budget: how long to tune, where a job does not say. */
#pragma once

#include "base/json.h"

/* A definition has it here, unchecked, so that a fault in it stops only the jobs that would use it.
 */
#define T1_BUDGET_FIELD "$budget"

/* The first limit that is reached ends a job. Each is infinite unless the document sets it. */
struct t1_budget {
	double seconds, count, fraction; /* the last is of the legal configs */
};

/* Returns 1 with the Budget of the document that @definition was made from, or 0 if there is none.
 */
int t1_read_budget(const json_t *definition, struct t1_budget *out, struct error *err);
