/* The functions through which a library's entries are called, as source text. */
#pragma once

#include "measure/device/backend.h"

/* A library exports this array: for each call, a function that takes an array of pointers. */
#define CPU_ENTRIES "autotune_entries"

struct callers {
	const struct call *calls;
	size_t count;
	bool returns_int; /* which goes through one more pointer, after the operands */
};

/* These go after the source that declares the entries. */
void text_add_c_callers(struct text *text, const struct callers *callers);
void text_add_cxx_callers(struct text *text, const struct callers *callers);
/*
 * A whole C file, for bind(C) procedures. @prototypes is what gfortran prints of them, and says
 * which scalars go by reference. ERR_CANDIDATE if it contradicts the task.
 */
int text_add_fortran_callers(struct text *text, const struct callers *callers,
			     const char *prototypes, struct error *err);

/*
 * C cannot ask for the type of a parameter, but a compiler names it when it warns of a mismatch.
 * ERR_CANDIDATE if the @log of a build that succeeded shows a type that contradicts the task.
 */
int cpu_check_signature(const struct call *calls, size_t count, const char *log, struct error *err);
