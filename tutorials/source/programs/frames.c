static double t[100][100], next[100][100];
for (int i = 0; i < 100; i++) t[0][i] = 100;

#pragma acc data copyin(t) create(next)
for (int sweep = 1, frame = 0; frame < 4; sweep++) {
#pragma acc kernels
  {
    for (int j = 1; j < 99; j++)
      for (int i = 1; i < 99; i++)
        next[j][i] = (t[j][i-1] + t[j][i+1] + t[j-1][i] + t[j+1][i]) / 4;
    for (int j = 1; j < 99; j++)
      for (int i = 1; i < 99; i++) t[j][i] = next[j][i];
  }
  if (sweep == moments[frame]) {
#pragma acc update self(t)
    memcpy(frames[frame++], t, sizeof t);
  }
}
