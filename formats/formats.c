#include "formats/formats.h"

#include "formats/import/foreign.h"
#include "formats/recordings/import.h"

/* The first that recognises a file reads it. */
#define FORMATS(ROW)      \
	ROW(kernel_tuner) \
	ROW(t4)           \
	ROW(clblast)      \
	ROW(csv)          \
	ROW(vllm)         \
	ROW(autotvm)      \
	ROW(package)

#define DECLARE(name) extern const struct format name##_format;
#define ADDRESS(name) &name##_format,

FORMATS(DECLARE)
static const struct format *const formats[] = { FORMATS(ADDRESS) };

static const char *name_if_exported(const struct format *format)
{
	return format->export ? format->name : NULL;
}

static const char *name_if_exported_by_task(const struct format *format)
{
	return format->exports_by_task ? format->name : NULL;
}

static const char *title_if_recording(const struct format *format)
{
	return format->title;
}

/* Gives "a, b and c", from the formats that have a word. */
static const char *list_formats(struct text *text, const char *(*word_of)(const struct format *),
				const char *conjunction)
{
	const char *last = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!word_of(formats[i]))
			continue;
		if (last)
			text_add_item(text, last);
		last = word_of(formats[i]);
	}
	if (last)
		text_printf(text, "%s%s", text->length > 0 ? conjunction : "", last);
	return text_string(text);
}

int formats_find_export(const char *name, const struct export *export, const struct format **out,
			struct error *err)
{
	autotext list = { 0 };

	for (size_t i = 0; name && i < ARRAY_SIZE(formats); i++) {
		if (!formats[i]->export || !streq(formats[i]->name, name))
			continue;
		if (!formats[i]->exports_by_task && (export->task || export->shape))
			return fail_input(err, "only %s can be limited to a task or a shape",
					  list_formats(&list, name_if_exported_by_task, " and "));
		*out = formats[i];
		return 0;
	}
	return fail_input(err, "the format must be %s",
			  list_formats(&list, name_if_exported, " or "));
}

/* A log has no header, and its first lines may be bad, so any other file is tried as one. */
static const struct format *format_of(int fd, const char *file)
{
	autojson_file start = { 0 };

	json_file_peek(&start, fd);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if ((formats[i]->recognise && formats[i]->recognise(&start.text)) ||
		    (formats[i]->json.recognise && formats[i]->json.recognise(&start)) ||
		    (formats[i]->name_mark && file && strstr(file, formats[i]->name_mark)))
			return formats[i];
	return &autotvm_format;
}

static int read_json_recording(int fd, struct recording_builder *builder)
{
	autojson_file file = { 0 };
	int status = json_file_load(&file, fd, builder->err);

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (formats[i]->json.recognise && formats[i]->json.recognise(&file))
			return status < 0 ? status
					  : json_recording_read(&formats[i]->json, &file, builder);
	if (status == 0)
		error_set(builder->err, ERR_INPUT,
			  "it is no Kernel Tuner cache, T4 results or CLBlast tuner "
			  "output: it has neither \"cache\" nor \"results\"");
	return explain_foreign_file(fd, builder->err);
}

/* NULL unless it is a recording's format. */
static recording_reader *reader_of(const struct format *format)
{
	return format->json.recognise ? read_json_recording : format->read;
}

int formats_import(struct store *store, const struct import *import,
		   const struct recording_hints *hints, uint32_t owner, json_t **report,
		   struct error *err)
{
	const struct format *format = format_of(import->fd, hints->file);
	autotext list = { 0 };

	if (reader_of(format) && import->package)
		return fail_input(
			err,
			"it is another tuner's recording, not a package; use `autotune import`");
	if (reader_of(format))
		return import_recording(store, import, reader_of(format), hints, owner, report,
					err);
	if (!hints->name && !hints->target && !hints->goal)
		return format->import
			       ? format->import(store, import, report, err)
			       : format->import_named(store, import, hints->file, report, err);
	error_set(err, ERR_INPUT,
		  "--name, --target and a goal are only for %s, and it is none of them",
		  list_formats(&list, title_if_recording, " and "));
	return explain_foreign_file(import->fd, err);
}

int formats_read_recording(int fd, const struct recording_hints *hints, struct recording *out,
			   struct error *err)
{
	recording_reader *read = format_of(fd, NULL)->read;

	return recording_build(read ? read : read_json_recording, fd, hints, out, err);
}

bool formats_may_hold_record(const void *text, size_t size, bool of_recording)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const struct format *format = formats[i];

		for (size_t j = 0; j < ARRAY_SIZE(format->record_marks); j++) {
			const char *mark = format->record_marks[j];

			if (mark && (reader_of(format) != NULL) == of_recording &&
			    memmem(text, size, mark, strlen(mark)))
				return true;
		}
	}
	return false;
}
