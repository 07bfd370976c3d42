#!/usr/bin/env bash
# Collect the free fonts that the shipped weights were trained with, from Debian's packages.
# Nothing is installed. Usage: datasets/fetch_fonts.sh DIR
set -euo pipefail
mkdir -p "${1:?usage: fetch_fonts.sh OUTPUT_DIRECTORY}"
output_directory=$(realpath "$1")
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"

apt-get download texlive-lang-chinese fonts-arphic-{uming,gbsn00lp,gkai00mp} fonts-babelstone-han \
    fonts-noto-cjk{,-extra} fonts-wqy-{zenhei,microhei} fonts-cns11643-sung fonts-droid-fallback \
    fonts-liberation fonts-ocr-b fonts-crosextra-carlito fonts-dejavu-core
for package in *.deb; do dpkg -x "$package" files; done

for name in gbsn00lp.ttf gkai00mp.ttf uming.ttc BabelStoneHan.ttf 'Fandol[SHKF]*.otf' 'wqy-*.ttc' \
    NotoSerifCJK-{ExtraLight,Light,SemiBold,Bold}.ttc NotoSansCJK-{Light,Medium,Bold,Black}.ttc \
    Liberation{Serif,Sans,SansNarrow}-{Regular,Bold}.ttf LiberationMono-Regular.ttf \
    TW-Sung-98_1.ttf DroidSansFallbackFull.ttf OCRB.otf Carlito-Regular.ttf DejaVu{Sans,Serif}.ttf; do
    find files -type f -name "$name" -exec cp {} "$output_directory" \;
done
ls "$output_directory"
