struct Cell { float value; };
static float scale;
#pragma acc declare create(scale)

static float helper(float x) { return x / 2; }

#pragma acc routine seq
float halved(int x) {
  struct Cell cell = {helper(x)};
  return cell.value * scale;
}

void set_scale(float value) {
  scale = value;
#pragma acc update device(scale)
}
