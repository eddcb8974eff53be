/* Implicit GEMM: a tile is any MR pixels of y, and its rows of A are fetched straight from x. */
#pragma once

#include "pixels.cl"

KERNEL void conv2d(PARAMETERS)
{
	struct operands operands = { x, packed, { y, BIAS, RESIDUAL } };

	MULTIPLY(operands);
}
