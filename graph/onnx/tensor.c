#include "graph/onnx/tensor.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/overwrite.h"
#include "base/paths.h"

/* Protobuf's own limit. */
#define MAX_PIPED_BYTES ((size_t)2 << 30)

const struct dtype *onnx_element(int64_t code)
{
	const struct dtype *type = dtype_of_onnx(code);

	return type && type->device_type ? type : NULL;
}

const char *onnx_type_name(int64_t code)
{
	/* Those that have no row in task/dtype.c. */
	static const char *const others[] = {
		[0] = "undefined",   [8] = "string",	      [14] = "complex64",
		[15] = "complex128", [17] = "float8e4m3fn",   [18] = "float8e4m3fnuz",
		[19] = "float8e5m2", [20] = "float8e5m2fnuz", [23] = "float4e2m1",
		[24] = "float8e8m0",
	};
	const struct dtype *type = dtype_of_onnx(code);

	if (type)
		return type->name;
	return code >= 0 && code < (int64_t)ARRAY_SIZE(others) ? others[code] : "unknown";
}

static int read_whole(struct graph *graph, const char *path, struct span *out, struct error *err)
{
	autotext content = { 0 };

	if (file_read(path, MAX_PIPED_BYTES, &content, err) < 0)
		return failure(err);
	out->count = content.length;
	out->bytes = arena_alloc(&graph->arena, content.length + 1, 1);
	if (!out->bytes)
		return fail_memory(err);
	memcpy((void *)out->bytes, text_string(&content), content.length);
	return 0;
}

