/*
 * The log and the queues, on JetStream. Pulls are plain requests, since the client's own block, and
 * one thread must wait for the log and for several queues at once.
 */
#include "daemon/fleet/broker/streams.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "daemon/fleet/broker/client.h"

#define LOG_SUBJECT "autotuned.log"
#define JOB_SUBJECT "autotuned.jobs"
#define LOG_TOKEN "log"
#define LOG_BATCH 128
#define PULL_SECONDS 3
#define OVERLAP_SECONDS 0.5
#define SILENCE_SECONDS (3 * PULL_SECONDS)
#define READER_IDLE_SECONDS 60
#define MAX_WAITING_HOSTS 100000
#define NO_RESPONDERS "503"
/* The broker counts headers towards its limit. */
#define HEADER_BYTES 256

static int64_t nanoseconds(double seconds)
{
	return (int64_t)(seconds * 1e9);
}

DEFINE_CLEANUP(jsStreamInfo, jsStreamInfo_Destroy)
DEFINE_CLEANUP(jsConsumerInfo, jsConsumerInfo_Destroy)
DEFINE_CLEANUP(natsMsg, natsMsg_Destroy)
#define autoinfo CLEANUP(jsStreamInfo_Destroyp) jsStreamInfo

/* A stream only ever gains replicas, and keeps any other limits that its operator gave it. */
static int update_stream(struct bus *bus, const jsStreamInfo *info, const jsStreamConfig *wanted,
			 struct error *err)
{
	jsStreamConfig *present = info->Config;
	int64_t age = wanted->MaxAge > 0 ? wanted->MaxAge : present->MaxAge;

	/* A lone server would agree, and then fail to open the stream at its next start. */
	if (wanted->Replicas > 1 && !(info->Cluster && info->Cluster->Name))
		return fail(err, ERR_FAILED, "it is no cluster, so replicas must be 1");
	if (present->Replicas >= wanted->Replicas && present->MaxAge == age)
		return 0;
	present->Replicas = MAX(present->Replicas, wanted->Replicas);
	present->MaxAge = age;
	/* The broker refuses to remember ids for longer than messages. */
	present->Duplicates = age > 0 ? MIN(present->Duplicates, age) : present->Duplicates;
	return bus_check(js_UpdateStream(NULL, bus->jetstream, present, NULL, NULL),
			 "give the streams their replicas and age", err);
}

static int create_stream(struct bus *bus, const char *name, const char *subject,
			 jsRetentionPolicy retention, double age, struct error *err)
{
	autoinfo *present = NULL;
	jsStreamConfig config;
	natsStatus status = js_GetStreamInfo(&present, bus->jetstream, name, NULL, NULL);

	jsStreamConfig_Init(&config);
	config.Name = name;
	config.Subjects = &subject;
	config.SubjectsLen = 1;
	config.Retention = retention;
	config.Replicas = (int64_t)bus->settings->replicas;
	config.MaxAge = nanoseconds(age);
	if (status == NATS_NO_RESPONDERS)
		return fail(err, ERR_FAILED, "it has no JetStream; start nats-server with -js");
	if (status == NATS_OK)
		return update_stream(bus, present, &config, err);
	if (status != NATS_NOT_FOUND)
		return bus_check(status, "look for the streams", err);
	return bus_check(js_AddStream(NULL, bus->jetstream, &config, NULL, NULL),
			 "create the streams", err);
}

int streams_create(struct bus *bus, struct error *err)
{
	jsOptions options;

	jsOptions_Init(&options);
	options.Wait = REPLY_MILLISECONDS;
	if (bus_check(natsConnection_JetStream(&bus->jetstream, bus->connection, &options),
		      "use JetStream", err) < 0 ||
	    create_stream(bus, LOG_STREAM, LOG_SUBJECT, js_LimitsPolicy, bus->settings->keep_log,
			  err) < 0)
		return failure(err);
	return create_stream(bus, JOB_STREAM, JOB_SUBJECT ".>", js_WorkQueuePolicy, 0, err);
}

