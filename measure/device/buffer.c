#include "measure/device/buffer.h"

#include "base/random.h"

enum part {
	FRONT_GUARD,
	CONTENT,
	BACK_GUARD,
};

/* The back guard starts right after the last element, and runs to a page's end. */
static size_t total_bytes(const struct buffer *buffer)
{
	return roundup(buffer->bytes, GUARD_BYTES) + 2 * GUARD_BYTES;
}

static size_t start_of(const struct buffer *buffer, unsigned part)
{
	const size_t starts[] = { 0, GUARD_BYTES, GUARD_BYTES + buffer->bytes,
				  total_bytes(buffer) };

	return starts[part];
}

static size_t bytes_of(const struct buffer *buffer, enum part part)
{
	return start_of(buffer, part + 1) - start_of(buffer, part);
}

static int fill_at(struct buffer *buffer, size_t offset, const struct fill *fill, struct error *err)
{
	struct device_handle *handle = buffer->handle;

	return handle->backend->fill(handle->context, buffer->memory, offset, fill, err);
}

static int fill_part(struct buffer *buffer, enum part part, const struct dtype *type,
		     struct value_grid grid, unsigned stream, struct error *err)
{
	struct random random = { buffer->handle->seed };
	size_t count = part == CONTENT ? buffer->count : bytes_of(buffer, part) * 8 / type->bits;
	struct fill fill;

	random.state = random_next(&random) ^ (4 * stream + part);
	fill = fill_of(type, grid, count, random_next(&random));
	return fill_at(buffer, start_of(buffer, part), &fill, err);
}

/* Continues the checksum in *@sum. */
static int sum_part(const struct buffer *buffer, enum part part, uint64_t *sum, struct error *err)
{
	struct device_handle *handle = buffer->handle;
	size_t total = bytes_of(buffer, part);
	const uint64_t *words = handle->staging;

	for (size_t done = 0; done < total; done += STAGING_BYTES) {
		size_t bytes = MIN(total - done, STAGING_BYTES),
		       padded = roundup(bytes, sizeof(*words));

		if (handle->backend->download(handle->context, buffer->memory,
					      start_of(buffer, part) + done, bytes, handle->staging,
					      err) < 0)
			return failure(err);
		memset((char *)handle->staging + bytes, 0, padded - bytes);
		for (size_t i = 0; i < padded / sizeof(*words); i++)
			*sum = ((*sum << 23 | *sum >> 41) ^ words[i]) * 0x9e3779b97f4a7c15U;
	}
	return 0;
}

/*
 * A float's guards hold ordinary values. With NaN or random bits in them, an overrun such as
 * y[n] += x[n] could leave the bits as they were.
 */
static int fill_guards(struct buffer *buffer, unsigned stream, struct error *err)
{
	const struct dtype *type =
		buffer->type->class == DTYPE_FLOAT ? buffer->type : &dtypes[DTYPE_UINT8];

	if (fill_part(buffer, FRONT_GUARD, type, value_grid_default(type), stream, err) < 0 ||
	    fill_part(buffer, BACK_GUARD, type, value_grid_default(type), stream, err) < 0 ||
	    sum_part(buffer, FRONT_GUARD, &buffer->front_sum, err) < 0)
		return failure(err);
	return sum_part(buffer, BACK_GUARD, &buffer->back_sum, err);
}

int buffer_init(struct buffer *buffer, struct device_handle *handle,
		const struct argument *argument, size_t count, unsigned stream, struct error *err)
{
	*buffer = (struct buffer){ .handle = handle,
				   .name = argument->spec->name,
				   .type = argument->type,
				   .count = count };
	if ((double)count * buffer->type->bits / 8 + 3 * GUARD_BYTES > (double)handle->free_bytes)
		return fail(err, ERR_CANDIDATE,
			    "%s needs %.0f MiB, and the device has %zu MiB left", buffer->name,
			    (double)count * buffer->type->bits / 0x1p23, handle->free_bytes >> 20);
	buffer->bytes = dtype_bytes(buffer->type, count);
	if (handle->backend->allocate(handle->context, total_bytes(buffer), &buffer->memory, err) <
	    0)
		return fail_at(err, "%s", buffer->name);
	handle->free_bytes -= total_bytes(buffer);
	return fill_guards(buffer, stream, err);
}

