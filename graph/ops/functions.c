#include "graph/ops/functions.h"

#include <math.h>

static double real_cast(const struct scalar *v)
{
	return v[0].real;
}

static uint64_t integer_cast(const struct scalar *v)
{
	return (uint64_t)v[0].integer;
}

const struct function fn_cast = {
	1, "$0", 0.1, .real = real_cast, .integer = integer_cast, .jumps = true
};

static uint64_t integer_truth(const struct scalar *v)
{
	return v[0].real != 0;
}

const struct function fn_truth = { 1, "$0 != 0", 0.1, .integer = integer_truth, .jumps = true };

const struct function fn_truncate = { 1, "integer_of_real($0)", 0.1, .integer = integer_cast,
				      .jumps = true };

static double real_add(const struct scalar *v)
{
	return v[0].real + v[1].real;
}

static uint64_t integer_add(const struct scalar *v)
{
	return (uint64_t)v[0].integer + (uint64_t)v[1].integer;
}

const struct function fn_add = { 2, "$0 + $1", 0.1, .real = real_add, .integer = integer_add };

static double real_sub(const struct scalar *v)
{
	return v[0].real - v[1].real;
}

static uint64_t integer_sub(const struct scalar *v)
{
	return (uint64_t)v[0].integer - (uint64_t)v[1].integer;
}

const struct function fn_sub = { 2, "$0 - $1", 0.1, .real = real_sub, .integer = integer_sub };

static double real_mul(const struct scalar *v)
{
	return v[0].real * v[1].real;
}

static uint64_t integer_mul(const struct scalar *v)
{
	return (uint64_t)v[0].integer * (uint64_t)v[1].integer;
}

const struct function fn_mul = { 2, "$0 * $1", 0.1, .real = real_mul, .integer = integer_mul };

static double real_div(const struct scalar *v)
{
	return v[0].real / v[1].real;
}

static uint64_t integer_div(const struct scalar *v)
{
	int64_t a = v[0].integer, b = v[1].integer;

	return b == 0 ? 0 : b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
}

const struct function fn_div = { 2,
				 "$0 / $1",
				 0.5,
				 .real = real_div,
				 .integer = integer_div,
				 .integer_code = "integer_quotient($0, $1)",
				 .amplifies = 1 << 1 };

static double real_remainder(const struct scalar *v)
{
	return fmod(v[0].real, v[1].real);
}

static uint64_t integer_remainder(const struct scalar *v)
{
	int64_t b = v[1].integer;

	return b == 0 || b == -1 ? 0 : (uint64_t)(v[0].integer % b);
}

const struct function fn_remainder = { 2,
				       "real_remainder($0, $1)",
				       10,
				       .real = real_remainder,
				       .integer = integer_remainder,
				       .integer_code = "integer_remainder($0, $1)",
				       .jumps = true };

static uint64_t integer_modulo(const struct scalar *v)
{
	int64_t rest = (int64_t)integer_remainder(v), b = v[1].integer;

	return (uint64_t)(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest);
}

const struct function fn_modulo = { 2, "integer_modulo($0, $1)", 10, .integer = integer_modulo };

static const char *code_of_power(const struct dtype *type, const struct array *operands)
{
	const struct array *exponent = &operands[1];
	double known = exponent->data ? array_real(exponent, 0) : NAN;

	if (!is_real(type))
		return is_real(exponent->type) ? "power_of_integer($0, $1)"
					       : "integer_power($0, $1)";
	return known == 2 ? "$0 * $0" : known == 3 ? "$0 * $0 * $0" : NULL;
}

static double real_pow(const struct scalar *v)
{
	return pow(v[0].real, v[1].real);
}

static uint64_t integer_pow(const struct scalar *v)
{
	uint64_t power = 1, square = (uint64_t)v[0].integer;

	if (v[1].is_real)
		return (uint64_t)integer_of_real(real_pow(v));
	if (v[1].integer < 0 && v[0].integer != 1 && v[0].integer != -1)
		return 0;
	for (uint64_t bits = (uint64_t)v[1].integer; bits; bits >>= 1, square *= square)
		power *= bits & 1 ? square : 1;
	return power;
}

