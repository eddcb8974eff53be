/* The OpenCL back end. */
#include "base/memory.h"
#include "measure/backends/opencl/build.h"
#include "measure/backends/opencl/describe.h"
#include "measure/backends/opencl/program.h"
#include "measure/device/accelerator.h"

/* One size, so that a driver that compiles for each size compiles our kernels once. */
#define UTILITY_GROUP 256
#define EVICTED_PER_ITEM 32

/* The text of utilities.cl. */
extern const char opencl_utilities_source[];

static const char fill_prelude[] = "typedef ulong fill_word;\n#define FILL_FUNCTION\n#define "
				   "FILL_GLOBAL global\n#define FILL_CLZ clz\n";

static void opencl_close(struct context *context)
{
	if (context->queue) {
		clFinish(context->queue);
		clReleaseCommandQueue(context->queue);
	}
	if (context->eviction_buffer)
		clReleaseMemObject(context->eviction_buffer);
	if (context->fill)
		clReleaseKernel(context->fill);
	if (context->evict)
		clReleaseKernel(context->evict);
	if (context->utility_program)
		clReleaseProgram(context->utility_program);
	if (context->cl)
		clReleaseContext(context->cl);
	free(context);
}

static int connect_to_device(struct context *context, struct error *err)
{
	autofree char *scratch = getcwd(NULL, 0);
	autofree char *cache = scratch ? format_string("%s/pocl", scratch) : NULL;
	cl_int code;

	/* PoCL never drops a kernel, so a job's workers share a cache that ends with the job. */
	if (!cache || setenv("POCL_CACHE_DIR", cache, !env_value("POCL_CACHE_DIR")) < 0)
		return fail_errno(err, "cannot name a cache for PoCL");
	if (opencl_find(context->device, &context->id, err) < 0)
		return failure(err);
	context->cl = clCreateContext(NULL, 1, &context->id, NULL, NULL, &code);
	if (code == CL_SUCCESS)
		context->queue = clCreateCommandQueue(context->cl, context->id,
						      CL_QUEUE_PROFILING_ENABLE, &code);
	return opencl_check(code, ERR_FAILED, "cannot open the device", err);
}

static int build_utilities(struct context *context, struct error *err)
{
	autofree char *source = NULL;
	cl_int code;

	if (context->evict)
		return 0;
	source =
		format_string("%s%s%s", fill_prelude, fill_element_source, opencl_utilities_source);
	if (opencl_compile(context, source, "", &context->utility_program, err) < 0) {
		err->kind = ERR_FAILED;
		return fail_at(err, "the device cannot build the fill kernel");
	}
	context->fill = clCreateKernel(context->utility_program, "fill_buffer", &code);
	if (code == CL_SUCCESS)
		context->evict = clCreateKernel(context->utility_program, "evict", &code);
	return opencl_check(code, ERR_FAILED, "cannot load the fill kernel", err);
}

/* Loading its compiler for our own kernels would take a CPU's driver most of a second. */
static bool fills_on_host(const struct context *context)
{
	return context->device->uses_host_cores && !context->fill;
}

static int opencl_open(const struct context_options *options, struct context **out,
		       struct error *err)
{
	struct context *context = xcalloc(1, sizeof(*context));

	context->device = options->device;
	context->heartbeat = options->heartbeat;
	if (connect_to_device(context, err) < 0 ||
	    (options->for_timing && (options->cold || !fills_on_host(context)) &&
	     build_utilities(context, err) < 0)) {
		opencl_close(context);
		return failure(err);
	}
	if (options->for_timing && options->cold)
		context->eviction_bytes = accelerator_flush_bytes(context->device);
	*out = context;
	return 0;
}

static cl_int launch_utility(struct context *context, cl_kernel kernel, size_t items)
{
	size_t allowed = 1, group = UTILITY_GROUP;

	clGetKernelWorkGroupInfo(kernel, context->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof(allowed),
				 &allowed, NULL);
	while (group > allowed && group > 1)
		group /= 2;
	items = roundup(items, group);
	return clEnqueueNDRangeKernel(context->queue, kernel, 1, NULL, &items, &group, 0, NULL,
				      NULL);
}

static void opencl_release(struct memory *memory)
{
	if (memory->inner)
		clReleaseMemObject(memory->inner);
	if (memory->whole)
		clReleaseMemObject(memory->whole);
	free(memory);
}

