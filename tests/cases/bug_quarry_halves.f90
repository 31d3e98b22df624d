! expect: partly-present stone 7
program quarry
  implicit none
  integer :: stone(800), k
  stone = 3
  !$acc data copy(stone(1:400))
  !$acc parallel loop copy(stone)
  do k = 1, 800
    stone(k) = stone(k) + k
  end do
  !$acc end data
  print '(a,1x,i0)', 'cut', sum(stone)
end program quarry
