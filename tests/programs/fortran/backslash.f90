! acc: -fbackslash
! Escapes in literals mean the same in kernels as on the host.
program backslash
  implicit none
  character(*), parameter :: tab = '\t'
  character(4) :: word
  integer :: seen(7)
  word = 'a\tb'
  !$acc serial copyout(seen)
  seen(1) = len('a\n')
  seen(2) = iachar(tab)
  seen(3) = len('\\n')
  seen(4) = ichar('\xe9')
  seen(5) = index(word, '\u0062')
  seen(6) = merge(1, 0, word == 'a\x09b')
  seen(7) = ichar('\0')
  !$acc end serial
  print '(*(i0, :, 1x))', seen
end program
