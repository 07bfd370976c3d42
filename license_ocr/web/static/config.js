// The configuration that the server embeds in the page, and the translated messages.

export const config = JSON.parse(document.getElementById("config").textContent);

export const getLanguage = () => document.documentElement.lang;

/** Return the message for `key`, or `key` if there is none. `value` replaces its `{}`. */
export function getMessage(key, value = "", language = getLanguage()) {
  return (config.messages[language][key] ?? key).replace("{}", () => value);
}

/** Return the message for `key` in every language, as `{en, zh}`. */
export function getTranslations(key, value) {
  return Object.fromEntries(
    Object.keys(config.messages).map((language) => [language, getMessage(key, value, language)]),
  );
}

/** Switch between Chinese and English, and translate the elements that have `data-message`. */
export function toggleLanguage() {
  document.documentElement.lang = getLanguage() === "zh" ? "en" : "zh";
  history.replaceState(null, "", `?language=${getLanguage()}`);
  for (const element of document.querySelectorAll("[data-message]")) {
    element.textContent = getMessage(element.dataset.message);
  }
}