/* What the broker has to say of it comes to the inbox, under @token. */
static int pull(struct bus *bus, const char *stream, const char *consumer, const char *token,
		int count, struct error *err)
{
	char request[96];

	snprintf(request, sizeof(request), "{\"batch\":%d,\"expires\":%" PRId64 "}", count,
		 nanoseconds(PULL_SECONDS));
	return bus_check(
		natsConnection_PublishRequestString(
			bus->connection,
			subject_format("$JS.API.CONSUMER.MSG.NEXT.%s.%s", stream, consumer).string,
			subject_format("%s.%s", bus->inbox, token).string, request),
		"ask for messages", err);
}

static int note_delivery(struct bus *bus, const struct delivery *delivery, struct error *err)
{
	const char *queue = delivery->queue.string;

	if (delivery->kind == DELIVERY_LOG && delivery->count != ++bus->read_count)
		return fail(err, ERR_FAILED, "a message of the log was lost on its way");
	if (delivery->kind == DELIVERY_STATUS && streq(delivery->receipt, NO_RESPONDERS))
		return fail(err, ERR_FAILED, "it no longer serves a stream");
	if (delivery->kind == DELIVERY_LOG)
		bus->awaited -= bus->awaited > 0;
	if (delivery->kind == DELIVERY_LOG || streq(queue, LOG_TOKEN))
		bus->heard_at = clock_now();
	if (delivery->kind == DELIVERY_JOB)
		json_object_set_new(bus->asked_until, queue, json_real(0));
	return 0;
}

/* The broker does not always say that a pull has expired, so each is renewed just before. */
int streams_keep_reading(struct bus *bus, const struct delivery *delivery, struct error *err)
{
	double now = clock_now();

	if (delivery && note_delivery(bus, delivery, err) < 0)
		return failure(err);
	if (!delivery && now > bus->heard_at + SILENCE_SECONDS)
		return fail(err, ERR_FAILED, "it has stopped answering");
	if (bus->awaited > 0 && now < bus->pulled_at + PULL_SECONDS - OVERLAP_SECONDS)
		return 0;
	bus->awaited = LOG_BATCH;
	bus->pulled_at = now;
	return pull(bus, LOG_STREAM, bus->reader, LOG_TOKEN, LOG_BATCH, err);
}

static int describe_log(struct bus *bus, jsStreamInfo **out, struct error *err)
{
	return bus_check(js_GetStreamInfo(out, bus->jetstream, LOG_STREAM, NULL, NULL),
			 "look at the log", err);
}

int bus_log_has(struct bus *bus, uint64_t position, uint64_t hash, struct error *err)
{
	CLEANUP(natsMsg_Destroyp) natsMsg *message = NULL;
	autoinfo *log = NULL;
	natsStatus status;

	if (describe_log(bus, &log, err) < 0)
		return failure(err);
	if (position == 0 || position < log->State.FirstSeq)
		return 1;
	status = js_GetMsg(&message, bus->jetstream, LOG_STREAM, position, NULL, NULL);
	if (status != NATS_OK)
		return status == NATS_NOT_FOUND ? 0 : bus_check(status, "read the log", err);
	return bus_hash(natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)) == hash;
}

int bus_log_end(struct bus *bus, uint64_t *position, struct error *err)
{
	autoinfo *log = NULL;

	if (describe_log(bus, &log, err) < 0)
		return failure(err);
	*position = log->State.Msgs > 0 ? log->State.LastSeq : 0;
	return 0;
}

/* Our position is kept in the store, with what was read, so the broker need not remember it. */
int bus_log_follow(struct bus *bus, uint64_t position, struct error *err)
{
	CLEANUP(jsConsumerInfo_Destroyp) jsConsumerInfo *reader = NULL;
	jsConsumerConfig config;

	jsConsumerConfig_Init(&config);
	config.DeliverPolicy = js_DeliverByStartSequence;
	config.OptStartSeq = position + 1;
	config.AckPolicy = js_AckNone;
	config.InactiveThreshold = nanoseconds(READER_IDLE_SECONDS);
	config.MemoryStorage = true;
	config.Replicas = 1;
	if (bus_check(js_AddConsumer(&reader, bus->jetstream, LOG_STREAM, &config, NULL, NULL),
		      "follow the log", err) < 0)
		return failure(err);
	bus->read_count = bus->awaited = 0;
	bus->heard_at = clock_now();
	bus->reader = xstrdup(reader->Name);
	return 0;
}

