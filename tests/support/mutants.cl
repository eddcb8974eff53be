/*
 * Small kernels of many kinds, each with variants that are right and faults that are not, in the
 * common subset of C, OpenCL C and CUDA. The includer defines KERNEL, GLOBAL, HELPER and ENTRY, and
 * one of FLOAT64, FLOAT32, FLOAT16 and BFLOAT16.
 */
enum kind {
	DOT,
	SQUARES,
	SCAN,
	STEP,
	MOMENTUM,
	DIFFUSE,
	BLUR,
	FOURIER,
	SOFTMAX,
	EXP,
	TANH,
	GELU,
	NORM
};
enum variant {
	PLAIN,
	REORDERED,
	FUSED,
	WIDE
};
enum fault {
	NONE,
	TAIL,
	BLOCK,
	SHIFTED,
	SCALED,
	DROPPED_TERMS,
	FLUSHED
};

#if defined(FLOAT64)
typedef double real, stored;
#else
typedef float real;
#endif
#if defined(FLOAT32)
typedef float stored;
#endif

#if defined(FLOAT16) || defined(BFLOAT16)
typedef unsigned short stored;

union number {
	unsigned bits;
	float value;
};

/* Moved up by SHIFT, a number's bits are those of a float that is too small by SCALE. */
#ifdef FLOAT16
#define SHIFT 13
#define SCALE 0x1p112f
#else
#define SHIFT 16
#define SCALE 1.0f
#endif

HELPER real load(stored bits)
{
	union number number;

	number.bits = (bits & 0x8000u) << 16 | (bits & 0x7fffu) << SHIFT;
	return number.value * SCALE;
}

HELPER stored rounded(double value)
{
	union number number;

	number.value = (float)fabs(value) / SCALE;
	number.bits += (1u << (SHIFT - 1)) - 1 + (number.bits >> SHIFT & 1);
	return (stored)((value < 0) << 15 | number.bits >> SHIFT);
}
#else
#define load(element) (element)
#define rounded(value) ((stored)(value))
#endif

/* Results that FLUSHED drops, over the largest. A tolerance scaled by the mean would hide them. */
#define NEGLECTED (sizeof(stored) == 2 ? 2e-4 : 4e-6)

struct job {
	int kind, variant, n, first; /* a sum's first term */
	real rate;
	GLOBAL const stored *x, *z;
};

#define X(i) load(job.x[(i) % job.n])
#define Z(i) load(job.z[(i) % job.n])

/* The two factors of term @k of element @i. */
HELPER void factors(struct job job, int i, int k, real *a, real *b)
{
	*a = X(job.kind == DOT || job.kind == SQUARES || job.kind == BLUR ? i + k : k);
	*b = job.kind == DOT	   ? Z(k)
	     : job.kind == SQUARES ? *a
	     : job.kind == NORM	   ? *a
	     : job.kind == BLUR	   ? (real)0.2
	     : job.kind == FOURIER ? (real)cos(6.283185307179586 * (i * k % job.n) / job.n)
				   : 1;
	if (job.kind == SOFTMAX)
		*a = exp(*a - (job.variant == REORDERED ? 3 : 0));
}

HELPER double sum(struct job job, int i, int count)
{
	real parts[8] = { 0 }, a, b;
	double wide = 0;

	for (int k = job.first; k < count; k++) {
		factors(job, i, job.variant == REORDERED ? count - 1 - k + job.first : k, &a, &b);
		if (job.variant == WIDE)
			wide += (double)a * b;
		else if (job.variant == FUSED)
			parts[0] = fma(a, b, parts[0]);
		else
			parts[job.variant == REORDERED ? k % 8 : 0] += a * b;
	}
	for (int k = 1; k < 8; k++)
		parts[0] += parts[k];
	return wide + parts[0];
}

/* The part of the result that takes no work. A fault leaves that alone, and spoils the rest. */
HELPER double baseline(struct job job, int i)
{
	return job.kind == STEP || job.kind == DIFFUSE || job.kind == BLUR ? X(i)
	       : job.kind == MOMENTUM					   ? 0.9 * X(i)
									   : 0;
}

HELPER double result(struct job job, int i, real total)
{
	real x = X(i), rate = job.rate, keep = job.kind == STEP ? 1 : (real)0.9;
	int variant = job.variant;

	switch (job.kind) {
	case STEP:
	case MOMENTUM:
		return variant == WIDE	  ? baseline(job, i) - (double)rate * Z(i)
		       : variant == FUSED ? fma(-rate, Z(i), keep * x)
		       : variant == PLAIN ? keep * x - rate * Z(i)
					  : rate * (keep * x / rate - Z(i));
	case DIFFUSE:
		if (variant == WIDE)
			return x + rate * ((double)X(i + job.n - 1) - 2.0 * x + X(i + 1));
		return variant == PLAIN ? x + rate * (X(i + job.n - 1) - 2 * x + X(i + 1))
					: (1 - 2 * rate) * x + rate * (X(i + job.n - 1) + X(i + 1));
	case SOFTMAX:
		return exp(x - (variant == REORDERED ? 3 : 0)) / total;
	case EXP:
		return variant == WIDE	  ? exp((double)x)
		       : variant == PLAIN ? exp(x)
					  : exp2(x * (real)1.4426950408889634);
	case TANH:
		return variant == WIDE	  ? tanh((double)x)
		       : variant == PLAIN ? tanh(x)
					  : 1 - 2 / (exp(2 * x) + 1);
	case GELU:
		return variant == WIDE ? 0.5 * x * erfc(-x * 0.7071067811865476)
				       : x / 2 * (1 + erf(x * (real)0.7071067811865476));
	case NORM:
		return variant == PLAIN ? x / sqrt(total) : x * (1 / sqrt(total));
	default:
		return sum(job, i, job.kind == SCAN ? i + 1 : job.kind == BLUR ? 5 : job.n / 2);
	}
}

/* In place, it reads y and not x. @where is a share of the elements, in percent. */
KERNEL void ENTRY(int kind, int variant, int fault, int where, int n, double rate, int in_place,
		  GLOBAL const stored *x, GLOBAL const stored *z, GLOBAL stored *copy,
		  GLOBAL stored *y)
{
	/* A single term may be nothing, by chance. */
	int first = fault != DROPPED_TERMS ? 0 : kind == BLUR ? 1 : 6;
	struct job job = { kind, variant, n, first, (real)rate, copy, z };
	int from = n * where / 100;
	double largest = 0;
	real total;

	for (int i = 0; i < n; i++)
		copy[i] = in_place ? y[i] : x[i];
	total = kind == SOFTMAX || kind == NORM ? (real)sum(job, 0, n) : 0;
	for (int i = 0; i < n && fault == FLUSHED; i++)
		largest = fmax(largest, result(job, i, total));
	for (int i = 0; i < n; i++) {
		double value = result(job, i, total), base = baseline(job, i);

		if ((fault == TAIL && i >= from) || (fault == BLOCK && i >= from && i < from + 32))
			value = base;
		if (fault == SHIFTED)
			value = base + result(job, (i + 1) % n, total) - baseline(job, (i + 1) % n);
		if (fault == SCALED)
			value = base + 1.5 * (value - base);
		y[i] = rounded(fault == FLUSHED && value < NEGLECTED * largest ? 0 : value);
	}
}
