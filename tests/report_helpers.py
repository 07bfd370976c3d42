"""Records with the structure of stored results."""

from evaluate.report.scene_comparison import SCENES


def build_scene_run(line_accuracy, step_count=2000, options=""):
    """Return the record of a recognizer run that has `line_accuracy` in every scene."""
    scores = {"count": 400, "lines": line_accuracy, "characters": 0.95}
    return {
        "command": f"train_crnn.py {options}",
        "recipe": {"batch_pixels": 40960},
        "history": {"step": [50, step_count]},
        "model": "example",
        "parameters": 9_000_000,
        "scores": dict.fromkeys(SCENES, scores),
    }
