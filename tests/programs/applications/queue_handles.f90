! acc: -cuda
! A queue may be either kind of integer, and a handle can hold a CUDA stream.
module workspaces
  implicit none
  real, pointer :: for_another_build(:)
  !@cuf attributes(device) :: for_another_build
  !@cuf real, device, allocatable :: never_allocated(:)
end module

program queue_handles
  use openacc
  use workspaces
  implicit none
  integer(acc_handle_kind) :: handle = 2, handles(2), stream
  integer :: a(4), i, queues(2) = [integer :: acc_async_sync, 1]
  a = 1
  call acc_copyin_async(a, handle)
  call acc_wait_async(handle, 1)
  !$acc parallel loop present(a) async(1)
  do i = 1, 4
    a(i) = a(i) + i
  end do
  call acc_wait_async(1, handle)
  call acc_update_self_async(a, 16, handle)
  handles = [acc_async_sync, handle]
  print '(i0)', acc_wait_any(2, handles), acc_wait_any(2, queues)
  call acc_wait(handle)
  print '(4i2, 2l2)', a, acc_async_test(handle), acc_async_test(2)
  call acc_set_default_async(handle)
  call finish(acc_get_default_async())
  print '(4i2)', a
  stream = acc_get_cuda_stream(1)
  print '(l1)', stream == acc_get_cuda_stream(1_acc_handle_kind)
contains
  subroutine finish(queue)
    integer(acc_handle_kind), intent(in) :: queue
    !$acc exit data copyout(a) async(queue)
    !$acc wait(queue)
  end subroutine
end program
