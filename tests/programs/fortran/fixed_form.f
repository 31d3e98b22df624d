C     FORTRAN 77: FIXED FORM, IMPLICIT TYPES, COMMON AND LABELLED LOOPS.
      PROGRAM FIXED
      IMPLICIT REAL*8 (A-H, O-Z)
      PARAMETER (N = 6)
      DIMENSION A(N, N), B(0:N)
      COMMON /STATE/ SHIFT, KOUNT
      DATA B /7 * 1.0D0/
      HALF(X) = X / 2 + SHIFT
      SHIFT = 0.25D0
      KOUNT = 3
      TOTAL = 0
C$ACC DATA COPYOUT(A) COPYIN(B,
C$ACC&  /STATE/)
*$ACC PARALLEL LOOP COLLAPSE(2)
      DO 10 J = 1, N
      DO 10 I = 1, N                                                    SEQ00010
         A(I, J) = HALF(DBLE(I * J))
C        A COMMENT BETWEEN THE LINES OF A STATEMENT
     &           + B(I - 1) * KO
     1UNT
   10 CONTINUE
!$ACC PARALLEL LOOP REDUCTION(+:TOTAL)
      DO 30 J = 1, N
         IF (J - 3) 20, 30, 20
   20    TOTAL = TOTAL + DMAX1(A(J, J), 5.0D0)
   30 CONTINUE
C$ACC END DATA
      WRITE (*, 100) A(1, 1), A(N, 2), TOTAL
  100 FORMAT (3F8.2)
      END
