#include "task/dtype.h"

#include <math.h>

#include "base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are copied low byte first");

static double decode_unsigned(const struct dtype *type, uint64_t bits)
{
	(void)type;
	return (double)bits;
}

static double decode_signed(const struct dtype *type, uint64_t bits)
{
	return (double)dtype_widen(type, bits);
}

static double from_bits(uint64_t bits)
{
	double number;

	memcpy(&number, &bits, sizeof(number));
	return number;
}

static inline double decode_half(unsigned fraction_bits, uint64_t bits)
{
	uint64_t bias = 0x3fff >> fraction_bits, magnitude = bits & 0x7fff, sign = bits >> 15 << 63;
	uint64_t moved = sign | magnitude << (52 - fraction_bits);

	if (magnitude >> fraction_bits == 2 * bias + 1)
		return from_bits(moved | (uint64_t)0x7ff << 52);
	/* The exponent still has the narrow type's bias. */
	return from_bits(moved) * from_bits((2 * (uint64_t)1023 - bias) << 52);
}

static double decode_float(const struct dtype *type, uint64_t bits)
{
	float narrow;

	if (type->bits == 16)
		return decode_half(type->digits - 1, bits);
	memcpy(&narrow, &bits, sizeof(narrow));
	return type->bits == 32 ? narrow : from_bits(bits);
}

static uint64_t encode_bool(const struct dtype *type, double number)
{
	(void)type;
	return number != 0;
}

static uint64_t encode_integer(const struct dtype *type, double number)
{
	return (uint64_t)integer_of_real(number) & UINT64_MAX >> (64 - type->bits);
}

static uint64_t encode_half(const struct dtype *type, double number)
{
	int fraction_bits = (int)type->digits - 1, bias = dtype_max_exponent(type);
	int exponent = number == 0 ? 1 - bias : MAX(ilogb(number), 1 - bias);
	uint64_t sign = (uint64_t)(signbit(number) != 0) << (type->bits - 1);

	if (isnan(number))
		return (uint64_t)(4 * bias + 3) << (fraction_bits - 1);
	if (exponent > bias)
		return sign | (uint64_t)(2 * bias + 1) << fraction_bits;
	/* The significand's leading one carries into the exponent, as does a rounding up. */
	return sign | (((uint64_t)(exponent + bias - 1) << fraction_bits) +
		       (uint64_t)nearbyint(ldexp(fabs(number), fraction_bits - exponent)));
}

static uint64_t encode_float(const struct dtype *type, double number)
{
	union {
		uint64_t bits;
		float narrow;
		double wide;
	} encoded = { 0 };

	if (type->bits == 16)
		return encode_half(type, number);
	if (type->bits == 32)
		encoded.narrow = (float)number;
	else
		encoded.wide = number;
	return encoded.bits;
}

#define UNSIGNED(width) DTYPE_UNSIGNED, width, width, 0, decode_unsigned, encode_integer
#define SIGNED(width) DTYPE_SIGNED, width, width - 1, 0, decode_signed, encode_integer
#define FLOAT(width, digits, tolerance) \
	DTYPE_FLOAT, width, digits, tolerance, decode_float, encode_float
#define BOOL DTYPE_UNSIGNED, 8, 1, 0, decode_unsigned, encode_bool

