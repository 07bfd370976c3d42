"""The web page in headless Chromium. Set SCREENSHOTS to a directory to save screenshots."""

import json
import os
import re
import shutil
from random import Random

import openpyxl
import pytest
from browser_helpers import (
    DESKTOP,
    PHONE,
    BrowserService,
    ScriptedReader,
    build_file,
    build_script,
    download_export,
    export_json,
    fill_storage,
    get_button,
    get_editor,
    get_stored_kinds,
    is_unload_blocked,
)
from helpers import encode_image
from playwright.sync_api import expect, sync_playwright

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="requires Chromium on PATH")
expect.set_options(timeout=15_000)

STATUSES = "#pages small"
FLAGGED_PERSON = {"flagged": {"legal_representative": ["王建囯", "王建国", "王健国"]}}
FLAGGED_DATE = {"flagged": {"established": ["2019年12月13日"]}}


@pytest.fixture(scope="module")
def shared_service(reader, make_page, tmp_path_factory):
    scripted_reader = ScriptedReader(reader, make_page().image)
    with BrowserService(scripted_reader, tmp_path_factory.mktemp("feedback")).serve() as service:
        yield service


@pytest.fixture
def service(shared_service):
    yield shared_service
    shared_service.set_token("")
    shared_service.reader.is_unblocked.set()
    for directory in shared_service.feedback_directory.iterdir():
        shutil.rmtree(directory)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def open_page(browser, service, request):
    """A factory of pages that upload `files`. A script error or an external request fails the test."""
    pages, errors = [], []

    def check_request(page_request):
        if not page_request.url.startswith((service.url, "data:", "blob:")):
            errors.append(page_request.url)

    def create_page(*files, **options):
        permissions = ["clipboard-read", "clipboard-write"]
        page = browser.new_context(permissions=permissions, **DESKTOP | options).new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", check_request)
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(service.url)
        pages.append(page)
        if files:
            page.set_input_files("#files", files)
        return page

    yield create_page
    for page in pages:
        if directory := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{directory}/{request.node.name}.png")
        page.context.close()
    assert not errors


@pytest.fixture(scope="module")
def notice_image(fonts):
    return encode_image(255 - fonts.sample_style(Random(0), "hei").render_text("  会议通知  ")[0])


def test_edits_are_parsed_flagged_and_exported(open_page):
    page = open_page(build_script("<b>a.png", FLAGGED_DATE), build_file("empty.jpg", b""))
    date_input, editor = page.locator("#field-established"), get_editor(page, "established")
    expect(page.locator("#pages .select")).to_have_text(["<b>a.pngreview", "empty.jpgfailed"])
    expect(page.locator(".field").first).to_have_class("field needs-review")
    full_view_box = page.get_attribute("#preview", "viewBox")
    date_input.focus()
    assert page.get_attribute("#preview", "viewBox") != full_view_box
    assert not is_unload_blocked(page)

    date_input.fill("2015年02月30日")
    expect(editor.locator(".review")).to_have_text("not a date")
    get_button(editor, "Confirm").click()
    expect(page.locator("#notification")).to_contain_text("cannot be confirmed")
    date_input.press("Escape")
    expect(date_input).to_have_value("2019年12月13日")
    date_input.fill("20150518")
    expect(editor.locator("small:visible")).to_have_text(["edited", "= 2015-05-18"])
    expect(page.locator(STATUSES).first).to_have_text("ok")
    page.fill("#field-registered_capital", "500万RMB")
    expect(get_editor(page, "registered_capital")).to_contain_text("= 5,000,000 CNY")
    page.fill("#field-credit_code", "9137")
    page.keyboard.press("Enter")
    expect(page.locator(STATUSES).first).to_have_text("review")
    page.click("#copy-all")
    assert "Established\t20150518" in page.evaluate("navigator.clipboard.readText()")
    assert is_unload_blocked(page)

    record, error_record = export_json(page)
    date_field, code_field = record["fields"]["established"], record["fields"]["credit_code"]
    assert date_field.items() >= {"value": "2015-05-18", "edited": True, "confidence": None}.items()
    assert (code_field["review"], record["status"]) == (True, "review")
    assert error_record == {"file": "empty.jpg", "error": "the file is empty"}
    assert not is_unload_blocked(page)
    with download_export(page, "xlsx").open("rb") as workbook_file:
        assert openpyxl.load_workbook(workbook_file).active["A2"].value == "<b>a.png"


