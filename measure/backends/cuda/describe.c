#include "measure/backends/cuda/describe.h"

#include <stdio.h>

#include "base/file.h"
#include "measure/backends/cuda/api.h"
#include "measure/device/accelerator.h"

/* The runtime's own words for these would not tell anyone what to do. */
static int count_devices(int *count, struct error *err)
{
	cudaError_t code = api.cudaGetDeviceCount(count);
	int driver = 0;

	api.cudaDriverGetVersion(&driver);
	switch (code) {
	case cudaErrorStubLibrary:
		return fail(
			err, ERR_NOT_FOUND,
			"libcuda.so.1 is the toolkit's stub and no driver; see LD_LIBRARY_PATH");
	case cudaErrorInsufficientDriver:
		if (driver == 0)
			return fail(err, ERR_NOT_FOUND, "no NVIDIA driver is installed");
		return fail(err, ERR_NOT_FOUND,
			    "the NVIDIA driver is for CUDA %d.%d, and this build needs %d or later",
			    driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
	case cudaErrorNoDevice:
		return fail(err, ERR_NOT_FOUND, "the NVIDIA driver finds no GPU%s",
			    getenv("CUDA_VISIBLE_DEVICES") ? " in CUDA_VISIBLE_DEVICES" : "");
	case cudaErrorSystemDriverMismatch:
		return fail(err, ERR_NOT_FOUND,
			    "NVIDIA's kernel module and libcuda are of different versions, as they "
			    "are between an upgrade and a reboot");
	default:
		return cuda_check(code, ERR_NOT_FOUND, "cannot list the CUDA devices", err);
	}
}

/* The runtime only tells which CUDA a driver is for, and many releases share that. */
static void add_driver_version(struct text *text)
{
	autotext release = { 0 };
	struct error ignored;
	int version = 0;

	api.cudaDriverGetVersion(&version);
	text_printf(text, "CUDA %d.%d", version / 1000, version % 1000 / 10);
	if (file_read("/sys/module/nvidia/version", SIZE_MAX, &release, &ignored) == 0)
		text_printf(text, ", %.*s", (int)strcspn(text_string(&release), "\n"),
			    text_string(&release));
}

static int add_device(int ordinal, const char *compiler, json_t *devices, struct error *err)
{
	char address[32], architecture[32];
	struct cudaDeviceProp gpu;
	autotext driver = { 0 };

	if (cuda_check(api.cudaGetDeviceProperties(&gpu, ordinal), ERR_NOT_FOUND,
		       "cannot describe a GPU", err) < 0)
		return failure(err);
	snprintf(address, sizeof(address), "%04x-%02x-%02x", gpu.pciDomainID, gpu.pciBusID,
		 gpu.pciDeviceID);
	snprintf(architecture, sizeof(architecture), "sm_%d%d", gpu.major, gpu.minor);
	add_driver_version(&driver);
	accelerator_describe(
		&(struct accelerator){
			.backend = "cuda",
			.name = gpu.name,
			.vendor = "NVIDIA",
			.address = address,
			.compiler = compiler,
			.driver = driver.data,
			.architecture = architecture,
			.is_gpu = true,
			.compute_units = (uint64_t)gpu.multiProcessorCount,
			.max_threads = (uint64_t)gpu.maxThreadsPerBlock,
			.max_block_sizes = { (uint64_t)gpu.maxThreadsDim[0],
					     (uint64_t)gpu.maxThreadsDim[1],
					     (uint64_t)gpu.maxThreadsDim[2] },
			.max_shared_bytes = gpu.sharedMemPerBlockOptin,
			.memory_bytes = gpu.totalGlobalMem,
			.max_buffer_bytes = gpu.totalGlobalMem,
			.cache_bytes = (uint64_t)gpu.l2CacheSize,
		},
		devices);
	return 0;
}

int cuda_describe(const char *host_compiler, json_t *devices, struct error *err)
{
	int count = 0, major = 0, minor = 0;
	char compiler[32];

	(void)host_compiler;
	if (cuda_load_runtime(err) < 0 || count_devices(&count, err) < 0 ||
	    cuda_load_compiler(err) < 0)
		return failure(err);
	api.nvrtcVersion(&major, &minor);
	snprintf(compiler, sizeof(compiler), "NVRTC %d.%d", major, minor);
	for (int ordinal = 0; ordinal < count; ordinal++)
		if (add_device(ordinal, compiler, devices, err) < 0)
			return failure(err);
	return 0;
}

int cuda_find(const struct device *device, int *ordinal, struct error *err)
{
	autojson *devices = json_array();

	if (cuda_describe(NULL, devices, err) < 0) {
		err->kind = ERR_FAILED;
		return failure(err);
	}
	*ordinal = accelerator_find(devices, device, err);
	return MIN(*ordinal, 0);
}
