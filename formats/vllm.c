/* vLLM's and SGLang's tables of tuned Triton configs. */
#include <ctype.h>

#include "base/file.h"
#include "formats/export/vllm_folder.h"
#include "formats/format.h"
#include "formats/import/input.h"
#include "formats/logs/import.h"
#include "formats/vllm/table.h"

static const char *without_bom(const struct text *text)
{
	const char *rest = after_prefix(text_string(text), UTF8_BOM);

	return rest ? rest : text_string(text);
}

/* By its content too, so that a table with a wrong name is refused for that. */
static bool is_table(const struct text *start)
{
	const char *at = without_bom(start);

	at += strspn(at, " \t\r\n");
	if (*at != '{')
		return false;
	at += 1 + strspn(at + 1, " \t\r\n");
	return (*at == '"' && isdigit((unsigned char)at[1])) ||
	       after_prefix(at, "\"triton_version\"");
}

static int read_table(int fd, const char *path, struct vllm_table *out, struct error *err)
{
	autofree char *file = xstrdup(path ? basename(path) : "");
	char *extension = strrchr(file, '.');
	autotext text = { 0 };
	bool is_cut = false;

	if (extension && streq(extension, ".gz"))
		*extension = '\0';
	if (input_read(fd, (size_t)MAX_TABLE_KIB << 10, &text, &is_cut, err) < 0)
		return failure(err);
	if (is_cut || strlen(text_string(&text)) != text.length)
		return fail_input(err, "it is cut short, or is not text");
	return vllm_table_read(file, without_bom(&text), out, err);
}

/* It goes the way of a package's line. */
static int import_table(struct store *store, const struct import *import, const char *file,
			json_t **report, struct error *err)
{
	autovllm_table table = { 0 };
	struct import as_line = *import;
	autotext line = { 0 };
	autoclose int fd = -1;

	if (import->package)
		return fail_input(err, "it is a vLLM table, not a package; use `autotune import`");
	if (read_table(import->fd, file, &table, err) < 0 ||
	    file_create_nameless(store_dir(store), &fd, err) < 0)
		return failure(err);
	text_add_table_line(&line, &table);
	if (write_all(fd, line.data, line.length) < 0)
		return fail_errno(err, "cannot write in %s", store_dir(store));
	as_line.fd = fd;
	if (import_file(store, &as_line, report, err) < 0)
		return failure(err);
	json_object_set_new(*report, "device_name", json_string(table.name.device));
	return 0;
}

const struct format vllm_format = {
	.name = "vllm",
	.recognise = is_table,
	.name_mark = DEVICE_FIELD,
	.import_named = import_table,
	.record_marks = { "\"" TABLE_FIELD "\"" },
	.export = export_vllm_folder,
};
