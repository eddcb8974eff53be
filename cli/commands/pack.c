/* Publishes a package in a folder. The secret key is used here, and never reaches the daemon. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "base/arena.h"
#include "base/file.h"
#include "base/log.h"
#include "base/minisign.h"
#include "base/overwrite.h"
#include "cli/commands/transfer.h"
#include "protocol/package.h"

#define MAX_SMALL_FILE_BYTES ((size_t)4 << 20)

struct packing {
	struct invocation *invocation;
	struct arena arena;
	struct secret_key key;
	json_t *index;
	json_t *listed; /* the index's entry of this name, or NULL */
	json_t *made;
	struct replacement file;
};

static void packing_free(struct packing *packing)
{
	replacement_discard(&packing->file);
	arena_free(&packing->arena);
	sodium_memzero(&packing->key, sizeof(packing->key));
	json_decref(packing->index);
	json_decref(packing->made);
}

/* Empty if memory ran out, which no file operation accepts. */
static const char *in_folder(struct packing *packing, const char *name)
{
	autofree char *path = format_string("%s/%s", packing->invocation->words[0], name);
	const char *kept = path ? arena_strdup(&packing->arena, path) : NULL;

	return kept ? kept : "";
}

static int create_key(const char *path, struct error *err)
{
	autofree char *public_path = format_string("%s.pub", path);
	autotext secret = { 0 };
	autotext public = { 0 };
	autoclose int fd = -1;
	int status;

	if (!public_path)
		return fail_memory(err);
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

static int load_key(struct packing *packing, struct error *err)
{
	const char *path = packing->invocation->options[OPTION_KEY];
	autotext file = { 0 };
	int status;

	if ((packing->invocation->options[OPTION_NEW_KEY] && access(path, F_OK) < 0 &&
	     create_key(path, err) < 0) ||
	    file_read_text(path, MAX_SMALL_FILE_BYTES, &file, err) < 0)
		return failure(err);
	overwrite_forbid(path);
	status = secret_key_parse(text_string(&file), getenv("AUTOTUNE_KEY_PASSWORD"),
				  &packing->key, err);
	if (status == ERR_FORBIDDEN && isatty(STDIN_FILENO))
		status = secret_key_parse(text_string(&file), getpass("Password: "), &packing->key,
					  err);
	else if (status == ERR_FORBIDDEN)
		status = fail_input(err, "it needs its password, in AUTOTUNE_KEY_PASSWORD");
	return status < 0 ? fail_at(err, "%s", path) : 0;
}

/* What someone else wrote into the index must not gain our signature. */
static int load_index(struct packing *packing, struct error *err)
{
	const char *path = in_folder(packing, INDEX_FILE),
		   *signature_path = in_folder(packing, INDEX_SIGNATURE_FILE);
	struct public_key own = { .algorithm = { 'E', 'd' } };
	autotext text = { 0 };
	autotext signature = { 0 };
	json_t *entry;
	size_t i;

	if (access(path, F_OK) < 0)
		return json_give(&packing->index,
				 json_pack("{s:i, s:i, s:[]}", "format", INDEX_FORMAT, "serial", 0,
					   "packages"),
				 err);
	memcpy(own.id, packing->key.id, sizeof(own.id));
	crypto_sign_ed25519_sk_to_pk(own.key, packing->key.key);
	if (file_read(path, MAX_SMALL_FILE_BYTES, &text, err) < 0 ||
	    file_read_text(signature_path, MAX_SMALL_FILE_BYTES, &signature, err) < 0)
		return failure(err);
	if (signature_verify(text_string(&signature), &own, &text, err) < 0)
		return fail_input(err,
				  "%s is not signed by this key; if you trust it, sign it with "
				  "minisign first",
				  path);
	if (json_parse(text_string(&text), text.length, &packing->index, err) < 0)
		return fail_at(err, "%s", path);
	json_array_foreach(json_object_get(packing->index, "packages"), i, entry)
		if (streq(json_get_string(entry, "name"),
			  packing->invocation->options[OPTION_NAME]))
			packing->listed = entry;
	return json_get_integer(packing->index, "format") == INDEX_FORMAT
		       ? 0
		       : fail_input(err, "%s is of a newer format", path);
}

/* Writes the package under a temporary name. Returns 1 if the index lists just that already. */
static int make_package(struct packing *packing, const char *version, struct error *err)
{
	const char *name = packing->invocation->options[OPTION_NAME];
	autofree char *file = format_string("%s-%s.jsonl.gz", name, version);
	struct sha256_hex hash;

	replacement_discard(&packing->file);
	json_decref(STEAL(packing->made));
	if (!file)
		return fail_memory(err);
	if (package_check_name(name, version, err) < 0 ||
	    replacement_open(&packing->file, in_folder(packing, file), err) < 0 ||
	    transfer_export(packing->invocation, 0, "package", version, packing->file.fd, err) <
		    0 ||
	    file_sha256(packing->file.fd, &hash, err) < 0 ||
	    json_give(&packing->made,
		      json_pack("{s:s, s:s, s:s, s:I, s:s}", "name", name, "version", version,
				"file", file, "bytes",
				(json_int_t)lseek(packing->file.fd, 0, SEEK_END), "sha256",
				hash.string),
		      err) < 0)
		return failure(err);
	return json_equal(packing->made, packing->listed);
}

/* With no version given, one that changed gets the next. */
static int make_wanted_version(struct packing *packing, struct error *err)
{
	const char *given = packing->invocation->options[OPTION_VERSION],
		   *listed = json_get_string(packing->listed, "version");
	const char *last_part = strrchr(listed, '.') ? strrchr(listed, '.') + 1 : listed;
	autofree char *next = format_string("%.*s%llu", (int)(last_part - listed), listed,
					    strtoull(last_part, NULL, 10) + 1);
	int same;

	if (!next)
		return fail_memory(err);
	same = make_package(packing, given ? given : packing->listed ? listed : next, err);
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

	if (!comment || json_put(packing->index, "serial", json_integer(serial), err) < 0 ||
	    (packing->listed ? json_object_update(packing->listed, packing->made)
			     : json_array_append(json_object_get(packing->index, "packages"),
						 packing->made)) < 0)
		return fail_memory(err);
	text_add_json(&text, packing->index, JSON_INDENT(2));
	text_add(&text, "\n");
	text_add_signature(&signature, &packing->key, &text, comment);
	if (text.failed || signature.failed)
		return fail_memory(err);
	if (file_update(in_folder(packing, INDEX_FILE), &text, err) < 0)
		return failure(err);
	return file_update(in_folder(packing, INDEX_SIGNATURE_FILE), &signature, err);
}

static int run_pack(struct invocation *invocation, struct error *err)
{
	CLEANUP(packing_free) struct packing packing = { .invocation = invocation, .file.fd = -1 };
	autoclose int folder = -1;
	int same;

	if (!invocation->options[OPTION_NAME] || !invocation->options[OPTION_KEY])
		return fail_input(err, "usage: autotune pack %s", pack_command.synopsis);
	if (package_check_name(invocation->options[OPTION_NAME], "1", err) < 0 ||
	    overwrite_check(invocation->words[0], false, err) < 0 || load_key(&packing, err) < 0 ||
	    directory_create(invocation->words[0], err) < 0)
		return failure(err);
	folder = open(invocation->words[0], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0 || flock(folder, LOCK_EX) < 0)
		return fail_errno(err, "cannot use %s", invocation->words[0]);
	/* The package comes first, so that the index never names a file that is not there. */
	if (load_index(&packing, err) < 0 || (same = make_wanted_version(&packing, err)) < 0 ||
	    replacement_commit(&packing.file, err) < 0 || (!same && publish(&packing, err) < 0) ||
	    json_put(packing.made, "changed", json_boolean(!same), err) < 0)
		return failure(err);
	if (!invocation_print_json(invocation, packing.made))
		invocation_print(invocation, "%s: %s, serial %" PRId64,
				 in_folder(&packing, json_get_string(packing.made, "file")),
				 same ? "unchanged" : "published",
				 json_get_integer(packing.index, "serial"));
	return 0;
}

const struct command pack_command = {
	"pack",
	"FOLDER --name NAME --key FILE",
	"Publish this store's own records, signed, in a folder for a web server",
	TAKES(NAME) | TAKES(VERSION) | TAKES(KEY) | TAKES(NEW_KEY) | TAKES(TARGET),
	1,
	1,
	run_pack,
};
