! acc: -stdpar
! A loop's bounds are evaluated before its first iteration, which here changes what they read.
program bounds
  implicit none
  integer, parameter :: many = 300000
  integer :: i, a(many)
  a = many
  do concurrent (i = 1:a(1))
    a(i) = 0
  end do
  print '(i0)', count(a /= 0)
  a = many
  !$acc kernels loop independent
  do i = 1, a(1)
    a(i) = 0
  end do
  print '(i0)', count(a /= 0)
end program
