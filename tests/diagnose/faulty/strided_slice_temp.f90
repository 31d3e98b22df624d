! The argument is a temporary copy of a strided section.
! expect: not-present x temporary copy
module ops
contains
  subroutine double_it(x, n)
    real(8) :: x(n)
    !$acc parallel loop present(x)
    do i = 1, n
      x(i) = 2 * x(i)
    end do
  end subroutine
end module
program main
  use ops
  real(8) :: f(3,200)
  f = 1
  !$acc data copy(f)
  call double_it(f(2,:), 200)
  !$acc end data
  print '(f8.1)', sum(f)
end program
