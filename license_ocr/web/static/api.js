// The API client. It retries after a 503, and prompts for the token after a 401.

import { config, getLanguage, getTranslations } from "./config.js";
import { getToken, requestToken } from "./token.js";

// setRequestHeader throws on characters outside Latin-1.
const PRINTABLE_ASCII = /^[ -~]+$/;
const DEFAULT_RETRY_SECONDS = 1;

/** A failed request. `translations` has its message in every language. */
export class RequestError extends Error {
  constructor(translations) {
    super(translations[getLanguage()]);
    this.translations = translations;
  }
}

/** Return the translations of an error record or of a 422 response. */
export const getErrorTranslations = (body) => ({ en: body.error, zh: body.error_zh });

// Uses XMLHttpRequest because fetch does not report upload progress.
function sendOnce(method, path, token, { body, onProgress, signal }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(method, path);
    request.responseType = "blob";
    if (PRINTABLE_ASCII.test(token)) request.setRequestHeader("Authorization", `Bearer ${token}`);
    request.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    request.onload = () => resolve(request);
    request.onerror = () => reject(new RequestError(getTranslations("unreachable")));
    request.onabort = () =>
      reject(signal?.reason ?? new RequestError(getTranslations("unreachable")));
    signal?.addEventListener("abort", () => request.abort());
    const isJson = body && !(body instanceof FormData);
    request.send(isJson ? new Blob([JSON.stringify(body)], { type: "application/json" }) : body);
  });
}

/** Parse `blob` as JSON. A proxy may answer with HTML instead, which throws a RequestError. */
async function parseJson(blob) {
  try {
    return JSON.parse(await blob.text());
  } catch {
    throw new RequestError(getTranslations("invalid_response"));
  }
}

async function createResponseError({ status, response }) {
  if (status === 422) return new RequestError(getErrorTranslations(await parseJson(response)));
  const key = `http_${status}` in config.messages.en ? `http_${status}` : "http_error";
  return new RequestError(getTranslations(key, status));
}

/**
 * Send a request and return the response as a Blob. Throws a RequestError on failure.
 *
 * `options.body` is a FormData or a JSON value, `options.onProgress` receives the uploaded
 * fraction, `options.onUnauthorized` is called before the token prompt, and `options.signal`
 * aborts the request.
 */
export async function requestBlob(method, path, options = {}) {
  for (;;) {
    const token = getToken();
    const request = await sendOnce(method, path, token, options);
    if (request.status < 300) return request.response;
    if (request.status === 503 && request.response.type === "application/json") {
      const seconds = Number(request.getResponseHeader("Retry-After")) || DEFAULT_RETRY_SECONDS;
      await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    } else if (request.status === 401) {
      options.onUnauthorized?.();
      await requestToken(token);
    } else {
      throw await createResponseError(request);
    }
  }
}

/** Like `requestBlob` with POST, but return the parsed JSON response. */
export async function postForJson(path, options) {
  return parseJson(await requestBlob("POST", path, options));
}
