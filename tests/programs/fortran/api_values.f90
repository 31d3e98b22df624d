! The API's routines get their arguments by value, each time that they are called.
program main
  use openacc
  implicit none
  call acc_set_default_async(1)
  print '(i0)', acc_get_default_async()
  call acc_set_default_async(2)
  print '(i0)', acc_get_default_async()
  call acc_set_device_num(0, acc_get_device_type())
  call acc_set_device_num(0, acc_get_device_type())
  print '(i0)', acc_get_device_num(acc_get_device_type())
end program
