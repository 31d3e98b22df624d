// expect: stale-host text.data()
#include <iostream>
#include <string>

int main() {
  std::string text = "a road";
#pragma acc parallel loop copyin(text)
  for (char &c : text) c = c == 'a' ? 'A' : c;
  std::cout << text << "\n";
}
