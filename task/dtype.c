#include "task/dtype.h"

#include <math.h>

#include "base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are copied low byte first");

static const struct dtype dtypes[] = {
	{ "bool", "_Bool", DTYPE_UNSIGNED, 8, 1, 0 },
	{ "int4", NULL, DTYPE_SIGNED, 4, 3, 0 },
	{ "int8", "signed char", DTYPE_SIGNED, 8, 7, 0 },
	{ "int16", "short", DTYPE_SIGNED, 16, 15, 0 },
	{ "int32", "int", DTYPE_SIGNED, 32, 31, 0 },
	{ "int64", "long long", DTYPE_SIGNED, 64, 63, 0 },
	{ "uint4", NULL, DTYPE_UNSIGNED, 4, 4, 0 },
	{ "uint8", "unsigned char", DTYPE_UNSIGNED, 8, 8, 0 },
	{ "uint16", "unsigned short", DTYPE_UNSIGNED, 16, 16, 0 },
	{ "uint32", "unsigned", DTYPE_UNSIGNED, 32, 32, 0 },
	{ "uint64", "unsigned long long", DTYPE_UNSIGNED, 64, 64, 0 },
	{ "float16", NULL, DTYPE_FLOAT, 16, 11, 4e-3 },
	{ "bfloat16", NULL, DTYPE_FLOAT, 16, 8, 2e-2 },
	{ "float32", "float", DTYPE_FLOAT, 32, 24, 1e-4 },
	{ "float64", "double", DTYPE_FLOAT, 64, 53, 1e-10 },
};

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

uint64_t dtype_load(const struct dtype *type, const void *array, size_t index)
{
	const uint8_t *bytes = array;

	switch (type->bits) {
	case 4:
		return bytes[index / 2] >> (index % 2 * 4) & 0xf;
	case 8:
		return bytes[index];
	case 16:
		return ((const uint16_t *)array)[index];
	case 32:
		return ((const uint32_t *)array)[index];
	default:
		return ((const uint64_t *)array)[index];
	}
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

double dtype_decode(const struct dtype *type, uint64_t bits)
{
	union {
		uint64_t bits;
		float narrow;
		double wide;
	} number = { bits };
	unsigned unused = 64 - type->bits;

	if (type->class == DTYPE_UNSIGNED)
		return (double)bits;
	if (type->class == DTYPE_SIGNED)
		return (double)((int64_t)(bits << unused) >> unused);
	return type->bits == 16	  ? decode_half(type->digits - 1, bits)
	       : type->bits == 32 ? number.narrow
				  : number.wide;
}

void dtype_decode_run(const struct dtype *type, const void *array, size_t first,
		      double out[DTYPE_RUN])
{
	bool is_float = type->class == DTYPE_FLOAT;
	unsigned fraction_bits = type->digits - 1;

	if (is_float && type->bits == 32)
		for (size_t i = 0; i < DTYPE_RUN; i++)
			out[i] = ((const float *)array)[first + i];
	else if (is_float && type->bits == 16)
		for (size_t i = 0; i < DTYPE_RUN; i++)
			out[i] = decode_half(fraction_bits, ((const uint16_t *)array)[first + i]);
	else
		for (size_t i = 0; i < DTYPE_RUN; i++)
			out[i] = dtype_decode(type, dtype_load(type, array, first + i));
}

static uint64_t encode_half(const struct dtype *type, double number)
{
	int fraction_bits = (int)type->digits - 1, bias = dtype_max_exponent(type);
	int exponent = number == 0 ? 1 - bias : MAX(ilogb(number), 1 - bias);
	uint64_t sign = (uint64_t)(number < 0) << (type->bits - 1);

	if (exponent > bias)
		return sign | (uint64_t)(2 * bias + 1) << fraction_bits;
	/* The significand's leading one carries into the exponent, as does a rounding up. */
	return sign | (((uint64_t)(exponent + bias - 1) << fraction_bits) +
		       (uint64_t)nearbyint(ldexp(fabs(number), fraction_bits - exponent)));
}

uint64_t dtype_encode_float(const struct dtype *type, double number)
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

bool dtype_holds_integer(const struct dtype *type, int64_t integer)
{
	if (integer < 0 && type->class == DTYPE_UNSIGNED)
		return false;
	return type->digits >= 63 || (integer < 0 ? ~integer : integer) >> type->digits == 0;
}
