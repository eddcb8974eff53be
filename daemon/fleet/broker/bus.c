/* The client may not reconnect itself: the broker may have forgotten what it was told. */
#include "daemon/fleet/broker/bus.h"

#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/fleet/broker/client.h"

#define HOSTS_SUBJECT "autotuned.hosts"
#define HELD_SUBJECT "autotuned.held.%s"
#define CONNECT_MILLISECONDS 2000
#define HELD_MILLISECONDS 1000
#define MAX_SECRET_BYTES 4096

int bus_new(const struct fleet_settings *settings, const char *member, struct job_changes *changes,
	    struct bus **out, struct error *err)
{
	*out = xmalloc(sizeof(**out));
	**out = (struct bus){ .settings = settings,
			      .member = member,
			      .changes = changes,
			      .mutex = PTHREAD_MUTEX_INITIALIZER,
			      .holds = HASH_TABLE(struct digest, struct hold),
			      .last = &(*out)->first };
	return bus_check(nats_Open(-1), "start the NATS client", err);
}

void bus_free(struct bus *bus)
{
	if (!bus)
		return;
	bus_disconnect(bus);
	/* Its threads may be about to call us. */
	if (nats_CloseAndWait(REPLY_MILLISECONDS) != NATS_TIMEOUT)
		free(bus);
}

static void read_envelope(natsMsg *message, struct delivery *delivery)
{
	const char *status = "";
	jsMsgMetaData *about;

	if (after_prefix(natsMsg_GetSubject(message), HOSTS_SUBJECT)) {
		delivery->kind = DELIVERY_ANNOUNCEMENT;
	} else if (natsMsg_GetMetaData(&about, message) == NATS_OK) {
		delivery->kind = streq(about->Stream, LOG_STREAM) ? DELIVERY_LOG : DELIVERY_JOB;
		delivery->position = about->Sequence.Stream;
		delivery->count = about->Sequence.Consumer;
		delivery->backlog = about->NumPending;
		snprintf(delivery->queue.string, sizeof(delivery->queue), "%s", about->Consumer);
		snprintf(delivery->receipt, sizeof(delivery->receipt), "%s",
			 natsMsg_GetReply(message));
		jsMsgMetaData_Destroy(about);
	} else {
		delivery->kind = DELIVERY_STATUS;
		natsMsgHeader_Get(message, "Status", &status);
		snprintf(delivery->queue.string, sizeof(delivery->queue), "%s",
			 strrchr(natsMsg_GetSubject(message), '.') + 1);
		snprintf(delivery->receipt, sizeof(delivery->receipt), "%s", status ? status : "");
	}
}

static void on_message(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
		       void *context)
{
	size_t size = (size_t)natsMsg_GetDataLength(message);
	autofree struct delivery *delivery = xcalloc(1, sizeof(*delivery) + size + 1);
	struct bus *bus = context;

	(void)subscription;
	read_envelope(message, delivery);
	delivery->size = size;
	if (size > 0)
		memcpy(delivery->data, natsMsg_GetData(message), size);
	natsMsg_Destroy(message);
	pthread_mutex_lock(&bus->mutex);
	if (connection == bus->connection) {
		if (!bus->first)
			job_changes_announce(bus->changes);
		*bus->last = delivery;
		bus->last = &STEAL(delivery)->next;
	}
	pthread_mutex_unlock(&bus->mutex);
}

static void on_trouble(natsConnection *connection, natsSubscription *subscription,
		       natsStatus status, void *context)
{
	const char *detail = NULL;

	(void)subscription, (void)context;
	natsConnection_GetLastError(connection, &detail);
	log_warning("the fleet's broker: %s",
		    detail && *detail ? detail : natsStatus_GetText(status));
}

static int set_servers(natsOptions *options, const char *urls, struct error *err)
{
	autofree char *copy = xstrdup(urls);
	const char *servers[MAX_FLEET_SERVERS];
	char *rest = copy;
	int count = 0;

	while (count < MAX_FLEET_SERVERS && (servers[count] = strsep(&rest, ",")))
		count++;
	return bus_check(natsOptions_SetServers(options, servers, count), "use the URL", err);
}

