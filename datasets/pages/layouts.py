"""The geometry of each license generation, and the rows that each kind of entity has.

Positions and sizes are fractions of the upright page's width and height.
"""

from dataclasses import dataclass, replace
from typing import Literal

Point = tuple[float, float]
Interval = tuple[float, float]
# Left, top, right and bottom.
Bounds = tuple[float, float, float, float]


@dataclass(frozen=True)
class Layout:
    """The positions of a license's elements. An element that is None is not printed.

    Attributes:
        form: The generation: landscape (since 2019), portrait (2014-2019) or old.
        copy: The kind of copy.
        border: The outer edge of the ornamental border.
        emblem: The emblem.
        title: The title.
        code_position: The left end of the credit code's or registration number's label.
        qr_code: The QR code.
        left_label_column: The horizontal extent of the left column's labels.
        right_label_column: The horizontal extent of the right column's labels.
        right_edge: The right limit of values.
        first_row_y: The vertical center of the first row.
        row_pitch: The sampling range of the distance between rows.
        label_size: The character height of labels.
        value_size: The sampling range of the character height of values.
        authority_position: The left end of the registration authority's label.
        seal: The x and y of the seal's center, and its diameter.
        issue_date: The left end, the right end and the y of the issue date.
        footer_y: The vertical center of the footer.
    """

    form: Literal["landscape", "portrait", "old"]
    copy: Literal["original", "duplicate", "electronic"]
    border: Bounds | None
    emblem: Bounds | None
    title: Bounds
    code_position: Point
    qr_code: Bounds | None
    left_label_column: Interval
    right_label_column: Interval
    right_edge: float
    first_row_y: float
    row_pitch: Interval
    label_size: float
    value_size: Interval
    authority_position: Point
    seal: tuple[float, float, float]
    issue_date: tuple[float, float, float]
    footer_y: float


_LANDSCAPE = Layout(
    form="landscape",
    copy="original",
    border=(0.05, 0.15, 0.955, 0.93),
    emblem=(0.44, 0.06, 0.563, 0.245),
    title=(0.32, 0.29, 0.686, 0.403),
    code_position=(0.103, 0.325),
    qr_code=(0.77, 0.316, 0.83, 0.4),
    left_label_column=(0.103, 0.197),
    right_label_column=(0.562, 0.656),
    right_edge=0.92,
    first_row_y=0.484,
    row_pitch=(0.04, 0.052),
    label_size=0.021,
    value_size=(0.016, 0.022),
    authority_position=(0.664, 0.806),
    seal=(0.84, 0.787, 0.135),
    issue_date=(0.74, 0.89, 0.857),
    footer_y=0.955,
)
_PORTRAIT = Layout(
    form="portrait",
    copy="original",
    border=(0.08, 0.12, 0.92, 0.955),
    emblem=(0.415, 0.047, 0.585, 0.18),
    title=(0.245, 0.21, 0.76, 0.29),
    code_position=(0.5, 0.33),
    qr_code=(0.17, 0.74, 0.33, 0.853),
    left_label_column=(0.19, 0.387),
    right_label_column=(0, 0),
    right_edge=0.88,
    first_row_y=0.395,
    row_pitch=(0.033, 0.042),
    label_size=0.023,
    value_size=(0.014, 0.019),
    authority_position=(0.52, 0.868),
    seal=(0.768, 0.865, 0.1),
    issue_date=(0.64, 0.845, 0.905),
    footer_y=0.97,
)
_OLD = Layout(
    form="old",
    copy="original",
    border=(0.055, 0.14, 0.945, 0.925),
    emblem=(0.445, 0.05, 0.555, 0.225),
    title=(0.22, 0.25, 0.78, 0.36),
    code_position=(0.66, 0.39),
    qr_code=None,
    left_label_column=(0.12, 0.3),
    right_label_column=(0.58, 0.7),
    right_edge=0.91,
    first_row_y=0.44,
    row_pitch=(0.05, 0.06),
    label_size=0.029,
    value_size=(0.017, 0.026),
    authority_position=(0.61, 0.77),
    seal=(0.79, 0.79, 0.14),
    issue_date=(0.68, 0.88, 0.86),
    footer_y=0.95,
)

