import gzip
import io
import zipfile

import pytest

from license_ocr.ocr.images import ImageError, load_pages


def build_zip(member_name):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(member_name, "%PDF-1.4")
    return stream.getvalue()


FILES = {
    "ZIP archive: extract it": build_zip("license.pdf"),
    "a ZIP archive": build_zip("license.pdf")[:40],
    "DOCX.: export it as a PDF": build_zip("word/document.xml"),
    "OFD document: export it as a PDF": build_zip("OFD.xml"),
    "gzip archive: extract it": gzip.compress(b"%PDF-1.4"),
}


@pytest.mark.parametrize("message", FILES)
def test_the_error_states_the_file_type_and_the_remedy(message):
    with pytest.raises(ImageError, match=message):
        next(load_pages(FILES[message]))
