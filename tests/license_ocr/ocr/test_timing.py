import itertools
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from license_ocr.ocr import timing
from license_ocr.ocr.timing import Stage, record_stage_times, time_stage


def test_nested_stage_is_not_counted_in_the_enclosing_one(monkeypatch):
    monkeypatch.setattr(timing, "time", SimpleNamespace(perf_counter=itertools.count().__next__))
    with record_stage_times() as seconds:
        with time_stage(Stage.EXTRACTION), time_stage(Stage.RECOGNITION):
            pass
    assert seconds == {Stage.OTHER: 2, Stage.EXTRACTION: 2, Stage.RECOGNITION: 1}


def test_only_the_recording_thread_is_timed(reader, sample):
    with ThreadPoolExecutor(1) as executor, record_stage_times() as seconds:
        executor.submit(reader.read, sample).result()
    assert set(seconds) == {Stage.OTHER}
    with record_stage_times() as seconds:
        reader.read(sample)
    assert set(seconds) == set(Stage)
