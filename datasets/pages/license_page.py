"""Rendering of a flat license: an entity's values printed on the blank form."""

import re
from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np
import zxingcpp

from datasets.pages.blank_form import render_blank_form
from datasets.pages.layouts import LAYOUTS, OLD_TITLES, Interval, get_variants
from datasets.rendering import overlays
from datasets.rendering.canvas import TextLayer, TextStyle, composite_mask
from datasets.rendering.fonts import FontCollection, sample_key
from datasets.text import vocabulary
from datasets.text.entities import Entity, generate_digits, vary_punctuation
from license_ocr.schema.fields import LABEL_FIELDS
from license_ocr.schema.parsers import parse_date
from ocr_core.samples import Array, TextBox, build_rectangle

LONG_SIDE_PIXELS = 1600
SHORT_SIDE_PIXELS = round(LONG_SIDE_PIXELS / 2**0.5)

VALUE_FAMILY_WEIGHTS = {"song": 80, "bold song": 8, "hei": 8, "script": 4}
# Portrait licenses issued before the credit code have a registration number.
REGISTRATION_NUMBER_PROBABILITY = 0.37
COPY_NUMBER_PROBABILITY = 0.35
# Cumulative probabilities of three serial numbers that resemble the credit code.
CERTIFICATE_NUMBER_THRESHOLD, CORNER_NUMBER_THRESHOLD, PREFIXED_NUMBER_THRESHOLD = 0.12, 0.3, 0.38
# A two-line value may be centered on its label, if the rows are far enough apart.
CENTERED_VALUE_PROBABILITY, MIN_CENTERED_ROW_PITCH_EMS = 0.3, 2.4
SCOPE_SECTION_BREAK_PROBABILITY = 0.4
PORTRAIT_ANNUAL_REPORT_PROBABILITY = 0.4

# A value that needs more lines is reduced by `SHRINK_FACTOR` until it fits.
MAX_VALUE_LINES, MAX_LAST_VALUE_LINES, SHRINK_FACTOR = 2, 3, 0.92
MAX_SCOPE_LINES = 14
# An issue date's digits and units share a box if their vertical offset is below this.
MAX_SHARED_BOX_OFFSET_EMS = 0.6
# The right ends of 年, 月 and 日, as fractions of the issue date's width.
DATE_UNIT_POSITIONS = (0.36, 0.68, 1)
# Features of older forms.
OVERPRINT_RANGE_EMS = (0.35, 0.6)
NOTICES_LEFT = 0.54
VALIDITY_YEARS = 4
TRADE_MODES = ("零售", "批发、零售", "加工", "服务")

_PREPRINTED_COLOR, _OVERPRINT_COLOR, _WATERMARK_COLOR = (25, 25, 25), (15, 15, 20), (120, 120, 120)


@dataclass
class GeneratedPage:
    """An RGB image, its line boxes, its field values as printed, and its layout's name."""

    image: Array
    boxes: list[TextBox]
    fields: dict[str, str]
    layout: str


def render_license(
    rng: Random, fonts: FontCollection, entity: Entity, layout_name: str, variant: str
) -> GeneratedPage:
    """Return a flat, undegraded license.

    Args:
        rng: The only source of randomness.
        fonts: The fonts to sample from.
        entity: The values to print. A business scope that does not fit is truncated.
        layout_name: A key of `LAYOUTS`.
        variant: One of that layout's variants.
    """
    return _LicenseRenderer(rng, fonts, entity, layout_name, variant).render_page()


