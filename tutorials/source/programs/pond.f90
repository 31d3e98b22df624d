module water
  implicit none
  integer, parameter :: n = 512, hills = 200, steps = 400 !: -large
  integer, parameter :: n = SIDE, hills = 200, steps = 400 !: large
  real(8) :: hill_x(hills), hill_y(hills)
  real(8) :: depth(0:n-1, 0:n-1), height(0:n-1, 0:n-1), speed(0:n-1, 0:n-1)
contains
  ! A random walk over the pond leaves a hill at each stop.
  subroutine place_hills()
    integer(8) :: seed
    integer :: k
    seed = 2024
    do k = 1, hills
      seed = mod(seed * 16807, 2147483647_8)
      hill_x(k) = seed / 2147483647d0
      seed = mod(seed * 16807, 2147483647_8)
      hill_y(k) = seed / 2147483647d0
    end do
  end subroutine

  ! The water is shallow over the hills.
  subroutine shape_bed()
    integer :: x, y, k
    real(8) :: bed
    !$acc parallel loop collapse(2) !: loops
    do y = 0, n - 1
      do x = 0, n - 1
        bed = 0
        do k = 1, hills
          bed = bed + exp(-300 * ((dble(x) / n - hill_x(k))**2 + (dble(y) / n - hill_y(k))**2))
        end do
        depth(x, y) = 1 / (1 + bed)
      end do
    end do
  end subroutine

  ! The water is still, until a stone falls in the middle.
  subroutine drop_stone()
    integer :: x, y
    height = 0
    speed = 0
    do y = n / 2 - 20, n / 2 + 19
      do x = n / 2 - 20, n / 2 + 19
        height(x, y) = exp(-((x - n / 2)**2 + (y - n / 2)**2) / 40d0)
      end do
    end do
  end subroutine

  ! Each point of the surface is pulled towards its four neighbours.
  subroutine accelerate()
    integer :: x, y
    real(8) :: around
    !$acc parallel loop collapse(2) !: loops
    do y = 1, n - 2
      do x = 1, n - 2
        around = height(x - 1, y) + height(x + 1, y) + height(x, y - 1) + height(x, y + 1)
        speed(x, y) = speed(x, y) + 0.4d0 * depth(x, y) * (around - 4 * height(x, y))
      end do
    end do
  end subroutine

  subroutine move()
    integer :: x, y
    !$acc parallel loop collapse(2) !: loops
    do y = 1, n - 2
      do x = 1, n - 2
        height(x, y) = height(x, y) + speed(x, y)
      end do
    end do
  end subroutine

  real(8) function highest_wave() result(highest)
    integer :: x, y
    highest = 0
    !$acc parallel loop collapse(2) reduction(max:highest) !: loops
    do y = 0, n - 1
      do x = 0, n - 1
        highest = max(highest, height(x, y))
      end do
    end do
  end function
end module

program pond
  use water
  implicit none
  integer :: step

  call place_hills()
  call drop_stone()
  !$acc data copyin(hill_x, hill_y, height, speed) create(depth) !: data
  call shape_bed()
  do step = 1, steps
    call accelerate()
    call move()
    if (mod(step, 200) == 0) print '(a, i0, a, f8.6)', 'step ', step, ': the highest wave is ', highest_wave()
  end do
  !$acc end data !: data
end program
