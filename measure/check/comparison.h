/* One output against what it should hold. docs/checking.md gives the rules. */
#pragma once

#include "measure/candidate/workload_buffers.h"

struct comparison {
	const struct buffer *buffer;
	const struct task_arg *spec;
	const void *expected;
	double tolerance;
	double typical;	      /* the mean magnitude of what is expected */
	const double *limits; /* on each element's error, besides the tolerance; may be NULL */
	double total_error;   /* so far */
};

/* Of the finite elements. Poison would dwarf the rest, and does not count. */
double mean_magnitude(const struct buffer *buffer, const void *content);

/* Whether @bits would be right for that element. */
bool comparison_accepts(struct comparison *c, size_t element, uint64_t bits);
/* ERR_CANDIDATE, naming the first wrong element, unless the buffer is right. */
int comparison_run(struct comparison c, unsigned poison, struct error *err);
