"""The names of the files and directories in an assets directory."""

CHINESE_WORDS_FILE = "words_zh.tsv"
ENGLISH_WORDS_FILE = "words_en.txt"
VILLAGES_FILE = "village_addresses.txt"
STROKES_FILE = "strokes.npz"

DISPLAY_FONTS_DIRECTORY = "fonts/display"
HANDWRITING_FONTS_DIRECTORY = "fonts/handwriting"
LATIN_DISPLAY_FONTS_DIRECTORY = "fonts/latin_display"
LATIN_HANDWRITING_FONTS_DIRECTORY = "fonts/latin_handwriting"
