/*
 * Stand-ins for the C library's own, which the worker exports. Runtimes such as LLVM's OpenMP abort
 * without shared memory objects, and in /dev/shm one job could reach another's.
 */
#include <fcntl.h>
#include <sys/mman.h>

#include "base/paths.h"
#include "base/text.h"

static char *path_of(const char *name)
{
	return format_string("%s/shm-%s", path_of_temporaries(), name + strspn(name, "/"));
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int shm_open(const char *name, int flags, mode_t mode)
{
	autofree char *path = path_of(name);

	return open(path, flags | O_NOFOLLOW | O_CLOEXEC, mode);
}

int shm_unlink(const char *name)
{
	autofree char *path = path_of(name);

	return unlink(path);
}