static int read_secret(const char *path, struct text *out, struct error *err)
{
	if (path && file_read_text(path, MAX_SECRET_BYTES, out, err) < 0)
		return failure(err);
	if (out->data)
		out->data[strcspn(out->data, "\n")] = '\0';
	return 0;
}

/* The files are read for each connection, so a renewed one needs no restart. */
static int set_credentials(natsOptions *options, const struct fleet_settings *settings,
			   struct error *err)
{
	autotext credentials = { 0 };
	autotext password = { 0 };
	autotext token = { 0 };
	natsStatus status = NATS_OK;

	if (read_secret(settings->password_file, &password, err) < 0 ||
	    read_secret(settings->token_file, &token, err) < 0 ||
	    (settings->credentials_file &&
	     file_read(settings->credentials_file, SIZE_MAX, &credentials, err) < 0))
		return failure(err);
	if (settings->user)
		status = natsOptions_SetUserInfo(options, settings->user, password.data);
	if (status == NATS_OK && token.data)
		status = natsOptions_SetToken(options, token.data);
	if (status == NATS_OK && settings->credentials_file)
		status = natsOptions_SetUserCredentialsFromFiles(options,
								 settings->credentials_file, NULL);
	return bus_check(status, "use the credentials", err);
}

static int set_tls(natsOptions *options, const struct fleet_settings *settings, struct error *err)
{
	if (!strstr(settings->url, "tls://") && !settings->ca_file && !settings->certificate_file)
		return 0;
	if (bus_check(natsOptions_SetSecure(options, true), "use TLS", err) < 0 ||
	    (settings->ca_file &&
	     bus_check(natsOptions_LoadCATrustedCertificates(options, settings->ca_file),
		       "use ca_file", err) < 0))
		return failure(err);
	if (!settings->certificate_file)
		return 0;
	return bus_check(natsOptions_LoadCertificatesChain(options, settings->certificate_file,
							   settings->key_file),
			 "use certificate_file and key_file", err);
}

/* A broker that wants a certificate just hangs up, which the client reports in one of many ways. */
static int fail_to_connect(const struct fleet_settings *settings, struct error *err)
{
	bool has_hung_up = strstr(err->message, "PONG") || strcasestr(err->message, "certificate");

	if (has_hung_up && !settings->certificate_file)
		return fail_at(
			err,
			"if the broker verifies its clients, set certificate_file and key_file");
	return failure(err);
}

static int open_connection(struct bus *bus, natsOptions *options, struct error *err)
{
	natsConnection *connection = NULL;

	natsOptions_SetName(options, bus->member);
	natsOptions_SetAllowReconnect(options, false);
	natsOptions_SetTimeout(options, CONNECT_MILLISECONDS);
	natsOptions_SetWriteDeadline(options, REPLY_MILLISECONDS);
	natsOptions_SetSendAsap(options, true);
	natsOptions_SetErrorHandler(options, on_trouble, NULL);
	if (set_servers(options, bus->settings->url, err) < 0 ||
	    set_tls(options, bus->settings, err) < 0 ||
	    set_credentials(options, bus->settings, err) < 0)
		return failure(err);
	if (bus_check(natsConnection_Connect(&connection, options), "connect", err) < 0)
		return fail_to_connect(bus->settings, err);
	pthread_mutex_lock(&bus->mutex);
	bus->connection = connection;
	pthread_mutex_unlock(&bus->mutex);
	return 0;
}

static int subscribe(struct bus *bus, size_t slot, struct subject_text subject, struct error *err)
{
	return bus_check(natsConnection_Subscribe(&bus->subscriptions[slot], bus->connection,
						  subject.string, on_message, bus),
			 "subscribe", err);
}

DEFINE_CLEANUP(natsOptions, natsOptions_Destroy)

int bus_connect(struct bus *bus, struct error *err)
{
	CLEANUP(natsOptions_Destroyp) natsOptions *options = NULL;

	bus->asked_until = json_object();
	if (bus_check(natsOptions_Create(&options), "connect", err) < 0 ||
	    bus_check(natsInbox_Create(&bus->inbox), "connect", err) < 0 ||
	    open_connection(bus, options, err) < 0 ||
	    subscribe(bus, 0, subject_format("%s.*", bus->inbox), err) < 0 ||
	    subscribe(bus, 1, subject_format(HOSTS_SUBJECT), err) < 0 ||
	    subscribe(bus, 2, subject_format(HOSTS_SUBJECT ".%s", bus->member), err) < 0)
		return failure(err);
	return streams_create(bus, err);
}

