#include "tests/stress/soak_growth.h"

#include <glob.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/statistics.h"

#define PARTS 5
#define PART (GROWTH_SAMPLES / PARTS)

/* The noise is what comes and goes with the jobs' phases and the clients' reconnects. */
static const struct {
	const char *name, *field;
	double noise;
} resources[RESOURCE_COUNT] = {
	[RESOURCE_MEMORY] = { "anonymous KiB", "\nRssAnon:", 1024 },
	[RESOURCE_MAPPED] = { "mapped KiB", "\nRssFile:", INFINITY }, /* jobs add to the store */
	[RESOURCE_THREADS] = { "threads", "\nThreads:", 4 },
	[RESOURCE_DESCRIPTORS] = { "descriptors", NULL, 4 },
};

static double count_descriptors(int64_t pid)
{
	char pattern[64];
	glob_t found;
	size_t count;

	snprintf(pattern, sizeof(pattern), "/proc/%" PRId64 "/fd/*", pid);
	if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
		return NAN;
	count = found.gl_pathc;
	globfree(&found);
	return (double)count;
}

int growth_sample(struct growth *growth, struct error *err)
{
	autotext status = { 0 };
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRId64 "/status", growth->pid);
	if (file_read(path, SIZE_MAX, &status, err) < 0)
		return failure(err);
	for (size_t i = 0; i < RESOURCE_COUNT; i++) {
		const char *field = resources[i].field;
		const char *line = field ? strstr(text_string(&status), field) : NULL;
		double value = line    ? strtod(line + strlen(field), NULL)
			       : field ? NAN
				       : count_descriptors(growth->pid);

		if (isnan(value))
			return fail(err, ERR_FAILED, "/proc does not give the %s",
				    resources[i].name);
		growth->samples[i][growth->count] = value;
	}
	growth->count++;
	return 0;
}

/* A leak raises the floor, whereas the rest swings with the job that happens to be running. */
static double lowest_eighth(double *samples)
{
	median(samples, PART); /* which sorts them */
	return samples[PART / 8];
}

int growth_judge(struct growth *growth, struct error *err)
{
	int status = 0;

	puts("In each fifth of the run, the first being the warm-up, the daemon's floor and peak:");
	for (size_t i = 0; i < RESOURCE_COUNT; i++) {
		double floors[PARTS];

		printf("  %-14s", resources[i].name);
		for (size_t part = 0; part < PARTS; part++) {
			double *samples = &growth->samples[i][part * PART];

			floors[part] = lowest_eighth(samples);
			printf(" %7.0f %-7.0f", floors[part], samples[PART - 1]);
		}
		putchar('\n');
		if (floors[PARTS - 1] - floors[1] > resources[i].noise)
			status = fail(err, ERR_FAILED, "growth after warm-up: %.0f %s",
				      floors[PARTS - 1] - floors[1], resources[i].name);
	}
	return status;
}