/* clang-format off */
const struct dtype dtypes[] = {
	/*                   name        C                     device            NumPy ONNX */
	[DTYPE_BOOL]     = { "bool",     "_Bool",              "boolean",        "b1",  9, BOOL },
	[DTYPE_INT4]     = { "int4",     NULL,                 NULL,             NULL, 22, SIGNED(4) },
	[DTYPE_INT8]     = { "int8",     "signed char",        "signed char",    "i1",  3, SIGNED(8) },
	[DTYPE_INT16]    = { "int16",    "short",              "short",          "i2",  5, SIGNED(16) },
	[DTYPE_INT32]    = { "int32",    "int",                "int",            "i4",  6, SIGNED(32) },
	[DTYPE_INT64]    = { "int64",    "long long",          "int64",          "i8",  7, SIGNED(64) },
	[DTYPE_UINT4]    = { "uint4",    NULL,                 NULL,             NULL, 21, UNSIGNED(4) },
	[DTYPE_UINT8]    = { "uint8",    "unsigned char",      "unsigned char",  "u1",  2, UNSIGNED(8) },
	[DTYPE_UINT16]   = { "uint16",   "unsigned short",     "unsigned short", "u2",  4, UNSIGNED(16) },
	[DTYPE_UINT32]   = { "uint32",   "unsigned",           "unsigned",       "u4", 12, UNSIGNED(32) },
	[DTYPE_UINT64]   = { "uint64",   "unsigned long long", "uint64",         "u8", 13, UNSIGNED(64) },
	[DTYPE_FLOAT16]  = { "float16",  NULL,                 "unsigned short", "f2", 10, FLOAT(16, 11, 4e-3) },
	[DTYPE_BFLOAT16] = { "bfloat16", NULL,                 "unsigned short", NULL, 16, FLOAT(16, 8, 2e-2) },
	[DTYPE_FLOAT32]  = { "float32",  "float",              "float",          "f4",  1, FLOAT(32, 24, 1e-4) },
	[DTYPE_FLOAT64]  = { "float64",  "double",             "double",         "f8", 11, FLOAT(64, 53, 1e-10) },
};
/* clang-format on */

const struct dtype *dtype_find(const char *name, struct error *err)
{
	autotext known = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(dtypes); i++)
		if (streq(dtypes[i].name, name))
			return &dtypes[i];
	for (size_t i = 0; i < ARRAY_SIZE(dtypes); i++)
		text_add_item(&known, dtypes[i].name);
	error_set(err, ERR_INPUT, "unknown type '%s'; the types are %s", name, text_string(&known));
	return NULL;
}

const struct dtype *dtype_of_onnx(int64_t code)
{
	for (size_t i = 0; i < ARRAY_SIZE(dtypes); i++)
		if (dtypes[i].onnx_code == code)
			return &dtypes[i];
	return NULL;
}

const struct dtype *dtype_of_numpy(const char *code)
{
	for (size_t i = 0; i < ARRAY_SIZE(dtypes); i++)
		if (dtypes[i].numpy_code && streq(dtypes[i].numpy_code, code))
			return &dtypes[i];
	return NULL;
}

/* Each size is a constant, so that its copy is one instruction. */
uint64_t dtype_load(const struct dtype *type, const void *array, size_t index)
{
	const uint8_t *bytes = array;
	uint64_t bits = 0;

	if (type->bits == 4)
		return bytes[index / 2] >> (index % 2 * 4) & 0xf;
	if (type->bits == 8)
		return bytes[index];
	if (type->bits == 16)
		memcpy(&bits, bytes + index * 2, 2);
	else if (type->bits == 32)
		memcpy(&bits, bytes + index * 4, 4);
	else
		memcpy(&bits, bytes + index * 8, 8);
	return bits;
}

void dtype_store(const struct dtype *type, void *array, size_t index, uint64_t bits)
{
	uint8_t *at = (uint8_t *)array + index * type->bits / 8;
	unsigned shift = index % 2 * 4;

	if (type->bits == 4)
		*at = (uint8_t)((*at & ~(0xfU << shift)) | (bits & 0xf) << shift);
	else
		memcpy(at, &bits, type->bits / 8);
}

void dtype_decode_run(const struct dtype *type, const void *array, size_t first,
		      double out[DTYPE_RUN])
{
	unsigned fraction_bits = type->digits - 1;

	if (type == &dtypes[DTYPE_FLOAT32])
		for (size_t i = 0; i < DTYPE_RUN; i++)
			out[i] = ((const float *)array)[first + i];
	else if (type->decode == decode_float && type->bits == 16)
		for (size_t i = 0; i < DTYPE_RUN; i++)
			out[i] = decode_half(fraction_bits, ((const uint16_t *)array)[first + i]);
	else
		for (size_t i = 0; i < DTYPE_RUN; i++)
			out[i] = dtype_decode(type, dtype_load(type, array, first + i));
}

bool dtype_holds_integer(const struct dtype *type, int64_t integer)
{
	if (integer < 0 && type->class == DTYPE_UNSIGNED)
		return false;
	return type->digits >= 63 || (integer < 0 ? ~integer : integer) >> type->digits == 0;
}

int64_t integer_of_real(double real)
{
	if (isnan(real))
		return 0;
	return real >= 0x1p63 ? INT64_MAX : real <= -0x1p63 ? INT64_MIN : (int64_t)real;
}
