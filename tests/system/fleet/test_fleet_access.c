/* Who gets into a fleet, and what its messages and jobs can do to a member. */
#include <nats/nats.h>
#include <signal.h>
#include <sodium.h>

#include "daemon/fleet/selector.h"
#include "protocol/enforcement.h"
#include "tests/support/gated.h"
#include "tests/support/members.h"

#define SENDER "'protocol': 1, 'host': 'forged', 'member': '00000000000000000000000000000001'"

static void assert_gets_in(const char *settings)
{
	pid_t pid = start_member_with("in", "cpu", settings);

	await(json_get_bool(fleet_of("in"), "connected"));
	write_gated_task("[1]", 1);
	on("in", "tune t.json --cache warm --retune");
	await(integer_at(fleet_of("in"), "unsent") == 0);
	assert_int_equal(finish(pid, SIGTERM), 0);
}

/* It serves its own host all the same. */
static void assert_stays_out(const char *settings, const char *cause)
{
	pid_t pid = start_member_with("out", "none", settings);

	await(strcasestr(json_get_string(fleet_of("out"), "problem"), cause));
	on("out", "get gemm");
	assert_int_equal(finish(pid, SIGTERM), 0);
}

/* Writes NAME.pem and NAME.key, signed by the pair called @signer, or with NULL by itself. */
static void make_certificate(const char *name, const char *signer, const char *address)
{
	run_ok("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=%s "
	       "-keyout %s.key -out %s.pem %s %s",
	       name, name, name, signer ? format("-CA %s.pem -CAkey %s.key", signer, signer) : "",
	       address ? format("-addext subjectAltName=IP:%s", address) : "");
}

static void both_ends_of_tls_are_verified(STATE)
{
	const char *pair = "certificate_file = host.pem\nkey_file = host.key";
	pid_t broker;

	make_certificate("ca", NULL, NULL);
	make_certificate("other", NULL, NULL);
	make_certificate("host", "ca", NULL);
	make_certificate("server", "ca", broker_host());
	make_certificate("elsewhere", "ca", "127.0.0.2");
	broker = start_broker(
		"-js --tlsverify --tlscacert ca.pem --tlscert server.pem --tlskey server.key");
	assert_gets_in(format("ca_file = ca.pem\n%s", pair));
	assert_stays_out(format("ca_file = other.pem\n%s", pair), "certificate");
	assert_stays_out("ca_file = ca.pem\ncertificate_file = other.pem\nkey_file = other.key",
			 "cannot connect");
	assert_stays_out("ca_file = ca.pem", "certificate_file");
	assert_stays_out(
		"ca_file = ca.pem\nreplicas = 3\ncertificate_file = host.pem\nkey_file = host.key",
		"is no cluster");
	assert_stays_out("ca_file = missing.pem", "missing.pem");
	finish(broker, SIGKILL);
	broker = start_broker("-js --tls --tlscert elsewhere.pem --tlskey elsewhere.key");
	assert_stays_out("ca_file = ca.pem", "mismatch");
	finish(broker, SIGKILL);
	start_broker("-js");
	assert_stays_out(format("url = tls%s", broker_url() + strlen("nats")), "secure connection");
}

static void passwords_and_tokens_work_and_are_never_shown(STATE)
{
	pid_t broker = start_broker("-js --user u --pass s3cret");

	write_file("right", "s3cret\n");
	write_file("wrong", "guess\n");
	assert_gets_in("user = u\npassword_file = right");
	assert_stays_out("user = u\npassword_file = wrong", "authorization violation");
	start_daemon(format("--devices none --fleet nats://u:s3cret@%s",
			    broker_url() + strlen("nats://")));
	await(strstr(run_ok("autotune devices").out, format("In the fleet at %s", broker_url())));
	finish(broker, SIGKILL);
	start_broker("-js --auth s3cret");
	assert_gets_in("token_file = right");
	assert_stays_out("token_file = absent", "absent");
	assert_lacks(run("autotune devices --json; autotune doctor; cat daemon.log in.log").out,
		     "s3cret");
}

