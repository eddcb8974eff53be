#include "store/db/pages.h"

#include <sys/stat.h>

#include "base/memory.h"

#define LMDB_MAGIC 0xBEEFC0DE
#define LMDB_VERSION 1
#define META_PAGES 2
#define MIN_PAGE_BYTES 512
#define MAX_PAGE_BYTES 32768
#define MAX_KEY_BYTES 511
#define MAX_DEPTH 32
#define NO_ROOT SIZE_MAX
#define TREE_FLAGS 0x7f /* the free list's others are the environment's */

enum page_kind {
	PAGE_BRANCH = 1,
	PAGE_LEAF = 2,
	PAGE_OVERFLOW = 4,
	PAGE_META = 8,
};

enum node_flag {
	NODE_OVERFLOWS = 1,
	NODE_IS_TREE = 2,
};

/* The nodes' offsets follow, up to "lower". The nodes fill the page from "upper" on. */
struct page_header {
	size_t number;
	uint16_t unused, kind;
	union {
		struct {
			uint16_t lower, upper;
		};
		uint32_t run_length; /* of overflow pages */
	};
};

struct meta_page {
	struct page_header header;
	uint32_t magic, version;
	size_t address, map_size;
	struct tree free_list, catalog;
	size_t last_page, commit;
};

/* The key follows, and in a leaf then the value, or the number of its first overflow page. */
struct node {
	uint32_t size;	/* of the value; in a branch, the low bits of the child's number */
	uint16_t flags; /* in a branch, the high bits */
	uint16_t key_size;
};

struct descent {
	struct pages *pages;
	const struct tree *tree;
	const char *name;
	entry_visitor *visit;
	void *context;
	size_t entries;
	uint8_t last_key[MAX_KEY_BYTES];
	size_t last_key_size;
	bool last_was_entry; /* and not a branch's key, which the next entry may repeat */
};

static int read_bytes(const struct pages *pages, void *out, size_t count, size_t offset)
{
	ssize_t got = TEMP_FAILURE_RETRY(pread(pages->fd, out, count, (off_t)offset));

	if (got < 0)
		return fail_errno(pages->err, "cannot read page %zu", offset / MAX(pages->size, 1));
	return (size_t)got == count ? 0 : fail(pages->err, ERR_FAILED, "it shrank as it was read");
}

static bool is_meta_page(const struct meta_page *meta, size_t number)
{
	size_t size = meta->free_list.page_size;

	return meta->header.number == number && meta->header.kind == PAGE_META &&
	       meta->magic == LMDB_MAGIC && meta->version == LMDB_VERSION && powerof2(size) &&
	       size >= MIN_PAGE_BYTES && size <= MAX_PAGE_BYTES &&
	       (meta->free_list.flags & TREE_FLAGS) == MDB_INTEGERKEY &&
	       meta->last_page >= META_PAGES - 1 && (meta->commit % 2 == number || !meta->commit);
}

/* Commits write the two in turn. If either is bad, there is no telling which was the later. */
static int read_newest_meta(struct pages *pages, size_t file_size, struct meta_page *out)
{
	struct meta_page metas[META_PAGES];
	size_t newest;

	if (file_size < sizeof(*metas))
		return findings_add(pages->findings, "the file is %s",
				    file_size == 0 ? "empty" : "cut short");
	if (read_bytes(pages, &metas[0], sizeof(*metas), 0) < 0)
		return failure(pages->err);
	if (!is_meta_page(&metas[0], 0))
		return findings_add(pages->findings,
				    "it is not an LMDB file, or its first meta page is garbled");
	pages->size = metas[0].free_list.page_size;
	if (file_size < META_PAGES * pages->size)
		return findings_add(pages->findings, "the file is cut short");
	if (read_bytes(pages, &metas[1], sizeof(*metas), pages->size) < 0)
		return failure(pages->err);
	if (!is_meta_page(&metas[1], 1) || metas[1].free_list.page_size != pages->size)
		return findings_add(pages->findings, "its second meta page is garbled");
	newest = metas[1].commit > metas[0].commit;
	if (metas[newest].commit - metas[!newest].commit > 1)
		return findings_add(pages->findings,
				    "its meta pages are not of successive commits");
	*out = metas[newest];
	return 1;
}

