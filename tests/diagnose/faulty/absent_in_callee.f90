! expect: not-present src knows it as `x`
program absent
  real :: x(8) = 2, y(8)
  !$acc data copyout(y)
  call double(x, y, 8)
  !$acc end data
  print '(f4.1)', y(3)
contains
  subroutine double(src, dst, n)
    real :: src(*), dst(*)
    !$acc parallel loop default(present)
    do i = 1, n
      dst(i) = 2 * src(i)
    end do
  end subroutine
end program
