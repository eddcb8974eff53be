/*
 * The daemon's URLs and request bodies. Each line of the input is a request: METHOD PATH [BODY].
 * They find job 1, of an external task, with the leases 1-1 and 1-2 out.
 */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/served.h"

#define MAX_REQUESTS 6
#define LEASES "/v1/leases"

static const char first_job[] =
	"{\"task\": {\"name\": \"e\", \"backend\": \"external\", \"shape\": {\"n\": 8},"
	" \"params\": {\"A\": [1, 2, 3, 4]}}, \"target\": \"llvm -model=m\", \"seed\": 1,"
	" \"strategy\": \"exhaustive\"}";

static json_t *get_first_job(struct served *served)
{
	json_t *job = NULL;

	must(served_call(served, "GET", "/v1/jobs/1", "", &job) == 0 && job);
	return job;
}

static bool is_on_lease(const json_t *job, const char *id)
{
	json_t *lease;
	size_t i;

	json_array_foreach(json_object_get(job, "leases"), i, lease)
		if (streq(json_get_string(lease, "id"), id))
			return true;
	return false;
}

static void check_ask(const char *body, const json_t *reply)
{
	const json_t *granted = json_object_get(reply, "leases"),
		     *job = json_object_get(reply, "job");
	autojson *asked = json_loads(body, 0, NULL);
	json_t *lease;
	size_t i;

	must(json_get_integer(job, "id") == json_get_integer(asked, "job"));
	must((int64_t)json_array_size(granted) <= MAX(json_get_integer(asked, "count"), 1));
	must(streq(json_get_string(reply, "state"), "leased") == (json_array_size(granted) > 0));
	json_array_foreach(granted, i, lease)
		must(json_get_number(lease, "seconds") > 0);
}

/* Only the very id of a lease settles it, and only once. */
static void check_tell(const char *id, const json_t *reply, const json_t *before,
		       const json_t *after)
{
	bool is_kept = json_get_bool(reply, "kept");
	bool is_first = json_get_integer(json_object_get(reply, "job"), "id") == 1;

	must(is_first == (after_prefix(id, "1-") != NULL));
	must(!is_first || !is_kept || (is_on_lease(before, id) && !is_on_lease(after, id)));
	must(json_get_integer(after, "tried") ==
	     json_get_integer(before, "tried") + (is_first && is_kept));
}

static void check_refusal(int status, const json_t *before, const json_t *after)
{
	/* Bad input is never the daemon's fault. It has no worker here to describe the host. */
	must(status != ERR_FAILED || strstr(fuzz_error.message, "autotune-worker is missing"));
	must(status != ERR_UNREACHABLE);
	must(json_get_integer(after, "tried") == json_get_integer(before, "tried"));
	must(json_get_integer(after, "leases_issued") == json_get_integer(before, "leases_issued"));
}

/* Not what no client would send, nor what only waits or looks at the host. */
static bool is_worth_sending(const char *method, const char *path)
{
	return (streq(method, "GET") || streq(method, "POST") || streq(method, "DELETE")) && path &&
	       *path == '/' && !has_control_character(path) && !strpbrk(path, "\t\r") &&
	       !strstr(path, "wait=") && !strstr(path, "doctor");
}

static bool send_request(struct served *served, char *line)
{
	const char *method = strsep(&line, " "), *path = strsep(&line, " ");
	const char *body = line ? line : "";
	autojson *before = NULL;
	autojson *after = NULL;
	autojson *reply = NULL;
	int status;

	if (!is_worth_sending(method, path))
		return false;
	before = get_first_job(served);
	status = served_call(served, method, path, body, &reply);
	after = get_first_job(served);
	if (status < 0)
		check_refusal(status, before, after);
	else if (streq(path, LEASES))
		check_ask(body, reply);
	else if (after_prefix(path, LEASES "/") && !strpbrk(path, "%?"))
		check_tell(after_prefix(path, LEASES "/"), reply, before, after);
	return accepted(status);
}

bool fuzz_request(const struct text *input)
{
	CLEANUP(served_stop) struct served served = { 0 };
	autofree char *copy = strdup(text_string(input));
	bool is_taken = true;
	char *rest = copy;

	served_start(&served);
	must(served_call(&served, "POST", "/v1/jobs", first_job, NULL) == 0);
	must(served_call(&served, "POST", LEASES, "{\"job\": 1, \"count\": 2}", NULL) == 0);
	for (int i = 0; i < MAX_REQUESTS && rest && *rest; i++)
		is_taken &= send_request(&served, strsep(&rest, "\n"));
	return is_taken;
}