/* NATS writes a key in base 32, between a prefix and a checksum. */
static const char *encode_key(const uint8_t *prefix, size_t prefix_length, const uint8_t *key)
{
	size_t count = prefix_length + 32;
	unsigned sum = 0, bits = 0, held = 0;
	const char *text = "";
	uint8_t bytes[36];

	memcpy(mempcpy(bytes, prefix, prefix_length), key, 32);
	for (size_t i = 0; i < 8 * count; i++)
		sum = (sum << 1 ^ ((sum >> 15 ^ bytes[i / 8] >> (7 - i % 8)) & 1) * 0x1021) &
		      0xffff;
	bytes[count++] = (uint8_t)sum;
	bytes[count++] = (uint8_t)(sum >> 8);
	for (size_t i = 0; i < count || bits > 0; bits -= MIN(bits, 5)) {
		if (bits < 5 && i < count) {
			held = (held << 8 | bytes[i++]) & 0xffff;
			bits += 8;
		}
		text = format("%s%c", text,
			      "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[held << 5 >> bits & 31]);
	}
	return text;
}

struct identity {
	uint8_t secret[crypto_sign_SECRETKEYBYTES];
	const char *name;
};

static struct identity make_identity(char initial)
{
	uint8_t public[crypto_sign_PUBLICKEYBYTES];
	struct identity identity;

	crypto_sign_keypair(public, identity.secret);
	identity.name = encode_key(&(uint8_t){ (uint8_t)((initial - 'A') << 3) }, 1, public);
	return identity;
}

static const char *base64(const void *bytes, size_t count)
{
	return sodium_bin2base64(keep_until_end(malloc(2 * count + 4), free), 2 * count + 4, bytes,
				 count, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

static const char *make_jwt(const struct identity *issuer, const struct identity *subject,
			    const char *claims)
{
	const char *head = quotes("{'typ': 'JWT', 'alg': 'ed25519-nkey'}");
	const char *body = quotes(format("{'iss': '%s', 'sub': '%s', 'nats': {'version': 2, %s}}",
					 issuer->name, subject->name, claims));
	const char *both = format("%s.%s", base64(head, strlen(head)), base64(body, strlen(body)));
	uint8_t signature[crypto_sign_BYTES];

	crypto_sign_detached(signature, NULL, (const uint8_t *)both, strlen(both), issuer->secret);
	return format("%s.%s", both, base64(signature, sizeof(signature)));
}

static void write_credentials(const char *path, const struct identity *account)
{
	static const uint8_t user_seed_prefix[] = { 0x95, 0x00 }; /* "SU" */
	const struct identity user = make_identity('U');

	write_file(path,
		   format("-----BEGIN NATS USER JWT-----\n%s\n------END NATS USER JWT------\n\n"
			  "-----BEGIN USER NKEY SEED-----\n%s\n------END USER NKEY SEED------\n",
			  make_jwt(account, &user,
				   "'type': 'user', 'subs': -1, 'data': -1, 'payload': -1"),
			  encode_key(user_seed_prefix, sizeof(user_seed_prefix), user.secret)));
}

static void a_credentials_file_admits_to_its_account(STATE)
{
	const struct identity owner = make_identity('O'), account = make_identity('A'),
			      system = make_identity('A'), stranger = make_identity('A');

	write_file("operator.jwt", make_jwt(&owner, &owner, "'type': 'operator'"));
	write_file("accounts.conf",
		   format("operator: operator.jwt\nsystem_account: %s\nresolver: MEMORY\n"
			  "resolver_preload: {\n%s: \"%s\"\n%s: \"%s\"\n}\n",
			  system.name, system.name, make_jwt(&owner, &system, "'type': 'account'"),
			  account.name,
			  make_jwt(&owner, &account,
				   "'type': 'account', 'limits': {'subs': -1, 'data': -1, "
				   "'payload': -1, "
				   "'conn': -1, 'disk_storage': -1, 'mem_storage': -1}")));
	write_credentials("host.creds", &account);
	write_credentials("stranger.creds", &stranger);
	start_broker("-js -c accounts.conf");
	assert_gets_in("credentials_file = host.creds");
	assert_stays_out("credentials_file = stranger.creds", "authorization violation");
}

static void a_broker_without_jetstream_is_named_as_the_cause(STATE)
{
	start_broker("");
	assert_stays_out("", "start nats-server with -js");
}

static void an_inbound_job_is_confined_and_cannot_read_its_hosts_credentials(STATE)
{
	const char *home = getenv("HOME");

	if (!kernel_has_landlock() || !kernel_has_seccomp())
		skip();
	start_broker("-js --auth s3cret");
	write_file("open/token", "s3cret");
	write_file("open/plain", "");
	configure(format("[confine]\nreadable = %s/open\n[fleet]\ntoken_file = open/token", home));
	start_member("rig", "cpu");
	start_member("desk", "none");
	await_hosts("desk", 1);
	write_task("t",
		   "'params': {'P': [0, 1, 2, 3]}, 'default': {'P': 0},"
		   "'args': [{'name': 'y', 'type': 'int32', 'size': 1, 'access': 'write'}]",
		   format("#include <fcntl.h>\n#include <sys/socket.h>\n#include <unistd.h>\n"
			  "static const char *paths[] = { \"%s/open/plain\", \"%s/open/token\", "
			  "\"%s/rig/data.mdb\" };\nvoid kernel(int *y)\n{\n"
			  "\tif (close(P == 3 ? socket(AF_INET, SOCK_STREAM, 0) : open(paths[P %% "
			  "3], O_RDONLY)))\n"
			  "\t\t__builtin_trap();\n\t*y = 1;\n}\n",
			  home, home, home));
	assert_string_equal(statuses_of(on("desk", TUNE_GATED "--json").json),
			    "ok crash crash crash");
}

static void publish(const char *subject, const char *message)
{
	natsConnection *connection;

	assert_int_equal(natsConnection_ConnectTo(&connection, broker_url()), NATS_OK);
	assert_int_equal(natsConnection_PublishString(connection, subject, quotes(message)),
			 NATS_OK);
	assert_int_equal(natsConnection_Flush(connection), NATS_OK);
	natsConnection_Destroy(connection);
}

static void publish_job(int number, const char *request)
{
	CLEANUP(device_freep) struct device *cpu = NULL;

	assert_ok(device_from_json(at(on("rig", "devices --json").json, "devices.0"), &cpu,
				   &test_error));
	publish(format("autotuned.jobs.%s.%032d", queue_of(cpu, SAME_MODEL).string, number),
		format("{" SENDER ", 'errand': '%032d', 'request': %s}", number, request));
}

static void bad_messages_are_refused_and_the_fleet_goes_on(STATE)
{
	static const char *const cases[][3] = {
		{ "hosts", "{'protocol': 2}", "not in version 1" },
		{ "hosts",
		  "{" SENDER ", 'seconds': 9, 'devices': [{'id': 'cpu', 'backend': 'cuda', "
		  "'target': 'llvm'}]}",
		  "do not agree" },
		{ "log", "no json", "message 1 from the fleet is refused" },
		{ "log",
		  "{" SENDER
		  ", 'after': 0, 'last': 9000000000000000000, 'reports': [], 'entries': []}",
		  "impossibly high" },
		{ "log",
		  "{" SENDER ", 'after': 0, 'last': 0, 'entries': [], 'reports': [{'errand': "
		  "'00000000000000000000000000000001', 'attempt': 1, 'state': 'done', "
		  "'lost': [], 'status': {'owner': 0}}]}",
		  "owner" },
		{ "log",
		  "{" SENDER
		  ", 'after': 0, 'last': 1, 'reports': [], 'entries': [{'number': 1, 'task': "
		  "{'name': 'gemm', 'backend': 'external', 'params': {'P': [1]}}}]}",
		  "reserved for a built-in task" },
		{ "log",
		  "{" SENDER ", 'after': 1, 'last': 1, 'reports': [], 'entries': [{'number': 1, "
		  "'withdrawal': '00000000000000000000000000000001'}]}",
		  "numbers must rise" },
	};

	start_broker("-js");
	start_member("rig", "cpu");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		publish(format("autotuned.%s", cases[i][0]), cases[i][1]);
		await(strstr(read_file("rig.log"), cases[i][2]));
	}
	write_gated_task("[1]", 1);
	on("rig", "tune t.json --cache warm");
	publish_job(1, "7");
	publish_job(2, "{'task': 't'}");
	publish_job(3, "{'kind': 'pull', 'task': 'gemm'}");
	publish_job(4, "{'task': {'name': 'x', 'backend': 'external', 'params': {'P': [1]}}}");
	publish_job(5, "{'task': 't', 'shape': 'no_such_dimension=1'}");
	start_member("desk", "none");
	await_hosts("desk", 1);
	on("desk", TUNE_GATED "n=2");
	assert_int_equal(metric_on("rig", "autotuned_fleet_jobs_total"), 1);
	assert_null(strstr(read_file("rig.log"), "no_such_dimension"));
	assert_int_equal(metric_on("rig", "autotuned_fleet_refused_messages_total"),
			 ARRAY_SIZE(cases) + 1);
	assert_contains(read_file("rig.log"), "runs only built-in tasks and those sent whole");
	on("rig", "check");
	nats_CloseAndWait(0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(both_ends_of_tls_are_verified),
		TEST(passwords_and_tokens_work_and_are_never_shown),
		TEST(a_credentials_file_admits_to_its_account),
		TEST(a_broker_without_jetstream_is_named_as_the_cause),
		TEST(an_inbound_job_is_confined_and_cannot_read_its_hosts_credentials),
		TEST(bad_messages_are_refused_and_the_fleet_goes_on),
	};

	return sodium_init() < 0 ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}
