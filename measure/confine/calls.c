#include "measure/confine/calls.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/sockios.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "protocol/enforcement.h"

/* The rest fail with ENOSYS, on which the C library falls back from clone3, openat2 and so on. */
static const char known_calls[] =
	/* memory */
	"brk mmap mmap2 munmap mremap mprotect madvise mincore msync mlock mlock2 munlock mbind "
	"get_mempolicy set_mempolicy membarrier memfd_create cacheflush riscv_flush_icache "
	/* files, as far as Landlock lets them be opened */
	"open openat creat close close_range read readv pread64 preadv preadv2 write writev "
	"pwrite64 pwritev pwritev2 lseek _llseek sendfile sendfile64 copy_file_range stat stat64 "
	"lstat lstat64 fstat fstat64 fstatat64 newfstatat statx statfs statfs64 fstatfs fstatfs64 "
	"access faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir "
	"mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat ftruncate "
	"ftruncate64 fallocate fadvise64 fadvise64_64 fsync fdatasync flock umask "
	/* descriptors */
	"dup dup2 dup3 fcntl fcntl64 ioctl pipe pipe2 socketpair send sendto sendmsg recv recvfrom "
	"recvmsg shutdown poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl "
	"epoll_wait epoll_pwait eventfd eventfd2 "
	/* processes and threads */
	"clone fork vfork execve exit exit_group wait4 waitid futex futex_time64 futex_waitv rseq "
	"set_robust_list set_tid_address arch_prctl prctl seccomp sched_yield sched_getaffinity "
	"sched_setaffinity sched_getparam sched_getscheduler sched_get_priority_min "
	"sched_get_priority_max getpriority setpriority getrlimit ugetrlimit setrlimit prlimit64 "
	"getrusage getpid getppid gettid getpgid getpgrp getsid getuid geteuid getgid getegid "
	"getresuid getresgid getgroups capget "
	/* signals */
	"rt_sigaction rt_sigprocmask rt_sigpending rt_sigsuspend rt_sigtimedwait rt_sigreturn "
	"sigreturn sigaltstack restart_syscall pause kill tgkill "
	/* time, and facts about the host */
	"clock_gettime clock_gettime64 clock_getres clock_nanosleep clock_nanosleep_time64 "
	"nanosleep gettimeofday time times alarm getitimer setitimer timer_create timer_settime "
	"timer_delete timerfd_create timerfd_settime uname sysinfo getcpu getrandom riscv_hwprobe";

#define IS_NOT(index, value)                                 \
	{                                                    \
		index, SCMP_CMP_NE, (scmp_datum_t)(value), 0 \
	}
#define MASKED(index, mask, value)                     \
	{                                              \
		index, SCMP_CMP_MASKED_EQ, mask, value \
	}
/* The kernel ignores the upper half of an int, so the filter must too. */
#define IS(index, value) MASKED(index, UINT32_MAX, value)
#define HAS(index, flag) MASKED(index, flag, flag)
#define SOCKET_TYPE_MASK 0xf

struct rule {
	const char *calls;
	struct scmp_arg_cmp when; /* zeroed for always */
};

static const struct rule refusals[] = {
	/* These would give ENOSYS anyway, but EPERM tells people more. */
	{ "ptrace chmod fchmod fchmodat chown fchown fchownat truncate", { 0 } },
	/* A datagram can be sent to any address. */
	{ "socketpair", MASKED(1, SOCKET_TYPE_MASK, SOCK_DGRAM) },
	{ "socketpair", MASKED(1, SOCKET_TYPE_MASK, SOCK_RAW) },
	{ "socketpair", IS_NOT(0, AF_UNIX) },
	/* Nothing leaves the worker's process group, which ends with it. */
	{ "setsid setpgid", { 0 } },
	{ "clone", HAS(0, CLONE_PARENT) },
	/* Without it, no other namespace can be made. */
	{ "clone", HAS(0, CLONE_NEWUSER) },
	/* Landlock sees no write in these, though they can empty a file. */
	{ "open", MASKED(1, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC) },
	{ "openat", MASKED(2, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC) },
	{ "open", HAS(1, O_ACCMODE) },
	{ "openat", HAS(2, O_ACCMODE) },
	/* Nor in these, which need only a descriptor for reading. */
	{ "ioctl", IS(1, FS_IOC_SETFLAGS) },
	{ "ioctl", IS(1, FS_IOC_FSSETXATTR) },
	{ "fcntl fcntl64", IS(1, F_SETLEASE) },
	/* Its other modes take disk space past the limit on a file's size. */
	{ "fallocate", IS_NOT(1, 0) },
	/* These have the kernel send SIGIO to any process. */
	{ "fcntl fcntl64", IS(1, F_SETOWN) },
	{ "fcntl fcntl64", IS(1, F_SETOWN_EX) },
	{ "ioctl", IS(1, FIOSETOWN) },
	{ "ioctl", IS(1, SIOCSPGRP) },
	/* These would work on the daemon, which is of the same user. */
	{ "prlimit64", IS_NOT(0, 0) },
	{ "setpriority", IS_NOT(0, PRIO_PROCESS) },
	{ "setpriority", IS_NOT(1, 0) },
};

