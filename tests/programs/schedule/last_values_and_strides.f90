! Loop variables and last values reach the host, a reduction in a sequential loop is complete,
! and a transpose whose strides are known only at run time is not taken for a race.
module work
contains
  subroutine turn(src, dst, n, sa, sb, sc)
    integer :: n, sa, sb, sc, a, b, c
    real(8) :: src(0:*), dst(0:*)
    !$acc parallel loop collapse(3) default(present)
    do c = 0, n - 1
      do b = 0, n - 1
        do a = 0, n - 1
          dst(a*sa + b*sb + c*sc) = src(a + b*n + c*n*n)
        end do
      end do
    end do
  end subroutine

  subroutine fill(r, n, last, i)
    integer :: n, i
    real(8) :: r(n), last
    !$acc kernels
    do i = n, 1, -3
      last = 2*i
      r(i) = last
    end do
    !$acc end kernels
  end subroutine

  integer function final_of(r, n)
    integer :: n, i
    real(8) :: r(n)
    !$acc kernels
    do i = 1, n
      final_of = i + 1
      r(i) = final_of
    end do
    !$acc end kernels
  end function
end module

program main
  use work
  real(8) :: x(0:4095), y(0:4095), r(100), s
  integer :: i, j
  x = [(i, i = 0, 4095)]
  !$acc data copyin(x) copyout(y)
  call turn(x, y, 16, 256, 1, 16)
  call turn(x, y, 16, 1, 256, 16)
  !$acc end data
  print '(2f7.1)', y(1), y(16)

  !$acc parallel num_gangs(1)
  do i = 1, 100
    s = 0
    !$acc loop vector reduction(+:s)
    do j = 1, i
      s = s + j
    end do
    r(i) = s
  end do
  !$acc end parallel
  print '(f7.1)', r(100)

  call fill(r, 100, s, i)
  print '(f7.1, i5)', s, i
  j = final_of(r, 100)
  print '(i5)', j

  !$acc kernels
  do i = 1, 64
    do j = 1, i
      x(j - 1 + 64*(i - 1)) = 0
    end do
  end do
  !$acc end kernels
  print '(2i5)', i, j
end program
