! A thread's own loops that update arrays in place, with every count of iterations from 0 to 19.
program batches
  implicit none
  integer, parameter :: columns = 300
  integer :: levels = 21, i, k, top, below, spare
  integer, allocatable :: a(:,:), b(:,:), last(:)
  allocate (a(columns,0:levels), b(columns,0:levels), last(columns))
  do concurrent (k=0:levels, i=1:columns)
    a(i,k) = mod(i * k + 3, 23); b(i,k) = mod(i + k * k, 7)
  end do

  !$acc parallel loop gang vector private(top, below, spare)
  do i = 1, columns
    top = mod(i, 20); below = -1; spare = -2
    do k = 1, top
      below = a(i,k) + b(i,k+1)
      a(i,k) = 2 * below + k
    end do
    last(i) = 100 * k + below
    ! Downwards, with a temporary and a branch.
    !$acc loop seq
    do k = top, 1, -1
      below = b(i,k)
      if (below > 3) a(i,k) = a(i,k) - below
      b(i,k) = a(i,k) + below
    end do
    last(i) = last(i) + 3 * below
    do k = 1, top
      below = a(i,k) + b(i,k+1)
      a(i,k) = mod(below + k, 101)
    end do
    last(i) = last(i) + 1000 * k + 5 * below
    ! These need their order: a recurrence, and a value that only some iterations set.
    do k = 1, top
      a(i,k) = mod(a(i,k) + a(i,k-1), 97)
    end do
    do k = 1, top
      if (a(i,k) > 50) spare = k
      a(i,k) = a(i,k) + 1
    end do
    ! The count of trips is fixed before the bound changes.
    do k = 1, top
      top = a(i,k)
      a(i,k) = top + 2
    end do
    last(i) = last(i) + 7 * spare + top
  end do
  print '(3(i0, 1x))', hashed([a]), hashed([b]), hashed(last)
contains
  integer(8) function hashed(values)
    integer, intent(in) :: values(:)
    integer :: at
    hashed = 0
    do at = 1, size(values)
      hashed = modulo(hashed * 31 + values(at), 1000000007_8)
    end do
  end function
end program