static int opencl_allocate(struct context *context, size_t bytes, struct memory **out,
			   struct error *err)
{
	size_t largest = (size_t)json_get_integer(context->device->json, "max_buffer_bytes");
	const cl_buffer_region inner = { GUARD_BYTES, bytes - GUARD_BYTES };
	struct memory *memory;
	cl_int code;

	if (bytes > largest)
		return fail(err, ERR_CANDIDATE,
			    "it needs %zu MiB, and the device's largest buffer is %zu MiB",
			    bytes >> 20, largest >> 20);
	memory = xcalloc(1, sizeof(*memory));
	memory->whole = clCreateBuffer(context->cl, CL_MEM_READ_WRITE, bytes, NULL, &code);
	if (code == CL_SUCCESS)
		memory->inner = clCreateSubBuffer(memory->whole, CL_MEM_READ_WRITE,
						  CL_BUFFER_CREATE_TYPE_REGION, &inner, &code);
	if (code == CL_SUCCESS)
		*out = memory;
	else
		opencl_release(memory);
	return opencl_check(code, ERR_CANDIDATE, "cannot allocate it", err);
}

static int new_memory(cl_mem inner, cl_int code, struct memory **out, struct error *err)
{
	if (opencl_check(code, ERR_FAILED, "cannot make a buffer", err) < 0)
		return failure(err);
	*out = xcalloc(1, sizeof(**out));
	(*out)->inner = inner;
	return 0;
}

static int opencl_view(struct memory *memory, size_t offset, size_t bytes, struct memory **out,
		       struct error *err)
{
	const cl_buffer_region region = { GUARD_BYTES + offset, bytes };
	cl_int code;
	cl_mem inner = clCreateSubBuffer(memory->whole, CL_MEM_READ_WRITE,
					 CL_BUFFER_CREATE_TYPE_REGION, &region, &code);

	return new_memory(inner, code, out, err);
}

static int opencl_wrap(struct context *context, const void *from, size_t bytes, struct memory **out,
		       struct error *err)
{
	cl_int code;
	cl_mem inner = clCreateBuffer(context->cl, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes,
				      (void *)from, &code);

	return new_memory(inner, code, out, err);
}

static int fill_on_host(struct context *context, struct memory *memory, size_t offset,
			struct fill fill, struct error *err)
{
	size_t bytes = 0;
	unsigned char *start;
	cl_int code;

	clGetMemObjectInfo(memory->whole, CL_MEM_SIZE, sizeof(bytes), &bytes, NULL);
	start = clEnqueueMapBuffer(context->queue, memory->whole, CL_TRUE, CL_MAP_WRITE, 0, bytes,
				   0, NULL, NULL, &code);
	if (opencl_check(code, ERR_FAILED, "cannot fill a buffer", err) < 0)
		return failure(err);
	for (fill_word unit = 0; unit < fill_units(fill); unit++)
		fill_unit(fill, start + offset, unit);
	return opencl_check(
		clEnqueueUnmapMemObject(context->queue, memory->whole, start, 0, NULL, NULL),
		ERR_FAILED, "cannot fill a buffer", err);
}

static int opencl_fill(struct context *context, struct memory *memory, size_t offset,
		       const struct fill *fill, struct error *err)
{
	cl_ulong start = offset;
	cl_int code;

	if (fills_on_host(context))
		return fill_on_host(context, memory, offset, *fill, err);
	if (build_utilities(context, err) < 0)
		return failure(err);
	code = clSetKernelArg(context->fill, 0, sizeof(cl_mem), &memory->whole);
	if (code == CL_SUCCESS)
		code = clSetKernelArg(context->fill, 1, sizeof(start), &start);
	if (code == CL_SUCCESS)
		code = clSetKernelArg(context->fill, 2, sizeof(*fill), fill);
	if (code == CL_SUCCESS)
		code = launch_utility(context, context->fill, fill_units(*fill));
	return opencl_check(code, ERR_FAILED, "cannot fill a buffer", err);
}

