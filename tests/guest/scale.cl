__kernel void scale(__global float *y)
{
	y[get_global_id(0)] *= 2;
}
