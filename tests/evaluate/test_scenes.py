from evaluate.scenes import SceneScores, main
from license_ocr import Page
from license_ocr.schema.results import Line
from ocr_core.samples import TextBox, build_rectangle


def test_only_transcribed_boxes_and_whole_long_words_count():
    rectangles = [build_rectangle(0, y, 100, y + 20) for y in (0, 30, 60)]
    boxes = [
        TextBox(rectangles[0], "Fire exit, to the Car-park"),
        TextBox(rectangles[1], "exit"),
        TextBox(rectangles[2], "ignored", ignore=True),
    ]
    lines = [Line("FIRE exit. carpark ignored", 0.9, rectangles[0].tolist())]
    scores = SceneScores()
    scores.add(boxes, Page(None, 1, False, None, None, 0, [], {}, {}, lines))
    assert (scores.lines.get_counts(), scores.read_word_count, scores.word_count) == ((1, 2), 2, 4)


def test_command_prints_the_scores_of_a_directory(sample, capsys):
    main([str(sample.parents[1]), "--limit", "1"])
    found_count, total_count = capsys.readouterr().out.split("found ")[1].split()[0].split("/")
    assert int(found_count) > int(total_count) / 2
