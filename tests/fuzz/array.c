/*
 * Arrays in every format. Seeds are text, so in the input \xNN stands for a byte, and "??" for the
 * length of an npy header, which few mutants would have right.
 */
#include <ctype.h>

#include "graph/io/io.h"
#include "tests/fuzz/fuzz.h"

static void text_add_decoded(struct text *out, const struct text *input)
{
	const char *end = text_string(input) + input->length;

	for (const char *at = text_string(input); at < end; at++) {
		char byte = *at;

		if (after_prefix(at, "\\x") && isxdigit((uint8_t)at[2]) &&
		    isxdigit((uint8_t)at[3])) {
			byte = (char)strtol((char[]){ at[2], at[3], '\0' }, NULL, 16);
			at += 3;
		}
		text_add_bytes(out, &byte, 1);
	}
}

static void fill_in_header_length(struct text *file)
{
	static const char start[] = "\x93NUMPY\1\0??";
	size_t header = sizeof(start) - 1;
	uint16_t length;

	if (file->length < header || memcmp(file->data, start, header) != 0)
		return;
	length = (uint16_t)(strcspn(file->data + header, "\n") + 1);
	memcpy(file->data + header - sizeof(length), &length, sizeof(length));
}

static void must_read_back(const char *path, const struct array *array, struct arena *arena)
{
	struct array again;
	double difference;

	must(array_read(path, &(struct expectation){ .type = array->type }, arena, &again,
			&fuzz_error) == 0);
	must(array_compare(&again, array, 0, &difference, &fuzz_error) == 0 && difference == 0);
}

static void check_writers(const struct array *array, struct arena *arena)
{
	autotext text = { 0 };

	must(array_write_npy("again.npy", array, &fuzz_error) == 0);
	must_read_back("again.npy", array, arena);
	text_add_array(&text, array);
	put_file("again.txt", &text);
	if (extent_count(&array->extent) > 0)
		must_read_back("again.txt", array, arena);
}

static void check_same_values(const struct array *wide, const struct array *narrow)
{
	must(extent_equal(&wide->extent, &narrow->extent));
	for (int64_t i = 0; i < extent_count(&wide->extent); i++) {
		if (wide->type == FLOAT32)
			must(array_float(wide, i) == (float)array_real(narrow, i));
		else
			must(array_integer(wide, i) == array_integer(narrow, i));
	}
}

bool fuzz_array(const struct text *input)
{
	/* Each takes all that those before it take. */
	static const struct dtype *const types[] = { BOOLEAN, INT32, INT64, FLOAT32 };
	struct expectation expected = { .has_rank = true, .extent.rank = input->length % 5 };
	struct array array, narrower;
	autoarena arena = { 0 };
	autotext file = { 0 };
	bool is_taken = false;

	for (size_t axis = 0; axis < expected.extent.rank; axis++)
		expected.extent.dims[axis] = (int64_t[]){ -1, 1, 3 }[(input->length >> axis) % 3];
	text_add_decoded(&file, input);
	fill_in_header_length(&file);
	put_file("input", &file);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		expected.type = types[i];
		if (!accepted(array_read("input", &expected, &arena, &array, &fuzz_error))) {
			must(!is_taken && after_prefix(fuzz_error.message, "input"));
			continue;
		}
		must(array.type == types[i] && extent_check(&array.extent, &fuzz_error) == 0);
		check_writers(&array, &arena);
		if (is_taken)
			check_same_values(&array, &narrower);
		narrower = array;
		is_taken = true;
	}
	return is_taken;
}
