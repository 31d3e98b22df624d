"""The headers at the start of a file are preprocessed once, and never outlive a change."""

import pytest

import acc_kernel

TEXT = """#include <assert.h>
#include <stdio.h>
#include <size.h>
#define NDEBUG
#include <assert.h>
int main(void) {
  assert(0);
  printf("%d %d %d %d", SIZE, FORCED, forced, __LINE__);
}
"""


@pytest.mark.parametrize("search", ["-I", "-isystem "])
def test_a_changed_or_hidden_header_is_read_again(tmp_path, monkeypatch, search):
    monkeypatch.chdir(tmp_path)
    for folder in ("near", "far"):
        (tmp_path / folder).mkdir()

    def printed_after(changes):
        for name, text in changes.items():
            (tmp_path / name).write_text(text)
        flags = f"{search}near {search}far -include ./forced.h -O0"
        return acc_kernel.run(TEXT, device="cpu", flags=flags).stdout

    forced = "#define FORCED {0}\nint forced = {0};\n".format
    assert printed_after({"far/size.h": "#define SIZE 1\n", "forced.h": forced(5)}) == "1 5 5 8"
    assert printed_after({"forced.h": forced(60)}) == "1 60 60 8"
    assert printed_after({"near/size.h": "#define SIZE 2\n"}) == "2 60 60 8"
