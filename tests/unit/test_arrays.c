/* The arrays that users bring to a model. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "tests/support/arrays.h"

/* A string that may hold NUL, as two arguments. */
#define BYTES(string) string, sizeof(string) - 1
/* Such as "[2,2] 1 2 3 4", or the message of a refusal. */
static const char *outcome(const char *value, struct expectation expected)
{
	struct array array = { .data = &array };
	autotext text = { 0 };
	int status = array_read(value, &expected, &array_arena, &array, &test_error);

	if (status < 0) {
		expect(status == ERR_INPUT && array.data == &array, "%s", test_error.message);
		return format("refused: %s", test_error.message);
	}
	text_add(&text, extent_format(&array.extent).string);
	for (int64_t i = 0; i < extent_count(&array.extent); i++) {
		if (expected.type == FLOAT32)
			text_printf(&text, " %g", array_float(&array, i));
		else
			text_printf(&text, " %lld", (long long)array_integer(&array, i));
	}
	return format("%s", text_string(&text));
}

#define assert_reads(value, expected, result) assert_string_equal(outcome(value, expected), result)
#define assert_refused(value, expected, part)                   \
	do {                                                    \
		const char *message = outcome(value, expected); \
		assert_contains(message, "refused: ");          \
		assert_contains(message, part);                 \
	} while (0)

/* Its name says nothing of its format. */
static const char *file_of(const char *bytes, size_t count)
{
	assert_ok(file_write("file", bytes, count, &test_error));
	return "file";
}

static const char *text_file(const char *text)
{
	return file_of(text, strlen(text));
}

static const char *npy_with_header(char version, const char *header, const char *data, size_t count)
{
	uint32_t length = (uint32_t)strlen(header);
	autotext file = { 0 };

	text_add(&file, "\x93NUMPY");
	text_add_bytes(&file, (char[]){ version, 0 }, 2);
	text_add_bytes(&file, &length, version == 1 ? 2 : 4);
	text_add(&file, header);
	text_add_bytes(&file, data, count);
	return file_of(file.data, file.length);
}

static const char *npy(const char *descr, const char *shape, const char *data, size_t count)
{
	return npy_with_header(
		1,
		format("{'descr': '%s', 'fortran_order': False, 'shape': %s, }  \n", descr, shape),
		data, count);
}

static void literals_take_the_shape_of_their_lists(STATE)
{
	assert_reads("[[1,2],[3,4]]", ANY(INT32), "[2,2] 1 2 3 4");
	assert_reads(" [ [[1], [2], [3]] ,\n[[4], [5], [6],], ] ", ANY(INT64),
		     "[2,3,1] 1 2 3 4 5 6");
	assert_reads("[]", ANY(FLOAT32), "[0]");
	assert_reads("[[],[]]", ANY(FLOAT32), "[2,0]");
	assert_reads("[[[[[[[[[[[[7]]]]]]]]]]]]", ANY(INT32), "[1,1,1,1,1,1,1,1,1,1,1,1] 7");
	assert_refused("[[[[[[[[[[[[[7]]]]]]]]]]]]]", ANY(INT32), "nest over 12 deep");
}

static void literals_spell_numbers_as_json_and_python_do(STATE)
{
	assert_reads("1e-3", ANY(FLOAT32), "[] 0.001");
	assert_reads("[+1, -.5, 2., 1E+2, -0]", ANY(FLOAT32), "[5] 1 -0.5 2 100 -0");
	assert_reads("[nan, NaN, inf, -inf, -Infinity]", ANY(FLOAT32), "[5] nan nan inf -inf -inf");
	assert_reads("[true, False, 1, 0.0]", ANY(BOOLEAN), "[4] 1 0 1 0");
}

