from group_perception.encounters.smoothing import Smoother
from group_perception.frames import SECOND
from group_perception.results import Behavior
from group_perception.settings import PipelineSettings


def behaviors(probabilities, **options):
    smoother, seen = Smoother(PipelineSettings(**options)), []
    for tick, probability in enumerate(probabilities):
        smoother.update(tick * SECOND // 40, probability)
        seen.append(smoother.behavior.name[0])
    return "".join(seen)


def test_a_verdict_is_harder_to_reach_than_to_keep():
    assert behaviors([0.7, 0.85, 0.6, 0.5, 0.7, 0.3, 0.1, 0.4, 0.6], smoothing=0.0) == "UAAUUUIIU"


def test_one_confident_tick_is_no_welcome():
    assert Behavior.ACCOMMODATE.name[0] not in behaviors([1.0] + [0.0] * 20 + [1.0] + [0.0] * 5)
