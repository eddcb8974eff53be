/*
 * Linked into a daemon, this puts its clock ahead by a second for each byte of the file "skipped".
 * The file "ahead" does the same to the wall clock alone.
 */
#include <pthread.h>
#include <sys/stat.h>
#include <time.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
int __real_clock_gettime(clockid_t clock, struct timespec *now);
int __wrap_clock_gettime(clockid_t clock, struct timespec *now);
int __real_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
				  clockid_t clock, const struct timespec *until);
int __wrap_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
				  clockid_t clock, const struct timespec *until);

static time_t seconds_in(const char *path)
{
	struct stat file;

	return stat(path, &file) == 0 ? file.st_size : 0;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	int status = __real_clock_gettime(clock, now);

	now->tv_sec += seconds_in("skipped") + (clock == CLOCK_REALTIME ? seconds_in("ahead") : 0);
	return status;
}

int __wrap_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
				  clockid_t clock, const struct timespec *until)
{
	const struct timespec real = { until->tv_sec - seconds_in("skipped"), until->tv_nsec };

	return __real_pthread_cond_clockwait(condition, mutex, clock, &real);
}
/* NOLINTEND(bugprone-reserved-identifier) */
