from edge.incident.troubles import Troubles


def story(faulty, seconds):
    troubles, told = Troubles(), []
    for t in range(seconds):
        if trouble := troubles.report("wide.lost", "no video" if faulty(t) else None, t):
            told.append((t, "raised", trouble.count))
        told += [(t, "cleared", trouble.count) for trouble in troubles.clear(t)]
    return told


def test_a_fault_is_told_once_and_so_is_its_end():
    assert story(lambda t: 10 <= t < 100, 200) == [(10, "raised", 1), (103, "cleared", 1)]


def test_a_flapping_fault_stays_raised_with_a_count():
    told = story(lambda t: t < 3600 and t % 10 < 2, 4000)
    assert [entry[1:] for entry in told] == [("raised", 1), ("cleared", 1), ("raised", 2), ("cleared", 360)]


def test_faults_far_apart_are_not_flapping():
    assert {count for _, _, count in story(lambda t: t % 1000 < 5, 5000)} == {1}
