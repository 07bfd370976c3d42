import re
from pathlib import Path

from license_ocr.web import messages
from license_ocr.web.messages import get_page_messages

MESSAGE_CALL = re.compile(
    r'(?:getMessage|getTranslations|createButton|render_message)\(\s*(?:[^"(),]+\? )?"(\w+)"'
    r'(?: : "(\w+)")?'
)


def test_every_key_that_the_page_uses_has_a_message():
    web_directory = Path(messages.__file__).parent
    paths = [*web_directory.glob("static/*.js"), *web_directory.glob("templates/*")]
    source = "".join(path.read_text("utf-8") for path in paths)
    keys = {key for match in MESSAGE_CALL.findall(source) for key in match if key}
    assert {"undo", "choose_again", "storage_full"} <= keys <= get_page_messages("zh").keys()


def test_every_message_is_translated_with_the_same_arguments():
    english, chinese = get_page_messages("en"), get_page_messages("zh")
    untranslated = {key for key, text in chinese.items() if not re.search("[一-鿿]", text)}
    assert untranslated == {"language", "other_language"}
    assert all(text.count("{}") == chinese[key].count("{}") for key, text in english.items())
