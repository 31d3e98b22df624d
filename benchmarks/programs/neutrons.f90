! Neutrons scatter in a shield until they leave it or are absorbed, by Monte Carlo.
module chance
  implicit none
  integer(8), parameter :: low_bits = 4294967295_8
contains
  integer(8) function scramble(x)
    !$acc routine seq
    integer(8), value :: x
    x = iand(ieor(x, ishft(x, -16)) * 73244475_8, low_bits)
    scramble = iand(ieor(x, ishft(x, -16)) * 73244475_8, low_bits)
  end function

  real function uniform(seed)
    !$acc routine seq
    integer(8), intent(inout) :: seed
    seed = iand(seed * 1664525_8 + 1013904223_8, low_bits)
    uniform = (real(ishft(seed, -9)) + 0.5) / 8388608.0
  end function
end module

program neutrons
  use chance
  implicit none
  integer, parameter :: layers = 8  ! Each is one mean free path thick.
  integer :: n = 10000000, i, batch, reflected, passed
  real :: absorption(layers), depth, cosine
  real(8) :: all = 0
  integer(8) :: seed, start, finish, rate
  absorption = [(0.03125 * (1 + mod(i, 4)), i = 1, layers)]
  !$acc data copyin(absorption)
  do batch = 0, 30
    if (batch == 1) call system_clock(start, rate)
    reflected = 0; passed = 0
    !$acc parallel loop private(seed, depth, cosine) reduction(+:reflected, passed)
    do i = 1, n
      seed = scramble(int(batch, 8) * n + i)
      depth = 0; cosine = 1
      do
        depth = depth - cosine * log(uniform(seed))
        if (depth < 0) then
          reflected = reflected + 1
          exit
        else if (depth >= layers) then
          passed = passed + 1
          exit
        end if
        if (uniform(seed) < absorption(int(depth) + 1)) exit
        cosine = 2 * uniform(seed) - 1
      end do
    end do
    all = all + reflected + 10d0 * passed
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,es16.8)', 'neutrons seconds', dble(finish-start)/rate, ' check ', all
end program
