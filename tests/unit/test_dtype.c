/* The table of element types. */
#include <math.h>

#include "task/dtype.h"
#include "tests/support/harness.h"

static void every_code_leads_back_to_its_own_row(STATE)
{
	for (const struct dtype *type = dtypes; type <= &dtypes[DTYPE_FLOAT64]; type++) {
		assert_ptr_equal(dtype_find(type->name, &test_error), type);
		assert_ptr_equal(dtype_of_onnx(type->onnx_code), type);
		if (type->numpy_code)
			assert_ptr_equal(dtype_of_numpy(type->numpy_code), type);
	}
	assert_null(dtype_of_onnx(0));
	assert_null(dtype_of_numpy("c8"));
}

static void floats_round_and_integers_wrap(STATE)
{
	static const struct {
		enum dtype_id id;
		double given, kept;
	} rows[] = {
		{ DTYPE_BOOL, -0.5, 1 },	  { DTYPE_INT4, 9, -7 },
		{ DTYPE_UINT4, -1, 15 },	  { DTYPE_INT8, -2.9, -2 },
		{ DTYPE_UINT8, 257, 1 },	  { DTYPE_INT32, NAN, 0 },
		{ DTYPE_INT64, -1e30, -0x1p63 },  { DTYPE_FLOAT16, 2049, 2048 },
		{ DTYPE_FLOAT16, 1e5, INFINITY }, { DTYPE_BFLOAT16, 259, 260 },
		{ DTYPE_FLOAT32, 0.1, 0.1F },	  { DTYPE_FLOAT64, 0.1, 0.1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct dtype *type = &dtypes[rows[i].id];
		uint64_t room[3] = { 0 };
		char *unaligned = (char *)room + 1;
		double kept;

		dtype_store(type, unaligned, 1, type->encode(type, rows[i].given));
		kept = dtype_decode(type, dtype_load(type, unaligned, 1));
		expect(kept == rows[i].kept, "%s keeps %g as %g", type->name, rows[i].given, kept);
		assert_int_equal(dtype_load(type, unaligned, 0), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_code_leads_back_to_its_own_row),
		TEST(floats_round_and_integers_wrap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
