module maps
  type map
    real :: factor = 3
  contains
    procedure, non_overridable :: times
    procedure :: applied
  end type
contains
  real function times(self, x)
    class(map), intent(in) :: self
    !$acc routine seq
    times = self%factor * x
  end function
  real function applied(self, x)
    class(map), intent(in) :: self
    !$acc routine seq
    applied = self%times(x) + 1
  end function
end module

program strings_and_shapes
  use maps
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer, parameter :: turn(2, 2) = reshape([0, 1, -1, 0], shape(turn), order=[2, 1])
  real, parameter :: most = huge(most)
  character(8) :: words(4) = ['abcabc  ', '        ', 'cab a   ', 'aaaaaaaa'], kept(4)
  integer :: found(8, 4), filled(2, 4), i
  real :: angles(4)
  type(map) :: stretch
  !$acc kernels
  found(1, :) = len_trim(words)
  do i = 1, 4
    found(2:3, i) = [index(words(i), 'ab'), index(words(i), 'ab', back=.true.)]
    found(4:6, i) = [scan(words(i), 'cb'), verify(words(i), 'ab'), index(words(i), '')]
    found(7, i) = count([trim(words(i)) == 'abcabc', lge(words(i), 'b')])
    found(8, i) = sum(matmul(turn, [i, 10]))
    kept(i) = trim(words(5 - i))
    angles(i) = atan2d(1., real(i)) + acosd(1. / i) + cotan(real(i))
    if (ieee_value(most, ieee_positive_inf) <= most) angles(i) = 0
  end do
  filled = reshape(found(1, :3), [2, 4], pad=[-1, -2], order=[2, 1])
  !$acc end kernels
  print '(8i3)', found, filled
  call change('x')
  call change("it's  ")
  print '(4a9, 4f8.2)', kept, angles
contains
  subroutine change(how)
    character(*), intent(in) :: how
    !$acc parallel loop
    do i = 1, 4
      if (trim(how) == "it's") angles(i) = angles(i) * 2
      if (how /= 'x') cycle
      angles(i) = angles(i) + stretch%applied(1.)
    end do
  end subroutine
end program
