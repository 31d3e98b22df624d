! Every kind of array reaches a region with its own bounds and strides.
module shapes
  implicit none
  real(8), allocatable :: table(:,:)
contains
  subroutine assumed_shape(a, low)
    integer, intent(in) :: low
    integer, intent(inout) :: a(low:, :)
    integer :: i, j
    !$acc kernels copy(a(:, 2:))
    a(:, 2:) = 2 * a(:, 2:)
    !$acc end kernels
    !$acc parallel loop collapse(2)
    do j = 1, size(a, 2)
      do i = lbound(a, 1), ubound(a, 1)
        a(i, j) = a(i, j) + 100 * i + j
      end do
    end do
  end subroutine

  subroutine assumed_size(a, rows, columns)
    integer, intent(in) :: rows, columns
    integer :: a(0:rows - 1, *), i, j
    !$acc parallel loop copy(a(:, 2:columns))
    do j = 2, columns
      do i = 0, rows - 1
        a(i, j) = -a(i, j)
      end do
    end do
    !$acc kernels
    a(:, 1:columns) = a(:, 1:columns) + 1
    !$acc end kernels
  end subroutine

  subroutine automatic(n, total, bonus)
    integer, value :: n
    integer, intent(out) :: total
    integer, intent(in), optional :: bonus(:)
    integer :: work(-n:n), i
    total = 0
    !$acc data create(work) copyin(bonus)
    !$acc kernels
    do i = -n, n
      work(i) = i * i
      if (present(bonus)) work(i) = work(i) + bonus(1)
    end do
    total = sum(work)
    !$acc end kernels
    !$acc end data
  end subroutine

  ! Local variables change behind the optimiser's back when a construct ends or a queue is drained.
  integer function locals(n, argument)
    integer, intent(in) :: n
    integer, intent(inout) :: argument
    integer :: total, late(2), i
    total = 0
    late = 0
    !$acc data copy(total, argument)
    !$acc parallel loop reduction(+:total, argument)
    do i = 1, n
      total = total + i
      argument = argument + 1
    end do
    !$acc end data
    !$acc kernels copy(late) async
    late = 100
    !$acc end kernels
    !$acc wait
    locals = total + argument + sum(late)
  end function
end module

program array_kinds
  use shapes, only: grid => table, assumed_shape, assumed_size, automatic, locals
  implicit none
  integer, target :: a(6, 4), line(-3:8)
  integer, pointer :: odd(:), backwards(:), one
  integer, allocatable :: empty(:), count
  integer :: i, j, total

  a = reshape([(i, i = 1, 24)], shape(a))
  call assumed_shape(a(1:6:2, 2:), -1)
  call assumed_size(a, 6, 3)
  print '(6i6)', a

  line = 0
  odd => line(-3::2)
  !$acc parallel loop
  do i = 1, size(odd)
    odd(i) = i
  end do
  backwards => line(8:-2:-2)
  !$acc kernels copy(backwards)
  backwards = [(10 * i, i = 1, 6)]
  !$acc end kernels
  one => line(0)
  allocate (count, source=5)
  !$acc serial copy(one, count)
  one = one + count
  count = 6
  !$acc end serial
  print '(13i4)', line, count

  allocate (grid(0:3, -1:1), source=1d0)
  !$acc enter data copyin(grid)
  !$acc parallel loop collapse(2) present(grid)
  do j = -1, 1
    do i = 0, 3
      grid(i, j) = i + j / 2d0
    end do
  end do
  !$acc update self(grid(1:2, 0:1))
  print '(4f5.1)', grid(1:2, 0:1)
  !$acc exit data copyout(grid)
  print '(4f5.1)', grid

  allocate (empty(0))
  !$acc kernels copy(empty, line(5:2))
  empty = 1
  line(5:2) = 9
  !$acc end kernels

  call automatic(3, total)
  print *, total
  call automatic(3, total, [2])
  print *, total
  print *, locals(10, total)
end program
