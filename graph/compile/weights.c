#include "graph/compile/weights.h"

#include <stdio.h>

#include "base/file.h"
#include "kernels/library/checksum.h"

#define ALIGNMENT 64

struct block {
	struct digest key;
	size_t address;
};

int weights_open(struct weights *weights, const char *path, struct error *err)
{
	weights->blocks = HASH_TABLE(struct digest, struct block);
	weights->bytes = WEIGHTS_MARK_BYTES;
	return replacement_open(&weights->file, path, err);
}

void weights_free(struct weights *weights)
{
	replacement_discard(&weights->file);
	hash_table_free(&weights->blocks);
	text_free(&weights->hashes);
}

static void add_hash(struct text *text, const void *bytes, size_t count)
{
	const struct digest hash = digest_of(count > 0 ? bytes : "", count);

	text_add_bytes(text, &hash, sizeof(hash));
}

struct digest constant_key(const struct graph *graph, const struct tensor *constant)
{
	const struct mapping *file = graph->mappings;
	uintptr_t start = (uintptr_t)constant->array.data;
	autotext key = { 0 };

	while (file && start - (uintptr_t)file->bytes >= file->count)
		file = file->next;
	if (file)
		text_printf(&key, "%zu bytes from %zu in %s\n", tensor_bytes(constant),
			    (size_t)(start - (uintptr_t)file->bytes), file->path);
	else
		add_hash(&key, constant->array.data, tensor_bytes(constant));
	if (constant->scales)
		add_hash(&key, constant->scales,
			 (size_t)constant->array.extent.dims[0] * sizeof(*constant->scales));
	text_add(&key, "a constant");
	return digest_of(key.data, key.length);
}

size_t weights_find(const struct weights *weights, const struct digest *key)
{
	const struct block *block = hash_table_find(&weights->blocks, key);

	return block ? block->address : 0;
}

static void remember(struct weights *weights, const struct digest *key, size_t address)
{
	((struct block *)hash_table_add(&weights->blocks, key))->address = address;
}

static int write_at(struct weights *weights, size_t address, const void *bytes, size_t count,
		    struct error *err)
{
	if (lseek(weights->file.fd, (off_t)address, SEEK_SET) < 0 ||
	    write_all(weights->file.fd, bytes, count) < 0)
		return fail_errno(err, "cannot write %s", weights->file.path);
	return 0;
}

int weights_add(struct weights *weights, const struct digest *key, const void *bytes, size_t count,
		size_t *address, struct error *err)
{
	const struct digest hash = digest_of(bytes, count);

	*address = weights_find(weights, &hash);
	if (*address == 0) {
		*address = weights->bytes;
		if (write_at(weights, *address, bytes, count, err) < 0)
			return failure(err);
		weights->bytes += roundup(count + SLOT_GUARD_BYTES, ALIGNMENT);
		text_add_bytes(&weights->hashes, &hash, sizeof(hash));
		remember(weights, &hash, *address);
	}
	remember(weights, key, *address);
	return 0;
}

int weights_add_constant(struct weights *weights, const struct graph *graph,
			 const struct tensor *constant, size_t *address, struct error *err)
{
	const struct digest key = constant_key(graph, constant);
	autofree void *elements = NULL;

	*address = weights_find(weights, &key);
	if (*address > 0)
		return 0;
	elements = malloc(tensor_bytes(constant) + 1);
	if (!elements)
		return fail_memory(err);
	constant_load(constant, elements);
	graph_forget_pages(graph, constant->array.data, tensor_bytes(constant));
	return weights_add(weights, &key, elements, tensor_bytes(constant), address, err);
}

int weights_finish(struct weights *weights, struct error *err)
{
	const struct digest hash = digest_of(text_string(&weights->hashes), weights->hashes.length);

	snprintf(weights->mark, sizeof(weights->mark), "autotuned weights %s",
		 digest_hex(&hash).string);
	if (write_at(weights, 0, weights->mark, sizeof(weights->mark), err) < 0)
		return failure(err);
	if (ftruncate(weights->file.fd, (off_t)weights->bytes) < 0 ||
	    !(weights->checksum = checksum_of_file(weights->file.fd, weights->bytes)))
		return fail_errno(err, "cannot finish %s", weights->file.path);
	return 0;
}
