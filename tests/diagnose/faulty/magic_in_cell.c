// A magic stands inside the cell.
// expect: syntax - notebook magic
%%timeit
#include <stdio.h>
int main(void) { puts("timed"); }