const struct function fn_pow = { 2,
				 "real_power($0, (float)$1)",
				 20,
				 .real = real_pow,
				 .integer = integer_pow,
				 .special_code = code_of_power,
				 .amplifies = 1 << 0 | 1 << 1 };

static uint64_t integer_equal(const struct scalar *v)
{
	return v[0].is_real ? v[0].real == v[1].real : v[0].integer == v[1].integer;
}

const struct function fn_equal = { 2, "$0 == $1", 0.1, .integer = integer_equal, .jumps = true };

static double real_where(const struct scalar *v)
{
	return v[v[0].integer ? 1 : 2].real;
}

static uint64_t integer_where(const struct scalar *v)
{
	return (uint64_t)v[v[0].integer ? 1 : 2].integer;
}

const struct function fn_where = { 3, "$0 ? $1 : $2", 0.1, .real = real_where,
				   .integer = integer_where };

static double real_clip(const struct scalar *v)
{
	double x = v[0].real < v[1].real ? v[1].real : v[0].real;

	return x > v[2].real ? v[2].real : x;
}

static uint64_t integer_clip(const struct scalar *v)
{
	return (uint64_t)MIN(MAX(v[0].integer, v[1].integer), v[2].integer);
}

const struct function fn_clip = { 3, "CLIPPED($0, $1, $2)", 0.2, .real = real_clip,
				  .integer = integer_clip };

static double real_relu(const struct scalar *v)
{
	return v[0].real < 0 ? 0 : v[0].real;
}

static uint64_t integer_relu(const struct scalar *v)
{
	return (uint64_t)MAX(v[0].integer, 0);
}

const struct function fn_relu = { 1, "$0 < 0 ? 0 : $0", 0.1, .real = real_relu,
				  .integer = integer_relu };

static double real_sqrt(const struct scalar *v)
{
	return sqrt(v[0].real);
}

const struct function fn_sqrt = { 1, "square_root($0)", 0.6, .real = real_sqrt,
				  .amplifies = 1 << 0 };

static double real_erf(const struct scalar *v)
{
	return erf(v[0].real);
}

const struct function fn_erf = { 1, "error_function($0)", 1.5, .real = real_erf };

static double real_tanh(const struct scalar *v)
{
	return tanh(v[0].real);
}

const struct function fn_tanh = { 1, "hyperbolic_tangent($0)", 2, .real = real_tanh };

static double real_sigmoid(const struct scalar *v)
{
	return 1 / (1 + exp(-v[0].real));
}

const struct function fn_sigmoid = { 1, "1 / (1 + exponential(-$0))", 1.5, .real = real_sigmoid };

static double real_gelu(const struct scalar *v)
{
	return v[0].real / 2 * erfc(-v[0].real / M_SQRT2);
}

const struct function fn_gelu = { 1, "gelu($0)", 2, .real = real_gelu };

static double real_gelu_tanh(const struct scalar *v)
{
	double x = v[0].real;

	return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

const struct function fn_gelu_tanh = { 1, "gelu_by_tanh($0)", 2, .real = real_gelu_tanh };

static double real_scale_shift(const struct scalar *v)
{
	return v[0].real * v[1].real + v[2].real;
}

const struct function fn_scale_shift = { 3, "MULTIPLY_ADD($0, $1, $2)", 0.1,
					 .real = real_scale_shift };

static double real_batch_norm(const struct scalar *v)
{
	return (v[0].real - v[3].real) / sqrt(v[4].real + v[5].real) * v[1].real + v[2].real;
}

const struct function fn_batch_norm = { 6, "($0 - $3) / square_root($4 + $5) * $1 + $2", 1.5,
					.real = real_batch_norm };
