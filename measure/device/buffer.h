/* An array on the device, between two guard bands. */
#pragma once

#include "measure/device/backend.h"

/* An open device. */
struct device_handle {
	const struct backend *backend;
	struct context *context;
	void *staging; /* STAGING_BYTES on the host, for reading buffers back in pieces */
	size_t free_bytes;
	uint64_t seed;
};

#define STAGING_BYTES ((size_t)1 << 20)

struct buffer {
	struct device_handle *handle;
	const char *name;
	const struct dtype *type;
	size_t count, bytes;
	struct memory *memory; /* NULL if the buffer is not in use */
	uint64_t front_sum, back_sum, content_sum;
	bool sealed;
};

/* Buffers of different @stream get different random values. The content starts undefined. */
int buffer_init(struct buffer *buffer, struct device_handle *handle,
		const struct argument *argument, size_t count, unsigned stream, struct error *err);
void buffer_free(struct buffer *buffer);
/* Gives it another address. Only for a back end that can move(). */
void buffer_move(struct buffer *buffer);
/* Copies it, guards and all, to new memory, if there is room to spare. */
int buffer_renew(struct buffer *buffer, struct error *err);

int buffer_randomise(struct buffer *buffer, struct value_grid grid, unsigned stream,
		     struct error *err);
/* Draws the last element from @grid, and any that shares its byte. */
int buffer_set_last(struct buffer *buffer, struct value_grid grid, struct error *err);
int buffer_set(const struct buffer *buffer, uint8_t byte, struct error *err);
/* The content, between two buffers of one size. */
int buffer_copy(const struct buffer *to, const struct buffer *from, struct error *err);
int buffer_read(const struct buffer *buffer, size_t offset, size_t bytes, void *to,
		struct error *err);
/* The whole content, for the caller to free. */
int buffer_download(const struct buffer *buffer, void **out, struct error *err);
int buffer_upload(struct buffer *buffer, const void *from, struct error *err);
/* Continues the checksum in *@sum over the content. */
int buffer_add_to_sum(const struct buffer *buffer, uint64_t *sum, struct error *err);
/* From now on the content must not change. */
int buffer_seal(struct buffer *buffer, struct error *err);
/* ERR_CANDIDATE if a guard band, or sealed content, was written to. */
int buffer_check(const struct buffer *buffer, struct error *err);
