#include "tests/support/in_process.h"

#include "measure/check/reference_output.h"
#include "measure/runner/racing.h"
#include "measure/runner/requests.h"

static void release_session(void *session)
{
	session_free(session);
	free(session);
}

int serve_here(struct session *session, const json_t *message, json_t **devices)
{
	CLEANUP(worker_reply_free) struct worker_reply reply = { 0 };
	struct worker_request request;

	if (worker_request_from_json(message, &request, &test_error) < 0 ||
	    request_serve(session, &request, &reply, &test_error) < 0)
		return failure(&test_error);
	if (devices)
		*devices = keep_json(STEAL(reply.devices));
	return 0;
}

json_t *first_device(const char *backend)
{
	struct session session = { 0 };
	json_t *devices = NULL;

	assert_ok(serve_here(
		&session,
		parse(format("{'do': 'describe', 'backend': '%s', 'compiler': 'cc'}", backend)),
		&devices));
	return at(devices, "0");
}

struct session *open_session(const struct task *task, json_t *device, const char *settings)
{
	static struct heartbeat heartbeat;
	struct session *session = keep_until_end(calloc(1, sizeof(*session)), release_session);
	json_t *request = parse("{'do': 'open', 'role': 'time', 'cache': 'cold', 'seed': 7, "
				"'toolchain': {'compiler': 'cc'}}");

	json_object_update(request, parse(format("{%s}", settings)));
	json_object_set(request, "task", task->definition);
	json_object_set(request, "device", device);
	session->buffers.heartbeat = &heartbeat;
	assert_ok(serve_here(session, request, NULL));
	return session;
}

const char *build_config(struct session *session, const struct config *config)
{
	static unsigned count;
	const char *path = format("./build-%u", count++);

	assert_ok(serve_here(
		session,
		keep_json(json_pack("{s:s, s:o, s:s}", "do", "build", "config",
				    config_to_json(session->workload, config), "path", path)),
		NULL));
	return path;
}

struct race_result *race_here(struct session *session, struct race race)
{
	struct race_result *result = keep_until_end(malloc(sizeof(*result)), free);
	const char *paths[RACE_MAX_CONFIGS];

	for (size_t i = 0; i < race.count; i++)
		paths[i] = build_config(session, &race.configs[i]);
	assert_ok(workload_buffers_fill(&session->buffers, &race.configs[0],
					reference_inputs(&session->buffers), &test_error));
	assert_ok(racing_run(&session->buffers, &race, paths, result, &test_error));
	return result;
}
