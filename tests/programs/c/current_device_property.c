// With `acc_device_current`, the number of the device is ignored.
#include <openacc.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  acc_device_t type = acc_get_device_type();
  int number = acc_get_device_num(type), total = 0;
#pragma acc serial copy(total)
  total++;
  size_t memory = acc_get_property(99, acc_device_current, acc_property_memory);
  const char *name = acc_get_property_string(99, acc_device_current, acc_property_name);
  printf("%d %d\n", memory && memory == acc_get_property(number, type, acc_property_memory),
         name && !strcmp(name, acc_get_property_string(number, type, acc_property_name)));
}
