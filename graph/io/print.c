/* Arrays as text. printf() would take most of the time of a large dump, so it is not used. */
#include <math.h>

#include "graph/io/formats.h"

/* The powers of ten that are written without an exponent, as in Python. */
#define LEAST_PLAIN_POWER (-4)
#define MOST_PLAIN_POWER 15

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

static void put_integer(struct element_text *text, int64_t value)
{
	put(text, value < 0 ? "-" : "");
	put_digits(text, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

struct element_text element_format(const struct array *array, int64_t index)
{
	struct element_text text = { 0 };

	if (array->type == FLOAT32)
		put_float(&text, array_float(array, index));
	else if (array->type == BOOLEAN)
		put(&text, array_integer(array, index) ? "true" : "false");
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
