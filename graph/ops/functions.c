#include "graph/ops/functions.h"

#include <math.h>

/* An operand as a real, as a signed integer, and as one that wraps around. */
#define R(i) v[i].real
#define S(i) v[i].integer
#define U(i) (uint64_t) v[i].integer

static struct scalar scalar_of_bits(const struct dtype *type, uint64_t bits)
{
	int64_t integer = dtype_widen(type, bits);
	bool is_unsigned = type->class == DTYPE_UNSIGNED;

	return (struct scalar){ is_unsigned ? (double)(uint64_t)integer : (double)integer, integer,
				false, is_unsigned };
}

static struct scalar scalar_of_real(double real)
{
	return (struct scalar){ real, integer_of_real(real), true, false };
}

struct scalar scalar_at(const struct array *array, int64_t index)
{
	return is_real(array->type)
		       ? scalar_of_real(array_real(array, index))
		       : scalar_of_bits(array->type, (uint64_t)array_integer(array, index));
}

void scalar_store(const struct dtype *type, void *data, int64_t index, struct scalar value)
{
	if (value.is_real)
		store_real(type, data, index, value.real);
	else
		store_integer(type, data, index, value.integer);
}

bool scalar_is_less(struct scalar a, struct scalar b)
{
	return a.is_real       ? a.real < b.real
	       : a.is_unsigned ? (uint64_t)a.integer < (uint64_t)b.integer
			       : a.integer < b.integer;
}

struct scalar function_value(const struct function *function, const struct dtype *type,
			     const struct scalar *operands)
{
	return is_real(type) ? scalar_of_real(dtype_round(type, function->real(operands)))
			     : scalar_of_bits(type, function->integer(operands));
}

const char *function_code(const struct function *function, const struct dtype *type,
			  const struct array *operands)
{
	const char *code = function->special_code ? function->special_code(type, operands) : NULL;

	if (!code && operands->type == FLOAT64)
		code = function->double_code;
	if (!code && !is_real(type))
		code = function->integer_code;
	return code ? code : function->code;
}

static bool equal(struct scalar a, struct scalar b)
{
	return a.is_real ? a.real == b.real : a.integer == b.integer;
}

/* With these three, NaN stays NaN. */
static struct scalar larger(struct scalar a, struct scalar b)
{
	return scalar_is_less(b, a) || isnan(a.real) ? a : b;
}

static struct scalar smaller(struct scalar a, struct scalar b)
{
	return scalar_is_less(a, b) || isnan(a.real) ? a : b;
}

static struct scalar clipped(struct scalar x, struct scalar low, struct scalar high)
{
	x = scalar_is_less(x, low) ? low : x;
	return scalar_is_less(high, x) ? high : x;
}

static double within_unit(double x)
{
	return x < 0 ? 0 : x > 1 ? 1 : x;
}

static uint64_t quotient(const struct scalar *v)
{
	if (S(1) == 0)
		return 0;
	return v->is_unsigned ? U(0) / U(1) : S(1) == -1 ? -U(0) : (uint64_t)(S(0) / S(1));
}

static int64_t rest(const struct scalar *v)
{
	if (S(1) == 0)
		return 0;
	return v->is_unsigned ? (int64_t)(U(0) % U(1)) : S(1) == -1 ? 0 : S(0) % S(1);
}

static int64_t modulo(const struct scalar *v)
{
	int64_t left = rest(v);

	return !v->is_unsigned && left != 0 && (left < 0) != (S(1) < 0) ? left + S(1) : left;
}

static double real_floor_rest(double a, double b)
{
	a = fmod(a, b);
	return a == 0 ? copysign(0, b) : (a < 0) != (b < 0) ? a + b : a;
}

static const char *unsigned_quotient(const struct dtype *type, const struct array *operands)
{
	(void)operands;
	return type->class == DTYPE_UNSIGNED ? "$1 ? $0 / $1 : 0" : NULL;
}

static const char *unsigned_rest(const struct dtype *type, const struct array *operands)
{
	(void)operands;
	return type->class == DTYPE_UNSIGNED ? "$1 ? $0 % $1 : 0" : NULL;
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
		return is_real(exponent->type) ? "power_of_integer($0, (float)$1)"
					       : "integer_power($0, $1)";
	return known == 2 ? "$0 * $0" : known == 3 ? "$0 * $0 * $0" : NULL;
}