def test_a_phone_user_adds_removes_and_undoes_fields(open_page):
    changes = {"flagged": FLAGGED_PERSON["flagged"] | {"address": []}, "missing": ["term"]}
    page = open_page(build_script("执照.jpg", changes), locale="zh-CN", **PHONE)
    person, address = get_editor(page, "legal_representative"), get_editor(page, "address")
    get_button(person, "王健国").tap()
    expect(person).to_have_class("field edited")
    get_button(person, "撤销").tap()
    expect(person).to_have_class("field needs-review")
    expect(person.locator("textarea")).to_have_value("王建囯")
    get_button(person, "王建国").tap()
    get_button(address, "执照上没有此项").tap()
    expect(page.locator(STATUSES)).to_have_text("通过")

    page.get_by_text("添加字段").tap()
    get_button(page, "营业期限").tap()
    page.keyboard.insert_text("2001-2-3至2011-2-2")
    expect(get_editor(page, "term")).to_contain_text("= 2001-02-03 至 2011-02-02")
    expect(page.locator("#details h2")).to_contain_text("已过期")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    (record,) = export_json(page)
    assert "address" not in record["fields"] and record["expired"] is True
    assert record["fields"]["legal_representative"]["text"] == "王建国"


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_enter_visits_the_flagged_fields_of_all_pages(open_page, device):
    first_page = {"flagged": FLAGGED_PERSON["flagged"] | FLAGGED_DATE["flagged"]}
    last_page = FLAGGED_DATE | {"warnings": ["blurred"]}
    page = open_page(build_script("a.pdf", first_page, {}, last_page), **device)
    page.focus("#field-established")
    page.keyboard.press("Enter")
    expect(page.locator("[aria-current=true]")).to_contain_text("a.pdf · 3")
    expect(page.locator("#field-established")).to_be_focused()
    page.keyboard.press("Enter")
    person_input = page.locator("#field-legal_representative")
    expect(person_input).to_be_focused()
    # The sticky image does not cover the focused input.
    assert person_input.evaluate("""input => {
        const {x, y} = input.getBoundingClientRect();
        return document.elementFromPoint(x + 5, y + 5) === input;
    }""")
    # An Android keyboard sends no Enter key event.
    person_input.evaluate("""input => input.dispatchEvent(
        new InputEvent('beforeinput', {inputType: 'insertLineBreak', cancelable: true}))""")
    expect(page.locator("#notification")).to_have_text("No flagged field remains")
    expect(page.locator(STATUSES)).to_have_text(["ok", "ok", "review"])


def test_keys_and_text_of_a_composition_are_not_edits(open_page):
    changes = {"flagged": FLAGGED_PERSON["flagged"] | FLAGGED_DATE["flagged"]}
    page = open_page(build_script("a.jpg", changes), locale="zh-CN")
    person_input = page.locator("#field-legal_representative")
    person_input.select_text()
    session = page.context.new_cdp_session(page)
    session.send(
        "Input.imeSetComposition", {"text": "dong", "selectionStart": 4, "selectionEnd": 4}
    )
    for key in ("Enter", "Escape"):
        event = {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229}
        session.send("Input.dispatchKeyEvent", event)
    expect(person_input).to_have_value("dong")
    expect(person_input).to_be_focused()
    assert not is_unload_blocked(page)
    session.send("Input.insertText", {"text": "董兰"})
    expect(get_editor(page, "legal_representative")).to_have_class("field edited")
    assert export_json(page)[0]["fields"]["legal_representative"]["text"] == "董兰"


def test_a_correction_is_checked_saved_and_withdrawn(open_page, service):
    page = open_page(build_script("a.jpg", FLAGGED_DATE), locale="zh-CN")
    editor = get_editor(page, "established")
    page.fill("#field-established", "2019-12-18")
    get_button(editor, "保存更正").click()
    expect(page.locator("#notification")).to_contain_text("必须照原样输入")
    assert service.load_labels() == []
    for button_name in ("撤回更正", "撤销"):
        page.fill("#field-established", "2019年12月18日")
        get_button(editor, "保存更正").click()
        expect(editor.get_by_text("已保存，用于训练")).to_be_visible()
        assert service.load_labels() == ["2019年12月18日"]
        page.reload()
        get_button(editor, button_name).click()
        expect(page.locator("#notification")).to_have_text("更正已撤回")
        assert not list(service.feedback_directory.iterdir())


