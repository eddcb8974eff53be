/* Publishes a package in a folder, with a signed index. The key never reaches the daemon. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/log.h"
#include "base/overwrite.h"
#include "base/replacement.h"
#include "cli/call.h"
#include "cli/command.h"
#include "protocol/minisign.h"
#include "protocol/package.h"

#define MAX_FILE_BYTES ((size_t)4 << 20)

static const struct option_spec key_option = {
	.name = "key",
	.value = "FILE",
	.help = "the secret key, in minisign's format",
};

static const struct option_spec new_key_option = {
	.name = "new-key",
	.help = "make that key, and FILE.pub, if it does not exist",
};

struct packing {
	struct invocation *invocation;
	const char *folder, *name;
	char *index_path, *signature_path;
	struct secret_key key;
	json_t *index;
	json_t *listed; /* the index's entry of this name, or NULL */
	json_t *made;	/* the entry for the new package */
	char *package_path;
	struct replacement file;
};

static void packing_free(struct packing *packing)
{
	replacement_discard(&packing->file);
	sodium_memzero(&packing->key, sizeof(packing->key));
	json_decref(packing->index);
	json_decref(packing->made);
	free(packing->index_path);
	free(packing->signature_path);
	free(packing->package_path);
}

/* Writes a new key to @path, which must not exist, and its public half to @path.pub. */
static int create_key(const char *path, struct error *err)
{
	autofree char *public_path = format_string("%s.pub", path);
	autotext secret = { 0 };
	autotext public = { 0 };
	autoclose int fd = -1;
	int status;

	if (overwrite_check(path, false, err) < 0 || key_pair_generate(&secret, &public, err) < 0)
		return failure(err);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return fail_errno(err, "cannot create the key %s", path);
	status = write_all(fd, secret.data, secret.length) < 0 || fsync(fd) < 0
			 ? fail_errno(err, "cannot write the key %s", path)
			 : file_update(public_path, &public, err);
	if (status < 0) {
		/* Or the next try would take half of a pair for a key. */
		unlink(path);
		return status;
	}
	log_info("made a new key; hosts that pull need the last line of %s in their config file",
		 public_path);
	return 0;
}

/* Takes a password from AUTOTUNE_KEY_PASSWORD, or else from the terminal. */
static int load_key(const struct invocation *invocation, struct secret_key *out, struct error *err)
{
	const char *path = option_value(invocation, &key_option);
	bool is_new = option_given(invocation, &new_key_option) && access(path, F_OK) < 0;
	autotext file = { 0 };
	int status;

	if ((is_new && create_key(path, err) < 0) ||
	    file_read_text(path, MAX_FILE_BYTES, &file, err) < 0)
		return failure(err);
	overwrite_forbid(path);
	status = secret_key_parse(text_string(&file), getenv("AUTOTUNE_KEY_PASSWORD"), out, err);
	if (status == ERR_FORBIDDEN && isatty(STDIN_FILENO))
		status = secret_key_parse(text_string(&file), getpass("Password: "), out, err);
	else if (status == ERR_FORBIDDEN)
		status = fail_input(err, "it needs its password, in AUTOTUNE_KEY_PASSWORD");
	return status < 0 ? fail_at(err, "%s", path) : 0;
}

/* What someone else wrote into the index must not gain our signature. */
static int load_index(struct packing *packing, struct error *err)
{
	const char *path = packing->index_path;
	struct public_key own = { .algorithm = { 'E', 'd' } };
	autotext text = { 0 };
	autotext signature = { 0 };
	json_t *entry;
	size_t i;

	if (access(path, F_OK) < 0) {
		packing->index = json_pack("{s:i, s:i, s:[]}", "format", INDEX_FORMAT, "serial", 0,
					   "packages");
		return 0;
	}
	memcpy(own.id, packing->key.id, sizeof(own.id));
	crypto_sign_ed25519_sk_to_pk(own.key, packing->key.key);
	if (file_read(path, MAX_FILE_BYTES, &text, err) < 0 ||
	    file_read_text(packing->signature_path, MAX_FILE_BYTES, &signature, err) < 0)
		return failure(err);
	if (signature_verify(text_string(&signature), &own, &text, err) < 0)
		return fail_input(err,
				  "%s is not signed by this key; if you trust it, sign it with "
				  "minisign first",
				  path);
	if (json_parse(text_string(&text), text.length, &packing->index, err) < 0)
		return fail_at(err, "%s", path);
	json_array_foreach(json_object_get(packing->index, "packages"), i, entry)
		if (streq(json_get_string(entry, "name"), packing->name))
			packing->listed = entry;
	return json_get_integer(packing->index, "format") == INDEX_FORMAT
		       ? 0
		       : fail_input(err, "%s is of a newer format", path);
}

