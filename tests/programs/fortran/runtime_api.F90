! The `openacc` module, `host_data` and `deviceptr`, with separate memory.
#define N 6
program runtime_api
  use iso_c_binding
  use nvtx
  use openacc
  implicit none
  real(8), target :: a(N), b(N, 2), c(N)
  real(8), pointer :: raw(:)
  type(c_ptr) :: block
  type pair
    integer :: key
    real, allocatable :: values(:)
  end type
  type(pair) :: pairs(3)
  integer :: count
  character(80) :: name
  integer :: queues(2) = [integer :: acc_async_sync, 1]

  call nvtxStartRange('whole program')
  print *, _OPENACC == openacc_version, acc_get_num_devices(acc_get_device_type()) > 0
  call acc_get_property_string(0, acc_get_device_type(), acc_property_name, name)
  print *, len_trim(name) > 0, index(name, c_null_char) == 0, acc_on_device(acc_device_host)

  a = 1
  b = 2
  call acc_copyin(a)
  call acc_copyin(a)
  call acc_copyin(a(1), 8 * N)
  call acc_create_async(b(:, 2), 1)
  call acc_update_device_async(b(1, 2), c_sizeof(a), 1)
  print *, acc_is_present(a(2:3)), acc_is_present(b), acc_is_present(b(1, 2), 8)
  !$acc kernels present(a, b(:, 2)) async(1)
  a = a + b(:, 2)
  !$acc end kernels
  print *, acc_wait_any(2, queues), acc_async_test(1)
  call acc_update_self(a(2:3))
  print '(6f5.1)', a
  call acc_delete(b(:, 2))

  !$acc host_data use_device(a)
  call triple(a, N)
  print *, c_associated(c_loc(a), acc_deviceptr(c))
  !$acc end host_data
  print *, c_associated(c_loc(a), acc_hostptr(acc_deviceptr(a)))

  block = acc_malloc(c_sizeof(a))
  call acc_memcpy_device(block, acc_deviceptr(a), c_sizeof(a))
  call c_f_pointer(block, raw, [N])
  call triple(raw, N)
  call acc_map_data(c, block, c_sizeof(c))
  call acc_update_self(c)
  call acc_unmap_data(c)
  call acc_free(block)
  call acc_copyout_finalize(a)
  print '(6f5.1)', a, c
  print *, acc_is_present(a)
  call acc_create(pairs)
  call acc_create(count)
  print *, acc_is_present(pairs(3)), acc_is_present(pairs(2:3)), acc_is_present(count)
  call nvtxEndRange
contains
  subroutine triple(x, count)
    integer, intent(in) :: count
    real(8) :: x(count)
    !$acc kernels deviceptr(x)
    x = 3 * x
    !$acc end kernels
  end subroutine
end program
