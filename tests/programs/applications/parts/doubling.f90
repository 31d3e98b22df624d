subroutine double_it(k)
  !$acc routine seq
  k = 2 * k
end subroutine
