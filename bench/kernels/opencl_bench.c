#include "bench/kernels/opencl_bench.h"

#include "base/file.h"
#include "base/log.h"

int bench_open(struct bench *bench, const char *path, struct error *err)
{
	autotext source = { 0 };
	cl_platform_id platform;

	if (file_read(path, SIZE_MAX, &source, err) < 0)
		return failure(err);
	if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &bench->device, NULL) != CL_SUCCESS)
		return fail(err, ERR_FAILED, "there is no OpenCL device");
	bench->context = clCreateContext(NULL, 1, &bench->device, NULL, NULL, NULL);
	bench->queue = clCreateCommandQueue(bench->context, bench->device, 0, NULL);
	bench->program = clCreateProgramWithSource(bench->context, 1,
						   &(const char *){ source.data }, NULL, NULL);
	if (clBuildProgram(bench->program, 1, &bench->device, "", NULL, NULL) != CL_SUCCESS)
		return fail(err, ERR_FAILED, "%s does not build", path);
	return 0;
}

void must_succeed(int status, const char *what)
{
	if (status == CL_SUCCESS)
		return;
	log_error("%s failed with status %d", what, status);
	exit(1);
}

cl_mem bench_buffer(const struct bench *bench, const float *values, int64_t count)
{
	cl_int status;
	cl_mem buffer =
		clCreateBuffer(bench->context, values ? CL_MEM_COPY_HOST_PTR : 0,
			       (size_t)MAX(count, 1) * sizeof(float), (void *)values, &status);

	must_succeed(status, "making a buffer");
	return buffer;
}

cl_kernel bench_kernel(const struct bench *bench, const char *name, const cl_mem *arguments,
		       cl_uint count)
{
	cl_int status;
	cl_kernel kernel = clCreateKernel(bench->program, name, &status);

	must_succeed(status, name);
	for (cl_uint i = 0; i < count; i++)
		must_succeed(clSetKernelArg(kernel, i, sizeof(cl_mem), &arguments[i]), name);
	return kernel;
}

void bench_launch(const struct bench *bench, cl_kernel kernel, const size_t global[3],
		  const size_t local[3])
{
	must_succeed(
		clEnqueueNDRangeKernel(bench->queue, kernel, 3, NULL, global, local, 0, NULL, NULL),
		"a launch");
}

void bench_finish(const struct bench *bench)
{
	must_succeed(clFinish(bench->queue), "the queue");
}

void bench_try(const struct bench *bench, void (*run)(void *context), void *context, cl_mem output,
	       float *values, int64_t count)
{
	size_t bytes = (size_t)count * sizeof(float);

	memset(values, 0xff, bytes);
	must_succeed(clEnqueueWriteBuffer(bench->queue, output, CL_TRUE, 0, bytes, values, 0, NULL,
					  NULL),
		     "writing a buffer");
	run(context);
	must_succeed(
		clEnqueueReadBuffer(bench->queue, output, CL_TRUE, 0, bytes, values, 0, NULL, NULL),
		"reading a buffer");
}
