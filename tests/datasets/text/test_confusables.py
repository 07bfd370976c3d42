from random import Random

from datasets.text.confusables import ConfusableIndex


def test_similar_characters_are_nearest_and_exclude_the_query(fonts):
    index = ConfusableIndex(fonts.sample_face(Random(0), "song"), "限眼楼缕己已一口鼎川永飞")
    assert [index.find_similar(character)[0] for character in "限楼己"] == list("眼缕已")
    assert "限" not in index.find_similar("限")
