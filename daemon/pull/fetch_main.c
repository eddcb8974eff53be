/* autotune-fetch: downloads one URL to its standard output, for the daemon. */
#include <curl/curl.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "protocol/channel.h"

#define MAX_REDIRECTS 5L
#define SLOWEST_BYTES_PER_SECOND 100L
#define LONGEST_TRANSFER_SECONDS 3600L
#define FIRST_PAUSE_SECONDS 0.5
#define LONGEST_PAUSE_SECONDS 10
#define REPORT_SECONDS 0.2
#define SETTLED_SECONDS 60

struct transfer {
	const json_t *request;
	CURL *curl;
	int64_t bytes;
	double reported_at;
	bool write_failed;
	char message[CURL_ERROR_SIZE];
	struct error *err;
};

/* libcurl's own cap ignores a body of unknown length. */
static size_t on_data(char *bytes, size_t size, size_t count, void *context)
{
	struct transfer *t = context;
	int64_t limit = json_get_integer(t->request, "max_bytes");

	t->bytes += (int64_t)(size * count);
	if (t->bytes > limit)
		t->write_failed =
			fail(t->err, ERR_FAILED, "it is larger than the %lld bytes that it may be",
			     (long long)limit);
	else if (write_all(STDOUT_FILENO, bytes, size * count) < 0)
		t->write_failed = fail_errno(t->err, "cannot keep it");
	return t->write_failed ? 0 : size * count;
}

static int on_progress(void *context, curl_off_t total, curl_off_t done, curl_off_t upload_total,
		       curl_off_t uploaded)
{
	struct transfer *t = context;
	autojson *counts = NULL;
	struct error ignored;

	(void)upload_total, (void)uploaded;
	if (done == 0 || clock_now() - t->reported_at < REPORT_SECONDS)
		return 0;
	t->reported_at = clock_now();
	counts = json_pack("{s:I, s:I}", "bytes", (json_int_t)done, "total", (json_int_t)total);
	return channel_send(WORKER_CHANNEL_FD, counts, &ignored) < 0;
}

static struct curl_slist *add_condition(struct curl_slist *headers, const char *name,
					const char *value)
{
	autofree char *line = *value && !has_control_character(value)
				      ? format_string("%s: %s", name, value)
				      : NULL;

	return line ? curl_slist_append(headers, line) : headers;
}

static void set_up(struct transfer *t, const struct curl_slist *headers)
{
	const char *url = json_get_string(t->request, "url");
	long timeout = (long)ceil(json_get_number(t->request, "timeout"));
	CURL *curl = t->curl;

	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR,
			 after_prefix(url, "http:") ? "http,https" : "https");
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
	curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, timeout);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, SLOWEST_BYTES_PER_SECOND);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, LONGEST_TRANSFER_SECONDS);
	curl_easy_setopt(curl, CURLOPT_PROXY,
			 json_string_value(json_object_get(t->request, "proxy")));
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "autotuned/" PACKAGE_VERSION);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, t->message);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, t);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, t);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

static bool may_pass(CURLcode code, long status)
{
	if (code == CURLE_HTTP_RETURNED_ERROR)
		return status >= 500 || status == 408 || status == 429;
	return code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT ||
	       code == CURLE_OPERATION_TIMEDOUT || code == CURLE_PARTIAL_FILE ||
	       code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR;
}

static json_t *header_of(CURL *curl, const char *name)
{
	struct curl_header *header;

	return json_text(curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
				 ? header->value
				 : "");
}

/* A file that changed moments before it was served may change again within the same second. */
static json_t *reliable_date(CURL *curl)
{
	autojson *modified = header_of(curl, "Last-Modified");
	autojson *now = header_of(curl, "Date");
	time_t age = curl_getdate(json_string_value(now), NULL) -
		     curl_getdate(json_string_value(modified), NULL);

	return age >= SETTLED_SECONDS ? json_incref(modified) : json_text("");
}

/* Each attempt starts from nothing, since a server may not honour a range. */
static int perform(struct transfer *t, bool is_conditional, json_t **result)
{
	int64_t attempts = json_get_integer(t->request, "attempts");
	CURLcode code;
	long status = 0;

	for (int attempt = 1;; attempt++) {
		t->bytes = 0;
		if (ftruncate(STDOUT_FILENO, 0) < 0 || lseek(STDOUT_FILENO, 0, SEEK_SET) < 0)
			return fail_errno(t->err, "cannot keep it");
		code = curl_easy_perform(t->curl);
		curl_easy_getinfo(t->curl, CURLINFO_RESPONSE_CODE, &status);
		if (attempt >= attempts || !may_pass(code, status))
			break;
		clock_sleep(fmin(ldexp(FIRST_PAUSE_SECONDS, attempt - 1), LONGEST_PAUSE_SECONDS));
	}
	if (t->write_failed)
		return failure(t->err);
	if (code != CURLE_OK && code != CURLE_HTTP_RETURNED_ERROR)
		return fail(t->err, ERR_FAILED, "%s",
			    *t->message ? t->message : curl_easy_strerror(code));
	if (status != 200 && !(status == 304 && is_conditional))
		return fail(t->err, ERR_FAILED, "the server answers with HTTP status %ld", status);
	*result = json_pack("{s:O, s:b, s:o, s:o}", "url", json_object_get(t->request, "url"),
			    "modified", status == 200, "etag", header_of(t->curl, "ETag"),
			    "last_modified", reliable_date(t->curl));
	return 0;
}

static int download(const json_t *request, json_t **result, struct error *err)
{
	struct transfer transfer = { .request = request, .curl = curl_easy_init(), .err = err };
	struct curl_slist *headers =
		add_condition(NULL, "If-None-Match", json_get_string(request, "etag"));
	int status;

	/* A date tells only whole seconds apart, so it is the second choice. */
	if (!headers)
		headers = add_condition(NULL, "If-Modified-Since",
					json_get_string(request, "last_modified"));
	if (transfer.curl)
		set_up(&transfer, headers);
	status = transfer.curl ? perform(&transfer, headers, result)
			       : fail(err, ERR_FAILED, "cannot start libcurl");
	curl_easy_cleanup(transfer.curl);
	curl_slist_free_all(headers);
	return status;
}

int main(void)
{
	autojson *request = NULL;
	autojson *result = NULL;
	struct error err;

	memory_exit_on_failure();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (channel_receive(WORKER_CHANNEL_FD, &request, &err) <= 0) {
		log_error("this program is for autotuned to start; use autotune pull instead");
		return 2;
	}
	if (download(request, &result, &err) < 0)
		result = error_to_json(&err);
	return channel_send(WORKER_CHANNEL_FD, result, &err) < 0;
}
