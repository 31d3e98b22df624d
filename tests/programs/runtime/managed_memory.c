// acc: --managed
#include <stdio.h>
#include <stdlib.h>

typedef struct Node { struct Node *next; int *values; } Node;

int main(void) {
  Node *head = NULL;
  for (int k = 0; k < 100; k++) {
    Node *node = malloc(sizeof *node);
    *node = (Node){head, calloc(4, sizeof(int))};
    node->values[3] = k;
    node->values = realloc(node->values, 100000 * sizeof(int));
    head = node;
  }
  long *sums = aligned_alloc(4096, 4096), local[8];
#pragma acc parallel loop
  for (int i = 0; i < 8; i++) {
    long sum = i;
    for (Node *node = head; node; node = node->next) sum += node->values[3];
    sums[i] = local[i] = sum;
  }
  printf("%ld %ld, aligned %d\n", sums[7], local[0], (size_t)sums % 4096 == 0);
  for (Node *next; head; head = next) next = head->next, free(head->values), free(head);
  free(sums);
}
