/* A window over three spatial axes. All lanes are at one position. */
#pragma once

#include "dialect.h"

#define POSITION(axis) (ORIGIN_##axis(0) + tap_##axis * DILATION_##axis)
#define ALONG(axis)                                                         \
	for (offset tap_##axis = 0; tap_##axis < TAPS_##axis; tap_##axis++) \
		if (POSITION(axis) >= 0 && POSITION(axis) < SIZE_##axis)
/* Those that lie on the input. */
#define EACH_TAP ALONG(0) ALONG(1) ALONG(2)

#define TAP_IN(name) \
	(POSITION(0) * name##_STEP_0 + POSITION(1) * name##_STEP_1 + POSITION(2) * name##_STEP_2)
