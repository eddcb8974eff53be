#include "cli/borrowed_tables.h"

#include "base/digest.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"

#define MAX_FILE_BYTES ((size_t)64 << 20)
#define NOTICE                                                                                \
	"These tables hold configs that were tuned for other GPUs. They were never measured " \
	"on the one that they are named after, and no speed is claimed for them."

void borrowed_list_free(struct borrowed_list *list)
{
	free(STEAL(list->dir));
	json_decref(STEAL(list->tables));
}

int borrowed_list_read(struct borrowed_list *list, const char *dir, struct error *err)
{
	autofree char *path = format_string("%s/" BORROWED_LIST, dir);
	autotext text = { 0 };
	autojson *json = NULL;
	json_t *tables;

	if (list->dir && streq(list->dir, dir))
		return 0;
	borrowed_list_free(list);
	if (access(path, F_OK) == 0 &&
	    (file_read_text(path, MAX_FILE_BYTES, &text, err) < 0 ||
	     json_parse(text_string(&text), text.length, &json, err) < 0))
		return fail_at(err, "%s", path);
	tables = json_object_get(json, "borrowed");
	if (json && !json_is_object(tables))
		return fail_input(err, "%s is no list of borrowed tables", path);
	list->tables = json ? json_incref(tables) : json_object();
	list->dir = xstrdup(dir);
	return 0;
}

static struct digest_hex digest_of_string(const char *string)
{
	const struct digest digest = digest_of(string, strlen(string));

	return digest_hex(&digest);
}

bool borrowed_list_has(const struct borrowed_list *list, const char *file)
{
	const json_t *entry = json_object_get(list->tables, file);
	autofree char *path = format_string("%s/%s", list->dir, file);
	autotext text = { 0 };
	struct error ignored;

	return entry && !strchr(file, '/') &&
	       file_read_text(path, MAX_FILE_BYTES, &text, &ignored) == 0 &&
	       streq(digest_of_string(text_string(&text)).string, json_get_string(entry, "digest"));
}

/* What an earlier export borrowed for the same GPU may no longer fit. Other GPUs' tables stay. */
static int clear_earlier(const struct borrowed_list *earlier, const struct table_folder *folder,
			 json_t *kept, struct error *err)
{
	const char *file;
	json_t *entry;

	json_object_foreach(earlier->tables, file, entry) {
		autofree char *path = format_string("%s/%s", earlier->dir, file);

		if (!borrowed_list_has(earlier, file) || json_object_get(folder->tables, file))
			continue;
		if (!streq(json_get_string(entry, "for"), folder->device))
			json_object_set(kept, file, entry);
		else if (unlink(path) < 0)
			return fail_errno(err, "cannot remove %s", path);
	}
	return 0;
}

static void list_borrowed(const struct borrowed_list *earlier, struct table_folder *folder,
			  json_t *list)
{
	const char *file;
	json_t *sources;
	void *next;

	json_object_foreach_safe(folder->borrowed, next, file, sources) {
		autofree char *path = format_string("%s/%s", earlier->dir, file);
		const struct digest_hex digest =
			digest_of_string(json_get_string(folder->tables, file));

		if (access(path, F_OK) < 0 || borrowed_list_has(earlier, file)) {
			json_object_set_new(list, file,
					    json_pack("{s:s, s:s, s:O}", "for", folder->device,
						      "digest", digest.string, "from", sources));
			continue;
		}
		log_warning("%s stays as it is: it is not a borrowed table", path);
		json_object_del(folder->tables, file);
		json_object_del(folder->borrowed, file);
	}
}

static int write_in(const char *dir, const char *file, const char *content, struct error *err)
{
	autofree char *path = format_string("%s/%s", dir, file);
	autotext text = { 0 };

	text_add(&text, content);
	return file_update(path, &text, err);
}

static int write_list(const char *dir, json_t *list, struct error *err)
{
	autojson *json = json_pack("{s:s, s:O}", "notice", NOTICE, "borrowed", list);
	autotext text = { 0 };

	text_add_json(&text, json, JSON_INDENT(2));
	text_add(&text, "\n");
	return write_in(dir, BORROWED_LIST, text_string(&text), err);
}

/* The list comes first, so that no borrowed table is ever there without it. */
int table_folder_write(struct table_folder *folder, const char *dir, struct error *err)
{
	autoborrowed_list earlier = { 0 };
	autojson *list = json_object();
	const char *file;
	json_t *text;

	if (directory_create(dir, err) < 0 || borrowed_list_read(&earlier, dir, err) < 0 ||
	    clear_earlier(&earlier, folder, list, err) < 0)
		return failure(err);
	list_borrowed(&earlier, folder, list);
	if (write_list(dir, list, err) < 0)
		return failure(err);
	json_object_foreach(folder->tables, file, text)
		if (write_in(dir, file, json_string_value(text), err) < 0)
			return failure(err);
	return 0;
}
