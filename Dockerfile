# docker build -t license-ocr .
# docker run -p 8000:8000 -e LICENSE_OCR_TOKEN=... license-ocr
FROM python:3.14-slim
COPY . /source
RUN pip install --no-cache-dir "/source[serve]" gunicorn && useradd --create-home reader
USER reader
EXPOSE 8000
# The thread count exceeds the cores plus the queue size, so that a full queue returns 503.
CMD ["gunicorn", "--bind", "0.0.0.0:8000", "--threads", "64", "--graceful-timeout", "120", "license_ocr.web.app:create_app()"]
