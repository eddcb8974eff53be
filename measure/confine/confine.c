/* Resource limits and privileges, and the order of all the steps. */
#include "measure/confine/confine.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "base/file.h"
#include "measure/confine/calls.h"
#include "protocol/enforcement.h"

#define MAX_DESCRIPTORS 1024
#define MAX_NEW_THREADS 4096

static int lower(int resource, rlim_t most)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) < 0)
		return -1;
	limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, most);
	return setrlimit(resource, &limit);
}

/* That is next to nothing, unless a sanitizer has mapped its terabytes. */
static size_t data_bytes_so_far(void)
{
	autotext status = { 0 };
	struct error ignored;
	const char *line;

	file_read("/proc/self/status", SIZE_MAX, &status, &ignored);
	line = strstr(text_string(&status), "VmData:");
	return line ? (size_t)strtoull(line + strlen("VmData:"), NULL, 10) << 10 : 0;
}

/* Data rather than address space, of which GPU drivers reserve far more than they use. */
static int limit_resources(size_t memory_bytes, struct error *err)
{
	struct sysinfo host;

	/* The limit on threads counts all those of the user, who has at most the host's. */
	if (sysinfo(&host) < 0 || lower(RLIMIT_NPROC, (rlim_t)host.procs + MAX_NEW_THREADS) < 0 ||
	    lower(RLIMIT_DATA, data_bytes_so_far() + memory_bytes) < 0 ||
	    lower(RLIMIT_FSIZE, memory_bytes) < 0 || lower(RLIMIT_NOFILE, MAX_DESCRIPTORS) < 0)
		return fail_errno(err, "cannot set resource limits");
	return 0;
}

/* If the host runs out of memory, it is a worker that should go. */
static void volunteer_for_oom(void)
{
	struct error ignored;

	file_write("/proc/self/oom_score_adj", "1000", 4, &ignored);
}

/* Root's workers too are then ordinary processes, and no program that they run gains anything. */
static int drop_privileges(struct error *err)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || syscall(SYS_capset, &header, none) < 0)
		return fail_errno(err, "cannot drop privileges");
	return 0;
}

int confine(const struct confinement *confinement, struct error *err)
{
	volunteer_for_oom();
	if (limit_resources(confinement->rules.memory_bytes, err) < 0 || drop_privileges(err) < 0 ||
	    (kernel_has_landlock() && confine_files(confinement, err) < 0) ||
	    (kernel_has_seccomp() && confine_calls(confinement->uses_nvidia_driver, err) < 0))
		return fail_at(err, "cannot confine the worker");
	return 0;
}
