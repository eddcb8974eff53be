#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

#include "base/file.h"

const struct fuzz_target fuzz_targets[] = {
	{ "config", fuzz_config },   { "expr", fuzz_expr },   { "include", fuzz_include },
	{ "lock", fuzz_lock },	     { "log", fuzz_log },     { "recording", fuzz_recording },
	{ "reply", fuzz_reply },     { "t1", fuzz_t1 },	      { "target", fuzz_target },
	{ "task", fuzz_task },	     { "words", fuzz_words }, { "fleet", fuzz_fleet },
	{ "options", fuzz_options }, { "index", fuzz_index }, { "request", fuzz_request },
#ifdef HAVE_ONNX
	{ "array", fuzz_array },     { "onnx", fuzz_onnx },
#endif
};
const size_t fuzz_target_count = ARRAY_SIZE(fuzz_targets);

struct error fuzz_error;

/* Elsewhere than at the end, these words may be quoted from the input. */
static bool blames_memory(const char *message)
{
	const char *words = strstr(message, "out of memory");

	return words && streq(words, "out of memory");
}

bool accepted(int status)
{
	if (status < 0) {
		must(status == fuzz_error.kind);
		must(fuzz_error.message[0]);
		must(status != ERR_FAILED || !blames_memory(fuzz_error.message));
	}
	/* So that no later refusal gets by on this one's message. */
	fuzz_error.kind = 0;
	return status >= 0;
}

void put_file(const char *path, const struct text *content)
{
	must(file_write(path, text_string(content), content->length, &fuzz_error) == 0);
}

int open_as_file(const struct text *content)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	must(fd >= 0 && write_all(fd, text_string(content), content->length) == 0);
	return fd;
}

void text_add_record(struct text *text, int n, const char *t)
{
	/* Shapes that differ in more than a size are of different families. */
	text_printf(text,
		    "{\"task\": \"" RECORDED_TASK "\", \"backend\": \"external\", "
		    "\"family\": \"%032x\", \"sizes\": [%d], \"target\": \"llvm -model=m\", "
		    "\"compiler\": \"cc 1\", \"driver\": \"\", \"method\": \"command\", "
		    "\"cache\": \"warm\", \"source\": \"%032x\", \"playoff\": false, "
		    "\"shape\": {\"n\": %d, \"t\": \"%s\"}, \"config\": {\"A\": 1}, "
		    "\"seconds\": 0.5, \"speedup\": 1.0, \"reported\": true, \"score\": 0.5}\n",
		    (unsigned)*t, n, 1U, n, t);
}

void read_seeds(const struct fuzz_target *target, struct text *out)
{
	autofree char *path = format_string(TOP_SRCDIR "/tests/fuzz/seeds/%s", target->name);

	must(path && file_read(path, SIZE_MAX, out, &fuzz_error) == 0 && out->length > 0);
}