static void a_broken_literal_is_refused_at_its_fault(STATE)
{
	static const char *const cases[][2] = {
		{ "[[1,2],[3]]",
		  "column 8: the lists are ragged: this one has length 1, and those before it 2" },
		{ "[[],[1]]", "ragged" },
		{ "[1,[2]]", "column 4: the lists are ragged" },
		{ "[[1],\n 2]", "line 2, column 2: the lists are ragged" },
		{ "[1 2]", "expected ',' or ']', not '2'" },
		{ "[1,,2]", "expected a number, not ',2'" },
		{ "[1,2", "expected ',' or ']', but the text ends" },
		{ "[1]]", "expected nothing more, not ']'" },
		{ "[null]", "expected a number, not 'null'" },
		{ "[1e]", "not 'e'" },
		{ "0x10", "not 'x10'" },
		{ "1 2 3", "and [ ] around" },
		{ "", "the value is empty" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(cases[i][0], ANY(FLOAT32), cases[i][1]);
}

static void a_lone_number_fills_a_known_shape_of_one_element(STATE)
{
	assert_reads("5", SHAPED(INT64, 1), "[1] 5");
	assert_reads("5", SHAPED(INT64, 1, 1), "[1,1] 5");
	assert_reads("5", SHAPED(INT64, 1, -1), "[] 5");
	assert_reads("5", SHAPED(INT64, 2), "[] 5");
	assert_reads("[5]", SHAPED(INT64, 1, 1), "[1] 5");
}

static void a_value_that_parses_is_a_literal_and_no_file_name(STATE)
{
	write_file("1.5", "[7]");
	write_file("1.json", "[8]");
	write_file("[a", "[9]");
	assert_reads("1.5", ANY(FLOAT32), "[] 1.5");
	assert_reads("./1.5", ANY(FLOAT32), "[1] 7");
	assert_reads("1.json", ANY(FLOAT32), "[1] 8");
	assert_reads("[a", ANY(FLOAT32), "[1] 9");
	assert_refused("1.5", ANY(INT32), "the value is 1.5, which is not whole");
	assert_refused("2.json", ANY(FLOAT32), "'2.json' names no file, and is no literal");
	assert_refused("info.npy", ANY(FLOAT32), "cannot read info.npy: No such file");
	assert_refused(".", ANY(FLOAT32), "Is a directory");
}

static void integers_are_exact_and_never_wrap(STATE)
{
	assert_reads("3000000000", ANY(INT64), "[] 3000000000");
	assert_refused("3000000000", ANY(INT32), "3000000000, which is outside the range of int32");
	assert_reads("[-2147483648, 2147483647]", ANY(INT32), "[2] -2147483648 2147483647");
	assert_refused("2147483648", ANY(INT32), "outside");
	assert_refused("-2147483649", ANY(INT32), "outside");
	assert_reads("[-9223372036854775808, 9223372036854775807, 1.0]", ANY(INT64),
		     "[3] -9223372036854775808 9223372036854775807 1");
	assert_reads("[9007199254740993.0, 9.007199254740993e15, 1200e-2, 0e99999999999999999999]",
		     ANY(INT64), "[4] 9007199254740993 9007199254740993 12 0");
	assert_refused("9223372036854775808", ANY(INT64), "outside");
	assert_refused("-9223372036854775809", ANY(INT64), "outside");
	assert_refused("340282366920938463463374607431768211457", ANY(INT64), "outside");
	assert_refused("1e400", ANY(INT64), "outside");
	assert_refused("1.00000000000000000001", ANY(INT64), "not whole");
	assert_refused("1e-400", ANY(INT64), "not whole");
}

static void a_number_that_does_not_fit_is_named(STATE)
{
	assert_refused("[[1,2,3],[4.5,5,6]]", ANY(INT32),
		       "element [1,0] is 4.5, which is not whole");
	assert_refused("[nan]", ANY(INT64), "element [0] is nan");
	assert_refused("[inf]", ANY(INT64), "element [0] is inf");
	assert_refused("[0,1,2]", ANY(BOOLEAN),
		       "element [2] is 2, which is outside the range of bool");
	assert_refused("[-1]", ANY(BOOLEAN), "outside");
	assert_reads("[3.4028235e38, 1e-60]", ANY(FLOAT32), "[2] 3.40282e+38 0");
	assert_refused("[0, -3.5e38]", ANY(FLOAT32),
		       "[1] is -3.5e38, which is too large for float32");
	assert_refused("1e999", ANY(FLOAT32), "too large");
	assert_refused(npy("<f8", "(2,)", (const char *)(double[]){ 0.1, 1e300 }, 16), ANY(FLOAT32),
		       "file: element [1] is 1e+300, which is too large for float32");
	assert_refused(npy("<f8", "()", (const char *)&(double){ 0x1p63 }, 8), ANY(INT64),
		       "outside");
	assert_refused(npy("<u8", "(1,)", BYTES("\xff\xff\xff\xff\xff\xff\xff\xff")), ANY(INT64),
		       "element [0] is 18446744073709551615, which is outside");
}

static void npy_is_read_in_every_number_type_and_byte_order(STATE)
{
	static const struct {
		const char *code, *low_byte_first, *value;
	} cases[] = {
		{ "b1", "\x02", "1" },
		{ "i1", "\xfe", "-2" },
		{ "u1", "\xfe", "254" },
		{ "i2", "\xfe\xff", "-2" },
		{ "u2", "\xfe\xff", "65534" },
		{ "i4", "\xfe\xff\xff\xff", "-2" },
		{ "u4", "\xfe\xff\xff\xff", "4294967294" },
		{ "i8", "\xfe\xff\xff\xff\xff\xff\xff\xff", "-2" },
		{ "u8", "\x01\0\0\0\0\0\x20\0", "9007199254740993" },
		{ "f2", "\0\xc2", "-3" },
		{ "f4", "\0\0\x40\xc0", "-3" },
		{ "f8", "\0\0\0\0\0\0\x08\xc0", "-3" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		size_t count = (size_t)(cases[i].code[1] - '0');
		const char *result = format("[1] %s", cases[i].value);
		char swapped[8];

		for (size_t k = 0; k < count; k++)
			swapped[k] = cases[i].low_byte_first[count - 1 - k];
		assert_reads(
			npy(format("<%s", cases[i].code), "(1,)", cases[i].low_byte_first, count),
			ANY(INT64), result);
		assert_reads(npy(format(">%s", cases[i].code), "(1,)", swapped, count), ANY(INT64),
			     result);
	}
	assert_memory_equal(array_of(npy("|b1", "(2,)", BYTES("\0\xff")), ANY(BOOLEAN)).data,
			    "\0\1", 2);
	assert_memory_equal(
		array_of(npy("<f8", "()", (const char *)&(double){ 0.1 }, 8), ANY(FLOAT32)).data,
		&(float){ 0.1F }, 4);
}

static void npy_is_read_in_every_version_order_and_shape(STATE)
{
	static const int32_t columns[] = { 1, 7, 3, 9, 5, 11, 2, 8, 4, 10, 6, 12 };
	static const char fortran[] = "{'shape':(2L,3L,2L),'fortran_order':True,'descr':'<i4'}\n";

	for (char version = 1; version <= 3; version++)
		assert_reads(
			npy_with_header(version, fortran, (const char *)columns, sizeof(columns)),
			ANY(INT32), "[2,3,2] 1 2 3 4 5 6 7 8 9 10 11 12");
	assert_refused(npy_with_header(4, fortran, BYTES("")), ANY(INT32), "npy version 4.0");
	assert_reads(npy("|u1", "()", BYTES("\7")), SHAPED(INT32, 1), "[] 7");
	assert_reads(npy("<f4", "(3, 0, 2)", BYTES("")), ANY(FLOAT32), "[3,0,2]");
}

static void npy_of_other_things_than_numbers_is_refused_by_name(STATE)
{
	static const char *const cases[][2] = {
		{ "|O", "object" },	{ "<U3", "string" },	   { "|S3", "string" },
		{ "<c8", "complex64" }, { "<M8[ns]", "datetime" }, { "<f16", "float128" },
		{ "|V2", "void" },	{ "", "unknown" },	   { "|b2", "unknown" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(npy(cases[i][0], "(0,)", BYTES("")), ANY(FLOAT32),
			       format("its dtype is %s ('%s')", cases[i][1], cases[i][0]));
	assert_refused(npy_with_header(1, "{'descr': [('x', '<f4')], 'shape': (0,)}", BYTES("")),
		       ANY(FLOAT32), "structured");
}

static void damaged_npy_is_refused(STATE)
{
	autotext whole = { 0 };

	assert_refused(npy("<i2", "(2,)", BYTES("abc")), ANY(INT32),
		       "file: it is cut short: int16[2] takes 4 bytes, but 3 follow the header");
	assert_refused(npy("<i2", "(2,)", BYTES("abcde")), ANY(INT32), "too long");
	assert_refused(npy("<i2", "(65536, 65536)", BYTES("")), ANY(INT32), "cut short");
	assert_refused(npy("<i2", "(4294967296, 4294967296)", BYTES("")), ANY(INT32), "over 2**36");
	assert_refused(npy("<i2", "(-1,)", BYTES("")), ANY(INT32), "expected a size");
	assert_refused(npy("<i2", "(1,1,1,1,1,1,1,1,1,1,1,1,1)", BYTES("ab")), ANY(INT32),
		       "over 12 axes");
	assert_refused(npy_with_header(1, "{'descr': '<f4', 'shape': (0,)}", BYTES("")), ANY(INT32),
		       "'fortran_order' is missing");
	assert_ok(file_read(npy("<i2", "(2,)", BYTES("abcd")), SIZE_MAX, &whole, &test_error));
	for (size_t length = strlen("\x93NUMPY"); length < whole.length; length++)
		assert_refused(file_of(whole.data, length), ANY(INT32), "cut short");
}

static void written_npy_is_what_numpy_writes(STATE)
{
	static const char *const cases[][2] = {
		{ "7", "'<f4', 'fortran_order': False, 'shape': (), }" },
		{ "[1,2]", "'<i4', 'fortran_order': False, 'shape': (2,), }" },
		{ "[[],[]]", "'<i8', 'fortran_order': False, 'shape': (2, 0), }" },
		{ "[[1,0,1]]", "'|b1', 'fortran_order': False, 'shape': (1, 3), }" },
	};

	const struct dtype *types[] = { FLOAT32, INT32, INT64, BOOLEAN };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct array array = array_of(cases[i][0], ANY(types[i]));
		autotext file = { 0 };

		assert_ok(array_write_npy("out.npy", &array, &test_error));
		assert_ok(file_read("out.npy", SIZE_MAX, &file, &test_error));
		assert_int_equal(file.length, 128 + array_bytes(&array));
		assert_memory_equal(file.data, "\x93NUMPY\1\0\x76\0", 10);
		assert_memory_equal(file.data + 10, format("{'descr': %-107s\n", cases[i][1]), 118);
		assert_memory_equal(file.data + 128, array.data, array_bytes(&array));
	}
}

static void npy_is_replaced_in_one_step(STATE)
{
	write_file("out.npy", "old");
	assert_int_equal(link("out.npy", "held"), 0);
	assert_ok(array_write_npy("out.npy", &FLOATS(1, 2), &test_error));
	assert_string_equal(read_file("held"), "old");
	assert_reads("out.npy", ANY(FLOAT32), "[2] 1 2");
	assert_int_equal(array_write_npy("/dev/full", &FLOATS(1), &test_error), ERR_NO_SPACE);
	assert_int_equal(array_write_npy("no/out.npy", &FLOATS(1), &test_error), ERR_FAILED);
	assert_contains(test_error.message, "cannot write no/out.npy");
}

static void netpbm_headers_are_read_however_they_are_spaced(STATE)
{
	static const char *const headers[] = {
		"P6\n2 1\n255\n",
		"P6 2 1 255 ",
		"P6\t2\r\n1\r\n100\n",
		"P6#a\n# 9 9\n2#b\n1 # c\r255# d\n",
	};

	/* The first samples look like a blank and a comment. */
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		assert_reads(text_file(format("%s\n#\3\4\5\6", headers[i])), ANY(FLOAT32),
			     "[1,3,1,2] 10 4 35 5 3 6");
}

static void netpbm_samples_keep_their_values(STATE)
{
	assert_reads(file_of(BYTES("P5 2 1 255\n\0\xff")), ANY(FLOAT32), "[1,1,1,2] 0 255");
	assert_reads(text_file("P5 2 1 255\na \n"), ANY(INT32), "[1,1,1,2] 97 32");
	assert_reads(file_of(BYTES("P5 2 1 256\n\0\1\1\0")), ANY(INT32), "[1,1,1,2] 1 256");
	assert_reads(file_of(BYTES("P6 1 1 65535\n\1\2\0\3\xff\xff")), ANY(INT32),
		     "[1,3,1,1] 258 3 65535");
	assert_reads(text_file("P2 2 2 1000\n0 1 # row\n999 1000"), ANY(INT32),
		     "[1,1,2,2] 0 1 999 1000");
	assert_reads(text_file("P3\r\n2 1\r\n9\r\n1 2 3\r\n4 5 6\r\n"), ANY(INT32),
		     "[1,3,1,2] 1 4 2 5 3 6");
}

static void an_image_is_laid_out_as_the_model_expects(STATE)
{
	write_file("rgb", "P3 2 1 9  1 2 3  4 5 6");
	write_file("wide", "P3 3 1 9  1 2 3  4 5 6  7 8 9");
	write_file("grey", "P2 3 2 9  1 2 3  4 5 6");
	assert_reads("rgb", SHAPED(INT32, -1, -1, -1, -1), "[1,3,1,2] 1 4 2 5 3 6");
	assert_reads("rgb", SHAPED(INT32, 1, 3, -1, -1), "[1,3,1,2] 1 4 2 5 3 6");
	assert_reads("rgb", SHAPED(INT32, -1, 1, 2, 3), "[1,1,2,3] 1 2 3 4 5 6");
	assert_reads("rgb", SHAPED(INT32, 3, 1, 2), "[3,1,2] 1 4 2 5 3 6");
	assert_reads("rgb", SHAPED(INT32, 1, 2, -1), "[1,2,3] 1 2 3 4 5 6");
	assert_reads("rgb", SHAPED(INT32, 1, 2), "[1,3,1,2] 1 4 2 5 3 6");
	assert_reads("rgb", SHAPED(INT32, 1, 224, 224, 3), "[1,1,2,3] 1 2 3 4 5 6");
	assert_reads("wide", SHAPED(INT32, 1, -1, -1, 3), "[1,1,3,3] 1 2 3 4 5 6 7 8 9");
	assert_reads("wide", SHAPED(INT32, 1, 3, -1, 3), "[1,3,1,3] 1 4 7 2 5 8 3 6 9");
	assert_reads("grey", SHAPED(INT32, -1, -1), "[2,3] 1 2 3 4 5 6");
	assert_reads("grey", SHAPED(INT32, 1, 2, 3), "[1,2,3] 1 2 3 4 5 6");
	assert_reads("grey", SHAPED(INT32, 1, 2, 3, 1), "[1,2,3,1] 1 2 3 4 5 6");
}

static void a_damaged_image_is_refused(STATE)
{
	static const char *const cases[][2] = {
		{ "P6 2 1 255\nabcde", "cut short: uint8[1,3,1,2] takes 6 bytes, but 5 follow" },
		{ "P5 2 1 999\n\1\1\1", "cut short" },
		{ "P5 2 1 255\nabc", "too long" },
		{ "P5 2 1 255\n\na\n", "too long" },
		{ "P5 2 1 255\r\nab", "CR LF" },
		{ "P5 2 1 255", "cut short" },
		{ "P5 2 1\nab", "expected the maxval, not 'ab'" },
		{ "P5 2", "expected the height, but the text ends" },
		{ "P5 2x1 255\nab", "expected the width, not '2x1'" },
		{ "P5 0 1 255\n", "the width must be from 1" },
		{ "P5 1 1 65536\nab", "the maxval must be from 1 to 65535, not 65536" },
		{ "P6 2147483647 2147483647 255\n", "over 2**36" },
		{ "P5 2 2 97\naaba", "x=0, y=1 has the sample 98, but the maxval is 97" },
		{ "P2 2 1 9\n1 10", "line 2, column 3: a sample must be from 0 to 9, not 10" },
		{ "P3 1 1 9 1 2", "cut short: the image takes 3 samples, but has 2" },
		{ "P2 1 1 9 1 2", "too long" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(text_file(cases[i][0]), ANY(FLOAT32), cases[i][1]);
	assert_refused(file_of(BYTES("P2 1 1 9 1\0002")), ANY(FLOAT32), "NUL");
}

static void json_gives_a_shape_a_type_and_values(STATE)
{
	static const char *const cases[][2] = {
		{ "{'shape': [2, 2], 'type': 'int32', 'raw': [1, 2, 3, 4]}", "[2,2] 1 2 3 4" },
		{ "{'raw': [1.5, NaN], 'type': 'float', 'shape': [2]}", "[2] 1.5 nan" },
		{ "{'a\\'b': {'shape': [1], 'type': 'uint8', 'raw': [255]}}", "[1] 255" },
		{ "{'shape': {'shape': [], 'raw': [3]}}", "[] 3" },
		{ "{'shape': [0, 2], 'type': 'long', 'raw': []}", "[0,2]" },
		{ "{'shape': [1, 2], 'type': 'half', 'raw': [[2049, -Infinity]]}",
		  "[1,2] 2048 -inf" },
		{ "\n[[1, 2],\r\n [3, 4]]\n", "[2,2] 1 2 3 4" },
		{ "\xef\xbb\xbf[1]", "[1] 1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_reads(text_file(quotes(cases[i][0])), ANY(FLOAT32), cases[i][1]);
	assert_refused(file_of(BYTES("\xff\xfe[\0007\0]\0")), ANY(INT32),
		       "UTF-16 text (save it as UTF-8)");
	assert_reads(
		text_file(quotes("{'shape': [2], 'raw': [9007199254740993, 9007199254740993.0]}")),
		ANY(INT64), "[2] 9007199254740993 9007199254740993");
}

static void json_that_contradicts_itself_is_refused(STATE)
{
	static const char *const cases[][2] = {
		{ "{'shape': [2, 2], 'raw': [1, 2, 3]}", "[2,2] takes 4 values, but 'raw' has 3" },
		{ "{'shape': [2], 'raw': [1, 2, 3]}", "[2] takes 2 values, but 'raw' has 3" },
		{ "{'shape': [2, 1], 'raw': [[1, 2]]}", "'raw' is nested as [1,2]" },
		{ "{'shape': [1], 'type': 'uint8', 'raw': [256]}", "outside the range of uint8" },
		{ "{'shape': [1], 'type': 'int', 'raw': [0.5]}", "does not fit int32" },
		{ "{'shape': [1], 'type': 'float16', 'raw': [1e5]}", "too large for float16" },
		{ "{'shape': [1], 'type': 'text', 'raw': [1]}", "unknown type 'text'" },
		{ "{'shape': [1.5], 'raw': [1]}", "expected a size" },
		{ "{'shape': [1]}", "lacks 'raw'" },
		{ "{'raw': [1]}", "lacks 'shape'" },
		{ "{'raw': [1], 'raw': [2]}", "'raw' is given twice" },
		{ "{'data': [1]}", "unknown key 'data'" },
		{ "{'a': {'shape': [], 'raw': [1]}, 'b': {}}", "several arrays" },
		{ "{'shape': [], 'raw': [1]} {", "expected the end" },
		{ "{'shape\\", "cut short" },
		{ "{'shape': [1],\n 'raw': [x]}", "line 2, column 10: expected a value" },
		{ "{'shape': [2], 'raw': [1, null]}", "column 27: expected a number, not 'null'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(text_file(quotes(cases[i][0])), ANY(FLOAT32), cases[i][1]);
}

static void onnx_tensors_are_read_raw_or_listed(STATE)
{
	assert_reads(file_of(BYTES("\x08\2\x10\1\x42\1x\x4a\x08\0\0\x80\x3f\0\0\0\x40")),
		     ANY(FLOAT32), "[2] 1 2");
	/* Packed sizes start with the byte of a newline. */
	assert_reads(file_of(BYTES("\n\2\1\3\x10\7\x3a\3\1\0\x7f")), ANY(INT32), "[1,3] 1 0 127");
	assert_reads(file_of(BYTES("\x10\n\x2a\2\x80\x78")), ANY(FLOAT32), "[] 1");
	assert_refused(file_of(BYTES("\x08\2\x10\1\x4a\x08\0\0")), ANY(FLOAT32), "cut short");
	assert_refused(file_of(BYTES("\x10\x08\x32\1a")), ANY(FLOAT32), "of type string");
}

static void another_kind_of_file_is_named_beside_those_that_are_taken(STATE)
{
	static const char *const cases[][2] = {
		{ "PK\3\4", ".npz" },
		{ "\x89PNG\r\n\x1a\n", "a PNG image" },
		{ "\xff\xd8\xff\xe0", "a JPEG image" },
		{ "P4 1 1\n\x80", "a PBM bitmap" },
		{ "\x08\x08\x12\4tool\x3a\2\x12\1", "an ONNX model" },
		{ "x,y\n1,2\n", "text that starts with 'x,y'" },
		{ "\1\2\3", "its format is unknown" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_refused(text_file(cases[i][0]), ANY(FLOAT32), cases[i][1]);
		assert_contains(test_error.message, "npy, PPM, PGM, JSON or ONNX TensorProto");
	}
	assert_refused(text_file(""), ANY(FLOAT32), "file: it is empty");
}

static void a_pipe_is_read_like_a_file(STATE)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_ok(array_write_npy(format("/dev/fd/%d", ends[1]), &FLOATS(1, 2), &test_error));
	close(ends[1]);
	assert_reads(format("/dev/fd/%d", ends[0]), ANY(INT32), "[2] 1 2");
	close(ends[0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(literals_take_the_shape_of_their_lists),
		TEST(literals_spell_numbers_as_json_and_python_do),
		TEST(a_broken_literal_is_refused_at_its_fault),
		TEST(a_lone_number_fills_a_known_shape_of_one_element),
		TEST(a_value_that_parses_is_a_literal_and_no_file_name),
		TEST(integers_are_exact_and_never_wrap),
		TEST(a_number_that_does_not_fit_is_named),
		TEST(npy_is_read_in_every_number_type_and_byte_order),
		TEST(npy_is_read_in_every_version_order_and_shape),
		TEST(npy_of_other_things_than_numbers_is_refused_by_name),
		TEST(damaged_npy_is_refused),
		TEST(written_npy_is_what_numpy_writes),
		TEST(npy_is_replaced_in_one_step),
		TEST(netpbm_headers_are_read_however_they_are_spaced),
		TEST(netpbm_samples_keep_their_values),
		TEST(an_image_is_laid_out_as_the_model_expects),
		TEST(a_damaged_image_is_refused),
		TEST(json_gives_a_shape_a_type_and_values),
		TEST(json_that_contradicts_itself_is_refused),
		TEST(onnx_tensors_are_read_raw_or_listed),
		TEST(another_kind_of_file_is_named_beside_those_that_are_taken),
		TEST(a_pipe_is_read_like_a_file),
	};

	return cmocka_run_group_tests(tests, NULL, free_arrays);
}