def test_a_dropped_document_has_editable_lines(open_page, service, notice_image, tmp_path):
    (path := tmp_path / "通知.png").write_bytes(notice_image)
    page = open_page()
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path), str(tmp_path)], "dragOperationsMask": 1}
    for event_type in ("dragEnter", "dragOver", "drop"):
        session.send(
            "Input.dispatchDragEvent", {"type": event_type, "x": 99, "y": 99, "data": data}
        )
    expect(page.locator(STATUSES)).to_have_text(["not a license", "failed"])
    expect(page.get_by_label("Line 1")).to_have_value("会议通知")
    page.get_by_label("Line 1").fill("会议通告")
    get_button(page, "Save correction").click()
    expect(get_button(page, "Withdraw correction")).to_be_visible()
    assert service.load_labels() == ["会议通告"]
    record, error_record = export_json(page)
    assert record["text"] == "会议通告" and record["lines"][0]["edited"]
    assert "directory" in error_record["error"]


def test_paste_prefers_text_in_a_field_and_an_image_elsewhere(open_page, notice_image):
    page = open_page(build_script("a.jpg"))
    page.locator("#field-name").select_text()
    script = """bytes => navigator.clipboard.write([new ClipboardItem({
        'text/plain': new Blob(['甲乙商店\\r\\n'], {type: 'text/plain'}),
        'image/png': new Blob([new Uint8Array(bytes)], {type: 'image/png'}),
    })])"""
    page.evaluate(script, list(notice_image))
    page.keyboard.press("ControlOrMeta+V")
    assert [record["fields"]["name"]["text"] for record in export_json(page)] == ["甲乙商店"]
    page.click("h1")
    page.keyboard.press("ControlOrMeta+V")
    expect(page.get_by_label("Line 1")).to_have_value("会议通知")


def test_long_values_reflow_when_the_window_narrows(open_page):
    page = open_page(build_script("a.jpg"))
    page.fill("#field-address", "某市某区某某路十八号" * 8 + "A" * 60)
    wide_height = page.locator("#field-address").bounding_box()["height"]
    page.set_viewport_size({"width": 320, "height": 720})
    assert page.locator("#field-address").bounding_box()["height"] > wide_height
    script = "inputs => inputs.filter(input => input.scrollHeight > input.clientHeight).length"
    assert page.locator("textarea").evaluate_all(script) == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_export_waits_for_pending_files_and_omits_removed_ones(open_page, service):
    service.reader.is_unblocked.clear()
    names = [f"{index}.jpg" for index in range(12)]
    page = open_page(*map(build_script, names))
    for name in ("0.jpg", "11.jpg"):
        get_button(page, f"Remove {name}").click()
    get_button(page, "Undo").click()
    with page.expect_download() as download:
        page.click("#export-json")
        expect(page.locator("#export-status")).to_contain_text("(11)")
        service.reader.is_unblocked.set()
    assert [record["file"] for record in json.loads(download.value.path().read_bytes())] == names[
        1:
    ]
    expect(page.locator("#export-status")).to_be_hidden()


def test_failed_files_are_retried_and_reported_in_chinese(open_page):
    page = open_page(locale="zh-CN")
    page.route("**/api/ocr*", lambda route: route.abort())
    page.set_input_files("#files", build_script("a.pdf", {}, "damaged"))
    expect(page.locator("#details .failed")).to_have_text("无法连接服务")
    page.unroute("**/api/ocr*")
    get_button(page, "重试").click()
    expect(page.locator(STATUSES)).to_have_text(["通过", "失败"])
    page.locator("#pages .select").last.click()
    with page.expect_response("**/api/ocr*"):
        get_button(page, "重试").click()
    expect(page.locator("#details .failed")).to_have_text("第 2 页无法读取：PDF 已损坏")
    expect(page.locator(STATUSES)).to_have_text(["通过", "失败"])
    with download_export(page, "xlsx").open("rb") as workbook_file:
        rows = list(openpyxl.load_workbook(workbook_file).active.values)
    assert "第 2 页无法读取：PDF 已损坏" in rows[2]
    page.click("#language")
    expect(page.locator("#details .failed")).to_contain_text("page 2 could not be read")


def test_the_sample_is_exported_only_on_request(open_page):
    page = open_page(locale="zh-CN", **PHONE)
    get_button(page, "试用样本").tap()
    expect(page.get_by_label("成立日期")).to_be_visible()
    page.tap("#export-json")
    expect(page.locator("#notification")).to_contain_text("只有样本")
    page.set_input_files("#files", build_script("sample.jpg", {"title": "uploaded"}))
    assert [record["title"] for record in export_json(page)] == ["uploaded"]
    page.get_by_label("导出时包含样本").check()
    assert len(export_json(page)) == 2


