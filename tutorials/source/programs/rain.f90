program valley
  implicit none
  integer, parameter :: n = 6000, hours = 48
  real(8) :: rain(n)      ! what falls on each field in an hour
  real(8) :: water(n)     ! what stands on it
  real(8) :: outflow(n)   ! what leaves it for the next field
  integer :: fields(0:3)  ! how many are dry, damp, wet and flooded
  integer :: hour, i, state

  rain = [(mod(i - 1, 97) / 100d0, i = 1, n)]
  water = 1
  fields = 0

  !$acc data copy(water) create(rain, outflow(1:n-1)) !: -long
  !$acc data copy(water) create(rain, outflow) !: long -solved
  !$acc data copy(water) copyin(rain) create(outflow) !: solved
  do hour = 1, hours
    !$acc parallel loop
    do i = 1, n
      outflow(i) = water(i) / 4
    end do
    !$acc parallel loop
    do i = 2, n
      water(i) = water(i) + (rain(i) + outflow(i - 1) - outflow(i))
    end do
    if (mod(hour, 24) == 0) then
      !$acc update self(water(n:n)) !: solved
      print '(a, i0, a, f0.4)', 'hour ', hour, ': the gauge reads ', water(n)
    end if
  end do

  !$acc parallel loop copy(fields)
  do i = 1, n
    state = int(min(water(i) / 10, 3d0))
    !$acc atomic update !: solved
    fields(state) = fields(state) + 1
  end do
  !$acc end data

  print '(4(a, i0))', 'dry ', fields(0), ', damp ', fields(1), ', wet ', fields(2), ', flooded ', fields(3)
end program
