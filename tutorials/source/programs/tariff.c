#include <stdio.h>

double price[3];  // by night, by day and at the peak
#pragma acc declare create(price)

#pragma acc routine seq
double cost(int hour) { return price[hour < 7 ? 0 : hour < 18 ? 1 : 2]; }

double bill(int days) {
  double sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (int hour = 0; hour < 24 * days; hour++) sum += cost(hour % 24);
  return sum;
}

int main(void) {
  price[0] = 0.10, price[1] = 0.25, price[2] = 0.40;
#pragma acc update device(price)
  printf("this year: %.2f\n", bill(365));

  price[2] = 0.55;
#pragma acc update device(price[2:1]) //: solved
  printf("next year: %.2f\n", bill(365));
}
