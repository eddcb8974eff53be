/*
 * cudnn-race IMAGES LAYER LIBRARY...: compiled conv2ds against each of cuDNN's float32 algorithms.
 */
#include <cudnn.h>
#include <stdio.h>

#include "base/text.h"
#include "bench/kernels/gpu_bench.h"
#include "bench/kernels/layer.h"

#define FLOATS(count) ((size_t)(count) * sizeof(float))

static struct layer layer;
static cudnnHandle_t cudnn;
static float *y;

struct ours {
	cudaError_t (*launch)(const float *x, const float *packed, float *y, float *workspace,
			      cudaStream_t stream);
	float *x, *packed, *workspace;
};

/* One layout's operands. */
struct layout {
	const char *name;
	cudnnTensorFormat_t format;
	cudnnTensorDescriptor_t x_form, y_form;
	cudnnFilterDescriptor_t w_form;
	cudnnConvolutionDescriptor_t convolution;
	float *x, *w;
};

struct theirs {
	const struct layout *layout;
	cudnnConvolutionFwdAlgo_t algorithm;
	void *workspace;
	size_t workspace_bytes;
};

static void run_ours(void *context)
{
	const struct ours *ours = context;

	MUST(ours->launch(ours->x, ours->packed, y, ours->workspace, stream));
}

static void run_theirs(void *context)
{
	const struct theirs *theirs = context;
	const struct layout *l = theirs->layout;
	const float one = 1, zero = 0;

	MUST(cudnnConvolutionForward(cudnn, &one, l->x_form, l->x, l->w_form, l->w, l->convolution,
				     theirs->algorithm, theirs->workspace, theirs->workspace_bytes,
				     &zero, l->y_form, y));
}

/* Of each of the matrices that make up @count values. The caller frees the result. */
static float *transposed(const float *values, int64_t count, int64_t rows, int64_t columns)
{
	float *out = malloc(FLOATS(count));

	MUST(!out);
	for (int64_t first = 0; first < count; first += rows * columns)
		for (int64_t row = 0; row < rows; row++)
			for (int64_t column = 0; column < columns; column++)
				out[first + column * rows + row] =
					values[first + row * columns + column];
	return out;
}

static void enter(struct race *race, struct runner runner, bool is_planar)
{
	MUST(cudaMemsetAsync(y, 0xff, FLOATS(layer.y_count), stream));
	runner.run(runner.context);
	gpu_read(layer.y, y, FLOATS(layer.y_count));
	if (is_planar) {
		autofree float *ours = transposed(layer.y, layer.y_count, layer.filters,
						  layer.out_size * layer.out_size);

		memcpy(layer.y, ours, FLOATS(layer.y_count));
	}
	/* A peer that is less exact still takes part. */
	if (!layer_is_right(&layer)) {
		fprintf(stderr, "%s is outside the tolerance\n", runner.name);
		MUST(runner.run == run_ours);
	}
	race->runners[race->count++] = runner;
}

static void enter_ours(struct race *race, const char *library, struct ours *ours)
{
	cudaError_t (*pack)(const float *weights, float *packed, cudaStream_t stream);
	size_t (*packed_size)(void), (*workspace_size)(void);
	struct runner runner = { .run = run_ours, .context = ours };

	gpu_find_function(library, "conv2d_packed_size", &packed_size);
	gpu_find_function(library, "conv2d_workspace_size", &workspace_size);
	gpu_find_function(library, "conv2d_launch_packing", &pack);
	gpu_find_function(library, "conv2d_launch", &ours->launch);
	ours->x = gpu_array(layer.x, FLOATS(layer.x_count));
	ours->packed = gpu_array(NULL, FLOATS(packed_size()));
	ours->workspace = gpu_array(NULL, FLOATS(workspace_size()));
	MUST(pack(gpu_array(layer.w, FLOATS(layer.w_count)), ours->packed, stream));
	snprintf(runner.name, sizeof(runner.name), "%s", basename(library));
	enter(race, runner, false);
}