int graph_map_file(struct graph *graph, const char *path, struct span *out, struct error *err)
{
	struct mapping *mapping = graph->mappings;
	autoclose int fd = -1;
	struct stat status;

	while (mapping && !streq(mapping->path, path))
		mapping = mapping->next;
	if (!mapping) {
		overwrite_forbid(path);
		if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
		    (fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
			return read_whole(graph, path, out, err);
		mapping = graph_alloc(graph, 1, sizeof(*mapping));
		mapping->path = xarena_strdup(&graph->arena, path);
		mapping->count = (size_t)status.st_size;
		mapping->bytes = mmap(NULL, mapping->count, PROT_READ, MAP_PRIVATE, fd, 0);
		if (mapping->bytes == MAP_FAILED)
			return fail_errno(err, "cannot map %s", path);
		mapping->next = graph->mappings;
		graph->mappings = mapping;
	}
	*out = (struct span){ mapping->bytes, mapping->count };
	return 0;
}

static const char *external_field(const Onnx__TensorProto *proto, const char *key)
{
	for (size_t i = 0; i < proto->n_external_data; i++)
		if (proto->external_data[i]->key && streq(proto->external_data[i]->key, key))
			return proto->external_data[i]->value;
	return NULL;
}

static int external_number(const Onnx__TensorProto *proto, const char *key, int64_t *out,
			   struct error *err)
{
	const char *value = external_field(proto, key);

	if (value && (!parse_integer(value, out) || *out < 0))
		return fail_input(err, "its external %s is '%s', which is no count of bytes", key,
				  value);
	return 0;
}

/* A model's file must not name just any file. */
static bool stays_below(const char *location)
{
	for (const char *at = location; (at = strstr(at, "..")); at += 2)
		if ((at == location || at[-1] == '/') && (!at[2] || at[2] == '/'))
			return false;
	return *location != '/';
}

static bool is_beside(const char *real_path, const char *neighbour)
{
	autofree char *dir = neighbour ? path_beside(neighbour, ".") : NULL;
	autofree char *real_dir = dir ? realpath(dir, NULL) : NULL;
	const char *rest = real_dir ? after_prefix(real_path, real_dir) : NULL;

	return rest && (*rest == '/' || streq(real_dir, "/"));
}

/*
 * Nor must a link that came with it. Model caches link the model's file too, to the same directory
 * as its weights. A file that cannot be found is reported when it is read.
 */
static bool links_outside(const char *model_path, const char *path)
{
	autofree char *real_model = realpath(model_path, NULL);
	autofree char *real = realpath(path, NULL);

	return real && !is_beside(real, model_path) && !is_beside(real, real_model);
}

static int read_external(struct graph *graph, const char *model_path,
			 const Onnx__TensorProto *proto, size_t bytes, struct span *out,
			 struct error *err)
{
	const char *location = external_field(proto, "location");
	int64_t offset = 0, length = (int64_t)bytes;
	autofree char *path = NULL;
	struct span file;

	if (!location || !*location)
		return fail_input(err, "its data is external, but it names no file");
	path = path_beside(model_path, location);
	if (!stays_below(location))
		return fail_input(err, "its data is in '%s', outside the model's directory",
				  location);
	if (links_outside(model_path, path))
		return fail_input(err,
				  "its data is in '%s', which links to a file outside the model's "
				  "directory; copy that file in",
				  location);
	if (external_number(proto, "offset", &offset, err) < 0 ||
	    external_number(proto, "length", &length, err) < 0 ||
	    graph_map_file(graph, path, &file, err) < 0)
		return failure(err);
	if ((size_t)offset > file.count || (size_t)length > file.count - (size_t)offset)
		return fail_input(err,
				  "it needs %" PRId64 " bytes from byte %" PRId64
				  " of %s, which has only %zu",
				  length, offset, path, file.count);
	*out = (struct span){ file.bytes + offset, (size_t)length };
	return 0;
}

/* Without raw data, each of the typed fields serves several types, the narrower ones in its low
 * bytes. */
static int read_internal(const Onnx__TensorProto *proto, const struct dtype *type,
			 struct arena *arena, struct span *out, struct error *err)
{
	const struct {
		const void *items;
		size_t count, item_bytes;
	} lists[] = {
		{ proto->float_data, proto->n_float_data, 4 },
		{ proto->double_data, proto->n_double_data, 8 },
		{ proto->int64_data, proto->n_int64_data, 8 },
		{ proto->uint64_data, proto->n_uint64_data, 8 },
		{ proto->int32_data, proto->n_int32_data, 4 },
	};
	size_t bytes = type->bits / 8;
	size_t list = type->bits < 32 || type == INT32 ? 4
		      : type->class == DTYPE_FLOAT     ? type->bits == 64
		      : type->class == DTYPE_SIGNED    ? 2
						       : 3;
	uint8_t *data;

	*out = raw_data_of(proto);
	if (out->count > 0)
		return 0;
	data = arena_alloc(arena, lists[list].count + 1, bytes);
	if (!data)
		return fail_memory(err);
	for (size_t i = 0; i < lists[list].count; i++)
		memcpy(data + i * bytes,
		       (const char *)lists[list].items + i * lists[list].item_bytes, bytes);
	*out = (struct span){ data, lists[list].count * bytes };
	return 0;
}

static int read_extent(const Onnx__TensorProto *proto, struct extent *out, struct error *err)
{
	if (proto->n_dims > MAX_RANK)
		return fail_input(err, "it has %zu axes, and the most is %d", proto->n_dims,
				  MAX_RANK);
	*out = (struct extent){ .rank = proto->n_dims };
	for (size_t axis = 0; axis < out->rank; axis++)
		out->dims[axis] = proto->dims[axis];
	return extent_check(out, err);
}

static bool is_external(const Onnx__TensorProto *proto)
{
	return proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
}

static int take_data(struct array *array, struct span data, struct error *err)
{
	array->data = data.bytes;
	if (data.count != array_bytes(array))
		return fail_input(err, "it has %zu bytes of data, but %s takes %zu", data.count,
				  array_format(array->type, &array->extent).string,
				  array_bytes(array));
	return 0;
}

int onnx_read_array(struct graph *graph, const char *model_path, const Onnx__TensorProto *proto,
		    struct array *out, struct error *err)
{
	struct span data;

	out->type = onnx_element(proto->data_type);
	if (!out->type)
		return fail_input(err, "its type is %s", onnx_type_name(proto->data_type));
	if (read_extent(proto, &out->extent, err) < 0 ||
	    (is_external(proto)
		     ? read_external(graph, model_path, proto, array_bytes(out), &data, err)
		     : read_internal(proto, out->type, &graph->arena, &data, err)) < 0)
		return failure(err);
	return take_data(out, data, err);
}

int onnx_parse_tensor(const uint8_t *bytes, size_t count, struct arena *arena, struct array *out,
		      struct error *err)
{
	const Onnx__TensorProto *proto;
	struct span data;

	if (wire_unpack(&onnx__tensor_proto__descriptor, (struct span){ bytes, count }, arena,
			&proto, err) < 0)
		return fail_at(err, "it is no ONNX tensor");
	out->type = dtype_of_onnx(proto->data_type);
	if (!out->type || out->type->bits < 8)
		return fail_input(err, "it is an ONNX tensor of type %s, which cannot be read",
				  onnx_type_name(proto->data_type));
	if (is_external(proto))
		return fail_input(err, "its data is in another file");
	if (read_extent(proto, &out->extent, err) < 0 ||
	    read_internal(proto, out->type, arena, &data, err) < 0)
		return failure(err);
	return take_data(out, data, err);
}