/* Drivers write a pattern at a time, so the widest that fits is many times faster. */
static cl_int set_bytes(struct context *context, cl_mem memory, size_t offset, size_t bytes,
			uint8_t byte)
{
	uint8_t pattern[64];
	size_t wide = offset % sizeof(pattern) ? 0 : bytes - bytes % sizeof(pattern);
	cl_int code = CL_SUCCESS;

	memset(pattern, byte, sizeof(pattern));
	if (wide > 0)
		code = clEnqueueFillBuffer(context->queue, memory, pattern, sizeof(pattern), offset,
					   wide, 0, NULL, NULL);
	if (code == CL_SUCCESS && wide < bytes)
		code = clEnqueueFillBuffer(context->queue, memory, pattern, 1, offset + wide,
					   bytes - wide, 0, NULL, NULL);
	return code;
}

static int opencl_set(struct context *context, struct memory *memory, size_t offset, size_t bytes,
		      uint8_t byte, struct error *err)
{
	return opencl_check(set_bytes(context, memory->whole, offset, bytes, byte), ERR_FAILED,
			    "cannot poison a buffer", err);
}

static int opencl_copy(struct context *context, struct memory *to, struct memory *from,
		       size_t offset, size_t bytes, struct error *err)
{
	return opencl_check(clEnqueueCopyBuffer(context->queue, from->whole, to->whole, offset,
						offset, bytes, 0, NULL, NULL),
			    ERR_FAILED, "cannot restore a buffer", err);
}

static int opencl_upload(struct context *context, struct memory *memory, size_t offset,
			 size_t bytes, const void *from, struct error *err)
{
	return opencl_check(clEnqueueWriteBuffer(context->queue, memory->whole, CL_TRUE, offset,
						 bytes, from, 0, NULL, NULL),
			    ERR_FAILED, "cannot write a buffer", err);
}

static int opencl_download(struct context *context, struct memory *memory, size_t offset,
			   size_t bytes, void *to, struct error *err)
{
	return opencl_check(clEnqueueReadBuffer(context->queue, memory->whole, CL_TRUE, offset,
						bytes, to, 0, NULL, NULL),
			    ERR_FAILED, "cannot read a buffer", err);
}

static int make_eviction_buffer(struct context *context, struct error *err)
{
	cl_int code;

	context->eviction_buffer = clCreateBuffer(context->cl, CL_MEM_READ_WRITE,
						  context->eviction_bytes, NULL, &code);
	if (code == CL_SUCCESS)
		code = set_bytes(context, context->eviction_buffer, 0, context->eviction_bytes, 1);
	if (code == CL_SUCCESS)
		code = clSetKernelArg(context->evict, 0, sizeof(cl_mem), &context->eviction_buffer);
	return opencl_check(code, ERR_FAILED, "cannot allocate the buffer that flushes the caches",
			    err);
}

static int opencl_flush(struct context *context, const struct call *call, struct error *err)
{
	(void)call;
	if (context->eviction_bytes == 0)
		return 0;
	if (!context->eviction_buffer && make_eviction_buffer(context, err) < 0)
		return failure(err);
	return opencl_check(
		launch_utility(context, context->evict, context->eviction_bytes / EVICTED_PER_ITEM),
		ERR_FAILED, "cannot flush the caches", err);
}

static int opencl_finish(struct context *context, struct error *err)
{
	return opencl_check(clFinish(context->queue), ERR_CANDIDATE, "a kernel faulted", err);
}

/* NVIDIA's OpenCL is a layer over the driver that CUDA uses. */
static bool opencl_uses_nvidia_driver(const struct device *device)
{
	return !device->uses_host_cores &&
	       (strstr(device->driver, "NVIDIA") || strstr(device->name, "NVIDIA"));
}

const struct backend opencl_backend = {
	.name = "opencl",
	.uses_pocl_cache = true,
	.exact_options = (const char *const[]){ NULL },
	.describe = opencl_describe,
	.open = opencl_open,
	.close = opencl_close,
	.build = opencl_build,
	.load = opencl_load,
	.unload = opencl_unload,
	.allocate = opencl_allocate,
	.view = opencl_view,
	.wrap = opencl_wrap,
	.release = opencl_release,
	.fill = opencl_fill,
	.set = opencl_set,
	.copy = opencl_copy,
	.upload = opencl_upload,
	.download = opencl_download,
	.flush = opencl_flush,
	.run = opencl_run,
	.start = opencl_start,
	.finish = opencl_finish,
	.uses_nvidia_driver = opencl_uses_nvidia_driver,
};
