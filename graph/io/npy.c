/* NumPy's files: a magic string, a version, a length, a Python dict that long, the elements. */
#include <inttypes.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/replacement.h"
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

/* For naming a type that cannot be read. */
static const struct {
	char letter;
	const char *name;
} kinds[] = {
	{ 'i', "int" },	     { 'u', "uint" },	   { 'f', "float" },  { 'c', "complex" },
	{ 'O', "object" },   { 'S', "string" },	   { 'U', "string" }, { 'V', "void" },
	{ 'M', "datetime" }, { 'm', "timedelta" },
};

/* @descr is a byte order, a kind and a size in bytes, such as "<f4". */
static int find_type(const char *descr, struct stored_array *out, struct error *err)
{
	const char *code = descr + (*descr && strchr("<>|=", *descr)), *kind = "unknown";
	int64_t bytes;

	out->is_big_endian = *descr == '>';
	out->type = dtype_of_numpy(code);
	if (out->type)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].letter == *code)
			kind = kinds[i].name;
	if (*code && strchr("iufc", *code) && parse_integer(code + 1, &bytes) && bytes > 0 &&
	    bytes <= 32)
		return fail_input(err, "its dtype is %s%d ('%s'); " TYPES_TAKEN, kind,
				  (int)bytes * 8, descr);
	return fail_input(err, "its dtype is %s ('%s'); " TYPES_TAKEN, kind, descr);
}

static struct strides strides_column_major(const struct extent *extent)
{
	struct strides strides = { 0 };

	for (size_t axis = 0; axis < extent->rank; axis++)
		strides.of[axis] = extent_span(extent, 0, axis);
	return strides;
}

static int read_header(const char *text, struct stored_array *out, struct excerpt *descr,
		       struct error *err)
{
	static const char *const names[KEYS] = { "descr", "fortran_order", "shape" };
	autopyjson json = { .takes_repr = true };
	const struct py_node *fields[KEYS];

	if (pyjson_parse(&json, text, err) < 0 ||
	    fields_read(text, json.nodes, names, KEYS, fields, err) < 0)
		return failure(err);
	if (py_is(fields[DESCR], PY_ARRAY))
		return fail_input(err, "the dtype is structured; " TYPES_TAKEN);
	for (size_t key = 0; key < KEYS; key++)
		if (!fields[key])
			return fail_input(err, "'%s' is missing", names[key]);
	if (!py_is(fields[FORTRAN_ORDER], PY_BOOL))
		return fail_input(err, "'fortran_order' must be True or False");
	if (field_string(text, fields[DESCR], descr, err) < 0 ||
	    field_extent(text, fields[SHAPE], &out->extent, err) < 0)
		return failure(err);
	out->strides = py_number(fields[FORTRAN_ORDER]) != 0 ? strides_column_major(&out->extent)
							     : strides_row_major(&out->extent);
	return 0;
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

int read_npy(const struct text *file, struct arena *arena, struct array *out, struct error *err)
{
	struct stored_array stored;
	struct excerpt descr;
	autofree char *text = NULL;
	size_t start, end;

	if (find_header(file, &start, &end, err) < 0)
		return failure(err);
	text = xstrndup(file->data + start, end - start);
	if (read_header(text, &stored, &descr, err) < 0)
		return fail_at(err, "in its npy header");
	stored.data = file->data + end;
	if (find_type(descr.string, &stored, err) < 0 ||
	    stored_check_size(&stored, file->length - end, err) < 0)
		return failure(err);
	return convert_stored(&stored, arena, out, err);
}

static void text_add_dict(struct text *text, const struct array *array)
{
	text_printf(text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
		    array->type->bits > 8 ? '<' : '|', array->type->numpy_code);
	for (size_t axis = 0; axis < array->extent.rank; axis++)
		text_printf(text, "%s%" PRId64, axis > 0 ? ", " : "", array->extent.dims[axis]);
	text_add(text, array->extent.rank == 1 ? ",), }" : "), }");
}

static int write_npy(const char *path, const struct array *array, struct error *err)
{
	autoreplacement file = { .fd = -1 };
	autotext header = { 0 };
	uint16_t length = 0;

	text_add_bytes(&header, NPY_MAGIC "\1\0", LENGTH_AT);
	text_add_bytes(&header, &length, sizeof(length));
	text_add_dict(&header, array);
	text_printf(&header, "%*s", (int)(DATA_ALIGNMENT - header.length % DATA_ALIGNMENT), "\n");
	if (replacement_open(&file, path, err) < 0)
		return failure(err);
	length = (uint16_t)(header.length - LENGTH_AT - sizeof(length));
	memcpy(header.data + LENGTH_AT, &length, sizeof(length));
	if (write_all(file.fd, header.data, header.length) < 0 ||
	    write_all(file.fd, array->data, array_bytes(array)) < 0)
		return fail_errno(err, "cannot write %s", path);
	return replacement_commit(&file, err);
}

int array_write_npy(const char *path, const struct array *array, struct error *err)
{
	struct array wide = { FLOAT32, array->extent, NULL };
	autoarena arena = { 0 };
	float *data;

	if (array->type->numpy_code)
		return write_npy(path, array, err);
	data = array_allocate(&wide, &arena);
	if (!data)
		return fail_memory(err);
	for (int64_t i = 0; i < extent_count(&wide.extent); i++)
		data[i] = (float)array_real(array, i);
	return write_npy(path, &wide, err);
}
