from PIL import Image

from evaluate import workloads


def test_varied_images_alternate_pages_and_excerpts(sample, tmp_path):
    paths = workloads.write_varied_images([str(sample)], tmp_path, count=5, page_interval=3)
    page_width, sizes = Image.open(sample).width, [Image.open(path).size for path in paths]
    assert [width > page_width / 2 for width, _ in sizes] == [True, False, False, True, False]
    assert len(set(sizes)) == 5


def test_annotation_files_are_not_benchmark_inputs(tmp_path):
    for name in ("Label.txt", "fields.jsonl", "page.JPG"):
        (tmp_path / name).touch()
    assert workloads.find_images([tmp_path]) == [str(tmp_path / "page.JPG")]
