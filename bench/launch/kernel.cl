__attribute__((overloadable, const)) unsigned long get_local_id(unsigned axis);

kernel void store(global int* out, int value) { out[get_local_id(0)] = value; }
