/* A window over three spatial axes. All lanes are at one position. */
#pragma once

#include "dialect.h"

#define POSITION(axis) (ORIGIN_##axis(0) + tap_##axis * DILATION_##axis)
#define IS_INSIDE(axis) (POSITION(axis) >= 0 && POSITION(axis) < SIZE_##axis)
#define ALONG(axis) for (offset tap_##axis = 0; tap_##axis < TAPS_##axis; tap_##axis++)
#define ALONG_INPUT(axis) ALONG(axis) if (IS_INSIDE(axis))
#define EACH_TAP ALONG(0) ALONG(1) ALONG(2)
#define EACH_TAP_ON_INPUT ALONG_INPUT(0) ALONG_INPUT(1) ALONG_INPUT(2)

#define TAP_IN(name) \
	(POSITION(0) * name##_STEP_0 + POSITION(1) * name##_STEP_1 + POSITION(2) * name##_STEP_2)
