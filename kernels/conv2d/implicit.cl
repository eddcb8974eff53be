/* Implicit GEMM: a tile is any MR pixels of y, and its rows of A are fetched straight from x. */
#pragma once

#include "pixels.cl"

KERNEL void conv2d(PARAMETERS)
{
	struct operands operands = { x + X_START, packed, { y + Y_START, BIAS, RESIDUAL } };

	MULTIPLY(operands);
}
