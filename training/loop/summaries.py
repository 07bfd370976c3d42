"""TensorBoard event files, written without TensorFlow so that every backend has them."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import cv2
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from ocr_core.samples import Array


class SummaryWriter:
    """A context manager that writes a new event file in `directory`.

    Args:
        directory: It is created if it does not exist.
        first_step: TensorBoard discards the events of earlier files from this step on. An
            interrupted run leaves such events between its last checkpoint and the interruption.
    """

    def __init__(self, directory: Path, first_step: int) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        # TensorBoard reads the files in the order of their names.
        path = directory / f"events.out.tfevents.{time.time_ns()}"
        self._records = RecordWriter(path.open("xb"))
        self._write_event(file_version="brain.Event:2")
        self._write_event(step=first_step, session_log=SessionLog(status=SessionLog.START))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error_info: object) -> None:
        self._records.close()

    def _write_event(self, **event_fields: Any) -> None:
        self._records.write(Event(wall_time=time.time(), **event_fields).SerializeToString())
        self._records.flush()

    def write_scalars(self, step: int, group: str, scalars: Mapping[str, float]) -> None:
        """Write each of `scalars` under the tag `group/name`."""
        values = [
            Summary.Value(tag=f"{group}/{name}", simple_value=value)
            for name, value in scalars.items()
        ]
        self._write_event(step=step, summary=Summary(value=values))

    def write_images(self, step: int, images: Mapping[str, Array]) -> None:
        """Write each RGB image as a JPEG, under its key as the tag."""
        for tag, image in images.items():
            content = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()
            encoded_image = Summary.Image(
                height=len(image), width=image.shape[1], colorspace=3, encoded_image_string=content
            )
            summary = Summary(value=[Summary.Value(tag=tag, image=encoded_image)])
            self._write_event(step=step, summary=summary)