/* Writes the package under a temporary name. Returns 1 if the index lists just that already. */
static int make_package(struct packing *packing, const char *version, struct error *err)
{
	autofree char *file = format_string("%s-%s.jsonl.gz", packing->name, version);
	autotext url = { 0 };
	struct sha256_hex hash;

	text_add(&url, "/v1/export?format=package");
	text_add_parameter(&url, "version", version);
	text_add_parameters(&url, packing->invocation, OPTIONS(&name_option, &target_option));
	replacement_discard(&packing->file);
	free(packing->package_path);
	packing->package_path = format_string("%s/%s", packing->folder, file);
	if (package_check_name(packing->name, version, err) < 0 ||
	    replacement_open(&packing->file, packing->package_path, err) < 0 ||
	    download(packing->invocation, url.data, packing->file.fd, err) < 0 ||
	    file_sha256(packing->file.fd, &hash, err) < 0)
		return failure(err);
	json_decref(packing->made);
	packing->made =
		json_pack("{s:s, s:s, s:s, s:I, s:s}", "name", packing->name, "version", version,
			  "file", file, "bytes", (json_int_t)lseek(packing->file.fd, 0, SEEK_END),
			  "sha256", hash.string);
	return json_equal(packing->made, packing->listed);
}

/* With no version given, one that changed gets the next. */
static int make_wanted_version(struct packing *packing, struct error *err)
{
	const char *given = option_value(packing->invocation, &version_option),
		   *listed = json_get_string(packing->listed, "version");
	const char *last_part = strrchr(listed, '.') ? strrchr(listed, '.') + 1 : listed;
	autofree char *next = format_string("%.*s%llu", (int)(last_part - listed), listed,
					    strtoull(last_part, NULL, 10) + 1);
	int same = make_package(packing, given ? given : packing->listed ? listed : next, err);

	if (same != 0 || !packing->listed)
		return same;
	if (given && version_compare(given, listed) <= 0)
		return fail_input(
			err, "version %s is published, and these records differ; give a higher one",
			listed);
	return given ? 0 : make_package(packing, next, err);
}

static int publish(struct packing *packing, struct error *err)
{
	json_int_t serial = json_get_integer(packing->index, "serial") + 1;
	autofree char *comment = format_string("autotune index, serial %lld", serial);
	autotext text = { 0 };
	autotext signature = { 0 };

	json_object_set_new(packing->index, "serial", json_integer(serial));
	if (packing->listed)
		json_object_update(packing->listed, packing->made);
	else if (json_array_append(json_object_get(packing->index, "packages"), packing->made) < 0)
		return fail_input(err, "%s has no list of packages", packing->index_path);
	text_add_json(&text, packing->index, JSON_INDENT(2));
	text_add(&text, "\n");
	text_add_signature(&signature, &packing->key, &text, comment);
	if (file_update(packing->index_path, &text, err) < 0)
		return failure(err);
	return file_update(packing->signature_path, &signature, err);
}

static int run_pack(struct invocation *invocation, struct error *err)
{
	const char *folder = invocation->words[0];
	CLEANUP(packing_free)
	struct packing packing = {
		.invocation = invocation,
		.folder = folder,
		.name = option_value(invocation, &name_option),
		.index_path = format_string("%s/" INDEX_FILE, folder),
		.signature_path = format_string("%s/" INDEX_SIGNATURE_FILE, folder),
		.file.fd = -1,
	};
	autoclose int lock = -1;
	int same;

	if (!packing.name || !option_given(invocation, &key_option))
		return fail_usage(invocation, err);
	if (package_check_name(packing.name, "1", err) < 0 ||
	    overwrite_check(folder, false, err) < 0 ||
	    load_key(invocation, &packing.key, err) < 0 || directory_create(folder, err) < 0)
		return failure(err);
	lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0 || flock(lock, LOCK_EX) < 0)
		return fail_errno(err, "cannot use %s", folder);
	/* The package comes first, so that the index never names a file that is not there. */
	if (load_index(&packing, err) < 0 || (same = make_wanted_version(&packing, err)) < 0 ||
	    replacement_commit(&packing.file, err) < 0 || (!same && publish(&packing, err) < 0))
		return failure(err);
	json_object_set_new(packing.made, "changed", json_boolean(!same));
	if (!invocation_print_json(invocation, packing.made))
		invocation_print(invocation, "%s: %s, serial %" PRId64, packing.package_path,
				 same ? "unchanged" : "published",
				 json_get_integer(packing.index, "serial"));
	return 0;
}

const struct command pack_command = {
	.name = "pack",
	.synopsis = "FOLDER --name NAME --key FILE",
	.summary = "Publish this store's own records, signed, in a folder for a web server",
	.options = OPTIONS(&target_option, &name_option, &version_option, &key_option,
			   &new_key_option),
	.min_words = 1,
	.max_words = 1,
	.run = run_pack,
};