def test_a_reload_keeps_results_and_edits(open_page, service):
    page = open_page(build_script("a.pdf", {}, FLAGGED_DATE))
    page.locator("#pages .select").nth(1).click()
    service.reader.is_unblocked.clear()
    page.route("**/api/validate", lambda route: route.abort())
    page.fill("#field-established", "20150518")
    expect(page.locator("#notification")).to_have_text("the service cannot be reached")
    page.unroute("**/api/validate")
    page.set_input_files("#files", build_script("b.jpg"))
    page.wait_for_function("() => Object.keys(sessionStorage).some(key => /reviewImage/.test(key))")
    page.reload()
    service.reader.is_unblocked.set()
    expect(page.locator(STATUSES)).to_have_text(["ok", "ok", "failed"])
    with page.expect_file_chooser() as chooser:
        get_button(page, "Choose the file again").click()
    chooser.value.set_files(build_script("b.jpg"))
    expect(page.locator(STATUSES)).to_have_text(["ok", "ok", "ok"])
    assert is_unload_blocked(page)
    page.locator("#pages .select").nth(1).click()
    expect(page.locator("#field-established")).to_have_value("20150518")
    expect(page.locator("#preview image")).to_be_visible()
    for name in ("a.pdf", "a.pdf · 2", "b.jpg"):
        get_button(page, f"Remove {name}").click()
    assert page.evaluate("sessionStorage.length") == 1


def test_a_full_storage_drops_images_before_edits(open_page):
    page = open_page(build_script("a.jpg", FLAGGED_DATE))
    page.wait_for_function("() => Object.keys(sessionStorage).some(key => /reviewImage/.test(key))")

    def edit_until_evicted(kind):
        while kind in get_stored_kinds(page):
            fill_storage(page)
            page.fill("#field-address", page.input_value("#field-address") + "号" * 100)
            expect(page.locator(".field[aria-busy=true]")).to_have_count(0)

    edit_until_evicted("reviewImage")
    assert get_stored_kinds(page) == {"state", "page", "preview"}
    expect(page.locator("#storage-warning")).to_be_hidden()
    address = page.input_value("#field-address")
    page.reload()
    expect(page.locator("#field-address")).to_have_value(address)
    expect(page.locator("#figure")).to_be_hidden()
    expect(get_editor(page, "established").get_by_role("img")).to_be_visible()
    edit_until_evicted("preview")
    fill_storage(page)
    page.fill("#field-name", "甲" * 100)
    expect(page.locator("#storage-warning")).to_be_visible()


def test_a_wrong_token_is_reported_until_the_right_one_is_entered(open_page, service):
    service.set_token("secret")
    page = open_page(build_script("a.jpg"), build_script("b.jpg"))
    expect(page.locator(STATUSES)).to_have_text(["token required"] * 2)
    expect(page.locator("#token-message")).to_have_text("Enter the API token to continue")
    expect(page.locator("#token")).to_be_focused()
    for wrong_token in ("wrong", "wrong", "令牌"):
        page.fill("#token", wrong_token)
        page.press("#token", "Enter")
        expect(page.get_by_text("The token is wrong")).to_be_visible()
        expect(page.locator(STATUSES)).to_have_text(["token required"] * 2)
    page.fill("#token", "ｓｅｃｒｅｔ ")
    page.press("#token", "Enter")
    expect(page.locator(STATUSES)).to_have_text(["ok"] * 2)
    expect(page.locator("#token-message")).to_be_hidden()


def test_a_401_in_an_open_tab_keeps_the_edits(open_page, service):
    page = open_page(build_script("a.jpg", FLAGGED_DATE), locale="zh-CN", **PHONE)
    expect(page.locator("#field-established")).to_be_visible()
    expect(page.locator("#token")).to_be_hidden()
    service.set_token("secret")
    page.fill("#field-established", "2015")
    expect(page.locator("#token-message")).to_be_in_viewport()
    page.keyboard.type("0518")
    page.fill("#token", "secret")
    get_button(page, "确定").tap()
    expect(page.locator(STATUSES)).to_have_text("通过")
    assert export_json(page)[0]["fields"]["established"]["value"] == "2015-05-18"


def test_upload_without_javascript(open_page):
    files = build_script("a.jpg", FLAGGED_DATE), build_file("empty.jpg", b"")
    page = open_page(*files, java_script_enabled=False, locale="zh-CN")
    page.locator("noscript button").click()
    expect(page.locator(".needs-review.field")).to_contain_text(re.compile("13日.*不清楚", re.S))
    expect(page.locator("p.failed").last).to_have_text("文件为空")
