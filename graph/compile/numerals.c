#include "graph/compile/numerals.h"

#include <ctype.h>

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

/* As the preprocessor would find it. */
static const char *end_of_number(const char *at)
{
	while (is_word_character(*at) || *at == '.' ||
	       ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
		at++;
	return at;
}

/* Only the forms that operations print values in. Any other is a fixed part of the code. */
static bool read_numeral(struct numeral *numeral)
{
	char *end;
	double real;

	numeral->kind = NUMERAL_INTEGER;
	numeral->bits = (int64_t)strtoull(numeral->start, &end, 0);
	if (end == numeral->end)
		return true;
	if (!after_prefix(numeral->start, "0x"))
		return false;
	real = read_real(numeral->start, &end);
	memcpy(&numeral->bits, &real, sizeof(real));
	numeral->kind = *end == 'F' ? NUMERAL_FLOAT : NUMERAL_DOUBLE;
	return end + (*end == 'F') == numeral->end;
}

bool numeral_find(const char *code, struct numeral *out)
{
	while (*code) {
		if (isdigit((unsigned char)*code) || *code == '.') {
			*out = (struct numeral){ .start = code, .end = end_of_number(code) };
			if (read_numeral(out))
				return true;
			code = out->end;
		} else if (is_word_character(*code)) {
			while (is_word_character(*code))
				code++;
		} else {
			code++;
		}
	}
	return false;
}

void text_add_numeral_from_bits(struct text *text, enum numeral_kind kind, const char *bits)
{
	if (kind == NUMERAL_INTEGER)
		text_add(text, bits);
	else
		text_printf(text, "((%s)(union { long long bits; double real; }){ %s }.real)",
			    kind == NUMERAL_FLOAT ? "float" : "double", bits);
}
