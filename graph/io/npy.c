/* NumPy's files: a magic string, a version, a length, a Python dict that long, the elements. */
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "graph/io/formats.h"

#define VERSION_AT (sizeof(NPY_MAGIC) - 1)
#define LENGTH_AT (VERSION_AT + 2)
#define DATA_ALIGNMENT 64
#define TYPES_TAKEN "only bool, integers and floats of up to 64 bits can be read"

enum key {
	DESCR,
	FORTRAN_ORDER,
	SHAPE,
	KEYS,
};

static const char *const key_names[KEYS] = { "descr", "fortran_order", "shape" };

struct header {
	bool has[KEYS];
	struct excerpt descr;
	bool is_fortran_order;
	struct extent extent;
};

static const struct kind {
	char letter;
	const char *name;
} kinds[] = {
	{ 'b', "bool" },    { 'i', "int" },	 { 'u', "uint" },      { 'f', "float" },
	{ 'c', "complex" }, { 'O', "object" },	 { 'S', "string" },    { 'U', "string" },
	{ 'V', "void" },    { 'M', "datetime" }, { 'm', "timedelta" },
};

/* @descr is a byte order, a kind and a size in bytes, such as "<f4". */
static int find_type(const char *descr, struct stored_array *out, struct error *err)
{
	const char *code = descr + (*descr && strchr("<>|=", *descr));
	char name[32] = "unknown";
	int64_t bytes;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (kinds[i].letter != *code)
			continue;
		if (strchr("iufc", *code) && parse_integer(code + 1, &bytes) && bytes > 0 &&
		    bytes <= 32)
			snprintf(name, sizeof(name), "%s%d", kinds[i].name, (int)bytes * 8);
		else if (*code != 'b' || streq(code, "b1"))
			snprintf(name, sizeof(name), "%s", kinds[i].name);
	}
	out->is_big_endian = *descr == '>';
	out->type = dtype_find(name, err);
	if (!out->type)
		return fail_input(err, "its dtype is %s ('%s'); " TYPES_TAKEN, name, descr);
	return 0;
}

static int read_truth(struct cursor *cursor, bool *out, struct error *err)
{
	const char *end;

	*out = cursor_peek(cursor) == 'T';
	end = after_prefix(cursor->at, *out ? "True" : "False");
	if (!end)
		return fail_expecting(cursor, "True or False", err);
	cursor->at = end;
	return 0;
}

static int read_entry(struct cursor *cursor, struct header *out, struct error *err)
{
	struct excerpt name;
	int key;

	if (cursor_read_key(cursor, &name, err) < 0)
		return failure(err);
	key = name_index(key_names, KEYS, name.string);
	if (key < 0 || out->has[key])
		return fail_input(err, "the key '%s' is %s", name.string,
				  key < 0 ? "unknown" : "given twice");
	out->has[key] = true;
	if (key == SHAPE)
		return cursor_read_extent(cursor, &out->extent, err);
	if (key == FORTRAN_ORDER)
		return read_truth(cursor, &out->is_fortran_order, err);
	if (cursor_peek(cursor) == '[')
		return fail_input(err, "the dtype is structured; " TYPES_TAKEN);
	return cursor_read_string(cursor, &out->descr, err);
}

static int read_header(const char *text, struct header *out, struct error *err)
{
	struct cursor cursor = { text, text };

	if (!cursor_take(&cursor, '{'))
		return fail_expecting(&cursor, "'{'", err);
	while (!cursor_take(&cursor, '}'))
		if (read_entry(&cursor, out, err) < 0 || cursor_end_item(&cursor, '}', err) < 0)
			return failure(err);
	for (size_t key = 0; key < KEYS; key++)
		if (!out->has[key])
			return fail_input(err, "'%s' is missing", key_names[key]);
	return cursor_end(&cursor, err);
}

static int find_header(const struct text *file, size_t *start, size_t *end, struct error *err)
{
	const uint8_t *version = (const uint8_t *)file->data + VERSION_AT;
	uint32_t length = 0;

	if (file->length < LENGTH_AT + sizeof(length))
		return fail_input(err, "it is cut short before its npy header");
	if (version[0] < 1 || version[0] > 3 || version[1] != 0)
		return fail_input(err,
				  "it has npy version %d.%d, and only 1.0, 2.0 and 3.0 are known",
				  version[0], version[1]);
	*start = LENGTH_AT + (version[0] == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
	memcpy(&length, file->data + LENGTH_AT, *start - LENGTH_AT);
	*end = *start + length;
	if (*end > file->length)
		return fail_input(err,
				  "it is cut short: it has %zu bytes, but its npy header takes %zu",
				  file->length, *end);
	return 0;
}

static struct strides strides_column_major(const struct extent *extent)
{
	struct strides strides = { 0 };

	for (size_t axis = 0; axis < extent->rank; axis++)
		strides.of[axis] = extent_span(extent, 0, axis);
	return strides;
}

int read_npy(const struct text *file, struct arena *arena, struct array *out, struct error *err)
{
	struct header header = { 0 };
	struct stored_array stored;
	autofree char *text = NULL;
	size_t start, end;

	if (find_header(file, &start, &end, err) < 0)
		return failure(err);
	text = strndup(file->data + start, end - start);
	if (!text)
		return fail_memory(err);
	if (read_header(text, &header, err) < 0)
		return fail_at(err, "in its npy header");
	stored = (struct stored_array){
		.extent = header.extent,
		.strides = header.is_fortran_order ? strides_column_major(&header.extent)
						   : strides_row_major(&header.extent),
		.data = file->data + end,
	};
	if (find_type(header.descr.string, &stored, err) < 0 ||
	    stored_check_size(&stored, file->length - end, err) < 0)
		return failure(err);
	return convert_stored(&stored, arena, out, err);
}

static void text_add_dict(struct text *text, const struct array *array)
{
	static const char *const descrs[] = {
		[FLOAT32] = "<f4", [INT32] = "<i4", [INT64] = "<i8", [BOOLEAN] = "|b1"
	};

	text_printf(text, "{'descr': '%s', 'fortran_order': False, 'shape': (",
		    descrs[array->type]);
	for (size_t axis = 0; axis < array->extent.rank; axis++)
		text_printf(text, "%s%" PRId64, axis > 0 ? ", " : "", array->extent.dims[axis]);
	text_add(text, array->extent.rank == 1 ? ",), }" : "), }");
}

int array_write_npy(const char *path, const struct array *array, struct error *err)
{
	autoreplacement file = { .fd = -1 };
	autotext header = { 0 };
	uint16_t length = 0;

	text_add_bytes(&header, NPY_MAGIC "\1\0", LENGTH_AT);
	text_add_bytes(&header, &length, sizeof(length));
	text_add_dict(&header, array);
	text_printf(&header, "%*s", (int)(DATA_ALIGNMENT - header.length % DATA_ALIGNMENT), "\n");
	if (text_check(&header, err) < 0 || replacement_open(&file, path, err) < 0)
		return failure(err);
	length = (uint16_t)(header.length - LENGTH_AT - sizeof(length));
	memcpy(header.data + LENGTH_AT, &length, sizeof(length));
	if (write_all(file.fd, header.data, header.length) < 0 ||
	    write_all(file.fd, array->data, array_bytes(array)) < 0)
		return fail_errno(err, "cannot write %s", path);
	return replacement_commit(&file, err);
}
