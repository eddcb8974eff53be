#include "graph/onnx/wire.h"

#define MAX_DEPTH 64
#define RAW_DATA_FIELD 9
/* A length is written before it is known, so it gets the most bytes that a decoder takes. */
#define LENGTH_BYTES 5

struct copier {
	const uint8_t *start;
	struct text copy;
};

static bool take_varint(struct span *rest, uint64_t *out)
{
	*out = 0;
	for (unsigned shift = 0; rest->count > 0 && shift < 64; shift += 7) {
		uint8_t byte = *rest->bytes++;

		rest->count--;
		*out |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

/* Returns what is wrong, or NULL. */
static const char *take_value(struct span *rest, unsigned wire_type, struct span *value)
{
	static const char cut_short[] = "is cut short";
	uint64_t count = wire_type == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4;

	*value = *rest;
	if (wire_type == PROTOBUF_C_WIRE_TYPE_VARINT)
		return take_varint(rest, &count) ? NULL : cut_short;
	if (wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
		if (!take_varint(rest, &count))
			return cut_short;
	} else if (wire_type != PROTOBUF_C_WIRE_TYPE_64BIT &&
		   wire_type != PROTOBUF_C_WIRE_TYPE_32BIT) {
		return "is not in protobuf's format";
	}
	if (count > rest->count)
		return cut_short;
	*value = (struct span){ rest->bytes, count };
	*rest = (struct span){ rest->bytes + count, rest->count - count };
	return NULL;
}

static int copy_message(struct copier *copier, const ProtobufCMessageDescriptor *descriptor,
			struct span rest, size_t depth, struct error *err);

static int copy_nested(struct copier *copier, const ProtobufCFieldDescriptor *field,
		       struct span value, size_t depth, struct error *err)
{
	struct text *copy = &copier->copy;
	size_t start = copy->length + LENGTH_BYTES, length;

	text_add_bytes(copy, (char[LENGTH_BYTES]){ 0 }, LENGTH_BYTES);
	if (field->type != PROTOBUF_C_TYPE_MESSAGE)
		text_add_bytes(copy, &value, sizeof(value));
	else if (copy_message(copier, field->descriptor, value, depth + 1, err) < 0)
		return failure(err);
	length = copy->length - start;
	for (size_t i = 0; i < LENGTH_BYTES; i++, length >>= 7)
		copy->data[start - LENGTH_BYTES + i] =
			(char)((length & 0x7f) | (i + 1 < LENGTH_BYTES ? 0x80 : 0));
	return 0;
}

static bool is_nested(const ProtobufCMessageDescriptor *descriptor,
		      const ProtobufCFieldDescriptor *field)
{
	return field->type == PROTOBUF_C_TYPE_MESSAGE ||
	       (descriptor == &onnx__tensor_proto__descriptor && field->id == RAW_DATA_FIELD);
}

static int copy_message(struct copier *copier, const ProtobufCMessageDescriptor *descriptor,
			struct span rest, size_t depth, struct error *err)
{
	if (depth > MAX_DEPTH)
		return fail_input(err, "its messages nest over %d deep", MAX_DEPTH);
	while (rest.count > 0) {
		const uint8_t *start = rest.bytes, *after_tag;
		const ProtobufCFieldDescriptor *field = NULL;
		const char *problem = "is not in protobuf's format";
		struct span value;
		uint64_t tag;

		if (take_varint(&rest, &tag) && tag >> 3 > 0 && tag <= UINT32_MAX) {
			field = protobuf_c_message_descriptor_get_field(descriptor,
									(unsigned)(tag >> 3));
			after_tag = rest.bytes;
			problem = take_value(&rest, tag & 7, &value);
		}
		if (!problem && field && is_nested(descriptor, field) &&
		    (tag & 7) != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
			problem = "has the wrong type";
		if (problem)
			return fail_input(err, "%s's field %s%sat byte %td %s",
					  descriptor->short_name, field ? field->name : "",
					  field ? " " : "", start - copier->start, problem);
		if (!field)
			continue;
		if (!is_nested(descriptor, field)) {
			text_add_bytes(&copier->copy, start, (size_t)(rest.bytes - start));
			continue;
		}
		text_add_bytes(&copier->copy, start, (size_t)(after_tag - start));
		if (copy_nested(copier, field, value, depth, err) < 0)
			return failure(err);
	}
	return 0;
}

static void *allocate(void *arena, size_t bytes)
{
	return arena_alloc(arena, MAX(bytes, 1), 1);
}

static void leave_to_arena(void *arena, void *pointer)
{
	(void)arena, (void)pointer;
}

int wire_unpack(const ProtobufCMessageDescriptor *descriptor, struct span bytes,
		struct arena *arena, void *out, struct error *err)
{
	ProtobufCAllocator allocator = { allocate, leave_to_arena, arena };
	struct copier copier = { .start = bytes.bytes };
	int status = copy_message(&copier, descriptor, bytes, 0, err);
	void *message = NULL;

	if (status == 0)
		message = protobuf_c_message_unpack(descriptor, &allocator, copier.copy.length,
						    (const uint8_t *)text_string(&copier.copy));
	text_free(&copier.copy);
	if (status == 0 && !message)
		return fail_input(err, "a field of it has the wrong type for %s",
				  descriptor->short_name);
	*(void **)out = message;
	return status;
}

struct span raw_data_of(const Onnx__TensorProto *tensor)
{
	struct span span = { 0 };

	if (tensor->has_raw_data)
		memcpy(&span, tensor->raw_data.data, sizeof(span));
	return span;
}
