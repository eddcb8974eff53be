#include "store/records/tuned_range.h"

#include "task/target/parse.h"

#define SIZES_IN_KEY 6

json_t *tuned_range_to_json(const struct tuned_range *range)
{
	const struct setup *setup = &range->setup;
	json_t *json = json_pack(
		"{s:s, s:s, s:s, s:O, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:s, s:s, s:I}", "verdict",
		"range", "task", range->task, "backend", range->backend, "shape", range->shape,
		"family", digest_hex(&range->from.family).string, "from",
		sizes_to_json(&range->from), "to", sizes_to_json(&range->to), "target",
		json_text(setup->target), "compiler", json_text(setup->compiler), "driver",
		json_text(setup->driver), "method", json_text(setup->method), "cache",
		cache_mode_name(setup->cache), "source", digest_hex(&setup->source).string, "time",
		(json_int_t)range->time);
	struct error ignored;

	filter_to_json(&range->filter, json, &ignored);
	regions_to_json(&range->regions, json, &ignored);
	return json;
}

int tuned_range_from_json(json_t *json, struct tuned_range *out, struct error *err)
{
	const char *family = "", *cache = "", *source = "";
	struct setup *setup = &out->setup;
	json_t *from = NULL, *to = NULL, *regions;
	autotarget *target = NULL;
	const struct field fields[] = {
		{ "task", FIELD_STRING, &out->task, REQUIRED },
		{ "backend", FIELD_STRING, &out->backend, REQUIRED },
		{ "shape", FIELD_OBJECT, &out->shape, REQUIRED },
		{ "family", FIELD_STRING, &family, REQUIRED },
		{ "from", FIELD_ARRAY, &from, REQUIRED },
		{ "to", FIELD_ARRAY, &to, REQUIRED },
		{ "target", FIELD_STRING, &setup->target, REQUIRED },
		{ "compiler", FIELD_STRING, &setup->compiler, REQUIRED },
		{ "driver", FIELD_STRING, &setup->driver, REQUIRED },
		{ "method", FIELD_STRING, &setup->method, REQUIRED },
		{ "cache", FIELD_STRING, &cache, REQUIRED },
		{ "source", FIELD_STRING, &source, REQUIRED },
		{ "time", FIELD_INTEGER, &out->time, REQUIRED },
		{ "regions", FIELD_ARRAY, &regions, REQUIRED },
	};

	if (json_pick_fields(json, fields, ARRAY_SIZE(fields), err) < 0 ||
	    digest_parse("family", family, &out->from.family, err) < 0 ||
	    digest_parse("source", source, &setup->source, err) < 0 ||
	    sizes_from_json(from, &out->from, err) < 0 || sizes_from_json(to, &out->to, err) < 0 ||
	    cache_mode_parse(cache, &setup->cache, err) < 0 ||
	    target_parse(setup->target, &target, err) < 0 ||
	    filter_from_json(json, &out->filter, err) < 0)
		return failure(err);
	out->to.family = out->from.family;
	if (out->from.size_count != out->to.size_count)
		return fail_input(err, "\"from\" and \"to\" must have as many sizes");
	return regions_from_json(json, &out->regions, err);
}

void key_add_tuned_range(struct key *key, const struct tuned_range *range)
{
	const struct setup *setup = &range->setup;
	autotext text = { 0 };
	struct digest id;

	for (size_t i = 0; i < MIN(range->from.size_count, SIZES_IN_KEY); i++) {
		key_add_number(key, range->from.sizes[i]);
		key_add_number(key, range->to.sizes[i]);
	}
	text_add_json(&text, range->shape, JSON_COMPACT | JSON_SORT_KEYS);
	text_printf(&text, "\n%s\n%s\n%s\n%s\n%s\n", setup->target, setup->compiler, setup->driver,
		    setup->method, digest_hex(&setup->source).string);
	text_add_filter(&text, &range->filter);
	id = digest_of(text.data, text.length);
	key_add(key, &id, sizeof(id));
}

bool key_may_overlap(const MDB_val *key, size_t offset, const struct shape_key *from,
		     const struct shape_key *to)
{
	for (size_t i = 0; i < MIN(from->size_count, SIZES_IN_KEY); i++) {
		size_t at = offset + 2 * i * sizeof(uint64_t);

		if (key->mv_size < at + 2 * sizeof(uint64_t) ||
		    key_number_at(key, at) > to->sizes[i] ||
		    key_number_at(key, at + sizeof(uint64_t)) < from->sizes[i])
			return false;
	}
	return true;
}
