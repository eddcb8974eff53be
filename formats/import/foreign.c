#include "formats/import/foreign.h"

#include "formats/import/input.h"

#define ONLY_GZIP ", and only gzip is read; unpack it first"
#define FROM_KTT "; have KTT write T4, with the output format JSON_T4"

static const struct {
	const char *magic;    /* at the very start, or NULL */
	const char *words[2]; /* anywhere in the start */
	const char *what;
} kinds[] = {
	{ .magic = "BZh", .what = "compressed with bzip2" ONLY_GZIP },
	{ .magic = "\3757zXZ", .what = "compressed with xz" ONLY_GZIP },
	{ .magic = "\x28\xb5\x2f\xfd", .what = "compressed with zstd" ONLY_GZIP },
	{ .magic = "PK\3\4", .what = "a zip archive" ONLY_GZIP },
	{ .magic = "version https://git-lfs",
	  .what = "a Git LFS pointer; `git lfs pull` fetches the file itself" },
	{ .words = { "<", "KttVersion=" }, .what = "KTT's own XML" FROM_KTT },
	{ .words = { "\"Metadata\"", "\"KttVersion\"" }, .what = "KTT's own JSON" FROM_KTT },
	{ .words = { "\"Results\"", "\"Configuration\"" }, .what = "KTT's own JSON" FROM_KTT },
	{ .words = { "\"ConfigurationSpace\"" },
	  .what = "a T1 task file, which has no results; `autotune tune` takes it" },
	{ .words = { "\"backend\"", "\"params\"" },
	  .what = "a task file, which has no results; `autotune tune` takes it" },
	{ .words = { "\"BLOCK_SIZE_M\"", "\"num_warps\"" },
	  .what = "a table of Triton configs, as vLLM has them, with no times" },
};

static bool holds(const struct text *start, const char *word)
{
	return !word ||
	       memmem(text_string(start), MIN(start->length, START_BYTES), word, strlen(word));
}

int explain_foreign_file(int fd, struct error *err)
{
	autotext start = { 0 };
	struct error ignored;

	if (err->kind != ERR_INPUT || input_read_start(fd, &start, &ignored) < 0)
		return failure(err);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if ((!kinds[i].magic || after_prefix(text_string(&start), kinds[i].magic)) &&
		    holds(&start, kinds[i].words[0]) && holds(&start, kinds[i].words[1]))
			return fail_input(err, "it is %s", kinds[i].what);
	return failure(err);
}
