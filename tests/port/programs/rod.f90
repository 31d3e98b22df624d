! Array syntax, a module's array in a routine, an assumed size, scratch space and a results file.
module physics
  implicit none
  real(8) :: table(4), ground(40, 40) = 1  ! the main program never names `ground`
contains
  pure real(8) function source(i)
    integer, intent(in) :: i
    source = table(1 + mod(i, 4))
  end function

  subroutine diffuse(old, new, n)
    integer :: n, i, k
    real(8), intent(in) :: old(*)
    real(8) :: new(n), near(3)
    do i = 2, n - 1
      do k = 1, 3
        near(k) = old(i + k - 2)
      end do
      new(i) = (near(1) + near(2) + near(3)) / 3 + source(i)
    end do
  end subroutine

  subroutine cool()
    integer :: i, j, k
    real(8) :: flux(41)
    do j = 1, size(ground, 2)
      do i = 1, size(ground, 1)
        flux(1) = i + j
        do k = 1, 40
          flux(k + 1) = flux(k) / 2 + ground(i, j)
        end do
        ground(i, j) = flux(41) / 3
      end do
    end do
  end subroutine

  real(8) function warmth()
    warmth = ground(7, 9)
  end function
end module

program rod
  use physics
  implicit none
  integer, parameter :: n = 2000
  real(8), allocatable :: t(:), next(:)
  integer :: step
  allocate (t(n))
  table = [1, 0, 2, 0]
  t = 0
  next = t
  open (10, file='history.txt')
  do step = 1, 40
    call diffuse(t, next, n)
    t(2:n-1) = next(2:n-1)
    t(1) = t(2)
    call cool()
    if (mod(step, 20) == 0) write (10, '(f12.5)') t(1:3)
  end do
  print '(f14.4)', sum(t)
  print '(es14.4)', warmth()
end program
