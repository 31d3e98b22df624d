// Each iteration sets up a row in an independent loop, but spends its time in dependent ones.
#include <algorithm>
#include <cstdio>
#include <vector>

int main() {
  const int n = 20011, longest = 32;
  int m = 23;
  std::vector<char> letters(n * longest);
  std::vector<int> distances(n);
  for (int k = 0; k < n * longest; k++) letters[k] = k * 2654435761u >> 30;
  const char *words = letters.data();
  int *distance = distances.data();
#pragma acc parallel loop copyin(words[0:n * longest]) copyout(distance[0:n])
  for (int w = 0; w < n; w++) {
    int row[longest + 1];
    for (int j = 0; j <= m; j++) row[j] = j;
    for (int i = 0; i < 10 + w % 22; i++) {
      int diagonal = row[0];
      row[0] = i + 1;
      for (int j = 1; j <= m; j++) {
        int above = row[j], differs = words[w * longest + i] != words[j - 1];
        row[j] = std::min(std::min(above, row[j - 1]) + 1, diagonal + differs);
        diagonal = above;
      }
    }
    distance[w] = row[m];
  }
  long sum = 0;
  for (int w = 0; w < n; w++) sum += distances[w] * (w % 7 + 1);
  std::printf("%ld\n", sum);
}
