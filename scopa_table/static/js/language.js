// Texts in the chosen language.

import { preferences } from "./preferences.js";
import en from "./texts/en.js";
import it from "./texts/it.js";

export const language = () => (preferences.language === "it" ? "it" : "en");

export function t(key, ...values) {
  const text = { en, it }[language()][key];
  return typeof text === "function" ? text(...values) : text;
}

export const listOf = (words) => new Intl.ListFormat(language()).format(words);
