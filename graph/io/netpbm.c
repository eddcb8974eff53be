/* PGM and PPM images: plain (P2, P3) and binary (P5, P6). */
#include <inttypes.h>

#include "graph/io/formats.h"

#define MAX_MAXVAL 65535

struct image {
	int64_t height, width, channels, maxval;
};

bool starts_like_netpbm(const char *bytes)
{
	return bytes[0] == 'P' && bytes[1] && strchr("2356", bytes[1]) &&
	       strchr(BLANKS "#", bytes[2]);
}

static void skip_comment(struct cursor *cursor)
{
	if (*cursor->at == '#')
		cursor->at += strcspn(cursor->at, "\r\n");
}

static void skip_filler(struct cursor *cursor)
{
	while (cursor_peek(cursor) == '#')
		skip_comment(cursor);
}

static int read_count(struct cursor *cursor, const char *what, int64_t least, int64_t most,
		      int64_t *out, struct error *err)
{
	size_t length;

	skip_filler(cursor);
	length = strspn(cursor->at, "0123456789");
	if (length == 0 || !strchr(BLANKS "#", cursor->at[length]))
		return fail_expecting(cursor, what, err);
	*out = strtoll(cursor->at, NULL, 10);
	if (*out < least || *out > most)
		return fail_here(cursor, err, "%s must be from %" PRId64 " to %" PRId64 ", not %s",
				 what, least, most, excerpt(cursor->at, length).string);
	cursor->at += length;
	return 0;
}

static int read_header(struct cursor *cursor, struct image *out, struct error *err)
{
	out->channels = strchr("36", cursor->at[1]) ? 3 : 1;
	cursor->at += 2;
	if (read_count(cursor, "the width", 1, INT32_MAX, &out->width, err) < 0 ||
	    read_count(cursor, "the height", 1, INT32_MAX, &out->height, err) < 0 ||
	    read_count(cursor, "the maxval", 1, MAX_MAXVAL, &out->maxval, err) < 0)
		return failure(err);
	/* Just one blank ends it: the next byte is a sample, even if it looks like another. */
	skip_comment(cursor);
	cursor->at += *cursor->at != '\0';
	return 0;
}

/* @axes is such as "NCHW". */
static void lay_out(const struct image *image, const char *axes, struct stored_array *out)
{
	static const char letters[] = "NHWC";
	const struct extent as_stored = { 4, { 1, image->height, image->width, image->channels } };
	const struct strides strides = strides_row_major(&as_stored);

	out->extent = (struct extent){ .rank = strlen(axes) };
	for (size_t axis = 0; axes[axis]; axis++) {
		size_t stored_axis = (size_t)(strchr(letters, axes[axis]) - letters);

		out->extent.dims[axis] = as_stored.dims[stored_axis];
		out->strides.of[axis] = strides.of[stored_axis];
	}
}

static bool fits(const struct image *image, const char *axes, const struct extent *expected)
{
	struct stored_array laid;

	lay_out(image, axes, &laid);
	for (size_t axis = 0; axis < laid.extent.rank; axis++)
		if (expected->dims[axis] >= 0 && expected->dims[axis] != laid.extent.dims[axis])
			return false;
	return true;
}

static const char *choose_axes(const struct image *image, const struct expectation *expected)
{
	const struct extent *extent = &expected->extent;
	size_t rank = expected->has_rank ? extent->rank : 0;
	const char *first = rank == 3 ? "CHW" : "NCHW", *last = rank == 3 ? "HWC" : "NHWC";

	if (rank == 2 && image->channels == 1)
		return "HW";
	if (rank != 3 && rank != 4)
		return first;
	if (fits(image, first, extent) != fits(image, last, extent))
		return fits(image, first, extent) ? first : last;
	/* Both fit or neither does, but the model may still show where it has its channels. */
	if (extent->dims[rank - 1] == image->channels && extent->dims[rank - 3] != image->channels)
		return last;
	return first;
}

static int check_samples(const struct image *image, const struct stored_array *stored,
			 struct error *err)
{
	const uint8_t *bytes = stored->data;
	int64_t count = extent_count(&stored->extent);

	for (int64_t i = 0; i < count; i++) {
		int sample =
			stored->type->bits == 8 ? bytes[i] : bytes[2 * i] << 8 | bytes[2 * i + 1];
		int64_t pixel = i / image->channels;

		if (sample > image->maxval)
			return fail_input(err,
					  "the pixel at x=%" PRId64 ", y=%" PRId64
					  " has the sample %d, but the maxval is %" PRId64,
					  pixel % image->width, pixel / image->width, sample,
					  image->maxval);
	}
	return 0;
}

/*
 * Some writers end the file with a newline. If the samples start with a blank too, there is no
 * telling which end has the extra one, and a wrong guess would shift them all.
 */
static int check_raster_size(const struct stored_array *stored, size_t count, struct error *err)
{
	size_t needed = dtype_bytes(stored->type, (size_t)extent_count(&stored->extent));
	const char *raster = stored->data;

	if (count <= needed)
		return stored_check_size(stored, count, err);
	if (strspn(raster, BLANKS) == 0 && strspn(raster + needed, BLANKS) == count - needed)
		return 0;
	if (raster[-1] == '\r' && raster[0] == '\n')
		return fail_input(err, "its header ends in CR LF, as if it had been saved as text");
	return stored_check_size(stored, count, err);
}

/* Adds the samples to @out as uint16. */
static int read_plain(struct cursor *cursor, const struct image *image, struct text *out,
		      struct error *err)
{
	int64_t needed = image->height * image->width * image->channels, count, sample;

	for (count = 0; skip_filler(cursor), *cursor->at; count++) {
		if (read_count(cursor, "a sample", 0, image->maxval, &sample, err) < 0)
			return failure(err);
		text_add_bytes(out, &(uint16_t){ (uint16_t)sample }, sizeof(uint16_t));
	}
	if (count != needed)
		return fail_input(err,
				  "it is %s: the image takes %" PRId64 " samples, but has %" PRId64,
				  count < needed ? "cut short" : "too long", needed, count);
	return 0;
}

int read_netpbm(const struct text *file, const struct expectation *expected, struct arena *arena,
		struct array *out, struct error *err)
{
	struct cursor cursor = { file->data, file->data };
	bool is_plain = file->data[1] <= '3';
	struct stored_array stored = { .is_big_endian = !is_plain };
	autotext samples = { 0 };
	struct image image;

	if (read_header(&cursor, &image, err) < 0 ||
	    extent_check(&(struct extent){ 3, { image.height, image.width, image.channels } },
			 err) < 0)
		return failure(err);
	lay_out(&image, choose_axes(&image, expected), &stored);
	stored.type = &dtypes[is_plain || image.maxval > UINT8_MAX ? DTYPE_UINT16 : DTYPE_UINT8];
	if (is_plain) {
		if (strlen(file->data) < file->length)
			return fail_input(err, "it is a plain image, but holds a NUL byte");
		if (read_plain(&cursor, &image, &samples, err) < 0)
			return failure(err);
		stored.data = samples.data;
	} else {
		stored.data = cursor.at;
		if (check_raster_size(&stored, file->length - (size_t)(cursor.at - file->data),
				      err) < 0 ||
		    check_samples(&image, &stored, err) < 0)
			return failure(err);
	}
	return convert_stored(&stored, arena, out, err);
}
