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

/** To one decimal place at most. */
export const decimal = (number, options) =>
  number.toLocaleString(language(), { maximumFractionDigits: 1, ...options });

/** A sentence about some people, if there are any. */
export const about = (key, names = []) => names.length > 0 && t(key, listOf(names), names.length);

/** The browser's own way of writing dates, if that is in the page's language. */
const locale = () => (navigator.language.startsWith(language()) ? navigator.language : language());

/** In the reader's own time zone. */
export const localTime = (ms) =>
  new Date(ms).toLocaleString(locale(), {
    day: "numeric",
    month: "long",
    hour: "numeric",
    minute: "2-digit",
  });

/** The server names a UTC day as "2030-05-17". */
export const calendarDay = (day) =>
  new Date(day).toLocaleDateString(locale(), { day: "numeric", month: "long", timeZone: "UTC" });

export const endOfDay = (day) => localTime(Date.parse(`${day}T24:00Z`));
