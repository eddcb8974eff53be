#include "tests/support/arrays.h"

struct arena array_arena;

struct array array_of(const char *value, struct expectation expected)
{
	struct array array;

	assert_ok(array_read(value, &expected, &array_arena, &array, &test_error));
	assert_int_equal(array.type, expected.type);
	return array;
}

const char *printed(const struct array *array)
{
	autotext text = { 0 };

	text_add_array(&text, array);
	return format("%s", text_string(&text));
}

int free_arrays(STATE)
{
	arena_free(&array_arena);
	return 0;
}
