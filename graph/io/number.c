/* Single numbers, kept exactly enough to tell which types can hold them. */
#include <float.h>
#include <math.h>
#include <strings.h>

#include "graph/io/formats.h"

#define BEYOND_INTEGERS ((__int128)1 << 64)
/* No file has enough digits to make up for a larger one. */
#define MAX_EXPONENT ((int64_t)1 << 40)

static size_t digits_length(const char *at)
{
	return strspn(at, "0123456789");
}

static size_t sign_length(const char *at)
{
	return *at == '-' || *at == '+';
}

static size_t word_length(const char *at, const char *word)
{
	return strncasecmp(at, word, strlen(word)) == 0 ? strlen(word) : 0;
}

static size_t decimal_length(const char *at)
{
	size_t digits = digits_length(at), length = digits;

	if (at[length] == '.') {
		digits += digits_length(at + length + 1);
		length = digits + 1;
	}
	if (digits == 0)
		return 0;
	if (at[length] == 'e' || at[length] == 'E') {
		size_t exponent = length + 1 + sign_length(at + length + 1);

		if (digits_length(at + exponent) > 0)
			length = exponent + digits_length(at + exponent);
	}
	return length;
}

size_t number_length(const char *at)
{
	static const char *const signed_words[] = { "nan", "infinity", "inf" };
	size_t sign = sign_length(at), length = decimal_length(at + sign);

	for (size_t i = 0; length == 0 && i < ARRAY_SIZE(signed_words); i++)
		length = word_length(at + sign, signed_words[i]);
	return length > 0 ? sign + length : word_length(at, "true") + word_length(at, "false");
}

static struct number number_of_whole(__int128 whole)
{
	return (struct number){ .real = (double)whole, .is_whole = true, .whole = whole };
}

static struct number number_of_real(double real)
{
	struct number number = { .real = real, .is_whole = isfinite(real) && real == trunc(real) };

	if (number.is_whole)
		number.whole = fabs(real) < 0x1p64 ? (__int128)real : BEYOND_INTEGERS;
	return number;
}

/* It goes by the digits, since a double rounds both 2**53 + 1 and 1 + 1e-20. */
static bool parse_whole(const char *at, __int128 *out)
{
	const char *end = at + strspn(at, "0123456789.");
	int64_t exponent = *end == 'e' || *end == 'E' ? strtoll(end + 1, NULL, 10) : 0;
	int64_t whole_digits =
		(int64_t)digits_length(at) + MAX(MIN(exponent, MAX_EXPONENT), -MAX_EXPONENT);

	for (*out = 0; at < end; at++) {
		if (*at == '.')
			continue;
		if (whole_digits-- > 0)
			*out = MIN(*out * 10 + (*at - '0'), BEYOND_INTEGERS);
		else if (*at != '0')
			return false;
	}
	for (; whole_digits > 0 && *out > 0 && *out < BEYOND_INTEGERS; whole_digits--)
		*out *= 10;
	return true;
}

struct number number_parse(const char *at)
{
	const char *digits = at + sign_length(at);
	struct number number = { 0 };

	if (decimal_length(digits) > 0) {
		number.real = fmax(fmin(read_real(at, NULL), DBL_MAX), -DBL_MAX);
		number.is_whole = parse_whole(digits, &number.whole);
		if (*at == '-')
			number.whole = -number.whole;
	} else if (word_length(at, "true") || word_length(at, "false")) {
		number = number_of_whole(word_length(at, "true") > 0);
	} else {
		number = number_of_real(read_real(at, NULL));
	}
	number.spelling = at;
	return number;
}

struct number number_of_bits(const struct dtype *type, uint64_t bits)
{
	if (type->class == DTYPE_FLOAT)
		return number_of_real(dtype_decode(type, bits));
	if (type->class == DTYPE_SIGNED)
		return number_of_whole(dtype_widen(type, bits));
	/* Any byte but 0 is a true bool. */
	return number_of_whole(type == BOOLEAN ? bits != 0 : bits);
}

static double round_to(const struct dtype *type, double real)
{
	if (type->bits == 64 || !isfinite(real))
		return real;
	if (type->bits == 32)
		return (float)real;
	return copysign(dtype_decode(type, dtype_encode_float(type, real)), real);
}

const char *number_fit(struct number *number, const struct dtype *type)
{
	__int128 limit = (__int128)1 << type->digits;

	if (type->class == DTYPE_FLOAT) {
		double rounded = round_to(type, number->real);

		if (isinf(rounded) && isfinite(number->real))
			return "is too large for";
		*number = number_of_real(rounded);
		return NULL;
	}
	if (!number->is_whole)
		return "is not whole, and so does not fit";
	if (number->whole >= limit || number->whole < (type->class == DTYPE_SIGNED ? -limit : 0))
		return "is outside the range of";
	return NULL;
}