LAYOUTS = {
    "landscape-original": _LANDSCAPE,
    "landscape-duplicate": replace(
        _LANDSCAPE,
        copy="duplicate",
        border=(0.05, 0.12, 0.955, 0.925),
        emblem=(0.453, 0.06, 0.555, 0.215),
        title=(0.37, 0.243, 0.635, 0.318),
        code_position=(0.113, 0.266),
        qr_code=(0.738, 0.256, 0.81, 0.356),
        left_label_column=(0.113, 0.195),
        right_label_column=(0.572, 0.655),
        first_row_y=0.436,
        row_pitch=(0.042, 0.055),
        label_size=0.022,
        value_size=(0.014, 0.022),
        authority_position=(0.634, 0.768),
        seal=(0.842, 0.768, 0.215),
        issue_date=(0.73, 0.895, 0.85),
        footer_y=0.945,
    ),
    "landscape-electronic": replace(
        _LANDSCAPE,
        copy="electronic",
        left_label_column=(0.098, 0.195),
        row_pitch=(0.047, 0.05),
        label_size=0.026,
        value_size=(0.021, 0.024),
        authority_position=(0.6, 0.79),
    ),
    "portrait-original": _PORTRAIT,
    "portrait-duplicate": replace(
        _PORTRAIT,
        copy="duplicate",
        border=(0.075, 0.05, 0.94, 0.95),
        emblem=(0.425, 0.1, 0.59, 0.227),
        title=(0.253, 0.243, 0.765, 0.317),
        code_position=(0.45, 0.385),
        qr_code=(0.125, 0.76, 0.31, 0.89),
        left_label_column=(0.17, 0.305),
        right_edge=0.895,
        first_row_y=0.437,
        row_pitch=(0.026, 0.036),
        label_size=0.016,
        value_size=(0.012, 0.018),
        authority_position=(0.48, 0.835),
        seal=(0.767, 0.85, 0.141),
        issue_date=(0.64, 0.845, 0.893),
        footer_y=0.962,
    ),
    "portrait-electronic": replace(_PORTRAIT, copy="electronic", authority_position=(0.42, 0.85)),
    "old-original": _OLD,
    "old-duplicate": replace(
        _OLD,
        copy="duplicate",
        border=None,
        emblem=None,
        title=(0.06, 0.08, 0.46, 0.17),
        code_position=(0.24, 0.245),
        left_label_column=(0.065, 0.185),
        right_edge=0.47,
        first_row_y=0.3,
        row_pitch=(0.046, 0.052),
        label_size=0.026,
        value_size=(0.017, 0.022),
        authority_position=(0.62, 0.82),
        seal=(0.82, 0.83, 0.17),
        issue_date=(0.7, 0.92, 0.91),
    ),
}

# The labels of each form and variant. "|" separates the left column, the right column and the
# bottom rows, and "-" is an empty row. A variant's name starts with its entity kind. Its
# suffix may select a feature of older forms: "validity" adds 执照有效期, "overprinted" prints the
# values over the ends of their labels, "1990s" divides the scope into 主营 and 兼营, and "wide"
# extends the values up to the notices.
ROWS = {
    "landscape": {
        "company": "名称 类型 法定代表人 经营范围 | 注册资本 成立日期 营业期限 住所",
        "company-2023": "名称 类型 法定代表人 经营范围 | 注册资本 成立日期 住所",
        "individual": "名称 类型 经营者 经营范围 | 组成形式 注册日期 经营场所",
        "branch": "名称 类型 负责人 经营范围 | 成立日期 营业期限 营业场所",
        "sole-early": "名称 类型 经营范围 | 投资人 成立日期 住所",
        "sole": "名称 类型 投资人 经营范围 | 出资额 成立日期 住所",
        "partnership": "名称 类型 执行事务合伙人 经营范围 | 出资额 成立日期 主要经营场所",
        "cooperative": "名称 类型 法定代表人 业务范围 | 成员出资总额 成立日期 住所",
        "company-shenzhen": "名称 类型 法定代表人 | - 成立日期 住所",
        "company-zhuhai": "名称 商事主体类型 | 法定代表人 成立日期 住所",
    },
    "portrait": {
        "company": "名称 类型 住所 法定代表人 注册资本 成立日期 营业期限 经营范围",
        "company-collective": "名称 类型 住所 法定代表人 注册资金 成立日期 经营期限 经营范围",
        "individual": "名称 类型 经营场所 经营者 组成形式 注册日期 经营范围",
        "individual-late": "经营者 名称 类型 经营场所 组成形式 注册日期 经营范围",
        "branch": "名称 类型 营业场所 负责人 成立日期 营业期限 经营范围",
        "partnership": "名称 类型 主要经营场所 执行事务合伙人 成立日期 合伙期限 经营范围",
        "sole": "名称 类型 住所 投资人 成立日期 经营范围",
        "cooperative": "名称 类型 住所 法定代表人 成员出资总额 成立日期 业务范围",
        "company-shenzhen": "名称 主体类型 住所 法定代表人 成立日期",
    },
    "old": {
        "company": "名称 住所 法定代表人姓名 公司类型 经营范围 | - - 注册资本 实收资本 | 成立日期 营业期限",
        "individual": "字号名称 经营者姓名 组成形式 经营场所 经营范围及方式",
        "partnership": "名称 主要经营场所 执行事务合伙人 合伙企业类型 经营范围",
        "company-shenzhen": "名称 企业类型 住所 法定代表人 成立日期",
        "individual-validity": "字号名称 经营者姓名 组成形式 经营场所 经营范围及方式",
        "individual-overprinted": "字号名称 经营者姓名 组成形式 经营场所 经营范围及方式",
        "sole-1990s": "名称 地址 负责人 资金数额 经济性质 经营范围 | | 经营方式 经营期限",
    },
}
_OLD_DUPLICATE_ROWS = {
    "company": "名称 住所 法定代表人姓名 注册资本 实收资本 公司类型 经营范围 | | 成立日期 营业期限",
    "company-wide": "名称 住所 法定代表人姓名 注册资本 实收资本 公司类型 经营范围 | | 成立日期 营业期限",
}
OLD_TITLES = {
    "company": "企业法人营业执照",
    "individual": "个体工商户营业执照",
    "partnership": "合伙企业营业执照",
    "sole": "营业执照",
}


def get_variants(layout_name: str) -> dict[str, str]:
    """Return the variants of a layout in `LAYOUTS`, each with its entry of `ROWS`."""
    if layout_name == "old-duplicate":
        return _OLD_DUPLICATE_ROWS
    return ROWS[LAYOUTS[layout_name].form]
