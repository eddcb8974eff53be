/* The operators that cut a tensor into blocks, repeat it, or rearrange its blocks. */
#include "graph/onnx/lower/blocks.h"

#include <inttypes.h>

struct tensor **split(struct lowering *l, struct tensor *x, size_t axis, size_t count,
		      const struct array *sizes, int64_t usual)
{
	struct tensor **pieces = graph_alloc(l->graph, count, sizeof(void *));
	int64_t start = 0;

	for (size_t i = 0; i < count; i++) {
		int64_t size = sizes ? array_integer(sizes, (int64_t)i)
				     : MIN(usual, size_of(x, axis) - start);

		pieces[i] = sliced(l, x, axis, start, size);
		start += l->has_failed ? 0 : size;
	}
	require(l, start == size_of(x, axis), "its pieces do not add up to axis %zu of %s", axis,
		tensor_format(x).string);
	return pieces;
}

static int lower_split(struct lowering *l, struct error *err)
{
	size_t axis, count = l->node->named_output_count;
	const struct array *sizes;

	if (read_axis(l, 0, &axis, err) < 0 ||
	    read_list(l, "split", 1, ATTRIBUTE_INTEGERS, &sizes, err) < 0)
		return failure(err);
	if (sizes && extent_count(&sizes->extent) == 0)
		sizes = NULL;
	if ((sizes ? extent_count(&sizes->extent)
		   : read_integer(l, "num_outputs", (int64_t)count)) != (int64_t)count)
		return fail_input(err, "it does not have an output for each piece");
	return become_all(l,
			  split(l, input_of(l, 0), axis, count, sizes,
				howmany(l->x->extent.dims[axis], (int64_t)count)),
			  count, err);
}

static int lower_tile(struct lowering *l, struct error *err)
{
	struct tensor *y = input_of(l, 0);
	struct integers repeats;

	if (need_integers(l, "repeats", 1, &repeats, err) < 0)
		return failure(err);
	if (repeats.count != rank_of(y))
		return fail_input(err, "it has %zu repeats for %zu axes", repeats.count,
				  rank_of(y));
	for (size_t axis = repeats.count; axis-- > 0;)
		y = repeated(l, y, axis, repeats.items[axis], false);
	return become(l, y, err);
}

/* Returns whether the channels come before the blocks' rows and columns. */
static int read_blocks(struct lowering *l, int64_t *side, struct error *err)
{
	static const char *const modes[] = { "DCR", "CRD" };

	*side = read_integer(l, "blocksize", 0);
	if (need_rank(input_of(l, 0), 4, 4, err) < 0)
		return failure(err);
	if (*side < 1 || *side > INT16_MAX)
		return fail_input(err, "its blocksize cannot be %" PRId64, *side);
	return read_choice(l, "mode", modes, ARRAY_SIZE(modes), err);
}

static int lower_depth_to_space(struct lowering *l, struct error *err)
{
	struct tensor *y = input_of(l, 0);
	int64_t side, channels;
	int channels_first = read_blocks(l, &side, err);

	if (channels_first < 0)
		return failure(err);
	channels = size_of(y, 1) / side / side;
	if (channels_first)
		y = permute(l, regrouped(l, y, 1, 1, EXTENT(channels, side, side)), 0, 1, 4, 2, 5,
			    3);
	else
		y = permute(l, regrouped(l, y, 1, 1, EXTENT(side, side, channels)), 0, 3, 4, 1, 5,
			    2);
	return become(l, regrouped(l, y, 2, 4, EXTENT(size_of(y, 2) * side, size_of(y, 4) * side)),
		      err);
}

static int lower_space_to_depth(struct lowering *l, struct error *err)
{
	struct tensor *y = input_of(l, 0);
	int64_t side;
	int channels_first = read_blocks(l, &side, err);

	if (channels_first < 0)
		return failure(err);
	y = regrouped(l, y, 2, 2, EXTENT(size_of(y, 2) / side, side, size_of(y, 3) / side, side));
	y = channels_first ? permute(l, y, 0, 1, 3, 5, 2, 4) : permute(l, y, 0, 3, 5, 1, 2, 4);
	return become(l, merged(l, y, 1, 3), err);
}

static int lower_center_crop_pad(struct lowering *l, struct error *err)
{
	struct tensor *y = input_of(l, 0);
	struct integers sizes, axes;

	if (need_integers(l, "shape", 1, &sizes, err) < 0 ||
	    read_axes_or_all(l, NO_INPUT, &axes, err) < 0)
		return failure(err);
	if (sizes.count != axes.count)
		return fail_input(err, "it has %zu sizes for %zu axes", sizes.count, axes.count);
	for (size_t i = 0; i < axes.count; i++) {
		size_t axis = (size_t)axes.items[i];

		y = framed(l, y, axis, (size_of(y, axis) - MAX(sizes.items[i], 0)) / 2,
			   sizes.items[i], 0);
	}
	return become(l, y, err);
}

const struct onnx_operator blocks_operators[] = {
	{ "CenterCropPad", lower_center_crop_pad, 2, 2, 1, " axes", NULL },
	{ "DepthToSpace", lower_depth_to_space, 1, 1, 1, " blocksize mode", NULL },
	{ "SpaceToDepth", lower_space_to_depth, 1, 1, 1, " blocksize mode", NULL },
	{ "Split", lower_split, 1, 2, MANY, " axis num_outputs split", NULL },
	{ "Tile", lower_tile, 2, 2, 1, "", NULL },
	{ 0 },
};
