"""The service's request limits."""

MAX_BODY_BYTES = 64_000_000
BODY_TOO_LARGE_MESSAGE = f"the request is over the limit of {MAX_BODY_BYTES // 10**6} MB"
DEFAULT_QUEUE_SIZE = 32
# Later pages of a request get a smaller preview, which bounds the size of the response.
FULL_SIZE_PREVIEW_COUNT = 50
MAX_TEXT_LENGTH = 10_000
MAX_CROP_PIXELS = 1_000_000
MAX_CORRECTION_LINE_COUNT = 100
