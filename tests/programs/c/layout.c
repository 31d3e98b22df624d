// Structs, unions, enums and bit fields mean the same bytes on the host and on the device.
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum kind { EMPTY, WALL = 5, WATER, DEEP = -1 };
struct node;
typedef struct node node_t;
struct list { node_t *head; int length; };
struct node { struct list children; char tag; };
typedef struct { float x, y, z; } __attribute__((aligned(16))) vec;
struct cell {
  char mark;
  double level;
  short sides[3];
  unsigned wet : 1, depth : 9;
  int : 0;
  signed tilt : 4;
  enum kind kind;
  union { uint32_t bits; float real; };
  struct { char a; int b __attribute__((aligned(32))); } inner;
  void (*callback)(int);
  vec speed;
};
#pragma pack(push, 1)
struct header { char a; int b; };
#pragma pack(pop)
struct after { char a; int b; };

int main(void) {
  struct cell cells[4] = {{0}};
  struct header header = {1, 2};
  long sizes[7];
#pragma acc parallel loop copy(cells, header)
  for (int i = 0; i < 4; i++) {
    struct cell *c = &cells[i];
    c->mark = 'a' + i;
    c->level = i * 0.5;
    c->sides[2] = -i;
    c->wet = i;
    c->depth = 510 + i;
    c->tilt = c->wet - 2 < 0 ? -3 : 3;
    c->kind = i % 2 ? WATER : DEEP;
    c->real = 1.0f;
    c->bits += i;
    c->inner.b = 7 * i;
    c->speed = (vec){.z = i, .x = 1};
  }
#pragma acc serial copyout(sizes)
  {
    sizes[0] = sizeof(struct cell);
    sizes[1] = offsetof(struct cell, inner.b);
    sizes[2] = offsetof(struct cell, sides[2]);
    sizes[3] = sizeof(vec);
    sizes[4] = sizeof(node_t);
    sizes[5] = sizeof(struct after);
    sizes[6] = _Alignof(struct cell) + sizeof 'a' + sizeof(1 < 2) + sizeof "abc";
  }
  for (struct cell *c = cells; c < cells + 4; c++)
    printf("%c %g %d %d %d %d %d %x %d %g %g %g\n", c->mark, c->level, c->sides[2], c->wet, c->depth,
           c->tilt, c->kind, c->bits, c->inner.b, c->speed.x, c->speed.y, c->speed.z);
  for (int i = 0; i < 7; i++) printf("%ld\n", sizes[i]);
  printf("%d\n", header.b);
}
