/* NVIDIA's compilers once needed this for maths in regions. Here the standard header serves. */
#include <math.h>