static struct delivery *take_delivery(struct bus *bus)
{
	struct delivery *delivery;

	pthread_mutex_lock(&bus->mutex);
	delivery = bus->first;
	if (delivery && !(bus->first = STEAL(delivery->next)))
		bus->last = &bus->first;
	pthread_mutex_unlock(&bus->mutex);
	return delivery;
}

void bus_disconnect(struct bus *bus)
{
	natsConnection *connection;
	struct delivery *delivery;

	pthread_mutex_lock(&bus->mutex);
	connection = STEAL(bus->connection);
	pthread_mutex_unlock(&bus->mutex);
	for (size_t i = 0; i < bus->holds.count; i++)
		natsSubscription_Destroy(((struct hold *)bus->holds.items)[i].subscription);
	hash_table_free(&bus->holds);
	for (size_t i = 0; i < ARRAY_SIZE(bus->subscriptions); i++)
		natsSubscription_Destroy(STEAL(bus->subscriptions[i]));
	jsCtx_Destroy(STEAL(bus->jetstream));
	natsConnection_Destroy(connection);
	natsInbox_Destroy(STEAL(bus->inbox));
	json_decref(STEAL(bus->asked_until));
	free(STEAL(bus->reader));
	while ((delivery = take_delivery(bus)))
		free(delivery);
}

int bus_receive(struct bus *bus, struct delivery **out, struct error *err)
{
	for (;;) {
		autofree struct delivery *delivery = take_delivery(bus);

		if (natsConnection_Status(bus->connection) != NATS_CONN_STATUS_CONNECTED)
			return fail(err, ERR_FAILED, "the connection has ended");
		if (streams_keep_reading(bus, delivery, err) < 0)
			return failure(err);
		if (!delivery || delivery->kind != DELIVERY_STATUS)
			return (*out = STEAL(delivery)) != NULL;
	}
}

int bus_announce(struct bus *bus, const char *member, const struct text *message, struct error *err)
{
	const struct subject_text subject =
		subject_format(HOSTS_SUBJECT "%s%s", member ? "." : "", member ? member : "");

	return bus_check(natsConnection_Publish(bus->connection, subject.string, message->data,
						(int)message->length),
			 "announce this host", err);
}

static void on_who_holds(natsConnection *connection, natsSubscription *subscription,
			 natsMsg *message, void *context)
{
	(void)subscription, (void)context;
	if (natsMsg_GetReply(message))
		natsConnection_PublishString(connection, natsMsg_GetReply(message), "held");
	natsMsg_Destroy(message);
}

int bus_hold(struct bus *bus, const char *job_id, struct error *err)
{
	const struct digest job = digest_of(job_id, strlen(job_id));
	struct hold *hold = hash_table_add(&bus->holds, &job);

	natsSubscription_Destroy(STEAL(hold->subscription));
	return bus_check(natsConnection_Subscribe(&hold->subscription, bus->connection,
						  subject_format(HELD_SUBJECT, job_id).string,
						  on_who_holds, NULL),
			 "hold a job", err);
}

void bus_release(struct bus *bus, const char *job_id)
{
	const struct digest job = digest_of(job_id, strlen(job_id));
	const struct hold *hold = hash_table_find(&bus->holds, &job);

	if (!hold)
		return;
	natsSubscription_Destroy(hold->subscription);
	hash_table_remove(&bus->holds, &job);
}

/* A host that has frozen is still subscribed, and only keeps silent. */
int bus_is_held(struct bus *bus, const char *job_id, struct error *err)
{
	natsMsg *reply = NULL;
	natsStatus status = natsConnection_RequestString(
		&reply, bus->connection, subject_format(HELD_SUBJECT, job_id).string, "",
		HELD_MILLISECONDS);

	natsMsg_Destroy(reply);
	if (status == NATS_NO_RESPONDERS || status == NATS_TIMEOUT)
		return 0;
	return bus_check(status, "ask who runs a job", err) < 0 ? failure(err) : 1;
}
