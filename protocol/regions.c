#include "protocol/regions.h"

#include <inttypes.h>
#include <math.h>

#include "task/workload/range_geometry.h"

void region_free(struct region *region)
{
	json_decref(region->config);
	json_decref(region->fallbacks);
}

void regions_free(struct regions *regions)
{
	for (size_t i = 0; i < regions->count; i++)
		region_free(&regions->items[i]);
	free(regions->items);
	json_decref(regions->range);
	*regions = (struct regions){ 0 };
}

static void name_axes(struct regions *regions)
{
	const char *name;
	json_t *text;

	json_object_foreach(regions->range, name, text)
		regions->names[regions->axis_count++] = name;
}

int regions_init(struct regions *regions, const struct range *range, const struct task *task,
		 struct error *err)
{
	if (json_give(&regions->range, json_object(), err) < 0)
		return failure(err);
	for (size_t i = 0; i < range->axis_count; i++) {
		autotext text = { 0 };

		text_add_axis(&text, &range->axes[i]);
		if (json_put(regions->range, task->dims[range->axes[i].dim].name,
			     json_of_text(&text), err) < 0)
			return failure(err);
	}
	name_axes(regions);
	return 0;
}

static bool comes_before(struct range_point a, struct range_point b)
{
	size_t i = 0;

	while (i + 1 < RANGE_MAX_AXES && a.at[i] == b.at[i])
		i++;
	return a.at[i] < b.at[i];
}

int regions_add(struct regions *regions, const struct region *region, struct error *err)
{
	size_t at = regions->count;

	if (at == MAX_REGIONS)
		return fail_input(err, "there are more than %d regions", MAX_REGIONS);
	if (!array_reserve(&regions->items, &regions->capacity, at, sizeof(*region)))
		return fail_memory(err);
	for (; at > 0 && comes_before(region->box.from, regions->items[at - 1].box.from); at--)
		regions->items[at] = regions->items[at - 1];
	regions->items[at] = *region;
	regions->count++;
	json_incref(region->config);
	json_incref(region->fallbacks);
	return 0;
}

static bool serve_alike(const struct region *a, const struct region *b)
{
	return a->is_default == b->is_default && a->is_exclusive == b->is_exclusive &&
	       json_equal(a->config, b->config) &&
	       (a->fallbacks == b->fallbacks || json_equal(a->fallbacks, b->fallbacks));
}

static bool join_two(struct regions *regions, const struct range *range)
{
	struct region *end = regions->items + regions->count;

	for (struct region *low = regions->items; low < end; low++) {
		for (struct region *high = low + 1; high < end; high++) {
			if (!boxes_adjoin(range, &low->box, &high->box) || !serve_alike(low, high))
				continue;
			low->box.to = high->box.to;
			region_free(high);
			memmove(high, high + 1, (size_t)(end - high - 1) * sizeof(*high));
			regions->count--;
			return true;
		}
	}
	return false;
}

void regions_join(struct regions *regions, const struct range *range)
{
	while (regions->count > 1 && join_two(regions, range))
		continue;
}

const struct region *regions_find(const struct regions *regions, struct range_point point)
{
	for (size_t i = 0; i < regions->count; i++)
		if (box_holds(&regions->items[i].box, point))
			return &regions->items[i];
	return NULL;
}

json_t *region_config_at(const struct region *region, size_t index)
{
	return index == 0 ? region->config : json_array_get(region->fallbacks, index - 1);
}

bool region_add_config(struct region *region, json_t *config)
{
	if (!region->config) {
		region->config = json_incref(config);
		return true;
	}
	if (!region->fallbacks)
		region->fallbacks = json_array();
	return json_array_append(region->fallbacks, config) == 0;
}

json_t *regions_list_variants(const struct regions *regions)
{
	json_t *variants = json_array(), *config;

	for (size_t i = 0; i < regions->count; i++) {
		for (size_t j = 0; (config = region_config_at(&regions->items[i], j)); j++) {
			size_t at = 0;

			while (at < json_array_size(variants) &&
			       !json_equal(json_array_get(variants, at), config))
				at++;
			if (at == json_array_size(variants))
				json_array_append(variants, config);
		}
	}
	return variants;
}

void regret_sum_up(struct regret *regret)
{
	if (regret->count > 0)
		regret->mean = regret->worst = 0;
	for (size_t i = 0; i < regret->count; i++) {
		regret->mean += regret->samples[i].regret / (double)regret->count;
		regret->worst = fmax(regret->worst, regret->samples[i].regret);
	}
}

/* A plain number if there is one axis. */
static json_t *point_to_json(const struct regions *regions, struct range_point point)
{
	autojson *object = NULL;

	if (regions->axis_count == 1)
		return json_integer(point.at[0]);
	object = json_object();
	for (size_t i = 0; i < regions->axis_count; i++)
		if (json_object_set_new(object, regions->names[i], json_integer(point.at[i])) < 0)
			return NULL;
	return STEAL(object);
}

static int point_from_json(const struct regions *regions, const json_t *json,
			   struct range_point *out, struct error *err)
{
	for (size_t i = 0; i < regions->axis_count; i++) {
		out->at[i] = regions->axis_count == 1 ? json_integer_value(json)
						      : json_get_integer(json, regions->names[i]);
		if (out->at[i] < 1 || out->at[i] > RANGE_MAX_SIZE)
			return fail_input(err, "it has no size for %s", regions->names[i]);
	}
	return 0;
}

static double rounded(double ratio)
{
	return round(ratio * 1e4) / 1e4;
}

