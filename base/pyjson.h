/*
 * JSON as Python writes it, with bare NaN and integers of any length, which jansson refuses. Nodes
 * only point into the text, so a part of it can be passed on unchanged.
 */
#pragma once

#include "base/text.h"

enum py_type {
	PY_NULL,
	PY_BOOL,
	PY_NUMBER,
	PY_STRING,
	PY_ARRAY,
	PY_OBJECT,
};

struct py_node {
	enum py_type type;
	uint32_t count; /* of children; an object's alternate between key and value */
	uint32_t size;	/* in nodes, with all that is in it */
	uint32_t length;
	const char *text;
};

/* A zeroed one is ready, and it can be used again and again. The root is the first node. */
struct pyjson {
	struct py_node *nodes;
	size_t count, capacity;
	bool takes_repr;   /* Python's literals too: tuples, 'strings', True, None and 2L */
	bool takes_printf; /* nan and inf too, as C prints them */
	size_t max_count;  /* 0 for no limit */
};

void pyjson_free(struct pyjson *json);
#define autopyjson CLEANUP(pyjson_free) struct pyjson

int pyjson_parse(struct pyjson *json, const char *text, struct error *err);
/* Parses the value at *@text, and moves it past that, or to where the fault is. */
int pyjson_parse_next(struct pyjson *json, const char **text, struct error *err);

/* These take NULL, and give NULL for what is not there. */
const struct py_node *py_item(const struct py_node *array, size_t index);
const struct py_node *py_member(const struct py_node *object, const char *key);

static inline bool py_is(const struct py_node *node, enum py_type type)
{
	return node && node->type == type;
}

/* The next child of the same parent. */
static inline const struct py_node *py_next(const struct py_node *node)
{
	return node + node->size;
}

bool py_equals(const struct py_node *string, const char *text);
/* NaN unless it is a number or a boolean. */
double py_number(const struct py_node *node);
/* Adds a string's content as valid UTF-8, with its escapes undone. */
void text_add_py_string(struct text *text, const struct py_node *string);
/* Adds one spelling for all that Python holds equal: 1, 1.0 and true give "1". */
void text_add_py_canonical(struct text *text, const struct py_node *node);
/* False if there is a NaN or an infinity in it, which JSON cannot carry. */
bool py_is_finite(const struct py_node *node);
