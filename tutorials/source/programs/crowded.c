// Count the points whose gap is below the limit.
crowded = 0;
#pragma acc parallel loop reduction(+:crowded) //: solved
for (int i = 0; i < n; i++) crowded += gap[i] < limit; //: solved
