#include "formats/upload.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"
#include "formats/formats.h"
#include "formats/import/input.h"

#define MAX_MEBIBYTES_WITHOUT_RECORD 64
#define GZIP_FIRST_BYTE 0x1f
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

struct upload_check {
	z_stream stream;
	bool is_gzip;
	uint64_t received, bytes; /* before and after decompression */
	uint64_t since_record;	  /* in both kinds of byte */
};

static int count_without_record(struct upload_check *check, size_t size, struct error *err)
{
	check->since_record += size;
	if (check->since_record >> 20 < MAX_MEBIBYTES_WITHOUT_RECORD)
		return 0;
	return fail(err, ERR_TOO_LARGE, "it is no file of records: %d MiB of it in a row hold none",
		    MAX_MEBIBYTES_WITHOUT_RECORD);
}

static int check_text(struct upload_check *check, const void *text, size_t size, struct error *err)
{
	bool is_too_long = (check->bytes += size) >> 20 > MAX_RECORDING_MEBIBYTES;

	if (check_expansion(check->bytes, check->received, err) < 0)
		return failure(err);
	if (formats_may_hold_record(text, size, false)) {
		check->since_record = 0;
		return 0;
	}
	if (!formats_may_hold_record(text, size, true))
		return count_without_record(check, size, err);
	if (!is_too_long)
		check->since_record = 0;
	if (count_without_record(check, size, err) < 0)
		return fail(err, ERR_TOO_LARGE, "a recording may have %d MiB when decompressed",
			    MAX_RECORDING_MEBIBYTES);
	return 0;
}

/* Damage is for the reader to report. What follows it only counts as holding no record. */
static int check_gzip(struct upload_check *check, const void *piece, size_t size, struct error *err)
{
	z_stream *stream = &check->stream;
	unsigned char text[16384];
	int status = Z_OK;

	stream->next_in = piece;
	stream->avail_in = (uInt)size;
	while (status == Z_OK) {
		stream->next_out = text;
		stream->avail_out = sizeof(text);
		status = inflate(stream, Z_NO_FLUSH);
		if (check_text(check, text, sizeof(text) - stream->avail_out, err) < 0)
			return failure(err);
		if (status == Z_STREAM_END)
			status = inflateReset(stream);
	}
	return count_without_record(check, size, err);
}

int upload_check_piece(struct upload_check **check, const void *piece, size_t size,
		       struct error *err)
{
	if (!*check) {
		*check = xcalloc(1, sizeof(**check));
		(*check)->is_gzip = size > 0 && *(const unsigned char *)piece == GZIP_FIRST_BYTE;
		if ((*check)->is_gzip && inflateInit2(&(*check)->stream, GZIP_WINDOW_BITS) != Z_OK)
			return fail_memory(err);
	}
	(*check)->received += size;
	return ((*check)->is_gzip ? check_gzip : check_text)(*check, piece, size, err);
}

void upload_check_free(struct upload_check *check)
{
	if (check && check->is_gzip)
		inflateEnd(&check->stream);
	free(check);
}
