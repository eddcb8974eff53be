/* The back end's own kernels. They are compiled after fill_element.h. */

kernel void fill_buffer(global uchar *memory, ulong offset, struct fill fill)
{
	if (get_global_id(0) < fill_units(fill))
		fill_unit(fill, memory + offset, get_global_id(0));
}

/* Reading leaves clean lines. The buffer is all ones, so the write only keeps the read alive. */
kernel void evict(global uint8 *eviction_buffer)
{
	if (eviction_buffer[get_global_id(0)].s0 == 0)
		eviction_buffer[get_global_id(0)].s1 = 0;
}
