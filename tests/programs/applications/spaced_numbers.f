c     In fixed form, blanks may stand inside a number, and after the comma of a `do`.
      parameter (n = 1 000)
      real*8 d1, total
      d1 = 0.25 d0
      total = 0
c$acc parallel loop reduction(+:total)
      do 10, i = 1, n
        if (i .gt. 1 .and. 1 .lt. i) total = total + d1 + 1.000 5 d 1
   10 continue
      print '(a, f10.3)', '1 2', total
      end
