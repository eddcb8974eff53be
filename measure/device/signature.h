/* Whether the type that an entry declares for an argument can be the one that its task gives. */
#pragma once

#include "measure/device/backend.h"

/* An arithmetic type of C, OpenCL C or CUDA. */
struct c_type {
	const char *word; /* that tells it from those after it in the list */
	unsigned bits;
	const struct dtype *dtype; /* of a float; NULL for an integer */
};

/* Ends with a zeroed one. */
extern const struct c_type c_types[];

/*
 * The elements' type in a declaration such as "const float *" or "uint4*". NULL for a struct, and
 * for any other name that says nothing of them.
 */
const struct c_type *c_type_in(const char *declaration);
bool c_type_suits(const struct c_type *declared, const struct operand *operand);

/* ERR_CANDIDATE, naming the argument. */
int fail_signature(const struct call *call, size_t index, const char *declaration,
		   struct error *err);
