/* A `libcuda.so.1` that shows the first GPU twice. All else is left to the real driver. */
int cuDeviceGetCount(int *count) {
  *count = 2;
  return 0;
}

int cuDeviceGet(int *device, int number) {
  *device = 0;
  return number > 1;
}