static json_t *region_to_json(const struct regions *regions, const struct region *region)
{
	bool is_confirmed = region->speedup > 0;

	return json_pack(
		"{s:o, s:o, s:O, s:O*, s:o*, s:o*, s:o*, s:o*, s:o*}", "from",
		point_to_json(regions, region->box.from), "to",
		point_to_json(regions, region->box.to), "config", region->config, "fallbacks",
		region->fallbacks, "default", region->is_default ? json_true() : NULL, "exclusive",
		region->is_exclusive ? json_true() : NULL, "speedup",
		is_confirmed ? json_real(rounded(region->speedup)) : NULL, "speedup_interval",
		is_confirmed ? interval_to_json(region->speedup_interval) : NULL, "confirmed_at",
		is_confirmed ? point_to_json(regions, region->confirmed_at) : NULL);
}

static json_t *regret_to_json(const struct regions *regions)
{
	const struct regret *regret = &regions->regret;
	autojson *samples = json_array();

	if (regret->mean == 0)
		return json_null();
	for (const struct regret_sample *sample = regret->samples;
	     sample < regret->samples + regret->count; sample++)
		if (json_array_append_new(samples, json_pack("{s:o, s:f}", "at",
							     point_to_json(regions, sample->point),
							     "regret", rounded(sample->regret))) <
		    0)
			return NULL;
	return json_pack("{s:f, s:f, s:b, s:O}", "mean", rounded(regret->mean), "worst",
			 rounded(regret->worst), "unseen", regret->is_unseen, "samples", samples);
}

int regions_to_json(const struct regions *regions, json_t *object, struct error *err)
{
	json_t *list;

	if (json_put(object, "range", json_incref(regions->range), err) < 0 ||
	    json_put(object, "regions", list = json_array(), err) < 0)
		return failure(err);
	for (size_t i = 0; i < regions->count; i++)
		if (json_push(list, region_to_json(regions, &regions->items[i]), err) < 0)
			return failure(err);
	return json_put(object, "regret", regret_to_json(regions), err);
}

static int read_region(struct regions *regions, json_t *json, struct error *err)
{
	json_t *from = NULL, *to = NULL, *interval = NULL, *confirmed_at = NULL;
	struct region region = { 0 };
	const struct field fields[] = {
		{ "from", FIELD_ANY, &from, REQUIRED },
		{ "to", FIELD_ANY, &to, REQUIRED },
		{ "config", FIELD_OBJECT, &region.config, REQUIRED },
		{ "fallbacks", FIELD_ARRAY, &region.fallbacks, OPTIONAL },
		{ "default", FIELD_BOOL, &region.is_default, OPTIONAL },
		{ "exclusive", FIELD_BOOL, &region.is_exclusive, OPTIONAL },
		{ "speedup", FIELD_NUMBER, &region.speedup, OPTIONAL },
		{ "speedup_interval", FIELD_ARRAY, &interval, OPTIONAL },
		{ "confirmed_at", FIELD_ANY, &confirmed_at, OPTIONAL },
	};

	if (json_pick_fields(json, fields, ARRAY_SIZE(fields), err) < 0 ||
	    point_from_json(regions, from, &region.box.from, err) < 0 ||
	    point_from_json(regions, to, &region.box.to, err) < 0 ||
	    (confirmed_at && point_from_json(regions, confirmed_at, &region.confirmed_at, err) < 0))
		return failure(err);
	if (!box_holds(&region.box, region.box.to))
		return fail_input(err, "it is reversed");
	for (size_t i = 0; i < json_array_size(region.fallbacks); i++)
		if (i == MAX_VARIANTS || !json_is_object(json_array_get(region.fallbacks, i)))
			return fail_input(err, "\"fallbacks\" must be at most %d configs",
					  MAX_VARIANTS);
	region.speedup_interval = interval_from_json(interval);
	return regions_add(regions, &region, err);
}

static int read_regret(struct regions *regions, const json_t *json, struct error *err)
{
	const json_t *samples = json_object_get(json, "samples");
	struct regret *regret = &regions->regret;

	*regret = (struct regret){ .mean = json_get_number(json, "mean"),
				   .worst = json_get_number(json, "worst"),
				   .is_unseen = json_get_bool(json, "unseen"),
				   .count = MIN(json_array_size(samples), MAX_REGRET_SAMPLES) };
	for (size_t i = 0; i < regret->count; i++) {
		const json_t *sample = json_array_get(samples, i);

		regret->samples[i].regret = json_get_number(sample, "regret");
		if (point_from_json(regions, json_object_get(sample, "at"),
				    &regret->samples[i].point, err) < 0)
			return fail_at(err, "regret");
	}
	return 0;
}

int regions_from_json(const json_t *object, struct regions *out, struct error *err)
{
	json_t *range = json_object_get(object, "range"), *json;
	const json_t *list = json_get_present(object, "regions");
	size_t i;

	if (!list)
		return 0;
	if (json_array_size(list) == 0 || json_object_size(range) == 0 ||
	    json_object_size(range) > RANGE_MAX_AXES)
		return fail_input(err, "\"regions\" must be a list, and go with a \"range\"");
	out->range = json_incref(range);
	name_axes(out);
	json_array_foreach(list, i, json)
		if (read_region(out, json, err) < 0)
			return fail_at(err, "regions[%zu]", i);
	return read_regret(out, json_object_get(object, "regret"), err);
}

void text_add_box(struct text *text, const struct regions *regions, const struct range_box *box)
{
	for (size_t i = 0; i < regions->axis_count; i++) {
		text_printf(text, "%s%s=%" PRId64, i > 0 ? " " : "", regions->names[i],
			    box->from.at[i]);
		if (box->to.at[i] != box->from.at[i])
			text_printf(text, "..%" PRId64, box->to.at[i]);
	}
}
