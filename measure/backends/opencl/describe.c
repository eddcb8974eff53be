#include "measure/backends/opencl/describe.h"

#include <stdio.h>

#include "base/digest.h"
#include "base/directory.h"
#include "base/paths.h"
#include "measure/device/accelerator.h"

#include <CL/cl_ext.h>

#define MAX_PLATFORMS 32
#define MAX_DEVICES 64
#define MAX_TEXT 512

struct device_list {
	json_t *devices;
	cl_device_id ids[MAX_DEVICES];
};

struct info_text {
	char string[MAX_TEXT];
};

static struct info_text device_text(cl_device_id device, cl_device_info what)
{
	struct info_text text = { "" };

	clGetDeviceInfo(device, what, sizeof(text.string) - 1, text.string, NULL);
	return text;
}

static struct info_text platform_text(cl_platform_id platform, cl_platform_info what)
{
	struct info_text text = { "" };

	clGetPlatformInfo(platform, what, sizeof(text.string) - 1, text.string, NULL);
	return text;
}

/* Of any width, since the host is little-endian. Zero if the driver does not say. */
static uint64_t device_number(cl_device_id device, cl_device_info what)
{
	uint64_t number = 0;

	clGetDeviceInfo(device, what, sizeof(number), &number, NULL);
	return number;
}

static bool find_address(cl_device_id device, char *address, size_t size)
{
	cl_device_pci_bus_info_khr pci;
	uint64_t uuid[2];

	if (clGetDeviceInfo(device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof(pci), &pci, NULL) ==
	    CL_SUCCESS)
		return snprintf(address, size, "%04x-%02x-%02x-%x", pci.pci_domain, pci.pci_bus,
				pci.pci_device, pci.pci_function) > 0;
	if (clGetDeviceInfo(device, CL_DEVICE_UUID_KHR, sizeof(uuid), uuid, NULL) == CL_SUCCESS)
		return snprintf(address, size, "%08x",
				(unsigned)(quick_hash(QUICK_HASH_START, uuid, sizeof(uuid)) >>
					   32)) > 0;
	return false;
}

static void add_device(struct device_list *list, cl_platform_id platform, cl_device_id device)
{
	struct info_text name = device_text(device, CL_DEVICE_NAME),
			 vendor = device_text(device, CL_DEVICE_VENDOR);
	struct info_text platform_name = platform_text(platform, CL_PLATFORM_NAME);
	struct info_text version = platform_text(platform, CL_PLATFORM_VERSION);
	autofree char *driver = format_string("%s %s", platform_name.string,
					      device_text(device, CL_DRIVER_VERSION).string);
	uint64_t type = device_number(device, CL_DEVICE_TYPE);
	size_t block_sizes[16] = { 0 };
	char address[32];

	clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof(block_sizes), block_sizes,
			NULL);
	list->ids[json_array_size(list->devices)] = device;
	accelerator_describe(
		&(struct accelerator){
			.backend = "opencl",
			.name = name.string,
			.vendor = vendor.string,
			.platform = streq(platform_name.string, "Portable Computing Language")
					    ? "pocl"
					    : platform_name.string,
			.address = find_address(device, address, sizeof(address)) ? address : NULL,
			.compiler = version.string,
			.driver = driver,
			.is_gpu = type & CL_DEVICE_TYPE_GPU,
			.uses_host_cores = type & CL_DEVICE_TYPE_CPU,
			/* Only a simulator is believed: some real GPUs also claim no cache. */
			.has_no_cache =
				type & CL_DEVICE_TYPE_CPU && type & CL_DEVICE_TYPE_GPU &&
				device_number(device, CL_DEVICE_GLOBAL_MEM_CACHE_TYPE) == CL_NONE,
			.compute_units = device_number(device, CL_DEVICE_MAX_COMPUTE_UNITS),
			.vector_bytes = sizeof(float) *
					device_number(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
			.max_threads = device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
			.max_block_sizes = { block_sizes[0], block_sizes[1], block_sizes[2] },
			.max_shared_bytes = device_number(device, CL_DEVICE_LOCAL_MEM_SIZE),
			.memory_bytes = device_number(device, CL_DEVICE_GLOBAL_MEM_SIZE),
			.max_buffer_bytes = device_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
			.cache_bytes = device_number(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
		},
		list->devices);
}

/* A platform that fails, as when its hardware is absent, only has no devices. */
static void add_platform(struct device_list *list, cl_platform_id platform)
{
	cl_device_id devices[MAX_DEVICES];
	cl_uint count = 0;

	if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count) !=
	    CL_SUCCESS)
		return;
	for (cl_uint i = 0;
	     i < MIN(count, MAX_DEVICES) && json_array_size(list->devices) < MAX_DEVICES; i++)
		if (device_number(devices[i], CL_DEVICE_AVAILABLE) &&
		    device_number(devices[i], CL_DEVICE_COMPILER_AVAILABLE))
			add_device(list, platform, devices[i]);
}

static int list_devices(struct device_list *list, struct error *err)
{
	cl_platform_id platforms[MAX_PLATFORMS];
	cl_uint count = 0;
	cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);

	if (code == CL_PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && count == 0))
		return fail(err, ERR_NOT_FOUND,
			    "no OpenCL platform is installed; pocl-opencl-icd is one for the CPU");
	if (opencl_check(code, ERR_NOT_FOUND, "cannot list the OpenCL platforms", err) < 0)
		return failure(err);
	for (cl_uint i = 0; i < MIN(count, MAX_PLATFORMS); i++)
		add_platform(list, platforms[i]);
	if (json_array_size(list->devices) == 0)
		return fail(err, ERR_NOT_FOUND,
			    "the OpenCL platform %s finds no device; is its driver loaded?",
			    platform_text(platforms[0], CL_PLATFORM_NAME).string);
	return 0;
}

int opencl_describe(const char *host_compiler, json_t *devices, struct error *err)
{
	autofree char *cache = format_string("%s/autotuned-pocl.XXXXXX", path_of_temporaries());
	/* PoCL shows no device unless it can make its cache, and a service's user has no home. */
	bool has_cache = !env_value("POCL_CACHE_DIR") && mkdtemp(cache);
	int status;

	(void)host_compiler;
	if (has_cache)
		setenv("POCL_CACHE_DIR", cache, 1);
	status = list_devices(&(struct device_list){ .devices = devices }, err);
	if (has_cache)
		directory_remove(cache);
	return status;
}

int opencl_find(const struct device *device, cl_device_id *out, struct error *err)
{
	autojson *devices = json_array();
	struct device_list list = { .devices = devices };
	int position = list_devices(&list, err) < 0 ? failure(err)
						    : accelerator_find(devices, device, err);

	if (position >= 0)
		*out = list.ids[position];
	return MIN(position, 0);
}
