module steps
  interface advance
    module procedure advance_line, advance_plane
  end interface
  type stepper
    real(8) :: factor = 2
  contains
    procedure :: scale => scale_by
  end type
contains
  subroutine advance_line(x)
    real(8) :: x(:)
    x = 0
  end subroutine
  subroutine advance_plane(x)
    real(8) :: x(:,:)
    !$acc kernels
    x = x + 1
    !$acc end kernels
  end subroutine
  subroutine scale_by(self, x)
    class(stepper) :: self
    real(8) :: x(:,:), factor
    factor = self%factor
    !$acc kernels
    x = x / factor
    !$acc end kernels
  end subroutine
end module
program main
  use steps
  type(stepper) :: halver
  real(8) :: u(200,200)
  integer :: step
  u = 0
  do step = 1, 20
    call advance(u)
    call halver%scale(u)
  end do
  print '(f12.3)', sum(u)
end program
