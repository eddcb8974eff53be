/*
 * What a shared library defines to supply operators to `autotune run --c-opr-lib`. It needs this
 * header alone, and links with nothing. models.md in the documentation has an example.
 */
#ifndef AUTOTUNE_OPERATOR_H
#define AUTOTUNE_OPERATOR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define AUTOTUNE_MAX_RANK 12

/* The numbers are ONNX's. */
enum autotune_type {
	AUTOTUNE_FLOAT32 = 1,
	AUTOTUNE_UINT8,
	AUTOTUNE_INT8,
	AUTOTUNE_UINT16,
	AUTOTUNE_INT16,
	AUTOTUNE_INT32,
	AUTOTUNE_INT64,
	AUTOTUNE_STRING, /* only of an attribute, whose data is then one terminated string */
	AUTOTUNE_BOOL,
	AUTOTUNE_FLOAT16,
	AUTOTUNE_FLOAT64,
	AUTOTUNE_UINT32,
	AUTOTUNE_UINT64,
	AUTOTUNE_BFLOAT16 = 16
};

/* Dense, in row-major order, in the host's memory, and aligned for its type. */
struct autotune_tensor {
	int32_t type; /* 0 for an optional input that is left out */
	size_t rank;
	int64_t dims[AUTOTUNE_MAX_RANK];
	void *data;
};

/* A number has no axes, and a list has one. A list of strings, or a graph, has the type 0. */
struct autotune_attribute {
	const char *name;
	struct autotune_tensor value;
};

/* It and all that it points to last only until the function returns. */
struct autotune_node {
	const struct autotune_tensor *inputs; /* at least one; their data must not be written */
	size_t input_count;
	struct autotune_tensor *outputs; /* one to three */
	size_t output_count;
	const struct autotune_attribute *attributes;
	size_t attribute_count;
};

/* Both functions return NULL, or else a message that says what is wrong, which is not freed. */
struct autotune_operator {
	const char *domain; /* "" for ONNX's own, whose operator it then replaces */
	const char *name;
	/* Sets each output's type, rank and dims. Of the inputs, only the constants have data. */
	const char *(*shape)(struct autotune_node *node);
	/* Fills the outputs, which start as zeros. Under --thread, calls overlap. */
	const char *(*run)(const struct autotune_node *node);
};

/* The library defines this. It ends with a row whose name is NULL. */
__attribute__((visibility("default"))) extern const struct autotune_operator autotune_operators_1[];

#ifdef __cplusplus
}
#endif

#endif