/* Kernels hold a 16-bit float as its bits. */
static const char *code_of_conversion(const struct dtype *type, const struct array *operands)
{
	return operands->type == FLOAT16    ? "from_float16($0)"
	       : operands->type == BFLOAT16 ? "from_bfloat16($0)"
	       : type == FLOAT16	    ? "to_float16($0)"
	       : type == BFLOAT16	    ? "to_bfloat16($0)"
					    : NULL;
}

/* To a uint8. NaN gives 0. */
static double quantised(const struct scalar *v)
{
	return fmin(fmax(rintf((float)R(0) / (float)R(2)) + R(1), 0), UINT8_MAX);
}

static double gelu_by_tanh(double x)
{
	return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

static double softplus(double x)
{
	return (x > 0 ? x : 0) + log1p(exp(-fabs(x)));
}

#define PREDICATE(name, value, arity, code, ...) \
	INTEGER_FUNCTION(name, value, arity, code, 0.1, .is_predicate = true, __VA_ARGS__)
/* One that the C library has under the same name. */
#define LIBRARY_FUNCTION(name, ...) \
	REAL_FUNCTION(name, name(R(0)), 1, "MATH(" #name ", $0)", __VA_ARGS__)

NUMBER_FUNCTION(cast, R(0), S(0), 1, "$0", 0.1);
REAL_FUNCTION(convert, R(0), 1, "$0", 0.5, .special_code = code_of_conversion);
INTEGER_FUNCTION(truncate, S(0), 1, "integer_of_real($0)", 0.1, .jumps = true);
INTEGER_FUNCTION(small_integer, S(0), 1, "$0 == $0 ? (int)$0 : 0", 0.1, .jumps = true);
INTEGER_FUNCTION(quantize, quantised(v), 3, "quantised($0 / $2, $1)", 0.7, .jumps = true);
INTEGER_FUNCTION(flip_sign, U(0) ^ 0x80, 1, "$0 ^ 0x80", 0.1);
REAL_FUNCTION(dequantize, (R(0) - R(1)) * R(2), 3, "(float)($0 - $1) * $2", 0.2);

NUMBER_FUNCTION(add, R(0) + R(1), U(0) + U(1), 2, "$0 + $1", 0.1);
NUMBER_FUNCTION(sub, R(0) - R(1), U(0) - U(1), 2, "$0 - $1", 0.1);
NUMBER_FUNCTION(mul, R(0) * R(1), U(0) * U(1), 2, "$0 * $1", 0.1);
NUMBER_FUNCTION(div, R(0) / R(1), quotient(v), 2, "$0 / $1", 0.5,
		.integer_code = "integer_quotient($0, $1)", .special_code = unsigned_quotient,
		.amplifies = 1 << 1);
NUMBER_FUNCTION(remainder, fmod(R(0), R(1)), rest(v), 2, "real_remainder($0, $1)", 10,
		.integer_code = "integer_remainder($0, $1)", .special_code = unsigned_rest,
		.jumps = true);
NUMBER_FUNCTION(modulo, real_floor_rest(R(0), R(1)), modulo(v), 2,
		"with_sign_of(real_remainder($0, $1), $1)", 10,
		.integer_code = "integer_modulo($0, $1)", .special_code = unsigned_rest,
		.jumps = true);
NUMBER_FUNCTION(pow, pow(R(0), R(1)), whole_power(v[0], v[1]), 2, "real_power($0, (float)$1)", 20,
		.double_code = "real_power($0, (double)$1)", .special_code = code_of_power,
		.amplifies = 1 << 0 | 1 << 1);
NUMBER_FUNCTION(neg, -R(0), -U(0), 1, "-$0", 0.1);
NUMBER_FUNCTION(abs, fabs(R(0)), R(0) < 0 ? -U(0) : U(0), 1, "MATH(fabs, $0)", 0.1,
		.integer_code = "$0 < 0 ? -$0 : $0");
NUMBER_FUNCTION(sign,
		R(0) > 0   ? 1
		: R(0) < 0 ? -1
			   : R(0),
		(R(0) > 0) - (R(0) < 0), 1, "$0 > 0 ? 1 : $0 < 0 ? -1 : $0", 0.2, .jumps = true);
REAL_FUNCTION(reciprocal, 1 / R(0), 1, "1 / $0", 0.5, .amplifies = 1 << 0);
NUMBER_FUNCTION(max, larger(v[0], v[1]).real, larger(v[0], v[1]).integer, 2,
		"($0 > $1) | ($0 != $0) ? $0 : $1", 0.2);
NUMBER_FUNCTION(min, smaller(v[0], v[1]).real, smaller(v[0], v[1]).integer, 2,
		"($0 < $1) | ($0 != $0) ? $0 : $1", 0.2);
REAL_FUNCTION(log_add_exp,
	      R(0) == R(1) ? R(0) + M_LN2 : larger(v[0], v[1]).real + softplus(-fabs(R(0) - R(1))),
	      2, "($0 > $1 ? $0 : $1) + softplus($0 == $1 ? 0 : -MATH(fabs, $0 - $1))", 20);
NUMBER_FUNCTION(second, R(1), S(1), 2, "$1", 0);
LIBRARY_FUNCTION(floor, 0.2, .jumps = true);
LIBRARY_FUNCTION(ceil, 0.2, .jumps = true);
LIBRARY_FUNCTION(rint, 0.2, .jumps = true);

PREDICATE(nonzero, R(0) != 0, 1, "$0 != 0", .jumps = true);
PREDICATE(equal, equal(v[0], v[1]), 2, "$0 == $1", .jumps = true);
PREDICATE(less, scalar_is_less(v[0], v[1]), 2, "$0 < $1", .jumps = true);
PREDICATE(greater, scalar_is_less(v[1], v[0]), 2, "$0 > $1", .jumps = true);
PREDICATE(at_most, scalar_is_less(v[0], v[1]) || equal(v[0], v[1]), 2, "$0 <= $1", .jumps = true);
PREDICATE(at_least, scalar_is_less(v[1], v[0]) || equal(v[0], v[1]), 2, "$0 >= $1", .jumps = true);
PREDICATE(is_nan, isnan(R(0)) != 0, 1, "$0 != $0", .jumps = false);
PREDICATE(is_inf, isinf(R(0)) && (R(0) > 0 ? R(1) : R(2)) != 0, 3,
	  "($0 == INFINITY && $1 != 0) || ($0 == -INFINITY && $2 != 0)", .jumps = false);
PREDICATE(not, !S(0), 1, "!$0", .jumps = false);
PREDICATE(and, S(0) && S(1), 2, "$0 && $1", .jumps = false);
PREDICATE(or, S(0) || S(1), 2, "$0 || $1", .jumps = false);
PREDICATE(xor, !S(0) != !S(1), 2, "!$0 != !$1", .jumps = false);
NUMBER_FUNCTION(where, S(0) ? R(1) : R(2), S(0) ? S(1) : S(2), 3, "$0 ? $1 : $2", 0.1);

INTEGER_FUNCTION(bit_not, ~U(0), 1, "~$0", 0.1);
INTEGER_FUNCTION(bit_and, U(0) & U(1), 2, "$0 & $1", 0.1);
INTEGER_FUNCTION(bit_or, U(0) | U(1), 2, "$0 | $1", 0.1);
INTEGER_FUNCTION(bit_xor, U(0) ^ U(1), 2, "$0 ^ $1", 0.1);
INTEGER_FUNCTION(shift_left, U(1) < 64 ? U(0) << U(1) : 0, 2,
		 "(uint64)$1 < 64 ? (uint64)$0 << $1 : 0", 0.2);
INTEGER_FUNCTION(shift_right,
		 R(0) < 0 ? ~(U(1) < 64 ? ~U(0) >> U(1) : 0) : (U(1) < 64 ? U(0) >> U(1) : 0), 2,
		 "(uint64)$1 < 8 * sizeof($0) ? $0 >> $1 : $0 < 0 ? -1 : 0", 0.2);

REAL_FUNCTION(sqrt, sqrt(R(0)), 1, "square_root($0)", 0.6, .amplifies = 1 << 0);
REAL_FUNCTION(exp, exp(R(0)), 1, "exponential($0)", 1);
REAL_FUNCTION(erf, erf(R(0)), 1, "error_function($0)", 1.5);
REAL_FUNCTION(tanh, tanh(R(0)), 1, "hyperbolic_tangent($0)", 2);
LIBRARY_FUNCTION(log, 15, .amplifies = 1 << 0);
LIBRARY_FUNCTION(log1p, 20, .amplifies = 1 << 0);
LIBRARY_FUNCTION(expm1, 20);
LIBRARY_FUNCTION(sin, 15);
LIBRARY_FUNCTION(cos, 15);
LIBRARY_FUNCTION(tan, 30, .amplifies = 1 << 0);
LIBRARY_FUNCTION(asin, 20, .amplifies = 1 << 0);
LIBRARY_FUNCTION(acos, 20, .amplifies = 1 << 0);
LIBRARY_FUNCTION(atan, 20);
LIBRARY_FUNCTION(sinh, 30);
LIBRARY_FUNCTION(cosh, 30);
LIBRARY_FUNCTION(asinh, 30);
LIBRARY_FUNCTION(acosh, 30, .amplifies = 1 << 0);
LIBRARY_FUNCTION(atanh, 30, .amplifies = 1 << 0);

NUMBER_FUNCTION(clip, clipped(v[0], v[1], v[2]).real, clipped(v[0], v[1], v[2]).integer, 3,
		"CLIPPED($0, $1, $2)", 0.2);
NUMBER_FUNCTION(relu, R(0) < 0 ? 0 : R(0), R(0) < 0 ? 0 : S(0), 1, "$0 < 0 ? 0 : $0", 0.1);
NUMBER_FUNCTION(leaky_relu, R(0) < 0 ? R(0) * R(1) : R(0), R(0) < 0 ? U(0) * U(1) : U(0), 2,
		"$0 < 0 ? $0 * $1 : $0", 0.2);
REAL_FUNCTION(thresholded_relu, R(0) > R(1) ? R(0) : 0, 2, "$0 > $1 ? $0 : 0", 0.1, .jumps = true);
REAL_FUNCTION(shrink,
	      R(0) < -R(2)  ? R(0) + R(1)
	      : R(0) > R(2) ? R(0) - R(1)
			    : 0,
	      3, "$0 < -$2 ? $0 + $1 : $0 > $2 ? $0 - $1 : 0", 0.3, .jumps = true);
REAL_FUNCTION(elu, R(0) < 0 ? R(1) * expm1(R(0)) : R(0), 2,
	      "$0 < 0 ? $1 * (exponential($0) - 1) : $0", 1.5);
REAL_FUNCTION(selu, R(2) * (R(0) < 0 ? R(1) * expm1(R(0)) : R(0)), 3,
	      "$2 * ($0 < 0 ? $1 * (exponential($0) - 1) : $0)", 1.5);
REAL_FUNCTION(celu, R(0) < 0 ? R(1) * expm1(R(0) / R(1)) : R(0), 2,
	      "$0 < 0 ? $1 * (exponential($0 / $1) - 1) : $0", 2);
REAL_FUNCTION(sigmoid, 1 / (1 + exp(-R(0))), 1, "1 / (1 + exponential(-$0))", 1.5);
REAL_FUNCTION(swish, R(0) / (1 + exp(-R(1) * R(0))), 2, "$0 / (1 + exponential(-$1 * $0))", 1.5);
REAL_FUNCTION(hard_sigmoid, within_unit(R(0) * R(1) + R(2)), 3, "CLIPPED($0 * $1 + $2, 0, 1)", 0.3);
REAL_FUNCTION(hard_swish, R(0) * within_unit(R(0) / 6 + 0.5), 1,
	      "$0 * CLIPPED($0 / 6 + 0.5F, 0, 1)", 0.6);
REAL_FUNCTION(softplus, softplus(R(0)), 1, "softplus($0)", 20);
REAL_FUNCTION(softsign, R(0) / (1 + fabs(R(0))), 1, "$0 / (1 + MATH(fabs, $0))", 0.6);
REAL_FUNCTION(mish, R(0) * tanh(softplus(R(0))), 1, "mish($0)", 2,
	      .double_code = "$0 * hyperbolic_tangent(softplus($0))");
REAL_FUNCTION(scaled_tanh, R(1) * tanh(R(2) * R(0)), 3, "$1 * hyperbolic_tangent($2 * $0)", 2);
REAL_FUNCTION(gelu, R(0) / 2 * erfc(-R(0) / M_SQRT2), 1, "gelu($0)", 2,
	      .double_code = "$0 / 2 * MATH(erfc, $0 * -0.7071067811865476)");
REAL_FUNCTION(
	gelu_tanh, gelu_by_tanh(R(0)), 1, "gelu_by_tanh($0)", 2,
	.double_code =
		"$0 / (1 + exponential(-1.5957691216057308 * $0 * (1 + 0.044715 * $0 * $0)))");
REAL_FUNCTION(scale_shift, R(0) * R(1) + R(2), 3, "MULTIPLY_ADD($0, $1, $2)", 0.1,
	      .double_code = "$0 * $1 + $2");
REAL_FUNCTION(batch_norm, (R(0) - R(3)) / sqrt(R(4) + R(5)) * R(1) + R(2), 6,
	      "($0 - $3) / square_root($4 + $5) * $1 + $2", 1.5);
