/* The expansion of #include. The input is a source and its headers, with "@" between them. */
#include "task/source/include.h"
#include "base/directory.h"

#include "base/file.h"
#include "task/source/macros.h"
#include "tests/fuzz/fuzz.h"

static const char *const files[] = { "main.c", "a.h", "b.h", "dir/c.h" };

static void write_files(const struct text *input)
{
	const char *at = text_string(input), *end = at + input->length;

	must(accepted(directory_create("dir", &fuzz_error)));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		const char *mark = memchr(at, '@', (size_t)(end - at));

		put_file(files[i], &(struct text){ .data = (char *)at,
						   .length = (size_t)((mark ? mark : end) - at) });
		at = mark ? mark + 1 : end;
	}
}

static bool may_leave_directory(const struct text *input)
{
	return memmem(text_string(input), input->length, "\"/", 2) ||
	       memmem(text_string(input), input->length, "..", 2);
}

static void check_unchanged(const struct text *flat)
{
	autotext source = { 0 };
	autotext expected = { 0 };
	autotext found = { 0 };

	must(accepted(file_read_text(files[0], SIZE_MAX, &source, &fuzz_error)));
	if (strstr(text_string(&source), "include") || strstr(text_string(&source), "pragma"))
		return;
	if (source.length > 0 && source.data[source.length - 1] != '\n')
		text_add(&source, "\n");
	source_add_unmarked(&expected, source.data);
	source_add_unmarked(&found, flat->data);
	must(streq(text_string(&expected), text_string(&found)));
}

bool fuzz_include(const struct text *input)
{
	autojson *dirs = json_pack("[s]", "dir");
	autotext flat = { 0 };

	if (may_leave_directory(input))
		return false;
	write_files(input);
	if (!accepted(include_flatten("task.json", files[0], dirs, &flat, &fuzz_error)))
		return false;
	must(after_prefix(text_string(&flat), "#line 1 \"main.c\"\n"));
	must(strlen(flat.data) == flat.length);
	check_unchanged(&flat);
	return true;
}
