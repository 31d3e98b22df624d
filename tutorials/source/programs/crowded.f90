! Count the points whose gap is below the limit.
crowded = 0
!$acc kernels !: solved
crowded = count(gap < limit) !: solved
!$acc end kernels !: solved
