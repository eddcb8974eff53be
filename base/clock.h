/* Time: the monotonic clock, and durations as users write them. */
#pragma once

#include <time.h>

#include "base/error.h"

/* Seconds since some fixed moment. */
double clock_now(void);
struct timespec clock_timespec(double seconds);
void clock_sleep(double seconds);

/* Reads "250ms", "90", "1.5s", "10m", "1h30m" or "2d" as seconds above zero. */
int duration_parse(const char *string, double *seconds, struct error *err);

struct duration_text {
	char string[32];
};

/* Three digits and a fitting unit, such as "41.2 us". */
struct duration_text duration_format(double seconds);
