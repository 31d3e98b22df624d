! Short loops around a moving place, on grids large enough for a GPU's tiles.
program windows
  implicit none
  integer :: nx = 1203, ny = 1001, x, y, i, j, total, count
  integer, allocatable :: a(:,:), b(:,:)
  allocate (a(nx,ny), b(nx,ny))
  do concurrent (y=1:ny, x=1:nx)
    a(x,y) = mod(x * x + 3 * y, 17)
  end do

  !$acc parallel loop collapse(2)
  do y = 1, ny
    do x = 1, nx
      total = 0; count = 0
      do j = max(1, y - 2), min(ny, y + 2)
        do i = max(x - 1, 1), min(x + 2, nx)
          if (i == x .and. j == y) cycle
          total = total + a(i,j); count = count + 1
        end do
      end do
      b(x,y) = total + 100 * count + i - 2 * j
    end do
  end do
  call show('cut at the edges')

  !$acc parallel loop collapse(2)
  do y = 1, ny
    do x = 1, nx
      total = 0
      do j = y - 1, y + 1
        if (j < 1 .or. j > ny) cycle
        do i = j - 1, j
          total = total + a(x,j) * mod(i, 3)
        end do
      end do
      b(x,y) = total
    end do
  end do
  call show('around another window')

  !$acc parallel loop collapse(2) private(count)
  do y = 2, ny - 1
    do x = 1, nx
      total = 0; count = y
      do j = count - 1, count + 1
        count = count + a(x,j)
        total = total + j
      end do
      b(x,y) = total + count
    end do
  end do
  call show('around a place that changes')

  !$acc parallel loop collapse(2)
  do y = 2, ny - 1
    do x = 1, nx
      do j = y - 1, y + 1
        if (a(x,j) > 12) exit
      end do
      b(x,y) = j
    end do
  end do
  call show('left early')
contains
  subroutine show(name)
    character(*), intent(in) :: name
    integer(8) :: hash
    integer :: row, column
    hash = 0
    do row = 1, ny
      do column = 1, nx
        hash = modulo(hash * 31 + b(column,row), 1000000007_8)
      end do
    end do
    print '(a, 1x, i0)', name, hash
  end subroutine
end program
