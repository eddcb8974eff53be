/*
 * start-race BASELINE COMMAND [ARGUMENT...]
 *
 * Runs two programs in turns, each from its start to its exit. Prints their median times, and the
 * median of the ratios.
 */
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/process.h"
#include "base/statistics.h"

#define ROUNDS 1000

static int time_run(const char *const *argv, double *seconds, struct error *err)
{
	double start = clock_now();
	pid_t pid;
	int status;

	if (process_spawn(&(struct spawn){ argv, { STDIN_FILENO, -1, STDERR_FILENO }, 3, false },
			  &pid, err) < 0)
		return failure(err);
	status = process_wait(pid);
	*seconds = clock_now() - start;
	return status == 0 ? 0
			   : fail(err, ERR_FAILED, "%s %s", argv[0], process_ending(status).string);
}

int main(int argc, char **argv)
{
	static double baseline[ROUNDS], command[ROUNDS], ratios[ROUNDS];
	struct error err = { ERR_INPUT, "usage: start-race BASELINE COMMAND [ARGUMENT...]" };

	for (size_t i = 0; i < ROUNDS; i++) {
		if (argc < 3 ||
		    time_run((const char *[]){ argv[1], NULL }, &baseline[i], &err) < 0 ||
		    time_run((const char *const *)argv + 2, &command[i], &err) < 0) {
			log_error("%s", err.message);
			return 1;
		}
		ratios[i] = command[i] / baseline[i];
	}
	printf("%.2f ms against %.2f ms, %.2fx\n", 1e3 * median(command, ROUNDS),
	       1e3 * median(baseline, ROUNDS), median(ratios, ROUNDS));
	return 0;
}