int pages_open(struct pages *pages, int fd, struct findings *findings, struct error *err)
{
	struct meta_page meta = { 0 };
	struct stat file;
	int is_sound;

	*pages = (struct pages){ .fd = fd, .findings = findings, .err = err };
	if (fstat(fd, &file) < 0)
		return fail_errno(err, "cannot read it");
	is_sound = read_newest_meta(pages, (size_t)file.st_size, &meta);
	if (is_sound <= 0)
		return is_sound;
	/* Even a page that is free and beyond the end takes a number's room in the file. */
	if (meta.last_page > (size_t)file.st_size / sizeof(size_t))
		return findings_add(findings, "the file is cut short");
	pages->count = meta.last_page + 1;
	pages->count_in_file = (size_t)file.st_size / MAX(pages->size, 1);
	pages->free_list = meta.free_list;
	pages->catalog = meta.catalog;
	pages->is_claimed = calloc(pages->count, sizeof(bool));
	return pages->is_claimed ? 1 : fail_memory(err);
}

void pages_close(struct pages *pages)
{
	free(STEAL(pages->is_claimed));
}

static int fault(const struct descent *descent, size_t number, const char *what)
{
	return findings_add(descent->pages->findings, "page %zu of %s %s", number, descent->name,
			    what);
}

static bool is_free_list(const struct descent *descent)
{
	return descent->tree == &descent->pages->free_list;
}

/* The functions from here on return 1 if what they looked at is sound. */
static int claim(const struct descent *descent, size_t number)
{
	struct pages *pages = descent->pages;

	if (number < META_PAGES || number >= pages->count)
		return fault(descent, number, "does not exist");
	if (pages->is_claimed[number])
		return fault(descent, number, "has another use too");
	pages->is_claimed[number] = true;
	return 1;
}

static int claim_in_file(const struct descent *descent, size_t number)
{
	if (!claim(descent, number))
		return 0;
	descent->pages->findings->pages++;
	return number < descent->pages->count_in_file
		       ? 1
		       : fault(descent, number, "is missing, since the file is cut short");
}

static bool key_is_next(struct descent *descent, const MDB_val *key, bool is_entry)
{
	size_t size = key->mv_size, last_size = descent->last_key_size;
	uint8_t bytes[MAX_KEY_BYTES];
	int order;

	if (size == 0 || size > sizeof(bytes) || (is_free_list(descent) && size != sizeof(size_t)))
		return false;
	/* The free list's keys are little-endian numbers. */
	for (size_t i = 0; i < size; i++)
		bytes[i] =
			((const uint8_t *)key->mv_data)[is_free_list(descent) ? size - 1 - i : i];
	order = memcmp(bytes, descent->last_key, MIN(size, last_size));
	if (order == 0)
		order = (size > last_size) - (size < last_size);
	if (order < 0 || (order == 0 && (descent->last_was_entry || !is_entry)))
		return false;
	memcpy(descent->last_key, bytes, size);
	descent->last_key_size = size;
	descent->last_was_entry = is_entry;
	return true;
}

static int follow_overflow(struct descent *descent, const MDB_val *key, size_t first, size_t size)
{
	const struct pages *pages = descent->pages;
	autofree void *value = NULL;
	struct page_header header;

	if (!claim_in_file(descent, first))
		return 0;
	if (read_bytes(pages, &header, sizeof(header), first * pages->size) < 0)
		return failure(pages->err);
	if (header.number != first || header.kind != PAGE_OVERFLOW ||
	    header.run_length * pages->size < sizeof(header) + size)
		return fault(descent, first, "is not the overflow page that it should be");
	for (size_t i = 1; i < header.run_length; i++)
		if (!claim_in_file(descent, first + i))
			return 0;
	if (!descent->visit)
		return 1;
	value = malloc(size + 1);
	if (!value)
		return fail_memory(pages->err);
	if (read_bytes(pages, value, size, first * pages->size + sizeof(header)) < 0)
		return failure(pages->err);
	descent->visit(key, &(MDB_val){ size, value }, descent->context);
	return 1;
}

static int visit_entry(struct descent *descent, const struct node *node, const MDB_val *key)
{
	uint8_t *value = (uint8_t *)key->mv_data + key->mv_size;
	size_t first;

	descent->entries++;
	if (node->flags == NODE_OVERFLOWS) {
		memcpy(&first, value, sizeof(first));
		return follow_overflow(descent, key, first, node->size);
	}
	if (descent->visit)
		descent->visit(key, &(MDB_val){ node->size, value }, descent->context);
	return 1;
}

static size_t node_offset(const uint8_t *page, size_t index)
{
	uint16_t offset;

	memcpy(&offset, page + sizeof(struct page_header) + index * sizeof(offset), sizeof(offset));
	return offset;
}

