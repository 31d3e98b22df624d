#include <openacc.h>
#include <stdio.h>

enum { N = 1000 };
static float host[N], back[N];

int main(void) {
  acc_init(acc_device_nvidia);
  acc_device_t type = acc_get_device_type();
  int number = acc_get_device_num(type);
  printf("nvidia %d, some %d, named %d\n", type == acc_device_nvidia, acc_get_num_devices(type) > 0,
         acc_get_property_string(number, type, acc_property_name) != NULL);

  for (int i = 0; i < N; i++) host[i] = i;
  float *a = acc_malloc(sizeof host), *b = acc_malloc(sizeof host);
  acc_memcpy_to_device_async(a, host, sizeof host, 3);
#pragma acc parallel loop deviceptr(a) async(3)
  for (int i = 0; i < N; i++) a[i] *= 2;
  acc_wait_async(3, 4);
  acc_memcpy_device_async(b, a, sizeof host, 4);
  acc_map_data(back, b, sizeof back);
  acc_update_self_async(back, sizeof back, 4);
  int queues[] = {acc_async_sync, 4};
  printf("queue %d", queues[acc_wait_any(2, queues)]);
  printf(" gave %g, all done %d\n", back[N - 1], acc_async_test_all());
  acc_unmap_data(back);
  acc_free(a);
  acc_free(b);
  printf("too much %d\n", acc_malloc((size_t)1 << 50) == NULL);

  acc_set_device_type(acc_device_host);
#pragma acc parallel loop create(back)
  for (int i = 0; i < N; i++) back[i] = 5;
  printf("on the host %g\n", back[0]);
  acc_set_device_type(type);

  acc_create(host, sizeof host);
  acc_shutdown(type);
  printf("after shutdown %d\n", acc_is_present(host, sizeof host));
}