size_t bus_max_bytes(const struct bus *bus)
{
	return (size_t)MAX(natsConnection_GetMaxPayload(bus->connection) - HEADER_BYTES, 0);
}

static int check_size(struct bus *bus, const struct text *message, struct error *err)
{
	if (message->length <= bus_max_bytes(bus))
		return 0;
	return fail(err, ERR_TOO_LARGE,
		    "it takes %zu bytes, and the fleet's broker carries at most %zu; raise "
		    "max_payload there",
		    message->length, bus_max_bytes(bus));
}

int bus_log_append(struct bus *bus, const struct text *message, struct error *err)
{
	if (check_size(bus, message, err) < 0)
		return failure(err);
	return bus_check(js_Publish(NULL, bus->jetstream, LOG_SUBJECT, message->data,
				    (int)message->length, NULL, NULL),
			 "add to the log", err);
}

/* Unlike a message id, which is forgotten after a while, its subject is taken until it is done. */
int bus_offer(struct bus *bus, const char *queue, const char *job_id, const struct text *message,
	      struct error *err)
{
	jsPubOptions options;
	jsErrCode code = 0;
	natsStatus status;

	if (check_size(bus, message, err) < 0)
		return failure(err);
	jsPubOptions_Init(&options);
	options.ExpectNoMessage = true;
	status = js_Publish(NULL, bus->jetstream,
			    subject_format(JOB_SUBJECT ".%s.%s", queue, job_id).string,
			    message->data, (int)message->length, &options, &code);
	return code == JSStreamWrongLastSequenceErr ? 0 : bus_check(status, "queue a job", err);
}

/* It has no limit on deliveries: a job that reached one would stay in the stream, unnoticed. */
static int create_queue(struct bus *bus, const char *queue, struct error *err)
{
	const struct subject_text subject = subject_format(JOB_SUBJECT ".%s.*", queue);
	CLEANUP(jsConsumerInfo_Destroyp) jsConsumerInfo *present = NULL;
	jsConsumerConfig config;
	natsStatus status =
		js_GetConsumerInfo(&present, bus->jetstream, JOB_STREAM, queue, NULL, NULL);

	jsConsumerConfig_Init(&config);
	config.Durable = queue;
	config.FilterSubject = subject.string;
	config.AckPolicy = js_AckExplicit;
	config.AckWait = nanoseconds(bus->settings->takeover_after);
	config.MaxAckPending = -1;
	config.MaxWaiting = MAX_WAITING_HOSTS;
	if (status == NATS_NOT_FOUND ||
	    (status == NATS_OK && present->Config->AckWait != config.AckWait))
		status = js_AddConsumer(NULL, bus->jetstream, JOB_STREAM, &config, NULL, NULL);
	return bus_check(status, "create a queue", err);
}

int bus_ask_for_job(struct bus *bus, const char *queue, struct error *err)
{
	const json_t *until = json_object_get(bus->asked_until, queue);

	if (json_number_value(until) > clock_now())
		return 0;
	if (!until && create_queue(bus, queue, err) < 0)
		return failure(err);
	json_object_set_new(bus->asked_until, queue, json_real(clock_now() + PULL_SECONDS));
	return pull(bus, JOB_STREAM, queue, queue, 1, err);
}

int bus_answer(struct bus *bus, const char *receipt, enum ack ack, struct error *err)
{
	static const char *const words[] = { "+ACK", "+WPI", "-NAK" };
	char later[64];

	if (!*receipt)
		return 0;
	snprintf(later, sizeof(later), "-NAK {\"delay\":%" PRId64 "}",
		 nanoseconds(bus->settings->takeover_after));
	return bus_check(natsConnection_PublishString(bus->connection, receipt,
						      ack == ACK_LATER ? later : words[ack]),
			 "answer for a job", err);
}
