/* Tells a literal from a file, and one kind of file from another. */
#include "base/file.h"
#include "base/overwrite.h"
#include "graph/io/formats.h"
#include "graph/onnx/tensor.h"

#define MAX_FILE_BYTES ((size_t)4 << 30)
#define FORMATS_TAKEN "an array can be an npy, PPM, PGM, JSON or ONNX TensorProto file"

/* Files that are brought by mistake. */
static const struct {
	const char *magic, *name;
} other_formats[] = {
	{ "PK\3\4", "a zip archive, such as .npz (unzip it) or PyTorch's .pt" },
	{ "\x1f\x8b", "compressed with gzip" },
	{ "\x89PNG", "a PNG image" },
	{ "\xff\xd8\xff", "a JPEG image" },
	{ "GIF8", "a GIF image" },
	{ "P1", "a PBM bitmap" },
	{ "P4", "a PBM bitmap" },
	{ "P7", "a PAM image" },
	{ "\x89HDF", "an HDF5 file" },
	{ "\x80\4\x95", "a Python pickle" },
	{ "\x80\5\x95", "a Python pickle" },
	{ "\xff\xfe", "UTF-16 text (save it as UTF-8)" },
	{ "\xfe\xff", "UTF-16 text (save it as UTF-8)" },
	{ "version https://git-lfs", "a Git LFS pointer, whose file was not fetched" },
};

/* No TensorProto is text: the tag of its type is a control character. */
static bool is_text(const struct text *file)
{
	for (size_t i = 0; i < file->length; i++)
		if ((uint8_t)file->data[i] < ' ' && (file->data[i] < '\t' || file->data[i] > '\r'))
			return false;
	return true;
}

static int read_text(const char *text, const struct expectation *expected, struct arena *arena,
		     struct array *out, struct error *err)
{
	const char *after_mark = after_prefix(text, UTF8_BOM);
	struct cursor cursor;

	text = after_mark ? after_mark : text;
	cursor = (struct cursor){ text, text };
	if (!cursor_peek(&cursor))
		return fail_input(err, "it is empty");
	if (*cursor.at == '{')
		return read_json_array(text, expected->name, arena, out, err);
	if (starts_like_literal(text))
		return read_literal(text, expected, arena, out, err);
	return fail_input(err, "it is text that starts with '%s'; " FORMATS_TAKEN,
			  excerpt(cursor.at, strcspn(cursor.at, "\r\n")).string);
}

/* Protobuf has no magic, but its writers put the fields in order. */
static bool starts_like_tensor(const struct text *file)
{
	enum {
		DIM_TAG = 0x08,
		PACKED_DIMS_TAG = 0x0a,
		DATA_TYPE_TAG = 0x10
	};

	return *file->data == DIM_TAG || *file->data == PACKED_DIMS_TAG ||
	       *file->data == DATA_TYPE_TAG;
}

static bool starts_like_model(const struct text *file)
{
	enum {
		IR_VERSION_TAG = 0x08,
		PRODUCER_TAG = 0x12,
		GRAPH_TAG = 0x3a
	};

	return file->length > 2 && file->data[0] == IR_VERSION_TAG &&
	       (uint8_t)file->data[1] < 0x80 &&
	       (file->data[2] == PRODUCER_TAG || file->data[2] == GRAPH_TAG);
}

static int read_tensor(const struct text *file, struct arena *arena, struct array *out,
		       struct error *err)
{
	autoarena scratch = { 0 };
	struct array tensor;
	struct stored_array stored;

	if (onnx_parse_tensor((const uint8_t *)file->data, file->length, &scratch, &tensor, err) <
	    0) {
		if (starts_like_model(file))
			return fail_input(err, "it is an ONNX model; " FORMATS_TAKEN);
		if (err->kind == ERR_INPUT && !starts_like_tensor(file))
			return fail_input(err, "its format is unknown; " FORMATS_TAKEN);
		return failure(err);
	}
	stored = (struct stored_array){ .type = tensor.type,
					.extent = tensor.extent,
					.strides = strides_row_major(&tensor.extent),
					.data = tensor.data };
	return convert_stored(&stored, arena, out, err);
}

int array_parse(const struct text *file, const struct expectation *expected, struct arena *arena,
		struct array *out, struct error *err)
{
	const char *bytes = text_string(file);

	out->type = expected->type;
	if (after_prefix(bytes, NPY_MAGIC))
		return read_npy(file, arena, out, err);
	if (starts_like_netpbm(bytes))
		return read_netpbm(file, expected, arena, out, err);
	for (size_t i = 0; i < ARRAY_SIZE(other_formats); i++)
		if (after_prefix(bytes, other_formats[i].magic))
			return fail_input(err, "it is %s; " FORMATS_TAKEN, other_formats[i].name);
	if (is_text(file))
		return read_text(bytes, expected, arena, out, err);
	return read_tensor(file, arena, out, err);
}

int array_file_read(const char *path, struct text *out, struct error *err)
{
	overwrite_forbid(path);
	return file_read(path, MAX_FILE_BYTES, out, err);
}

/* Such as 1,2,3. They fill the expected shape, if that is fixed and has just so many elements. */
static int read_bare_list(const char *list, const struct expectation *expected, struct arena *arena,
			  struct array *out, struct error *err)
{
	struct error ignored;

	if (read_literal(list, expected, arena, out, err) < 0)
		return failure(err);
	if (expected->has_rank && extent_check(&expected->extent, &ignored) == 0 &&
	    extent_count(&expected->extent) == extent_count(&out->extent))
		out->extent = expected->extent;
	return 0;
}

static int read_file(const char *path, const struct expectation *expected, struct arena *arena,
		     struct array *out, struct error *err)
{
	autotext file = { 0 };

	if (array_file_read(path, &file, err) < 0)
		return failure(err);
	return array_parse(&file, expected, arena, out, err) < 0 ? fail_at(err, "%s", path) : 0;
}

int array_read(const char *value, const struct expectation *expected, struct arena *arena,
	       struct array *out, struct error *err)
{
	struct array array = { .type = expected->type };
	autofree char *list = format_string("[%s]", value);
	struct error ignored;
	int status;

	if (!*value)
		return fail_input(err, "the value is empty; give a literal or the name of a file");
	if (literal_check(value, &array.extent, err) == 0)
		status = read_literal(value, expected, arena, &array, err);
	else if (literal_check(list, &array.extent, &ignored) == 0 && array.extent.rank == 1 &&
		 array.extent.dims[0] > 1 && access(value, F_OK) < 0)
		status = read_bare_list(list, expected, arena, &array, err);
	else if (starts_like_literal(value) && access(value, F_OK) < 0)
		status = fail_at(err, "'%s' names no file, and is no literal",
				 excerpt(value, strlen(value)).string);
	else
		status = read_file(value, expected, arena, &array, err);
	if (status == 0)
		*out = array;
	return status;
}
