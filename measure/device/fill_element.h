/*
 * The random fill, in the common subset of C, OpenCL C and CUDA, so that one text serves every
 * device. Each element depends only on the seed and its index, and only integer arithmetic is
 * used, so the bits are the same everywhere.
 *
 * The includer defines fill_word (64 bits, unsigned), FILL_FUNCTION, FILL_GLOBAL and FILL_CLZ().
 */
struct fill {
	fill_word seed;
	fill_word count;       /* of elements */
	fill_word bits;	       /* in each */
	fill_word first, span; /* of the integers to draw from; a span of 0 is all of them */
	fill_word digits;      /* of a float's significand, or 0 for an integer type */
	fill_word exponent;    /* the biased one of the float that the integer 1 stands for */
	fill_word skips_zero;
};

FILL_FUNCTION fill_word fill_float(struct fill fill, fill_word integer)
{
	fill_word negative = integer >> 63;
	fill_word magnitude = negative ? 0 - integer : integer + fill.skips_zero;
	fill_word top;

	if (magnitude == 0)
		return 0;
	top = 63 - (fill_word)FILL_CLZ(magnitude);
	/* The significand's leading one carries into the exponent. */
	return negative << (fill.bits - 1) | (((fill.exponent + top - 1) << (fill.digits - 1)) +
					      (magnitude << (63 - top) >> (64 - fill.digits)));
}

FILL_FUNCTION fill_word fill_element(struct fill fill, fill_word index)
{
	fill_word bits = fill.seed + (index + 1) * 0x9e3779b97f4a7c15UL;

	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9UL;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebUL;
	bits ^= bits >> 31;
	bits = fill.first + (fill.span ? bits % fill.span : bits);
	return fill.digits ? fill_float(fill, bits) : bits;
}

/* A unit is what can be written alone: an element, or the byte that two 4-bit ones share. */
FILL_FUNCTION fill_word fill_units(struct fill fill)
{
	return fill.bits == 4 ? (fill.count + 1) / 2 : fill.count;
}

FILL_FUNCTION void fill_unit(struct fill fill, FILL_GLOBAL unsigned char *array, fill_word unit)
{
	fill_word bits = fill_element(fill, fill.bits == 4 ? 2 * unit : unit);

	if (fill.bits == 4)
		bits = (bits & 0xf) |
		       (2 * unit + 1 < fill.count ? fill_element(fill, 2 * unit + 1) << 4 : 0);
	if (fill.bits <= 8)
		array[unit] = (unsigned char)bits;
	else if (fill.bits == 16)
		((FILL_GLOBAL unsigned short *)array)[unit] = (unsigned short)bits;
	else if (fill.bits == 32)
		((FILL_GLOBAL unsigned *)array)[unit] = (unsigned)bits;
	else
		((FILL_GLOBAL fill_word *)array)[unit] = bits;
}
