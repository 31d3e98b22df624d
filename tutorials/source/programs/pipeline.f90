program pipeline
  implicit none
  integer, parameter :: n = 2**22, length = n / BLOCKS
  real(8) :: signal(0:n-1), level
  integer :: round, block, first, last, i, pass
  integer :: queue !: async

  do i = 0, n - 1
    signal(i) = mod(i, 1000)
  end do

  !$acc data create(signal)
  do round = 1, ROUNDS
    do block = 0, BLOCKS - 1
      first = block * length
      last = first + length - 1
      queue = mod(block, 3) !: async
      !$acc update device(signal(first:last)) !: -async
      !$acc update device(signal(first:last)) async(queue) !: async
      !$acc parallel loop !: -async
      !$acc parallel loop async(queue) !: async
      do i = first, last
        level = signal(i)
        do pass = 1, PASSES
          level = (level + mod(i, 7)) / 2
        end do
        signal(i) = level
      end do
      !$acc update self(signal(first:last)) !: -async
      !$acc update self(signal(first:last)) async(queue) !: async
    end do
    !$acc wait !: async
  end do
  !$acc end data

  print '(f0.4, 1x, f0.4)', signal(10), signal(n - 1)
end program
