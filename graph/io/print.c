/* Arrays as text. printf() would take most of the time of a large dump, so it is not used. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "graph/io/formats.h"

/* The powers of ten that are written without an exponent, as in Python. */
#define LEAST_PLAIN_POWER (-4)
#define MOST_PLAIN_POWER 15
#define LOG10_OF_2 0.30102999566398120
/* Well above the relative error of the few roundings here. */
#define DOUBT 0x1p-48

/* It stands for digits * 10**exponent. */
struct decimal {
	uint32_t digits;
	int exponent;
};

/* @scale is 10**-exponent. */
static bool reads_back(struct decimal decimal, double scale, float value)
{
	double near = decimal.digits / scale;
	char text[32];

	if ((float)(near * (1 - DOUBT)) == (float)(near * (1 + DOUBT)))
		return (float)near == value;
	/* About halfway between two floats. Readers that round twice must agree with the others. */
	snprintf(text, sizeof(text), "%" PRIu32 "e%d", decimal.digits, decimal.exponent);
	return strtof(text, NULL) == value && (float)strtod(text, NULL) == value;
}

static struct decimal without_end_zeros(struct decimal decimal)
{
	for (; decimal.digits % 10 == 0; decimal.exponent++)
		decimal.digits /= 10;
	return decimal;
}

/*
 * The fewest digits that read back as @value, which must be finite and above zero. A double has
 * enough bits to spare to search for them.
 *
 * The search starts with steps wider than the gap between floats. At most one of those reads back,
 * so no shorter decimal is missed: it would be that one, with zeros at its end.
 */
static struct decimal shortest_decimal(float value)
{
	int gap_log2 = MAX(ilogbf(value) + 1, FLT_MIN_EXP) - FLT_MANT_DIG;
	int exponent = (int)floor(gap_log2 * LOG10_OF_2) + 1;
	double scale = pow(10, -exponent);

	for (;; exponent--) {
		double steps = value * scale, nearest = rint(steps);
		struct decimal near = { (uint32_t)nearest, exponent };
		struct decimal above = { near.digits + 1, exponent };

		if (reads_back(near, scale, value))
			return without_end_zeros(near);
		/* A power of two has more room above it than below. */
		if (nearest < steps && reads_back(above, scale, value))
			return without_end_zeros(above);
		scale *= 10;
	}
}

static void put(struct element_text *text, const char *string)
{
	while (*string)
		text->string[text->length++] = *string++;
}

static void put_digits(struct element_text *text, uint64_t number)
{
	char digits[24] = "", *first = digits + sizeof(digits) - 1;

	do
		*--first = (char)('0' + number % 10);
	while ((number /= 10) > 0);
	put(text, first);
}

/* The first of @digits stands for 10**@power. */
static void put_plain(struct element_text *text, const struct element_text *digits, int power)
{
	int count = (int)digits->length, last = MIN(power - count + 1, -1);

	for (int position = MAX(power, 0); position >= last; position--) {
		int i = power - position;

		text->string[text->length++] =
			(char)(i >= 0 && i < count ? digits->string[i] : '0');
		if (position == 0)
			put(text, ".");
	}
}

static void put_magnitude(struct element_text *text, float magnitude)
{
	struct decimal decimal =
		magnitude > 0 ? shortest_decimal(magnitude) : (struct decimal){ 0 };
	struct element_text digits = { 0 };
	int power;

	put_digits(&digits, decimal.digits);
	power = decimal.exponent + (int)digits.length - 1;
	if (power >= LEAST_PLAIN_POWER && power <= MOST_PLAIN_POWER) {
		put_plain(text, &digits, power);
		return;
	}
	text->string[text->length++] = digits.string[0];
	put(text, digits.length > 1 ? "." : "");
	put(text, digits.string + 1);
	put(text, power < 0 ? "e-" : "e");
	put_digits(text, (uint64_t)abs(power));
}

static void put_float(struct element_text *text, float value)
{
	put(text, signbit(value) && !isnan(value) ? "-" : "");
	if (isfinite(value))
		put_magnitude(text, fabsf(value));
	else
		put(text, isnan(value) ? "nan" : "inf");
}

static void put_double(struct element_text *text, double value)
{
	autotext digits = { 0 };

	text_add_real(&digits, value);
	put(text, text_string(&digits));
}

static void put_integer(struct element_text *text, int64_t value)
{
	put(text, value < 0 ? "-" : "");
	put_digits(text, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

struct element_text element_format(const struct array *array, int64_t index)
{
	struct element_text text = { 0 };

	if (array->type == FLOAT64 && isfinite(array_real(array, index)))
		put_double(&text, array_real(array, index));
	else if (is_real(array->type))
		put_float(&text, (float)array_real(array, index));
	else if (array->type == BOOLEAN)
		put(&text, array_integer(array, index) ? "true" : "false");
	else if (array->type->class == DTYPE_UNSIGNED)
		put_digits(&text, (uint64_t)array_integer(array, index));
	else
		put_integer(&text, array_integer(array, index));
	return text;
}

struct extent_text element_position(const struct extent *extent, int64_t index)
{
	struct extent_text text = { "the value" };
	struct extent at = *extent;

	for (size_t axis = at.rank; axis-- > 0; index /= extent->dims[axis])
		at.dims[axis] = index % extent->dims[axis];
	if (at.rank > 0)
		stpcpy(stpcpy(text.string, "element "), extent_format(&at).string);
	return text;
}

static void add_lists(struct text *text, const struct array *array, size_t axis, int64_t *next)
{
	if (axis == array->extent.rank) {
		struct element_text element = element_format(array, (*next)++);

		text_add_bytes(text, element.string, element.length);
		return;
	}
	text_add(text, "[");
	for (int64_t i = 0; i < array->extent.dims[axis]; i++) {
		bool is_innermost = axis + 1 == array->extent.rank;

		if (i > 0)
			text_add_bytes(text, is_innermost ? ", " : ",\n", 2);
		for (size_t indent = 0; i > 0 && !is_innermost && indent <= axis; indent++)
			text_add(text, " ");
		add_lists(text, array, axis + 1, next);
	}
	text_add(text, "]");
}

void text_add_array(struct text *text, const struct array *array)
{
	/* Lists cannot show the sizes after a zero, and those before it may be huge. */
	if (extent_count(&array->extent) == 0)
		text_add(text, "[]");
	else
		add_lists(text, array, 0, &(int64_t){ 0 });
}
