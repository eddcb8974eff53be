/*
 * Preloaded into the daemon by tests/stress/faults.py, which arms it through the shared file
 * FAULT_PLAN. It fails allocations, or writes to the files under FAULT_STORE.
 */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#define MAX_FRAMES 64
#define CHAIN_SLOTS 65536
#define MAX_PLACES 4096

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum victim {
	NOTHING,
	ALLOCATIONS,
	WRITES,
};

/* faults.py has the same layout. */
struct plan {
	atomic_int victim, is_lasting, hits;
	atomic_int countdown; /* of calls until the fault */
	/*
	 * Unless 0, a call counts only if its innermost callers, so many, have never been failed.
	 */
	int depth, unused;
	_Atomic uint64_t failed_chains[CHAIN_SLOTS];
};

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *pointer, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static struct plan *plan;
static const char *store;
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
	bool is_inside;
} thread;

__attribute__((constructor)) static void attach(void)
{
	const char *path = getenv("FAULT_PLAN");
	int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
	void *frame;

	/* Its first call loads a library. */
	backtrace(&frame, 1);
	store = getenv("FAULT_STORE");
	unsetenv("LD_PRELOAD");
	plan = mmap(NULL, sizeof(*plan), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (plan == MAP_FAILED || !store)
		abort();
	close(fd);
}

/* The same in every process; 0 inside jansson, whose recursion would make chains without end. */
static uint64_t place_of(void *address)
{
	static _Atomic struct {
		uint32_t address, place;
	} known[MAX_PLACES];
	__typeof__(((void)0, known[0])) entry = known[(uintptr_t)address % MAX_PLACES];
	Dl_info info;

	if (entry.address == (uint32_t)(uintptr_t)address)
		return entry.place;
	entry.address = (uint32_t)(uintptr_t)address;
	entry.place = dladdr(address, &info) && !strstr(info.dli_fname, "jansson")
			      ? (uint32_t)((char *)address - (char *)info.dli_fbase)
			      : 0;
	known[(uintptr_t)address % MAX_PLACES] = entry;
	return entry.place;
}

/* @caller is where the allocator returns to. The frames before it are our own. */
static bool chain_is_new(const void *caller)
{
	void *frames[MAX_FRAMES];
	int count = backtrace(frames, MAX_FRAMES), at = 0;
	uint64_t chain = 1;

	while (at < count && frames[at] != caller)
		at++;
	for (int left = plan->depth; at < count && left > 0; at++) {
		uint64_t place = place_of(frames[at]);

		chain = place ? chain * 0x100000001b3U + place : chain;
		left -= place != 0;
	}
	for (uint64_t slot = chain;; slot++) {
		uint64_t present = 0;

		if (atomic_compare_exchange_strong(&plan->failed_chains[slot % CHAIN_SLOTS],
						   &present, chain))
			return true;
		if (present == chain)
			return false;
	}
}

static bool is_due(const void *caller)
{
	bool counts;

	if (plan->hits > 0)
		return plan->is_lasting;
	thread.is_inside = true;
	counts = plan->depth == 0 || chain_is_new(caller);
	thread.is_inside = false;
	if (!counts || --plan->countdown > 0)
		return false;
	plan->hits++;
	return true;
}

static bool allocation_fails(const void *caller)
{
	if (!plan || plan->victim != ALLOCATIONS || thread.is_inside || !is_due(caller))
		return false;
	errno = ENOMEM;
	return true;
}

/* A passing fault is the disk's, and a lasting one is a lack of room. */
static bool write_fails(int fd)
{
	char link[32], path[4096] = "";

	if (!plan || plan->victim != WRITES)
		return false;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, path, sizeof(path) - 1) < 0 ||
	    strncmp(path, store, strlen(store)) != 0 || !is_due(NULL))
		return false;
	errno = plan->is_lasting ? ENOSPC : EIO;
	return true;
}

/* The C library's headers give these parameters reserved names. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *malloc(size_t size)
{
	return allocation_fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return allocation_fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *pointer, size_t size)
{
	return allocation_fails(__builtin_return_address(0)) ? NULL : __libc_realloc(pointer, size);
}

void *memalign(size_t alignment, size_t size)
{
	return allocation_fails(__builtin_return_address(0)) ? NULL
							     : __libc_memalign(alignment, size);
}

ssize_t write(int fd, const void *bytes, size_t count)
{
	return write_fails(fd) ? -1 : NEXT(write)(fd, bytes, count);
}

ssize_t pwrite(int fd, const void *bytes, size_t count, off_t offset)
{
	return write_fails(fd) ? -1 : NEXT(pwrite)(fd, bytes, count, offset);
}

ssize_t pwrite64(int fd, const void *bytes, size_t count, off64_t offset)
{
	return write_fails(fd) ? -1 : NEXT(pwrite64)(fd, bytes, count, offset);
}

/* As a disk that fills up does, it takes the first part. */
ssize_t writev(int fd, const struct iovec *parts, int count)
{
	if (!write_fails(fd))
		return NEXT(writev)(fd, parts, count);
	return count > 1 ? NEXT(writev)(fd, parts, count / 2) : -1;
}

int fdatasync(int fd)
{
	return write_fails(fd) ? -1 : NEXT(fdatasync)(fd);
}

int fsync(int fd)
{
	return write_fails(fd) ? -1 : NEXT(fsync)(fd);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
