/* Time: the monotonic clock, durations as users write them, and how long to keep waiting. */
#pragma once

#include <stdatomic.h>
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

enum stop_request {
	STOP_NONE,
	STOP_SOON, /* cancelled: keep what was found */
	STOP_NOW,  /* shutting down: leave the job to be resumed */
};

/* Every wait in a job ends at the deadline, or when *stop reaches @yields_to. */
struct cancel_token {
	double deadline;
	const atomic_int *stop; /* may be NULL */
	enum stop_request yields_to;
};

/* 0 until the token is cancelled or its deadline has passed, then ERR_STOPPED. */
int cancel_check(const struct cancel_token *cancel, struct error *err);
