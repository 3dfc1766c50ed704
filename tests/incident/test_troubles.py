from edge.incident.troubles import Troubles


def story(faulty, seconds, message=lambda t: "no video"):
    troubles, told = Troubles(), []
    for t in range(seconds):
        troubles.report("wide.lost", message(t) if faulty(t) else None, t)
        told += [(t, "raised", trouble.count) for trouble in troubles.news(t)]
        told += [(t, "cleared", trouble.count) for trouble in troubles.clear(t)]
    return told


def test_a_fault_is_told_once_and_so_is_its_end():
    assert story(lambda t: 10 <= t < 100, 200) == [(10, "raised", 1), (103, "cleared", 1)]


def test_a_flapping_fault_stays_raised_with_a_count():
    told = story(lambda t: t < 3600 and t % 10 < 2, 4000)
    assert [entry[1:] for entry in told] == [("raised", 1), ("cleared", 1), ("raised", 2), ("cleared", 360)]


def test_faults_far_apart_are_not_flapping():
    assert {count for _, _, count in story(lambda t: t % 1000 < 5, 5000)} == {1}


def test_a_changed_cause_is_told_at_once():
    assert story(bool, 100, lambda t: "refused" if t < 50 else "wrong password") == [
        (1, "raised", 1),
        (50, "raised", 1),
    ]


def test_a_message_that_keeps_changing_is_told_ever_less_often():
    assert len(story(bool, 3600, lambda t: f"at {80 + t % 7} °C")) <= 4
    assert 4 < len(story(bool, 3600, lambda t: "x" * (1 + t % 997))) <= 7