void buffer_free(struct buffer *buffer)
{
	if (!buffer->memory)
		return;
	buffer->handle->free_bytes += total_bytes(buffer);
	buffer->handle->backend->release(STEAL(buffer->memory));
}

void buffer_move(struct buffer *buffer)
{
	if (buffer->memory)
		buffer->handle->backend->move(buffer->memory);
}

int buffer_renew(struct buffer *buffer, struct error *err)
{
	struct device_handle *handle = buffer->handle;
	struct memory *old = buffer->memory, *fresh;
	size_t bytes = total_bytes(buffer);
	int status;

	if (!old || 2 * bytes > handle->free_bytes ||
	    handle->backend->allocate(handle->context, bytes, &fresh, err) < 0)
		return 0;
	status = handle->backend->copy(handle->context, fresh, old, 0, bytes, err);
	if (status == 0)
		status = handle->backend->finish(handle->context, err);
	buffer->memory = status == 0 ? fresh : old;
	handle->backend->release(status == 0 ? old : fresh);
	return status;
}

int buffer_randomise(struct buffer *buffer, struct value_grid grid, unsigned stream,
		     struct error *err)
{
	return fill_part(buffer, CONTENT, buffer->type, grid, stream, err);
}

int buffer_set_last(struct buffer *buffer, struct value_grid grid, struct error *err)
{
	size_t last = (buffer->count - 1) / (buffer->type->bits == 4 ? 2 : 1);
	size_t offset = last * dtype_bytes(buffer->type, 1);
	struct fill fill =
		fill_of(buffer->type, grid, buffer->count - offset * 8 / buffer->type->bits, 0);

	return fill_at(buffer, GUARD_BYTES + offset, &fill, err);
}

int buffer_set(const struct buffer *buffer, uint8_t byte, struct error *err)
{
	struct device_handle *handle = buffer->handle;

	return handle->backend->set(handle->context, buffer->memory, GUARD_BYTES, buffer->bytes,
				    byte, err);
}

int buffer_copy(const struct buffer *to, const struct buffer *from, struct error *err)
{
	struct device_handle *handle = to->handle;

	return handle->backend->copy(handle->context, to->memory, from->memory, GUARD_BYTES,
				     to->bytes, err);
}

int buffer_read(const struct buffer *buffer, size_t offset, size_t bytes, void *to,
		struct error *err)
{
	struct device_handle *handle = buffer->handle;

	return handle->backend->download(handle->context, buffer->memory, GUARD_BYTES + offset,
					 bytes, to, err);
}

int buffer_download(const struct buffer *buffer, void **out, struct error *err)
{
	autofree void *bytes = malloc(buffer->bytes);

	if (!bytes)
		return fail_memory(err);
	if (buffer_read(buffer, 0, buffer->bytes, bytes, err) < 0)
		return failure(err);
	*out = STEAL(bytes);
	return 0;
}

int buffer_upload(struct buffer *buffer, const void *from, struct error *err)
{
	struct device_handle *handle = buffer->handle;

	return handle->backend->upload(handle->context, buffer->memory, GUARD_BYTES, buffer->bytes,
				       from, err);
}

int buffer_add_to_sum(const struct buffer *buffer, uint64_t *sum, struct error *err)
{
	return sum_part(buffer, CONTENT, sum, err);
}

int buffer_seal(struct buffer *buffer, struct error *err)
{
	buffer->sealed = true;
	buffer->content_sum = 0;
	return sum_part(buffer, CONTENT, &buffer->content_sum, err);
}

int buffer_check(const struct buffer *buffer, struct error *err)
{
	uint64_t front = 0, back = 0, content = 0;

	if (!buffer->memory)
		return 0;
	if (sum_part(buffer, FRONT_GUARD, &front, err) < 0 ||
	    sum_part(buffer, BACK_GUARD, &back, err) < 0 ||
	    (buffer->sealed && sum_part(buffer, CONTENT, &content, err) < 0))
		return failure(err);
	if (back != buffer->back_sum)
		return fail(err, ERR_CANDIDATE, "overran %s: wrote past its end", buffer->name);
	if (front != buffer->front_sum)
		return fail(err, ERR_CANDIDATE, "overran %s: wrote before its start", buffer->name);
	if (buffer->sealed && content != buffer->content_sum)
		return fail(err, ERR_CANDIDATE, "wrote to %s, which is only to be read",
			    buffer->name);
	return 0;
}
