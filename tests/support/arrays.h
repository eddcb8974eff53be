/* Arrays for tests. They live until free_arrays(), which ends a group of tests. */
#pragma once

#include "graph/io/io.h"
#include "tests/support/harness.h"

#define COUNTED(...) ARRAY_SIZE(((int64_t[]){ __VA_ARGS__ }))
#define EXTENT(...) ((struct extent){ COUNTED(__VA_ARGS__), { __VA_ARGS__ } })
#define ANY(element) ((struct expectation){ .type = element })
#define SHAPED(element, ...) ((struct expectation){ element, true, EXTENT(__VA_ARGS__), NULL })
#define FLOATS(...)                                                         \
	((struct array){ FLOAT32,                                           \
			 { 1, { ARRAY_SIZE(((float[]){ __VA_ARGS__ })) } }, \
			 (float[]){ __VA_ARGS__ } })

extern struct arena array_arena;

/* From a literal or a file. */
struct array array_of(const char *value, struct expectation expected);
const char *printed(const struct array *array);
int free_arrays(void **state);
