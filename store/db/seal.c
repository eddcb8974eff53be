#include "store/db/seal.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "store/check/check.h"

#define NANOSECONDS 1000000000

/* Of the data file, where LMDB takes no locks. */
enum locked_byte {
	BYTE_TURN,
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
	return await_byte(data_fd, BYTE_TURN, F_RDLCK, err);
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
	lock_byte(data_fd, BYTE_TURN, F_UNLCK, F_OFD_SETLK);
}

static uint64_t nanoseconds_of(struct timespec time)
{
	return (uint64_t)time.tv_sec * NANOSECONDS + (uint64_t)time.tv_nsec;
}

/* Zero if there is no such file. */
static struct file_mark mark_of(const char *path)
{
	struct stat file;

	if (stat(path, &file) < 0)
		return (struct file_mark){ 0 };
	return (struct file_mark){ file.st_ino, (uint64_t)file.st_size,
				   nanoseconds_of(file.st_mtim), nanoseconds_of(file.st_ctim) };
}

static bool marks_equal(const struct file_mark *a, const struct file_mark *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

static bool holds(const struct seal *seal, const struct file_mark *mark)
{
	struct file_mark sealed;

	return marks_equal(&seal->unwritten, mark) ||
	       (pread(seal->fd, &sealed, sizeof(sealed), 0) == sizeof(sealed) &&
		marks_equal(&sealed, mark));
}

static bool write_mark(const struct seal *seal, const struct file_mark *mark)
{
	return pwrite(seal->fd, mark, sizeof(*mark), 0) == sizeof(*mark);
}

/* It is not synced: after a power cut, an old seal only costs a check. */
static void renew(struct seal *seal)
{
	struct file_mark mark = mark_of(seal->data_path);
	uint64_t earlier = mark.modified - 1;

	if (mark.inode != seal->inode || holds(seal, &mark))
		return;
	/* Or a stranger's write in the same tick of the kernel's clock would leave no trace. */
	futimens(seal->data_fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT },
						     { (time_t)(earlier / NANOSECONDS),
						       (long)(earlier % NANOSECONDS) } });
	mark = mark_of(seal->data_path);
	if (!write_mark(seal, &mark))
		seal->unwritten = mark;
}

void seal_break(struct seal *seal)
{
	seal->is_broken = true;
	write_mark(seal, &(struct file_mark){ 0 });
}

static int verify(struct seal *seal, const struct file_mark *mark, struct error *err)
{
	autofindings findings = { 0 };

	if (seal->refusal && marks_equal(&seal->refused, mark))
		return fail(err, ERR_FAILED, "%s", seal->refusal);
	if (check_before_use(seal->data_path, &findings, err) < 0)
		return failure(err);
	seal->is_broken = findings_refuse(&findings, seal->dir, err) < 0;
	if (!seal->is_broken)
		return 0;
	if (holds(seal, mark))
		seal_break(seal);
	free(seal->refusal);
	seal->refusal = strdup(err->message);
	seal->refused = *mark;
	return failure(err);
}

static int fail_replaced(const struct seal *seal, struct error *err)
{
	return fail(err, ERR_FAILED, "%s was moved or replaced while in use; restart the daemon",
		    seal->data_path);
}

int seal_check(const struct seal *seal, struct error *err)
{
	if (mark_of(seal->data_path).inode != seal->inode)
		return fail_replaced(seal, err);
	return seal->is_broken ? fail(err, ERR_FAILED,
				      "the store %s is damaged; run `autotune check`", seal->dir)
			       : 0;
}

static int vouch(struct seal *seal, struct error *err)
{
	struct file_mark mark = mark_of(seal->data_path);

	if (seal->is_waived)
		return 0;
	if (mark.inode != seal->inode)
		return fail_replaced(seal, err);
	if ((seal->is_broken || !holds(seal, &mark)) && verify(seal, &mark, err) < 0)
		return failure(err);
	return await_byte(seal->data_fd, BYTE_WRITING, F_WRLCK, err);
}

int seal_enter(struct seal *seal, struct error *err)
{
	if (seal->write_errno)
		return fail(err, ERR_FAILED, "the store %s can only be read: %s", seal->dir,
			    strerror(seal->write_errno));
	if (await_byte(seal->data_fd, BYTE_TURN, F_WRLCK, err) == 0 && vouch(seal, err) == 0)
		return 0;
	seal_release_writers(seal->data_fd);
	return failure(err);
}

void seal_leave(struct seal *seal)
{
	if (!seal->is_broken)
		renew(seal);
	seal_release_writers(seal->data_fd);
}

/* Never waits. In the middle of a write the seal is out of date, but the writer vouches for it. */
static bool is_intact(const struct seal *seal)
{
	struct file_mark mark;
	bool result;

	if (lock_byte(seal->data_fd, BYTE_WRITING, F_RDLCK, F_OFD_SETLK) < 0)
		return errno == EAGAIN;
	mark = mark_of(seal->data_path);
	result = mark.inode == seal->inode && holds(seal, &mark);
	seal_release_writers(seal->data_fd);
	return result;
}

int seal_inspect(struct seal *seal, struct error *err)
{
	struct file_mark mark;
	int status = seal_hold_writers(seal->data_fd, err);

	mark = mark_of(seal->data_path);
	if (status == 0)
		status = verify(seal, &mark, err);
	seal_release_writers(seal->data_fd);
	return status;
}

int seal_open(struct seal *seal, const char *dir, bool is_wary, struct error *err)
{
	autofree char *path = format_string("%s/seal", dir);
	struct stat file;

	seal->dir = dir;
	seal->data_path = format_string("%s/" DATA_FILE, dir);
	if (!path || !seal->data_path)
		return fail_memory(err);
	seal->data_fd = open(seal->data_path, O_RDWR | O_CLOEXEC);
	if (seal->data_fd < 0 && (errno == EROFS || errno == EACCES || errno == EPERM)) {
		seal->write_errno = errno;
		seal->data_fd = open(seal->data_path, O_RDONLY | O_CLOEXEC);
	}
	if (seal->data_fd < 0 || fstat(seal->data_fd, &file) < 0)
		return fail_errno(err, "cannot open the store %s", dir);
	seal->inode = file.st_ino;
	seal->fd = open(path, (seal->write_errno ? O_RDONLY : O_RDWR) | O_CLOEXEC);
	seal->is_broken = is_wary;
	if (!is_wary && is_intact(seal))
		return 0;
	if (seal->write_errno)
		return seal_inspect(seal, err);
	if (seal_enter(seal, err) < 0)
		return failure(err);
	if (seal->fd < 0)
		seal->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	seal_leave(seal);
	return 0;
}

void seal_close(struct seal *seal)
{
	close_descriptor(&seal->data_fd);
	close_descriptor(&seal->fd);
	free(seal->data_path);
	free(seal->refusal);
}
