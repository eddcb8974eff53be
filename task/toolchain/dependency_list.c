#include "task/toolchain/dependency_list.h"

static const char *const kind_names[DEPENDENCY_KIND_COUNT] = { "header", "linked", "loaded" };

void dependencies_free(struct dependencies *list)
{
	arena_free(&list->arena);
	free(list->files);
	*list = (struct dependencies){ 0 };
}

int dependencies_append(struct dependencies *list, const struct dependency *file, struct error *err)
{
	struct arena *arena = &list->arena;
	const struct dependency copy = { file->kind, arena_strdup(arena, file->name),
					 arena_strdup(arena, file->path),
					 arena_strdup(arena, file->content),
					 arena_strdup(arena, file->stamp) };

	if (list->count == MAX_DEPENDENCIES)
		return fail_input(err, "the builds read over %d files", MAX_DEPENDENCIES);
	if (!copy.name || !copy.path || !copy.content || !copy.stamp ||
	    !array_reserve(&list->files, &list->capacity, list->count, sizeof(copy)))
		return fail_memory(err);
	list->files[list->count++] = copy;
	return 0;
}

static size_t position_of(const struct dependencies *list, const char *origin)
{
	size_t at = 0;

	while (at < list->search_path_count && !streq(list->search_paths[at].origin, origin))
		at++;
	return at;
}

int dependencies_set_dirs(struct dependencies *list, const char *origin, const char *dirs,
			  struct error *err)
{
	const struct search_path path = { arena_strdup(&list->arena, origin),
					  arena_strdup(&list->arena, dirs) };
	size_t at = position_of(list, origin);

	if (at == MAX_SEARCH_PATHS)
		return fail_input(err, "a list of dependencies has over %d \"dirs\"",
				  MAX_SEARCH_PATHS);
	if (!path.origin || !path.dirs)
		return fail_memory(err);
	list->search_paths[at] = path;
	list->search_path_count += at == list->search_path_count;
	return 0;
}

const char *dependencies_dirs(const struct dependencies *list, const char *origin)
{
	size_t at = position_of(list, origin);

	return at < list->search_path_count ? list->search_paths[at].dirs : "";
}

static json_t *file_to_json(const struct dependency *file, enum dependency_detail detail)
{
	bool has_content = *file->content && detail != DEPENDENCIES_FOR_STORES;

	return json_pack("{s:s, s:s, s:o, s:s*, s:s*}", "kind", kind_names[file->kind], "name",
			 file->name, "path", json_text(file->path), "content",
			 has_content ? file->content : NULL, "stamp",
			 has_content && detail == DEPENDENCIES_WHOLE ? file->stamp : NULL);
}

json_t *dependencies_to_json(const struct dependencies *list, enum dependency_detail detail)
{
	autojson *dirs = json_object();
	autojson *files = json_array();
	autojson *alias = json_pack("{s:s, s:s}", "from", digest_hex(&list->alias_from).string,
				    "to", digest_hex(&list->alias_to).string);
	int status = alias ? 0 : -1;

	for (size_t i = 0; i < list->search_path_count; i++)
		status |= json_object_set_new(dirs, list->search_paths[i].origin,
					      json_text(list->search_paths[i].dirs));
	for (size_t i = 0; i < list->count; i++)
		status |= json_array_append_new(files, file_to_json(&list->files[i], detail));
	return status ? NULL
		      : json_pack("{s:s, s:O, s:O, s:O*}", "source",
				  digest_hex(&list->source).string, "dirs", dirs, "files", files,
				  "alias", list->has_alias ? alias : NULL);
}

static int file_from_json(const json_t *json, struct dependencies *out, struct error *err)
{
	int kind = name_index(kind_names, DEPENDENCY_KIND_COUNT, json_get_string(json, "kind"));
	/* One of an unknown kind is found by its path alone. */
	const struct dependency file = { (enum dependency_kind)MAX(kind, 0),
					 kind >= 0 ? json_get_string(json, "name") : "",
					 json_get_string(json, "path"),
					 json_get_string(json, "content"),
					 json_get_string(json, "stamp") };

	return *file.path == '/' ? dependencies_append(out, &file, err)
				 : fail_input(err, "a dependency has an absolute \"path\"");
}

int dependencies_from_json(const json_t *json, struct dependencies *out, struct error *err)
{
	const json_t *files = json_object_get(json, "files"),
		     *alias = json_object_get(json, "alias");
	json_t *dirs = json_object_get(json, "dirs"), *item;
	const char *origin;
	size_t i;

	if (!json_is_object(dirs) || !json_is_array(files) ||
	    json_array_size(files) > MAX_DEPENDENCIES)
		return fail_input(err, "a list of dependencies has \"dirs\" and up to %d \"files\"",
				  MAX_DEPENDENCIES);
	json_object_foreach(dirs, origin, item)
		if (dependencies_set_dirs(out, origin, json_get_string(dirs, origin), err) < 0)
			return failure(err);
	json_array_foreach(files, i, item)
		if (file_from_json(item, out, err) < 0)
			return failure(err);
	out->has_alias = alias;
	if (alias &&
	    (digest_parse("from", json_get_string(alias, "from"), &out->alias_from, err) < 0 ||
	     digest_parse("to", json_get_string(alias, "to"), &out->alias_to, err) < 0))
		return failure(err);
	return digest_parse("source", json_get_string(json, "source"), &out->source, err);
}

int dependencies_check_shared(const json_t *json, struct digest *source, struct error *err)
{
	autodependencies list = { 0 };

	if (dependencies_from_json(json, &list, err) < 0)
		return failure(err);
	for (size_t i = 0; i < list.count; i++)
		if (*list.files[i].stamp)
			return fail_input(
				err, "a dependency has an absolute \"path\", and no \"stamp\"");
	*source = list.source;
	return 0;
}
