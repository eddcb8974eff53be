/* oneDNN 2 or 3, as a framework uses it: weights and activations are converted beforehand. */
#include <dnnl.h>
#include <stdio.h>

#include "bench/kernels/conv_peer.h"

#if DNNL_VERSION_MAJOR < 3
typedef const dnnl_memory_desc_t *description;
#else
typedef const_dnnl_memory_desc_t description;
#endif

static const struct way {
	const char *name;
	dnnl_alg_kind_t algorithm;
	dnnl_format_tag_t layout;
} ways[] = {
	{ "any", dnnl_convolution_direct, dnnl_format_tag_any },
	{ "nhwc", dnnl_convolution_direct, dnnl_nhwc },
	{ "nChw16c", dnnl_convolution_direct, dnnl_nChw16c },
	{ "winograd", dnnl_convolution_winograd, dnnl_format_tag_any },
};

enum {
	X,
	W,
	Y,
	SCRATCH,
	ARGUMENTS
};

struct convolution {
	dnnl_primitive_t primitive;
	dnnl_exec_arg_t arguments[ARGUMENTS];
};

static dnnl_engine_t engine;
static dnnl_stream_t stream;

static description describe(const struct layer *l, int what, dnnl_format_tag_t layout)
{
	const dnnl_dims_t sizes[] = {
		[X] = { 1, l->channels, l->size, l->size },
		[W] = { l->groups, l->filters / l->groups, l->channels / l->groups, l->filter,
			l->filter },
		[Y] = { 1, l->filters, l->out_size, l->out_size },
	};
	const dnnl_dim_t *own = sizes[what] + (what == W && l->groups == 1);
	int count = what == W && l->groups > 1 ? 5 : 4;
#if DNNL_VERSION_MAJOR < 3
	dnnl_memory_desc_t *result = malloc(sizeof(*result));

	dnnl_memory_desc_init_by_tag(result, count, own, dnnl_f32, layout);
#else
	dnnl_memory_desc_t result = NULL;

	dnnl_memory_desc_create_with_tag(&result, count, own, dnnl_f32, layout);
#endif
	return result;
}

/* NULL if oneDNN has no such convolution. */
static dnnl_primitive_desc_t plan(const struct layer *l, const struct way *way)
{
	const dnnl_dims_t strides = { l->stride, l->stride }, pads = { l->pad, l->pad };
	description x = describe(l, X, way->layout), y = describe(l, Y, way->layout);
	description w = describe(l, W, dnnl_format_tag_any);
	dnnl_primitive_attr_t attributes = NULL;
	dnnl_primitive_desc_t result = NULL;

	dnnl_primitive_attr_create(&attributes);
	dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user);
#if DNNL_VERSION_MAJOR < 3
	dnnl_convolution_desc_t operation;

	if (dnnl_convolution_forward_desc_init(&operation, dnnl_forward_inference, way->algorithm,
					       x, w, NULL, y, strides, pads, pads) == dnnl_success)
		dnnl_primitive_desc_create(&result, &operation, attributes, engine, NULL);
#else
	dnnl_convolution_forward_primitive_desc_create(&result, engine, dnnl_forward_inference,
						       way->algorithm, x, w, NULL, y, strides,
						       (dnnl_dims_t){ 0 }, pads, pads, attributes);
#endif
	return result;
}

static dnnl_memory_t memory_of(description what, void *data)
{
	dnnl_memory_t memory = NULL;

	dnnl_memory_create(&memory, what, engine, data);
	return memory;
}

static void convert(dnnl_memory_t from, dnnl_memory_t to)
{
	dnnl_primitive_desc_t reorder = NULL;
	dnnl_primitive_t primitive = NULL;
	description of_from, of_to;

	dnnl_memory_get_memory_desc(from, &of_from);
	dnnl_memory_get_memory_desc(to, &of_to);
	dnnl_reorder_primitive_desc_create(&reorder, of_from, engine, of_to, engine, NULL);
	dnnl_primitive_create(&primitive, reorder);
	dnnl_primitive_execute(primitive, stream, 2,
			       (dnnl_exec_arg_t[]){ { DNNL_ARG_FROM, from }, { DNNL_ARG_TO, to } });
	dnnl_stream_wait(stream);
}

static void run(void *context)
{
	const struct convolution *convolution = context;

	dnnl_primitive_execute(convolution->primitive, stream, ARGUMENTS, convolution->arguments);
	dnnl_stream_wait(stream);
}

static void prepare(struct convolution *convolution, const struct layer *l,
		    dnnl_primitive_desc_t planned)
{
	static const int names[] = { DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST,
				     DNNL_ARG_SCRATCHPAD };
	dnnl_exec_arg_t *arguments = convolution->arguments;

	dnnl_primitive_create(&convolution->primitive, planned);
	for (int i = 0; i < ARGUMENTS; i++)
		arguments[i] = (dnnl_exec_arg_t){
			names[i],
			memory_of(dnnl_primitive_desc_query_md(planned, dnnl_query_exec_arg_md,
							       names[i]),
				  DNNL_MEMORY_ALLOCATE) // NOLINT(performance-no-int-to-ptr)
		};
	convert(memory_of(describe(l, X, dnnl_nhwc), (void *)l->x), arguments[X].memory);
	convert(memory_of(describe(l, W, l->groups > 1 ? dnnl_goihw : dnnl_oihw), (void *)l->w),
		arguments[W].memory);
	run(convolution);
	convert(arguments[Y].memory, memory_of(describe(l, Y, dnnl_nhwc), l->y));
}

int peer_enter(const struct layer *layer, int way, struct runner *out)
{
	static struct convolution convolutions[ARRAY_SIZE(ways)];
	dnnl_primitive_desc_t planned;
	const char *kernel = "";

	if (way == ARRAY_SIZE(ways))
		return -1;
	if (!engine) {
		dnnl_engine_create(&engine, dnnl_cpu, 0);
		dnnl_stream_create(&stream, engine, dnnl_stream_default_flags);
	}
	planned = plan(layer, &ways[way]);
	if (planned)
		dnnl_primitive_desc_query(planned, dnnl_query_impl_info_str, 0, &kernel);
	/* Its plain loops, for a layout that nothing else takes, would only make the race long. */
	if (!planned || after_prefix(kernel, "ref"))
		return 0;
	prepare(&convolutions[way], layer, planned);
	*out = (struct runner){ .run = run, .context = &convolutions[way] };
	snprintf(out->name, sizeof(out->name), "oneDNN-%d.%d:%s", DNNL_VERSION_MAJOR,
		 DNNL_VERSION_MINOR, ways[way].name);
	return 1;
}
