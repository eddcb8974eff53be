#include "graph/ops/functions.h"

#include <math.h>

/* An operand as a real, as a signed integer, and as one that wraps around. */
#define R(i) v[i].real
#define S(i) v[i].integer
#define U(i) (uint64_t) v[i].integer

static uint64_t quotient(int64_t a, int64_t b)
{
	return b == 0 ? 0 : b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
}

static int64_t rest(int64_t a, int64_t b)
{
	return b == 0 || b == -1 ? 0 : a % b;
}

static int64_t modulo(int64_t a, int64_t b)
{
	a = rest(a, b);
	return a != 0 && (a < 0) != (b < 0) ? a + b : a;
}

static uint64_t whole_power(struct scalar base, struct scalar exponent)
{
	uint64_t power = 1, square = (uint64_t)base.integer;

	if (exponent.is_real)
		return (uint64_t)integer_of_real(pow(base.real, exponent.real));
	if (exponent.integer < 0 && base.integer != 1 && base.integer != -1)
		return 0;
	for (uint64_t bits = (uint64_t)exponent.integer; bits; bits >>= 1, square *= square)
		power *= bits & 1 ? square : 1;
	return power;
}

static const char *code_of_power(const struct dtype *type, const struct array *operands)
{
	const struct array *exponent = &operands[1];
	double known = exponent->data ? array_real(exponent, 0) : NAN;

	if (!is_real(type))
		return is_real(exponent->type) ? "power_of_integer($0, $1)"
					       : "integer_power($0, $1)";
	return known == 2 ? "$0 * $0" : known == 3 ? "$0 * $0 * $0" : NULL;
}

/* NaN stays NaN. */
static double clipped(double x, double low, double high)
{
	x = x < low ? low : x;
	return x > high ? high : x;
}

static double gelu_by_tanh(double x)
{
	return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

NUMBER_FUNCTION(cast, R(0), S(0), 1, "$0", 0.1, .jumps = true);
INTEGER_FUNCTION(nonzero, R(0) != 0, 1, "$0 != 0", 0.1, .jumps = true);
INTEGER_FUNCTION(truncate, S(0), 1, "integer_of_real($0)", 0.1, .jumps = true);

NUMBER_FUNCTION(add, R(0) + R(1), U(0) + U(1), 2, "$0 + $1", 0.1);
NUMBER_FUNCTION(sub, R(0) - R(1), U(0) - U(1), 2, "$0 - $1", 0.1);
NUMBER_FUNCTION(mul, R(0) * R(1), U(0) * U(1), 2, "$0 * $1", 0.1);
NUMBER_FUNCTION(div, R(0) / R(1), quotient(S(0), S(1)), 2, "$0 / $1", 0.5,
		.integer_code = "integer_quotient($0, $1)", .amplifies = 1 << 1);
NUMBER_FUNCTION(remainder, fmod(R(0), R(1)), rest(S(0), S(1)), 2, "real_remainder($0, $1)", 10,
		.integer_code = "integer_remainder($0, $1)", .jumps = true);
INTEGER_FUNCTION(modulo, modulo(S(0), S(1)), 2, "integer_modulo($0, $1)", 10);
NUMBER_FUNCTION(pow, pow(R(0), R(1)), whole_power(v[0], v[1]), 2, "real_power($0, (float)$1)", 20,
		.special_code = code_of_power, .amplifies = 1 << 0 | 1 << 1);

INTEGER_FUNCTION(equal, v[0].is_real ? R(0) == R(1) : S(0) == S(1), 2, "$0 == $1", 0.1,
		 .jumps = true);
NUMBER_FUNCTION(where, S(0) ? R(1) : R(2), S(0) ? S(1) : S(2), 3, "$0 ? $1 : $2", 0.1);
NUMBER_FUNCTION(clip, clipped(R(0), R(1), R(2)), MIN(MAX(S(0), S(1)), S(2)), 3,
		"CLIPPED($0, $1, $2)", 0.2);
NUMBER_FUNCTION(relu, R(0) < 0 ? 0 : R(0), MAX(S(0), 0), 1, "$0 < 0 ? 0 : $0", 0.1);

REAL_FUNCTION(sqrt, sqrt(R(0)), 1, "square_root($0)", 0.6, .amplifies = 1 << 0);
REAL_FUNCTION(erf, erf(R(0)), 1, "error_function($0)", 1.5);
REAL_FUNCTION(tanh, tanh(R(0)), 1, "hyperbolic_tangent($0)", 2);
REAL_FUNCTION(sigmoid, 1 / (1 + exp(-R(0))), 1, "1 / (1 + exponential(-$0))", 1.5);
REAL_FUNCTION(gelu, R(0) / 2 * erfc(-R(0) / M_SQRT2), 1, "gelu($0)", 2);
REAL_FUNCTION(gelu_tanh, gelu_by_tanh(R(0)), 1, "gelu_by_tanh($0)", 2);
REAL_FUNCTION(scale_shift, R(0) * R(1) + R(2), 3, "MULTIPLY_ADD($0, $1, $2)", 0.1);
REAL_FUNCTION(batch_norm, (R(0) - R(3)) / sqrt(R(4) + R(5)) * R(1) + R(2), 6,
	      "($0 - $3) / square_root($4 + $5) * $1 + $2", 1.5);
