/* The numbers in a generated kernel's macros, as C spells them. */
#pragma once

#include "base/text.h"

enum numeral_kind {
	NUMERAL_INTEGER,
	NUMERAL_FLOAT,
	NUMERAL_DOUBLE,
};

struct numeral {
	const char *start, *end;
	enum numeral_kind kind;
	int64_t bits; /* an integer's value; for either kind of real, the bits of a double */
};

/* The first in @code. False if there is none. */
bool numeral_find(const char *code, struct numeral *out);
/* Adds an expression of the numeral's type, given one for its bits. */
void text_add_numeral_from_bits(struct text *text, enum numeral_kind kind, const char *bits);
