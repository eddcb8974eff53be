#include "protocol/table_folder.h"

json_t *table_folder_to_json(const struct table_folder *folder)
{
	return json_pack("{s:s, s:O, s:O, s:I}", "device_name", folder->device, "tables",
			 folder->tables, "borrowed", folder->borrowed, "left_out",
			 (json_int_t)folder->left_out);
}

int table_folder_from_json(json_t *json, struct table_folder *out, struct error *err)
{
	const struct field fields[] = {
		{ "device_name", FIELD_STRING, &out->device, REQUIRED },
		{ "tables", FIELD_OBJECT, &out->tables, REQUIRED },
		{ "borrowed", FIELD_OBJECT, &out->borrowed, REQUIRED },
		{ "left_out", FIELD_INTEGER, &out->left_out, REQUIRED },
	};
	const char *name;
	json_t *text;

	if (json_pick_fields(json, fields, ARRAY_SIZE(fields), err) < 0)
		return failure(err);
	json_object_foreach(out->tables, name, text)
		if (strchr(name, '/') || !json_is_string(text))
			return fail_input(err, "'%s' is no table", name);
	return 0;
}
