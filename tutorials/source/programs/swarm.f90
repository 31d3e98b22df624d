module swarms
  implicit none
  type swarm
    integer :: n
    real(8), allocatable :: x(:), v(:)
    real(8), allocatable :: stiffness(:) !: springs
  end type
contains
  subroutine create(s, n)
    type(swarm) :: s
    integer :: n
    integer :: i !: springs
    s%n = n
    allocate(s%x(n), source=1d0)
    allocate(s%v(n), source=0d0)
    s%stiffness = [(1 + mod(i - 1, 4), i = 1, n)] !: springs
    !$acc enter data copyin(s)
    !$acc enter data copyin(s%x, s%v) !: deep
    !$acc enter data copyin(s%stiffness) !: solved
  end subroutine

  subroutine destroy(s)
    type(swarm) :: s
    !$acc exit data delete(s%stiffness) !: solved
    !$acc exit data delete(s%x, s%v) !: deep
    !$acc exit data delete(s)
    deallocate(s%x, s%v)
    deallocate(s%stiffness) !: springs
  end subroutine

  subroutine advance(s, dt)
    type(swarm) :: s
    real(8) :: dt
    integer :: i
    !$acc parallel loop default(present)
    do i = 1, s%n
      s%v(i) = s%v(i) - dt * s%x(i) !: -springs
      s%v(i) = s%v(i) - dt * s%stiffness(i) * s%x(i) !: springs
      s%x(i) = s%x(i) + dt * s%v(i)
    end do
  end subroutine
end module

program oscillators
  use swarms
  implicit none
  type(swarm) :: s
  integer :: step

  call create(s, 250000)
  do step = 1, 100
    call advance(s, 0.01d0)
  end do
  !$acc update self(s%x)
  print '(a, f7.4, a, f7.4)', 'x = ', s%x(1), ', ', s%x(4)
  call destroy(s)
end program
