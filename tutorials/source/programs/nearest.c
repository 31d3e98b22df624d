#pragma acc parallel loop
for (int i = 0; i < n; i++) {
  double best = INFINITY;
  for (int j = 0; j < n; j++) {
    double dx = points[i][0] - points[j][0], dy = points[i][1] - points[j][1];
    if (j != i) best = fmin(best, dx * dx + dy * dy);
  }
  gap[i] = sqrt(best);
}
