#include "formats/export/stream.h"

#include <fcntl.h>

int stream_open(int fd, FILE **out, struct error *err)
{
	autoclose int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	*out = copy < 0 ? NULL : fdopen(copy, "r+");
	if (!*out)
		return fail_errno(err, "cannot write the export");
	steal_descriptor(&copy);
	return 0;
}

int stream_write(FILE *stream, const struct text *text, struct error *err)
{
	return fwrite(text_string(text), 1, text->length, stream) == text->length
		       ? 0
		       : fail_errno(err, "cannot write the export");
}

int stream_flush(FILE *stream, struct error *err)
{
	return fflush(stream) == 0 && !ferror(stream) ? 0
						      : fail_errno(err, "cannot write the export");
}