/* Our x is NHWC and our weights are planar, so each layout needs one of the two turned. */
static void lay_out(struct layout *l)
{
	int images = (int)layer.images, size = (int)layer.size, out_size = (int)layer.out_size;
	int depth = (int)(layer.channels / layer.groups), filter = (int)layer.filter;
	bool is_planar = l->format == CUDNN_TENSOR_NCHW;
	autofree float *turned =
		is_planar ? transposed(layer.x, layer.x_count, layer.size * layer.size,
				       layer.channels)
			  : transposed(layer.w, layer.w_count, depth, layer.filter * layer.filter);

	l->x = gpu_array(is_planar ? turned : layer.x, FLOATS(layer.x_count));
	l->w = gpu_array(is_planar ? layer.w : turned, FLOATS(layer.w_count));
	MUST(cudnnCreateTensorDescriptor(&l->x_form));
	MUST(cudnnCreateTensorDescriptor(&l->y_form));
	MUST(cudnnCreateFilterDescriptor(&l->w_form));
	MUST(cudnnCreateConvolutionDescriptor(&l->convolution));
	MUST(cudnnSetTensor4dDescriptor(l->x_form, l->format, CUDNN_DATA_FLOAT, images,
					(int)layer.channels, size, size));
	MUST(cudnnSetTensor4dDescriptor(l->y_form, l->format, CUDNN_DATA_FLOAT, images,
					(int)layer.filters, out_size, out_size));
	MUST(cudnnSetFilter4dDescriptor(l->w_form, CUDNN_DATA_FLOAT, l->format, (int)layer.filters,
					depth, filter, filter));
	MUST(cudnnSetConvolution2dDescriptor(l->convolution, (int)layer.pad, (int)layer.pad,
					     (int)layer.stride, (int)layer.stride, 1, 1,
					     CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
	MUST(cudnnSetConvolutionGroupCount(l->convolution, (int)layer.groups));
	MUST(cudnnSetConvolutionMathType(l->convolution, CUDNN_FMA_MATH));
}

/* All that apply, but for the FFTs: those take part if cuDNN's own search puts them first. */
static void enter_theirs(struct race *race, struct layout *l, struct theirs *entries)
{
	cudnnConvolutionFwdAlgoPerf_t found[2 * CUDNN_CONVOLUTION_FWD_ALGO_COUNT];
	int count = 0;

	lay_out(l);
	MUST(cudnnFindConvolutionForwardAlgorithm(cudnn, l->x_form, l->w_form, l->convolution,
						  l->y_form, ARRAY_SIZE(found), &count, found));
	for (int i = 0; i < count; i++) {
		cudnnConvolutionFwdAlgo_t algorithm = found[i].algo;
		struct theirs *theirs = &entries[algorithm];
		struct runner runner = { .run = run_theirs, .context = theirs };
		bool is_fft = algorithm == CUDNN_CONVOLUTION_FWD_ALGO_FFT ||
			      algorithm == CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING;

		if (found[i].status != CUDNN_STATUS_SUCCESS || theirs->layout || (is_fft && i > 0))
			continue;
		*theirs = (struct theirs){ .layout = l, .algorithm = algorithm };
		MUST(cudnnGetConvolutionForwardWorkspaceSize(cudnn, l->x_form, l->w_form,
							     l->convolution, l->y_form, algorithm,
							     &theirs->workspace_bytes));
		theirs->workspace = gpu_array(NULL, theirs->workspace_bytes);
		snprintf(runner.name, sizeof(runner.name), "peer:%s:%d", l->name, algorithm);
		enter(race, runner, l->format == CUDNN_TENSOR_NCHW);
	}
}

int main(int argc, char **argv)
{
	static struct layout layouts[] = { { .name = "NCHW", .format = CUDNN_TENSOR_NCHW },
					   { .name = "NHWC", .format = CUDNN_TENSOR_NHWC } };
	static struct theirs theirs[ARRAY_SIZE(layouts)][CUDNN_CONVOLUTION_FWD_ALGO_COUNT];
	static struct race race = { .least_rounds = 9 };
	static struct ours ours[MAX_RUNNERS / 2];
	const int first_library = 2 + LAYER_WORDS;
	struct error err;
	int64_t images;

	if (argc <= first_library || argc > MAX_RUNNERS / 2 || !parse_integer(argv[1], &images) ||
	    images < 1 || layer_init(&layer, images, argv + 2, &err) < 0) {
		fputs("usage: cudnn-race IMAGES " LAYER_USAGE " LIBRARY...\n", stderr);
		return 2;
	}
	gpu_open();
	MUST(cudnnCreate(&cudnn));
	MUST(cudnnSetStream(cudnn, stream));
	y = gpu_array(NULL, FLOATS(layer.y_count));
	race.operations = layer_operations(&layer);
	for (int i = first_library; i < argc; i++)
		enter_ours(&race, argv[i], &ours[i]);
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		enter_theirs(&race, &layouts[i], theirs[i]);
	gpu_hold(&race);
	return 0;
}
