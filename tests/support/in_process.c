#include "tests/support/in_process.h"

#include "measure/check/reference_output.h"
#include "measure/runner/racing.h"

static void release_session(void *session)
{
	session_free(session);
	free(session);
}

static json_t *serve(struct session *session, json_t *request)
{
	json_t *reply = NULL;

	assert_ok(session_serve(session, request, &reply, &test_error));
	return keep_json(reply);
}

json_t *first_device(const char *backend)
{
	struct session session = { 0 };

	return at(serve(&session,
			parse(format("{'do': 'describe', 'backend': '%s', 'compiler': 'cc'}",
				     backend))),
		  "devices.0");
}

struct session *open_session(const struct task *task, json_t *device, const char *settings)
{
	static struct pulse pulse;
	struct session *session = keep_until_end(calloc(1, sizeof(*session)), release_session);
	json_t *request = parse(
		"{'do': 'open', 'role': 'time', 'cache': 'cold', 'compiler': 'cc', 'seed': 7}");

	json_object_update(request, parse(format("{%s}", settings)));
	json_object_set(request, "task", task->bundle);
	json_object_set(request, "device", device);
	session->buffers.pulse = &pulse;
	serve(session, request);
	return session;
}

const char *build_config(struct session *session, const struct config *config)
{
	static unsigned count;
	const char *path = format("./build-%u", count++);

	serve(session,
	      keep_json(json_pack("{s:s, s:o, s:s}", "do", "build", "config",
				  config_to_json(session->workload, config), "path", path)));
	return path;
}

struct race_result *race_here(struct session *session, struct race race)
{
	struct race_result *result = keep_until_end(malloc(sizeof(*result)), free);
	const char *paths[RACE_MAX_CONFIGS];

	for (size_t i = 0; i < race.count; i++)
		paths[i] = build_config(session, &race.configs[i]);
	assert_ok(workload_buffers_fill(&session->buffers, &race.configs[0],
					truth_inputs(&session->buffers), &test_error));
	assert_ok(racing_run(&session->buffers, &race, paths, result, &test_error));
	return result;
}