static const struct rule no_sockets[] = { { "socket", { 0 } } };

/*
 * NVIDIA's driver listens on a local socket as it starts, and looks for a server of its own. That
 * reaches nobody: accept() stays unknown, connect() finds nothing, and Landlock lets no socket be
 * made in a directory. It also asks which NUMA node its pages are on.
 */
static const char nvidia_calls[] = "socket setsockopt bind listen connect move_pages";
static const struct rule no_server[] = { { "connect", { 0 } } };
static const struct rule only_nvidias_uses[] = {
	{ "socket", IS_NOT(0, AF_UNIX) },
	{ "socket", MASKED(1, SOCKET_TYPE_MASK, SOCK_DGRAM) },
	{ "socket", MASKED(1, SOCKET_TYPE_MASK, SOCK_RAW) },
	{ "move_pages", IS_NOT(0, 0) },
};

/* A name that this architecture or this libseccomp lacks is passed over. */
static int add_rules(scmp_filter_ctx filter, uint32_t action, const char *names,
		     const struct scmp_arg_cmp *when)
{
	autofree char *copy = xstrdup(names);
	char *rest = copy, *name;
	int code = 0;

	while (code == 0 && (name = strsep(&rest, " "))) {
		int number = seccomp_syscall_resolve_name(name);

		if (number >= 0)
			code = seccomp_rule_add_array(filter, action, number, when->op != 0, when);
	}
	return code;
}

static int install(uint32_t otherwise, uint32_t action, const struct rule *rules, size_t count,
		   struct error *err)
{
	scmp_filter_ctx filter = seccomp_init(otherwise);
	int code = filter ? seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1) : -ENOMEM;

	/* Or Linux may turn on a mitigation that makes code slower here than for its users. */
	if (code == 0)
		code = seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
	for (size_t i = 0; i < count && code == 0; i++)
		code = add_rules(filter, action, rules[i].calls, &rules[i].when);
	if (code == 0)
		code = seccomp_load(filter);
	seccomp_release(filter);
	errno = -code;
	return code < 0 ? fail_errno(err, "seccomp") : 0;
}

static int refuse(const struct rule *rules, size_t count, struct error *err)
{
	return install(SCMP_ACT_ALLOW, SCMP_ACT_ERRNO(EPERM), rules, count, err);
}

int confine_calls(bool uses_nvidia_driver, struct error *err)
{
	const struct rule known[] = { { known_calls, { 0 } }, { nvidia_calls, { 0 } } };

	if (install(SCMP_ACT_ERRNO(ENOSYS), SCMP_ACT_ALLOW, known, 1 + uses_nvidia_driver, err) <
		    0 ||
	    refuse(refusals, ARRAY_SIZE(refusals), err) < 0)
		return failure(err);
	if (!uses_nvidia_driver)
		return refuse(no_sockets, ARRAY_SIZE(no_sockets), err);
	if (refuse(only_nvidias_uses, ARRAY_SIZE(only_nvidias_uses), err) < 0)
		return failure(err);
	return install(SCMP_ACT_ALLOW, SCMP_ACT_ERRNO(ENOENT), no_server, ARRAY_SIZE(no_server),
		       err);
}

int confine_signals(pid_t sole_target, struct error *err)
{
	const struct rule signals[] = {
		{ "kill", IS_NOT(0, sole_target) },
		{ "tgkill", IS_NOT(0, getpid()) },
	};

	return kernel_has_seccomp() ? refuse(signals, ARRAY_SIZE(signals), err) : 0;
}
