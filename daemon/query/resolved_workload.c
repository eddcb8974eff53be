#include "daemon/query/resolved_workload.h"

#include "base/memory.h"
#include "daemon/workers/devices.h"
#include "task/source/fixed_sizes.h"
#include "task/target/parse.h"

/* Unlike the target of that name, it says nothing more: not even that an OpenCL device is a GPU. */
static int assume_kind(const char *backend, struct resolved_workload *out, struct error *err)
{
	if (target_parse(backend, &out->own_target, err) < 0)
		return failure(err);
	out->own_target->known_facts = 0;
	out->target = out->own_target;
	return 0;
}

/* Sets the target if the words name a machine. */
static int resolve_machine(struct engine *engine, const struct workload_words *words,
			   struct resolved_workload *out, struct error *err)
{
	if (words->device && (words->target_text || words->target_object))
		return fail_input(err, "give a device or a target, not both");
	if ((words->target_text && target_parse(words->target_text, &out->own_target, err) < 0) ||
	    (words->target_object &&
	     target_from_json(words->target_object, &out->own_target, err) < 0))
		return failure(err);
	if (words->device && devices_find(engine->devices, words->device, &out->device, err) < 0) {
		/* A member of a fleet knows of kinds of device that it lacks. */
		if (err->kind == ERR_NOT_FOUND && engine->fleet && !strchr(words->device, ':'))
			return assume_kind(words->device, out, err);
		err->kind = err->kind == ERR_NOT_FOUND ? ERR_INPUT : err->kind;
		return failure(err);
	}
	out->target = out->device ? out->device->target : out->own_target;
	return 0;
}

static int resolve_task(struct engine *engine, const struct workload_words *words,
			struct resolved_workload *out, struct error *err)
{
	const char *backend = out->target ? target_backend(out->target) : NULL;

	if (words->task_name)
		return catalog_by_name(engine->catalog, words->task_name, backend, &out->shared,
				       err);
	if (!words->task_definition)
		return fail_input(err, "\"task\" is missing");
	if (catalog_by_definition(engine->catalog, words->task_definition, &out->shared, err) < 0)
		return failure(err);
	return task_check_backend(out->shared->task, backend, err);
}

/* With no such device here, any machine of the back end's kind will do for a query. */
static int assume_machine(struct engine *engine, const char *backend, struct resolved_workload *out,
			  struct error *err)
{
	int status;

	if (backend_is_external(backend))
		backend = CPU_DEVICE;
	status = devices_find(engine->devices, backend, &out->device, err);
	if (status == ERR_NOT_FOUND)
		status = target_parse(backend, &out->own_target, err);
	if (status == 0)
		out->target = out->device ? out->device->target : out->own_target;
	return status;
}

int workload_resolve(struct engine *engine, const struct workload_words *words,
		     struct resolved_workload *out, struct error *err)
{
	if (resolve_machine(engine, words, out, err) < 0 ||
	    resolve_task(engine, words, out, err) < 0 ||
	    (!out->target && assume_machine(engine, out->shared->task->backend, out, err) < 0))
		return failure(err);
	shape_init(&out->shape, out->shared->task);
	if (words->shape_pairs)
		out->own_pairs = xstrdup(words->shape_pairs);
	if (range_read_pairs(&out->range, &out->shape, out->own_pairs, err) < 0 ||
	    range_read_json(&out->range, &out->shape, words->shape_object, err) < 0)
		return failure(err);
	return range_check_source(&out->range, &out->shape, err);
}

int workload_resolve_machine(struct engine *engine, const struct workload_words *words,
			     struct resolved_workload *out, struct error *err)
{
	if (resolve_machine(engine, words, out, err) < 0)
		return failure(err);
	return out->target ? 0 : assume_machine(engine, CPU_DEVICE, out, err);
}

void resolved_workload_set_source(struct resolved_workload *resolved, struct digest hash)
{
	if (!resolved->own_task)
		resolved->own_task = xmalloc(sizeof(*resolved->own_task));
	*resolved->own_task = *resolved->shared->task;
	resolved->own_task->source_hash = hash;
	resolved->shape.task = resolved->own_task;
}

int resolved_workload_set_toolchain(struct resolved_workload *resolved, const char *compiler,
				    const char *driver, struct error *err)
{
	autojson *json = json_copy(resolved->device->json);

	json_object_set_new(json, "compiler", json_text(compiler));
	json_object_set_new(json, "driver", json_text(driver));
	if (device_from_json(json, &resolved->own_device, err) < 0)
		return failure(err);
	resolved->device = resolved->own_device;
	return 0;
}

void resolved_workload_free(struct resolved_workload *resolved)
{
	free(resolved->own_task);
	device_free(resolved->own_device);
	shared_task_release(resolved->shared);
	target_free(resolved->own_target);
	free(resolved->own_pairs);
}
