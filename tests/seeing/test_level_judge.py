import numpy as np

from ullage.seeing.level_filter import HEIGHTS, FilteredLevel
from ullage.seeing.level_judge import LevelJudge


def shown(judge, height, blur, frames, disturbed=False):
    """Whether a still level is given in each frame, where the reader's line is `blur` heights wide."""
    weights = np.exp(-0.5 * ((HEIGHTS - height) / blur) ** 2) + 1e-12
    level = FilteredLevel(height, (height - 0.07, height + 0.07), 0, (-0.01, 0.01), support=0.5)
    return [
        judge.stands_out(level, weights / weights.sum(), has_motion=not disturbed, is_disturbed=disturbed)
        for _ in range(frames)
    ]


def test_a_soft_line_that_is_left_above_a_hand_is_never_the_level_and_the_old_level_comes_back():
    judge = LevelJudge()
    assert all(shown(judge, 0.2, 0.06, 5))
    assert not any(shown(judge, 0.85, 0.06, 20, disturbed=True) + shown(judge, 0.85, 0.06, 50))
    assert all(shown(judge, 0.2, 0.06, 5, disturbed=True))


def test_a_sharp_level_that_a_hand_uncovers_is_given_within_a_second():
    judge = LevelJudge()
    assert not any(shown(judge, 0.5, 0.3, 10))
    assert shown(judge, 0.4, 0.03, 10, disturbed=True)[-1]
