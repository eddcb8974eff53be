#include "store/db/seal.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/memory.h"

#define NANOSECONDS 1000000000

/* Of the data file, where LMDB takes no locks. */
enum locked_byte {
	BYTE_WRITERS,
	BYTE_WRITING, /* held by a writer that has found the store sound */
};

static int lock_byte(int fd, enum locked_byte byte, short type, int command)
{
	struct flock lock = { .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };

	return (int)TEMP_FAILURE_RETRY(fcntl(fd, command, &lock));
}

static int await_byte(int fd, enum locked_byte byte, short type, struct error *err)
{
	return lock_byte(fd, byte, type, F_OFD_SETLKW) < 0
		       ? fail_errno(err, "cannot lock the store")
		       : 0;
}

int seal_hold_writers(int data_fd, struct error *err)
{
	return await_byte(data_fd, BYTE_WRITERS, F_RDLCK, err);
}

int seal_take_hold(const struct seal *seal, int *fd, struct error *err)
{
	*fd = open(seal->data_path, O_RDONLY | O_CLOEXEC);
	return *fd < 0 ? fail_errno(err, "cannot read the store %s", seal->dir)
		       : seal_hold_writers(*fd, err);
}

void seal_release_writers(int data_fd)
{
	lock_byte(data_fd, BYTE_WRITING, F_UNLCK, F_OFD_SETLK);
	lock_byte(data_fd, BYTE_WRITERS, F_UNLCK, F_OFD_SETLK);
}

static uint64_t nanoseconds_of(struct timespec time)
{
	return (uint64_t)time.tv_sec * NANOSECONDS + (uint64_t)time.tv_nsec;
}

/* Zero if there is no such file. */
static struct file_state state_of(const char *path)
{
	struct stat file;

	if (stat(path, &file) < 0)
		return (struct file_state){ 0 };
	return (struct file_state){ file.st_ino, (uint64_t)file.st_size,
				    nanoseconds_of(file.st_mtim), nanoseconds_of(file.st_ctim) };
}

static bool states_equal(const struct file_state *a, const struct file_state *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

static bool matches(const struct seal *seal, const struct file_state *state)
{
	struct file_state sealed;

	return states_equal(&seal->unwritten, state) ||
	       (pread(seal->fd, &sealed, sizeof(sealed), 0) == sizeof(sealed) &&
		states_equal(&sealed, state));
}

static bool write_state(const struct seal *seal, const struct file_state *state)
{
	return pwrite(seal->fd, state, sizeof(*state), 0) == sizeof(*state);
}

/* It is not synced: after a power cut, an old seal only costs a check. */
static void renew(struct seal *seal)
{
	struct file_state state = state_of(seal->data_path);
	uint64_t earlier = state.modified - 1;

	if (state.inode != seal->inode || matches(seal, &state))
		return;
	/* Set back, or another program's write in the same clock tick would leave the same time. */
	futimens(seal->data_fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT },
						     { (time_t)(earlier / NANOSECONDS),
						       (long)(earlier % NANOSECONDS) } });
	state = state_of(seal->data_path);
	if (!write_state(seal, &state))
		seal->unwritten = state;
}

void seal_break(struct seal *seal)
{
	seal->is_broken = true;
	write_state(seal, &(struct file_state){ 0 });
}

int seal_begin_check(struct seal *seal, struct error *err)
{
	struct file_state state = state_of(seal->data_path);

	if (seal->refusal && states_equal(&seal->checked, &state))
		return fail(err, ERR_FAILED, "%s", seal->refusal);
	free(STEAL(seal->refusal));
	seal->checked = state;
	return 0;
}

int seal_end_check(struct seal *seal, const struct findings *findings, struct error *err)
{
	seal->is_broken = findings_refuse(findings, seal->dir, err) < 0;
	if (!seal->is_broken)
		return 0;
	if (matches(seal, &seal->checked))
		seal_break(seal);
	seal->refusal = xstrdup(err->message);
	return failure(err);
}

static int fail_replaced(const struct seal *seal, struct error *err)
{
	return fail(err, ERR_FAILED, "%s was moved or replaced while in use; restart the daemon",
		    seal->data_path);
}

int seal_check(const struct seal *seal, struct error *err)
{
	if (state_of(seal->data_path).inode != seal->inode)
		return fail_replaced(seal, err);
	return seal->is_broken ? fail(err, ERR_FAILED,
				      "the store %s is damaged; run `autotune check`", seal->dir)
			       : 0;
}

int seal_lock(struct seal *seal, struct error *err)
{
	struct file_state state;

	if (seal->write_errno)
		return fail(err, ERR_FAILED, "the store %s can only be read: %s", seal->dir,
			    strerror(seal->write_errno));
	if (await_byte(seal->data_fd, BYTE_WRITERS, F_WRLCK, err) < 0)
		return failure(err);
	if (seal->is_ignored)
		return 0;
	state = state_of(seal->data_path);
	if (state.inode != seal->inode)
		return fail_replaced(seal, err);
	return seal->is_broken || !matches(seal, &state);
}

int seal_begin_write(struct seal *seal, struct error *err)
{
	return await_byte(seal->data_fd, BYTE_WRITING, F_WRLCK, err);
}

void seal_end_write(struct seal *seal)
{
	if (!seal->is_broken)
		renew(seal);
	seal_release_writers(seal->data_fd);
}

/* In the middle of a write the seal is out of date, but the writer has found the store sound. */
bool seal_is_intact(const struct seal *seal)
{
	struct file_state state;
	bool result;

	if (lock_byte(seal->data_fd, BYTE_WRITING, F_RDLCK, F_OFD_SETLK) < 0)
		return errno == EAGAIN;
	state = state_of(seal->data_path);
	result = state.inode == seal->inode && matches(seal, &state);
	seal_release_writers(seal->data_fd);
	return result;
}

int seal_open(struct seal *seal, const char *dir, struct error *err)
{
	struct stat file;

	seal->dir = dir;
	seal->data_path = format_string("%s/" DATA_FILE, dir);
	seal->path = format_string("%s/seal", dir);
	seal->data_fd = open(seal->data_path, O_RDWR | O_CLOEXEC);
	if (seal->data_fd < 0 && (errno == EROFS || errno == EACCES || errno == EPERM)) {
		seal->write_errno = errno;
		seal->data_fd = open(seal->data_path, O_RDONLY | O_CLOEXEC);
	}
	if (seal->data_fd < 0 || fstat(seal->data_fd, &file) < 0)
		return fail_errno(err, "cannot open the store %s", dir);
	seal->inode = file.st_ino;
	seal->fd = open(seal->path, (seal->write_errno ? O_RDONLY : O_RDWR) | O_CLOEXEC);
	return 0;
}

void seal_create_file(struct seal *seal)
{
	if (seal->fd < 0)
		seal->fd = open(seal->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
}

void seal_close(struct seal *seal)
{
	close_descriptor(&seal->data_fd);
	close_descriptor(&seal->fd);
	free(seal->path);
	free(seal->data_path);
	free(seal->refusal);
}
