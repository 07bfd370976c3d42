import numpy as np
import pytest
from helpers import encode_image, get_key_fields

from license_ocr.ocr.decoders.pdf import PDF_LONG_SIDE
from license_ocr.ocr.images import DamagedPagesError, ImageError, load_pages
from license_ocr.schema.fields import KEY_FIELDS

# A CID font without a font program, as Chinese registries' PDF generators write it.
NON_EMBEDDED_FONT = (
    "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts["
    "<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/W[1 95 500]"
    "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>"
    "/FontDescriptor<</Type/FontDescriptor/FontName/STSong-Light/Flags 6"
    "/Ascent 880/Descent -120>>>>]>>"
)
FONT_RESOURCES = f"/Font<</F {NON_EMBEDDED_FONT}>>"
ENCRYPTION = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"


def build_stream(content, entries=""):
    return f"<<{entries}/Length {len(content)}>>stream\n{content}\nendstream"


def build_pdf(size=(60, 60), page_ids=(3,), *, catalog="", page="", trailer="", objects=()):
    """Return a PDF whose page is object 3. `objects` are numbered from 4."""
    kids = " ".join(f"{page_id} 0 R" for page_id in page_ids)
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(page_ids)}>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {size[0]} {size[1]}]{page}>>",
        *objects,
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.7\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode("latin-1")


def build_license_pdf(rendered, value_storage):
    """Return a PDF of `rendered` with its key values as page text or as form fields."""
    image = rendered.image.copy()
    height, width = image.shape[:2]
    operators, widgets = [f"q {width} 0 0 {height} 0 0 cm /I Do Q"], []
    for index, box in enumerate(box for box in rendered.boxes if box.key in KEY_FIELDS):
        (left, top), (right, bottom) = box.points.min(0).astype(int), box.points.max(0).astype(int)
        image[top:bottom, left:right] = np.median(image[top:bottom, left:right], (0, 1))
        text = box.text.encode("utf-16-be").hex()
        width_in_ems = sum(0.5 if character.isascii() else 1 for character in box.text)
        font = f"/F {min(0.75 * (bottom - top), (right - left) / width_in_ems):.1f} Tf"
        if value_storage == "text":
            operators.append(f"BT {font} {left + 2} {height - bottom + 8} Td <{text}> Tj ET")
        else:
            widgets.append(
                f"<</Type/Annot/Subtype/Widget/FT/Tx/T(f{index})/V<FEFF{text}>/F 4/DA({font} 0 g)"
                f"/Rect[{left} {height - bottom} {right + 40} {height - top}]>>"
            )
    references = " ".join(f"{6 + index} 0 R" for index in range(len(widgets)))
    image_object = build_stream(
        encode_image(image, "JPEG", quality=95).decode("latin-1"),
        f"/Subtype/Image/Width {width}/Height {height}/ColorSpace/DeviceRGB/BitsPerComponent 8"
        "/Filter/DCTDecode",
    )
    return build_pdf(
        (width, height),
        catalog=f"/AcroForm<</Fields[{references}]/NeedAppearances true/DR<<{FONT_RESOURCES}>>>>",
        page=f"/Contents 4 0 R/Annots[{references}]/Resources<</XObject<</I 5 0 R>>{FONT_RESOURCES}>>",
        objects=[build_stream("\n".join(operators)), image_object, *widgets],
    )


@pytest.mark.parametrize("value_storage", ["text", "form fields"])
def test_values_in_a_non_embedded_font_are_read(reader, make_page, value_storage):
    rendered = make_page("landscape-electronic")
    (page,) = reader.read(build_license_pdf(rendered, value_storage))
    assert get_key_fields(page.fields) == get_key_fields(rendered.fields)


def test_the_stored_appearance_of_a_form_field_is_rendered():
    content = build_pdf(
        catalog="/AcroForm<</Fields[4 0 R]>>",
        page="/Annots[4 0 R]",
        objects=[
            "<</Type/Annot/Subtype/Widget/FT/Tx/T(a)/V(a)/F 4/Rect[0 0 30 60]/AP<</N 5 0 R>>>>",
            build_stream("0 0 30 30 re f", "/Subtype/Form/BBox[0 0 30 60]"),
        ],
    )
    image = next(load_pages(content)).image
    # Acrobat's highlight color must not tint the rest of the field.
    assert (image[1800, 600].max(), image[600, 600].min()) == (0, 255)


@pytest.mark.parametrize(
    ("prefix", "suffix"),
    [
        (b"", bytes(100_000)),
        (b"", b"<p>text</p>" * 10_000),
        (bytes(5000), b""),
        (b"\r\n" * 900, b""),
    ],
    ids=["trailing nulls", "trailing HTML", "leading nulls", "leading newlines"],
)
def test_padding_is_ignored(prefix, suffix):
    content = encode_image(np.arange(256, dtype=np.uint8).reshape(16, 16), "PDF")
    (page_image,) = load_pages(prefix + content + suffix)
    assert np.array_equal(page_image.image, next(load_pages(content)).image)


INVALID_PDFS = {
    "limit of 500 pages": build_pdf(page_ids=[3] * 501),
    "password": build_pdf(trailer=ENCRYPTION),
    "cut off": build_pdf() + b"\n4 0 obj\n<</Length 900>>stream\n",
    "damaged": build_pdf(page_ids=[9]),
}


@pytest.mark.parametrize("message", INVALID_PDFS)
def test_the_error_for_an_invalid_pdf_states_the_cause(message):
    with pytest.raises(ImageError, match=message):
        next(load_pages(INVALID_PDFS[message]))


def test_a_damaged_page_keeps_the_others():
    page_images = load_pages(build_pdf(page_ids=[3, 9, 3, 9]))
    assert [next(page_images).number for _ in range(2)] == [1, 3]
    with pytest.raises(DamagedPagesError, match="pages 2, 4 could not be read"):
        next(page_images)


@pytest.mark.parametrize(
    ("size", "expected_shape"),
    [((10**7, 10**7), (2400, 2400)), ((100, 1000), (12_000, 1200)), ((10, 10_000), (60_000, 60))],
)
def test_the_rendered_size_follows_the_aspect_ratio(size, expected_shape):
    (page_image,) = load_pages(build_pdf(size))
    assert page_image.image.shape[:2] == pytest.approx(expected_shape, abs=1)
    assert len(page_image.image) * page_image.scale == pytest.approx(PDF_LONG_SIDE, abs=1)
