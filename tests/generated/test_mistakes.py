"""A quick run of the planted mistakes. `python -m tests.generated.mistakes` makes a long one."""

from .mistakes import PATIENT, batches, is_good_enough, tally, verdict_on
from .subjects import generated_subjects, try_out
from .worker import Worker


def test_planted_mistakes_are_told_and_cured(device):
    tried = []
    with Worker(PATIENT) as worker:
        for seeds, language in batches(range(45)):
            tried += (subjects := generated_subjects(seeds, language))
            try_out(worker, subjects, device)
    counts = tally(map(verdict_on, tried))
    assert counts["changed"] >= 10
    assert is_good_enough(counts), "\n".join(str(each) for each in tried if each.fell_short)