class _LicenseRenderer:
    """Draws on two layers: the form's preprinted text, and the registry's overprint."""

    def __init__(
        self, rng: Random, fonts: FontCollection, entity: Entity, layout_name: str, variant: str
    ) -> None:
        self.rng, self.fonts, self.entity = rng, fonts, entity
        self.layout_name, self.variant = layout_name, variant
        self.feature = variant.partition("-")[2]
        self.layout = layout = LAYOUTS[layout_name]
        self.is_portrait = layout.form == "portrait"
        size = (LONG_SIDE_PIXELS, SHORT_SIDE_PIXELS)
        self.size = size[::-1] if self.is_portrait else size
        self.preprint, self.overprint = TextLayer(rng, *self.size), TextLayer(rng, *self.size)
        self.fields: dict[str, str] = {}
        self.label_style = TextStyle(
            fonts.sample_style(rng, rng.choice(("hei", "hei", "hei", "song", "bold song"))),
            size=layout.label_size * rng.uniform(0.85, 1.08),
            weight=rng.uniform(-0.2, 0.5),
        )
        self.value_style = TextStyle(
            fonts.sample_style(rng, sample_key(rng, VALUE_FAMILY_WEIGHTS)),
            size=rng.uniform(*layout.value_size),
            weight=rng.uniform(-0.45, 0.3),
        )
        self.note_style = TextStyle(
            fonts.sample_style(rng, "song"),
            size=(0.009 if self.is_portrait else 0.0125) * rng.uniform(0.9, 1.2),
        )
        self.row_pitch = rng.uniform(*layout.row_pitch)

    def render_page(self) -> GeneratedPage:
        rng, layout = self.rng, self.layout
        is_electronic = layout.copy == "electronic"
        title = OLD_TITLES[self.entity.kind] if layout.form == "old" else "营业执照"
        image, title_boxes = render_blank_form(rng, self.fonts, layout, title, *self.size)
        self._draw_code()
        self._draw_columns()
        self._draw_qr_code()
        if self.feature in ("shenzhen", "zhuhai"):
            self._draw_notice_box()
        if self.feature == "validity":
            self._draw_validity_period()
        if is_electronic:
            self._draw_electronic_notes()
        if self.layout_name == "old-duplicate":
            self._draw_inspection_page()
        if layout.form != "old" and not is_electronic:
            self.overprint.apply_offset(
                dx=rng.gauss(0, 0.01), dy=rng.triangular(-0.015, 0.03, 0), degrees=rng.gauss(0, 0.4)
            )
        self._draw_issuer()
        self._draw_footer()
        composite_mask(image, self.preprint.mask, _PREPRINTED_COLOR)
        composite_mask(
            image, self.overprint.mask, _OVERPRINT_COLOR, opacity=rng.triangular(0.55, 1, 1)
        )
        if is_electronic:
            self._add_electronic_watermark(image)
        else:
            self._add_seal(image)
        boxes = title_boxes + self.preprint.boxes + self.overprint.boxes
        return GeneratedPage(image, boxes, self.fields, self.layout_name)

    def _add_electronic_watermark(self, image: Array) -> None:
        rng, (width, height) = self.rng, self.size
        mask = np.zeros((height, width), np.uint8)
        text_mask = self.value_style.font.render_text("电子营业执照")[0]
        scale = rng.uniform(2.6, 3.8)
        overlays.paste_centered(mask, text_mask, width * 0.45, height * 0.54, scale, degrees=-30)
        composite_mask(image, mask, _WATERMARK_COLOR, opacity=rng.uniform(0.25, 0.55))

    def _add_seal(self, image: Array) -> None:
        rng, (width, height) = self.rng, self.size
        x, y, diameter = self.layout.seal
        seal = overlays.render_seal(rng, self.value_style.font, self.entity.authority)
        x, y = (x + rng.gauss(0, 0.015)) * width, (y + rng.gauss(0, 0.015)) * height
        mask = np.zeros((height, width), np.uint8)
        overlays.paste_centered(
            mask, seal, x, y, diameter * height / len(seal), degrees=rng.gauss(0, 6)
        )
        color = (rng.uniform(200, 250), 45, 55)
        composite_mask(image, mask, color, opacity=rng.uniform(0.5, 1))

    def _record_field(self, key: str) -> str:
        """Return the entity's value for `key`, and record that the page has it."""
        self.fields[key] = self.entity.fields[key]
        return self.fields[key]

    def _draw_code(self) -> None:
        rng, layout, layer = self.rng, self.layout, self.overprint
        label_style, value_style = self.label_style, self.value_style
        label, key = "统一社会信用代码", "credit_code"
        if layout.form == "old" or (
            self.is_portrait and rng.random() < REGISTRATION_NUMBER_PROBABILITY
        ):
            label, key = "注册号", "registration_number"
        x, y = layout.code_position
        max_size = 0.014 if self.is_portrait else 0.021
        size = min(value_style.size, max_size) * rng.uniform(0.85, 1)
        tracking = rng.choice((0, 0, 0, rng.uniform(0, 0.25)))
        font = replace(value_style.font, tracking=tracking if layout.form == "landscape" else 0)
        if layout.form == "landscape":
            style = label_style.with_size(label_style.size * 0.9)
            layer.draw_text(style, label, x, y, "label", width=rng.uniform(0.12, 0.15))
            code_x, code_y = x, y + rng.uniform(0.028, 0.045)
        else:
            label_end = layer.draw_text(label_style.with_size(size * 1.1), label, x, y, "label")
            code_x = label_end + rng.uniform(0.2, 1) * layer.get_em_width(value_style)
            code_y = y + rng.gauss(0, 0.15) * size
        code_style = TextStyle(font, size, value_style.weight)
        code_end = layer.draw_text(code_style, self._record_field(key), code_x, code_y, key)
        if layout.copy == "duplicate" and rng.random() < COPY_NUMBER_PROBABILITY:
            text, gap = rng.choice(("(1/1)", "(1-1)", "（2-1）")), rng.uniform(0.008, 0.03)
            layer.draw_text(value_style.with_size(size), text, code_end + gap, code_y)
        self._draw_serial_number(size, code_y)

    def _insert_issue_date(self, digits: str) -> str:
        """Return a serial number: `digits` with the issue date before the last four."""
        issue_date = (parse_date(self.entity.fields["issued"]) or "").replace("-", "")
        return digits[:-4] + issue_date + digits[-4:]

    def _draw_serial_number(self, code_size: float, code_y: float) -> None:
        """Occasionally draw a serial number, which must not be mistaken for the code."""
        rng, form, layer = self.rng, self.layout.form, self.overprint
        x, y = self.layout.code_position
        style = self.value_style.with_size(code_size * 0.85)
        variate = rng.random()
        if variate < CERTIFICATE_NUMBER_THRESHOLD and form != "old":
            text = f"证照编号：{self._insert_issue_date(generate_digits(rng, 17)[:12])}"
            layer.draw_text(style.with_size(code_size * 0.9), text, x, code_y + code_size * 1.6)
        elif variate < CORNER_NUMBER_THRESHOLD and form != "old":
            x, y = (0.72, 0.215) if form == "landscape" else (0.12, 0.15)
            number = self._insert_issue_date(f"32{generate_digits(rng, 18)[:11]}")
            layer.draw_text(style, f"编号 {number}", x, y)
        elif variate < PREFIXED_NUMBER_THRESHOLD and form == "landscape":
            layer.draw_text(style, f"编号：S{generate_digits(rng, 13)}G(1-1)", x, y - 0.035)

    def _draw_columns(self) -> None:
        rng, layout = self.rng, self.layout
        sections = get_variants(self.layout_name)[self.variant].split("|") + ["", ""]
        left_labels, right_labels, bottom_labels = (section.split() for section in sections[:3])
        shift = rng.uniform(-0.04, 0.02)
        left_column = layout.left_label_column
        right_column = (layout.right_label_column[0] + shift, layout.right_label_column[1] + shift)
        left_max_x = NOTICES_LEFT - 0.008 if self.feature == "wide" else layout.right_edge
        if right_labels:
            gutter = rng.uniform(0.006, 0.04)
            left_max_x = right_column[0] - gutter
        max_y = 0.78 if bottom_labels else 0.76 if self.is_portrait else 0.8
        self._draw_column(left_labels, left_column, left_max_x, layout.first_row_y, max_y)
        self._draw_column(right_labels, right_column, layout.right_edge, layout.first_row_y, max_y)
        self._draw_column(bottom_labels, left_column, max_x=0.6, y=0.83, max_y=1)

    def _draw_column(
        self, labels: list[str], label_column: Interval, max_x: float, y: float, max_y: float
    ) -> None:
        rng, layer, value_size = self.rng, self.overprint, self.value_style.size
        is_old_form = self.layout.form == "old"
        label_layer = self.preprint if is_old_form else layer
        label_left, label_right = label_column
        gap_ems = 0.3 if self.layout.copy == "electronic" else rng.triangular(0.25, 2, 0.7)
        if self.feature == "overprinted":
            gap_ems = -rng.uniform(*OVERPRINT_RANGE_EMS)
        x = label_right + layer.get_em_width(self.value_style) * gap_ems
        y_offset = rng.triangular(-1, 1, 0) * value_size * (0.7 if is_old_form else 0.3)
        is_centered, leading = rng.random() < CENTERED_VALUE_PROBABILITY, rng.uniform(1.05, 1.35)
        for label in labels:
            if label != "-":
                key = LABEL_FIELDS.get(label)
                label_layer.draw_text(
                    self.label_style, label, label_left, y, "label", label_right - label_left
                )
                if key is None:
                    layer.draw_text(self.value_style, rng.choice(TRADE_MODES), x, y + y_offset)
                    y += self.row_pitch
                    continue
                if key == "business_scope":
                    if self.feature == "1990s":
                        x = self._draw_scope_captions(x, y)
                    self._draw_scope(x, y + y_offset, max_x, max_y)
                    return
                max_lines = MAX_LAST_VALUE_LINES if label == labels[-1] else MAX_VALUE_LINES
                style, lines = self._fit_value(self._record_field(key), max_x - x, max_lines)
                extra_height = (len(lines) - 1) * leading * style.size
                can_center = self.row_pitch > MIN_CENTERED_ROW_PITCH_EMS * style.size
                rise = extra_height / 2 if is_centered and len(lines) == 2 and can_center else 0
                layer.draw_lines(style, lines, x, y + y_offset - rise, leading, key)
                row_height = (
                    extra_height - rise + 1.45 * value_size + is_centered * 0.4 * value_size
                )
                y += max(0, row_height - self.row_pitch)
            y += self.row_pitch

    def _fit_value(self, text: str, width: float, max_lines: int) -> tuple[TextStyle, list[str]]:
        """Return a style in which `text` wraps to at most `max_lines`, and those lines."""
        style = self.value_style
        while len(lines := self.overprint.wrap_text(style, text, width)) > max_lines:
            style = style.with_size(style.size * SHRINK_FACTOR)
        return style, lines

    def _draw_scope_captions(self, x: float, y: float) -> float:
        """Draw 主营 and 兼营 at `x`, and return the position of the scope's text after them."""
        for index, caption in enumerate(("主营", "兼营")):
            end = self.preprint.draw_text(self.label_style, caption, x, y + index * self.row_pitch)
        return end + 0.008

    def _draw_validity_period(self) -> None:
        """Draw 执照有效期 at the foot, with the start date after it and the end date below."""
        start = self.entity.fields["established"]
        year = int(str(parse_date(start))[:4]) + VALIDITY_YEARS
        lines = [f"自{start}", f"至{year}年12月31日"]
        x, y = self.layout.left_label_column[0], 0.83
        label_end = self.preprint.draw_text(self.label_style.with_size(0.022), "执照有效期：", x, y)
        self.overprint.draw_lines(self.value_style, lines, label_end + 0.004, y, 1.5, "term")
        self.fields["term"] = "".join(lines)

    def _draw_scope(self, x: float, y: float, max_x: float, max_y: float) -> None:
        rng, layer = self.rng, self.overprint
        min_size = 0.0105 if self.is_portrait else 0.0125
        size = max(self.value_style.size * rng.uniform(0.7, 1), min_size)
        style, leading = self.value_style.with_size(size), rng.triangular(1.03, 1.6, 1.12)
        sections = [self.entity.fields["business_scope"]]
        if rng.random() < SCOPE_SECTION_BREAK_PROBABILITY:
            sections = re.split("(?=许可项目|一般项目)", sections[0])
        lines = [line for text in sections for line in layer.wrap_text(style, text, max_x - x)]
        lines = lines[: max(1, min(MAX_SCOPE_LINES, int((max_y - y) / (leading * size))))]
        layer.draw_lines(style, lines, x, y, leading, "business_scope")
        self.fields["business_scope"] = "".join(lines)

    def _draw_qr_code(self) -> None:
        if not self.layout.qr_code:
            return
        rng, layer, (width, height) = self.rng, self.overprint, self.size
        left, top, right, _ = self.layout.qr_code
        # Real QR codes link to the registry. The .invalid domain never resolves.
        code = self.fields.get("credit_code") or self.fields["registration_number"]
        content = f"https://license.invalid/?uniscid={code}&n={'x' * rng.randint(0, 90)}"
        barcode = zxingcpp.create_barcode(content, zxingcpp.BarcodeFormat.QRCode)
        modules = 255 - np.array(barcode.to_image(add_quiet_zones=False))
        side = round((right - left) * width * rng.uniform(0.8, 1.05))
        mask = cv2.resize(modules, (side, side), interpolation=cv2.INTER_AREA)
        overlays.paste_mask(layer.mask, mask, left * width, top * height)
        if self.layout.form == "landscape":
            style = self.note_style.with_size(0.011)
            caption = vary_punctuation(rng, rng.choice(vocabulary.QR_CAPTIONS))
            lines = layer.wrap_text(style, caption, width=rng.uniform(0.065, 0.085))
            layer.draw_lines(
                style, lines, right + 0.012, top + 0.008, leading=rng.uniform(1.15, 1.45)
            )

    def _draw_notice_box(self) -> None:
        """Draw the framed notice that replaces capital, term and scope in Shenzhen and Zhuhai."""
        layer, style, heading = self.overprint, self.note_style, "重要提示"
        top, right = (0.63, 0.85) if self.is_portrait else (0.72, 0.56)
        lines = [
            line
            for notice in vocabulary.NOTICES
            for line in layer.wrap_text(style, vary_punctuation(self.rng, notice), right - 0.17)
        ]
        layer.draw_lines(style, lines, x=0.165, y=top + 0.02, leading=1.3)
        heading_style = self.label_style.with_size(style.size * 1.3)
        layer.draw_lines(heading_style, list(heading), x=0.135, y=top + 0.02, leading=1.15)
        # The heading is vertical, so it is neither a text line nor background.
        for box in layer.boxes[-len(heading) :]:
            box.ignore = True
        bottom = top + 0.035 + 1.3 * style.size * max(5, len(lines))
        frame = build_rectangle(0.125, top, right + 0.01, bottom) * self.size
        cv2.polylines(layer.mask, [frame.astype(np.int32)], True, 150)

    def _draw_electronic_notes(self) -> None:
        rng = self.rng
        signer = self.entity.fields["legal_representative"][:4]
        timestamp = f"2021年0{rng.randint(1, 9)}月1{rng.randint(0, 9)}日10时32分07秒"
        signature = "".join(rng.choices("ABCDEFGHabcdefghijkQRSTUVWXYZmnopq0123456789+/", k=60))
        lines = [
            "说明：",
            f"1、本营业执照于{timestamp}由{signer}(法定代表人)留存(打印)",
            f"2、数字签名：{signature}",
        ]
        y = 0.865 if self.layout.form == "landscape" else 0.918
        self.overprint.draw_lines(self.note_style, lines, x=0.1, y=y, leading=1.3)

    def _draw_inspection_page(self) -> None:
        """Draw the right half of the old duplicate: notices and the annual inspection table."""
        rng, layer = self.rng, self.preprint
        style = TextStyle(self.fonts.sample_style(rng, "script"), size=0.02)
        layer.draw_text(self.label_style, "须知", x=0.7, y=0.09, width=0.1)
        notices = [
            f"{number}.{vary_punctuation(rng, notice)}"
            for number, notice in enumerate(vocabulary.OLD_NOTICES, 1)
        ]
        layer.draw_lines(style, notices, x=NOTICES_LEFT, y=0.16, leading=2.2)
        layer.draw_text(self.label_style, "年度检验情况", x=0.66, y=0.55, width=0.18)
        for index in range(4):
            cell = build_rectangle(0.55 + index * 0.1, 0.59, 0.65 + index * 0.1, 0.73) * self.size
            cv2.polylines(layer.mask, [cell.astype(np.int32)], True, 255)

    def _draw_issuer(self) -> None:
        """Draw the duplicate mark, the registration authority and the issue date."""
        layout, layer = self.layout, self.preprint
        is_old_form = layout.form == "old"
        style = self.label_style.with_size(layout.label_size * 0.95)
        em_width = layer.get_em_width(style)
        if layout.copy == "duplicate" or (self.variant == "company-shenzhen" and is_old_form):
            title_left, _, title_right, title_bottom = layout.title
            width = 3.6 * em_width * 1.1
            x, y = (title_left + title_right) / 2 - width / 2, title_bottom + 0.028
            layer.draw_text(style.with_size(style.size * 1.15), "(副 本)", x, y, width=width)
        label = "发照机关" if is_old_form and self.entity.kind == "individual" else "登记机关"
        x, y = layout.authority_position
        label_end = layer.draw_text(style, label, x, y, width=6 * em_width)
        if layout.copy == "electronic":
            name_style = self.value_style.with_size(self.value_style.size * 0.9)
            lines = layer.wrap_text(name_style, self.entity.authority, width=0.91 - label_end)
            layer.draw_lines(name_style, lines[:2], label_end + 0.012, y, leading=1.15)
        self._draw_issue_date(style.with_size(style.size * 0.9))

    def _draw_issue_date(self, unit_style: TextStyle) -> None:
        """Draw the preprinted 年, 月 and 日, and numerals that are often misaligned with them."""
        rng, units = self.rng, "年月日"
        text = self._record_field("issued")
        left, right, y = self.layout.issue_date
        numbers, em_width = re.split(f"[{units}]", text)[:3], self.preprint.get_em_width(unit_style)
        y_offset = 0.0
        if self.layout.copy != "electronic":
            y_offset = rng.gauss(0, rng.choice((0.2, 0.2, 0.7))) * unit_style.size
        x_offset = rng.gauss(0, 0.2) * em_width
        number_style = self.value_style.with_size(min(self.value_style.size, unit_style.size))
        for number, unit, position in zip(numbers, units, DATE_UNIT_POSITIONS, strict=True):
            unit_x = left + (right - left) * position - em_width
            self.preprint.draw_text(unit_style, unit, unit_x, y)
            max_width = (right - left) * (0.5 if unit == "年" else 0.32) - em_width
            width = min(len(number) * em_width * (0.52 if number.isascii() else 1), max_width)
            x = unit_x - width - 0.25 * em_width + x_offset
            self.overprint.draw_text(number_style, number, x, y + y_offset, width=width)

        number_boxes = [self.overprint.boxes.pop() for _ in units]
        unit_boxes = [self.preprint.boxes.pop() for _ in units]
        if abs(y_offset) < MAX_SHARED_BOX_OFFSET_EMS * unit_style.size:
            lines = [(number_boxes + unit_boxes, text, "issued")]
        else:
            lines = [(number_boxes, " ".join(numbers), "issued"), (unit_boxes, units, "other")]
        for boxes, line_text, key in lines:
            points = np.vstack([box.points for box in boxes])
            bounds = build_rectangle(*points.min(0), *points.max(0))
            self.overprint.boxes.append(TextBox(bounds, line_text, key))

    def _draw_footer(self) -> None:
        rng, layout, layer, style = self.rng, self.layout, self.preprint, self.note_style
        is_landscape = layout.form == "landscape"
        if layout.border:
            footer_style, y = style.with_size(style.size * 1.15), layout.footer_y + 0.005
            url_notice, publisher = (
                (vocabulary.REGISTRY_URL_NOTICE, vocabulary.PUBLISHER_NOTICE)
                if is_landscape
                else (vocabulary.OLD_REGISTRY_URL_NOTICE, vocabulary.OLD_PUBLISHER_NOTICE)
            )
            layer.draw_text(footer_style, vary_punctuation(rng, url_notice), x=0.06, y=y)
            publisher_x = 0.94 - len(publisher) * layer.get_em_width(footer_style)
            layer.draw_text(footer_style, publisher, publisher_x, y)
        if layout.copy == "duplicate" and is_landscape:
            lines = layer.wrap_text(style, vocabulary.ANNUAL_REPORT_NOTICE, width=0.2)
            y = layout.footer_y - rng.uniform(0, 0.02)
            layer.draw_lines(style, lines, x=0.45, y=y, leading=1.25)
        elif (
            self.is_portrait
            and layout.copy != "electronic"
            and rng.random() < PORTRAIT_ANNUAL_REPORT_PROBABILITY
        ):
            notice = vocabulary.ANNUAL_REPORT_NOTICE.removeprefix("市场主体应当于")
            lines = layer.wrap_text(style, notice, width=0.36)
            layer.draw_lines(style, lines, x=0.12, y=0.908, leading=1.25)
