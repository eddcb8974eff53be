/*
 * protobuf-c copies every bytes field, and says nothing of what is wrong with a message. So we
 * first check the wire format, and leave each tensor's raw_data behind in the file.
 */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "onnx.pb-c.h"

struct span {
	const uint8_t *bytes;
	size_t count;
};

/* The message lies in @arena. Read a tensor's raw_data only through raw_data_of(). */
int wire_unpack(const ProtobufCMessageDescriptor *descriptor, struct span bytes,
		struct arena *arena, void *out, struct error *err);
struct span raw_data_of(const Onnx__TensorProto *tensor);
