// The pace of play, the rules in words, and the keys.

import { options } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { PACES } from "../playback.js";
import { prefer, preferences } from "../preferences.js";

const section = ([title, ...points]) => [
  h("h3", null, title),
  h(
    "ul",
    null,
    points.map((point) => h("li", null, point)),
  ),
];
const key = ([name, effect]) => [h("dt", null, h("kbd", null, name)), h("dd", null, effect)];

export function rules() {
  return {
    title: "rules",
    body: [
      h("h3", null, t("pace")),
      options("pace", Object.keys(PACES), preferences.pace, (pace) => prefer({ pace })),
      t("rules_text").map(section),
      h("h3", null, t("keyboard")),
      h("dl", null, t("keys").map(key)),
    ],
  };
}
