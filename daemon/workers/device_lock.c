#include "daemon/workers/device_lock.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"

#define RETRY_SECONDS 0.002
#define STUCK_WAIT_SECONDS 0.25
/* About as long as another engine's play-off holds a lock. */
#define PLAYOFF_LOCK_SECONDS 3

/* Whoever waits for the device holds the turnstile, so that a busy holder cannot starve it. */
enum lock_byte {
	TURNSTILE,
	DEVICE,
};

/* Opens before it creates: in a sticky directory, O_CREAT is refused on another user's file. */
static int open_shared_file(const char *path)
{
	const int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
	int fd = open(path, flags);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	fd = open(path, flags | O_CREAT | O_EXCL, 0666);
	if (fd < 0)
		return open(path, flags);
	fchmod(fd, 0666);
	return fd;
}

static char *lock_path(const struct settings *settings, const char *device)
{
	return format_string("%s/autotuned-%s.lock", settings->lock_dir, device);
}

/* A stuck lock must not eat a whole budget. */
double device_lock_wait(const struct settings *settings, double budget)
{
	return budget > 0 ? MIN(settings->lock_wait, MAX(budget / 3, PLAYOFF_LOCK_SECONDS))
			  : settings->lock_wait;
}

int device_lock_check(const struct settings *settings, const char *device, struct error *err)
{
	autofree char *path = lock_path(settings, device);
	autoclose int fd = open_shared_file(path);

	return fd < 0 ? fail_errno(err, "cannot open a lock in %s", settings->lock_dir) : 0;
}

static int set_lock(int fd, enum lock_byte byte, short type)
{
	struct flock range = { .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };

	return fcntl(fd, F_OFD_SETLK, &range);
}

static int wait_for(struct device_lock *lock, enum lock_byte byte, short type, double give_up,
		    const struct cancel_token *cancel, struct error *err)
{
	while (!lock->missed && set_lock(lock->fd, byte, type) < 0) {
		lock->missed = (errno != EAGAIN && errno != EACCES) || clock_now() >= give_up;
		if (cancel_check(cancel, err) < 0)
			return fail_at(err, "other tuning holds the device's lock");
		clock_sleep(RETRY_SECONDS);
	}
	return 0;
}

int device_lock_take(struct device_lock *lock, struct locking *locking, const char *device,
		     enum lock_mode mode, const struct cancel_token *cancel, struct error *err)
{
	const struct settings *settings = locking->settings;
	double give_up = clock_now() + (locking->is_stuck ? MIN(locking->wait, STUCK_WAIT_SECONDS)
							  : locking->wait);
	autofree char *path = NULL;

	if (!settings->device_lock)
		return 0;
	path = lock_path(settings, device);
	lock->fd = open_shared_file(path);
	lock->missed = lock->fd < 0;
	if (wait_for(lock, TURNSTILE, F_WRLCK, give_up, cancel, err) < 0 ||
	    wait_for(lock, DEVICE, mode == LOCK_TO_TIME ? F_WRLCK : F_RDLCK, give_up, cancel, err) <
		    0)
		return failure(err);
	locking->is_stuck = lock->missed;
	if (lock->fd >= 0)
		set_lock(lock->fd, TURNSTILE, F_UNLCK);
	return 0;
}

void device_lock_release(struct device_lock *lock)
{
	close_descriptor(&lock->fd);
}