/* How many nodes the page has, or 0 unless they fill its upper part exactly. */
static size_t count_nodes(const struct descent *descent, const uint8_t *page,
			  const struct page_header *header)
{
	const struct pages *pages = descent->pages;
	const unsigned allowed = descent->tree == &pages->catalog ? NODE_IS_TREE : NODE_OVERFLOWS;
	size_t count = (header->lower - sizeof(*header)) / sizeof(uint16_t), filled = 0;

	if (header->lower < sizeof(*header) || header->lower % 2 || header->lower > header->upper ||
	    header->upper > pages->size)
		return 0;
	for (size_t i = 0; i < count; i++) {
		size_t offset = node_offset(page, i), size = sizeof(struct node);
		struct node node;

		if (offset < header->upper || offset % 2 || offset + size > pages->size)
			return 0;
		memcpy(&node, page + offset, sizeof(node));
		size += node.key_size;
		if (header->kind == PAGE_LEAF)
			size += node.flags == NODE_OVERFLOWS ? sizeof(size_t) : node.size;
		if (offset + size > pages->size ||
		    (header->kind == PAGE_LEAF && node.flags & ~allowed))
			return 0;
		filled += size + size % 2;
	}
	return filled == pages->size - header->upper ? count : 0;
}

/* A fault below a branch does not end the walk, so that the others are named too. */
static int descend(struct descent *descent, size_t number, unsigned depth)
{
	const struct pages *pages = descent->pages;
	const bool is_leaf = depth == descent->tree->depth;
	autofree uint8_t *page = xmalloc(pages->size);
	struct page_header header;
	size_t count;

	if (!claim_in_file(descent, number))
		return 0;
	if (read_bytes(pages, page, pages->size, number * pages->size) < 0)
		return failure(pages->err);
	memcpy(&header, page, sizeof(header));
	if (header.number != number || header.kind != (is_leaf ? PAGE_LEAF : PAGE_BRANCH))
		return fault(descent, number,
			     is_leaf ? "is not the leaf that it should be"
				     : "is not the branch that it should be");
	count = count_nodes(descent, page, &header);
	if (count < (is_leaf || is_free_list(descent) ? 1 : 2))
		return fault(descent, number, "is garbled");
	for (size_t i = 0; i < count; i++) {
		uint8_t *at = page + node_offset(page, i);
		struct node node;
		MDB_val key;

		memcpy(&node, at, sizeof(node));
		key = (MDB_val){ node.key_size, at + sizeof(node) };
		if ((is_leaf || i > 0) && !key_is_next(descent, &key, is_leaf))
			return fault(descent, number, "has a key out of order");
		if ((is_leaf ? visit_entry(descent, &node, &key)
			     : descend(descent, (size_t)((uint64_t)node.flags << 32 | node.size),
				       depth + 1)) < 0)
			return failure(pages->err);
	}
	return 1;
}

static int walk(struct descent *descent)
{
	struct findings *findings = descent->pages->findings;
	const struct tree *tree = descent->tree;
	uint64_t faults_before = findings->fault_count;

	if (tree->depth > MAX_DEPTH || (tree->depth == 0) != (tree->root == NO_ROOT) ||
	    (tree->flags != 0 && !is_free_list(descent)))
		return findings_add(findings, "the description of %s is garbled", descent->name);
	if (tree->root != NO_ROOT && descend(descent, tree->root, 1) < 0)
		return failure(descent->pages->err);
	if (findings->fault_count == faults_before && descent->entries != tree->entries)
		return findings_add(findings, "%s has %zu entries, and should have %zu",
				    descent->name, descent->entries, tree->entries);
	return 0;
}

int pages_walk(struct pages *pages, const struct tree *tree, const char *name, entry_visitor *visit,
	       void *context)
{
	return walk(&(struct descent){
		.pages = pages, .tree = tree, .name = name, .visit = visit, .context = context });
}

/* The value is a count, and then that many pages' numbers. */
static void claim_free_pages(const MDB_val *key, const MDB_val *value, void *context)
{
	const struct descent *descent = context;
	size_t room = value->mv_size / sizeof(size_t), count = 0, number;

	(void)key;
	if (room > 0)
		memcpy(&count, value->mv_data, sizeof(count));
	if (count >= room) {
		findings_add(descent->pages->findings, "an entry of the free list is garbled");
		return;
	}
	for (size_t i = 1; i <= count; i++) {
		memcpy(&number, (const char *)value->mv_data + i * sizeof(number), sizeof(number));
		if (!claim(descent, number))
			return;
	}
}

int pages_account(struct pages *pages)
{
	struct descent descent = { .pages = pages,
				   .tree = &pages->free_list,
				   .name = "the free list",
				   .visit = claim_free_pages,
				   .context = &descent };
	size_t lost = 0;

	if (walk(&descent) < 0)
		return failure(pages->err);
	for (size_t i = META_PAGES; i < pages->count; i++)
		lost += !pages->is_claimed[i];
	if (lost > 0 && pages->findings->fault_count == 0)
		findings_add(pages->findings, "%zu pages are neither in use nor free", lost);
	return 0;
}
