/* What a confined worker keeps for a GPU's driver. No GPU is needed. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/process.h"
#include "measure/confine/files.h"
#include "protocol/enforcement.h"
#include "tests/support/in_process.h"

/* A child's exit status is made of these. */
enum {
	HAS_SOCKET = 1,
	SEES_OWN_PAGES = 2,
	SEES_OTHERS_PAGES = 4,
	NO_NAMESPACE = 100,
	BROKEN,
};

static int status_of(pid_t child)
{
	int status = process_wait(child);

	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static bool sees_pages_of(pid_t pid)
{
	return syscall(SYS_move_pages, pid, 0UL, NULL, NULL, NULL, 0) == 0;
}

/* Opening the device then fails, since it does not exist, but the worker is confined by then. */
static int rights_on(const char *fields)
{
	json_t *request = parse(format("{'do': 'open', 'role': 'build', 'cache': 'warm', "
				       "'trusted': {'compiler': 'cc'}, 'confinement': {}, "
				       "'device': {'id': 'x', 'alias': 'x', 'backend': 'opencl', "
				       "'target': 'opencl', 'compiler': 'x', 'flush': 'none', %s}}",
				       fields));
	static struct heartbeat heartbeat;
	struct session session = { .buffers.heartbeat = &heartbeat,
				   .buffers.scratch = getenv("HOME") };
	pid_t child;

	json_object_set(request, "task", definition_of("'backend': 'opencl', 'global': [1]"));
	setenv("OCL_ICD_VENDORS", format("%s/outbox", getenv("HOME")), 1);
	child = fork();
	if (child == 0) {
		serve_here(&session, request, NULL);
		if (!session.is_confined)
			_exit(BROKEN);
		_exit((socket(AF_UNIX, SOCK_SEQPACKET, 0) >= 0 ? HAS_SOCKET : 0) |
		      (sees_pages_of(0) ? SEES_OWN_PAGES : 0) |
		      (sees_pages_of(getppid()) ? SEES_OTHERS_PAGES : 0));
	}
	return status_of(child);
}

static void nvidias_opencl_gets_what_its_cuda_does_and_no_other_driver_does(STATE)
{
	int nvidias = HAS_SOCKET | (sees_pages_of(0) ? SEES_OWN_PAGES : 0);

#ifndef HAVE_OPENCL
	skip();
#endif
	if (!kernel_has_seccomp())
		skip();
	assert_int_equal(rights_on("'name': 'Tesla T4', 'driver': 'NVIDIA CUDA 580.65', "
				   "'uses_host_cores': false"),
			 nvidias);
	assert_int_equal(rights_on("'name': 'NVIDIA H100', 'driver': 'Portable Computing Language "
				   "6', 'uses_host_cores': false"),
			 nvidias);
	assert_int_equal(
		rights_on(
			"'name': 'Mali-G78', 'driver': 'ARM Platform 3', 'uses_host_cores': false"),
		0);
	assert_int_equal(rights_on("'name': 'NVIDIA Grace', 'driver': 'Portable Computing Language "
				   "6', 'uses_host_cores': true"),
			 0);
}

/* A /dev of the process's own, in which a plain file stands for @node. */
static int make_node(const char *node)
{
	const char *map = format("0 %u 1", geteuid()), *groups = format("0 %u 1", getegid());
	autofree char *dir = path_beside(node, ".");

	if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 ||
	    file_write("/proc/self/uid_map", map, strlen(map), &test_error) < 0 ||
	    file_write("/proc/self/setgroups", "deny", 4, &test_error) < 0 ||
	    file_write("/proc/self/gid_map", groups, strlen(groups), &test_error) < 0 ||
	    mount("dev", "/dev", "tmpfs", 0, NULL) < 0)
		return NO_NAMESPACE;
	return directory_create(dir, &test_error) < 0 || file_write(node, "", 0, &test_error) < 0
		       ? BROKEN
		       : 0;
}

static bool can_use(const char *node, bool uses_driver)
{
	const struct confinement confinement = { .uses_driver = uses_driver };
	pid_t child = fork();
	int status;

	if (child == 0) {
		status = make_node(node);
		if (status == 0 && confine_files(&confinement, &test_error) < 0)
			status = BROKEN;
		_exit(status != 0 ? status : open(node, O_RDWR) >= 0);
	}
	status = status_of(child);
	if (status == NO_NAMESPACE)
		skip();
	assert_int_not_equal(status, BROKEN);
	return status;
}

static void only_a_drivers_worker_opens_a_gpus_device_files(STATE)
{
	static const char *const nodes[] = {
		"/dev/nvidia0", "/dev/nvidia-uvm", "/dev/nvgpu/igpu0/ctrl", "/dev/nvhost-ctrl-gpu",
		"/dev/nvmap",	"/dev/kgsl-3d0",   "/dev/dma_heap/system",
	};

	if (!kernel_has_landlock())
		skip();
	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++)
		expect(can_use(nodes[i], true) && !can_use(nodes[i], false), "%s", nodes[i]);
	assert_false(can_use("/dev/nvme0", true));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(nvidias_opencl_gets_what_its_cuda_does_and_no_other_driver_does),
		TEST(only_a_drivers_worker_opens_a_gpus_device_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
