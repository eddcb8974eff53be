/* Arrays as users bring them, and as we give them back. */
#pragma once

#include "graph/ir/array.h"

/* What the model declares of a tensor. */
struct expectation {
	const struct dtype *type;
	bool has_rank;
	struct extent extent; /* -1 where a size is open */
	const char *name;     /* picks it from a JSON file with several; may be NULL */
};

/*
 * Reads @value: a literal, or the name of an npy, PPM, PGM, JSON or TensorProto file. The numbers
 * are converted to the expected type, and one that does not fit it is ERR_INPUT. The expected shape
 * only decides how an image or a lone number is laid out: the caller checks it.
 * The data lies in @arena. On failure *@out is left alone.
 */
int array_read(const char *value, const struct expectation *expected, struct arena *arena,
	       struct array *out, struct error *err);

bool is_literal(const char *value);
/* As array_read(), for the content of a file. */
int array_parse(const struct text *file, const struct expectation *expected, struct arena *arena,
		struct array *out, struct error *err);
/* As much as an array's file may hold. */
int array_file_read(const char *path, struct text *out, struct error *err);
/* Adds the names, each with a NUL after it, if @file is JSON with arrays under their names. */
void text_add_array_names(struct text *names, const struct text *file);

/* NumPy has no bfloat16, so that is written as float32. Replaces the file in one step. */
int array_write_npy(const char *path, const struct array *array, struct error *err);
/*
 * As nested lists, an innermost one to a line, in a form that reads back as a literal. No newline
 * ends it. Every empty array is "[]".
 */
void text_add_array(struct text *text, const struct array *array);

/*
 * ERR_FAILED, naming the worst element, unless the two have one type and shape and agree. Floats
 * may differ by @tolerance times the largest finite magnitude in @expected, which is also the unit
 * of *@difference. Everything else, NaN and infinity included, must be the same, or
 * *@difference is infinite.
 */
int array_compare(const struct array *actual, const struct array *expected, double tolerance,
		  double *difference, struct error *err);
