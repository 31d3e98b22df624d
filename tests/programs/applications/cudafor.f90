! acc: -cuda
! The queries, streams and events of `cudafor` work on every device.
program pick
  !@cuf use cudafor
  use openacc
  implicit none
  integer :: devices, status, i, a(100)
  integer(cuda_stream_kind) :: stream
  type(cudaDeviceProp) :: properties
  type(cudaEvent) :: start, finish
  real :: time
#ifdef _CUDA
  status = cudaGetDeviceCount(devices) + cudaSetDevice(0) + cudaGetDeviceProperties(properties, 0)
#endif
  print '(3l2)', devices >= 1, properties%totalGlobalMem > 0, len_trim(properties%name) < 256
  print '(l2)', cudaSetDevice(devices) == cudaErrorInvalidDevice
  print '(a)', cudaGetErrorString(cudaGetLastError()), cudaGetErrorString(cudaGetLastError())
  status = status + cudaDeviceGetAttribute(i, cudaDevAttrL2CacheSize, 0)
  print '(l2)', i == properties%l2CacheSize
  status = status + cudaDriverGetVersion(i)
  status = status + cudaStreamCreate(stream) + cudaEventCreate(start) + cudaEventCreate(finish)
  call acc_set_cuda_stream(1, stream)
  status = status + cudaEventRecord(start, 0)
  !$acc parallel loop async(1) copyout(a)
  do i = 1, 100
    a(i) = i
  end do
  status = status + cudaEventRecord(finish, stream)
  status = status + cudaStreamSynchronize(stream)
  status = status + cudaEventElapsedTime(time, start, finish)
  status = status + cudaEventDestroy(start) + cudaEventDestroy(finish) + cudaDeviceSynchronize()
  print '(i0,l2,i2)', sum(a), time > 0, status
end program
